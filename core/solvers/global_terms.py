"""Settling what all windows share: the global terms' coefficients, and the family's overdispersion."""

from dataclasses import dataclass, replace

import numpy as np

from ..spatial.tiles import Tile
from ..spatial.windows import Found
from ..support.arrays import Floats, Indices
from ..support.linalg import Factor, by_place, dot, product
from ..support.task import Task
from .local import ALLOWED_GAP, ROUGH_GAP, Problem, Solution

MAX_ROUNDS = 30
TOLERANCE = 1e-5
SPREAD_RESOLUTION = 500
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
    count_global = len(problem.global_x)
    if not count_global and not problem.family.overdispersion:
        return Shared(problem, start)
    for count in range(MAX_ROUNDS):
        family = problem.family
        found = _smooth(problem, bandwidth, start, task.part(0, 0.8).round(count))
        beta, left = np.ascontiguousarray(found["beta"].T), np.ascontiguousarray(found["left"].T)
        mean = family.mean(dot(beta, problem.x) + problem.offset)
        start, moved = beta, 0.0
        if count_global:
            weight = problem.response.working_weight(family, mean)
            gram = product(left * weight, left.T) + np.eye(count_global) * problem.ridge
            factor = Factor.of(gram, ABSORBED * weight.sum())
            inverse = factor.inverse()
            change = inverse @ ((left * problem.response.score(family, mean)).sum(1) - problem.ridge * problem.gamma)
            moved = 0.0 if family.least_squares else float(np.abs(change).max())
            problem = problem.moved(change / max(moved, 1.0))
        if family.overdispersion:
            # It hardly moves the means, so its next change would be about a hundredth of this one.
            problem = replace(problem, family=family.refitted(problem.response, mean))
            new = problem.family.overdispersion
            moved = max(moved, abs(new - family.overdispersion) / max(new, 1e-3) / 100)
        if moved < TOLERANCE:
            break
    if not count_global:
        return Shared(problem, start, None, moved < TOLERANCE)
    spread = _spread(problem, bandwidth, found["directions"], (left * weight).T, task.part(0.8, 1))
    sensitivity = product(left.T - spread, inverse).T
    covariance = product(sensitivity * weight, sensitivity.T) + inverse * problem.ridge @ inverse
    lost = (np.eye(count_global) - inverse @ gram) * factor.dropped
    return Shared(problem, start, Dependence(sensitivity, weight, covariance, lost), moved < TOLERANCE)


def _smooth(problem: Problem, bandwidth: float, start: Floats | None, task: Task) -> Found:
    """Each row's local coefficients, its (X'WAX)⁻¹x, and X̃, which is what S leaves of the global terms."""

    def more(solution: Solution, _: Floats) -> Found:
        return {"cross": by_place(solution.cross(problem.with_globals))} if len(problem.global_x) else {}

    def of_rows(rows: Indices, found: Found) -> Found:
        directions, left = (problem.x.T[rows, None] @ found["inverse"]), problem.global_x.T[rows]
        if "cross" in found:
            left -= (directions @ found["cross"])[:, 0]
        return {"beta": found["beta"], "directions": directions[:, 0], "left": left}

    return problem.survey(
        bandwidth, more, of_rows, task, start=start, allowed=ALLOWED_GAP if len(problem.global_x) else ROUGH_GAP
    )


def _spread(problem: Problem, bandwidth: float, directions: Floats, values: Floats, task: Task) -> Floats:
    """S' times the values, (rows, columns). It only corrects variances, so rows may share wide windows."""
    windows = problem.windows
    groups = windows.groups(bandwidth, SPREAD_RESOLUTION if windows.wide_rows(bandwidth, interior=False) else np.inf)
    sent = (
        np.stack([np.add.reduceat(each[:, None] * values, groups.bounds[:-1]) for each in directions.T], 1)
        if groups
        else None
    )

    def received(tile: Tile) -> tuple[Indices, Floats]:
        rows, weights = tile.near(), tile.weights()
        x = problem.x.take(rows, 1)
        if sent is None:
            return rows, product((weights * product(directions[tile.places], x)).T, values[tile.places])
        return rows, np.sum([product((weights * each).T, sent[tile.places, j]) for j, each in enumerate(x)], axis=0)

    spread, places = np.zeros_like(values), groups.centers if groups else None
    for _, parts in windows.sweep([bandwidth], lambda batch: list(map(received, batch)), task, places=places):
        for rows, part in parts:
            spread[rows] += part
    return spread
