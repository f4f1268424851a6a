"""Predictions, and how far from the data they can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..data.layout import Layout
from ..support.arrays import Floats, Mask
from ..support.messages import Flags, Message, raised
from ..support.task import Task

FAR = Message("beyond the reach of the data")
SHORT_LIST = Message("the distance table lists fewer features than the bandwidth")
NEAR_SHARE = 0.05
"""Of the data's extent: however wide the windows, a gap this large is in doubt."""


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """On the response scale. For a family with a scale the interval is for a new observation, and
    for the others it is for the probability or the expected count."""

    mean: Floats
    standard_error: Floats
    low: Floats
    high: Floats
    flags: Flags
    coefficients: Floats | None = None
    coefficient_errors: Callable[[], Floats] | None = None
    """On demand, since robust ones take a pass of their own."""


def reach_flags(layout: Layout, radii: Floats, bandwidth: float, places: Floats, task: Task) -> Flags:
    flags = [(FAR, beyond_reach(layout, radii, places, task))]
    if layout.pairs and layout.windows.adaptive:
        flags.append((SHORT_LIST, np.array([each.shape[1] < bandwidth - 1 for each in places])))
    return raised(flags)


def beyond_reach(layout: Layout, radii: Floats, points: Floats, task: Task) -> Mask:
    """Places outside the window of their nearest row, or in a gap that is large for the area.

    `radii` are the rows' own, in the caller's order.
    """
    windows, near = layout.windows, layout.windows.neighborhood
    gaps, nearest = (each[:, 0] for each in near.nearest_to(1, points, task.threads))
    # A number of neighbors has no one reach, and small ones leave chance holes between rows.
    far = gaps > radii[layout.order[nearest]] * windows.kernel.width**0.5 * (2 if windows.adaptive else 1)
    doubtful = np.flatnonzero(~far & (gaps > NEAR_SHARE * near.widest(adaptive=False) / 2))
    rows, repeats = np.unique(nearest[doubtful], return_inverse=True)
    spacing = near.nearest(min(9, len(layout)), rows)[0][:, -1]
    far[doubtful] = gaps[doubtful] > 2 * spacing[repeats]
    return far
