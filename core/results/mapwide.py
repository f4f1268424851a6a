"""A map is many tests: how small its least p-value gets by chance."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ..support.arrays import Floats
from ..support.noise import Noise
from ..support.task import Task
from .fit import Fit

DRAWS = 199
CHEAP_ROWS = 10_000
"""Smaller samples get up to five times the draws, for a steadier critical value."""


@dataclass(frozen=True)
class MapWide:
    alpha: float
    least: Floats
    """Each term's smallest p-value on maps of pure noise, ascending: (draws, terms)."""
    rank: int
    """Of the one that a p-value must be under."""

    @classmethod
    def of(cls, fit: Fit, alpha: float, task: Task) -> "MapWide":
        # A searched bandwidth has already favored chance patterns, so the level is halved. Binary models were
        # measured to stay under alpha without that.
        flattered = fit.range and not (fit.family.is_binary and fit.settings.errors == "robust")
        level = alpha / 2 if flattered else alpha
        rounds = max(math.ceil(2 / level / (DRAWS + 1)), min(5, CHEAP_ROWS // len(fit.frame)))
        noises = (Noise(len(fit.frame), DRAWS, fit.settings.seed + i) for i in range(rounds))
        maxima = np.vstack([fit.surfaces.null_maxima(noise, task.step(i, rounds)) for i, noise in enumerate(noises)])
        return cls(alpha, np.sort(2 * ndtr(-maxima), axis=0), math.floor(level * (len(maxima) + 1) + 1e-9))

    def level(self, term: int) -> float:
        """What a single place's p-value must be under."""
        return min(float(self.least[self.rank - 1, term]), self.alpha)

    def corrected(self, p: Floats, term: int) -> Floats:
        """The chance of so small a p-value anywhere on the map. It is under alpha where p is under `level`."""
        chances = np.arange(len(self.least) + 2) / self.rank * self.alpha
        return np.maximum(np.minimum(np.interp(p, [0, *self.least[:, term], 1], chances), 1.0), p)
