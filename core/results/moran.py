"""Moran's I, global and local, on the eight nearest neighbors with rows standardized."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import ndtr

from ..data.layout import Layout
from ..support.arrays import Floats
from ..support.task import Task
from .fit import Fit

NEIGHBORS = 8
PERMUTATIONS = 19_999


@dataclass(frozen=True)
class Moran:
    value: float
    z: float
    p: float
    """Two-sided, under randomization."""
    local: Floats
    local_p: Floats
    """The smaller tail under conditional permutation, as GeoDa and PySAL report it."""
    quadrants: np.ndarray
    """HH, LH, LL or HL: the feature's own value, then its neighbors'."""

    @classmethod
    def unknown(cls, rows: int) -> "Moran":
        return cls(math.nan, math.nan, math.nan, np.full(rows, np.nan), np.full(rows, np.nan), np.full(rows, ""))

    @property
    def is_known(self) -> bool:
        return not math.isnan(self.value)

    def clustered(self, alpha: float) -> bool:
        return self.p < alpha and self.z > 0

    def clusters(self, alpha: float) -> np.ndarray:
        return np.where(self.local_p <= alpha, self.quadrants, "ns")


def residual_moran(fit: Fit, task: Task) -> Moran:
    """A panel has none: a row's nearest are its own site's, whose residuals add up to zero."""
    if fit.frame.panel:
        return Moran.unknown(len(fit.frame))
    return moran(fit.frame, fit.weighted_residuals, fit.settings.seed, task)


def moran(layout: Layout, values: Floats, seed: int, task: Task) -> Moran:
    """`values` and the results follow the caller's rows."""
    n, weights = len(layout), _weights(layout, task)
    z = (values - values.mean())[layout.order]
    z /= z.std() or 1.0
    lag = weights @ z
    s0, s1 = weights.sum(), (weights + weights.T).power(2).sum() / 2
    s2 = np.square(weights.sum(0).T + weights.sum(1)).sum()
    value, expected, kurtosis = float((z * lag).sum() / s0), -1 / (n - 1), (z**4).mean()
    moment = n * ((n * n - 3 * n + 3) * s1 - n * s2 + 3 * s0**2)
    moment -= kurtosis * ((n * n - n) * s1 - 2 * n * s2 + 6 * s0**2)
    variance = moment / ((n - 1) * (n - 2) * (n - 3) * s0**2) - expected**2
    score = (value - expected) / math.sqrt(variance) if variance > 1e-15 else 0.0
    quadrants = np.array(["LL", "LH", "HL", "HH"])[2 * (z > 0) + (lag > 0)]
    local = (z * lag * (n - 1) / n, _local_p(z, lag, np.diff(weights.indptr), seed), quadrants)
    return Moran(value, score, 2 * float(ndtr(-abs(score))), *map(layout.restore, local))


def _weights(layout: Layout, task: Task) -> csr_matrix:
    n, count = len(layout), min(NEIGHBORS, len(layout) - 1)
    runs = np.array_split(np.arange(n), n // 20_000 + 1)
    nearest = layout.windows.neighborhood.nearest
    found = list(task.map(lambda rows: nearest(count + 1, rows), runs))
    distances, neighbors = (np.vstack(parts) for parts in zip(*found, strict=True))
    kept = np.isfinite(distances) & (neighbors != np.arange(n)[:, None])
    kept &= kept.cumsum(1) <= count  # on a deep stack the row itself may not be among them
    counts = kept.sum(1)
    bounds = np.concatenate([[0], counts.cumsum()])
    return csr_matrix((np.repeat(1 / counts.clip(1), counts), neighbors[kept], bounds), (n, n))


def _local_p(z: Floats, lag: Floats, counts: np.ndarray, seed: int) -> Floats:
    """All rows share one set of permuted lags, shifted and scaled for the value that each leaves out."""
    n, generator = len(z), np.random.default_rng(seed)
    if n > 200:  # then a repeat within one draw hardly ever happens
        drawn = generator.integers(n, size=(PERMUTATIONS, NEIGHBORS))
    else:
        drawn = generator.random((PERMUTATIONS, n)).argsort(1)[:, :NEIGHBORS]
    mean = -z / (n - 1)
    spread = np.sqrt(np.maximum((n - z * z) / (n - 1) - mean**2, 1e-12))
    p = np.ones(n)
    for count in np.unique(counts[(counts > 0) & (counts < n - 1)]):
        null, rows = np.sort(z[drawn[:, :count]].mean(1)), counts == count
        observed = (lag - mean)[rows] / spread[rows]
        tail = np.minimum(null.searchsorted(observed, "right"), PERMUTATIONS - null.searchsorted(observed))
        p[rows] = (tail + 1) / (PERMUTATIONS + 1)
    return p
