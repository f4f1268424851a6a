"""More than two classes, which only learners take. y is a row of zeros with a one at the class."""

from collections.abc import Iterator

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message
from .binomial import SUREST, Binomial


class Classes(Binomial):
    name = "multinomial"
    is_binary = False

    def problems(self, y: Floats, field: str) -> Iterator[Message]:
        yield from ()

    def accuracy(self, y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
        each = {
            "ACCURACY": y.argmax(1) == predicted.argmax(1),
            "LOG_LOSS": -np.log((y * predicted).sum(1).clip(SUREST)),
            "BRIER": ((y - predicted) ** 2).sum(1) / 2,  # halved, so that two classes would score as a binary model
        }
        return {name: float(np.average(values, weights=weights)) for name, values in each.items()}
