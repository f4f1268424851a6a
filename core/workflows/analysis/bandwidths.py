"""Bandwidths in words."""

import math

from ...bandwidth.interval import Interval
from ...results.fitted import Fitted
from ...support.messages import Message
from ...support.numerals import number

SPANNING = 0.95


def spans_data(fit: Fitted, bandwidth: float) -> bool:
    """Whether windows this wide hold about all the rows."""
    near, adaptive = fit.frame.windows.neighborhood, fit.settings.adaptive
    if math.isinf(bandwidth):
        return True
    whole = len(fit.frame) if adaptive else near.widest(False) / 2  # a search goes to twice the data's span
    return bandwidth >= SPANNING * whole and not near.binds(bandwidth, adaptive)


def bandwidth_text(fit: Fitted, bandwidth: float) -> Message | str:
    return Message("global") if spans_data(fit, bandwidth) else number(bandwidth)


def interval_text(fit: Fitted, interval: Interval) -> Message:
    low, high = interval
    return Message("{low} to {high}", low=number(low), high=bandwidth_text(fit, high))
