"""Rings: each row's neighbors in bands of growing distance, at a cost that is linear in the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix, identity
from scipy.spatial import cKDTree

from ..support.arrays import Floats, Indices
from .neighborhoods import Neighborhood, halving_bounds

NEAR_RANKS = (0, 3, 10)
"""These rings are exact. Those beyond hold whole k-d cells."""
PERIOD_RANKS = (*NEAR_RANKS, 25)
GROWTH = 4
WIDEST = 0.25
"""No ring reaches past this share of the rows."""

Rows = Indices | slice


@dataclass(frozen=True)
class Ring:
    cells: Indices
    """Each row's. The rows of a cell have the same ring."""
    pairs: csr_matrix
    """The cells in each cell's ring."""
    distances2: Floats
    """For each cell, the mean squared distance to its ring."""
    is_site: bool = False
    """Whether it is the other rows on the same spot, which no other ring counts."""

    def sums(self, values: Floats) -> Callable[[Rows], Floats]:
        """Gives the sums of `values`, (columns, rows), over some rows' rings."""
        by_cell = self.pairs @ np.column_stack([np.bincount(self.cells, column) for column in values])

        def at(rows: Rows) -> Floats:
            found = by_cell.take(self.cells[rows], 0).T
            return found - values[:, rows] if self.is_site else found

        return at


def rings(near: Neighborhood, points: Floats, sites: Indices) -> Iterator[Ring]:
    """From the inside out. Cells are near each other in a straight line, even if there is a distance table."""
    n, covered = len(points), NEAR_RANKS[-1]
    if sites.max() + 1 < n:
        yield _site_ring(points[:, -1], sites)
    rows = np.arange(n)
    distances, neighbors = near.nearest(min(covered + 1, n), rows)
    for first, last in pairwise(NEAR_RANKS):
        ranks = slice(first and first + 1, last + 1)
        yield _ring(rows, sites, neighbors[:, ranks], distances[:, ranks])
    # A table's distances may be minutes or steps.
    listed = np.isfinite(distances[:, -1])
    straight = np.linalg.norm(points - points[neighbors[:, -1]], axis=1)[listed].sum()
    unit = distances[listed, -1].sum() / straight if straight else 1.0
    while 2 * covered <= WIDEST * n:
        bounds, centers = cells_of(points, covered // 2)
        sizes = np.diff(bounds)
        first = round(covered / sizes.mean())
        last = max(min(first * GROWTH, int(WIDEST * len(sizes))), first + 1)
        distances, neighbors = cKDTree(centers).query(centers, np.arange(first + 1, last + 1))
        cells = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        yield _ring(cells, sites[bounds[:-1]], neighbors, unit * distances)
        covered = round(last * sizes.mean())


def rings_within(periods: Indices, points: Floats) -> Iterator[Ring]:
    """Of the rows of the same period."""
    apart, rows = 2 * np.ptp(points, axis=0).sum(), np.arange(len(points))
    tree = cKDTree(np.column_stack([points, periods * 2 * apart]))
    distances, neighbors = tree.query(tree.data, np.arange(2, PERIOD_RANKS[-1] + 2), distance_upper_bound=apart)
    for first, last in pairwise(PERIOD_RANKS):
        yield _ring(rows, rows, neighbors[:, first:last] % len(rows), distances[:, first:last])


def cells_of(points: Floats, most: int) -> tuple[Indices, Floats]:
    """The bounds and centers of k-d cells with at most this many rows."""
    bounds = halving_bounds(len(points), most)
    return bounds, np.add.reduceat(points, bounds[:-1]) / np.diff(bounds)[:, None]


def _ring(cells: Indices, sites: Indices, neighbors: Indices, distances: Floats) -> Ring:
    """All but `cells` have an entry for each cell."""
    kept = np.isfinite(distances) & (sites[neighbors] != sites[:, None])
    counts = kept.sum(1)
    pairs = csr_matrix((np.ones(counts.sum()), neighbors[kept], np.append(0, counts.cumsum())), (len(sites),) * 2)
    return Ring(cells, pairs, (np.where(kept, distances, 0) ** 2).sum(1) / counts.clip(1))


def _site_ring(last_axis: Floats, sites: Indices) -> Ring:
    """Its rows are apart only in time, which is the last axis if there is any."""
    counts = np.bincount(sites)
    offsets = last_axis - (np.bincount(sites, last_axis) / counts)[sites]
    return Ring(sites, identity(len(counts), format="csr"), 2 * np.bincount(sites, offsets**2) / counts, is_site=True)
