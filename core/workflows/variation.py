"""How much a GWR's coefficients vary: against chance, and across scales."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..models.gwr import new_search
from ..models.gwr_surfaces import GwrSurfaces
from ..results.fit import Fit
from ..solvers.baseline import Baseline
from ..solvers.local import Problem
from ..spatial.windows import Groups
from ..support.arrays import Floats
from ..support.task import Task

PERMUTATIONS = 199
RESOLUTION = 32
PROFILE_STEPS = 10
SUPPORT = 14.0
"""A bandwidth this far above the best AICc has no Akaike weight to speak of."""


def variation_p_values(fit: Fit, task: Task) -> Floats:
    """For each local term, how often shuffling the locations spreads its surface as much."""
    problem, random = _problem(fit), np.random.default_rng(fit.settings.seed)
    groups = problem.windows.groups(fit.bandwidth, RESOLUTION)

    def spread(rows: np.ndarray, part: Task) -> Floats:
        moved = replace(
            problem,
            x=problem.x.take(rows, 1),
            global_x=problem.global_x.take(rows, 1),
            response=problem.response.take(rows),
        )
        return _coefficients(fit, moved, fit.bandwidth, groups, part).var(0)

    n = len(problem.response)
    observed = spread(np.arange(n), task.part(0, 0))
    larger = sum(spread(random.permutation(n), task.step(i, PERMUTATIONS)) >= observed for i in range(PERMUTATIONS))
    return (1 + np.asarray(larger)) / (1 + PERMUTATIONS)


@dataclass(frozen=True)
class ScaleProfile:
    bandwidths: Floats
    quantiles: Floats
    """The 5th, 25th, 50th, 75th and 95th percentiles: (bandwidths, 5, local terms)."""


def scale_profile(fit: Fit, low: float, high: float, task: Task) -> ScaleProfile:
    """The local coefficients from one bandwidth to another."""
    problem, ladder = _problem(fit), np.geomspace(low, high, PROFILE_STEPS)
    ladder = np.unique(ladder.round() if problem.windows.adaptive else ladder)
    quantiles = []
    for index, bandwidth in enumerate(ladder):
        groups = problem.windows.groups(bandwidth, RESOLUTION)
        found = _coefficients(fit, problem, bandwidth, groups, task.step(index, len(ladder)))
        quantiles.append(np.percentile(found, [5, 25, 50, 75, 95], axis=0))
    return ScaleProfile(ladder, np.array(quantiles))


def bandwidth_interval(fit: Fit, task: Task) -> tuple[float, float] | None:
    """The span of the highest Akaike weights that add up to 95%, on an even grid."""
    criterion, trail = fit.settings.criterion, [trial for trial in fit.trail if math.isfinite(trial.aicc)]
    if len(trail) < 3 or criterion == "cv":  # which is no likelihood, and so has no weights
        return None
    at, scores = np.array([(trial.bandwidth, getattr(trial, criterion)) for trial in trail]).T
    adaptive = fit.frame.windows.adaptive
    if not adaptive or np.diff(at).max() > 1:
        # The search saw too little of the curve, and unevenly: score an even grid where it matters.
        dense = np.geomspace(at[0], at[-1], 4000)
        plausible = dense[PchipInterpolator(np.log(at), scores)(np.log(dense)) <= scores.min() + SUPPORT]
        plausible = np.append(plausible, at[scores.argmin()])
        search = new_search(Baseline.of(fit.frame, fit.family), _problem(fit), fit.settings)
        low, high = max(plausible.min() / 1.02, at[0]), min(plausible.max() * 1.02, at[-1])
        grid = np.linspace(low, high, int(np.clip(40_000 // len(fit.frame), 7, 32)))
        search.closely(search.rounded(grid), float(at[scores.argmin()]), task)
        at, scores = np.array([(s.bandwidth, getattr(s, criterion)) for s in search.trail if math.isfinite(s.aicc)]).T
        if len(at) < 2:
            return float(at[0]), float(at[0])
    grid = np.arange(at[0], at[-1] + 1) if adaptive else np.linspace(at[0], at[-1], 2000)
    weights = np.exp((scores.min() - PchipInterpolator(at, scores)(grid)) / 2)
    order = np.argsort(-weights, kind="stable")
    kept = grid[order[: np.searchsorted(weights[order].cumsum(), 0.95 * weights.sum()) + 1]]
    kept = np.append(kept, fit.bandwidth)
    return float(kept.min()), float(kept.max())


def _problem(fit: Fit) -> Problem:
    if not isinstance(fit.surfaces, GwrSurfaces):
        raise TypeError("Only a GWR has one bandwidth")
    return fit.surfaces.shared.problem


def _coefficients(fit: Fit, problem: Problem, bandwidth: float, groups: Groups | None, task: Task) -> Floats:
    """Every row's local coefficients, with rows sharing windows if there are `groups`."""
    terms = fit.frame.terms
    beta = problem.coefficients(bandwidth, groups.centers if groups else None, task)
    units = terms.to_original[terms.local]
    found = np.einsum("kj,ij->ki", beta, units[:, terms.local]) + units[:, terms.globals] @ problem.gamma
    return np.repeat(found, groups.sizes, axis=0) if groups else found
