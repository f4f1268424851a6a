"""Weighted statistics of some fields in every window."""

from dataclasses import dataclass

import numpy as np

from ..data.layout import Layout
from ..data.response import weighted
from ..spatial.tiles import Tile
from ..support.arrays import Floats, Indices
from ..support.linalg import product
from ..support.task import Task

QUARTILES = np.array([0.25, 0.5, 0.75])
ROUNDING = 1e-12


@dataclass(frozen=True)
class LocalMoments:
    """(rows, fields), in the caller's order. Where a field does not vary, its skewness and correlations are NaN."""

    mean: Floats
    deviation: Floats
    skewness: Floats
    median: Floats
    quartile_range: Floats
    correlation: Floats
    """(rows, pairs), as `np.triu_indices` lists them."""
    neighbors: Indices


def local_moments(layout: Layout, values: Floats, weight: Floats | None, bandwidth: float, task: Task) -> LocalMoments:
    """`values`, (rows, fields), and `weight` are in the layout's order."""

    def work(batch: list[Tile]) -> dict[str, np.ndarray]:
        found = [_in_tile(tile, values[tile.near()], weighted(tile.weights(), weight, tile.near())) for tile in batch]
        return {name: np.concatenate([each[name] for each in found]) for name in found[0]}

    found = layout.windows.collect(bandwidth, work, task, numbers=values.shape[1] ** 2)
    return LocalMoments(**{name: layout.restore(each) for name, each in found.items()})


def _in_tile(tile: Tile, values: Floats, weights: Floats) -> dict[str, np.ndarray]:
    weights /= weights.sum(1, keepdims=True)
    low, median, high = np.stack([_quartiles(column, weights) for column in values.T], axis=2)
    center = np.median(median, axis=0)  # so that a large level costs no digits
    gaps, (left, right) = values - center, np.triu_indices(values.shape[1], 1)
    sums = product(weights, np.hstack([gaps, gaps * gaps, gaps * gaps * gaps, gaps[:, left] * gaps[:, right]]))
    first, second, third, crossed = np.split(sums, len(center) * np.arange(1, 4), axis=1)
    variance = second - first**2
    deviation = np.sqrt(np.where(variance > ROUNDING * second, variance, np.nan))
    covariance = crossed - first[:, left] * first[:, right]
    return {
        "mean": center + first,
        "deviation": np.nan_to_num(deviation),
        "skewness": (third - 3 * first * variance - first**3) / deviation**3,
        "median": median,
        "quartile_range": high - low,
        "correlation": (covariance / deviation[:, left] / deviation[:, right]).clip(-1, 1),
        "neighbors": tile.neighbors(),
    }


def _quartiles(values: Floats, weights: Floats) -> Floats:
    """The least values at which each window's weight reaches a quarter, a half and three quarters: (3, places)."""
    order = np.argsort(values)
    reached = weights.take(order, 1).cumsum(1)
    return values[order][[(reached >= share - ROUNDING).argmax(1) for share in QUARTILES]]
