"""What every kind of fitted model can do."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from ..bandwidth.ranges import Range
from ..data.frame import Frame
from ..data.sample import Rows
from ..data.settings import Settings
from ..families import Family
from ..support.arrays import Floats
from ..support.messages import Flags, Message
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
        return self.frame.restore(self.frame.sample.y)

    @property
    @abstractmethod
    def bandwidth(self) -> float:
        """The narrowest; infinite in a global model."""

    @abstractmethod
    def predict(self, rows: Rows, task: Task, alpha: float = 0.05) -> Prediction: ...

    @abstractmethod
    def predict_globally(self, rows: Rows, task: Task) -> Floats:
        """The means under the same model with equal weights."""

    @abstractmethod
    def settled(self) -> Settings:
        """Settings that give this fit without any search."""

    def describe(self) -> dict[str, Any]:
        """Its own entries in the audit record."""
        return {"model_type": self.family.name} | ({"bandwidth": self.bandwidth} if self.bandwidth < math.inf else {})
