"""How much a GWR's coefficients vary: against chance, and across scales."""

from dataclasses import dataclass, replace

import numpy as np

from ..bandwidth.interval import Interval, akaike_interval
from ..bandwidth.search import Search
from ..models.gwr import new_search
from ..models.gwr_surfaces import GwrSurfaces
from ..models.multiscale.fit import term_interval
from ..models.multiscale.surfaces import MultiscaleSurfaces
from ..results.fit import Fit
from ..solvers.baseline import Baseline
from ..solvers.local import Problem
from ..spatial.windows import Groups
from ..support.arrays import Floats
from ..support.task import Task

PERMUTATIONS = 199
RESOLUTION = 32
PROFILE_STEPS = 10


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


def bandwidth_intervals(fit: Fit, task: Task) -> dict[int, Interval]:
    """For each local term whose bandwidth was searched."""
    local = fit.frame.terms.local.tolist()
    if isinstance(fit.surfaces, MultiscaleSurfaces):
        found = [term_interval(fit, fit.surfaces, index, task.step(index, len(local))) for index in range(len(local))]
    else:

        def search() -> Search:
            return new_search(Baseline.of(fit.frame, fit.family), _problem(fit), fit.settings)

        found = [akaike_interval(fit.trail, fit.bandwidth, fit.settings, search, task)] * len(local)
    return {term: interval for term, interval in zip(local, found, strict=True) if interval}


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
