"""Bandwidths in words."""

import math

from ...bandwidth.interval import Interval
from ...results.fitted import Fitted
from ...support.messages import Message
from ...support.numerals import number

SPANNING = 0.95


def spans_data(fit: Fitted, bandwidth: float) -> bool:
    """Whether windows this wide hold about all the rows."""
    frame, rows = fit.frame, len(fit.frame)
    if math.isinf(bandwidth) or (frame.pairs and len(frame.pairs.costs) < SPANNING * rows * (rows - 1)):
        return math.isinf(bandwidth)
    whole = rows if fit.settings.adaptive else frame.windows.neighborhood.widest(False) / 2  # it is twice the span
    return bandwidth >= SPANNING * whole


def bandwidth_text(fit: Fitted, bandwidth: float, unit: Message | None = None) -> Message | str:
    if math.isinf(bandwidth):
        return Message("global")
    text = Message("{first} {second}", first=number(bandwidth), second=unit) if unit else number(bandwidth)
    return Message("{name} (global)", name=text) if spans_data(fit, bandwidth) else text


def interval_text(interval: Interval) -> Message:
    return Message("{low} to {high}", low=number(interval[0]), high=number(interval[1]))
