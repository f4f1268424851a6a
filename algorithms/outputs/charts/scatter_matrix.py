"""Every variable against every other, on one set of axes, since hundreds of them would be slow."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from ....core.support.arrays import Floats
from ....core.support.numerals import number
from .figures import BLUE, INK, RED, WIDTH, shorten

MAX_VARIABLES = 20
"""The dependent one and 19 more."""
MAX_DOTS = 3000
MARGIN = 0.06
DENSITY = LinearSegmentedColormap.from_list("density", ["#9ecae1", "#08306b"])


def scatter_matrix(names: list[str], columns: list[Floats]) -> Figure:
    """Scatter plots below the diagonal, histograms on it, and correlations above."""
    names, columns = names[:MAX_VARIABLES], columns[:MAX_VARIABLES]
    count, side = len(names), min(WIDTH, 2.6 + 1.1 * len(names))
    figure = Figure((WIDTH, side), layout="constrained")
    axes, size = figure.add_subplot(), 9 if count < 9 else 6
    scaled = [MARGIN + (1 - 2 * MARGIN) * (values - values.min()) / np.ptp(values) for values in columns]
    pairs = [(row, column) for row in range(count) for column in range(row)]
    if len(scaled[0]) <= MAX_DOTS:
        x, y = np.hstack([(column + scaled[column], row + 1 - scaled[row]) for row, column in pairs])
        axes.plot(x, y, "o", markersize=max(9 / count, 0.7), markeredgewidth=0, color=BLUE, alpha=0.5)
    else:
        axes.imshow(
            _densities(scaled, pairs), cmap=DENSITY, extent=(0, count, count, 0), interpolation="nearest", aspect="auto"
        )
    bars = []
    for index, values in enumerate(scaled):
        heights, edges = np.histogram(values, 20, (MARGIN, 1 - MARGIN))
        tops = np.concatenate([[0], np.repeat(heights / heights.max() * 0.85, 2), [0]])
        bars.append(np.column_stack([index + np.repeat(edges, 2), index + 1 - tops]))
    axes.add_collection(PolyCollection(bars, facecolor="#b8b8b8"))
    correlations = np.atleast_2d(np.corrcoef(scaled))
    for row, column in pairs:
        r = correlations[row, column]
        color = RED if abs(r) > 0.8 else INK
        axes.text(
            row + 0.5, column + 0.5, f"{r:.2f}", ha="center", va="center", fontsize=size, color=color, in_layout=False
        )
    axes.hlines(range(count + 1), 0, count, color="#cccccc", linewidth=0.6)
    axes.vlines(range(count + 1), 0, count, color="#cccccc", linewidth=0.6)
    labels = [
        f"{shorten(name)}\n{number(v.min(), 3)} … {number(v.max(), 3)}" for name, v in zip(names, columns, strict=True)
    ]
    axes.set_yticks(np.arange(count) + 0.5, labels, fontsize=size)
    axes.set_xticks(
        np.arange(count) + 0.5, map(shorten, names), fontsize=size, rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.set(xlim=(0, count), ylim=(count, 0), box_aspect=1, frame_on=False)
    axes.tick_params(length=0)
    return figure


def _densities(scaled: list[Floats], pairs: list[tuple[int, int]]) -> Floats:
    """An image of all the panels. Every row counts, so that a lone outlier still shows."""
    bins = max(360 // len(scaled), 24)
    cells = [(values * bins).astype(np.int32) for values in scaled]
    image = np.full((len(scaled), bins, len(scaled), bins), np.nan)
    for row, column in pairs:
        counts = np.bincount(cells[row] * bins + cells[column], minlength=bins**2).reshape(bins, bins)[::-1]
        image[row, :, column] = np.where(counts, np.log(counts.clip(1)) / np.log(counts.max() + 1), np.nan)
    return image.reshape(len(scaled) * bins, -1)
