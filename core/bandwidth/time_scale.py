"""Searching for the distance that one unit of time is worth."""

import math
from collections.abc import Callable

import numpy as np

from ..data.sample import Sample
from ..support.messages import Message
from ..support.task import Task
from .ladder import Ladder

LADDER = (0.0, -4.0, 4.0, -10.0)
"""Powers of two, times the even scale."""
LEAST, LARGEST, STEP, FINEST = -10.0, 6.0, 2.0, 0.5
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
    planned = len(LADDER) + 6
    ladder = Ladder(lambda power, part: objective(even * 2**power, part), LEAST, LARGEST, task, planned)
    best = ladder.best_after(*LADDER)
    ladder.best_after(best - STEP, best + STEP)
    best, last = ladder.best_after(round(ladder.vertex() / FINEST) * FINEST), None
    while best != last and ladder.costs[best] + NO_GAIN < ladder.costs[LEAST]:
        best, last = ladder.best_after(best - FINEST, best + FINEST), best
    warnings = []
    if ladder.costs[LEAST] < ladder.costs[best] + NO_GAIN:
        warnings.append(Message("Time adds nothing to this model: space alone fits as well. Clear the time field."))
    elif best == LARGEST:
        warnings.append(
            Message("The time scale is the largest that was tried: nearness in time matters far more than in space.")
        )
    return even * 2**best, warnings
