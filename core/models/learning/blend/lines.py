"""The form in which a blend's regressions see the rows. Trees need none of this, but a straight line does."""

from dataclasses import dataclass, replace

import numpy as np

from ....data.frame import Frame
from ....data.sample import YEAR, Rows, Variable
from ....data.terms import Terms
from ....families import Family
from ....solvers.baseline import Baseline
from ....support.arrays import Floats, Mask
from ....support.linalg import dot
from ....support.moments import SKEWED, skewness

MOST_LOCAL = 24
"""Further fields are global in the local regression, whose time grows with the square of its terms."""
TAIL = 0.001
"""The outer values are pulled in by this share at each end, so that no line is followed far beyond the data."""


@dataclass(frozen=True)
class Lines:
    """Skewed amounts are logged where that fits better. Trend and season are set aside: trees cannot carry them on."""

    frame: Frame
    """With those terms, and that y."""
    bounds: Floats
    seasonal: int | None
    """The column of a date that spans two years or more."""
    is_log: bool
    trend: Floats
    """A coefficient for each term; zero but for dates and the time."""

    @classmethod
    def of(cls, frame: Frame, family: Family) -> "Lines":
        y, X, own = frame.response.y, _with_times(frame.sample, None), frame.sample.variables
        dates = (j for j in range(X.shape[1]) if j == len(own) or own[j].origin is not None)
        seasonal = next((j for j in dates if np.ptp(X[:, j]) >= 2 * YEAR), None)
        X = _with_times(frame.sample, seasonal)
        variables = [*own, *[Variable("", origin=0.0)] * (X.shape[1] - len(own))]
        is_time = np.array([each.origin is not None for each in variables])
        is_plain = ~is_time & [not each.levels for each in variables]
        bounds = np.quantile(X, [TAIL, 1 - TAIL], axis=0, method="nearest")
        bounds = np.where(is_plain & (bounds[0] < bounds[1]), bounds, [[-np.inf], [np.inf]])
        skewed = is_plain & (bounds[0] > 0) & [skewness(values) > SKEWED for values in X.T]
        is_global = ~is_plain | (is_plain.cumsum() > MOST_LOCAL)

        def variant(logged: Mask, is_log: bool) -> "Lines":
            kinds = zip(variables, is_global.tolist(), logged.tolist(), strict=True)
            chosen = tuple(replace(each, is_global=wide, is_logged=each.is_logged or log) for each, wide, log in kinds)
            terms = Terms.of(replace(frame.sample, X=X.clip(*bounds), variables=chosen))
            response = replace(frame.response, y=np.log(y) if is_log else y)
            made = replace(frame, terms=terms, design=terms.design(X.clip(*bounds)), response=response)
            return cls(made, bounds, seasonal, is_log, np.zeros(len(terms)))

        def misfit(lines: Lines) -> float:
            mean = lines.unlogged(Baseline.of(lines.frame, family).mean)
            return float(np.average(np.abs(y - mean), weights=frame.response.weight))

        may_log = family.least_squares and y.min() > 0 and skewness(y) > SKEWED
        fields = [np.zeros_like(skewed), skewed][: 1 + skewed.any()]
        best = min(
            (variant(logged, is_log) for logged in fields for is_log in (False, True)[: 1 + may_log]), key=misfit
        )
        return best._without_trend(family, is_time) if family.least_squares and is_time.any() else best

    def design(self, rows: Rows) -> Floats:
        return self.frame.terms.design(_with_times(rows, self.seasonal).clip(*self.bounds))

    def unlogged(self, values: Floats) -> Floats:
        return np.exp(np.minimum(values, 700.0)) if self.is_log else values

    def with_trend(self, means: Floats, design: Floats) -> Floats:
        """From `unlogged` values to the scale that the blend predicts."""
        trend = dot(self.trend, design)
        return means * np.exp(trend) if self.is_log else means + trend

    def _without_trend(self, family: Family, is_time: Mask) -> "Lines":
        frame = self.frame
        timed = [term.column is not None and is_time[term.column] for term in frame.terms.items]
        trend = Baseline.of(frame, family).beta * timed
        response = replace(frame.response, y=frame.response.y - dot(trend, frame.design))
        return replace(self, frame=replace(frame, response=response), trend=trend)


def _with_times(rows: Rows, seasonal: int | None) -> Floats:
    X = rows.X if rows.times is None else np.column_stack([rows.X, rows.times])
    if seasonal is None:
        return X
    # Rounded, so that dates of one day in the year give a constant, and not noise.
    angle = 2 * np.pi * np.round(X[:, seasonal] / YEAR * 12) / 12
    return np.column_stack([X, np.sin(angle).round(9), np.cos(angle).round(9)])
