"""Resisting outliers: Tukey's bisquare weights on the residuals, refitted until they settle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..data.frame import Frame
from ..families.gaussian import Gaussian
from ..solvers.baseline import Baseline
from ..spatial.neighborhoods import halving_bounds, typical_rows
from ..support.arrays import TINY, Floats, Indices
from ..support.task import Task

CUTOFF = 4.685
"""In standard deviations: a row this far off has no weight. It keeps 95% of the efficiency under normal noise."""
NORMAL_MEDIAN = 0.6744897501960817
"""Of the absolute value of standard normal noise."""
LEAST_SCALE = 0.25
"""Of the residuals' upper quartile, so that a fit cannot close in on a value that most rows share."""
FEWEST_ROWS = 200
"""The typical error is measured in cells of at least half as many."""
NEIGHBORS, HOT_SPOT = 9, 1.5
"""A row is in a hot spot if the median of so many nearest residuals is so many typical errors."""
TRACE = 1e-8
"""Past the cutoff a weight is this over the squared residual. That is as good as zero, and can be divided by."""
GLOBAL_ROUNDS, LOCAL_ROUNDS, PILOT_ROUNDS = 60, 12, 2
GLOBAL_TOLERANCE, LOCAL_TOLERANCE = 1e-7, 5e-3
"""For the root mean square of the weights' change."""

Smoother = Callable[[Frame, Task], Floats]
"""Gives a model's fitted values under a frame's weights."""


def resisted_globally(frame: Frame, task: Task) -> Frame:
    return _settled(frame.resisting(None), _global_fit, _Judge(len(frame)), GLOBAL_ROUNDS, GLOBAL_TOLERANCE, task)


def resisted_at_first(frame: Frame, task: Task, cell_rows: int = FEWEST_ROWS) -> Frame:
    """For a local model to start from: the global fit, with its residuals judged locally."""
    judge = _Judge.local(frame, cell_rows)
    return _settled(frame.resisting(None), _global_fit, judge, LOCAL_ROUNDS, LOCAL_TOLERANCE, task)


def resisted(frame: Frame, fitted: Smoother, bandwidth: float, task: Task, rounds: int = LOCAL_ROUNDS) -> Frame:
    """It starts afresh, so that a bandwidth has one fit, however it was found."""
    tiles = frame.windows.at_rows(bandwidth, typical_rows(len(frame), 16))
    size = np.median(np.concatenate([tile.weights().sum(1) for tile in tiles]))
    if size > 0.99 * len(frame):  # every window is the whole area
        return resisted_globally(frame, task)
    cell_rows = max(round(6 * size), FEWEST_ROWS)
    start = resisted_at_first(frame, task.part(0, 0.1), cell_rows)
    return _settled(start, fitted, _Judge.local(frame, cell_rows), rounds, LOCAL_TOLERANCE, task.part(0.1, 1))


def variance_factor(resistance: Floats | None) -> float:
    """The variance of an M-estimate, E ψ²/(E ψ')², over what least squares with its final weights would claim."""
    if resistance is None:
        return 1.0
    reached = 1 - np.sqrt(resistance)  # the squared residual over the squared cutoff
    slope = max(((1 - reached) * (1 - 5 * reached)).mean(), 0.2)
    squares = resistance * reached
    return max((resistance * squares).sum() * resistance.mean() / (squares.sum() * slope**2 + TINY), 1.0)


def local_variance_factors(resistance: Floats | None) -> Floats | float:
    """For each row, that of its k-d cell if it is the larger: a fit is less sure where more rows are in doubt."""
    if resistance is None:
        return 1.0
    cells = np.split(resistance, (bounds := halving_bounds(len(resistance), FEWEST_ROWS // 2))[1:-1])
    return np.repeat([variance_factor(cell) for cell in cells], np.diff(bounds)).clip(variance_factor(resistance))


@dataclass(frozen=True)
class _Judge:
    """What a residual is measured against."""

    cell_rows: int
    """The typical error is that of a k-d cell this large. Otherwise a noisy district would be lost as a whole."""
    neighbors: Indices | None = None
    """Where most of these miss the model in the same way, that is a hot spot, and only the rest of a miss counts."""

    @classmethod
    def local(cls, frame: Frame, cell_rows: int) -> "_Judge":
        nearest = frame.windows.neighborhood.nearest
        return cls(cell_rows, nearest(min(NEIGHBORS, len(frame)), np.arange(len(frame)))[1])

    def weights(self, frame: Frame, residuals: Floats) -> Floats:
        sizes = np.abs(residuals)
        typical = self._typical_errors(frame, sizes)
        if self.neighbors is not None:
            shared = np.median(residuals[self.neighbors], axis=1)
            in_spot = np.abs(shared) > HOT_SPOT * typical
            # A spot's rows lie anywhere from the model up to its peak, which is above their median.
            beyond = np.abs(residuals - residuals.clip(np.minimum(2 * shared, 0), np.maximum(2 * shared, 0)))
            sizes = np.where(in_spot, beyond, sizes)
        return _bisquare(sizes / typical)

    def _typical_errors(self, frame: Frame, sizes: Floats) -> Floats:
        """For each row. The only row of a site has no residual to speak of."""
        bounds = halving_bounds(len(frame), self.cell_rows)
        counted = frame.cluster_sums(np.ones(len(frame))) > bool(frame.panel)
        least, found = 0.01 * np.quantile(sizes[counted], 0.75) + TINY, []
        for values, known in zip(np.split(sizes, bounds[1:-1]), np.split(counted, bounds[1:-1]), strict=True):
            median, upper = np.quantile(values[known], [0.5, 0.75]) if known.any() else (0.0, 0.0)
            found.append(max(median / NORMAL_MEDIAN, LEAST_SCALE * upper, least))
        return np.repeat(found, np.diff(bounds))


def _global_fit(frame: Frame, _: Task) -> Floats:
    return Baseline.of(frame, Gaussian()).mean


def _settled(frame: Frame, fitted: Smoother, judge: _Judge, rounds: int, tolerance: float, task: Task) -> Frame:
    for count in range(rounds):
        weights = judge.weights(frame, frame.response.y - fitted(frame, task.round(count)))
        before = frame.response.resistance
        if before is not None and np.sqrt(np.mean((weights - before) ** 2)) < tolerance:
            break
        frame = frame.resisting(weights)
        task.round(count).report(1.0)
    return frame


def _bisquare(scores: Floats) -> Floats:
    squares = np.minimum(scores, 1e70) ** 2
    return np.maximum((1 - np.minimum(squares / CUTOFF**2, 1.0)) ** 2, TRACE / (1 + squares))
