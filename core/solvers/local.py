"""Local regressions in a batch of tiles, at one bandwidth or several."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ..data.response import Response, weighted
from ..families import Family
from ..spatial.interiors import Columns
from ..spatial.neighborhoods import typical_rows
from ..spatial.survey import Survey
from ..spatial.tiles import Tile, gather, places_of, runs, spans
from ..spatial.windows import Found, Windows
from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import Factor, by_place, dot, product
from ..support.task import Task
from .baseline import Baseline
from .iterations import Iterations, linear_predictors, total
from .penalty import SEPARATION, Penalty
from .products import Products, SparseProducts, crossed

ALLOWED_GAP = 0.015
"""In standard errors, at a patch's checks. Its other places were measured to stay under 0.05."""
ROUGH_GAP = 0.3
"""Where only the residuals matter."""
SCALE_ROWS = 160


@dataclass(frozen=True)
class Problem:
    """What the windows solve: y on the local terms x, with all else in the offset."""

    windows: Windows
    family: Family
    x: Floats
    global_x: Floats
    """The global terms."""
    response: Response
    start: Floats
    """The global model's coefficients of x: where windows start, and stay if they cannot tell."""
    gamma: Floats
    """Coefficients of the global terms."""
    ridge: Floats | float = 0.0
    """The precision of a prior around zero on each global term."""
    penalty: Penalty = SEPARATION
    """For the windows that have no maximum."""
    shrinkage: Floats | None = None
    """For every window: the precision of a prior around `start` on each local term."""

    @classmethod
    def of(cls, baseline: Baseline, ridge: float | None = None) -> "Problem":
        frame, beta = baseline.frame, baseline.beta
        local, global_terms = frame.terms.local, frame.terms.globals
        return cls(
            windows=frame.windows,
            family=baseline.family,
            x=frame.design[local] if len(global_terms) else frame.design,
            global_x=frame.design[global_terms],
            response=frame.response,
            start=beta[local],
            gamma=beta[global_terms],
            ridge=SEPARATION.precision * baseline.separated[global_terms],
            shrinkage=baseline.shrinkage(ridge) if ridge else None,
        )

    @cached_property
    def offset(self) -> Floats:
        return self.response.offset + dot(self.gamma, self.global_x)

    @cached_property
    def weight(self) -> Floats | None:
        return self.response.weights(self.family)

    @cached_property
    def pairs(self) -> Products:
        return Products(self.x, weight=self._summed_weight)

    @cached_property
    def moments(self) -> Products:
        """X'X and X'(y - Xβ₀), where β₀ is `start`."""
        return Products(self.x, (self.response.y - self.offset - dot(self.start, self.x))[None], self.weight)

    @cached_property
    def with_globals(self) -> Products | SparseProducts:
        return self.crossed_with(self.global_x)

    def crossed_with(self, others: Floats) -> Products | SparseProducts:
        """For `Solution.sums`."""
        return crossed(self.x, others, self._summed_weight)

    @property
    def _summed_weight(self) -> Floats | None:
        """Iterations have it in their working weights instead."""
        return self.weight if self.family.least_squares else None

    @cached_property
    def predictors(self) -> Floats:
        """x with the offset as one more term, whose coefficient is 1."""
        return np.vstack([self.x, self.offset])

    @property
    def numbers(self) -> int:
        """About how many values a window's solution holds."""
        return len(self.x) * (len(self.x) + len(self.global_x) + 1)

    def solve(self, batch: list[Tile], *, rough: bool = False, start: Floats | None = None) -> "Solution":
        """`rough` is precise enough to rank bandwidths. `start` has a column for every place."""
        if self.family.least_squares:
            sums = gather(batch, self.moments)
            gram = self.shrunk(self.moments.gram(sums))
            factor = Factor.of(gram)
            beta = self.start[:, None, None] + factor.solve(self.moments.cross(sums)[:, 0])
            none = np.zeros(beta.shape[1:], bool)
            return Solution(self, batch, beta, none, ~none, beta, gram, factor)
        found = Iterations(self, batch, rough).solve(None if start is None else start[:, places_of(batch)])
        factor = Factor.of(found.hessian, found.floor)
        return Solution(self, batch, found.beta, found.penalized, found.converged, found.before, found.hessian, factor)

    def survey(
        self,
        bandwidth: float,
        more: Callable[["Solution", Floats], Found],
        of_places: Callable[[Indices, Found], Found],
        task: Task,
        *,
        places: Floats | None = None,
        rough: bool = False,
        start: Floats | None = None,
        allowed: float = ALLOWED_GAP,
    ) -> Found:
        """Windows hold `beta`, the `inverse` of X'WAX, flags, and `more`, which is given that inverse.

        That may include the coefficients' `covariance`.
        """
        scale = cache(lambda: self._typical_scale(bandwidth, task.local()))

        def of_windows(batch: list[Tile]) -> Found:
            solution = self.solve(batch, rough=rough, start=start)
            inverse = by_place(solution.factor.inverse())
            flags = {"dropped": solution.factor.dropped[:, 0].T, "penalized": solution.penalized[0]}
            return {"beta": solution.beta[:, 0].T, "inverse": inverse, **flags, **more(solution, inverse)}

        def gap(interpolated: Found, exact: Found) -> float:
            ours, theirs = (
                np.einsum("kii->ki", each.get("covariance", each["inverse"])).clip(1e-200) ** 0.5
                for each in (interpolated, exact)
            )
            moved = np.abs(interpolated["beta"] - exact["beta"]) / scale() ** 0.5
            return float((np.maximum(moved, np.abs(ours - theirs)) / theirs).max())

        interior = self.family.least_squares
        return Survey(
            self.windows, bandwidth, of_windows, of_places, gap, allowed, places, interior, 2 * self.numbers
        ).run(task)

    def coefficients(self, bandwidth: float, places: Floats | None, task: Task) -> Floats:
        """Alone, and `rough`: (places, local terms)."""
        return self.survey(
            bandwidth,
            lambda *_: {},
            lambda _, found: {"beta": found["beta"]},
            task,
            places=places,
            rough=True,
            allowed=ROUGH_GAP,
        )["beta"]

    def _typical_scale(self, bandwidth: float, task: Task) -> float:
        """The noise's variance, over the family's V. It goes by the median, which errs low where noise is unequal."""
        if not self.family.has_scale:
            return 1.0
        rows = typical_rows(len(self.response), SCALE_ROWS)
        beta = self.windows.collect(
            bandwidth,
            lambda batch: {"beta": self.solve(batch, rough=True).beta[:, 0].T},
            task,
            only=rows,
            interior=self.family.least_squares,
        )["beta"]
        mean = self.family.mean(dot(beta.T, self.x[:, rows]) + self.offset[rows])
        return float(np.median(self.response.take(rows).pearson(self.family, mean) ** 2)) / 0.455 + 1e-300

    def shrunk(self, information: Floats) -> Floats:
        """With the shrinkage added in place, for matrices of shape (terms, terms, *windows)."""
        for j, precision in enumerate(() if self.shrinkage is None else self.shrinkage):
            information[j, j] += precision
        return information

    def moved(self, change: Floats) -> "Problem":
        return replace(self, gamma=self.gamma + change)


@dataclass(frozen=True)
class Solution:
    """The last two axes of the arrays are bandwidths and places."""

    problem: Problem
    batch: list[Tile]
    beta: Floats
    penalized: Mask
    converged: Mask
    gram_beta: Floats
    """The coefficients whose working weights A are in `gram`: `beta`, or in a rough fit a step short."""
    gram: Floats
    """X'WAX, with the penalty where there is one."""
    factor: Factor

    def working(self, tile: Tile, span: slice, band: int, weights: Floats, run: slice = slice(None)) -> Floats:
        """`weights` times each window's own working weights A, for a run of its rows."""
        rows = tile.near(band)[run]
        weights = weighted(weights, self.problem.weight, rows)
        if self.problem.family.least_squares:
            return weights
        eta = linear_predictors(self.gram_beta[:, band, span], self.problem.predictors.take(rows, 1))
        return self.problem.family.working(eta, weights)

    def sums(self, columns: Columns, power: int = 1) -> Floats:
        """Σ w^power · A · column over each window: (columns, bandwidths, places)."""
        if self.problem.family.least_squares:
            return gather(self.batch, columns, power)

        def summed(tile: Tile, span: slice, band: int) -> Floats:
            return total(
                product(
                    self.working(tile, span, band, tile.weights(band, run) ** power, run),
                    columns(tile.near(band)[run]).T,
                )
                for run in runs(tile.lengths[band])
            )

        parts = [
            [summed(tile, span, band) for band in range(len(tile.lengths))]
            for tile, span in zip(self.batch, spans(self.batch), strict=True)
        ]
        return np.concatenate(parts, axis=1).transpose(2, 0, 1)

    def cross(self, columns: Products | SparseProducts) -> Floats:
        """X'WA times the other columns: (local terms, others, ...)."""
        return columns.cross(self.sums(columns))
