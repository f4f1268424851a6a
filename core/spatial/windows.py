"""Windows: a neighborhood with a kernel, and the one loop that visits them all."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ..support.arrays import Floats, Indices
from ..support.task import Task
from .interiors import Columns
from .kernels import TAIL, Kernel
from .neighborhoods import Neighborhood
from .tiles import Reach, Tile, gather, places_of, radii_of

Result = TypeVar("Result")

BATCH_NUMBERS = 1_000_000
"""A batch of tiles holds about this many numbers, which bounds memory and the time to cancel."""
COARSE_TAIL = 1e-5


@dataclass(frozen=True)
class Groups:
    """Runs of nearby rows that share one window, at their center."""

    bounds: Indices
    centers: Floats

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
        found = self.neighborhood.groups(size, diameter) if size >= least else None
        if found is None:
            return None
        # The cost lies in the dense areas, so weigh each group by its rows.
        typical = (np.diff(found[0]) ** 2).sum() / self.neighborhood.size
        return Groups(*found) if typical >= 0.75 * least else None

    def binds(self, bandwidth: float) -> bool:
        return self.neighborhood.binds(bandwidth, self.adaptive)

    def sweep(
        self,
        bandwidths: Iterable[float],
        work: Callable[[list[Tile]], Result],
        task: Task,
        *,
        places: Floats | None = None,
        interior: bool = False,
        coarse: bool = False,
        numbers: int = 0,
    ) -> Iterator[tuple[Indices, Result]]:
        """Apply `work` to batches of tiles, and yield each batch's places with its result.

        Bandwidths ascend. `numbers` says how many values `work` holds for each place, and
        `coarse` lets an unbounded kernel end early.
        """
        tail = COARSE_TAIL if coarse else TAIL
        reach = Reach(self.kernel, self.adaptive, np.array(list(bandwidths), float), self.limit, tail, interior)

        def run(block: Iterable[Tile]) -> list[tuple[Indices, Result]]:
            results, batch, held = [], [], 0
            for tile in block:
                batch.append(tile)
                held += tile.distances2.size + numbers * len(tile.places)
                if held >= BATCH_NUMBERS:
                    task.report()
                    results.append((places_of(batch), work(batch)))
                    batch, held = [], 0
            return [*results, (places_of(batch), work(batch))] if batch else results

        done, total = 0, self.neighborhood.size if places is None else len(places)
        for results in task.map(run, self.neighborhood.blocks(reach, places)):
            for visited, result in results:
                done += len(visited)
                yield visited, result
            task.report(done / total)

    def at_rows(self, bandwidth: float, rows: Indices) -> Iterator[Tile]:
        """The windows of a few rows, with unbounded kernels ended early."""
        reach = Reach(self.kernel, self.adaptive, np.array([bandwidth], float), self.limit, COARSE_TAIL)
        return (tile for block in self.neighborhood.blocks_at(reach, rows) for tile in block)

    def radii(self, bandwidth: float, task: Task) -> Floats:
        return self.collect(bandwidth, lambda batch: {"radii": radii_of(batch)}, task, interior=True)["radii"]

    def collect(
        self,
        bandwidth: float,
        work: Callable[[list[Tile]], dict[str, np.ndarray]],
        task: Task,
        *,
        places: Floats | None = None,
        interior: bool = False,
        numbers: int = 0,
    ) -> dict[str, np.ndarray]:
        """Named arrays with one entry per place, from a `work` that gives them per batch."""
        total = self.neighborhood.size if places is None else len(places)
        arrays: dict[str, np.ndarray] = {}
        for visited, result in self.sweep([bandwidth], work, task, places=places, interior=interior, numbers=numbers):
            for name, values in result.items():
                if name not in arrays:
                    arrays[name] = np.empty((total, *values.shape[1:]), values.dtype)
                arrays[name][visited] = values
        return arrays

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

        visited, parts = zip(*self.sweep([bandwidth], work, task, places=places, coarse=coarse), strict=True)
        stacked = vstack(parts, format="csr")
        return stacked if places is None else stacked[np.argsort(np.concatenate(visited))]


def columns_of(values: Floats) -> Columns:
    by_row = np.ascontiguousarray(values.T)
    return lambda rows: by_row.take(rows, 0).T
