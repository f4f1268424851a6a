"""Seeded standard normal noise, small enough to keep for millions of rows."""

import numpy as np
from scipy.special import ndtri

from .arrays import Floats, Indices

_LEVELS = np.round(40 * ndtri((np.arange(256) + 0.5) / 256)).astype(np.int8)


class Noise:
    """One byte per row and draw: 256 quantiles of the normal distribution."""

    def __init__(self, rows: int, draws: int, seed: int) -> None:
        self.draws = draws
        self._values = _LEVELS[np.random.default_rng(seed).integers(256, size=(rows, draws), dtype=np.uint8)]
        self._unit = np.float32(1 / _LEVELS.std())

    def __getitem__(self, rows: Indices) -> Floats:
        return np.multiply(self._values.take(rows, 0), self._unit, dtype=np.float32)
