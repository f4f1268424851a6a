"""The local against the global relationship, for each field at one place."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ....core.workflows.explanation import Explanation
from ...text import tr
from .figures import BLUE, RED, shorten

MOST_DOTS = 500
PANEL_HEIGHT = 1.9


def relationship_panels(found: Explanation, names: list[str], width: float, columns: int, most: int) -> Figure:
    """Placed by hand, since the map tool has half a second for all its work."""
    shown = found.relationships[:most]
    height = PANEL_HEIGHT * math.ceil(len(shown) / columns) + 0.6
    figure, swaying = Figure((width, height)), found.swaying
    margins = {"left": 0.5 / width, "right": 1 - 0.1 / width, "top": 1 - 0.6 / height, "bottom": 0.4 / height}
    grid = figure.add_gridspec(math.ceil(len(shown) / columns), columns, wspace=0.3, hspace=0.42, **margins)
    for index, each in enumerate(shown):
        axes = figure.add_subplot(grid[index])
        dots = np.flatnonzero(each.weights > 0.01)
        ringed, ends = np.isin(each.rows, swaying), np.array([each.x[dots].min(), each.x[dots].max()])
        dots = dots[:: len(dots) // MOST_DOTS + 1]
        axes.scatter(each.x[dots], each.partial[dots], 1 + 16 * each.weights[dots], BLUE, alpha=0.45, linewidths=0)
        axes.plot(each.x[ringed], each.partial[ringed], "o", color=RED, fillstyle="none", label=tr("Sways it most"))
        steps = ends - np.average(each.x, weights=each.weights)
        axes.plot(ends, steps * found.coefficients[each.term], color=RED, label=tr("Here"))
        axes.plot(ends, steps * found.fit.global_coefficients[each.term], "--", color="#555555", label=tr("Global"))
        axes.set_xlabel(shorten(names[each.term]), fontsize=8, labelpad=2)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=7, color="#999999")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(3))
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(
        *handles, loc="upper center", bbox_to_anchor=(0.5, 1 - 0.25 / height), ncols=3, frameon=False, fontsize=8
    )
    return figure
