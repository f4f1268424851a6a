"""Windows: a neighborhood with a kernel, and the one loop that visits them all."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ..support.arrays import Floats, Indices
from ..support.task import Task
from .interiors import Columns
from .kernels import COARSE_TAIL, KERNELS, TAIL, Kernel
from .neighborhoods import Neighborhood, typical_rows
from .tiles import Reach, Tile, gather, places_of, radii_of

Result = TypeVar("Result")
Found = dict[str, np.ndarray]

BATCH_NUMBERS = 2_000_000
"""A batch of tiles holds about this many numbers, which bounds memory and the time to cancel."""
EXACT_ROWS = 5000
"""Up to this size no window is interpolated, and no kernel is ended early for a trial or a robust error."""
WIDE_ROWS = {False: 3000, True: 12_000}
"""Windows that are worth fewer rows are not interpolated; by whether interiors make exact ones cheap."""


@dataclass(frozen=True)
class Groups:
    """Runs of nearby rows that share one window, at their center."""

    bounds: Indices
    centers: Floats
    are_stacks: bool = False
    """Whether only rows on one spot share a window, which is exact."""

    @property
    def sizes(self) -> Indices:
        return np.diff(self.bounds)

    def members(self, groups: Indices) -> tuple[Indices, Indices]:
        """The rows of these groups, and each row's position in `groups`."""
        counts = self.bounds[groups + 1] - self.bounds[groups]
        owners = np.repeat(np.arange(len(groups)), counts)
        return np.arange(len(owners)) + (self.bounds[groups] - np.cumsum(counts) + counts)[owners], owners


@dataclass(frozen=True)
class Windows:
    neighborhood: Neighborhood
    kernel: Kernel
    adaptive: bool
    limit: int | None = None
    _radii: dict[float, Floats] = field(default_factory=dict, init=False, compare=False)
    """The rows' own, at the last bandwidth that they were asked for."""

    def groups(self, bandwidth: float, resolution: float, least: float = 2.0) -> Groups | None:
        """Groups so small that a window spans `resolution` of them.

        None if they would hold fewer than `least` rows each, and so save too little.
        """
        size, diameter = math.inf, math.inf
        if self.adaptive:
            size = bandwidth * self.kernel.width / resolution
        else:
            diameter = bandwidth * math.sqrt(2 * math.pi * self.kernel.width / resolution)
        size = min(size, (self.limit or math.inf) / resolution)
        found = self.neighborhood.groups(size if size >= least else 1, diameter)  # a stack is one group even so
        if found is None:
            return None
        # The cost lies in the dense areas, so weigh each group by its rows.
        typical = (np.diff(found[0]) ** 2).sum() / self.neighborhood.size
        return Groups(*found, are_stacks=self.adaptive and size < least) if typical >= 0.75 * least else None

    def wide_rows(self, bandwidth: float, *, interior: bool) -> float:
        """What a typical window is worth if interpolating may pay, or else 0. A sharp edge is too rough for it."""
        size = self.neighborhood.size
        if size <= EXACT_ROWS or self.limit or self.kernel.degree == 0:
            return 0.0
        if not self.adaptive:
            tiles = self.at_rows(bandwidth, typical_rows(size, 16))
            bandwidth = float(np.concatenate([tile.neighbors() for tile in tiles]).mean())
        rows = bandwidth * self.kernel.width
        return rows * (rows >= WIDE_ROWS[self.folds(interior)])

    def folds(self, interior: bool) -> bool:
        """Whether a pass that allows interiors gets them."""
        return interior and self.kernel.degree is not None

    def tail(self, enough: float) -> float:
        """Where an unbounded kernel ends, if a weight of `enough` would do."""
        return enough if self.kernel.inverse and self.neighborhood.size > EXACT_ROWS else TAIL

    def binds(self, bandwidth: float) -> bool:
        return self.neighborhood.binds(bandwidth, self.adaptive)

    def sweep(
        self,
        bandwidths: Iterable[float],
        work: Callable[[list[Tile]], Result],
        task: Task,
        *,
        places: Floats | None = None,
        only: Indices | None = None,
        interior: bool = False,
        tail: float = TAIL,
        numbers: int = 0,
    ) -> Iterator[tuple[Indices, Result]]:
        """Apply `work` to batches of tiles, and yield each batch's places with its result.

        Bandwidths ascend. `numbers` says how many values `work` holds for each place, and an unbounded kernel may
        end at a weight of `tail`. `only` picks some of the places, which keep their numbers.
        """
        reach = Reach(self.kernel, self.adaptive, np.array(list(bandwidths), float), self.limit, tail, interior)

        def run(block: Iterable[Tile]) -> list[tuple[Indices, Result]]:
            results, batch, held = [], [], 0
            for tile in block:
                batch.append(tile if only is None else replace(tile, places=only[tile.places]))
                held += tile.distances2.size + numbers * len(tile.places)
                if held >= BATCH_NUMBERS:
                    task.report()
                    results.append((places_of(batch), work(batch)))
                    batch, held = [], 0
            return [*results, (places_of(batch), work(batch))] if batch else results

        near, done, total = self.neighborhood, 0, self._count(places, only)
        if only is None:
            blocks = near.blocks(reach, places)
        else:
            blocks = near.blocks_at(reach, only) if places is None else near.blocks(reach, places[only])
        for results in task.map(run, blocks) if total else ():
            for visited, result in results:
                done += len(visited)
                yield visited, result
            task.report(done / total)

    def at_rows(self, bandwidth: float, rows: Indices) -> Iterator[Tile]:
        """The windows of a few rows, with unbounded kernels ended early."""
        reach = Reach(self.kernel, self.adaptive, np.array([bandwidth], float), self.limit, COARSE_TAIL)
        return (tile for block in self.neighborhood.blocks_at(reach, rows) for tile in block)

    @property
    def edges(self) -> "Windows":
        """For what needs only which rows count in a window. With interiors, these visit just those at its edge."""
        width = self.kernel.width
        return replace(self, kernel=replace(KERNELS["boxcar"], width=width, inverse=lambda _: math.sqrt(width)))

    def radii(self, bandwidth: float, task: Task, places: Floats | None = None, only: Indices | None = None) -> Floats:
        if places is None and (known := self._radii.get(bandwidth)) is not None:
            return known if only is None else known[only]
        found = replace(self, kernel=KERNELS["boxcar"]).collect(
            bandwidth, lambda batch: {"radii": radii_of(batch)}, task, places=places, only=only, interior=True
        )["radii"]
        if places is None and len(found) == self.neighborhood.size:
            self._radii.clear()
            self._radii[bandwidth] = found
        return found

    def collect(
        self,
        bandwidth: float,
        work: Callable[[list[Tile]], Found],
        task: Task,
        *,
        places: Floats | None = None,
        only: Indices | None = None,
        interior: bool = False,
        tail: float = TAIL,
        numbers: int = 0,
    ) -> Found:
        """Named arrays with one entry per place, from a `work` that gives them per batch. `only` ascends."""
        arrays: Found = {}
        for visited, found in self.sweep(
            [bandwidth], work, task, places=places, only=only, interior=interior, tail=tail, numbers=numbers
        ):
            store(arrays, visited if only is None else only.searchsorted(visited), found, self._count(places, only))
        return arrays

    def _count(self, places: Floats | None, only: Indices | None) -> int:
        return len(only) if only is not None else self.neighborhood.size if places is None else len(places)

    def sums(self, bandwidth: float, values: Floats, task: Task, places: Floats | None = None) -> Floats:
        """Weighted sums of `values` (columns, rows) over each place's window: (columns, places)."""
        columns = columns_of(values)
        found = self.collect(
            bandwidth,
            lambda batch: {"sums": gather(batch, columns)[:, 0].T},
            task,
            places=places,
            interior=True,
            numbers=len(values),
        )
        return found["sums"].T

    def matrix(self, bandwidth: float, task: Task, places: Floats | None = None, *, coarse: bool = False) -> csr_matrix:
        """The weights themselves, as a sparse matrix of places by rows."""

        def work(batch: list[Tile]) -> csr_matrix:
            counts, rows, values = [np.zeros(1, int)], [], []
            for tile in batch:
                weights = tile.weights()
                kept = weights > tile.reach.tail * (self.kernel.inverse is not None)
                counts.append(kept.sum(1))
                rows.append(np.broadcast_to(tile.near().astype(np.int32), kept.shape)[kept])
                values.append(weights[kept])
            bounds = np.concatenate(counts).cumsum()
            shape = (len(bounds) - 1, self.neighborhood.size)
            return csr_matrix((np.concatenate(values), np.concatenate(rows), bounds), shape)

        tail = COARSE_TAIL if coarse else TAIL
        visited, parts = zip(*self.sweep([bandwidth], work, task, places=places, tail=tail), strict=True)
        stacked = vstack(parts, format="csr")
        return stacked if places is None else stacked[np.argsort(np.concatenate(visited))]


def store(arrays: Found, at: Indices, found: Found, count: int) -> None:
    """Into arrays of `count` entries, which are made when they are first needed."""
    for name, values in found.items():
        if name not in arrays:
            arrays[name] = np.empty((count, *values.shape[1:]), values.dtype)
        arrays[name][at] = values


def columns_of(values: Floats) -> Columns:
    by_row = np.ascontiguousarray(values.T)
    return lambda rows: by_row.take(rows, 0).T
