"""Prediction intervals that follow the errors: their size by predicted value and by place, and their skew."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import ndtri

from ..spatial.rings import cells_of
from ..support.arrays import Floats

SIZE_BINS, ROWS_PER_SIZE = 20, 60
SHAPE_BINS, ROWS_PER_SHAPE = 5, 400
CELL_ROWS, NEAR_ROWS = 8, 60
PRIOR_ROWS = 4
"""The errors nearby are mixed with this many typical ones."""


@dataclass(frozen=True)
class Margins:
    """Low and high are to be added to the prediction."""

    standard_error: Floats
    low: Floats
    high: Floats


class Intervals:
    """From each row's held-out prediction and error, in the layout's order."""

    def __init__(self, points: Floats, predicted: Floats, errors: Floats) -> None:
        known = np.isfinite(errors)
        points, predicted, errors = points[known], predicted[known], errors[known]
        order = np.argsort(predicted, kind="stable")
        bins = np.array_split(order, np.clip(len(order) // ROWS_PER_SIZE, 1, SIZE_BINS))
        self._levels = np.array([np.median(predicted[rows]) for rows in bins])
        self._sizes = np.array([np.abs(errors[rows]).mean() for rows in bins]) + 1e-3 * np.abs(errors).mean() + 1e-300
        ratios = np.abs(errors) / self._size(predicted)

        bounds, centers = cells_of(points, CELL_ROWS)
        self._tree, self._counts, self._totals = cKDTree(centers), np.diff(bounds), np.add.reduceat(ratios, bounds[:-1])
        total, count = (np.repeat(each, self._counts) for each in self._around(centers, 1))
        scores = errors / (self._size(predicted) * np.maximum(total - ratios, PRIOR_ROWS) / (count - 1))
        bins = np.array_split(order, np.clip(len(order) // ROWS_PER_SHAPE, 1, SHAPE_BINS))
        self._shapes = [(float(np.median(predicted[rows])), np.sort(scores[rows])) for rows in bins]

    def at(self, points: Floats, predicted: Floats, alpha: float, threads: int) -> Margins:
        total, count = self._around(points, threads)
        levels = [level for level, _ in self._shapes]
        shapes = [
            (np.sqrt((scores**2).mean()), -_upper(-scores[::-1], alpha / 2), _upper(scores, alpha / 2))
            for _, scores in self._shapes
        ]
        scale = self._size(predicted) * total / count
        return Margins(*(scale * np.interp(predicted, levels, each) for each in np.transpose(shapes)))

    def _size(self, predicted: Floats) -> Floats:
        return np.interp(predicted, self._levels, self._sizes)

    def _around(self, points: Floats, threads: int) -> tuple[Floats, Floats]:
        """The sum of the ratios nearby, and their number."""
        ranks = np.arange(min(round(NEAR_ROWS / self._counts.mean()), self._tree.n)) + 1
        cells = self._tree.query(points, ranks, workers=threads)[1]
        return self._totals[cells].sum(1) + PRIOR_ROWS, self._counts[cells].sum(1) + PRIOR_ROWS


def _upper(scores: Floats, tail: float) -> float:
    """What one more score exceeds with this chance. Past the largest of the sorted ones, the tail is normal."""
    rarest = 1 / (len(scores) + 1)
    found = np.interp(1 - tail, np.arange(1, len(scores) + 1) * rarest, scores)
    return max(float(found * (ndtri(tail) / ndtri(rarest) if tail < rarest < 0.5 else 1.0)), 0.0)
