"""The data that a model is fitted to, or applied to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_matrix, issparse, spmatrix

from ..spatial.distance_table import Pairs
from ..support.arrays import Floats, Indices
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


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Places with their explanatory values."""

    coords: Floats
    X: Floats
    """(rows, variables). A category holds indices into its levels, and -1 for any other level."""
    exposure: Floats | None = None
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.coords)

    @property
    def offset(self) -> Floats:
        return np.zeros(len(self)) if self.exposure is None else np.log(self.exposure)

    def points(self, time_scale: float | None) -> Floats:
        """Coordinates in which distance is a straight line."""
        if time_scale is None:
            return self.coords
        if self.times is None:
            raise GwrError(Message("This is a space-time model, so every place needs a time."))
        return np.column_stack([self.coords, self.times * time_scale])


@dataclass(frozen=True, kw_only=True)
class Sample(Rows):
    """Rows with a dependent variable, and the names that messages use."""

    y: Floats
    variables: tuple[Variable, ...]
    dependent: str = "y"
    event: str | None = None
    """In a binary model of labels, the one that counts as 1."""
    ids: Indices | None = None
    """What messages call each row; by default its position."""
    pairs: Pairs | None = None
    """A distance table, which replaces straight lines."""

    def take(self, rows: Indices) -> "Sample":
        arrays = {name: getattr(self, name) for name in ("coords", "X", "y", "exposure", "times", "ids")}
        taken = {name: values[rows] for name, values in arrays.items() if values is not None}
        return replace(self, pairs=self.pairs and self.pairs.among(rows, len(self)), **taken)

    @classmethod
    def of(
        cls,
        coords: ArrayLike,
        X: ArrayLike,
        y: ArrayLike,
        *,
        exposure: ArrayLike | None = None,
        times: ArrayLike | None = None,
        distances: ArrayLike | spmatrix | None = None,
        names: Sequence[str] | None = None,
        global_terms: Sequence[int] = (),
    ) -> "Sample":
        """A sample from anything array-like. `global_terms` are column numbers of X."""
        rows = rows_of(coords, X, exposure=exposure, times=times)
        names = names or [f"x{column + 1}" for column in range(rows.X.shape[1])]
        variables = tuple(Variable(name, column in global_terms) for column, name in enumerate(names))
        return cls(**vars(rows), y=_vector(y), variables=variables, pairs=_pairs(distances))


def rows_of(
    coords: ArrayLike, X: ArrayLike, *, exposure: ArrayLike | None = None, times: ArrayLike | None = None
) -> Rows:
    return Rows(
        coords=_matrix(coords),
        X=_matrix(X),
        exposure=None if exposure is None else _vector(exposure),
        times=None if times is None else _vector(times),
    )


def _vector(values: ArrayLike) -> Floats:
    return np.asarray(values, float).ravel()


def _matrix(values: ArrayLike) -> Floats:
    array = np.asarray(values, float)
    return array[:, None] if array.ndim == 1 else array


def _pairs(distances: ArrayLike | spmatrix | None) -> Pairs | None:
    if distances is None:
        return None
    if issparse(distances):
        table = coo_matrix(distances)
        return Pairs(table.row, table.col, table.data.astype(float))
    dense = np.asarray(distances, float)
    origins, destinations = np.nonzero(np.isfinite(dense))
    return Pairs(origins, destinations, dense[origins, destinations])
