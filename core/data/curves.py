"""One smooth curve in a variable: a natural cubic spline, as terms to add to its straight line."""

import numpy as np

from ..support.arrays import Floats

QUANTILES = (0.0, 0.1, 0.5, 0.9, 1.0)


def knots_of(values: Floats) -> tuple[float, ...]:
    """Empty if there are too few different values to show a curve."""
    knots = np.unique(np.quantile(values, QUANTILES, method="lower"))
    if len(knots) < 3:  # most values are the same one
        knots = np.unique(np.quantile(np.unique(values), QUANTILES[::2], method="lower"))
    return tuple(knots.tolist()) if len(knots) > 2 else ()


def bends(knots: tuple[float, ...], values: Floats) -> Floats:
    """For each inner knot, the spline that is 1 there and 0 at the others, and straight beyond the ends."""
    from scipy.interpolate import CubicSpline  # it is slow to import, and only curves need it

    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:-1], bc_type="natural")
    inside = values.clip(knots[0], knots[-1])
    return (spline(inside) + spline(inside, 1) * (values - inside)[:, None]).T
