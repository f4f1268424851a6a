"""The surfaces of a global model."""

from dataclasses import dataclass

import numpy as np

from ..results.fit import FAR_OUTSIDE, Estimates
from ..results.linearized import Linearized, Reaction, Residuals
from ..solvers.baseline import Baseline
from ..support.arrays import Floats, Indices
from ..support.linalg import Factor, dot, product
from ..support.noise import Noise
from ..support.task import Task


@dataclass(frozen=True)
class Constant:
    """The same coefficients everywhere."""

    baseline: Baseline

    def estimate(self, points: Floats, design: Floats | None, task: Task) -> Estimates:
        model, units = self.baseline, self.baseline.frame.terms.to_original
        shape = (len(points), len(units))
        design = np.zeros(shape[::-1]) if design is None else design
        variances = model.variances(design)
        return Estimates(
            coefficients=np.broadcast_to(model.coefficients, shape),
            variances=np.broadcast_to(model.variances(units.T), shape),
            link=dot(model.beta, design),
            link_variances=variances,
            leverage=variances,
            radii=np.full(len(points), np.inf),
            unconverged=np.full(len(points), not model.converged),
            outside=model.frame.outside(design, FAR_OUTSIDE),
        )

    def null_maxima(self, noise: Noise, task: Task) -> Floats:
        return np.zeros((noise.draws, len(self.baseline.beta)))  # it has no local terms

    def linearized(self, estimates: Estimates, residuals: Residuals, task: Task) -> list[Linearized]:
        frame = self.baseline.frame
        terms, x = np.arange(len(frame.terms)), frame.design * residuals.root
        target = residuals.pearson / residuals.within
        return [Linearized(terms=terms, functions=frame.terms.to_original, x=x, target=target)]

    def respond(self, values: Floats, weight: Floats, rows: Indices, task: Task) -> Reaction:
        design = self.baseline.frame.design
        beta = product(Factor.of(product(design * weight, design.T)).inverse(), product(design * weight, values.T))
        return Reaction(values - product(beta.T, design), np.zeros((len(rows), 0, len(values))), design[:0])
