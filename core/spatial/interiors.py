"""Interiors: rows inside every window of many tiles, summed once for all of them.

For a place q and a row s, both measured from one origin, 1 - |q - s|²/r² is the dot product of
(r² - |q|², 2q, -1)/r² and (1, s, |s|²). A power of it therefore splits, exactly, into factors of the
place times sums over the rows.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ..support.arrays import Floats, Indices
from ..support.linalg import product

Columns = Callable[[Indices], Floats]
"""Row numbers -> the values to be summed over windows, of shape (columns, rows)."""

ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Interior:
    """These rows, and those of the interior that it extends."""

    origin: Floats
    rows: Indices
    points: Floats
    parent: "Interior | None"
    places: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """Those of the tile that holds it. Copies for other tiles share the sums below."""
    _moments: dict[tuple[Columns, int], Floats] = field(default_factory=dict)
    _extremes: dict[Columns, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows) + len(self.parent or ())

    def sums(self, columns: Columns, degree: int, radii2: Floats) -> Floats:
        """Σ (1 - u²)^degree · column for each place: (places, columns)."""
        q = (self.places - self.origin).T
        base = np.vstack([radii2 - (q * q).sum(0), 2 * q, -np.ones(len(radii2))]) / radii2
        return product(_monomials(base, degree).T * _expansion(len(base), degree)[2], self.moments(columns, degree))

    def moments(self, columns: Columns, degree: int) -> Floats:
        if (columns, degree) not in self._moments:
            total = self.parent.moments(columns, degree) if self.parent else np.zeros(())
            for start in range(0, len(self.rows), ROWS_AT_ONCE):
                run = slice(start, start + ROWS_AT_ONCE)
                base = np.ones((len(self.origin) + 2, len(self.rows[run])))
                np.subtract(self.points[run].T, self.origin[:, None], out=base[1:-1])
                np.einsum("ij,ij->j", base[1:-1], base[1:-1], out=base[-1])
                total = total + product(_monomials(base, degree), columns(self.rows[run]).T)
            self._moments[columns, degree] = total
        return self._moments[columns, degree]

    def extremes(self, columns: Columns) -> Floats:
        """Each column's least and greatest value: (columns, 2)."""
        if columns not in self._extremes:
            values = np.hstack([columns(self.rows), *([self.parent.extremes(columns)] if self.parent else [])])
            self._extremes[columns] = np.column_stack([values.min(1), values.max(1)])
        return self._extremes[columns]


def _monomials(base: Floats, degree: int) -> Floats:
    """Every product of `degree` rows of `base`, for a degree that is zero or a power of two."""
    if degree < 2:
        return base if degree else np.ones_like(base[:1])
    halves, (left, right, _) = _monomials(base, degree // 2), _expansion(len(base), degree)
    products = halves.take(left, 0)
    products *= halves.take(right, 0)
    return products


@cache
def _expansion(variables: int, degree: int) -> tuple[Indices, Indices, Floats]:
    """For each monomial: its two halves among those of half the degree, and its multinomial coefficient."""
    terms = list(itertools.combinations_with_replacement(range(variables), degree))
    halves = list(itertools.combinations_with_replacement(range(variables), degree // 2))
    left, right = np.array([(halves.index(t[: degree // 2]), halves.index(t[degree // 2 :])) for t in terms]).T
    repeats = [math.prod(map(math.factorial, Counter(term).values())) for term in terms]
    return left, right, math.factorial(degree) / np.array(repeats)
