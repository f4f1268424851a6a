"""Normal priors on the scaled coefficients."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats, Mask


@dataclass(frozen=True)
class Penalty:
    """It adds precision·|β - center|²/2 to the negative log-likelihood of the windows that it applies to."""

    precision: float

    def gradient(self, beta: Floats, center: Floats, where: Mask) -> Floats:
        return self.precision * where * (beta - center)

    def added_to(self, hessian: Floats, where: Mask) -> Floats:
        """In place, for matrices of shape (terms, terms, *windows)."""
        diagonal = np.arange(len(hessian))
        hessian[diagonal, diagonal] += self.precision * where
        return hessian


SEPARATION = Penalty(0.25)
"""For a fit that has no maximum: a standard deviation of 2 on the link scale, per standard deviation of a term."""
