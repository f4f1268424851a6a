"""What a fit gives: the same record for a global, a local and a multiscale model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from ..bandwidth.trials import Trial
from ..data.sample import Rows
from ..data.settings import Settings
from ..families import FAMILIES, Family
from ..solvers.baseline import Baseline
from ..solvers.summary import FULL_LEVERAGE, Summary, summarize
from ..support.arrays import Floats, Mask
from ..support.linalg import dot
from ..support.messages import Flags, Message, raised
from ..support.noise import Noise
from ..support.task import Task
from .errors import Errors
from .fitted import Fitted
from .prediction import FAR, Prediction, beyond_reach

PENALIZED = Message("penalized: separation or no events nearby")
UNCONVERGED = Message("did not converge")
EMPTY = Message("no features within the bandwidth")
ISOLATED = Message("fitted by itself alone")


@dataclass(frozen=True, kw_only=True)
class Estimates:
    """A model at some places. Matrices are (places, terms), in the variables' own units.

    Variances are per unit of the error model's scale.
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
    unconverged: Mask | None = None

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

        whole = [(PENALIZED, self.penalized), (UNCONVERGED, self.unconverged)]
        marked = [(reason, marks & ~empty) for reason, marks in whole if marks is not None]
        return raised([(EMPTY, empty), *by_term(), *marked])


class Surfaces(Protocol):
    """Fitting, prediction and coefficient rasters are this one operation at different places."""

    def estimate(self, points: Floats, design: Floats | None, task: Task) -> Estimates:
        """Without a design, (terms, places), only the coefficients mean anything."""

    def null_maxima(self, noise: Noise, task: Task) -> Floats:
        """Each local term's largest |z| over the map, in maps of pure noise: (draws, terms)."""


@dataclass(frozen=True, kw_only=True)
class Fit(Fitted):
    """Matrices are (rows, terms), intercept first.

    A coefficient that its window cannot identify is NaN, and `flags` says why.
    """

    bandwidths: tuple[float, ...]
    """One per term; infinite for a global term."""
    coefficients: Floats
    standard_errors: Floats
    fitted: Floats
    influence: Floats
    errors: Errors
    summary: Summary
    global_summary: Summary
    global_coefficients: Floats
    global_standard_errors: Floats
    surfaces: Surfaces
    separating: tuple[str, ...]
    """Global terms that have no finite estimate without a penalty."""
    term_traces: tuple[float, ...] = ()
    """In a multiscale model, each term's effective number of parameters."""
    trail: tuple[Trial, ...] = ()

    @property
    def names(self) -> list[str]:
        return self.frame.terms.names

    @property
    def bandwidth(self) -> float:
        return min(self.bandwidths)

    @property
    def is_multiscale(self) -> bool:
        return bool(self.term_traces)

    @property
    def local_bandwidths(self) -> tuple[float, ...]:
        return tuple(filter(math.isfinite, self.bandwidths))

    @property
    def aicc(self) -> float:
        return self.summary.aicc

    def predict(self, rows: Rows, task: Task, alpha: float = 0.05) -> Prediction:
        terms, family, points = self.frame.terms, self.family, rows.points(self.settings.time_scale)
        far = beyond_reach(self.frame, self.radii, points, task)
        estimates = self.surfaces.estimate(points, terms.design(rows.X), task)
        link = estimates.link + rows.offset
        mean = family.mean(link)
        # On the link scale, a new row's own noise has the variance 1/A.
        own = 1 / family.working_weight(mean) if family.has_scale else 0.0
        error = self.errors.standard_errors(estimates.link_variances + own)
        margin = self.errors.critical(alpha / 2) * error
        return Prediction(
            mean=mean,
            standard_error=error * family.mean_derivative(mean),
            low=family.mean(link - margin),
            high=family.mean(link + margin),
            coefficients=estimates.coefficients,
            coefficient_errors=self.errors.standard_errors(estimates.variances),
            flags=[*raised([(FAR, far)]), *estimates.flags(terms.names), *terms.unseen_flags(rows.X)],
        )

    def predict_globally(self, rows: Rows, task: Task) -> Floats:
        baseline = Baseline.of(self.frame, FAMILIES[self.settings.family]).suited(self.settings.dispersion)
        return baseline.family.mean(dot(baseline.beta, self.frame.terms.design(rows.X)) + rows.offset)

    def coefficients_at(self, points: Floats, task: Task) -> tuple[Floats, Floats]:
        """With their standard errors; NaN beyond the reach of the data."""
        coefficients, errors = np.full((2, len(points), len(self.names)), np.nan)
        near = ~beyond_reach(self.frame, self.radii, points, task)
        if near.any():
            estimates = self.surfaces.estimate(points[near], None, task)
            coefficients[near], errors[near] = estimates.coefficients, self.errors.standard_errors(estimates.variances)
        return coefficients, errors

    def settled(self) -> Settings:
        settings = self.settings
        if self.family.may_switch(settings.dispersion):
            settings = replace(settings, dispersion=self.family.name)
        if self.is_multiscale:
            return replace(settings, bandwidths=self.local_bandwidths)
        return replace(settings, bandwidth=self.bandwidth) if self.local_bandwidths else settings

    def describe(self) -> dict[str, Any]:
        return super().describe() | ({"bandwidth": list(self.local_bandwidths)} if self.is_multiscale else {})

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
        return self.deviance_residuals / np.sqrt(self.errors.scale * self._unexplained)

    @property
    def cooks_distance(self) -> Floats:
        return self.standardized_residuals**2 * self.influence / (self._unexplained * self.summary.trace)

    @property
    def standardized_coefficients(self) -> Floats:
        """Slopes per standard deviation of their variable, and of a continuous dependent one."""
        spreads = self.frame.design.std(1) * [term.scale for term in self.frame.terms.items]
        return (self.coefficients * spreads / (self.y.std() if self.family.identity_link else 1.0))[:, 1:]

    @property
    def _unexplained(self) -> Floats:
        return np.where(self.influence < FULL_LEVERAGE, 1 - self.influence, np.nan)


def assemble(
    kind: str,
    settings: Settings,
    baseline: Baseline,
    family: Family,
    surfaces: Surfaces,
    estimates: Estimates,
    bandwidths: tuple[float, ...],
) -> Fit:
    """The fit that a model's estimates at its own rows amount to."""
    frame = baseline.frame
    if family != baseline.family:
        baseline = Baseline.of(frame, family)
    mean = family.mean(estimates.link + frame.response.offset)
    influence = np.minimum(estimates.leverage * frame.response.working_weight(family, mean), 1.0)
    # n - 2 tr S + tr S'S, where each row of S has the variance of a fitted value as its square.
    dof = len(frame) - 2 * influence.sum() + estimates.link_variances.sum()
    summary = summarize(
        family,
        frame.response,
        mean,
        influence,
        null_deviance=baseline.summary.null_deviance,
        fallback=baseline.held_out,
        dof=float(dof) if family.least_squares and kind == "gwr" else None,
    )
    # Deviances compare only at one overdispersion, but the global model's likelihood deserves its own.
    rival, errors = baseline.with_own_overdispersion(), Errors.of(family, summary)
    units = frame.terms.to_original.T
    separating = tuple(frame.terms.names[j] for j in np.flatnonzero(baseline.separated & np.isinf(bandwidths)))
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
        standard_errors=frame.restore(errors.standard_errors(estimates.variances)),
        fitted=frame.restore(mean),
        influence=frame.restore(influence),
        radii=frame.restore(estimates.radii),
        flags=[(reason, frame.restore(rows)) for reason, rows in flags],
        summary=summary,
        global_summary=replace(rival.summary, deviance=baseline.summary.deviance, null_deviance=summary.null_deviance),
        global_coefficients=rival.coefficients,
        global_standard_errors=Errors.of(rival.family, rival.summary).standard_errors(rival.variances(units)),
        frame=frame,
        surfaces=surfaces,
        errors=errors,
        separating=separating,
    )
