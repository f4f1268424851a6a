"""Searching for the distance that one unit of time is worth."""

import math
from collections.abc import Callable

import numpy as np

from ..data.sample import Sample
from ..support.messages import Message
from ..support.task import Task

LADDER = (-10.0, -6.0, -4.0, -2.0, 0.0, 2.0, 4.0, 6.0)
"""Powers of two, times the scale at which the period is as long as the area is wide."""
REFINEMENTS = (1.0, 0.5)


def best_time_scale(sample: Sample, merit: Callable[[float, Task], float], task: Task) -> tuple[float, list[Message]]:
    """The scale with the lowest `merit`, and a warning if it lies at an end of the range."""
    even = math.sqrt(sample.coords.var(0).sum() / 2) / float(np.std(np.asarray(sample.times)))
    merits: dict[float, float] = {}
    total = len(LADDER) + 2 * len(REFINEMENTS)

    def best_after(*powers: float) -> float:
        for power in powers:
            if LADDER[0] <= power <= LADDER[-1] and power not in merits:
                merits[power] = merit(even * 2**power, task.step(len(merits), total))
        return min(merits, key=merits.__getitem__)

    best = best_after(*LADDER)
    for step in REFINEMENTS:
        best = best_after(best - step, best + step)
    warnings = []
    if merits[LADDER[0]] < merits[best] + 2:
        warnings.append(Message("Time adds nothing to this model: space alone fits as well. Clear the time field."))
    elif best == LADDER[-1]:
        warnings.append(
            Message("The time scale is the largest that was tried: nearness in time matters far more than in space.")
        )
    return even * 2**best, warnings
