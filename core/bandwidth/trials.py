"""How well bandwidths fit: many in one pass, and wide ones from a subset of windows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..families import Family
from ..solvers.local import Problem
from ..solvers.products import FEW_COLUMNS
from ..solvers.summary import FULL_LEVERAGE, held_out
from ..spatial.kernels import ROUGH_TAIL, TAIL
from ..spatial.lists import Lists
from ..spatial.tiles import Tile, places_of
from ..spatial.windows import Groups
from ..support.arrays import Floats, Indices
from ..support.linalg import MIN_VARIANCE, Factor, dot, product
from ..support.task import Task

BANDS_PER_PASS = 16


@dataclass(frozen=True, kw_only=True)
class Trial:
    bandwidth: float
    trace: float
    """As the criteria price it."""
    aic: float
    aicc: float
    bic: float
    cv: float
    exact: bool
    """False if nearby rows shared a window, a kernel was ended early, or global terms counted as one parameter each."""
    suited: Family | None = None
    """If a `dispersion` setting was to be weighed: the family that it takes about these local means."""


@dataclass(frozen=True)
class Evaluator:
    problem: Problem
    fallback: Floats
    """The cross-validation term of a row that is fitted by itself alone."""
    part_of: tuple[Family, float] | None = None
    """If the problem is one term of a larger model: its family, and the other terms' trace."""
    dispersion: str | None = None
    """The setting to weigh at each bandwidth, under an overdispersed family."""
    lists: Lists = field(default_factory=Lists)
    """Evaluators of the same windows may share them."""
    _seen: dict[float, tuple[Floats, Indices | int]] = field(default_factory=dict)
    """For a few of the bandwidths tried: each window's coefficients, and the rows that share it."""

    def start(self, bandwidth: float) -> Floats | None:
        """For iterations: each row's coefficients at the nearest bandwidth that was tried."""
        if not self._seen:
            return None
        nearest = min(self._seen, key=lambda seen: abs(math.log(seen / bandwidth)))
        return np.repeat(*self._seen[nearest], axis=1).astype(float)

    @property
    def is_quick(self) -> bool:
        """Whether a trial costs much less than finding its neighbors."""
        return self.problem.family.least_squares and len(self.problem.global_x) <= FEW_COLUMNS

    @property
    def profile(self) -> bool:
        """The overdispersion is estimated again at each bandwidth."""
        return self.problem.family.overdispersion > 0

    def __call__(self, bandwidths: Sequence[float], groups: Groups | None, task: Task) -> list[Trial]:
        passes = np.array_split(bandwidths, math.ceil(len(bandwidths) / BANDS_PER_PASS))
        return [
            trial
            for index, some in enumerate(passes)
            for trial in self._pass(some.tolist(), groups, task.step(index, len(passes)))
        ]

    def _pass(self, bandwidths: list[float], groups: Groups | None, task: Task) -> list[Trial]:
        problem, totals = self.problem, np.zeros(())
        means = np.empty((len(bandwidths), len(problem.response) if self.profile else 0))
        rows_each = len(problem.response) // len(groups.centers) if groups else 1
        tail = ROUGH_TAIL if groups and not groups.are_stacks else problem.windows.tail(ROUGH_TAIL)
        start, firsts = self.start(bandwidths[-1]), groups.bounds[:-1] if groups else slice(None)
        start = None if start is None else start[:, firsts]
        betas = np.empty((len(problem.x), len(groups.centers) if groups else len(problem.response)), np.float32)
        windows = problem.windows
        if self.is_quick and not groups:
            windows = self.lists.serving(windows, bandwidths, task.local())
        for places, (beta, rows, mean, sums) in windows.sweep(
            bandwidths,
            lambda batch: self._batch(batch, groups, start),
            task,
            places=groups.centers if groups else None,
            interior=problem.family.least_squares,
            tail=tail,
            numbers=problem.numbers * len(bandwidths) * rows_each // 4,
        ):
            totals, betas[:, places] = totals + sums, beta
            if self.profile:
                means[:, rows] = mean
        if not problem.family.least_squares:
            self._seen[bandwidths[len(bandwidths) // 2]] = betas, groups.sizes if groups else 1
        exact = tail == TAIL and not len(problem.global_x)
        return [self._trial(*each, exact) for each in zip(bandwidths, totals, means, strict=True)]

    def _batch(
        self, batch: list[Tile], groups: Groups | None, start: Floats | None
    ) -> tuple[Floats, Indices, Floats | None, Floats]:
        """The middle bandwidth's coefficients, the rows, their means, and each bandwidth's sums for `_trial`."""
        problem, family = self.problem, self.problem.family
        solution = problem.solve(batch, rough=True, start=start)
        rows, betas, factor = places_of(batch), np.stack([solution.beta, solution.gram_beta], 1), solution.factor
        cross = solution.cross(problem.with_globals) if len(problem.global_x) else None
        if groups:
            rows, owners = groups.members(rows)
            betas, factor = betas.take(owners, -1), factor.take(owners)
            cross = None if cross is None else cross.take(owners, -1)
        x, response = problem.x.take(rows, 1)[:, None], problem.response.take(rows)
        if response.absorbed is not None:  # each site's level replaces the intercept
            x[0] = 0.0
        mean, gram_mean = family.mean(dot(betas, x) + problem.offset[rows])
        whitened, weight = factor.forward(x), response.working_weight(family, gram_mean)
        influence = weight * dot(whitened, whitened) + (0.0 if response.absorbed is None else response.absorbed)
        influence, deviance = np.minimum(influence, 1.0), response.deviance(family, mean)
        left_out = held_out(deviance, influence, self.fallback[rows])
        sums = np.stack([deviance, response.priced(influence), left_out]).sum(-1).T
        if cross is not None:
            # What the global terms can still explain is a small regression on these moments.
            left = (problem.global_x.take(rows, 1)[:, None] - dot(cross, factor.solve(x))) * np.sqrt(weight)
            stretch = np.where(influence < FULL_LEVERAGE, 1 / np.maximum(1 - influence, 1e-12), 0.0)
            plain = np.concatenate([[response.score(family, mean) / np.sqrt(weight)], left])
            stretched = np.concatenate([[np.sign(response.y - mean) * np.sqrt(deviance)], left]) * stretch
            grams = [[product(v, v.T).ravel() for v in part.swapaxes(0, 1)] for part in (plain, stretched)]
            sums = np.hstack([sums, *grams])
        return solution.beta[:, len(sums) // 2], rows, mean if self.profile else None, sums

    def _trial(self, bandwidth: float, totals: Floats, mean: Floats, exact: bool) -> Trial:
        problem, n, count_global = self.problem, len(self.problem.response), len(self.problem.global_x)
        deviance, trace, cv = totals[:3].tolist()
        response, suited = problem.response, None
        if self.profile:
            best = problem.family.refitted(response, mean, rough=True)
            deviance = best.comparable_deviance(response, mean, deviance)
            suited = best.suited(response, mean, self.dispersion, refit=False) if self.dispersion else None
        if count_global:
            plain, stretched = totals[3:].reshape(2, count_global + 1, count_global + 1)
            change = Factor.of(plain[1:, 1:], MIN_VARIANCE * n * 1e-3).solve(plain[0, 1:])
            deviance -= change @ plain[0, 1:]
            cv += change @ stretched[1:, 1:] @ change - 2 * change @ stretched[0, 1:]
            trace += count_global
        family, others = self.part_of or (problem.family, 0.0)
        return Trial(
            bandwidth=bandwidth,
            trace=trace,
            cv=cv / n if trace < n - 2 else math.inf,
            exact=exact,
            suited=suited,
            **family.criteria(deviance, trace + others, n),
        )
