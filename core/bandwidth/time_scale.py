"""Searching for the distance that one unit of time is worth."""

import math
from collections.abc import Callable

import numpy as np

from ..data.sample import Sample
from ..support.messages import Message
from ..support.task import Task
from .ladder import Ladder

LADDER = (-10.0, -6.0, -4.0, -2.0, 0.0, 2.0, 4.0, 6.0)
"""Powers of two, times the even scale."""
REFINEMENTS = (1.0, 0.5)
NO_GAIN = 2.0
"""In AICc: what the scale costs as one more parameter."""


def even_time_scale(sample: Sample) -> float:
    """At which the period is as long as the area is wide."""
    # Sorted, since the rounding of a sum depends on its order, and on a grid the last digit decides ties.
    return math.sqrt(np.sort(sample.coords, axis=0).var(0).sum() / 2) / float(np.sort(np.asarray(sample.times)).std())


def best_time_scale(
    sample: Sample, objective: Callable[[float, Task], float], task: Task
) -> tuple[float, list[Message]]:
    """The scale with the lowest `objective`, and a warning if it lies at an end of the range."""
    even = even_time_scale(sample)
    planned = len(LADDER) + 2 * len(REFINEMENTS)
    ladder = Ladder(lambda power, part: objective(even * 2**power, part), LADDER[0], LADDER[-1], task, planned)
    best = ladder.best_after(*LADDER)
    for step in REFINEMENTS:
        best = ladder.best_after(best - step, best + step)
    warnings = []
    if ladder.costs[LADDER[0]] < ladder.costs[best] + NO_GAIN:
        warnings.append(Message("Time adds nothing to this model: space alone fits as well. Clear the time field."))
    elif best == LADDER[-1]:
        warnings.append(
            Message("The time scale is the largest that was tried: nearness in time matters far more than in space.")
        )
    return even * 2**best, warnings
