"""Settling what all windows share: the global terms' coefficients, and the family's overdispersion."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..spatial.tiles import Tile, places_of, spans
from ..support.arrays import Floats, Indices
from ..support.linalg import Factor, dot, product
from ..support.task import Task
from .local import Problem

MAX_ROUNDS = 30
TOLERANCE = 1e-5
ABSORBED = 1e-10
"""A global term is lost if the local terms leave less than this share of its variance."""


@dataclass(frozen=True)
class Dependence:
    """How the global coefficients depend on y."""

    sensitivity: Floats
    """Their derivative in each row's score: (global terms, rows)."""
    weight: Floats
    """The variance of each row's score."""
    covariance: Floats
    lost: Floats
    """Its columns span the directions that the data cannot identify."""


@dataclass(frozen=True)
class Shared:
    """A problem whose shared values are final."""

    problem: Problem
    start: Floats | None = None
    """Each row's local coefficients, for windows to start from."""
    dependence: Dependence | None = None
    converged: bool = True


def settle(problem: Problem, bandwidth: float, task: Task, start: Floats | None = None) -> Shared:
    """With S the local smoother, regress what S leaves of y on what it leaves of the global terms."""
    shared, n, count_global = Shared(problem, start), len(problem.response), len(problem.global_x)
    if not count_global and not problem.family.overdispersion:
        return shared
    for count in range(MAX_ROUNDS):
        family = problem.family
        beta, left, spread = np.empty((len(problem.x), n)), np.empty((count_global, n)), np.zeros((n, count_global))
        work = partial(_smooth, problem, shared.start)
        for places, (betas, lefts, parts) in problem.windows.sweep(
            [bandwidth], work, task.round(count), numbers=problem.numbers
        ):
            beta[:, places], left[:, places] = betas, lefts
            for rows, values in parts:
                spread[rows] += values
        mean = family.mean(dot(beta, problem.x) + problem.offset)
        shared, moved = Shared(problem, beta), 0.0
        if count_global:
            weight = problem.response.working_weight(family, mean)
            gram = product(left * weight, left.T) + np.eye(count_global) * problem.ridge
            factor = Factor.of(gram, ABSORBED * weight.sum())
            inverse = factor.inverse()
            change = inverse @ ((left * problem.response.score(family, mean)).sum(1) - problem.ridge * problem.gamma)
            sensitivity = product(left.T - spread, inverse).T
            covariance = product(sensitivity * weight, sensitivity.T) + inverse * problem.ridge @ inverse
            moved = 0.0 if family.least_squares else float(np.abs(change).max())
            problem = problem.moved(change / max(moved, 1.0))
            lost = (np.eye(count_global) - inverse @ gram) * factor.dropped
            shared = Shared(problem, beta, Dependence(sensitivity, weight, covariance, lost))
        if family.overdispersion:
            # It hardly moves the means, so its next change would be about a hundredth of this one.
            problem = replace(problem, family=family.refitted(problem.response, mean))
            new = problem.family.overdispersion
            moved = max(moved, abs(new - family.overdispersion) / max(new, 1e-3) / 100)
        if moved < TOLERANCE:
            break
    return replace(shared, problem=problem, converged=moved < TOLERANCE)


def _smooth(
    problem: Problem, start: Floats | None, batch: list[Tile]
) -> tuple[Floats, Floats, list[tuple[Indices, Floats]]]:
    """Local coefficients; X̃, what S leaves of the global terms; and each tile's share of S'AX̃."""
    solution, places = problem.solve(batch, start=start), places_of(batch)
    beta, x, left, parts = solution.beta[:, 0], problem.x[:, places], problem.global_x[:, places], []
    if len(left):
        directions = solution.factor.solve(x[:, None])[:, 0]
        mean = problem.family.mean(dot(beta, x) + problem.offset[places])
        weight = problem.response.take(places).working_weight(problem.family, mean)
        for tile, span in zip(batch, spans(batch), strict=True):
            rows = tile.near()
            smoother = tile.weights() * product(directions[:, span].T, problem.x.take(rows, 1))
            left[:, span] -= product(solution.working(tile, span, 0, smoother), problem.global_x.take(rows, 1).T).T
            parts.append((rows, product(smoother.T, (left[:, span] * weight[span]).T)))
    return beta, left, parts
