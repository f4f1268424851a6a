"""The weighted additive model that backfitting solves: one-term smoothers, and the global terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from ...data.layout import View
from ...support.arrays import Floats, Indices
from ...support.linalg import Factor, large_product, product
from ...support.task import Task
from .backfit import Step

EXACT_ROWS = 2000
"""Up to this size every weight is kept, and inference is exact."""
SKETCH_RESOLUTION = 64
SPARSE = 0.05
"""A matrix with more than this share of its entries is quicker to multiply as a dense one."""


@dataclass(frozen=True)
class Sketch:
    """A bandwidth's weights, kept for reuse. At wide bandwidths nearby rows share a window."""

    weights: csr_matrix
    """(windows, rows)."""
    owners: Indices | None
    """Each row's window, unless that has the row's own number."""
    exact: bool

    @classmethod
    def of(cls, view: View, bandwidth: float, task: Task) -> "Sketch":
        windows = view.layout.windows
        small = windows.neighborhood.size <= EXACT_ROWS
        groups = None if small else windows.groups(bandwidth, SKETCH_RESOLUTION)
        weights = windows.matrix(bandwidth, task, groups.centers if groups else None, coarse=not small)
        owners = np.repeat(np.arange(len(groups.sizes)), groups.sizes) if groups else None
        if view.stretch != 1:
            weights = csr_matrix((weights.data, view.rows[weights.indices], weights.indptr), weights.shape)
            owners = view.outward(np.arange(len(view.layout)) if owners is None else owners)
        return cls(weights, owners, small or not (groups or windows.kernel.inverse))

    def single(self) -> "Sketch":
        weights = self.weights
        narrow = csr_matrix((weights.data.astype(np.float32), weights.indices, weights.indptr), weights.shape)
        return Sketch(narrow, self.owners, exact=False)

    def __call__(self, values: Floats) -> Floats:
        return self._by_row(times(self.weights, values))

    def scaled(self, rows: Floats, columns: Floats) -> csr_matrix:
        """Each row's weights, times a factor for it and one for each column."""
        each = self.weights if self.owners is None else self.weights[self.owners]
        values = each.data * np.repeat(rows, np.diff(each.indptr)) * columns[each.indices]
        return csr_matrix((values, each.indices, each.indptr), each.shape)

    def transposed(self, values: Floats) -> Floats:
        if self.owners is not None:
            values = np.column_stack([np.bincount(self.owners, column) for column in values.T])
        return self.weights.T @ values

    def _by_row(self, values: Floats) -> Floats:
        return values if self.owners is None else values.take(self.owners, 0)


def times(sparse: csr_matrix, dense: Floats) -> Floats:
    is_dense = dense.shape[1] >= len(dense) and sparse.nnz > SPARSE * dense.size
    return large_product(sparse.toarray(), dense) if is_dense else sparse @ dense


@dataclass(frozen=True)
class Additive:
    """Columns are vectors of shape (rows, 1). The global terms are the last component."""

    x: Floats
    """The local terms, centered on their means: (terms, rows, 1)."""
    global_x: Floats
    """The global terms, likewise centered: (rows, terms)."""
    weight: Floats
    prior: Floats
    """The global model's coefficients, which a window falls back on."""
    least: float
    """The prior tops a window's information up to this."""
    ridge: Floats
    """The precision of a prior around zero on each global term."""
    shrinkage: Floats
    """The precision of a prior around `prior` on each local term."""

    @cached_property
    def regression(self) -> Floats:
        """The matrix that takes a partial residual to the global terms' coefficients."""
        return self.regress(1.0)

    def regress(self, share: float) -> Floats:
        """The same, with only this share of the data's own information."""
        weighted = self.global_x * self.weight
        if not weighted.size:
            return weighted.T
        information = share * product(weighted.T, self.global_x) + np.diag(self.ridge)
        return product(weighted, Factor.of(information, 0.0).inverse()).T

    def information(self, term: int, smooth: Step) -> Floats:
        return smooth(self.weight * self.x[term] ** 2)

    def with_prior(self, term: int, information: Floats) -> Floats:
        return np.maximum(information + float(self.shrinkage[term]), self.least)

    def steps(self, smoothers: list[Step], target: Floats, *, noise: bool = False) -> list[Step]:
        """For fitting `target`. Noise has no prior to fall back on."""

        def local(term: int, smooth: Step) -> Step:
            x, information = self.x[term], self.information(term, smooth).astype(target.dtype, copy=False)
            total = self.with_prior(term, information)
            pull = 0.0 if noise else x * (1 - information / total) * self.prior[term]
            before, after = (self.weight * x).astype(target.dtype), (x / total).astype(target.dtype)
            return lambda others: after * smooth(before * (target - others)) + pull

        def overall(others: Floats) -> Floats:
            return product(self.global_x, product(self.regression, target - others))

        return [*(local(term, smooth) for term, smooth in enumerate(smoothers)), overall]
