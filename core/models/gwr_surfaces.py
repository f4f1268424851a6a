"""A GWR model: its coefficients and their variances at any places."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.frame import Frame
from ..results.fit import FAR_OUTSIDE, Estimates
from ..results.linearized import FILTERED_CAUTION, LOCAL_CAUTION, Linearized, Reaction, Residuals
from ..solvers.global_terms import Shared
from ..solvers.local import Products, Solution
from ..spatial.interiors import Columns
from ..spatial.tiles import Tile, gather, places_of, radii_of, spans
from ..spatial.windows import columns_of
from ..support.arrays import Floats, Indices
from ..support.linalg import Factor, dot, product
from ..support.noise import Noise
from ..support.task import Task

WEAK = 1e-4
"""A term barely varies where the others leave it this share of what they leave it overall."""
UNIDENTIFIED = 1e-3
NOISE_RESOLUTION = 200


@dataclass(frozen=True)
class _Quantities:
    """Linear functions of a window's coefficients, as (places, functions, terms)."""

    values: Floats
    variances: Floats
    through: Floats
    """u'(X'WAX)⁻¹ for each function's local part u."""
    left: Floats
    """Its global part, less what the local terms absorb."""
    unidentified: np.ndarray


@dataclass(frozen=True)
class GwrSurfaces:
    frame: Frame
    shared: Shared
    bandwidth: float

    def estimate(self, points: Floats | None, design: Floats | None, task: Task) -> Estimates:
        """With no points, at the model's own rows."""
        problem, terms = self.shared.problem, self.frame.terms
        values = columns_of(problem.x)

        def work(batch: list[Tile]) -> dict[str, np.ndarray]:
            places = places_of(batch)
            solution = problem.solve(batch, start=self.shared.start if points is None else None)
            own = np.zeros((len(places), len(terms))) if design is None else design[:, places].T
            found = self._quantities(solution, own)
            empty = solution.factor.dropped[0, 0]
            lost = found.unidentified[:, :-1] | empty[:, None]
            dropped, weak = np.zeros((2, *lost.shape), bool)
            dropped[:, terms.local] = solution.factor.dropped[:, 0].T
            dropped[:, terms.globals] = lost[:, terms.globals]
            floor = WEAK * self._overall_shares[:, None] * solution.factor.pivots[0, 0]
            weak[:, terms.local] = ((solution.factor.pivots[:, 0] < floor) & ~solution.penalized[0]).T
            result = {
                "coefficients": np.where(lost, np.nan, found.values[:, :-1]),
                "variances": np.where(lost, np.nan, found.variances[:, :-1]),
                "link": np.where(empty, np.nan, found.values[:, -1]),
                "link_variances": np.where(empty, np.nan, found.variances[:, -1]),
                "radii": radii_of(batch),
                "dropped": dropped,
                "weak": weak & ~dropped,
                "penalized": solution.penalized[0],
                "unconverged": ~(solution.converged[0] & self.shared.converged),
            }
            if points is None:
                result["leverage"] = (found.through[:, -1] * own[:, terms.local]).sum(1)
                if self.shared.dependence:
                    result["leverage"] += dot(found.left[:, -1].T, self.shared.dependence.sensitivity[:, places])
            elif design is not None:
                result["outside"] = self._outside(batch, values, own)
            return result

        numbers = problem.numbers + len(problem.x) * len(terms)
        return Estimates(
            **problem.windows.collect(
                self.bandwidth, work, task, places=points, interior=problem.family.least_squares, numbers=numbers
            )
        )

    def null_maxima(self, noise: Noise, task: Task) -> Floats:
        problem, terms, draws = self.shared.problem, self.frame.terms, noise.draws
        global_noise = self._global_noise(noise)
        # Wide windows overlap so much that a subset of them shows the same maximum.
        groups = problem.windows.groups(self.bandwidth, NOISE_RESOLUTION)
        points = groups.centers if groups else None

        def work(batch: list[Tile]) -> Floats:
            solution = problem.solve(batch, rough=True, start=None if groups else self.shared.start)
            found = self._quantities(solution, np.zeros((spans(batch)[-1].stop, len(terms))))
            known = ~found.unidentified[:, terms.local] & (found.variances[:, terms.local] > 1e-200)
            scales = known / np.sqrt(np.where(known, found.variances[:, terms.local], 1.0))
            through, left = (part[:, terms.local] * scales[..., None] for part in (found.through, found.left))
            maxima = np.zeros((len(terms.local), draws), np.float32)
            for tile, span in zip(batch, spans(batch), strict=True):
                rows, weights = tile.near(), tile.weights()
                if not problem.family.least_squares or problem.weight is not None:
                    weights = np.sqrt(solution.working(tile, span, 0, weights * weights))
                count = len(weights) * len(terms.local)
                operator = product(through[span].reshape(count, -1), problem.x.take(rows, 1)).astype(np.float32)
                operator.reshape(len(weights), -1, len(rows))[:] *= weights.astype(np.float32)[:, None]
                z = product(operator, noise[rows])
                if len(global_noise):
                    z += product(left[span].reshape(count, -1), global_noise)
                np.maximum(maxima, np.abs(z).reshape(len(weights), -1, draws).max(0), out=maxima)
            return maxima

        found = np.zeros((len(terms), draws))
        for _, maxima in problem.windows.sweep(
            [self.bandwidth], work, task, places=points, coarse=True, numbers=problem.numbers * 8
        ):
            found[terms.local] = np.maximum(found[terms.local], maxima)
        return found.T

    def linearized(self, estimates: Estimates, residuals: Residuals, task: Task) -> list[Linearized]:
        problem, terms, root = self.shared.problem, self.frame.terms, residuals.root
        # About the global fit, so that a large level costs no digits.
        departure = estimates.link - dot(problem.gamma, problem.global_x) - dot(problem.start, problem.x)
        local = Linearized(
            terms=terms.local,
            functions=terms.to_original[np.ix_(terms.local, terms.local)],
            x=problem.x * root,
            target=(root * departure + residuals.pearson) / residuals.within,
            bandwidth=self.bandwidth,
            radii=estimates.radii,
            caution=LOCAL_CAUTION,
        )
        if not self.shared.dependence:
            return [local]
        # With these functions, a coefficient weighs the rows by its own sensitivity.
        x = self.shared.dependence.sensitivity * root
        overall = Linearized(
            terms=terms.globals, functions=product(x, x.T), x=x, target=residuals.stretched, caution=FILTERED_CAUTION
        )
        return [local, overall]

    def respond(self, values: Floats, weight: Floats, rows: Indices, task: Task) -> Reaction:
        """The global terms follow the values, since they would move too."""
        problem, terms = self.shared.problem, self.frame.terms
        left = np.vstack([values, problem.global_x])
        columns, units = Products(problem.x, left, weight), terms.to_original[np.ix_(terms.local, terms.local)]
        slopes, wanted = np.zeros((len(rows), len(units), len(left))), np.isin(np.arange(len(weight)), rows)

        unexplained = np.empty_like(problem.x)

        def work(batch: list[Tile]) -> tuple[Floats, Floats, Floats]:
            sums, places = gather(batch, columns)[:, 0], places_of(batch)
            inverse, x = Factor.of(problem.shrunk(columns.gram(sums))).inverse(), problem.x[:, places]
            through = dot(inverse, x[:, None])
            crosses = columns.cross(sums)
            beta = inverse[..., wanted[places]].transpose(2, 0, 1) @ crosses[..., wanted[places]].transpose(2, 0, 1)
            return dot(crosses, through[:, None]), units @ beta, through / np.einsum("iik->ik", inverse).clip(1e-300)

        for places, (fitted, found, own) in problem.windows.sweep(
            [self.bandwidth], work, task, interior=True, numbers=2 * len(columns)
        ):
            left[:, places] -= fitted
            slopes[rows.searchsorted(places[wanted[places]])], unexplained[:, places] = found, own
        return Reaction(left, slopes, unexplained / np.diag(units)[:, None])

    def _quantities(self, solution: Solution, own: Floats) -> _Quantities:
        """Every coefficient in its own units, and last the linear predictor at `own`.

        A function u'β has the variance u'(X'WAX)⁻¹ X'W²AX (X'WAX)⁻¹u, and more through any global terms.
        """
        problem, terms = self.shared.problem, self.frame.terms
        units = np.broadcast_to(terms.to_original, (len(own), len(terms), len(terms)))
        functions = np.concatenate([units, own[:, None]], axis=1)
        local, left = functions[:, :, terms.local], functions[:, :, terms.globals]
        through = local @ _by_place(solution.factor.inverse())
        middle = problem.penalty.added_to(
            problem.shrunk(problem.pairs.gram(solution.sums(problem.pairs, power=2))), solution.penalized
        )
        variances = ((through @ _by_place(middle)) * through).sum(2)
        values = (local @ solution.beta[:, 0].T[..., None])[..., 0] + left @ problem.gamma
        unidentified = np.zeros(values.shape, bool)
        if (short := solution.factor.dropped[:, 0].any(0)).any():
            missed = through[short] @ _by_place(solution.gram)[short] - local[short]
            missed *= solution.factor.dropped[:, 0, short].T[:, None]
            unidentified[short] = np.abs(missed).max(2) > self._thresholds
        if dependence := self.shared.dependence:
            columns = self._with_sensitivity
            both = through @ _by_place(columns.cross(solution.sums(columns)))
            left = left - both[..., : len(problem.global_x)]
            variances += (left @ dependence.covariance * left).sum(2)
            overlap = 2 * (both[..., len(problem.global_x) :] * left).sum(2)
            # A window's working weights are not quite the rows' own, so the parts can seem to cancel.
            variances += np.where(
                -overlap < (1 - (1e-12 if problem.family.least_squares else 1e-2)) * variances, overlap, 0.0
            )
            unidentified |= np.abs(left @ dependence.lost).max(2) > self._thresholds
        return _Quantities(values, np.maximum(variances, 1e-200), through, left, unidentified)

    def _outside(self, batch: list[Tile], values: Columns, own: Floats) -> np.ndarray:
        terms = self.frame.terms
        outside = self.frame.outside(own.T, FAR_OUTSIDE)
        for tile, span in zip(batch, spans(batch), strict=True):
            outside[span, terms.local] = tile.outside(values, own[span][:, terms.local])
        return outside

    def _global_noise(self, noise: Noise) -> Floats:
        """How the global coefficients answer the noise: (global terms, draws)."""
        if not (dependence := self.shared.dependence):
            return np.zeros((0, noise.draws))
        operator, count = dependence.sensitivity * np.sqrt(dependence.weight), len(self.frame)
        parts: list[Indices] = np.array_split(np.arange(count), count // 8192 + 1)
        return np.sum([product(operator[:, rows], noise[rows]) for rows in parts], axis=0)

    @cached_property
    def _with_sensitivity(self) -> Products:
        problem, dependence = self.shared.problem, self.shared.dependence
        others = [problem.global_x, dependence.sensitivity] if dependence else [problem.global_x]
        return Products(problem.x, np.vstack(others), pairs=False)

    @cached_property
    def _overall_shares(self) -> Floats:
        x = self.shared.problem.x
        return np.minimum(Factor.of(product(x, x.T)).pivots / x.shape[1], 1.0)

    @cached_property
    def _thresholds(self) -> Floats:
        return UNIDENTIFIED * np.append(np.diag(self.frame.terms.to_original), 1.0)


def _by_place(matrices: Floats) -> Floats:
    """From the solver's (i, j, 1 bandwidth, places) to the (places, i, j) that matmul takes."""
    return np.ascontiguousarray(matrices[:, :, 0].transpose(2, 0, 1))
