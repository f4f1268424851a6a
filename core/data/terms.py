"""Terms: the columns of the regression, made from the variables, centered and scaled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..support.arrays import Floats, Indices, Mask
from ..support.messages import Flags, Message, raised
from .curves import bends, knots_of
from .sample import Sample, Variable

INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Term:
    name: str
    column: int | None = None
    """Its variable's column in X; None for the intercept."""
    level: int | None = None
    """For an indicator, the level that it marks."""
    is_global: bool = False
    center: float = 0.0
    scale: float = 1.0
    knots: tuple[float, ...] = ()
    bend: int = 0
    """With knots, it is the spline of this inner one."""


@dataclass(frozen=True)
class Terms:
    """The intercept, then each variable with any bends of its curve, or its indicators."""

    items: tuple[Term, ...]
    variables: tuple[Variable, ...]
    references: dict[int, int]
    """Each category's column, and its reference level."""

    @classmethod
    def of(cls, sample: Sample) -> "Terms":
        items, references = [Term(INTERCEPT)], {}
        for column, variable in enumerate(sample.variables):
            values = variable.modeled(np.ascontiguousarray(sample.X[:, column]))
            if not variable.levels:
                items.append(Term(variable.name, column, None, variable.is_global, *_spread(values)))
                knots = knots_of(values) if variable.is_curved else ()
                for bend, spline in enumerate(bends(knots, values) if knots else ()):
                    name = f"{variable.name}_bend{bend + 1}"
                    items.append(Term(name, column, None, True, spline.mean(), spline.std(), knots, bend))
                continue
            shares = np.bincount(values.astype(int), minlength=len(variable.levels)) / len(values)
            named = [i for i, label in enumerate(variable.levels) if label == variable.reference and shares[i]]
            references[column] = named[0] if named else int(shares.argmax())
            for level in np.flatnonzero(shares).tolist():
                if level != references[column]:
                    name, share = f"{variable.name}_{variable.levels[level]}", shares[level]
                    items.append(Term(name, column, level, variable.is_global, share, (share * (1 - share)) ** 0.5))
        return cls(tuple(items), sample.variables, references)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.items]

    @cached_property
    def local(self) -> Indices:
        return np.flatnonzero([not term.is_global for term in self.items])

    @cached_property
    def globals(self) -> Indices:
        """Positions of the global terms."""
        return np.flatnonzero([term.is_global for term in self.items])

    @cached_property
    def to_original(self) -> Floats:
        """The matrix that takes coefficients of the scaled terms to the variables' own units."""
        matrix = np.diag([1 / term.scale for term in self.items])
        matrix[0, 1:] = [-term.center / term.scale for term in self.items[1:]]
        return matrix

    def is_curved(self, term: int) -> bool:
        """Whether it is a part of a curve, and so means nothing alone."""
        column = self.items[term].column
        return column is not None and self.variables[column].is_curved

    def design(self, X: Floats) -> Floats:
        """The scaled terms, (terms, rows). An unseen level counts as the average of the levels."""
        design = np.ones((len(self), len(X)))
        unseen = {column: self._unseen(X, column) for column in self.references}
        for values, term in zip(design[1:], self.items[1:], strict=True):
            raw = self.variables[term.column or 0].modeled(X[:, term.column])
            if term.level is not None and term.column is not None:
                raw = np.where(unseen[term.column], term.center, raw == term.level)
            elif term.knots:
                raw = bends(term.knots, raw)[term.bend]
            values[:] = (raw - term.center) / term.scale
        return design

    def unseen_flags(self, X: Floats) -> Flags:
        return raised((unseen_level(self.variables[column]), self._unseen(X, column)) for column in self.references)

    def _unseen(self, X: Floats, column: int) -> Mask:
        seen = [term.level for term in self.items if term.column == column and term.level is not None]
        return ~np.isin(X[:, column], [*seen, self.references[column]])


def varying(X: Floats) -> Mask:
    """The variables that can have a term in a model of these rows."""
    return np.ptp(X, axis=0) > 0


def constant_flags(variables: tuple[Variable, ...], X: Floats, new: Floats) -> Flags:
    """New rows that differ in a variable which is constant in X, and so was left out."""
    return raised((unseen_level(variables[j]), new[:, j] != X[0, j]) for j in np.flatnonzero(~varying(X)))


def unseen_level(variable: Variable) -> Message:
    return Message("unseen level of {field}", field=variable.name)


def _spread(values: Floats) -> tuple[float, float]:
    """Mean and standard deviation, with the outer 1% at each end pulled in.

    One stray value would otherwise make the variable look constant in every window without it.
    """
    ranks = [-(-len(values) // 100), len(values) - 1 + (-len(values) // 100)]
    low, high = np.partition(values, ranks)[ranks]
    central = values.clip(low, high) if low < high else values
    return float(central.mean()), float(central.std()) or 1.0
