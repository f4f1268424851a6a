"""Tiles: a few nearby places, their distances to all the rows they need, and weighted sums."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import product
from .interiors import Columns, Interior
from .kernels import ROUGH_TAIL, TAIL, TIE, Kernel

CHUNK = 2048
"""Rows weighted at a time, so that the weights stay in the processor's cache."""
STACKED_PAIRS = 200_000

# Freeing one large block teaches glibc's allocator to keep smaller ones for reuse. Otherwise it
# returns every tile's arrays to the system, and a fifth of the time goes to page faults.
np.empty(30_000_000, np.uint8)


@dataclass(frozen=True)
class Reach:
    """The windows that one pass needs at each place."""

    kernel: Kernel
    adaptive: bool
    bandwidths: Floats
    """Ascending."""
    limit: int | None = None
    tail: float = TAIL
    interior: bool = False
    """Whether tiles may leave rows to an interior. If so, only `Tile.sums` sees all the rows."""


@dataclass(frozen=True)
class Tile:
    reach: Reach
    places: Indices
    rows: Indices
    distances2: Floats
    """Squared distances, (places, rows)."""
    radii2: Floats
    """Squared radii, (bandwidths, places)."""
    lengths: list[int]
    """How many of the first rows each bandwidth needs."""
    cutoffs2: Floats | None = None
    """Squared distance to the last row that the neighbor limit keeps."""
    interior: Interior | None = None
    """With these places' coordinates."""
    squared_length: int | None = None
    """Fewer rows do for the squared weights of a kernel without an end."""

    def near(self, band: int = 0) -> Indices:
        """The rows that `weights` covers."""
        return self.rows[: self.lengths[band]]

    def weights(self, band: int = 0, run: slice | None = None) -> Floats:
        """Kernel weights, (places, rows), at the bandwidth with this index; of all its rows, or a run of them."""
        return self._weigh(slice(band, band + 1), run or slice(self.lengths[band]))[0]

    def inside(self, widen: float = 1.0) -> Mask:
        """Which rows lie within each place's radius, its square multiplied by `widen`."""
        bound = self.radii2[0] * widen
        if self.cutoffs2 is not None:
            bound = np.minimum(bound, self.cutoffs2)
        return self.distances2[:, : self.lengths[0]] <= bound[:, None] * TIE

    def neighbors(self) -> Indices:
        return self.inside().sum(1) + len(self.interior or ())

    def outside(self, columns: Columns, values: Floats) -> Mask:
        """Where `values`, (places, columns), lie beyond those of all rows in the place's window."""
        inside, known = self.inside(self.reach.kernel.width), columns(self.near())
        # Turned upside down, a value below the range is one above it.
        known, values = np.vstack([known, -known]), np.hstack([values, -values])
        above = np.ones(values.shape, bool)
        if known.size:
            # Nearly every window has a row near the tile's top, which settles the values below that.
            top = np.sort(known, axis=1)[:, -1 - known.shape[1] // 40]
            reached = product(inside.astype(np.float32), (known.T >= top).astype(np.float32)) > 0
            above = (values > top) | ~reached
        if self.interior:
            low, high = self.interior.extremes(columns).T
            above &= values > np.append(high, -low)
        place, column = np.nonzero(above)
        above[place, column] = ~((known[column] >= values[place, column, None]) & inside[place]).any(1)
        return np.logical_or(*np.hsplit(above, 2))

    def sums(self, columns: Columns, power: int = 1) -> Floats:
        """Σ weight^power · column over each window: (bandwidths, places, columns)."""
        sums = np.zeros(0)
        rows = self.near(-1)[: self.squared_length if power == 2 else None]
        for run in runs(len(rows)):
            if (start := run.start) and self._is_beyond(run):
                continue
            values = columns(rows[run]).T
            if not start:
                sums = np.zeros((*self.radii2.shape, values.shape[1]))
            for bands in self._alike():
                if (length := min(self.lengths[bands.stop - 1], run.stop) - start) > 0:
                    weights = self._weigh(bands, slice(start, start + length)).reshape(-1, length)
                    if power == 2:
                        weights *= weights
                    sums[bands] += product(weights, values[:length]).reshape(sums[bands].shape)
        if self.interior:
            degree = (self.reach.kernel.degree or 0) * power
            sums += [self.interior.sums(columns, degree, radii2) for radii2 in self.radii2]
        return sums

    def _is_beyond(self, rows: slice) -> bool:
        """Whether they have no weight, as a deep stack has not where it sets the radius."""
        is_stack = self.distances2[0, rows][0] == self.distances2[0, rows][-1] and self.reach.kernel.fades
        return is_stack and bool((self.distances2[:, rows].min(1) >= self.radii2[-1]).all())

    def _weigh(self, bands: slice, rows: slice) -> Floats:
        distances2 = self.distances2[:, rows]
        kernel, scales = self.reach.kernel, 1 / self.radii2[bands, :, None]
        if kernel.inverse and self.reach.tail >= ROUGH_TAIL:  # exp is then four times as fast
            weights = kernel.weigh(distances2.astype(np.float32) * scales.astype(np.float32)).astype(float)
        else:
            weights = kernel.weigh(distances2 * scales)
        if self.cutoffs2 is not None:
            weights *= distances2 <= self.cutoffs2[:, None] * TIE
        return weights

    def _alike(self) -> Iterable[slice]:
        """Runs of bandwidths to weigh in one go: threads only overlap in long NumPy calls."""
        first, lengths = 0, self.lengths
        for band, length in enumerate(lengths):
            if band > first and (band + 1 - first) * min(length, CHUNK) * len(self.places) > STACKED_PAIRS:
                yield slice(first, band)
                first = band
        yield slice(first, len(lengths))


def runs(length: int) -> list[slice]:
    """Of a tile's first rows. There is one even if there are none."""
    return [slice(start, min(start + CHUNK, length)) for start in range(0, max(length, 1), CHUNK)]


def ranked(distances2: Floats, ranks: Indices) -> Floats:
    """Each place's values at these ascending, zero-based ranks: (ranks, places)."""
    first, last = ranks[0], ranks[-1]
    nearest = np.partition(distances2, last, axis=1)[:, : last + 1]
    if last - first > 1:
        if first > last // 3:
            nearest.partition(first, axis=1)
        else:
            first = 0
        nearest[:, first:].sort(axis=1)
    elif first < last:
        nearest[:, first] = nearest[:, :last].max(axis=1)
    return nearest.T[ranks]


def grown(radii2: Floats, distances2: Floats) -> Floats:
    """Radii that leave some row a weight: on a stack of rows they grow to the next site."""
    nearest = distances2.min(axis=1) * TIE
    if (radii2[0] > nearest).all():
        return radii2
    beyond = np.where(distances2 > nearest[:, None], distances2, np.inf).min(axis=1)
    return np.where(radii2 > nearest, radii2, np.where(np.isfinite(beyond), beyond, 4 * nearest + 1e-200))


def gather(batch: list[Tile], columns: Columns, power: int = 1) -> Floats:
    """The sums of a batch of tiles as (columns, bandwidths, places), the layout of the solver."""
    sums = np.concatenate([tile.sums(columns, power) for tile in batch], axis=1)
    return np.ascontiguousarray(sums.transpose(2, 0, 1))


def places_of(batch: list[Tile]) -> Indices:
    return np.concatenate([tile.places for tile in batch])


def radii_of(batch: list[Tile]) -> Floats:
    return np.sqrt(np.concatenate([tile.radii2[0] for tile in batch]))


def neighbors_of(batch: list[Tile]) -> Indices:
    return np.concatenate([tile.neighbors() for tile in batch])


def spans(batch: list[Tile]) -> list[slice]:
    """Where each tile's places stand among the batch's."""
    ends = np.cumsum([len(tile.places) for tile in batch]).tolist()
    return [slice(end - len(tile.places), end) for tile, end in zip(batch, ends, strict=True)]
