"""A job as it was read: the rows, where they came from, and the settings."""

from dataclasses import dataclass

from ..support.messages import Message
from .sample import Sample
from .selection import Selection
from .settings import Settings

NO_TIME = Message("The model has no time field, and no date among its fields. Fit it with one, or leave the time out.")


@dataclass(frozen=True, kw_only=True)
class Schema:
    """How a model's rows were read, so that new places can be read in the same way. What it lacks is empty."""

    crs: str
    """Well-known text."""
    exposure: str
    time: str
    dated: bool
    """Whether times are days since 1970."""
    x: str = ""
    y: str = ""
    weight: str = ""
    trials: str = ""
    panel: str = ""
    key: str = ""
    """The ID field of a distance table."""


@dataclass(frozen=True)
class Study:
    selection: Selection
    sample: Sample
    settings: Settings
    schema: Schema

    @property
    def distance_unit(self) -> Message:
        if self.sample.pairs:
            return Message("table units")
        return Message("meters") if self.schema.crs else Message("layer units")

    @property
    def unit(self) -> Message:
        """Of the bandwidth."""
        return Message("neighbors") if self.settings.adaptive else self.distance_unit
