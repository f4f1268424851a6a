"""What every kind of fitted model can do."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..bandwidth.ranges import Range
from ..data.frame import Frame
from ..data.sample import Rows
from ..data.settings import Settings
from ..families import Family
from ..spatial.distance_table import NEEDS_DISTANCES
from ..support.arrays import Floats
from ..support.messages import Flags, GwrError, Message
from ..support.task import Task
from .prediction import Prediction


@dataclass(frozen=True, kw_only=True)
class Fitted(ABC):
    """Arrays follow the caller's rows."""

    kind: str
    """Its key in `workflows.recipe.KINDS`."""
    settings: Settings
    """As given, but with the time scale that was found."""
    family: Family
    frame: Frame
    radii: Floats
    """Of each row's narrowest window."""
    flags: Flags
    range: Range | None = None
    """None if the bandwidth was given."""
    notes: tuple[Message, ...] = ()
    warnings: tuple[Message, ...] = ()

    @property
    def y(self) -> Floats:
        """As it is modeled; see `Response`."""
        return self.frame.restore(self.frame.response.y)

    @property
    def observed(self) -> Floats:
        """In the dependent field's own unit."""
        return self.frame.restore(self.frame.sample.y)

    @property
    def trials(self) -> Floats | None:
        return None if self.frame.sample.trials is None else self.frame.restore(self.frame.sample.trials)

    @property
    @abstractmethod
    def bandwidth(self) -> float:
        """The narrowest; infinite in a global model."""

    @property
    @abstractmethod
    def left_out(self) -> Floats:
        """Each row's prediction without it, as a prediction would give it."""

    def places(self, rows: Rows) -> Floats:
        """New rows as its neighborhood knows them."""
        if not self.frame.pairs:
            return rows.points(self.settings.time_scale)
        if rows.links is None:
            raise GwrError(NEEDS_DISTANCES)
        every, count = np.arange(len(rows)), len(self.frame)
        return rows.links.between(every, len(rows), self.frame.order, count).as_places(len(rows))

    def predict(self, rows: Rows, task: Task, alpha: float = 0.05) -> Prediction:
        """A logarithm is undone, which makes its mean a median."""
        found = self._predict(rows, task, alpha)
        if not self.frame.sample.log_y:
            return found
        mean, low, high = map(self.frame.sample.unlogged, (found.mean, found.low, found.high))
        return replace(found, mean=mean, low=low, high=high, standard_error=found.standard_error * mean)

    def predict_globally(self, rows: Rows, task: Task) -> Floats:
        """The means under the same model with equal weights."""
        return self.frame.sample.unlogged(self._predict_globally(rows, task))

    @abstractmethod
    def _predict(self, rows: Rows, task: Task, alpha: float) -> Prediction: ...

    @abstractmethod
    def _predict_globally(self, rows: Rows, task: Task) -> Floats: ...

    @abstractmethod
    def settled(self) -> Settings:
        """Settings that give this fit without any search."""

    def describe(self) -> dict[str, Any]:
        """Its own entries in the audit record."""
        return {"model_type": self.family.name} | ({"bandwidth": self.bandwidth} if self.bandwidth < math.inf else {})
