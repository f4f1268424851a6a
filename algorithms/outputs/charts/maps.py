"""Small maps of values at the features' locations."""

from dataclasses import dataclass

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap, to_rgba_array
from matplotlib.figure import Figure

from ....core.support.arrays import Floats, Mask
from ...inputs.locations import Locator
from ..colors import GRAY, MISSING, Scale
from .figures import panels, shorten

MAX_MAPS = 12
CELLS = 220


@dataclass(frozen=True)
class Map:
    title: str
    values: Floats
    scale: Scale
    grayed: Mask | None = None


def small_maps(xy: Floats, locator: Locator, maps: list[Map]) -> Figure:
    x, y = xy.T
    if np.isfinite(locator.period) and np.ptp(x % locator.period) < np.ptp(x) / 2:  # across the date line
        x = x % locator.period
    if locator.crs.isGeographic():
        x = x * max(np.cos(y.mean() * locator.unit), 0.1)
    side = max(np.ptp(x), np.ptp(y)) or 1.0
    # Features that share a pixel would only hide each other, so one stands for each.
    cells = ((x - x.min()) / side * CELLS).astype(int) * (CELLS + 1) + ((y - y.min()) / side * CELLS).astype(int)
    shown = np.sort(np.unique(cells, return_index=True)[1])
    maps, columns = maps[:MAX_MAPS], min(len(maps), 2) if len(maps) <= 4 else 3
    figure, axes = panels(len(maps), columns, height=0.4 + 6.0 / columns * float(np.clip(np.ptp(y) / side, 0.55, 0.95)))
    size = float(np.clip(260 / columns / np.sqrt(len(shown)), 1.0, 9.0))
    for each, found in zip(axes, maps, strict=True):
        values, count = found.values[shown], len(found.scale.colors)
        classes = np.searchsorted(found.scale.breaks, values, side="right")
        if found.grayed is not None:
            classes[found.grayed[shown]] = count
        classes[np.isnan(values)] = count + 1
        colors = to_rgba_array([*found.scale.colors, GRAY, MISSING])[classes]
        each.scatter(x[shown], y[shown], size**2, colors, linewidths=0)
        each.set_title(shorten(found.title, 30), fontsize=9)
        each.set_aspect("equal", adjustable="datalim")
        each.set_axis_off()
        key = ScalarMappable(BoundaryNorm(range(count + 1), count), ListedColormap(found.scale.colors))
        bar = figure.colorbar(key, cax=each.inset_axes((1.0, 0.15, 0.035, 0.7)))
        bar.set_ticks(range(1, count), labels=[f"{value:.6g}" for value in found.scale.breaks], fontsize=7)
        bar.outline.set_visible(False)
        bar.ax.tick_params(which="both", length=0)
    return figure


def images(grids: dict[str, Floats], aspect: float) -> Figure:
    """Rasters side by side, on one scale. `aspect` is a cell's height over its width."""
    rows, columns = next(iter(grids.values())).shape
    figure, axes = panels(len(grids), len(grids), height=0.4 + 3.4 * float(np.clip(aspect * rows / columns, 0.3, 1.3)))
    known = np.concatenate([values[np.isfinite(values)] for values in grids.values()])
    low, high = np.percentile(known, [1, 99]) if len(known) else (0, 1)
    for each, (title, values) in zip(axes, grids.items(), strict=True):
        shown = each.imshow(values, "YlGnBu", aspect=aspect, vmin=low, vmax=high, interpolation="nearest")
        each.set_title(title, fontsize=9)
        each.set_axis_off()
    figure.colorbar(shown, ax=axes, shrink=0.7).ax.tick_params(labelsize=7)
    return figure
