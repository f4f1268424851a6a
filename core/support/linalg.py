"""The two hot operations: matrix products, and many small symmetric solves at once."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Mask

# OpenBLAS starts its own threads above this many multiplications, and they fight with ours.
SERIAL_PRODUCT = 262_144
MIN_SLAB = 12

MIN_VARIANCE = 1e-7
"""A term is dropped where its own local variance is below this share of its overall one."""
ROUNDING = 1e-12


# Some Windows installers of QGIS have a NumPy without BLAS, whose products are ten times slower.
_BUILD = getattr(np.__config__, "CONFIG", None)
NUMPY_HAS_BLAS = not _BUILD or bool(_BUILD["Build Dependencies"]["blas"].get("found"))


def large_product(a: Floats, b: Floats) -> Floats:
    """a @ b for matrices, on as many threads as BLAS likes."""
    if NUMPY_HAS_BLAS or not (a.size and b.size):
        return a @ b
    from scipy.linalg.blas import dgemm, sgemm

    # BLAS reads by columns, so it finds b'a' in arrays that are laid out by rows, without a copy.
    (first, flip_first), (second, flip_second) = (
        (m, True) if m.strides[0] < m.strides[1] else (m.T, False) for m in (b, a)
    )
    multiply = sgemm if np.result_type(a, b) == np.float32 else dgemm
    return multiply(1.0, first, second, trans_a=flip_first, trans_b=flip_second).T


def product(a: Floats, b: Floats) -> Floats:
    """a @ b for matrices, in pieces that BLAS runs on the calling thread."""
    (rows, inner), columns = a.shape, b.shape[1]
    if not isinstance(b, np.ndarray):  # sparse
        return a @ b
    if not NUMPY_HAS_BLAS:
        return large_product(a, b)
    if rows * inner * columns <= SERIAL_PRODUCT:
        return a @ b
    slab = SERIAL_PRODUCT // (inner * columns)
    if slab >= min(rows, MIN_SLAB):
        whole = rows - rows % slab
        out = np.empty((rows, columns), np.result_type(a, b))
        np.matmul(a[:whole].reshape(-1, slab, inner), b, out=out[:whole].reshape(-1, slab, columns))
        np.matmul(a[whole:], b, out=out[whole:])
        return out
    if inner >= columns:
        half = inner // 2
        return product(a[:, :half], b[:half]) + product(a[:, half:], b[half:])
    half = columns // 2
    return np.hstack([product(a, b[:, :half]), product(a, b[:, half:])])


def dot(a: Floats, b: Floats) -> Floats:
    """Sum of products over the first axis; the other axes broadcast."""
    return np.einsum("k...,k...->...", a, b)


def by_place(matrices: Floats) -> Floats:
    """From the solver's (i, j, 1 bandwidth, places) to the (places, i, j) that matmul takes."""
    return np.ascontiguousarray(matrices[:, :, 0].transpose(2, 0, 1))


@dataclass(frozen=True)
class Factor:
    """Cholesky factors of symmetric matrices of shape (terms, terms, *batch).

    The loops run over the few terms and NumPy over the batch. That shows every pivot, so a
    singular matrix loses only its own redundant terms, whose solution is zero.
    """

    lower: Floats
    pivots: Floats
    """What is left of each diagonal entry after the earlier terms; zero if it was dropped."""
    scales: Floats
    """One over the factor's diagonal; zero for a dropped term."""

    @classmethod
    def of(cls, gram: Floats, floor: Floats | float | None = None) -> "Factor":
        """Drop terms whose pivot is at most `floor`, which broadcasts to (terms, *batch).

        By default the first term is the intercept, whose entry is the sum of the weights, and the
        others have unit variance overall.
        """
        lower = np.empty_like(gram, order="C")
        pivots, scales = np.zeros((2, *gram.shape[1:]))
        floors = np.broadcast_to(MIN_VARIANCE * gram[0, 0] if floor is None else floor, pivots.shape)
        for j in range(len(gram)):
            column = gram[j:, j] - np.einsum("ik...,k...->i...", lower[j:, :j], lower[j, :j])
            kept = column[0] > np.maximum(floors[j], ROUNDING * gram[j, j])
            pivots[j] = column[0] * kept
            scales[j] = kept / np.sqrt(np.where(kept, column[0], 1.0))
            np.multiply(column, scales[j], out=lower[j:, j])
        return cls(lower, pivots, scales)

    @property
    def dropped(self) -> Mask:
        return self.scales == 0

    def take(self, places: np.ndarray) -> "Factor":
        """The factors at these positions of the last axis."""
        return Factor(*(part.take(places, -1) for part in (self.lower, self.pivots, self.scales)))

    def forward(self, right: Floats) -> Floats:
        """L⁻¹ right, for `right` of shape (terms, ..., *batch)."""
        out = np.empty((len(right), *np.broadcast_shapes(right.shape[1:], self.scales.shape[1:])))
        for j in range(len(out)):
            out[j] = (right[j] - dot(self.lower[j, :j], out[:j])) * self.scales[j]
        return out

    def solve(self, right: Floats) -> Floats:
        out = self.forward(right)
        for j in reversed(range(len(out))):
            out[j] = (out[j] - dot(self.lower[j + 1 :, j], out[j + 1 :])) * self.scales[j]
        return out

    def inverse(self) -> Floats:
        terms = len(self.scales)
        return self.solve(np.eye(terms).reshape(terms, terms, *[1] * (self.scales.ndim - 1)))
