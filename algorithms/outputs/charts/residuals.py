"""Charts of residuals and outcomes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from ....core.support.arrays import Floats
from ...text import tr
from .figures import BLUE, RED, panels, shorten
from .scatter_matrix import DENSITY, MAX_DOTS, MAX_VARIABLES


def histogram(values: Floats, label: str) -> Figure:
    """With the normal curve of the same mean and spread."""
    values = values[np.isfinite(values)]
    figure, (axes,) = panels(height=2.6)
    heights, edges = np.histogram(values, int(np.clip(np.sqrt(len(values)) * 1.5, 10, 120)))
    axes.stairs(heights, edges, fill=True, color="#92c5de")
    if spread := values.std():
        x = np.linspace(min(edges[0], values.mean() - 3 * spread), max(edges[-1], values.mean() + 3 * spread), 400)
        density = np.exp(-(((x - values.mean()) / spread) ** 2) / 2) / (spread * np.sqrt(2 * np.pi))
        axes.plot(x, density * len(values) * (edges[1] - edges[0]), color=RED, label=tr("Normal curve"))
        axes.legend(frameon=False, fontsize=9)
    axes.set(xlabel=label, ylabel=tr("Features"))
    return figure


def against_fitted(fitted: Floats, residuals: Floats, label: str) -> Figure:
    figure, (axes,) = panels()
    _cloud(axes, fitted, residuals)
    axes.axhline(0, color=RED, linewidth=1)
    axes.set(xlabel=tr("Fitted value"), ylabel=label)
    return figure


def observed_and_predicted(observed: Floats, predicted: Floats) -> Figure:
    figure, (axes,) = panels()
    _cloud(axes, predicted, observed)
    axes.axline((float(observed.mean()),) * 2, slope=1, color=RED, linewidth=1)
    axes.set(xlabel=tr("Held-out prediction"), ylabel=tr("Observed"))
    return figure


def quantile_plot(values: Floats, label: str) -> Figure:
    values = np.sort(values[np.isfinite(values)])
    normal = ndtri((np.arange(len(values)) + 0.5) / len(values))
    # Ranks evenly spaced in z keep all of the tails, and thin the crowded middle.
    shown = np.unique(normal.searchsorted(np.linspace(normal[0], normal[-1], 2000)))
    figure, (axes,) = panels()
    axes.plot(normal[shown], values[shown], "o", markersize=3, markeredgewidth=0, color=BLUE)
    axes.axline((0, values.mean()), slope=values.std(), color=RED, linewidth=1)
    axes.set(xlabel=tr("Normal quantile"), ylabel=label)
    return figure


def box_plots(names: list[str], columns: list[Floats], outcome: Floats) -> Figure:
    figure, axes = panels(min(len(names), MAX_VARIABLES - 1), columns=4, height=2.2)
    for each, name, values in zip(axes, names, columns, strict=False):
        each.boxplot(
            [values[outcome == 0], values[outcome == 1]],
            widths=0.6,
            showfliers=len(values) <= MAX_DOTS,
            medianprops={"color": RED},
            flierprops={"markersize": 2},
        )
        each.set_xticks([1, 2], ["0", "1"])
        each.set_title(shorten(name), fontsize=9)
    return figure


def _cloud(axes: Axes, x: Floats, y: Floats) -> None:
    known = np.isfinite(x) & np.isfinite(y)
    if known.sum() <= MAX_DOTS:
        axes.plot(x, y, "o", markersize=3, markeredgewidth=0, color=BLUE, alpha=0.5)
    else:
        counts, across, up = np.histogram2d(x[known], y[known], (240, 90))
        axes.pcolormesh(across, up, np.log(np.where(counts, counts, np.nan)).T, cmap=DENSITY)
