"""A GWR model: its coefficients and their variances at any places."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..data.frame import Frame
from ..results.fit import FAR_OUTSIDE, Estimates
from ..results.linearized import FILTERED_CAUTION, LOCAL_CAUTION, Linearized, Reaction, Residuals
from ..solvers.global_terms import Shared
from ..solvers.local import Solution
from ..solvers.products import Products, SparseProducts
from ..spatial.interiors import Columns
from ..spatial.kernels import COARSE_TAIL
from ..spatial.survey import Survey
from ..spatial.tiles import Tile, gather, places_of, spans
from ..spatial.windows import Found, columns_of
from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import Factor, by_place, dot, product
from ..support.noise import Noise
from ..support.task import Task

WEAK = 1e-4
"""A term barely varies where the others leave it this share of what they leave it overall."""
UNIDENTIFIED = 1e-3
NOISE_RESOLUTION = 200
RESPONSE_GAP = 0.2
"""The test of variation takes only a small share of each response, so they can be rougher than the fit."""


@dataclass(frozen=True)
class _Quantities:
    """Linear functions of a window's coefficients, as (places, functions, terms)."""

    values: Floats
    variances: Floats
    through: Floats
    """u'(X'WAX)⁻¹ for each function's local part u."""
    left: Floats
    """Its global part, less what the local terms absorb."""


@dataclass(frozen=True)
class GwrSurfaces:
    frame: Frame
    shared: Shared
    bandwidth: float

    def estimate(self, points: Floats | None, design: Floats | None, task: Task) -> Estimates:
        """With no points, at the model's own rows."""
        problem, terms = self.shared.problem, self.frame.terms
        # Whether a place is outside its window's values cannot be interpolated, so wide windows take a pass for it.
        outside = None if points is None or design is None else partial(self._outside, columns_of(problem.x), design)
        is_wide = bool(outside and problem.windows.wide_rows(self.bandwidth, interior=problem.family.least_squares))

        def more(solution: Solution, inverse: Floats) -> Found:
            floor = WEAK * self._overall_shares[:, None] * solution.factor.pivots[0, 0]
            weak = (solution.factor.pivots[:, 0] < floor) & ~solution.penalized[0] & ~solution.factor.dropped[:, 0]
            found = self._uncertainty(solution, inverse) | {"weak": weak.T, "converged": solution.converged[0]}
            return found | (outside(solution.batch) if outside and not is_wide else {})

        def of_places(places: Indices, windows: Found) -> Found:
            own = np.zeros((len(places), len(terms))) if design is None else design[:, places].T
            found, empty = self._quantities(windows, own), windows["dropped"][:, 0]
            coefficients, variances = (np.repeat(each[None], len(places), axis=0) for each in self._overall)
            coefficients[:, terms.local], variances[:, terms.local] = found.values[:, :-1], found.variances[:, :-1]
            lost = np.isnan(coefficients) | empty[:, None]
            lost[:, terms.local] |= self._unidentified(windows, found)
            dropped, weak = lost.copy(), np.zeros_like(lost)
            dropped[:, terms.local], weak[:, terms.local] = windows["dropped"], windows["weak"]
            result = {
                "coefficients": np.where(lost, np.nan, coefficients),
                "variances": np.where(lost, np.nan, variances),
                "link": np.where(empty, np.nan, found.values[:, -1]),
                "link_variances": np.where(empty, np.nan, found.variances[:, -1]),
                "dropped": dropped,
                "weak": weak,
                "unconverged": ~(windows["converged"] & self.shared.converged),
                **{name: windows[name] for name in ("radii", "penalized", "gaps")},
            }
            if points is None:
                result["leverage"] = (found.through[:, -1] * own[:, terms.local]).sum(1)
                if self.shared.dependence:
                    result["leverage"] += dot(found.left[:, -1].T, self.shared.dependence.sensitivity[:, places])
            elif "outside" in windows:
                result["outside"] = windows["outside"]
            return result

        start = self.shared.start if points is None else None
        found = problem.survey(self.bandwidth, more, of_places, task, places=points, start=start)
        if outside and is_wide:
            found |= problem.windows.edges.collect(self.bandwidth, outside, task.local(), places=points, interior=True)
        return Estimates(**found)

    def null_maxima(self, noise: Noise, task: Task) -> Floats:
        problem, terms, draws = self.shared.problem, self.frame.terms, noise.draws
        global_noise = self._global_noise(noise)
        # Wide windows overlap so much that a subset of them shows the same maximum.
        groups = problem.windows.groups(self.bandwidth, NOISE_RESOLUTION)
        points = groups.centers if groups else None

        def work(batch: list[Tile]) -> Floats:
            solution = problem.solve(batch, rough=True, start=None if groups else self.shared.start)
            inverse = by_place(solution.factor.inverse())
            windows = self._uncertainty(solution, inverse) | {"beta": solution.beta[:, 0].T, "inverse": inverse}
            found = self._quantities(windows, np.zeros((len(inverse), len(terms))))
            known = ~self._unidentified(windows, found) & (found.variances[:, :-1] > 1e-200)
            scales = known / np.sqrt(np.where(known, found.variances[:, :-1], 1.0))
            through, left = (part[:, :-1] * scales[..., None] for part in (found.through, found.left))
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
            [self.bandwidth], work, task, places=points, tail=COARSE_TAIL, numbers=problem.numbers * 8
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

        def of_windows(batch: list[Tile]) -> Found:
            sums = gather(batch, columns)
            inverse = by_place(Factor.of(problem.shrunk(columns.gram(sums))).inverse())
            return {"inverse": inverse, "beta": inverse @ by_place(columns.cross(sums))}

        def of_rows(places: Indices, found: Found) -> Found:
            x, kept = problem.x.T[places, None], wanted[places]
            slopes[rows.searchsorted(places[kept])] = units @ found["beta"][kept]
            own = (x @ found["inverse"])[:, 0] / np.einsum("kii->ki", found["inverse"]).clip(1e-300)
            return {"fitted": (x @ found["beta"])[:, 0], "unexplained": own}

        def gap(interpolated: Found, exact: Found) -> float:
            """In the standard errors that the values would have as noise."""
            variances = np.einsum("kii->ki", exact["inverse"]).clip(1e-200) * weight.mean()
            return float((np.abs(interpolated["beta"] - exact["beta"]) / variances[..., None] ** 0.5).max(initial=0))

        found = Survey(
            problem.windows, self.bandwidth, of_windows, of_rows, gap, RESPONSE_GAP, numbers=len(columns)
        ).run(task)
        return Reaction(left - found["fitted"].T, slopes, found["unexplained"].T / np.diag(units)[:, None])

    def _uncertainty(self, solution: Solution, inverse: Floats) -> Found:
        """What each window's variances follow from. Its coefficients have (X'WAX)⁻¹ X'W²AX (X'WAX)⁻¹."""
        problem, dropped = self.shared.problem, solution.factor.dropped[:, 0].T
        middle = problem.penalty.added_to(
            problem.shrunk(problem.pairs.gram(solution.sums(problem.pairs, power=2))), solution.penalized
        )
        found = {"covariance": inverse @ by_place(middle) @ inverse, "missed": np.zeros_like(inverse)}
        if dropped.any():  # what the window cannot tell of each coefficient
            found["missed"] = (inverse @ by_place(solution.gram) - np.eye(len(problem.x))) * dropped[:, None]
        if self.shared.dependence:
            found["absorbed"] = inverse @ by_place(solution.cross(problem.with_globals))
            found["overlap"] = inverse @ by_place(solution.cross(self._with_sensitivity))
        return found

    def _quantities(self, windows: Found, own: Floats) -> _Quantities:
        """Each local term's coefficient in its own units, and last the linear predictor at `own`."""
        problem, terms = self.shared.problem, self.frame.terms
        units = np.broadcast_to(terms.to_original[terms.local], (len(own), len(terms.local), len(terms)))
        functions = np.concatenate([units, own[:, None]], axis=1)
        local, left = functions[:, :, terms.local], functions[:, :, terms.globals]
        variances = ((local @ windows["covariance"]) * local).sum(2)
        values = (local @ windows["beta"][..., None])[..., 0] + left @ problem.gamma
        if dependence := self.shared.dependence:
            left = left - local @ windows["absorbed"]
            variances += (left @ dependence.covariance * left).sum(2)
            overlap = 2 * (local @ windows["overlap"] * left).sum(2)
            # A window's working weights are not quite the rows' own, so the parts can seem to cancel.
            variances += np.where(
                -overlap < (1 - (1e-12 if problem.family.least_squares else 1e-2)) * variances, overlap, 0.0
            )
        return _Quantities(values, np.maximum(variances, 1e-200), local @ windows["inverse"], left)

    def _unidentified(self, windows: Found, found: _Quantities) -> Mask:
        """(places, local terms)."""
        local, dependence = self.frame.terms.local, self.shared.dependence
        units = self.frame.terms.to_original[np.ix_(local, local)]
        missed = np.abs(units @ windows["missed"]).max(2)
        if dependence and dependence.lost.any():
            missed = np.maximum(missed, np.abs(found.left[:, :-1] @ dependence.lost).max(2))
        return missed > UNIDENTIFIED * np.diag(units)

    @cached_property
    def _overall(self) -> Floats:
        """The global terms' coefficients and variances, among all the terms; NaN if they are not identified."""
        terms, found = self.frame.terms, np.zeros((2, len(self.frame.terms)))
        if dependence := self.shared.dependence:
            units = np.diag(terms.to_original)[terms.globals]
            known = np.where(np.abs(dependence.lost).max(1) > UNIDENTIFIED, np.nan, units)
            variances = np.maximum(np.diag(dependence.covariance) * known**2, 1e-200)
            found[:, terms.globals] = self.shared.problem.gamma * known, variances
        return found

    def _outside(self, values: Columns, design: Floats, batch: list[Tile]) -> Found:
        own, local = design[:, places_of(batch)], self.frame.terms.local
        outside = self.frame.outside(own, FAR_OUTSIDE)
        for tile, span in zip(batch, spans(batch), strict=True):
            outside[span, local] = tile.outside(values, own[local, span].T)
        return {"outside": outside}

    def _global_noise(self, noise: Noise) -> Floats:
        """How the global coefficients answer the noise: (global terms, draws)."""
        if not (dependence := self.shared.dependence):
            return np.zeros((0, noise.draws))
        operator, count = dependence.sensitivity * np.sqrt(dependence.weight), len(self.frame)
        parts: list[Indices] = np.array_split(np.arange(count), count // 8192 + 1)
        return np.sum([product(operator[:, rows], noise[rows]) for rows in parts], axis=0)

    @cached_property
    def _with_sensitivity(self) -> Products | SparseProducts:
        problem, dependence = self.shared.problem, self.shared.dependence
        return problem.crossed_with(dependence.sensitivity if dependence else problem.global_x)

    @cached_property
    def _overall_shares(self) -> Floats:
        x = self.shared.problem.x
        return np.minimum(Factor.of(product(x, x.T)).pivots / x.shape[1], 1.0)
