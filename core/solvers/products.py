"""Columns that are products of rows of data, to be summed over windows."""

import numpy as np
from scipy.sparse import csr_matrix, hstack

from ..support.arrays import Floats, Indices

FEW_COLUMNS, SPARSE_SHARE = 8, 0.08
"""More columns than that are kept sparse, if no more than this share of their values differ from the usual one."""


class Triangle:
    """The unique pairs of so many terms, and each entry's pair in their symmetric matrix."""

    def __init__(self, terms: int) -> None:
        self.left, self.right = np.triu_indices(terms)
        self.square = np.empty((terms, terms), int)
        self.square[self.left, self.right] = self.square[self.right, self.left] = np.arange(len(self.left))


class Products:
    """They are made for each tile, and never stored whole."""

    def __init__(
        self, x: Floats, others: Floats | None = None, weight: Floats | None = None, *, pairs: bool = True
    ) -> None:
        """The unique products x_i·x_j if `pairs`, then every x_i·others_k; each times the row's weight."""
        self.data = np.ascontiguousarray(x if others is None else np.vstack([x, others]))
        if weight is not None:
            self.data = self.data * np.sqrt(weight)
        self.terms = terms = len(x)
        own = Triangle(terms if pairs else 0)
        self.pair_count, self.square = len(own.left), own.square
        self.left = np.concatenate([own.left, np.repeat(np.arange(terms), len(self.data) - terms)])
        self.right = np.concatenate([own.right, np.tile(np.arange(terms, len(self.data)), terms)])

    def __len__(self) -> int:
        return len(self.left)

    def __call__(self, rows: Indices) -> Floats:
        return self.of(self.data.take(rows, 1))

    def of(self, values: Floats) -> Floats:
        """Given those rows of its data."""
        products = values.take(self.left, 0)
        products *= values.take(self.right, 0)
        return products

    def gram(self, sums: Floats) -> Floats:
        return sums[self.square]

    def cross(self, sums: Floats) -> Floats:
        """(terms, others, ...)."""
        return sums[self.pair_count :].reshape(self.terms, len(self.data) - self.terms, *sums.shape[1:])


class SparseProducts:
    """Every x_i·others_k, where most of the others have their usual value, as a category's indicators do."""

    def __init__(self, x: Floats, others: Floats, usual: Floats, weight: Floats | None) -> None:
        departures = hstack([csr_matrix((others - usual).T), np.ones((x.shape[1], 1))], format="csr")
        scaled = x if weight is None else x * weight
        self.by_row = hstack([departures.multiply(each[:, None]) for each in scaled], format="csr")
        self.terms, self.usual = len(x), usual

    def __call__(self, rows: Indices) -> Floats:
        return self.by_row[rows].T

    def cross(self, sums: Floats) -> Floats:
        parts = sums.reshape(self.terms, -1, *sums.shape[1:])
        return parts[:, :-1] + parts[:, -1:] * self.usual.reshape(-1, *[1] * (sums.ndim - 1))


def crossed(x: Floats, others: Floats, weight: Floats | None = None) -> Products | SparseProducts:
    """Every x_i·others_k, times the row's weight."""
    usual = np.quantile(others[:, :: others.shape[1] // 1000 + 1], 0.5, axis=1, keepdims=True, method="lower")
    if len(others) > FEW_COLUMNS and (others != usual).mean() <= SPARSE_SHARE:
        return SparseProducts(x, others, usual, weight)
    return Products(x, others, weight, pairs=False)
