"""Maximum likelihood for many windows at once, finite even where there is no maximum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import Factor, dot
from .penalty import Penalty

MAX_STEP = 3.0
"""The largest root-mean-square change of the linear predictor in one step."""
MIN_INFORMATION = 0.05
"""Below this, the effect of one standard deviation has a standard error above 4.5 on the link
scale. That happens on the way to infinity, under separation or without events."""
FREE_STEPS = 4
"""Before a window's information is judged, since a poor start can also lower it."""
UNPENALIZED_STEPS = 30
"""A window that is still moving after these is taken to have no maximum."""
ALL_STEPS = 80

Derivatives = Callable[[Floats, Indices], tuple[Floats, Floats]]
"""Coefficients (terms, windows) and those windows' numbers -> gradient and negative Hessian."""


class Maxima(NamedTuple):
    beta: Floats
    penalized: Mask
    converged: Mask
    before: Floats
    """The coefficients just before the last step."""
    hessian: Floats
    """There: negated, and with the penalty."""
    floor: Floats
    """For `Factor.of`: it drops the terms that each window cannot identify."""


def maximize(
    derivatives: Derivatives,
    plain: Floats,
    *,
    start: Floats,
    penalized: Mask,
    penalty: Penalty,
    center: Floats,
    overdispersion: float,
    tolerance: float,
) -> Maxima:
    """Newton's method, β += H⁻¹g. A window without a maximum starts again, with the penalty around `center`.

    `plain` is each window's X'WX, which shows what it can identify and how far a step moves its predictions.
    """
    shape, totals = Factor.of(plain), np.maximum(plain[0, 0], 1e-300)
    floor = np.where(shape.dropped, np.inf, 0.0)
    least = MIN_INFORMATION / (1 + overdispersion) * np.minimum(shape.pivots / totals, 1.0)
    beta, penalized, center = start.copy(), penalized.copy(), center[:, None]
    active, steps = np.arange(len(totals)), _Steps(np.zeros_like(beta), np.zeros(len(totals)))
    before, hessians = np.empty_like(beta), np.empty_like(plain)
    for count in range(ALL_STEPS):
        current, free = beta[:, active], ~penalized[active]
        before[:, active] = current
        gradient, hessian = derivatives(current, active)
        gradient -= penalty.gradient(current, center, ~free)
        hessians[:, :, active] = hessian = penalty.added_to(hessian, ~free)
        factor = Factor.of(hessian, floor[:, active])
        step, size = _limited(factor.solve(gradient), plain[:, :, active], totals[active])
        overshot, steps = steps.after(step, gradient)
        current += np.where(overshot, -steps.last, steps.last)
        done = (size < tolerance) & ~overshot

        separated = (factor.pivots < least[:, active]).any(0) & ~overshot & (done | (count >= FREE_STEPS))
        restart = free & (separated | (~done & (count == UNPENALIZED_STEPS)))
        current[:, restart], steps.last[:, restart], steps.promised[restart] = center, 0.0, 0.0
        beta[:, active], penalized[active[restart]] = current, True
        going = restart | ~done
        active, steps = active[going], _Steps(steps.last[:, going], steps.promised[going])
        if not len(active):
            break
    converged = np.ones(len(totals), bool)
    converged[active] = False
    return Maxima(beta, penalized, converged, before, hessians, floor)


def _limited(step: Floats, plain: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """The step cut to `MAX_STEP`, and its size before that."""
    size = np.sqrt(np.abs(dot(step, dot(plain, step))) / totals)
    return step * (MAX_STEP / np.maximum(size, MAX_STEP)), size


class _Steps(NamedTuple):
    """Each window's last step, and how steeply the likelihood rose along it at its start."""

    last: Floats
    promised: Floats

    def after(self, step: Floats, gradient: Floats) -> tuple[Mask, "_Steps"]:
        """Where the likelihood now falls along the last step more steeply than it rose, half of that is undone."""
        overshot = dot(gradient, self.last) < -self.promised
        last, promised = (
            np.where(overshot, self.last / 2, step),
            np.where(overshot, self.promised / 2, dot(gradient, step)),
        )
        return overshot, _Steps(last, promised)
