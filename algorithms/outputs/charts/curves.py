"""The chart of fitted curves."""

from matplotlib.figure import Figure

from ....core.support.arrays import Floats
from .figures import BLUE, panels, shorten


def curve_panels(curves: list[tuple[str, Floats, Floats]]) -> Figure:
    figure, axes = panels(len(curves), columns=3, height=2.2)
    for each, (name, values, effects) in zip(axes, curves, strict=False):
        each.axhline(0, color="#777777", linewidth=0.5)
        each.plot(values, effects, color=BLUE)
        each.set_xlabel(shorten(name))
    return figure
