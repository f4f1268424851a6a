"""What a fit gives: the same record for a global, a local and a multiscale model."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from ..bandwidth.ranges import Range
from ..bandwidth.scoring import Score
from ..data.frame import Frame
from ..data.settings import Settings
from ..families.base import Family
from ..solvers.baseline import Baseline
from ..solvers.summary import FULL_LEVERAGE, Summary, summarize
from ..support.arrays import Floats, Mask
from ..support.messages import Flags, Message, raised
from ..support.noise import Noise
from ..support.task import Task

PENALIZED = Message("penalized: separation or no events nearby")
EMPTY = Message("no features within the bandwidth")
ISOLATED = Message("fitted by itself alone")


@dataclass(frozen=True, kw_only=True)
class Estimates:
    """A model at some places. Matrices are (places, terms), in the variables' own units.

    Variances are per unit of sigma² for a continuous model.
    """

    coefficients: Floats
    variances: Floats
    link: Floats
    """The linear predictor, without exposure."""
    link_variances: Floats
    radii: Floats
    """Of the narrowest window."""
    leverage: Floats = field(default_factory=lambda: np.zeros(0))
    """At the model's own rows: the influence, before it is multiplied by the working weight."""
    dropped: Mask | None = None
    weak: Mask | None = None
    outside: Mask | None = None
    penalized: Mask | None = None

    def flags(self, names: list[str]) -> Flags:
        empty = np.isnan(self.link)

        def by_term() -> Iterator[tuple[Message, Mask]]:
            for j, name in enumerate(names):
                for reason, marks in (
                    (Message("{field} cannot be estimated here", field=name), self.dropped),
                    (Message("{field} barely varies here", field=name), self.weak),
                    (Message("{field} is outside its local range", field=name), self.outside),
                ):
                    if marks is not None:
                        yield reason, marks[:, j] & ~empty

        penalized = [] if self.penalized is None else [(PENALIZED, self.penalized & ~empty)]
        return raised([(EMPTY, empty), *by_term(), *penalized])


class Model(Protocol):
    """Fitting, prediction and coefficient rasters are this one operation at different places."""

    def estimate(self, points: Floats, design: Floats | None, task: Task) -> Estimates:
        """Without a design, (terms, places), only the coefficients mean anything."""

    def null_maxima(self, noise: Noise, task: Task) -> Floats:
        """Each local term's largest |z| over the map, in maps of pure noise: (draws, terms)."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Arrays follow the caller's rows; matrices are (rows, terms), intercept first.

    A coefficient that its window cannot identify is NaN, and `flags` says why.
    """

    kind: str
    """`global`, `gwr` or `mgwr`."""
    settings: Settings
    """As given, but with the time scale that was found."""
    family: Family
    bandwidths: tuple[float, ...]
    """One per term; infinite for a global term."""
    coefficients: Floats
    standard_errors: Floats
    fitted: Floats
    influence: Floats
    radii: Floats
    flags: Flags
    summary: Summary
    global_summary: Summary
    global_coefficients: Floats
    global_standard_errors: Floats
    frame: Frame
    model: Model
    separating: tuple[str, ...]
    """Global terms that have no finite estimate without a prior."""
    term_traces: tuple[float, ...] = ()
    """In a multiscale model, each term's effective number of parameters."""
    trail: tuple[Score, ...] = ()
    range: Range | None = None
    """None if the bandwidth was given."""
    notes: tuple[Message, ...] = ()
    warnings: tuple[Message, ...] = ()

    @property
    def names(self) -> list[str]:
        return self.frame.terms.names

    @property
    def bandwidth(self) -> float:
        return min(self.bandwidths)

    @property
    def aicc(self) -> float:
        return self.summary.aicc

    @property
    def scale(self) -> float:
        """What variances are multiplied by."""
        return self.summary.sigma2 if self.family.linear else 1.0

    @property
    def y(self) -> Floats:
        return self.frame.restore(self.frame.sample.y)

    @property
    def t_values(self) -> Floats:
        return self.coefficients / self.standard_errors

    @property
    def residuals(self) -> Floats:
        return self.y - self.fitted

    @property
    def deviance_residuals(self) -> Floats:
        return np.sign(self.residuals) * np.sqrt(self.family.deviance(self.y, self.fitted))

    @property
    def standardized_residuals(self) -> Floats:
        return self.deviance_residuals / np.sqrt(self.scale * self._unexplained)

    @property
    def cooks_distance(self) -> Floats:
        return self.standardized_residuals**2 * self.influence / (self._unexplained * self.summary.trace)

    @property
    def standardized_coefficients(self) -> Floats:
        """Slopes per standard deviation of their variable, and of a continuous dependent one."""
        spreads = self.frame.design.std(1) * [term.scale for term in self.frame.terms.items]
        return (self.coefficients * spreads / (self.y.std() if self.family.linear else 1.0))[:, 1:]

    @property
    def _unexplained(self) -> Floats:
        return np.where(self.influence < FULL_LEVERAGE, 1 - self.influence, np.nan)


def assemble(
    kind: str,
    settings: Settings,
    baseline: Baseline,
    family: Family,
    model: Model,
    estimates: Estimates,
    bandwidths: tuple[float, ...],
) -> Fit:
    """The fit that a model's estimates at its own rows amount to."""
    frame = baseline.frame
    if family != baseline.family:
        baseline = Baseline.of(frame, family)
    mean = family.mean(estimates.link + frame.offset)
    influence = np.minimum(estimates.leverage * family.weight(mean), 1.0)
    # n - 2 tr S + tr S'S, where each row of S has the variance of a fitted value as its square.
    dof = len(frame) - 2 * influence.sum() + estimates.link_variances.sum()
    summary = summarize(
        family,
        frame.sample.y,
        mean,
        influence,
        null_deviance=baseline.summary.null_deviance,
        fallback=baseline.held_out,
        dof=float(dof) if family.linear and kind == "gwr" else None,
    )
    # Deviances compare only at one α, but the global model's likelihood deserves its own.
    rival = baseline.with_own_alpha() if family.alpha else baseline
    separating = tuple(frame.terms.names[j] for j in np.flatnonzero(baseline.starved & np.isinf(bandwidths)))
    flags = raised([*estimates.flags(frame.terms.names), (ISOLATED, influence >= FULL_LEVERAGE)])
    flags += [
        (Message("{field} is penalized: it separates the outcomes", field=name), np.ones(len(frame), bool))
        for name in separating
    ]
    return Fit(
        kind=kind,
        settings=settings,
        family=family,
        bandwidths=bandwidths,
        coefficients=frame.restore(estimates.coefficients),
        standard_errors=frame.restore(np.sqrt(estimates.variances * (summary.sigma2 if family.linear else 1.0))),
        fitted=frame.restore(mean),
        influence=frame.restore(influence),
        radii=frame.restore(estimates.radii),
        flags=[(reason, frame.restore(rows)) for reason, rows in flags],
        summary=summary,
        global_summary=replace(rival.summary, deviance=baseline.summary.deviance, null_deviance=summary.null_deviance),
        global_coefficients=rival.coefficients,
        global_standard_errors=rival.standard_errors,
        frame=frame,
        model=model,
        separating=separating,
    )
