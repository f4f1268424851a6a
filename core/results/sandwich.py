"""The variance of a local regression under noise that is unequal, heavy-tailed and correlated. See docs/methods.md."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import polygamma

from ..data.frame import Frame
from ..data.layout import View
from ..spatial.kernels import ROUGH_TAIL
from ..spatial.survey import Survey
from ..spatial.tiles import Tile, gather
from ..spatial.windows import Found
from ..support.arrays import TINY, Floats
from ..support.linalg import dot
from ..support.task import Task
from .correlogram import correlated, correlated_sites
from .linearized import Linearized, Moments, Residuals, regress

MOST_BORROWED = 50
"""However alike the windows' noise is, the others lend a window no more degrees of freedom than this."""
ALLOWED_GAP = 0.01
"""Of an interpolated variance, as a share of the exact one."""
LEAST_LEFT = 0.02
"""A fit is taken to leave at least this share of the noise in its residuals."""


@dataclass(frozen=True)
class WindowNoise:
    """(places, the model's functions and last the window's level)."""

    variance: Floats
    clustering: Floats
    """What correlation multiplies the variance by: the rows over their effective number."""
    dof: Floats


@dataclass(frozen=True)
class Sandwich:
    view: View
    model: Linearized
    cluster_rows: float
    """The rows of a typical cluster, which share one degree of freedom."""
    plain: Moments
    """Summed with the weights."""
    squared: Moments
    """Summed with their squares."""
    typical: Floats | float = 0.0
    borrowed: Floats | float = 0.0
    """The degrees of freedom with which the typical variance enters each window's."""

    @classmethod
    def of(cls, frame: Frame, model: Linearized, residuals: Residuals, task: Task) -> tuple["Sandwich", WindowNoise]:
        """And what it finds at the model's own rows."""
        view, values = model.view or View(frame), np.vstack([model.x, model.target])
        noise = view.inward(residuals.clustered)
        if frame.panel and frame.periods is None:
            around = correlated_sites(frame.points, frame.panel, model, noise)
        else:
            around = correlated(view.layout, model, task.part(0, 0.2))
        around = np.vstack([around, np.zeros(len(frame))])
        own_noise = noise * frame.cluster_sums(values * noise)
        cluster_rows = float(frame.cluster_sums(np.ones(len(frame))).mean())
        alone = cls(view, model, cluster_rows, Moments(values), Moments(values, (around, own_noise)))
        own = alone._unpooled(None, task.part(0.2, 1))
        # Windows borrow from each other as far as their variances differ by no more than chance (Smyth 2004).
        some = slice(None, None, len(own.dof) // 5000 + 1)
        least = 1e-6 * np.median(own.variance[some], axis=0)  # a window that fits exactly has only rounding left
        excess = np.log(own.variance[some].clip(least)).var(0) - polygamma(1, own.dof[some, 0] / 2).mean()
        borrowed = 2 / np.maximum(excess, 2 / MOST_BORROWED) / residuals.design_effect
        pooled = replace(alone, typical=own.variance.mean(0), borrowed=borrowed)
        found = pooled._pool(own)
        return pooled, WindowNoise(*map(view.outward, vars(found).values()))

    def at(self, points: Floats, task: Task) -> WindowNoise:
        return self._pool(self._unpooled(self.view.points(points), task))

    def _pool(self, own: WindowNoise) -> WindowNoise:
        dof = own.dof + self.borrowed
        variance = (own.dof * own.variance + self.borrowed * self.typical) / dof
        dof = np.minimum(dof, len(self.view.layout) / self.cluster_rows - len(self.model.x)) / own.clustering
        return WindowNoise(variance, own.clustering, np.maximum(dof, 1.0))

    def _unpooled(self, points: Floats | None, task: Task) -> WindowNoise:
        if np.isinf(self.model.bandwidth):
            return WindowNoise(**self._solve(self.plain.totals(), self.squared.totals()))

        def of_windows(batch: list[Tile]) -> Found:
            return {"plain": gather(batch, self.plain)[:, 0].T, "squared": gather(batch, self.squared, 2)[:, 0].T}

        def solved(found: Found) -> Found:
            return self._solve(found["plain"].T, found["squared"].T)

        def gap(*pair: Found) -> float:
            first, second = map(solved, pair)
            return float(max(np.abs(first[name] / values - 1).max() for name, values in second.items()))

        windows, numbers = self.view.layout.windows, 4 * self.plain.size**2
        survey = Survey(
            windows,
            self.model.bandwidth,
            of_windows,
            lambda _, found: solved(found),
            gap,
            ALLOWED_GAP,
            points,
            numbers=numbers,
            tail=windows.tail(ROUGH_TAIL),
        )
        return WindowNoise(**survey.run(task))

    def _solve(self, plain: Floats, squared: Floats) -> Found:
        (factor, contrast), weight, weight2 = regress(self.plain.square(plain)), plain[-1] + TINY, squared[-1] + TINY
        inverse = np.ascontiguousarray(factor.inverse().transpose(2, 0, 1))
        unit, around, own = (self.squared.square(squared, part) for part in range(3))
        # A function weighs a row by w·(through · x). The level does so by w times the first column.
        through = np.concatenate([self.model.functions @ inverse, np.zeros_like(inverse[:, :1])], axis=1)
        through[:, -1, 0] = 1.0

        def variance(middle: Floats) -> Floats:
            return ((through @ np.ascontiguousarray(middle[:-1, :-1].transpose(2, 0, 1))) * through).sum(2)

        # This takes Σw³ from a straight line through 1/Σw and 1/Σw², which is exact for a bisquare or a Gaussian.
        ratio = weight2 / weight
        absorbed = (2 / (2 - ratio) - ratio) * np.einsum("kij,ijk->k", inverse, unit[:-1, :-1])
        left = np.maximum(1 - absorbed / weight2, LEAST_LEFT)
        whole_window = dot(contrast, dot(contrast[:, None], unit)) / (weight2 * left)
        classic = np.maximum(variance(unit), TINY)
        return {
            "variance": np.maximum(variance(own) / classic, whole_window[:, None]).clip(1e-100),
            "clustering": 1 + self.model.caution * np.maximum(variance(around) / classic, 0.0),
            "dof": np.maximum(weight * left / self.cluster_rows, 1.0)[:, None],
        }
