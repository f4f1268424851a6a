"""The data that a model is fitted to, or applied to."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from ..families import FAMILIES, Family
from ..families.classes import Classes
from ..families.proportions import Proportion
from ..spatial.distance_table import Pairs
from ..support.arrays import Floats, Indices, Mask
from ..support.messages import GwrError, Message

YEAR = 365.25
LEAST_WEIGHT = 1e-12
"""Of the largest. Any less would be lost to rounding."""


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
    is_logged: bool = False
    origin: float | None = None
    """For a date, whose values are days since 1970: the day from which its term counts years."""

    def modeled(self, values: Floats) -> Floats:
        """As its coefficient multiplies them."""
        if self.origin is not None:
            return (values - self.origin) / YEAR
        return np.log(values) if self.is_logged else values

    def as_date(self, days: Floats) -> "Variable":
        return replace(self, origin=float(np.floor(np.nanmin(days, initial=np.inf))))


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
    trials: Floats | None = None
    panel: Floats | None = None
    """Indices into a model's `site_names`, and -1 for any other site."""
    links: Pairs | None = None
    """For a model on a distance table: the costs from these places to its rows."""

    @staticmethod
    def among(used: Indices, coords: Floats, columns: list[Floats], **optional: Floats | None) -> "Rows":
        extras: dict[str, Any] = {name: values[used] for name, values in optional.items() if values is not None}
        return Rows(coords=coords[used], X=np.column_stack([coords[:, :0], *columns])[used], **extras)

    def only(self, kept: Mask) -> "Rows":
        return Rows(**{name: values[kept] for name, values in vars(self).items() if values is not None})

    @property
    def offset(self) -> Floats:
        return np.zeros(len(self)) if self.exposure is None else np.log(self.exposure)


@dataclass(frozen=True, kw_only=True)
class Sample(Rows):
    """Rows with a dependent variable, and the names that messages use."""

    VALUES: ClassVar[tuple[str, ...]] = ("coords", "X", "y", "exposure", "times", "weights", "trials", "panel")
    """The arrays with an entry for each row that a result depends on."""
    ARRAYS: ClassVar[tuple[str, ...]] = (*VALUES, "ids", "keys")

    y: Floats
    """In the dependent field's own unit."""
    variables: tuple[Variable, ...]
    dependent: str = "y"
    log_y: bool = False
    weights: Floats | None = None
    site_names: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    """If y is indices into more than two."""
    event: str | None = None
    """In a binary model of labels, the one that counts as 1."""
    non_events: tuple[str, ...] = ()
    """The labels that count as 0."""
    ids: Indices | None = None
    """What messages call each row; by default its position."""
    pairs: Pairs | None = None
    """A distance table, which replaces straight lines."""
    keys: Floats | None = None
    """As text, the ids by which distance tables know each row."""

    @property
    def arrays(self) -> dict[str, Any]:
        """Those that it has."""
        return {name: values for name in self.ARRAYS if (values := getattr(self, name)) is not None}

    @property
    def tie_breakers(self) -> list[Floats]:
        others = (self.weights, self.trials, self.panel)
        return [*(values for values in others if values is not None), *self.X.T, self.offset, self.y]

    @property
    def case_weights(self) -> Floats | None:
        """With a mean of one; None if they are all the same."""
        if self.weights is None or not np.ptp(self.weights):
            return None
        shares = np.maximum(self.weights / self.weights.max(), LEAST_WEIGHT)
        return shares / shares.mean()

    @property
    def outcomes(self) -> Floats:
        """What a prediction's mean is for: y, its share of the trials, or a column for each class."""
        if self.classes:
            return np.eye(len(self.classes))[self.y.astype(int)]
        return self.y if self.trials is None else self.y / self.trials

    @property
    def modeled_y(self) -> Floats:
        return np.log(self.y) if self.log_y else self.outcomes

    def unlogged(self, values: Floats) -> Floats:
        """From the scale of `modeled_y` to that of `outcomes`."""
        return np.exp(np.minimum(values, 700.0)) if self.log_y else values

    def family(self, name: str) -> Family:
        """The one that a model type starts from on these rows."""
        if self.classes:
            return Classes(classes=self.classes)
        return FAMILIES[name] if self.trials is None else Proportion()

    @property
    def dates(self) -> Floats | None:
        """Each row's time, or else the latest of its dates: a house is sold after it is built."""
        days = (values for each, values in zip(self.variables, self.X.T, strict=True) if each.origin is not None)
        return max(days, key=np.median, default=None) if self.times is None else self.times

    @property
    def timed(self) -> Mask:
        """The variables that are `dates`, and so take a date that is given for all places."""
        dates = self.dates
        same = [
            each.origin is not None and (values == dates).all()
            for each, values in zip(self.variables, self.X.T, strict=True)
        ]
        return np.array(same, bool)

    def as_regression(self) -> "Sample":
        """More than two classes become the commonest against the rest."""
        if not self.classes:
            return self
        return replace(self, y=1.0 * (self.y == np.bincount(self.y.astype(int)).argmax()), classes=())

    def with_variables(self, kept: Mask) -> "Sample":
        return replace(self, X=self.X[:, kept], variables=tuple(compress(self.variables, kept)))

    def take(self, rows: Indices) -> "Sample":
        taken = {name: values[rows] for name, values in self.arrays.items()}
        return replace(self, pairs=self.pairs and self.pairs.among(rows, len(self)), **taken)
