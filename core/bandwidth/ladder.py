"""A search in which every try is a whole fit, so few can be afforded."""

from collections.abc import Callable
from dataclasses import dataclass, field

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
