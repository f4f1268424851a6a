"""A survey visits every place's window, but solves a stack of rows once and interpolates between wide windows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ..support.arrays import Floats, Indices
from ..support.task import Task
from .kernels import TAIL
from .neighborhoods import Space, halving_bounds, spatial_order
from .patches import DEGREE, Patch
from .tiles import Tile, places_of, radii_of
from .windows import BATCH_NUMBERS, Found, Windows, store

FEWEST_PLACES = 80
"""A smaller patch would save too little."""
FIRST_PATCHES = 8
"""To a window, or to the whole area if that is smaller."""
WIDEST = 1.5
NEEDS_RADII = 0.35
"""The share of the widest diameter below which a patch that fails gets exact radii."""
CHEAP_RADII = 200_000
"""Up to so many neighbors, exact radii cost less than patches that fail for lack of them."""


class Cell(NamedTuple):
    places: Indices
    needs_radii: bool


@dataclass
class Survey:
    """Arrays have one entry for each window, or for each place."""

    windows: Windows
    bandwidth: float
    of_windows: Callable[[list[Tile]], Found]
    """What the windows hold. It must change smoothly from place to place, but for flags."""
    of_places: Callable[[Indices, Found], Found]
    """What places make of that, with its `radii` and `gaps`. A gap is NaN where the window is exact."""
    gap: Callable[[Found, Found], float]
    """Between interpolated windows and exact ones."""
    allowed: float
    places: Floats | None = None
    """If they are not the rows."""
    interior: bool = True
    numbers: int = 0
    tail: float = TAIL
    """These three as in `Windows.sweep`."""
    _found: Found = field(default_factory=dict)

    def run(self, task: Task) -> Found:
        patches, rest = self._first_patches(task.local())
        count, shortened = 0, bool(patches)
        while patches:
            small = [patch.places for patch in patches if not patch.is_worth_trying]
            worthy = [patch for patch in patches if patch.is_worth_trying]
            failed = self._try(worthy, task.part(0, 0.7).round(count)) if worthy else []
            patches, count, rest = self._patches(failed, task.local()), count + 1, np.concatenate([rest, *small])
        for visited, found in self.windows.sweep(
            [self.bandwidth],
            lambda batch: self._finish(places_of(batch), self._solve(batch), np.nan),
            task.part(0.7 * shortened, 1),
            places=self.places,
            only=rest if shortened else None,
            tail=self.tail,
            interior=self.interior,
            numbers=self.numbers,
        ):
            store(self._found, visited, found, self._count)
        return self._found

    @property
    def _count(self) -> int:
        return self.windows.neighborhood.size if self.places is None else len(self.places)

    @cached_property
    def _points(self) -> Floats:
        return cast(Space, self.windows.neighborhood).points if self.places is None else self.places

    def _first_patches(self, task: Task) -> tuple[list[Patch], Indices]:
        """And the places that are in none."""
        near, rest = self.windows.neighborhood, np.arange(self._count)
        if not isinstance(near, Space):
            return [], rest
        patches = [Patch.stack(rows) for rows in near.stacks(FEWEST_PLACES)] if self.places is None else []
        if patches:
            rest = np.setdiff1d(rest, np.concatenate([patch.places for patch in patches]))
        window = self.windows.wide_rows(self.bandwidth, interior=self.interior)
        if len(rest) < FEWEST_PLACES or not window:
            return patches, rest
        if patches or self.places is not None:
            rest = rest[spatial_order(self._points[rest])]
        most = max(math.ceil(self._count * min(window / near.size, 1) / FIRST_PATCHES), 2 * FEWEST_PLACES)
        cells = np.split(rest, halving_bounds(len(rest), most)[1:-1])
        needs_radii = self.windows.adaptive and self.bandwidth <= CHEAP_RADII and not self.windows.folds(self.interior)
        return patches + self._patches([Cell(cell, needs_radii) for cell in cells], task), rest[:0]

    def _solve(self, batch: list[Tile]) -> Found:
        return self.of_windows(batch) | {"radii": radii_of(batch)}

    def _finish(self, places: Indices, found: Found, gap: float) -> Found:
        return self.of_places(places, found | {"gaps": np.full(len(places), gap)})

    def _try(self, patches: list[Patch], task: Task) -> list[Cell]:
        """Fills in those that pass, and gives what to try for the others."""
        solved = [patch.solved for patch in patches]
        order, failed, jobs = np.unique(np.concatenate(solved)), [], []
        found = self.windows.collect(
            self.bandwidth,
            self._solve,
            task.part(0, 0.8),
            places=self.places,
            only=order,
            tail=self.tail,
            interior=self.interior,
            numbers=self.numbers,
        )
        for patch, places in zip(patches, solved, strict=True):
            own = {name: values[order.searchsorted(places)] for name, values in found.items()}
            excess = patch.diameter / (own["radii"].min() * self._widest)
            gap = self._gap(patch, own) if excess <= 1 else np.inf
            if gap > self.allowed:
                failed += self._next_tries(patch, excess, gap)
            else:
                step = BATCH_NUMBERS // (4 * self.numbers + len(patch.nodes)) + 1
                jobs += [(patch, own, slice(start, start + step), gap) for start in range(0, len(patch.places), step)]

        def fill(job: tuple[Patch, Found, slice, float]) -> tuple[Indices, Found]:
            patch, own, run, gap = job
            return patch.places[run], self._finish(patch.places[run], patch.spread(own, run), gap)

        for index, (places, filled) in enumerate(task.map(fill, jobs)):
            store(self._found, places, filled, self._count)
            task.report(0.8 + 0.2 * index / len(jobs))
        return failed

    def _gap(self, patch: Patch, own: Found) -> float:
        if not len(patch.checks):
            return np.nan
        if any((each != each[0]).any() if each.dtype == bool else not np.isfinite(each).all() for each in own.values()):
            return np.inf
        gap = self.gap(patch.spread(own, patch.checks), {name: each[len(patch.nodes) :] for name, each in own.items()})
        return np.inf if np.isnan(gap) else gap

    def _next_tries(self, patch: Patch, excess: float, gap: float) -> list[Cell]:
        """Exact radii are dear, so they wait until a patch that is well within its windows fails."""
        needs_radii = patch.knows_radii or (self.windows.adaptive and excess < NEEDS_RADII and gap < np.inf)
        if needs_radii and not patch.knows_radii:
            return [Cell(patch.places, True)]
        shrink = max(excess, 1.0) if np.isinf(gap) else min((gap / self.allowed) ** (1 / DEGREE), 2.0)
        halves = np.split(patch.places, [len(patch.places) // 2])  # always, so that the tries come to an end
        return [Cell(part, needs_radii) for half in halves for part in self._within(half, patch.diameter / shrink)]

    def _patches(self, cells: list[Cell], task: Task) -> list[Patch]:
        if wanted := [places for places, needs_radii in cells if needs_radii and np.isnan(self._radii[places[0]])]:
            only = np.sort(np.concatenate(wanted))
            self._radii[only] = self.windows.radii(self.bandwidth, task, self.places, only)

        def patches(cell: Cell) -> list[Patch]:
            radius = self._radii[cell.places].min() if cell.needs_radii else np.inf if adaptive else self.bandwidth
            return [
                Patch.of(part, self._points[part], self._radii[part] if cell.needs_radii else None)
                for part in self._within(cell.places, radius * self._widest)
            ]

        adaptive = self.windows.adaptive
        return [patch for some in task.map(patches, cells) for patch in some]

    def _within(self, cell: Indices, diameter: float) -> Iterator[Indices]:
        """It is halved until the parts are within the diameter, or too small for a patch."""
        if len(cell) < FEWEST_PLACES or np.linalg.norm(np.ptp(self._points[cell], axis=0)) <= diameter:
            yield cell
        else:
            for half in np.split(cell, [len(cell) // 2]):
                yield from self._within(half, diameter)

    @property
    def _widest(self) -> float:
        """A patch's diameter over its windows' radius. Checks could not vouch for a wider one."""
        return WIDEST * self.windows.kernel.width**0.5

    @cached_property
    def _radii(self) -> Floats:
        return np.full(self._count, np.nan)


def relative_gap(first: Found, second: Found) -> float:
    """The largest difference, as a share of the second's size or of 1 if that is more. Both may lack a value."""
    gaps = [
        np.where(np.isnan(first[name]) & np.isnan(each), 0.0, np.abs(first[name] - each) / np.fmax(np.abs(each), 1.0))
        for name, each in second.items()
    ]
    return float(np.max([each.max(initial=0.0) for each in gaps]))
