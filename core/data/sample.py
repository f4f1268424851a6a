"""The data that a model is fitted to, or applied to."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from ..spatial.distance_table import Pairs
from ..support.arrays import Floats, Indices, Mask
from ..support.messages import GwrError, Message


@dataclass(frozen=True)
class Variable:
    name: str
    is_global: bool = False
    """Whether it has one coefficient for the whole area."""
    levels: tuple[str, ...] = ()
    """For a category, the labels that its values index."""
    reference: str | None = None
    """The level that the others are compared with; by default the most frequent."""
    is_curved: bool = False
    """Whether it has one smooth curve for the whole area. It is then global too."""


@dataclass(frozen=True, kw_only=True)
class Places:
    coords: Floats
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.coords)

    def points(self, time_scale: float | None) -> Floats:
        """Coordinates in which distance is a straight line."""
        if time_scale is None:
            return self.coords
        if self.times is None:
            raise GwrError(Message("This is a space-time model, so every place needs a time."))
        return np.column_stack([self.coords, self.times * time_scale])


@dataclass(frozen=True, kw_only=True)
class Rows(Places):
    """Places with their explanatory values."""

    X: Floats
    """(rows, variables). A category holds indices into its levels, and -1 for any other level."""
    exposure: Floats | None = None

    @staticmethod
    def among(used: Indices, coords: Floats, columns: list[Floats], **optional: Floats | None) -> "Rows":
        extras: dict[str, Any] = {name: values[used] for name, values in optional.items() if values is not None}
        return Rows(coords=coords[used], X=np.column_stack(columns)[used], **extras)

    @property
    def offset(self) -> Floats:
        return np.zeros(len(self)) if self.exposure is None else np.log(self.exposure)


@dataclass(frozen=True, kw_only=True)
class Sample(Rows):
    """Rows with a dependent variable, and the names that messages use."""

    VALUES: ClassVar[tuple[str, ...]] = ("coords", "X", "y", "exposure", "times")
    """The arrays with an entry for each row that a result depends on."""
    ARRAYS: ClassVar[tuple[str, ...]] = (*VALUES, "ids")

    y: Floats
    variables: tuple[Variable, ...]
    dependent: str = "y"
    event: str | None = None
    """In a binary model of labels, the one that counts as 1."""
    ids: Indices | None = None
    """What messages call each row; by default its position."""
    pairs: Pairs | None = None
    """A distance table, which replaces straight lines."""

    @property
    def arrays(self) -> dict[str, Any]:
        """Those that it has."""
        return {name: values for name in self.ARRAYS if (values := getattr(self, name)) is not None}

    @property
    def tie_breakers(self) -> list[Floats]:
        return [*self.X.T, self.offset, self.y]

    def with_variables(self, kept: Mask) -> "Sample":
        return replace(self, X=self.X[:, kept], variables=tuple(compress(self.variables, kept)))

    def take(self, rows: Indices) -> "Sample":
        taken = {name: values[rows] for name, values in self.arrays.items()}
        return replace(self, pairs=self.pairs and self.pairs.among(rows, len(self)), **taken)
