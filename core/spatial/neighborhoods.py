"""Neighborhoods: which rows are near a batch of places, and how far they are."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..support.arrays import Floats, Indices, Mask
from .interiors import Interior
from .kernels import TIE
from .tiles import Reach, Tile, grown, ranked

MAX_TILE_PLACES = 256
MAX_TILE_PAIRS = 1_000_000
TILE_OVERHEAD = 40_000
"""The interpreter's cost of one more tile, in place-row pairs."""
TYPICAL_ROWS = 200
DEEP_STACK = 1000
MIN_INTERIOR = 1500
"""Fewer rows than this are cheaper to weigh one by one."""


class Neighborhood(Protocol):
    """Rows are numbered in `spatial_order`. Places are the rows themselves unless given."""

    size: int

    def blocks(self, reach: Reach, places: Floats | None) -> Iterator[Iterable[Tile]]:
        """Tiles that cover all places, in lazy blocks that threads can take one each."""

    def blocks_at(self, reach: Reach, rows: Indices) -> Iterator[Iterable[Tile]]:
        """The same for a few of the rows."""

    def nearest(self, count: int, rows: Indices) -> tuple[Floats, Indices]:
        """Distances and numbers of these rows' nearest rows, ascending; inf where there is none."""

    def nearest_to(self, count: int, places: Floats, threads: int = 1) -> tuple[Floats, Indices]:
        """The same for new places."""

    def groups(self, size: float, diameter: float) -> tuple[Indices, Floats] | None:
        """Runs of rows within this size and diameter: their bounds, and their centers."""

    def widest(self, adaptive: bool) -> float:
        """The largest bandwidth that it makes sense to try."""

    def binds(self, bandwidth: float, adaptive: bool) -> bool:
        """Whether windows this wide lack rows that they should have."""


def spatial_order(points: Floats) -> Indices:
    """An order in which halving a run, again and again, gives the cells of a k-d tree."""
    # The tree keeps tied coordinates on one side, so a trace of noise makes it split in the middle.
    noise = np.random.default_rng(0).random(points.shape) * (1e-9 * np.ptp(points, axis=0).max() + 1e-300)
    return cKDTree(points - points[0] + noise, leafsize=2, balanced_tree=True).indices


def sites(points: Floats) -> Indices:
    """A number for each row, shared by the rows that stand on the same spot."""
    order = np.lexsort(points.T)  # np.unique would do, but by rows it is several times slower
    numbers = np.empty(len(points), int)
    numbers[order] = np.cumsum(np.diff(points[order], axis=0, prepend=points[order[:1]]).any(axis=1))
    return numbers


def typical_rows(size: int, count: int = TYPICAL_ROWS) -> Indices:
    """Rows spread evenly through the spatial order."""
    return np.unique(np.linspace(0, size - 1, count).astype(int))


def halving_bounds(size: int, most: int) -> Indices:
    """The bounds of the largest k-d cells with at most `most` rows, all at the same depth."""
    bounds = np.array([0, size])
    while np.diff(bounds).max() > most:
        bounds = np.union1d(bounds, (bounds[:-1] + bounds[1:]) // 2)
    return bounds


def block_size(places: int) -> int:
    """It depends on the data alone, so that sums round alike for any number of threads."""
    return min(max(places // 8, min(places // 2, 512), 256), 4096) + 1


@dataclass(frozen=True)
class _Cell:
    """A run of places, and the rows that may matter to any of them and are not in its interior."""

    start: int
    stop: int
    rows: Indices
    points: Floats
    interior: Interior | None = None

    def shedding(self, wanted: Mask, interior: Interior | None) -> "_Cell":
        """A few rows too many cost less than a copy of the others, unless they are in the new interior."""
        if interior is self.interior and np.count_nonzero(wanted) > 0.8 * len(wanted):
            return self
        kept = np.flatnonzero(wanted)
        return _Cell(self.start, self.stop, self.rows[kept], self.points.take(kept, 0), interior)


class Space:
    """Straight lines in any number of dimensions: the plane, chords of the globe, space-time."""

    def __init__(self, points: Floats) -> None:
        self.points = np.ascontiguousarray(points)
        self.size = len(points)

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.points)

    @cached_property
    def diagonal(self) -> float:
        return math.hypot(*np.ptp(self.points, axis=0))

    def widest(self, adaptive: bool) -> float:
        return self.size if adaptive else 2 * self.diagonal

    def binds(self, bandwidth: float, adaptive: bool) -> bool:
        return False

    def nearest(self, count: int, rows: Indices) -> tuple[Floats, Indices]:
        if self.deepest_stack < DEEP_STACK:
            return self.nearest_to(count, self.points[rows])
        asked = np.arange(self.size)
        for stack in self.stacks(DEEP_STACK):  # the tree would go through all of a stack for each of its rows
            asked[stack] = stack[0]
        distinct, positions = np.unique(asked[rows], return_inverse=True)
        distances, neighbors = self.nearest_to(count, self.points[distinct])
        return distances[positions], neighbors[positions]

    def nearest_to(self, count: int, places: Floats, threads: int = 1) -> tuple[Floats, Indices]:
        return self.tree.query(places, np.arange(1, count + 1), workers=threads)

    def blocks(self, reach: Reach, places: Floats | None) -> Iterator[Iterable[Tile]]:
        order = np.arange(self.size) if places is None else spatial_order(places)
        # A new place on a grid can be equally far from up to eight stacks.
        stacked = reach.adaptive and reach.bandwidths[0] <= self.deepest_stack * (1 if places is None else 8)
        descent = _Descent(reach, self.points if places is None else places[order], order, stacked)
        for cell in descent.blocks(_Cell(0, len(order), np.arange(self.size), self.points)):
            yield descent.tiles(cell)

    def blocks_at(self, reach: Reach, rows: Indices) -> Iterator[Iterable[Tile]]:
        return self.blocks(reach, self.points[rows])

    def groups(self, size: float, diameter: float) -> tuple[Indices, Floats]:
        sizes, diameters = self._splits
        bounds = np.flatnonzero(((sizes > size) & (diameters > 0)) | (diameters > diameter))
        bounds = np.concatenate([[0], bounds, [self.size]])
        return bounds, np.add.reduceat(self.points, bounds[:-1]) / np.diff(bounds)[:, None]

    def stacks(self, least: int) -> list[Indices]:
        """The rows of each spot that holds at least so many."""
        if self.deepest_stack < least:
            return []
        numbers = sites(self.points)
        order, counts = np.argsort(numbers, kind="stable"), np.bincount(numbers)
        return [order[end - count : end] for end, count in zip(counts.cumsum(), counts, strict=True) if count >= least]

    @cached_property
    def deepest_stack(self) -> int:
        """At least the largest number of rows on one spot."""
        keys = (self.points * np.sqrt(np.arange(2, 2 + self.points.shape[1]))).sum(1)
        return int(np.unique(keys, return_counts=True)[1].max())

    @cached_property
    def _splits(self) -> tuple[Floats, Floats]:
        """For each row, the size and diameter of the cell that is halved just before it."""
        sizes, diameters = np.zeros((2, self.size))
        axes = np.ascontiguousarray(self.points.T)
        bounds = np.array([0, self.size])
        while len(bounds) <= self.size:
            starts, counts = bounds[:-1], np.diff(bounds)
            sides = np.maximum.reduceat(axes, starts, 1) - np.minimum.reduceat(axes, starts, 1)
            middles = (starts + counts // 2)[counts > 1]
            sizes[middles] = counts[counts > 1]
            diameters[middles] = np.sqrt((sides * sides).sum(0))[counts > 1]
            bounds = np.concatenate([[0], np.flatnonzero(sizes), [self.size]])
        return sizes, diameters


class _Descent:
    """Halves the places until they make tiles, shedding rows on the way.

    Let a cell's places lie within ρ of its center, and let R be the center's own radius. No
    place's radius differs from R by more than ρ, and no distance does, so rows beyond R + 2ρ are
    outside every window and rows within R - 2ρ are inside every one.
    """

    def __init__(self, reach: Reach, places: Floats, numbers: Indices, stacked: bool) -> None:
        self.stacked = stacked
        self.reach, self.places, self.numbers = reach, np.ascontiguousarray(places), numbers
        self.axes = np.ascontiguousarray(places.T)
        self.stretch = reach.kernel.reach(reach.tail)
        self.ranks = reach.bandwidths.astype(int) - 1 if reach.adaptive else np.zeros(1, int)
        self.may_share = reach.interior and reach.kernel.degree is not None and reach.limit is None

    def blocks(self, cell: _Cell) -> Iterator[_Cell]:
        if cell.stop - cell.start <= block_size(len(self.places)):
            yield cell
            return
        center, offsets = self._center(cell)
        distances = cdist(center, cell.points)[0]
        cell = cell.shedding(distances <= self._bounds(cell, distances, offsets.max())[2], None)
        del distances
        for half in _halves(cell):
            yield from self.blocks(half)

    def tiles(self, cell: _Cell) -> Iterator[Tile]:
        pending = [cell]
        while pending:
            step = self._step(pending.pop())
            if isinstance(step, Tile):
                yield step
            else:
                pending += step[::-1]

    def _step(self, cell: _Cell) -> Tile | list[_Cell]:
        """Its tile, or else its parts."""
        center, offsets = self._center(cell)
        distances = cdist(center, cell.points)[0]
        inner, middle, outer = self._bounds(cell, distances, offsets.max())
        wanted, interior = distances <= outer, cell.interior
        if self.may_share and len(distances) > MIN_INTERIOR:
            inner_rows = np.flatnonzero(distances < inner)
            if len(inner_rows) >= MIN_INTERIOR:
                origin = interior.origin if interior else center[0]
                interior = Interior(origin, cell.rows[inner_rows], cell.points.take(inner_rows, 0), interior)
                wanted[inner_rows] = False
        kept = np.flatnonzero(wanted)
        distances = distances[kept]

        # Halving sheds about a third of the rows that the center itself does not need.
        count = cell.stop - cell.start
        gain = count * np.count_nonzero(distances > middle) / 3 / (TILE_OVERHEAD + 20 * len(kept))
        too_big = count > MAX_TILE_PLACES or (
            count > 8 and count * len(kept) > MAX_TILE_PAIRS * (1 if count > 32 else 4)
        )
        if gain > 1 or too_big:
            halves = _halves(cell.shedding(wanted, interior))
            return [part for half in halves for part in _halves(half)] if gain > 3 and count > 32 else halves
        order = np.argsort(distances)
        kept = kept[order]
        rest = _Cell(cell.start, cell.stop, cell.rows[kept], cell.points.take(kept, 0), interior)
        return self._tile(rest, distances[order], offsets, inner)

    def _center(self, cell: _Cell) -> tuple[Floats, Floats]:
        axes = self.axes[:, cell.start : cell.stop]
        center = (axes.min(1) + axes.max(1))[None] / 2
        return center, cdist(center, self.places[cell.start : cell.stop])[0]

    def _bounds(self, cell: _Cell, distances: Floats, spread: float) -> tuple[float, float, float]:
        """From the center: inside every window, the center's own reach, outside every window."""
        reach, slack = self.reach, 0.0
        narrow, wide = reach.bandwidths[0], reach.bandwidths[-1]
        if reach.adaptive:
            inner_rows, slack = len(cell.interior or ()), spread
            narrow, wide = ranked(distances[None], self.ranks[[0, -1]] - inner_rows)[:, 0]
            if self.stacked and not inner_rows and wide <= (first := (distances.min() + 2 * spread) * TIE):
                # A window here may hold one stack alone, and must then grow to another site.
                wide = distances.min(initial=math.inf, where=distances > first)
        middle = wide * self.stretch
        outer = middle + slack * self.stretch + spread
        if reach.limit is not None and reach.limit < len(distances):
            last = np.partition(distances, reach.limit - 1)[reach.limit - 1]
            needed = max(last, wide) if reach.adaptive else last  # the radius is not limited
            middle, outer = min(middle, needed), min(outer, needed + 2 * spread)
        return (narrow - slack - spread) / TIE, middle, outer * TIE

    def _tile(self, cell: _Cell, from_center: Floats, offsets: Floats, inner: float) -> Tile:
        reach, places = self.reach, self.places[cell.start : cell.stop]
        distances2 = cdist(places, cell.points, "sqeuclidean")
        if reach.adaptive:
            certain = int(from_center.searchsorted(inner))
            ranks = self.ranks - certain - len(cell.interior or ())
            candidates = distances2[:, certain:]
            if self.stacked:  # selection is slow among thousands of ties
                candidates = candidates[:, _repeats(cell.points[certain:]) <= ranks[-1]]
            radii2 = ranked(candidates, ranks)
            if self.stacked and not cell.interior:
                radii2 = grown(radii2, distances2)
        else:
            radii2 = np.repeat(reach.bandwidths[:, None] ** 2, len(places), axis=1)
        ends, cutoffs2 = np.sqrt(radii2) * self.stretch, None
        if reach.limit is not None and reach.limit < len(cell.rows):
            cutoffs2 = ranked(distances2, np.array([reach.limit - 1]))[0]
            ends = np.minimum(ends, np.sqrt(cutoffs2))
        lengths = from_center.searchsorted((ends + offsets).max(1) * TIE, side="right").tolist()
        numbers = self.numbers[cell.start : cell.stop]
        interior = replace(cell.interior, places=places) if cell.interior else None
        squared_ends = np.sqrt(radii2[-1]) * reach.kernel.reach(reach.tail**0.5) + offsets
        squared_length = int(from_center.searchsorted(squared_ends.max() * TIE, side="right"))
        return Tile(reach, numbers, cell.rows, distances2, radii2, lengths, cutoffs2, interior, squared_length)


def _repeats(points: Floats) -> Indices:
    """For each point, how many just before it are the same."""
    positions = np.arange(len(points))
    return positions - np.maximum.accumulate(positions * np.diff(points, axis=0, prepend=np.nan).any(1))


def _halves(cell: _Cell) -> list[_Cell]:
    middle = (cell.start + cell.stop) // 2
    return [
        _Cell(start, stop, cell.rows, cell.points, cell.interior)
        for start, stop in ((cell.start, middle), (middle, cell.stop))
    ]
