"""A search in which every try is a whole fit, so few can be afforded."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..support.task import Task


@dataclass
class Ladder:
    cost: Callable[[float, Task], float]
    low: float
    high: float
    task: Task
    planned: int
    """The most tries, for the progress."""
    costs: dict[float, float] = field(default_factory=dict)

    def best_after(self, *values: float) -> float:
        """Tries those that are new and within the limits."""
        for value in values:
            if self.low <= value <= self.high and value not in self.costs:
                self.costs[value] = self.cost(value, self.task.step(len(self.costs), self.planned))
        return min(self.costs, key=self.costs.__getitem__)

    def vertex(self) -> float:
        """Of the parabola through the best try and its two neighbors; at an end, halfway to the next."""
        tried, best = sorted(self.costs), self.best_after()
        near = tried[max(tried.index(best) - 1, 0) : tried.index(best) + 2]
        costs = [self.costs[value] for value in near]
        if len(near) < 3 or not np.isfinite(costs).all():
            return float(np.mean(near))
        bend, slope, _ = np.polyfit(near, costs, 2)
        return float(-slope / (2 * bend)) if bend > 0 else best
