"""What one fit says of every candidate, in it or not: has it an effect, and does that vary?

The candidate and the dependent field are each cleared of the other terms, and one is regressed on the other, as a
whole and by region. That takes one pass over the windows for all the candidates together.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from ...data.frame import Frame
from ...results.correlogram import correlated
from ...results.fit import Fit
from ...results.linearized import FILTERED_CAUTION, Linearized
from ...results.regions import FEWEST_ROWS, regional_p_value
from ...spatial.neighborhoods import halving_bounds
from ...support.arrays import TINY, Floats, Indices
from ...support.linalg import Factor, dot, product
from ...support.task import Task

REGIONS = (4, 16, 64, 256, 1024)
ABSORBED = 1e-6
"""A term adds nothing if the others leave less than this share of its variance."""
MOST_LEVERAGE = 0.9


@dataclass(frozen=True)
class Evidence:
    overall: float
    """The p-value of an effect that is the same everywhere."""
    variation: float
    """That of its differing between regions; 1 for a field that must be global."""
    gain: float
    """Roughly the fall in AICc that it brings. It ranks fields whose p-values are all as good as zero."""

    @property
    def effect(self) -> float:
        """The p-value of any effect, also one that averages zero."""
        return min(2 * self.overall, 2 * self.variation, 1.0)


def weigh(every: Frame, fit: Fit, used: list[int], task: Task) -> list[Evidence]:
    """For each variable of `every`, of which the fit has the `used` ones."""
    terms, own, root = every.terms, fit.frame.terms, fit.own.root
    columns = np.array([-1, *(term.column for term in terms.items[1:])])
    fitted, spare = np.flatnonzero(np.isin(columns, [-1, *used])), np.flatnonzero(~np.isin(columns, [-1, *used]))
    reaction = fit.surfaces.respond(every.design[spare], root**2, np.zeros(0, int), task.part(0, 0.5))
    left, slopes = np.zeros((2, *every.design.shape))
    units = np.diag(own.to_original)[:, None]
    left[np.append(spare, fitted[own.globals])] = reaction.left * root
    left[fitted[own.local]] = reaction.unexplained * units[own.local] * root
    slopes[fitted] = np.nan_to_num(fit.coefficients[every.order].T / units)
    floor, found = ABSORBED * (root**2).sum(), []
    for column, variable in enumerate(terms.variables):
        block = np.flatnonzero(columns == column)
        x = _cleared(left[block], left[np.setdiff1d(fitted[own.globals], block)], floor)
        target = dot(x, slopes[block]) + fit.own.stretched
        part = task.part(0.5, 1).step(column, len(terms.variables))
        found.append(_tested(every, x, target, floor, part, may_vary=not variable.is_global))
    return found


def _cleared(values: Floats, others: Floats, floor: float) -> Floats:
    if not len(others):
        return values
    return values - product(Factor.of(product(others, others.T), floor).solve(product(others, values.T)).T, others)


def _tested(frame: Frame, x: Floats, target: Floats, floor: float, task: Task, *, may_vary: bool) -> Evidence:
    factor = Factor.of(product(x, x.T), floor)
    x = factor.forward(x)[~factor.dropped]  # now orthonormal
    if not len(x):
        return Evidence(1.0, 1.0, 0.0)
    n, slopes = len(frame), dot(x.T, target[:, None])
    residuals = target - dot(x, slopes[:, None])
    noise = float(np.mean(residuals**2)) + TINY
    model = Linearized(terms=np.arange(len(x)), functions=np.eye(len(x)), x=x, target=target)
    clustering = 1 + FILTERED_CAUTION * np.maximum((x * correlated(frame, model, task)).sum(1), 0.0)
    scores = x * residuals / (1 - dot(x, x).clip(0, MOST_LEVERAGE))
    variances = np.maximum((scores * frame.cluster_sums(scores)).sum(1), noise) * clustering
    dof = (frame.level_count or n) / clustering.max()
    overall = float(fdtrc(len(x), dof, np.mean(slopes**2 / variances)))
    gains = [(slopes**2).sum() - 2 * len(x) * noise]
    if not may_vary:
        return Evidence(overall, 1.0, gains[0] / np.mean(target**2))
    finest = 2 ** int(np.log2(max(n / FEWEST_ROWS, 1)))
    counts = tuple(sorted({min(count, finest) for count in REGIONS} - {1}))
    gains += [_regional_gain(x[0], target, count, noise) for count in counts]
    rows: Indices = np.arange(n)
    variation = regional_p_value(frame, model, rows, target, np.zeros((n, 0)), task, counts)
    return Evidence(overall, variation, max(gains) / np.mean(target**2))


def _regional_gain(x: Floats, target: Floats, count: int, noise: float) -> float:
    starts = halving_bounds(len(x), -(-len(x) // count))[:-1]
    information, total = np.add.reduceat([x * x, x * target], starts, 1)
    return float((total**2 / (information + TINY)).sum() - 2 * len(starts) * noise)
