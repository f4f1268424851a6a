"""A checked sample in the form that the engine works on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..spatial.distance_table import DistanceTable
from ..spatial.kernels import KERNELS
from ..spatial.neighborhoods import Neighborhood, Space, spatial_order
from ..spatial.windows import Windows
from ..support.arrays import Floats, Indices, Mask
from ..support.messages import refuse
from .checks import MAX_LOCAL_TERMS, collinearity_problems, sample_problems, sites, size_problems
from .sample import Sample
from .settings import Settings
from .terms import Terms


@dataclass(frozen=True)
class Frame:
    """Rows in spatial order, and terms centered and scaled."""

    sample: Sample
    """In the frame's order."""
    order: Indices
    """Each row's position in the caller's sample."""
    terms: Terms
    design: Floats
    """(terms, rows)."""
    points: Floats
    windows: Windows

    @classmethod
    def of(
        cls, sample: Sample, settings: Settings, most_local: int = MAX_LOCAL_TERMS, *, linear: bool = True
    ) -> "Frame":
        """Only a `linear` model needs terms that are independent of each other."""
        refuse(sample_problems(sample, settings))
        time_scale = None if sample.times is None else settings.time_scale
        points = sample.points(time_scale)
        # Starting from an order of their own makes results the same whatever order rows came in.
        order = own_order(points, sample)
        order = order[spatial_order(points[order])]
        sample = replace(sample.take(order), ids=order if sample.ids is None else sample.ids[order])
        points = points[order]
        terms = Terms.of(sample)
        refuse(size_problems(terms, len(sample), most_local))
        design = terms.design(sample.X)
        if linear:
            refuse(collinearity_problems(terms, design))
        neighborhood: Neighborhood = DistanceTable(sample.pairs, len(sample)) if sample.pairs else Space(points)
        windows = Windows(neighborhood, KERNELS[settings.kernel], settings.adaptive, settings.neighbor_limit)
        return cls(sample, order, terms, design, points, windows)

    def __len__(self) -> int:
        return len(self.order)

    @cached_property
    def offset(self) -> Floats:
        return self.sample.offset

    @cached_property
    def sites(self) -> Indices:
        """Repeats of a spot count as one site even at different times."""
        return sites(self.sample.coords)

    @cached_property
    def _positions(self) -> Indices:
        positions = np.empty_like(self.order)
        positions[self.order] = np.arange(len(self))
        return positions

    def outside(self, design: Floats) -> Mask:
        """Where the terms of new places lie beyond those of all rows: (places, terms)."""
        low, high = self._extremes
        return (design.T < low) | (design.T > high)

    @cached_property
    def _extremes(self) -> tuple[Floats, Floats]:
        return self.design.min(1), self.design.max(1)

    def restore(self, values: np.ndarray) -> np.ndarray:
        """Values by row, from the frame's order back to the caller's."""
        return values.take(self._positions, 0)


def own_order(points: Floats, sample: Sample) -> Indices:
    """An order that depends on the rows' values alone."""
    order = np.argsort(points[:, 0])
    if np.diff(points[order, 0]).all():
        return order
    return np.lexsort([*sample.X.T, sample.offset, sample.y, *points.T[::-1]])
