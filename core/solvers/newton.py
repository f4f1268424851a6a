"""Maximum likelihood for many windows at once, finite even where there is no maximum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import Factor, dot

MAX_STEP = 3.0
"""The largest root-mean-square change of the linear predictor in one step."""
MIN_INFORMATION = 0.05
"""Below this, the effect of one standard deviation has a standard error above 4.5 on the link
scale. That happens on the way to infinity, under separation or without events."""
PRIOR = 0.25
"""Precision of the normal prior that such a window gets on each scaled coefficient."""
FREE_STEPS, UNPENALIZED_STEPS, ALL_STEPS = 4, 30, 80

Derivatives = Callable[[Floats, Indices], tuple[Floats, Floats]]
"""Coefficients (terms, windows) and those windows' numbers -> gradient and negative Hessian."""


class Maxima(NamedTuple):
    beta: Floats
    penalized: Mask
    before: Floats
    """The coefficients just before the last step."""
    hessian: Floats
    """There: negated, and with the prior."""
    floor: Floats
    """For `Factor.of`: it drops the terms that each window cannot identify."""


def maximize(
    derivatives: Derivatives,
    plain: Floats,
    *,
    start: Floats,
    penalized: Mask,
    prior_mean: Floats,
    alpha: float,
    tolerance: float,
) -> Maxima:
    """Newton's method. `plain` is each window's X'WX, which shows what it can identify."""
    shape, totals = Factor.of(plain), np.maximum(plain[0, 0], 1e-300)
    floor = np.where(shape.dropped, np.inf, 0.0)
    least = MIN_INFORMATION / (1 + alpha) * np.minimum(shape.pivots / totals, 1.0)
    beta, penalized, prior_mean = start.copy(), penalized.copy(), prior_mean[:, None]
    active, last, promised = np.arange(len(totals)), np.zeros_like(beta), np.zeros(len(totals))
    before, hessians = np.empty_like(beta), np.empty_like(plain)
    for count in range(ALL_STEPS):
        current, free = beta[:, active], ~penalized[active]
        before[:, active] = current
        gradient, hessian = derivatives(current, active)
        gradient -= PRIOR * ~free * (current - prior_mean)
        hessians[:, :, active] = hessian = with_prior(hessian, ~free)
        factor = Factor.of(hessian, floor[:, active])
        step = factor.solve(gradient)
        size = np.sqrt(np.abs(dot(step, dot(plain[:, :, active], step))) / totals[active])
        step *= MAX_STEP / np.maximum(size, MAX_STEP)

        # If the slope along the last step is steeper backward than it was forward, undo half of it.
        overshot = dot(gradient, last) < -promised
        done = (size < tolerance) & ~overshot
        promised = np.where(overshot, promised / 2, dot(gradient, step))
        last = np.where(overshot, last / 2, step)
        current += np.where(overshot, -last, last)

        starved = (factor.pivots < least[:, active]).any(0) & ~overshot & (done | (count >= FREE_STEPS))
        restart = free & (starved | (~done & (count == UNPENALIZED_STEPS)))
        current[:, restart], last[:, restart], promised[restart] = prior_mean, 0.0, 0.0
        beta[:, active], penalized[active[restart]] = current, True
        going = restart | ~done
        active, last, promised = active[going], last[:, going], promised[going]
        if not len(active):
            break
    return Maxima(beta, penalized, before, hessians, floor)


def with_prior(hessian: Floats, penalized: Mask) -> Floats:
    diagonal = np.arange(len(hessian))
    hessian[diagonal, diagonal] += PRIOR * penalized
    return hessian
