"""Charts of bandwidths."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ....core.support.numerals import number
from ....core.workflows.variation import ScaleProfile
from ...text import tr
from .figures import BLUE, INK, RED, logarithmic, panels, shorten


def search_curve(
    points: Sequence[tuple[float, float, bool]],
    chosen: float,
    *,
    unit: str,
    criterion: str,
    overall: float | None = None,
    interval: tuple[float, float] | None = None,
) -> Figure:
    """`points` are each bandwidth, its score, and whether that is exact."""
    bandwidths, scores, exact = np.array([point for point in points if np.isfinite(point[1])]).T
    figure, (axes,) = panels(height=2.9)
    top = np.inf
    if overall is not None and np.isfinite(overall):
        # The narrowest bandwidths can score so badly that they would flatten the rest.
        top = scores.min() + 2 * max(overall - scores.min(), np.median(scores) - scores.min())
    bandwidths, scores, exact = (each[scores <= top] for each in (bandwidths, scores, exact))
    axes.plot(bandwidths, scores, color=BLUE, linewidth=1)
    for shown, fill, label in ((exact > 0, BLUE, tr("Exact score")), (exact == 0, "white", tr("Approximate score"))):
        if shown.any():
            axes.plot(
                bandwidths[shown], scores[shown], "o", markersize=3.5, color=BLUE, markerfacecolor=fill, label=label
            )
    axes.axvline(chosen, color=RED, linewidth=1, label=tr("Chosen: {bandwidth}").format(bandwidth=number(chosen)))
    if interval:
        axes.axvspan(*interval, color=RED, alpha=0.08, linewidth=0, label=tr("95% interval"))
    if overall is not None and np.isfinite(overall):
        axes.axhline(overall, color="#777777", linestyle="--", linewidth=1, label=tr("Global model"))
    logarithmic(axes)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(xlabel=tr("Bandwidth ({unit})").format(unit=unit), ylabel=criterion)
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def term_scales(
    names: list[str], bandwidths: list[float], intervals: list[tuple[float, float]], widest: float, unit: str
) -> Figure:
    figure, (axes,) = panels(height=0.9 + 0.3 * len(names))
    left = min(intervals)[0] / 2
    axes.barh(range(len(names)), np.array(bandwidths) - left, left=left, color="#92c5de", height=0.6)
    for index, (bandwidth, (low, high)) in enumerate(zip(bandwidths, intervals, strict=True)):
        axes.plot([low, high], [index] * 2, color=INK, linewidth=1)
        axes.annotate(number(bandwidth), (high, index), (4, 0), textcoords="offset points", va="center", fontsize=8)
    axes.axvline(widest, color="#777777", linestyle="--", linewidth=1)
    axes.set_yticks(range(len(names)), map(shorten, names), fontsize=9)
    axes.set(xlim=(left, max(widest, *bandwidths) * 1.4), ylim=(len(names) - 0.5, -0.5))
    axes.set_xlabel(tr("Bandwidth ({unit}); the dashed line spans all the data").format(unit=unit))
    logarithmic(axes)
    return figure


def coefficient_profiles(names: list[str], profile: ScaleProfile, chosen: float, unit: str) -> Figure:
    figure, axes = panels(min(len(names), 12), columns=3, height=2.0)
    for each, name, (lowest, low, median, high, highest) in zip(axes, names, profile.quantiles.T, strict=False):
        each.fill_between(profile.bandwidths, lowest, highest, color="#d1e5f0", linewidth=0)
        each.fill_between(profile.bandwidths, low, high, color="#92c5de", linewidth=0)
        each.plot(profile.bandwidths, median, color=BLUE)
        each.axvline(chosen, color=RED, linewidth=1)
        each.set_title(shorten(name), fontsize=9)
        logarithmic(each, crowded=True)
    figure.supxlabel(tr("Bandwidth ({unit})").format(unit=unit), fontsize=10)
    return figure


def selection_path(steps: list[tuple[str, float]]) -> Figure:
    """Each change, and the AICc after it less the last."""
    figure, (axes,) = panels(height=0.9 + 0.22 * len(steps))
    axes.plot([gap for _, gap in steps], range(len(steps)), "o-", color=BLUE, markersize=4, linewidth=1)
    axes.axvline(0, color="#777777", linestyle="--", linewidth=1)
    axes.set_yticks(range(len(steps)), [shorten(change, 48) for change, _ in steps])
    axes.set(ylim=(len(steps) - 0.5, -0.5), xlabel=tr("AICc less the chosen model's"))
    return figure
