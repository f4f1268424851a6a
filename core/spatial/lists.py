"""Lists of each row's nearest rows. A search passes over them many times, and weighs no row in vain."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..support.arrays import Floats, Indices
from ..support.task import Task
from .interiors import Columns
from .neighborhoods import Space, block_size
from .tiles import Reach, Tile
from .windows import Found, Windows

MOST_PAIRS = 8_000_000
"""They take 12 bytes each."""
MOST_NEIGHBORS = 700
"""Past this, a tile's places share most of their rows anyway."""
NUMBERS_AT_ONCE = 500_000
"""So that the values that are gathered stay in the processor's cache."""


@dataclass(frozen=True)
class ListTile(Tile):
    """Its `rows` are (places, neighbors), so it is good for sums alone."""

    def sums(self, columns: Columns, power: int = 1) -> Floats:
        first = int(self.rows.min())
        values = np.ascontiguousarray(columns(np.arange(first, self.rows.max() + 1)).T)
        sums = np.empty((*self.radii2.shape, values.shape[1]))
        step = NUMBERS_AT_ONCE // (self.rows.shape[1] * (values.shape[1] + len(self.lengths))) + 1
        for run in (slice(start, start + step) for start in range(0, len(self.places), step)):
            gathered = values.take(self.rows[run] - first, 0)
            for bands in self._alike():
                near = slice(self.lengths[bands.stop - 1])
                weights = self.reach.kernel.weigh(self.distances2[run, near] * (1 / self.radii2[bands, run, None]))
                weights = weights * weights if power == 2 else weights
                np.matmul(weights.swapaxes(0, 1), gathered[:, near], out=sums[bands, run].swapaxes(0, 1))
        return sums

    def _alike(self) -> list[slice]:
        """The bandwidths that need under a third of the lists, and the others."""
        split = int(np.searchsorted(self.lengths, self.lengths[-1] / 3))
        return [bands for bands in (slice(0, split), slice(split, len(self.lengths))) if bands.stop]


class Listed(Space):
    """It serves passes over its own rows that need nothing but sums."""

    def __init__(self, windows: Windows, space: Space, length: int, task: Task) -> None:
        def nearest(batch: list[Tile]) -> Found:
            rows, distances2 = [], []
            for tile in batch:
                # With a row's position in the last digits of its distance, one plain sort orders both.
                keys = tile.distances2.view(np.int64) & -(2 ** len(tile.rows).bit_length()) | np.arange(len(tile.rows))
                keys.partition(length - 1, axis=1)
                order = np.sort(keys[:, :length], axis=1) & (2 ** len(tile.rows).bit_length() - 1)
                rows.append(tile.rows.astype(np.int32).take(order))
                distances2.append(tile.distances2.take(order + len(tile.rows) * np.arange(len(order))[:, None]))
            return {"rows": np.vstack(rows), "distances2": np.vstack(distances2)}

        super().__init__(space.points)
        found = windows.collect(length, nearest, task)
        self.rows: Indices = found["rows"]
        self.distances2: Floats = found["distances2"]

    def blocks(self, reach: Reach, places: Floats | None) -> Iterator[Iterable[Tile]]:
        ranks, step = reach.bandwidths.astype(int) - 1, block_size(self.size) // 2
        for run in (slice(start, start + step) for start in range(0, self.size, step)):
            rows, distances2 = self.rows[run, : ranks[-1] + 1], self.distances2[run, : ranks[-1] + 1]
            numbers, radii2 = np.arange(self.size)[run], distances2.T[ranks]
            yield [ListTile(reach, numbers, rows, distances2, radii2, (ranks + 1).tolist())]


class Lists:
    """Keeps them from pass to pass."""

    def __init__(self) -> None:
        self._listed: Listed | None = None

    def serving(self, windows: Windows, bandwidths: list[float], task: Task) -> Windows:
        """The same windows, from lists if those can give them."""
        space, kernel, widest = windows.neighborhood, windows.kernel, int(bandwidths[-1])
        most = min(MOST_PAIRS // space.size, MOST_NEIGHBORS, space.size)
        # Rows that tie with the last must have no weight.
        if not (
            isinstance(space, Space) and windows.adaptive and kernel.fades and not windows.limit and widest <= most
        ):
            return windows
        if space.deepest_stack >= bandwidths[0]:  # a window there grows to the next site, which its list may lack
            return windows
        if self._listed is None or self._listed.rows.shape[1] < widest:
            self._listed = Listed(windows, space, widest if self._listed is None else min(widest * 9 // 8, most), task)
        return replace(windows, neighborhood=self._listed)
