"""Families: the link, variance and deviance of each model type."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import betaln, expit, gammaln, xlogy

from ..support.arrays import Floats
from ..support.linalg import product

OVERDISPERSED = 3.84
"""The likelihood ratio to Poisson above which counts are taken as negative binomial."""
ALPHA_RANGE = (1e-8, 1e3)
MAX_LINK = 60.0
"""Linear predictors are cut here, so that exp stays finite in single precision too."""


@dataclass(frozen=True)
class Family:
    """The Gaussian family, which the others override."""

    name: ClassVar[str] = "gaussian"
    linear: ClassVar[bool] = True
    alpha: float = 0.0
    """The α of a count's variance, μ + αμ²."""

    def link(self, mean: float) -> float:
        return mean

    def mean(self, eta: Floats) -> Floats:
        return eta

    def weight(self, mean: Floats) -> Floats:
        """The working weight A: the expected curvature of the log-likelihood in eta."""
        return np.ones_like(mean)

    def rate(self, mean: Floats) -> Floats:
        """The derivative of the mean in eta."""
        return self.weight(mean) * (1 + self.alpha * mean)

    def slope(self, y: Floats, mean: Floats) -> Floats:
        """The derivative of the log-likelihood in eta."""
        return y - mean

    def newton(self, y: Floats, eta: Floats, w: Floats, precision: type) -> tuple[Floats, Floats]:
        """w times the slope and the curvature, for a matrix of windows. It overwrites `eta`."""
        return w * (y - eta), w

    def working(self, eta: Floats, w: Floats, precision: type) -> Floats:
        """w times `weight`, for a matrix of windows. It overwrites `eta`."""
        return self.newton(np.zeros(()), eta, w, precision)[1]

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        """Each row's share of the deviance."""
        return (y - mean) ** 2

    def null_deviance(self, y: Floats, exposure: Floats, levels: Floats, weights: Floats) -> Floats:
        """Each window's weighted deviance about its own level times the exposure."""
        # Without an exposure only the distinct values of y matter, and they are often few.
        if np.ptp(exposure) == 0 and len(values := np.unique(y)) <= 64:
            y, exposure, weights = values, exposure[:1], product(weights, (y[:, None] == values) * 1.0)
        return (self.deviance(y, levels[:, None] * exposure) * weights).sum(1)

    def misfit(self, y: Floats, mean: Floats) -> float:
        """What the information criteria start from."""
        return float(self.deviance(y, mean).sum())

    def saturated(self, y: Floats) -> float:
        """What to add to a criterion so that Poisson and negative binomial fits can be compared."""
        return 0.0

    def criteria(self, misfit: float, trace: float, n: int) -> dict[str, float]:
        """AIC, AICc and BIC for a model with `trace` effective parameters."""
        parameters = trace + (self.linear or self.alpha > 0)  # sigma² or α is one more
        if self.linear:
            misfit = n * (math.log(2 * math.pi * max(misfit, 1e-300) / n) + 1)
        if trace >= n - 2:
            return dict.fromkeys(("aic", "aicc", "bic"), math.inf)
        aic = misfit + 2 * parameters
        return {
            "aic": aic,
            "aicc": aic + 2 * parameters * (parameters + 1) / (n - parameters - 1),
            "bic": misfit + parameters * math.log(n),
        }


def _exp(eta: Floats, precision: type) -> Floats:
    return np.exp(eta.clip(-MAX_LINK, MAX_LINK, out=eta), dtype=precision, out=eta)


class Binomial(Family):
    name = "binomial"
    linear = False

    def link(self, mean: float) -> float:
        return math.log(mean / (1 - mean))

    def mean(self, eta: Floats) -> Floats:
        return expit(np.clip(eta, -30.0, 30.0))  # never exactly 0 or 1, so the deviance is finite

    def weight(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def newton(self, y: Floats, eta: Floats, w: Floats, precision: type) -> tuple[Floats, Floats]:
        odds = _exp(eta, precision)
        total = odds + 1.0
        mean = np.divide(odds, total, out=odds)
        curvature = np.divide(mean, total, out=total)
        slope = np.subtract(y, mean, out=mean)
        return np.multiply(slope, w, out=slope), np.multiply(curvature, w, out=curvature)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return -2 * np.log(np.where(y > 0, mean, 1 - mean))


class Poisson(Family):
    name = "poisson"
    linear = False

    def link(self, mean: float) -> float:
        return math.log(mean)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.clip(eta, -MAX_LINK, MAX_LINK))

    def weight(self, mean: Floats) -> Floats:
        return mean / (1 + self.alpha * mean)

    def slope(self, y: Floats, mean: Floats) -> Floats:
        return (y - mean) / (1 + self.alpha * mean)

    def newton(self, y: Floats, eta: Floats, w: Floats, precision: type) -> tuple[Floats, Floats]:
        mean = _exp(eta, precision)
        slope = y - mean
        return np.multiply(slope, w, out=slope), np.multiply(mean, w, out=mean)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return np.maximum(2 * (xlogy(y, y / mean) - (y - mean)), 0.0)

    def saturated(self, y: Floats) -> float:
        return 0.0 if self.alpha else _CountLikelihood(y, np.maximum(y, 1e-300))(0.0)


class NegativeBinomial(Poisson):
    name = "negative-binomial"

    def newton(self, y: Floats, eta: Floats, w: Floats, precision: type) -> tuple[Floats, Floats]:
        mean = _exp(eta, precision)
        spread = self.alpha * mean + 1.0
        damped = w / spread
        slope = y - mean
        mean /= spread
        mean *= damped
        mean *= 1 + self.alpha * y
        return np.multiply(slope, damped, out=slope), mean

    def working(self, eta: Floats, w: Floats, precision: type) -> Floats:
        return self.weight(_exp(eta, precision)) * w

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        size = 1 / self.alpha
        gap = (y + size) * np.log1p((y - mean) / (mean + size))
        return np.maximum(2 * (xlogy(y, y / mean) - gap), 0.0)

    def misfit(self, y: Floats, mean: Floats) -> float:
        """-2 log-likelihood: unlike the deviance, it can be compared across α."""
        return _CountLikelihood(y, mean)(self.alpha)


class _CountLikelihood:
    """-2 log-likelihood of counts about given means, as a function of α."""

    def __init__(self, y: Floats, mean: Floats) -> None:
        self.y, self.mean = y, mean
        self.values, self.repeats = np.unique(y[y > 0], return_counts=True)
        self.events = float((y * np.log(mean)).sum())

    def __call__(self, alpha: float) -> float:
        if alpha == 0:
            per_value, per_row = -gammaln(self.values + 1), self.mean
        else:
            per_value = self.values * math.log(alpha) - np.log(self.values)
            per_value -= betaln(self.values, 1 / alpha)
            per_row = (self.y + 1 / alpha) * np.log1p(alpha * self.mean)
        return -2 * float(self.events + (self.repeats * per_value).sum() - per_row.sum())


@dataclass(frozen=True)
class Dispersion:
    """The negative binomial that best fits counts about given means."""

    alpha: float
    misfit: float
    ratio: float
    """Its likelihood ratio to Poisson."""

    @classmethod
    def of(cls, y: Floats, mean: Floats, tolerance: float = 1e-6) -> "Dispersion":
        misfit = _CountLikelihood(y, mean)
        best = minimize_scalar(
            lambda log_alpha: misfit(math.exp(log_alpha)),
            bounds=np.log(ALPHA_RANGE),
            method="bounded",
            options={"xatol": tolerance},
        )
        return cls(math.exp(best.x), float(best.fun), max(misfit(0.0) - float(best.fun), 0.0))

    def family(self, choice: str) -> Family:
        """The family that a `dispersion` setting takes, given this evidence."""
        if choice == "poisson" or (choice == "automatic" and self.ratio <= OVERDISPERSED):
            return Poisson()
        return NegativeBinomial(self.alpha)


FAMILIES = {family.name: family for family in (Family(), Binomial(), Poisson())}
