"""Near its solution every model is weighted least squares. Robust errors start from that form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.layout import View
from ..solvers.products import Triangle
from ..support.arrays import Floats, Indices
from ..support.linalg import Factor, product

GLOBAL_CAUTION, LOCAL_CAUTION, FILTERED_CAUTION = 1.5, 2.0, 4.0
"""What the noise's measured correlations are multiplied by; set with the benchmark of placebos.

Residuals understate them, most of all where other terms have narrower windows. And they are averages, while a map's
false alarms come from where they are highest.
"""


@dataclass(frozen=True)
class Residuals:
    """Each row's, from its own fit, in the frame's order."""

    root: Floats
    """The square root of its working weight."""
    pearson: Floats
    stretched: Floats
    """Pearson's, divided by their standard deviation under unit noise."""
    clustered: Floats
    """Likewise stretched, but so that it is right for the sum of a cluster's scores."""
    within: float = 1.0
    """In a panel, the share of the noise's standard deviation that the sites' levels leave."""
    design_effect: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Linearized:
    """Some of a model's coefficients as a local regression, whose rows are multiplied by `Residuals.root`."""

    terms: Indices
    """The model's terms that it stands for."""
    functions: Floats
    """Takes its own coefficients to those terms'."""
    x: Floats
    target: Floats
    bandwidth: float = np.inf
    """Infinite for a single window with equal weights."""
    radii: Floats | float = np.inf
    caution: float = GLOBAL_CAUTION
    view: View | None = None
    """If its windows have a time scale of their own. Its arrays are then in that order."""


@dataclass(frozen=True)
class Reaction:
    """How a model would fit some other columns than y."""

    left: Floats
    """What it leaves of them: (columns, rows). More columns may follow, which would move with them."""
    slopes: Floats
    """Its local coefficients for them, at the rows that were asked for: (rows, local terms, columns)."""
    unexplained: Floats
    """What the other terms leave of each local one, in its variable's unit: (local terms, rows)."""


@dataclass(frozen=True, eq=False)
class Moments:
    """The symmetric products of some values with themselves and with each of some others, and last a column of ones."""

    values: Floats
    others: tuple[Floats, ...] = ()

    @property
    def size(self) -> int:
        return len(self.values)

    @cached_property
    def _parts(self) -> list[Floats]:
        return [np.ascontiguousarray(each) for each in (self.values, *self.others)]

    @cached_property
    def _pairs(self) -> Triangle:
        return Triangle(self.size)

    def __call__(self, rows: Indices) -> Floats:
        parts = np.array([each.take(rows, 1) for each in self._parts])
        left, right = parts.take(self._pairs.left, 1), parts.take(self._pairs.right, 1)
        found = np.empty((left.shape[0] * left.shape[1] + 1, len(rows)))
        found[-1], products = 1.0, found[:-1].reshape(left.shape)
        np.multiply(left[0], right, out=products)
        products[1:] += right[0] * left[1:]
        products[1:] /= 2
        return found

    def totals(self) -> Floats:
        """Their sums over all the rows, as one window's."""
        parts, pairs = np.array([product(each, self.values.T) for each in (self.values, *self.others)]), self._pairs
        return np.append((parts + parts.swapaxes(1, 2))[:, pairs.left, pairs.right] / 2, self.values.shape[1])[:, None]

    def square(self, sums: Floats, part: int = 0) -> Floats:
        return sums[self._pairs.square + part * len(self._pairs.left)]


def regress(moments: Floats) -> tuple[Factor, Floats]:
    """The last value on the others: the factor, and the combination of all that is the residual."""
    factor = Factor.of(moments[:-1, :-1])
    return factor, np.vstack([-factor.solve(moments[:-1, -1]), np.ones(moments.shape[2])])
