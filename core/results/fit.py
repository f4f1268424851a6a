"""What a fit gives: the same record for a global, a local and a multiscale model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from ..bandwidth.trials import Trial
from ..data.layout import View
from ..data.response import weighted
from ..data.sample import Rows
from ..data.settings import Settings
from ..families import Family
from ..solvers.baseline import Baseline
from ..solvers.summary import FULL_LEVERAGE, Summary
from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import dot
from ..support.messages import Flags, Message, raised
from ..support.noise import Noise
from ..support.task import Task
from .drift import drift
from .errors import Errors, critical_t
from .fitted import Fitted
from .intervals import Intervals
from .linearized import Linearized, Reaction, Residuals
from .prediction import Prediction, beyond_reach, reach_flags

PENALIZED = Message("penalized: separation or no events nearby")
UNCONVERGED = Message("did not converge")
EMPTY = Message("no features within the bandwidth")
CARRIED = Message("outside the period of the data: its trend is carried on")
ISOLATED = Message("fitted by itself alone")
FAR_OUTSIDE = 0.5
"""A global slope rests on all the rows, so it is doubted only this share of their range beyond them."""
REJECTED = 1e-3
"""A row with less resistance than this is an outlier."""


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
    gaps: Floats = field(default_factory=lambda: np.zeros(0))
    """Where windows were interpolated: in standard errors, the most that exact fits nearby differ by. Otherwise NaN."""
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
                    (Message("{field} is outside its local range", field=name), self.outside if j else None),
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

    def linearized(self, estimates: Estimates, residuals: Residuals, task: Task) -> list[Linearized]:
        """Regressions that between them have every term, given the estimates at the model's own rows."""

    def respond(self, values: Floats, weight: Floats, rows: Indices, task: Task) -> Reaction:
        """To `values`, (columns, rows), under these working weights."""


@dataclass(frozen=True, kw_only=True)
class Fit(Fitted):
    """Matrices are (rows, terms), intercept first.

    A coefficient that its window cannot identify is NaN, and `flags` says why.
    """

    bandwidths: tuple[float, ...]
    """One per term; infinite for a global term."""
    coefficients: Floats
    standard_errors: Floats
    dof: Floats
    """Of each standard error. A single row stands for all."""
    link: Floats
    link_variances: Floats
    fitted: Floats
    influence: Floats
    own: Residuals
    errors: Errors
    summary: Summary
    global_family: Family
    global_summary: Summary
    """Its deviances and criteria are on the scale of the local model's family."""
    global_coefficients: Floats
    global_standard_errors: Floats
    surfaces: Surfaces
    separating: tuple[str, ...]
    """Global terms that have no finite estimate without a penalty."""
    term_traces: tuple[float, ...] = ()
    """In a multiscale model, each term's effective number of parameters."""
    trail: tuple[Trial, ...] = ()
    interpolated: int = 0
    """Rows whose windows were."""
    largest_gap: float = 0.0
    """Between those and exact fits, in standard errors."""
    own_views: tuple[View, ...] = ()
    """In a multiscale model, each local term's."""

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
    def views(self) -> tuple[View, ...]:
        """The balance of space and time in each local term's windows."""
        return self.own_views or (View(self.frame),) * len(self.frame.terms.local)

    @property
    def ratio_of(self) -> Message | None:
        """What the exponential of a coefficient multiplies, if that means anything."""
        return Message("the median") if self.frame.sample.log_y else self.family.ratio_of

    def is_tested(self, term: int) -> bool:
        """A panel's intercepts are its sites' levels, which are not."""
        return term > 0 or not self.frame.panel

    @property
    def ridge(self) -> float:
        return self.settings.ridge or 0.0

    @property
    def aicc(self) -> float:
        return self.summary.aicc

    def _predict(self, rows: Rows, task: Task, alpha: float) -> Prediction:
        return self._predict_from(rows, self.frame.terms.design(rows.X), rows.offset, 0.0, task, alpha)

    def _predict_from(
        self, rows: Rows, design: Floats, offset: Floats, offset_variances: Floats | float, task: Task, alpha: float
    ) -> Prediction:
        terms, family, points = self.frame.terms, self.family, self.places(rows)
        far = reach_flags(self.frame, self.radii, self.bandwidth, points, task)
        estimates = self.surfaces.estimate(points, design, task.part(0, 0.8))
        spread, link = cache(lambda: self.errors.at(points, task.part(0.8, 1))), estimates.link + offset
        later = self._beyond_period(rows)
        if later.any():
            when, part = np.asarray(rows.times)[later], task.part(0.8, 0.8)
            link[later] += drift(self.frame, self.views[0], self.bandwidths[0], self.own, points[later], when, part)
        mean = family.mean(link)
        # On the link scale, a new row's own noise has the variance 1/A.
        noise = 1 / family.working_weight(mean) if family.has_scale else 0.0
        unit = np.sqrt(estimates.link_variances + offset_variances + noise)
        if family.has_scale and self.errors.sandwiches:
            margins = self._intervals.at(rows.points(self.settings.time_scale), link, alpha, task.threads)
            error, low, high = unit * margins.standard_error, unit * margins.low, unit * margins.high
            error *= self._off_the_link
        elif family.has_scale:
            error, dof = unit * np.sqrt(spread().scales[:, -1]), spread().dof[:, -1]
            low, high = (family.noise_quantile(chance, error, dof) for chance in (alpha / 2, 1 - alpha / 2))
        else:
            error = unit * np.sqrt(spread().scales[:, -1])
            high = critical_t(alpha / 2, spread().dof[:, -1]) * error
            low = -high
        return Prediction(
            mean=mean,
            standard_error=error * family.mean_derivative(mean),
            low=family.mean(link + low),
            high=family.mean(link + high),
            coefficients=estimates.coefficients,
            coefficient_errors=lambda: spread().standard_errors(estimates.variances),
            flags=[*far, *raised([(CARRIED, later)]), *estimates.flags(terms.names), *terms.unseen_flags(rows.X)],
        )

    def _beyond_period(self, rows: Rows) -> Mask:
        known = self.frame.sample.times
        if known is None or rows.times is None or not self.local_bandwidths:
            return np.zeros(len(rows), bool)
        return (rows.times < known.min()) | (rows.times > known.max())

    @cached_property
    def _intervals(self) -> Intervals:
        """From the leave-one-out errors, in units of what they would be under equal noise."""
        order, response, family = self.frame.order, self.frame.response, self.family
        mean, left = self.fitted[order], np.where(self.outliers, np.nan, self._unexplained)[order]
        weight = response.working_weight(family, mean)
        own_pull = response.score(family, mean) / weight * (1 - left) / left
        others = np.maximum(self.link_variances[order] - (1 - left) ** 2 / weight, 0.0) / left**2
        errors = family.on_link_scale(response.y) - self.link[order] - response.offset + own_pull
        unit = np.sqrt(1 / family.working_weight(mean) + others)  # a new row's case weight is not known
        return Intervals(self.frame.points, self.link[order] + self.offset - own_pull, errors / unit)

    @cached_property
    def _off_the_link(self) -> float:
        """The spread of the errors about the mean, over that on the link scale, where intervals are formed."""
        if self.family.identity_link:
            return 1.0
        on_link = self.family.on_link_scale(self.y) - self.family.on_link_scale(self.fitted)
        return float(
            np.linalg.norm(self.residuals / self.family.mean_derivative(self.fitted)) / np.linalg.norm(on_link)
        )

    def _predict_globally(self, rows: Rows, task: Task) -> Floats:
        baseline = self._baseline
        return baseline.family.mean(dot(baseline.beta, self.frame.terms.design(rows.X)) + rows.offset)

    @property
    def _baseline(self) -> Baseline:
        return Baseline.of(self.frame, self.frame.sample.family(self.settings.family)).suited(self.settings.dispersion)

    def coefficients_at(self, points: Floats, task: Task) -> tuple[Floats, Floats]:
        """With their standard errors; NaN beyond the reach of the data."""
        coefficients, errors = np.full((2, len(points), len(self.names)), np.nan)
        near = ~beyond_reach(self.frame, self.radii, points, task)
        if near.any():
            estimates = self.surfaces.estimate(points[near], None, task.part(0, 0.5))
            coefficients[near] = estimates.coefficients
            errors[near] = self.errors.at(points[near], task.part(0.5, 1)).standard_errors(estimates.variances)
        return coefficients, errors

    def settled(self) -> Settings:
        settings = replace(self.settings, dispersion=self.family.settled(self.settings.dispersion), ridge=self.ridge)
        if self.is_multiscale:
            return replace(settings, bandwidths=self.local_bandwidths)
        return replace(settings, bandwidth=self.bandwidth) if self.local_bandwidths else settings

    def describe(self) -> dict[str, Any]:
        return (
            super().describe()
            | {"ridge": self.ridge}
            | (
                {"interpolated": {"rows": self.interpolated, "largest_gap": self.largest_gap}}
                if self.interpolated
                else {}
            )
            | ({"bandwidth": list(self.local_bandwidths)} if self.is_multiscale else {})
            | ({"time_scales": list(self.settings.time_scales)} if self.settings.time_scales else {})
        )

    @property
    def t_values(self) -> Floats:
        return self.coefficients / self.standard_errors

    @property
    def offset(self) -> Floats:
        """What `link` lacks of the linear predictor, in the frame's order."""
        return self.frame.response.offset

    @property
    def mean(self) -> Floats:
        """`fitted`, as a prediction would give it."""
        return self.frame.sample.unlogged(self.fitted)

    @property
    def left_out(self) -> Floats:
        """Exact in least squares, and otherwise to first order. A row that is fitted by itself alone gets the mean."""
        modeled = self.frame.restore(self.frame.sample.modeled_y)
        found = modeled - (self.y - self.fitted) / self._unexplained
        found = np.where(np.isnan(found), modeled.mean(), found)
        return self.frame.sample.unlogged(found if self.family.identity_link else found.clip(*self.family.mean_range))

    @property
    def residuals(self) -> Floats:
        """In the dependent field's own unit."""
        return self.observed - weighted(self.mean, self.trials)

    @property
    def resistance(self) -> Floats:
        """Each row's weight against outliers; 1 if they are not resisted."""
        return self.frame.restore(weighted(np.ones(len(self.frame)), self.frame.response.resistance))

    @property
    def outliers(self) -> Mask:
        return self.resistance < REJECTED

    @property
    def sampling_root(self) -> Floats:
        """Of the case weights, in the frame's order, unless classic errors take them to tell of a row's noise."""
        weights = None if self.settings.errors == "classic" else self.frame.response.case_weight
        return np.sqrt(weighted(np.ones(len(self.frame)), weights))

    @property
    def weighted_residuals(self) -> Floats:
        """Deviance residuals in which outliers have no part."""
        deviance = self.frame.response.deviance(self.family, self.fitted[self.frame.order]) / self.sampling_root**2
        return np.sign(self.y - self.fitted) * np.sqrt(self.frame.restore(deviance))

    @property
    def deviance_residuals(self) -> Floats:
        return self.weighted_residuals / np.sqrt(self.resistance)

    @property
    def standardized_residuals(self) -> Floats:
        return self.deviance_residuals / np.sqrt(self.errors.scale * self._unexplained)

    @property
    def cooks_distance(self) -> Floats:
        pull = (self.standardized_residuals * self.frame.restore(self.sampling_root)) ** 2 * self.resistance
        pull *= self.influence
        return pull / (self._unexplained * self.summary.trace)

    @property
    def standardized_coefficients(self) -> Floats:
        return self.coefficients[:, 1:] * self.standardizers

    @property
    def standardizers(self) -> Floats:
        """They take the slopes to standard deviations of their variable, and of a continuous dependent one."""
        spreads = self.frame.design.std(1) * [term.scale for term in self.frame.terms.items]
        return spreads[1:] / (self.y.std() if self.family.identity_link else 1.0)

    @property
    def _unexplained(self) -> Floats:
        return np.where(self.influence < FULL_LEVERAGE, 1 - self.influence, np.nan)
