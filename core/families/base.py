"""What a family must say, and all that follows from that."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from ..support.arrays import Floats
from ..support.linalg import product
from ..support.messages import Message

MAX_LINK = 60.0
"""Linear predictors are cut here, so that exp stays finite in single precision too."""
FEW_VALUES = 64


class Outcomes(Protocol):
    """What a likelihood needs of `Response`."""

    @property
    def y(self) -> Floats: ...

    @property
    def weight(self) -> Floats | None: ...

    @property
    def trials(self) -> Floats | None: ...


@dataclass(frozen=True)
class Family(ABC):
    """A link, a variance function V and a deviance (McCullagh and Nelder 1989). η is the linear predictor."""

    name: ClassVar[str]
    label: ClassVar[Message]
    """Its place among the tools' model types."""
    title: ClassVar[Message]
    """What a paper would call it."""
    ratio_of: ClassVar[Message | None] = None
    """What the exponential of a coefficient multiplies, if that means anything."""
    has_scale: ClassVar[bool] = False
    """Whether the variance is φ·V with a φ that is estimated. Tests then use t, and intervals are for new rows."""
    identity_link: ClassVar[bool] = False
    """Whether η is in the unit of y. Fits are then judged by R² and plain residuals."""
    least_squares: ClassVar[bool] = False
    """Whether the working weights are constant, so that one solve is the fit."""
    is_canonical: ClassVar[bool] = True
    """Whether the curvature that `newton` gives is the working weight."""
    takes_exposure: ClassVar[bool] = False
    takes_trials: ClassVar[bool] = False
    is_binary: ClassVar[bool] = False
    mean_range: ClassVar[tuple[float, float]] = (1e-15, math.inf)

    overdispersion: float = 0.0
    """A parameter of V itself, which is estimated about the means: a count's α, or the trials' ρ. Zero if none."""
    classes: tuple[str, ...] = ()
    """If there are more than two."""

    @abstractmethod
    def link(self, mean: float) -> float: ...

    @abstractmethod
    def mean(self, eta: Floats) -> Floats: ...

    @abstractmethod
    def mean_derivative(self, mean: Floats) -> Floats:
        """dμ/dη."""

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def deviance(self, y: Floats, mean: Floats) -> Floats:
        """Each row's share."""

    def problems(self, y: Floats, field: str) -> Iterator[Message]:
        """Values that this family cannot model."""
        yield from ()

    def working_weight(self, mean: Floats) -> Floats:
        """A = (dμ/dη)²/V, the expected curvature of the log-likelihood in η."""
        derivative = self.mean_derivative(mean)
        return derivative * (derivative / self.variance(mean))

    def score(self, y: Floats, mean: Floats) -> Floats:
        """The derivative of the log-likelihood in η."""
        return (y - mean) * (self.mean_derivative(mean) / self.variance(mean))

    def newton(self, y: Floats, eta: Floats, w: Floats) -> tuple[Floats, Floats]:
        """w times the score and a curvature, for a matrix of windows. It is the hot loop, and may overwrite `eta`."""
        mean = self.mean(eta)
        return w * self.score(y, mean), w * self.working_weight(mean)

    def working(self, eta: Floats, w: Floats) -> Floats:
        """w times `working_weight`, for a matrix of windows. It may overwrite `eta`."""
        return w * self.working_weight(self.mean(eta))

    def null_deviance(self, y: Floats, exposure: Floats, levels: Floats, weights: Floats) -> Floats:
        """Each window's weighted deviance about its own level times the exposure."""
        # Without an exposure only the distinct values of y matter, and they are often few.
        if np.ptp(exposure) == 0 and len(values := np.unique(y)) <= FEW_VALUES:
            y, exposure, weights = values, exposure[:1], product(weights, (y[:, None] == values) * 1.0)
        return (self.deviance(y, levels[:, None] * exposure) * weights).sum(1)

    def criteria(self, deviance: float, trace: float, n: int) -> dict[str, float]:
        """AIC, AICc and BIC for a model with `trace` effective parameters. See `comparable_deviance`."""
        parameters = trace + (self.has_scale or self.overdispersion > 0)
        if self.has_scale:  # -2 log-likelihood at φ = deviance/n, but for a constant in families other than the normal
            deviance = n * (math.log(2 * math.pi * max(deviance, 1e-300) / n) + 1)
        if trace >= n - 2:
            return dict.fromkeys(("aic", "aicc", "bic"), math.inf)
        aic = deviance + 2 * parameters
        return {
            "aic": aic,
            "aicc": aic + 2 * parameters * (parameters + 1) / (n - parameters - 1),
            "bic": deviance + parameters * math.log(n),
        }

    def accuracy(self, y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
        """Its own measures of held-out predictions."""
        return {"DEVIANCE": float((weights * self.deviance(y, predicted)).sum())}

    def on_link_scale(self, y: Floats) -> Floats:
        """For a family with a scale."""
        return y

    def noise_quantile(self, chance: float, error: Floats, dof: Floats) -> Floats:
        """Of a new row about its predicted η, given the standard error of that gap. For a family with a scale."""
        from scipy.special import stdtrit

        return stdtrit(dof, chance) * error

    # The rest matters only to a family that can be overdispersed.

    def settled(self, choice: str) -> str:
        """The `dispersion` setting that gives this family without a test."""
        return choice

    def suited(self, outcomes: Outcomes, mean: Floats, choice: str, *, refit: bool = True) -> "Family":
        """The family that the setting takes about these means. Without `refit`, this one is the best there is."""
        return self

    def refitted(self, outcomes: Outcomes, mean: Floats, *, rough: bool = False) -> "Family":
        """With the overdispersion that fits best about these means; if `rough`, well enough to rank bandwidths."""
        return self

    def comparable_deviance(self, outcomes: Outcomes, mean: Floats, deviance: float) -> float:
        """What the criteria start from: the deviance, unless that cannot be compared across overdispersions."""
        return deviance

    def saturated(self, outcomes: Outcomes) -> float:
        """What to add to a criterion to compare it with that of a family that `suited` could give."""
        return 0.0

    def notes(self, choice: str) -> Iterator[Message]:
        yield from ()

    def doubts(self, choice: str, dispersion: float) -> Iterator[Message]:
        """`dispersion` is Pearson's chi-squared over the degrees of freedom."""
        yield from ()


class LogLink(Family):
    def link(self, mean: float) -> float:
        return math.log(mean)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.clip(eta, -MAX_LINK, MAX_LINK))

    def mean_derivative(self, mean: Floats) -> Floats:
        return mean

    def on_link_scale(self, y: Floats) -> Floats:
        return np.log(y)


def clipped_exp(eta: Floats) -> Floats:
    """In place."""
    return np.exp(eta.clip(-MAX_LINK, MAX_LINK, out=eta), out=eta)


def listed(values: Floats) -> list[str]:
    """A few of the distinct values, for a message."""
    return [f"{value:g}" for value in np.unique(values)[:7]]
