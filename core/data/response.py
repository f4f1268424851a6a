"""What a model explains."""

from dataclasses import dataclass

import numpy as np

from ..families import Family
from ..support.arrays import Floats, Indices


@dataclass(frozen=True)
class Response:
    """Methods take the means of all the rows, on the last axis."""

    y: Floats
    offset: Floats
    """A known part of the linear predictor: the log of the exposure."""
    weight: Floats | None = None
    """Each row's case weight, which divides its variance. None is all ones."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> "Response":
        return Response(self.y[rows], self.offset[rows], None if self.weight is None else self.weight[rows])

    def weighted(self, values: Floats, rows: Indices | slice = slice(None)) -> Floats:
        return values if self.weight is None else values * self.weight[rows]

    def deviance(self, family: Family, mean: Floats) -> Floats:
        return self.weighted(family.deviance(self.y, mean))

    def score(self, family: Family, mean: Floats) -> Floats:
        return self.weighted(family.score(self.y, mean))

    def working_weight(self, family: Family, mean: Floats) -> Floats:
        return self.weighted(family.working_weight(mean))

    def pearson(self, family: Family, mean: Floats) -> Floats:
        return self.score(family, mean) / np.sqrt(self.working_weight(family, mean))
