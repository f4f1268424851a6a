"""The error model: what is assumed of the noise, and so how sure an estimate is."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ..data.frame import Frame
from ..families import Family
from ..solvers.summary import Summary
from ..support.arrays import Floats
from ..support.task import Task
from .linearized import Linearized, Residuals
from .sandwich import Sandwich, WindowNoise

NORMAL_DOF = 1e9
"""t is the normal distribution from here on."""


@dataclass(frozen=True)
class Spread:
    """What turns variances under unit noise into tests.

    Both are (places, the terms and last the linear predictor). A single row stands for all.
    """

    scales: Floats
    dof: Floats

    def standard_errors(self, variances: Floats) -> Floats:
        return np.sqrt(variances * self.scales[:, :-1])


@dataclass(frozen=True)
class Errors:
    """Without sandwiches it is classic: independent noise whose variance is the scale times the family's V."""

    family: Family
    terms: int
    scale: float
    dof: float
    """Behind the scale; infinite if that is known."""
    is_settled: bool
    """Whether the mean settles the variance, as it does for an unweighted yes or no."""
    sandwiches: tuple[Sandwich, ...] = ()

    @classmethod
    def classic(cls, frame: Frame, family: Family, summary: Summary, factor: float) -> "Errors":
        """`factor` is for what the estimator loses against the likelihood's own."""
        scale, dof = (summary.dispersion * factor, summary.dof) if family.has_scale else (1.0, np.inf)
        return cls(family, len(frame.terms), scale, dof, family.is_binary and frame.response.weight is None)

    def robust(
        self, frame: Frame, models: list[Linearized], residuals: Residuals, task: Task
    ) -> tuple["Errors", Spread]:
        """And the spread at the model's own rows. The first of the models has the intercept."""
        found = [Sandwich.of(frame, model, residuals, task.step(i, len(models))) for i, model in enumerate(models)]
        errors = replace(self, sandwiches=tuple(sandwich for sandwich, _ in found))
        return errors, errors._spread([noise for _, noise in found])

    def at(self, points: Floats, task: Task) -> Spread:
        count = len(self.sandwiches)
        return self._spread([each.at(points, task.step(i, count)) for i, each in enumerate(self.sandwiches)])

    def _spread(self, found: list[WindowNoise]) -> Spread:
        shape = (max((len(noise.dof) for noise in found), default=1), self.terms + 1)
        scales, dof = np.full(shape, self.scale), np.full(shape, self.dof)
        for sandwich, noise in list(zip(self.sandwiches, found, strict=True))[::-1]:
            columns = [*sandwich.model.terms, self.terms]
            if self.is_settled:
                scales[:, columns] = noise.clustering
            else:
                scales[:, columns] = np.maximum(noise.variance * noise.clustering, 0 if self.family.has_scale else 1)
                dof[:, columns] = noise.dof
        return Spread(scales, dof)


def critical_t(tail: Floats | float, dof: Floats | float) -> Floats:
    """The t that is exceeded with this chance."""
    return -np.where(np.less(dof, NORMAL_DOF), stdtrit(np.minimum(dof, NORMAL_DOF), tail), ndtri(tail))


def p_values(t: Floats, dof: Floats | float) -> Floats:
    """Two-sided."""
    return 2 * (ndtr(-np.abs(t)) if np.isinf(dof).all() else stdtr(np.minimum(dof, NORMAL_DOF), -np.abs(t)))
