"""Is each slope the same everywhere? A curve that is the same everywhere is allowed for first, and named."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from ..data.curves import bends, knots_of
from ..results.errors import NORMAL_DOF, p_values
from ..results.fit import Fit
from ..results.linearized import Linearized
from ..results.mapwide import MapWide
from ..results.regions import regional_p_value
from ..spatial.neighborhoods import typical_rows
from ..support.arrays import Floats, Indices
from ..support.linalg import Factor, dot, product
from ..support.task import Task

MOST_NUMBERS = 20_000_000
"""Slopes are compared at evenly spread rows if all would need more than this."""
EXTREMES = 2000
"""The least p-value is looked for among so many of the largest t."""
NOTABLE_GAIN = 0.01
"""A curve is named only if it removes this share of the misfit: with many rows, any bend is significant."""
ROWS_PER_BEND = 5
"""Fewer residual degrees of freedom than this for each bend cannot show a curve."""
ABSORBED = 1e-6
CURVE_POINTS = 100


@dataclass(frozen=True)
class Constancy:
    p_values: dict[int, float]
    """For each local slope, against its being the same everywhere."""
    varying: list[str]
    """The variables with a slope that is not."""
    curved: list[str]


def examine(fit: Fit, chance: MapWide | None, alpha: float, task: Task) -> Constancy:
    """Without `chance`, as in a global model, only curves are looked for."""
    frame, terms, curves = fit.frame, fit.frame.terms, _curves(fit)
    if not chance and not curves:
        return Constancy({}, [], [])
    values = np.vstack([frame.design[:0], *curves.values()])
    rows = typical_rows(len(frame), min(len(frame), MOST_NUMBERS // len(terms) // (len(values) + len(terms))))
    reaction = fit.surfaces.respond(values, fit.own.root**2, rows, task.part(0, 0.5))
    heights, doubts, curved = _fit_curves(fit, curves, reaction.left * fit.own.root, alpha, task.part(0.5, 0.6))
    found = {}
    if chance:
        for i, j in enumerate(terms.local[1:].tolist(), 1):
            test = _Slope(fit, j, rows, reaction.slopes[:, i], heights, doubts)
            part = task.part(0.6, 1).step(i - 1, len(terms.local))
            either = min(test.by_window(chance), test.by_region(reaction.unexplained[i], reaction.left, part))
            found[j] = min(2 * either, 1.0)
    columns = {terms.items[j].column for j, p in found.items() if p < alpha}
    return Constancy(found, [each.name for column, each in enumerate(terms.variables) if column in columns], curved)


@dataclass(frozen=True)
class _Slope:
    """A local term at the tested rows, less what the curves make of it."""

    fit: Fit
    term: int
    rows: Indices
    moves: Floats
    """Its slope for each bend: (rows, bends)."""
    heights: Floats
    doubts: Floats

    def by_window(self, chance: MapWide) -> float:
        """The p-value of the place that differs most from the common slope."""
        fit, own = self.fit, self.fit.frame.order[self.rows]
        slopes = fit.coefficients[own, self.term] - dot(self.moves.T, self.heights[:, None])
        variances = fit.standard_errors[own, self.term] ** 2 + (product(self.moves, self.doubts) ** 2).sum(1)
        precision = np.nan_to_num(1 / variances)
        common = np.nansum(slopes * precision) / max(precision.sum(), 1e-300)
        t = np.nan_to_num((slopes - common) * np.sqrt(precision))
        extreme = np.argsort(-np.abs(t))[:EXTREMES]
        dof = np.broadcast_to(fit.dof, fit.coefficients.shape)[own[extreme], self.term]
        return float(chance.corrected(p_values(t[extreme], dof).min(), self.term))

    def by_region(self, unexplained: Floats, left: Floats, task: Task) -> float:
        """With the other terms fitted locally, what is left of y is regressed on what is left of this one."""
        fit, rows, root = self.fit, self.rows, self.fit.own.root
        slopes = fit.coefficients[fit.frame.order, self.term]
        x = np.where(np.isnan(slopes), 0.0, unexplained * root)
        target = x * np.nan_to_num(slopes) + fit.own.pearson
        bends = x[rows, None] * self.moves + (left[:, rows] * root[rows]).T
        model = Linearized(terms=np.array([self.term]), functions=np.eye(1), x=x[None], target=target)
        straightened = target[rows] - dot(bends.T, self.heights[:, None])
        return regional_p_value(fit.frame, model, rows, straightened, product(bends, self.doubts), task)


def _curves(fit: Fit) -> dict[str, Floats]:
    """The bends that each numeric variable could have, unless it has them already."""
    sample = fit.frame.sample
    found = {
        variable.name: bends(knots, variable.modeled(values))
        for variable, values in zip(sample.variables, sample.X.T, strict=True)
        if not variable.levels and not variable.is_curved and (knots := knots_of(variable.modeled(values)))
    }
    if ROWS_PER_BEND * sum(map(len, found.values())) > fit.summary.dof:
        return {}
    scaled = {name: (each - each.mean(1, keepdims=True)) / each.std(1, keepdims=True) for name, each in found.items()}
    return {name: fit.frame.within(each) for name, each in scaled.items()}


def _fit_curves(
    fit: Fit, curves: dict[str, Floats], left: Floats, alpha: float, task: Task
) -> tuple[Floats, Floats, list[str]]:
    """The residuals on what the model leaves of the bends.

    Gives the coefficients, a square root of their covariance, and the variables that have a curve.
    """
    if not curves:
        return np.zeros(len(left)), np.zeros((len(left), 0)), []
    factor = Factor.of(product(left, left.T), ABSORBED * (fit.own.root**2).sum())
    inverse, kept = factor.inverse(), np.flatnonzero(~factor.dropped)
    heights = inverse @ dot(left.T, fit.own.pearson[:, None])
    # Each variable's bends are turned into combinations that are uncorrelated under unit noise, with unit variance.
    ends, functions, blocks = np.cumsum([len(each) for each in curves.values()]), np.eye(len(left)), {}
    for (name, each), end in zip(curves.items(), ends, strict=True):
        if len(block := kept[(kept >= end - len(each)) & (kept < end)]):
            square, blocks[name] = np.ix_(block, block), block
            functions[square] = Factor.of(inverse[square], 0.0).forward(np.eye(len(block)))
    if not blocks:
        return _fit_curves(fit, {}, left, alpha, task)

    errors = replace(fit.errors, terms=len(kept), sandwiches=())
    spread = errors.at(fit.frame.points, task)
    if fit.errors.sandwiches:
        turned = functions[np.ix_(kept, kept)]
        model = Linearized(terms=np.arange(len(kept)), functions=turned, x=left[kept], target=fit.own.stretched)
        spread = errors.robust(fit.frame, [model], fit.own, task)[1]
    scales, dof = np.ones((2, len(left)))
    scales[kept], dof[kept] = spread.scales[0, :-1], np.minimum(spread.dof[0, :-1], NORMAL_DOF)
    gains = (functions @ heights) ** 2
    curved = [
        name
        for name, block in blocks.items()
        if fdtrc(len(block), dof[block].min(), (gains / scales)[block].mean()) < alpha / len(blocks)
        and gains[block].sum() > NOTABLE_GAIN * (fit.own.pearson**2).sum()
    ]
    return heights, factor.forward(np.eye(len(left))).T * np.sqrt(scales[kept].mean()), curved


def fitted_curves(fit: Fit) -> Iterator[tuple[str, Floats, Floats]]:
    """For each curved variable: its name, values over most of its range, and their effect against the median's."""
    terms, X = fit.frame.terms, fit.frame.sample.X
    for column, variable in enumerate(terms.variables):
        if variable.is_curved:
            grid = np.repeat(X[:1], CURVE_POINTS + 1, axis=0)
            low, median, high = np.quantile(X[:, column], [0.005, 0.5, 0.995])
            grid[:, column] = [median, *np.linspace(low, high, CURVE_POINTS)]
            own = [j for j, term in enumerate(terms.items) if term.column == column]
            effect = np.nan_to_num(fit.coefficients[0] / np.diag(terms.to_original))[own] @ terms.design(grid)[own]
            yield variable.name, grid[1:, column], effect[1:] - effect[0]
