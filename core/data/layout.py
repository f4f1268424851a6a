"""Located rows in the order that the engine works in, with their windows. It needs no dependent field."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..spatial.distance_table import DistanceTable, Pairs
from ..spatial.kernels import KERNELS
from ..spatial.neighborhoods import Neighborhood, Space, sites, spatial_order
from ..spatial.rings import Ring, rings
from ..spatial.windows import Windows
from ..support.arrays import Floats, Indices
from ..support.task import Task
from .sample import Places
from .settings import Settings


@dataclass(frozen=True)
class Layout:
    order: Indices
    """Each row's position among the caller's."""
    points: Floats
    """In which distance is a straight line."""
    coords: Floats
    pairs: Pairs | None
    windows: Windows

    @classmethod
    def around(cls, places: Places, values: list[Floats], settings: Settings, pairs: Pairs | None = None) -> "Layout":
        """`values` order the rows of one spot, so that results are the same whatever order rows came in."""
        points = places.points(None if places.times is None else settings.time_scale)
        order = own_order(points, values)
        order = order[spatial_order(points[order])]
        points = points[order]
        pairs = pairs and pairs.among(order, len(order))
        near: Neighborhood = DistanceTable(pairs, len(order)) if pairs else Space(points)
        windows = Windows(near, KERNELS[settings.kernel], settings.adaptive, settings.neighbor_limit)
        return Layout(order, points, places.coords[order], pairs, windows)

    def __len__(self) -> int:
        return len(self.order)

    @cached_property
    def sites(self) -> Indices:
        """Repeats of a spot count as one site even at different times."""
        return sites(self.coords)

    @cached_property
    def rings(self) -> list[Ring]:
        return list(rings(self.windows.neighborhood, self.points, self.sites))

    def restore(self, values: np.ndarray) -> np.ndarray:
        """Values by row, from this order back to the caller's."""
        return values.take(self._positions, 0)

    @cached_property
    def _positions(self) -> Indices:
        positions = np.empty_like(self.order)
        positions[self.order] = np.arange(len(self))
        return positions


@dataclass(frozen=True)
class View:
    """A layout's rows under another time scale, which puts them in another order. Rows are on the first axis."""

    layout: Layout
    """Its `order` refers to the first layout's rows."""
    stretch: float = 1.0
    """Its time scale over the first one's. At 1 it is that layout itself."""

    @classmethod
    def of(cls, first: Layout, stretch: float) -> "View":
        if stretch == 1:
            return cls(first)
        points = cls(first, stretch).points(first.points)
        order = own_order(points, [])
        order = order[spatial_order(points[order])]
        windows = replace(first.windows, neighborhood=Space(points[order]))
        return cls(Layout(order, points[order], first.coords[order], None, windows), stretch)

    @property
    def rows(self) -> Indices:
        """Each one's position in the first layout."""
        return self.inward(np.arange(len(self.layout)))

    def inward(self, values: np.ndarray) -> np.ndarray:
        return values if self.stretch == 1 else values.take(self.layout.order, 0)

    def outward(self, values: np.ndarray) -> np.ndarray:
        return values if self.stretch == 1 else self.layout.restore(values)

    def points(self, points: Floats) -> Floats:
        """Those of the first layout's space, in this one's."""
        return points if self.stretch == 1 else np.column_stack([points[:, :-1], points[:, -1] * self.stretch])

    def sums(self, bandwidth: float, values: Floats, task: Task, places: Floats | None = None) -> Floats:
        """Over each place's window, or each row's."""
        inner = None if places is None else self.points(places)
        found = self.layout.windows.sums(bandwidth, self.inward(values).T, task, inner).T
        return self.outward(found) if places is None else found


def own_order(points: Floats, values: list[Floats]) -> Indices:
    """An order that depends on the rows' places and values alone."""
    order = np.argsort(points[:, 0])
    return order if np.diff(points[order, 0]).all() else np.lexsort([*values, *points.T[::-1]])
