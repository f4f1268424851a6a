"""What a model explains, and how much each row counts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..families import Family
from ..support.arrays import Floats, Indices


@dataclass(frozen=True)
class Response:
    """Methods take the means of all the rows, on the last axis. An array that is None has no effect."""

    y: Floats
    """As it is modeled: a logarithm, a share of the trials, or in a panel the departure from the site's mean."""
    offset: Floats
    """A known part of the linear predictor: the log of the exposure."""
    weight: Floats | None = None
    """It divides the row's variance: `case_weight` times `resistance`."""
    case_weight: Floats | None = None
    """With a mean of one."""
    resistance: Floats | None = None
    """From 1 for a row that fits, to nearly 0 for an outlier."""
    trials: Floats | None = None
    absorbed: Floats | None = None
    """In a panel, the row's influence on itself through its site's level."""
    design_effect: float = 1.0
    """In a panel, what dependence within the sites multiplies a slope's variance by."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> "Response":
        arrays: dict[str, Any] = {name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **arrays)

    def weights(self, family: Family) -> Floats | None:
        """`weight`, times the independent trials that each row is worth."""
        if self.trials is None:
            return self.weight
        return weighted(self.trials / (1 + (self.trials - 1) * family.overdispersion), self.weight)

    def deviance(self, family: Family, mean: Floats) -> Floats:
        return weighted(family.deviance(self.y, mean), self.weights(family))

    def score(self, family: Family, mean: Floats) -> Floats:
        return weighted(family.score(self.y, mean), self.weights(family))

    def working_weight(self, family: Family, mean: Floats) -> Floats:
        return weighted(family.working_weight(mean), self.weights(family))

    def pearson(self, family: Family, mean: Floats) -> Floats:
        return self.score(family, mean) / np.sqrt(self.working_weight(family, mean))

    def priced(self, influence: Floats) -> Floats:
        """What the criteria charge for it.

        A heavy row is seldom less noisy than a light one, so fitting it flatters the deviance by its weight (Lumley
        and Scott 2015). A panel's slopes likewise fit the trends of single sites.
        """
        if self.design_effect > 1:
            influence = influence + (self.design_effect - 1) * (
                influence - (0 if self.absorbed is None else self.absorbed)
            )
        return weighted(influence, self.case_weight)


def weighted(values: Floats, weights: Floats | None, rows: Indices | slice = slice(None)) -> Floats:
    return values if weights is None else values * weights[rows]
