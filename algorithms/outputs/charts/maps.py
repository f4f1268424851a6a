"""Panels of maps, each with its own key."""

import math
import textwrap
from dataclasses import dataclass
from itertools import count, product
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ....core.support.arrays import Floats, Mask
from ....core.support.numerals import number
from ...text import tr
from ..colors import GRAY, MISSING, Scale
from .figures import INK, WIDTH, panels, shorten
from .shapes import Shapes

MAX_MAPS = 12
CELLS = 500
VECTOR_DOTS = 5000
MARGIN, TITLE, KEY = 0.08, 0.24, 0.6
"""In inches."""


@dataclass(frozen=True)
class Map:
    title: str
    values: Floats
    scale: Scale
    grayed: Mask | None = None
    unit: str = ""
    gray_label: str = ""
    style: str = ""
    """The title of the result layer's style that shows the same."""


def small_maps(shapes: Shapes, maps: list[Map], width: float = WIDTH, top: float = 0.3) -> Figure:
    """`top` is the room for a heading. The panels are placed by hand, since a layout engine would draw them twice."""
    low, high = shapes.bounds
    side = float((high - low).max()) or 1.0
    low, high = low - 0.02 * side, high + 0.02 * side
    aspect = float(np.clip((high - low)[1] / (high - low)[0], 0.4, 1.1))
    columns = 1 if len(maps) == 1 else 2 if len(maps) in (2, 4) or (aspect < 0.75 and len(maps) < 9) else 3
    across = (width / columns if columns > 1 else width * 0.7) - 2 * MARGIN
    cell = TITLE + across * aspect + KEY
    height = top + cell * math.ceil(len(maps) / columns)
    figure = Figure((width, height))

    def axes_at(left: float, bottom: float, *size: float) -> Axes:
        axes = figure.add_axes(tuple(np.divide([left, bottom, *size], [width, height] * 2)))
        axes.set_axis_off()
        return axes

    letters = ("".join(each) for length in count(1) for each in product(ascii_lowercase, repeat=length))
    for index, (found, letter) in enumerate(zip(maps, letters, strict=False)):
        left = (index % columns + 0.5) * width / columns - across / 2
        bottom = height - top - (index // columns + 1) * cell
        axes = axes_at(left, bottom + KEY, across, across * aspect)
        unit = max((high - low) / [across, across * aspect])  # of the map, per inch
        reach = np.array([across, across * aspect]) * unit / 2
        (x0, y0), (x1, y1) = (low + high) / 2 - reach, (low + high) / 2 + reach
        axes.set(xlim=(x0, x1), ylim=(y0, y1))
        _draw(axes, shapes, found, side, side / unit)
        title = f"({letter}) " * (len(maps) > 1) + shorten(found.title, int(across * 13))
        axes.text(0, 1.01, title, transform=axes.transAxes, va="bottom", fontsize=9, fontweight="bold", color=INK)
        _key(axes_at(left, bottom, across, KEY), found, across)
        if shapes.meters and index == len(maps) - 1:
            _scale_bar(axes, shapes.meters)
    return figure


def _draw(axes: Axes, shapes: Shapes, found: Map, side: float, inches: float) -> None:
    classes = np.searchsorted(found.scale.breaks, found.values, side="right")
    if found.grayed is not None:
        classes[found.grayed] = len(found.scale.colors)
    classes[np.isnan(found.values)] = len(found.scale.colors) + 1
    colors = to_rgba_array([*found.scale.colors, GRAY, MISSING])[classes]
    if shapes.paths:
        faces, edges = (colors, "white") if shapes.is_filled else ("none", colors)
        thickness = (0.25 if len(colors) < 1000 else 0.06) if shapes.is_filled else 0.8
        axes.add_collection(
            PathCollection(shapes.paths, facecolors=faces, edgecolors=edges, linewidths=thickness), False
        )
        return
    # Features that share a pixel would only hide each other, so one stands for each.
    cells = ((shapes.xy - shapes.xy.min(0)) / side * CELLS).astype(int) @ [CELLS + 1, 1]
    shown = np.sort(np.unique(cells, return_index=True)[1])
    shown = shown[np.argsort(classes[shown] != len(found.scale.colors), kind="stable")]  # gray goes below
    size = float(np.clip(38 * inches / np.sqrt(len(shown)), 0.9, 7.0))
    axes.scatter(
        shapes.xy[shown, 0],
        shapes.xy[shown, 1],
        s=size**2,
        c=colors[shown],
        linewidths=0,
        rasterized=len(shown) > VECTOR_DOTS,
    )


def _key(axes: Axes, found: Map, width: float) -> None:
    """In inches: a strip of the classes, gray and black if they occur, and the unit."""
    scale, others = found.scale, []
    if found.grayed is not None and found.grayed.all():
        scale = Scale((), (GRAY,), label=tr("Significant nowhere"))
    elif found.grayed is not None and found.grayed.any():
        others.append((GRAY, found.gray_label or tr("n.s.")))
    if np.isnan(found.values).any():
        others.append((MISSING, tr("none")))
    step = min((width - 0.1 * bool(others)) / (len(scale.colors) + len(others)), 0.5)
    axes.set(xlim=(0, width), ylim=(0, KEY))
    for index, color in enumerate(scale.colors):
        axes.add_artist(Rectangle((index * step, 0.46), step, 0.1, facecolor=color, edgecolor="white", linewidth=0.3))
    for index, value in enumerate(scale.breaks, 1):
        axes.text(
            index * step, 0.43, f"{value:.6g}".replace("-", "−"), ha="center", va="top", fontsize=7 if step > 0.4 else 6
        )
    if not scale.breaks:
        axes.text(0, 0.43, scale.label, va="top", fontsize=7)
    for index, (color, label) in enumerate(others, len(scale.colors)):
        axes.add_artist(Rectangle((index * step + 0.1, 0.46), 0.8 * step, 0.1, facecolor=color, linewidth=0))
        axes.text((index + 0.4) * step + 0.1, 0.43, label, ha="center", va="top", fontsize=7)
    axes.text(0, 0.29, textwrap.fill(found.unit, int(width * 18), max_lines=2), va="top", fontsize=7, color=INK)


def _scale_bar(axes: Axes, meters: float) -> None:
    left, right = axes.get_xlim()
    wanted = (right - left) * meters / 5
    length = max(step for step in np.array([1, 2, 5]) * 10 ** math.floor(math.log10(wanted)) if step <= wanted)
    share, text = length / meters / (right - left), f"{number(length / 1000)} km" if length >= 1000 else f"{length:g} m"
    axes.plot([1 - share, 1], [1.02] * 2, color=INK, linewidth=1.2, transform=axes.transAxes, clip_on=False)
    axes.text(1 - share / 2, 1.03, text, transform=axes.transAxes, ha="center", va="bottom", fontsize=7)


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
