"""Names for the kinds of array that signatures mention, and a guard for division."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Indices = NDArray[Any]
Mask = NDArray[np.bool_]

TINY = 1e-300
"""Added to a divisor that may be zero."""
