"""The neighborhood that a sparse table of costs describes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from ..support.arrays import Floats, Indices, Mask
from ..support.messages import Message
from .kernels import TIE
from .neighborhoods import block_size
from .tiles import Reach, Tile, grown

TILE_PLACES = 64
MAX_PAIRS = 30_000_000
UNLINKED = Message("the distance table leads to none of the model's features")
NEEDS_DISTANCES = Message(
    "This model measures distance by a table, so it needs the distances from the new places to its own features "
    "(PREDICTION_DISTANCES)."
)


def too_many_pairs(count: int) -> Message:
    return Message(
        "The distance table has {count:,} rows or more, and the limit is {limit:,}. Keep only each feature's "
        "nearest neighbors, or those within a smaller distance.",
        count=count,
        limit=MAX_PAIRS,
    )


@dataclass(frozen=True)
class Pairs:
    """Costs from origin rows to destination rows. A pair that is missing is unreachable."""

    origins: Indices
    destinations: Indices
    costs: Floats

    def among(self, rows: Indices, size: int) -> "Pairs":
        """The pairs within these of `size` rows, renumbered by their position in `rows`."""
        return self.between(rows, size, rows, size)

    def between(self, starts: Indices, start_count: int, ends: Indices, end_count: int) -> "Pairs":
        """The same from some origins to some destinations."""
        origins, destinations = (
            _numbers(starts, start_count)[self.origins],
            _numbers(ends, end_count)[self.destinations],
        )
        kept = (origins >= 0) & (destinations >= 0)
        return Pairs(origins[kept], destinations[kept], self.costs[kept])

    def reached(self, count: int) -> Mask:
        """Which of so many origins have any destination."""
        return np.bincount(self.origins[np.isfinite(self.costs)], minlength=count) > 0

    def as_places(self, count: int) -> Floats:
        """A table knows a new place only by its list: one object for each, of rising costs over their destinations."""
        known = np.flatnonzero(np.isfinite(self.costs))
        order = known[np.lexsort([self.destinations[known], self.costs[known], self.origins[known]])]
        lists = np.split(
            np.stack([self.costs, self.destinations])[:, order],
            self.origins[order].searchsorted(np.arange(1, count)),
            1,
        )
        return np.fromiter(lists, object, count)


def _numbers(rows: Indices, size: int) -> Indices:
    numbers = np.full(size, -1, np.int32)
    numbers[rows] = np.arange(len(rows))
    return numbers


class _Lists:
    """Each origin's destinations by rising cost. None may be empty."""

    def __init__(self, bounds: Indices, destinations: Indices, costs: Floats) -> None:
        self.bounds, self.destinations, self.costs, self.counts = bounds, destinations, costs, np.diff(bounds)

    @classmethod
    def of(cls, places: Floats) -> "_Lists":
        costs, destinations = np.hstack(list(places))
        return _Lists(np.append(0, np.cumsum([each.shape[1] for each in places])), destinations.astype(int), costs)

    def nearest(self, count: int, rows: Indices) -> tuple[Floats, Indices]:
        steps = np.arange(count)
        entries = self.bounds[rows, None] + np.minimum(steps, self.counts[rows, None] - 1)
        listed = steps < self.counts[rows, None]
        return np.where(listed, self.costs[entries], np.inf), self.destinations[entries]

    def own_blocks(self, reach: Reach) -> Iterator[Iterable[Tile]]:
        size = len(self.counts)
        step = block_size(size)
        for start in range(0, size, step):
            stop = min(start + step, size)
            runs = range(start, stop, TILE_PLACES)
            yield map(self._tile, [reach] * len(runs), [np.arange(i, min(i + TILE_PLACES, stop)) for i in runs])

    def _tile(self, reach: Reach, places: Indices) -> Tile:
        entries = slice(self.bounds[places[0]], self.bounds[places[-1] + 1])
        rows, positions = np.unique(self.destinations[entries], return_inverse=True)
        distances2 = np.full((len(places), len(rows)), np.inf)
        distances2[np.repeat(np.arange(len(places)), self.counts[places]), positions] = self.costs[entries] ** 2

        def at_rank(counts: Floats) -> Floats:
            last = np.minimum(counts.astype(int)[:, None], self.counts[places]) - 1
            return self.costs[self.bounds[places] + last] ** 2

        if reach.adaptive:
            radii2 = grown(at_rank(reach.bandwidths), distances2)
        else:
            radii2 = np.repeat(reach.bandwidths[:, None] ** 2, len(places), axis=1)
        cutoffs2 = None if reach.limit is None else at_rank(np.array([reach.limit]))[0]
        closest = distances2.min(axis=0)
        order = np.argsort(closest, kind="stable")
        ends2 = radii2.max(axis=1) * reach.kernel.reach(reach.tail) ** 2 * TIE
        lengths = closest[order].searchsorted(ends2, side="right").tolist()
        return Tile(reach, places, rows[order], distances2.take(order, 1), radii2, lengths, cutoffs2)


class DistanceTable(_Lists):
    """Every row is first in its own list, at zero."""

    def __init__(self, pairs: Pairs, size: int) -> None:
        kept = (pairs.origins != pairs.destinations) & np.isfinite(pairs.costs)
        own = np.arange(size)
        starts = np.concatenate([own, pairs.origins[kept]])
        ends = np.concatenate([own, pairs.destinations[kept]])
        costs = np.concatenate([np.zeros(size), pairs.costs[kept]])
        # Sorting the columns of a sparse matrix orders each origin's costs by their overall rank.
        by_cost = np.argsort(costs, kind="stable")
        table = csr_matrix((by_cost, (starts[by_cost], np.arange(len(costs)))), (size, len(costs)))
        self.size = size
        super().__init__(table.indptr, ends[table.data], costs[table.data])

    def widest(self, adaptive: bool) -> float:
        return self._widest[adaptive]

    def binds(self, bandwidth: float, adaptive: bool) -> bool:
        return bool(self._cut_short.any()) and bandwidth >= self.widest(adaptive)

    @cached_property
    def _widest(self) -> tuple[float, float]:
        """The distance, and the number, that the table reaches from nine in ten of the rows that it cuts short."""
        if not self._cut_short.any():
            return 2 * float(self._farthest.max()), float(self.counts.max())
        distance, count = (
            np.quantile(each[self._cut_short], 0.1, method="lower") for each in (self._farthest, self.counts)
        )
        return float(distance), float(count)

    @cached_property
    def _cut_short(self) -> Mask:
        """A row that lists all of its own island is not: no larger table would give it more."""
        links = csr_matrix((np.ones(len(self.costs), bool), self.destinations, self.bounds), (self.size, self.size))
        islands = connected_components(links, directed=False)[1]
        return (self.counts < np.bincount(islands)[islands]) & (self._farthest > 0)

    @cached_property
    def _farthest(self) -> Floats:
        return self.costs[self.bounds[1:] - 1]

    def nearest_to(self, count: int, places: Floats, threads: int = 1) -> tuple[Floats, Indices]:
        return _Lists.of(places).nearest(count, np.arange(len(places)))

    def groups(self, size: float, diameter: float) -> None:
        return None

    def blocks(self, reach: Reach, places: Floats | None) -> Iterator[Iterable[Tile]]:
        return (self if places is None else _Lists.of(places)).own_blocks(reach)

    def blocks_at(self, reach: Reach, rows: Indices) -> Iterator[Iterable[Tile]]:
        yield (self._tile(reach, row) for row in rows[:, None])
