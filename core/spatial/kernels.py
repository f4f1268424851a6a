"""Kernels: weight as a function of u², where u is distance over radius."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats

TIE = 1 + 1e-9
"""Squared distances within this ratio are equal, so that rounding never splits a tie."""

TAIL = 1e-12
"""Unbounded kernels may drop weights below this."""
COARSE_TAIL = 1e-5
"""The same where weights are kept or simulated with."""
ROUGH_TAIL = 3e-4
"""And where three digits will do, as in ranking bandwidths. Weights are then worked out in single precision."""


@dataclass(frozen=True)
class Kernel:
    weigh: Callable[[Floats], Floats]
    """u² -> weight. It may overwrite its argument."""
    inverse: Callable[[float], float] | None = None
    """-log(weight) -> u, for kernels that never reach zero."""
    width: float = 1.0
    """Effective sample size on even data, against a bisquare of the same radius."""
    degree: int | None = None
    """Set if the weight inside the radius is (1 - u²) to this power."""

    @property
    def fades(self) -> bool:
        """Whether a row at the radius has no weight."""
        return self.inverse is None and self.degree != 0

    def reach(self, tail: float = TAIL) -> float:
        """The u past which every weight is below `tail`."""
        return self.inverse(-math.log(tail)) if self.inverse else 1.0


def _bisquare(u2: Floats) -> Floats:
    np.minimum(u2, 1.0, out=u2)
    u2 -= 1.0
    return np.square(u2, out=u2)


def _tricube(u2: Floats) -> Floats:
    np.minimum(u2, 1.0, out=u2)
    base = 1.0 - u2 * np.sqrt(u2)
    return base * base * base


def _decay(exponent: Floats) -> Floats:
    # The floor keeps weights and their squares clear of subnormal numbers, which are very slow.
    return np.exp(exponent.clip(-200.0 if exponent.itemsize > 4 else -40.0, 0.0, out=exponent), out=exponent)


def _gaussian(u2: Floats) -> Floats:
    return _decay(np.multiply(u2, -0.5, out=u2))


def _gaussian_reach(depth: float) -> float:
    return math.sqrt(2 * depth)


def _arcgis_gaussian(u2: Floats) -> Floats:
    return _decay(np.negative(u2, out=u2))


def _exponential(u2: Floats) -> Floats:
    return _decay(np.negative(np.sqrt(u2, out=u2), out=u2))


def _boxcar(u2: Floats) -> Floats:
    return (u2 <= TIE).astype(float)


KERNELS = {
    "bisquare": Kernel(_bisquare, degree=2),
    "gaussian": Kernel(_gaussian, _gaussian_reach, width=7.2),
    "gaussian-arcgis": Kernel(_arcgis_gaussian, math.sqrt, width=3.6),
    "exponential": Kernel(_exponential, float, width=14.4),
    "tricube": Kernel(_tricube),
    "boxcar": Kernel(_boxcar, degree=0),
}
