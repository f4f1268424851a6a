"""A searched bandwidth's interval, from Akaike weights (Li et al. 2020)."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..data.settings import Settings
from ..support.arrays import Floats
from ..support.task import Task
from .search import Search
from .trials import Trial

SUPPORT = 14.0
"""A bandwidth this far above the best AICc has no Akaike weight to speak of."""

Interval = tuple[float, float]


def akaike_interval(
    trail: Iterable[Trial], chosen: float, settings: Settings, new_search: Callable[[], Search], task: Task
) -> Interval | None:
    """The span of the highest weights that add up to 95%, on an even grid. Cross-validation has no weights."""
    at, scores = _curve(trail, settings)
    if len(at) < 3 or settings.criterion == "cv":
        return None
    if not settings.adaptive or np.diff(at).max() > 1:
        # The search saw too little of the curve, and unevenly: score an even grid where it matters.
        dense, search = np.geomspace(at[0], at[-1], 4000), new_search()
        plausible = dense[PchipInterpolator(np.log(at), scores)(np.log(dense)) <= scores.min() + SUPPORT]
        plausible = np.append(plausible, at[scores.argmin()])
        low, high = max(plausible.min() / 1.02, at[0]), min(plausible.max() * 1.02, at[-1])
        grid = np.linspace(low, high, int(np.clip(40_000 // search.size, 7, 32)))
        search.closely(search.rounded(grid), float(at[scores.argmin()]), task)
        at, scores = _curve(search.trail, settings)
        if len(at) < 2:
            return chosen, chosen
    grid = np.arange(at[0], at[-1] + 1) if settings.adaptive else np.linspace(at[0], at[-1], 2000)
    weights = np.exp((scores.min() - PchipInterpolator(at, scores)(grid)) / 2)
    order = np.argsort(-weights, kind="stable")
    kept = np.append(grid[order[: np.searchsorted(weights[order].cumsum(), 0.95 * weights.sum()) + 1]], chosen)
    return float(kept.min()), float(kept.max())


def _curve(trail: Iterable[Trial], settings: Settings) -> Floats:
    scored = [(trial.bandwidth, getattr(trial, settings.criterion)) for trial in trail if math.isfinite(trial.aicc)]
    return np.array(scored).reshape(-1, 2).T
