"""Shrinkage: when local slopes overfit, a ridge draws them toward the global model's."""

import math
from collections.abc import Callable
from dataclasses import replace

from ..bandwidth.ladder import Ladder
from ..bandwidth.search import Search
from ..data.settings import Settings
from ..support.task import Task

OVERFIT = 1.25
"""Times the least leave-one-out error of any bandwidth. On ordinary real data AICc's choice has under 1.1."""
POWERS = (-1.0, 0.0, 1.0, 2.0)
"""Of ten: the ridges to try first, in rows' worth of information."""
WEAKEST, STRONGEST = -2.0, 3.0


def is_wanted(settings: Settings, error: float, others: list[float]) -> bool:
    """Given the chosen model's leave-one-out error, and those of the bandwidths that were tried."""
    if settings.ridge is not None or settings.shrinkage == "never":
        return False
    return settings.shrinkage == "always" or error > OVERFIT * min(others, default=math.inf)


def best_ridge(search_with: Callable[[float], Search], task: Task) -> float:
    """The ridge whose own best bandwidth has the least leave-one-out error."""

    def error(power: float, part: Task) -> float:
        return replace(search_with(10**power), thorough=False).run(part).cv

    ladder = Ladder(error, WEAKEST, STRONGEST, task, len(POWERS) + 3)
    best = ladder.best_after(*POWERS)
    for step in (1.0, 0.5):
        best = ladder.best_after(best - step, best + step)
    return 10**best
