"""The error model: what is assumed of the noise, and so how sure an estimate is."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ..families import Family
from ..solvers.summary import Summary
from ..support.arrays import Floats
from ..support.noise import Noise


@dataclass(frozen=True)
class Errors:
    """Independent noise whose variance is the scale times the family's V. Models give variances per unit of scale."""

    scale: float
    dof: float
    """Behind the scale; infinite if that is known."""

    @classmethod
    def of(cls, family: Family, summary: Summary) -> "Errors":
        return cls(summary.dispersion, summary.dof) if family.has_scale else cls(1.0, np.inf)

    def standard_errors(self, variances: Floats) -> Floats:
        return np.sqrt(variances * self.scale)

    def critical(self, tail: Floats | float) -> Floats:
        """The t that is exceeded with this chance."""
        return -(ndtri(tail) if np.isinf(self.dof) else stdtrit(self.dof, tail))

    def p_values(self, t: Floats) -> Floats:
        """Two-sided."""
        return 2 * (ndtr(-np.abs(t)) if np.isinf(self.dof) else stdtr(self.dof, -np.abs(t)))

    def noise(self, rows: int, draws: int, seed: int) -> Noise:
        """Draws of the noise, in units of its own standard deviation."""
        return Noise(rows, draws, seed)
