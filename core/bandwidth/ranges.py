"""The range of bandwidths that a search covers."""

import math
from dataclasses import dataclass

import numpy as np

from ..data.layout import Layout
from ..data.settings import Settings
from ..spatial.kernels import TIE
from ..spatial.neighborhoods import TYPICAL_ROWS, typical_rows
from ..support.arrays import Floats, Indices
from ..support.messages import Message

MAX_PAIRS = 2_000_000
GOLDEN_NEIGHBORS = (20, 1000)


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    notes: tuple[Message, ...] = ()

    def is_at_floor(self, bandwidth: float) -> bool:
        """Ties among distances can stop a search just above it."""
        return bandwidth <= min(1.05 * self.low, (self.low + self.high) / 2)


def search_range(layout: Layout, settings: Settings, terms: int) -> Range:
    """The user's limits, with defaults for those left empty. `terms` counts the local terms."""
    widest = layout.windows.neighborhood.widest(settings.adaptive)
    # 3p + 2 distinct sites, so that repeats cannot buy a perfect fit; with few sites, a third of them.
    wanted, sites = max(math.ceil((3 * terms + 2) / layout.windows.kernel.width), 2), int(layout.sites.max()) + 1
    floor, notes = _floor(layout, min(wanted, max(sites // 3, 2)), layout.sites), []
    if sites // 3 < wanted:
        floor = max(floor, _floor(layout, wanted, np.arange(len(layout))))
        if 2 * sites < len(layout):
            notes.append(
                Message(
                    "The features stand on only {sites} {sites:spot|different spots}, so each window rests on very few "
                    "places, and the model may not carry over to others.",
                    sites=sites,
                )
            )
    low, high = min(floor, widest), widest
    if settings.search == "golden" and None in (settings.min_bandwidth, settings.max_bandwidth):
        first, last = _golden_range(layout)
        if max(first, low) < min(last, high):
            low, high = max(first, low), min(last, high)
        else:
            notes.append(
                Message(
                    "The features are too unevenly spread, or too few, for golden section's usual range, "
                    "so the automatic range was searched."
                )
            )
    if settings.max_bandwidth is not None:
        high = min(settings.max_bandwidth, len(layout)) if settings.adaptive else settings.max_bandwidth
        low = min(low, high)
    if settings.min_bandwidth is not None:
        low = settings.min_bandwidth
        high = high if settings.max_bandwidth or high > low else max(low, widest)
    if settings.adaptive:
        low, high = max(math.floor(low), 2), max(math.floor(high), 2)
    return Range(low, high, tuple(notes))


def _floor(layout: Layout, wanted: int, sites: Indices) -> float:
    """The bandwidth at which the typical window holds this many of these sites."""
    windows, n = layout.windows, len(layout)
    count = 2 * wanted
    while True:
        count = min(count, n)
        rows = typical_rows(n, int(np.clip(MAX_PAIRS // count, 5, TYPICAL_ROWS)))
        distances, neighbors = windows.neighborhood.nearest(count, rows)
        radii = _distance_to_site(distances, sites[neighbors], wanted)
        within = (distances <= radii[:, None] * TIE).sum(1) + windows.kernel.fades
        found = np.isfinite(radii) & (within <= count)
        if found.mean() > 0.5:
            break
        if count == n:
            return math.inf
        count *= 4
    if windows.adaptive:
        sizes = within
    else:
        sizes = distances[np.arange(len(rows)), np.minimum(within, count) - 1]
        sizes = np.where(np.isfinite(sizes), sizes, radii * 1.001)
    floor = float(np.quantile(np.where(found, sizes, np.inf), 0.5, method="lower"))
    return floor or float(distances[distances > 0].min(initial=math.inf))


def _distance_to_site(distances: Floats, sites: Indices, wanted: int) -> Floats:
    """For each list of neighbors, the distance at which `wanted` different sites have been met."""
    order = np.argsort(sites, axis=1, kind="stable")
    first = np.diff(np.take_along_axis(sites, order, 1), axis=1, prepend=-1) != 0
    firsts = np.sort(np.where(first, np.take_along_axis(distances, order, 1), np.inf), axis=1)
    return firsts[:, wanted - 1] if wanted <= firsts.shape[1] else np.full(len(sites), np.inf)


def _golden_range(layout: Layout) -> tuple[float, float]:
    """The range that ArcGIS Pro documents."""
    n = len(layout)
    fewest, most = GOLDEN_NEIGHBORS if n > 1000 else (max(round(0.05 * n), 2), n // 2)
    if layout.windows.adaptive:
        return fewest, most
    nearest, every = layout.windows.neighborhood.nearest, np.arange(n)
    steps = np.array_split(every, n // 4096 + 1)
    near = np.concatenate([nearest(fewest, rows)[0][:, -1] for rows in steps])
    # Only the densest places can be the first to reach the larger count.
    densest = every if n <= 1000 else np.argsort(near, kind="stable")[:2000]
    return float(near.max()), float(nearest(most, densest)[0][:, -1].min())
