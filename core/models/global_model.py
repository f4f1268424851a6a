"""Global regression as a model of its own."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..data.checks import MAX_TERMS
from ..data.frame import Frame
from ..data.sample import Sample
from ..data.settings import Settings
from ..families import FAMILIES
from ..results.advice import fit_notes, fit_warnings
from ..results.fit import Estimates, Fit, assemble
from ..solvers.baseline import Baseline
from ..support.arrays import Floats
from ..support.linalg import dot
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
            outside=model.frame.outside(design),
        )

    def null_maxima(self, noise: Noise, task: Task) -> Floats:
        return np.zeros((noise.draws, len(self.baseline.beta)))  # it has no local terms


def global_regression(sample: Sample, settings: Settings, task: Task) -> Fit:
    frame = Frame.of(sample, settings, MAX_TERMS)
    baseline = Baseline.of(frame, FAMILIES[settings.family]).suited(settings.dispersion)
    task.report(0.5)
    surfaces = Constant(baseline)
    estimates = surfaces.estimate(frame.points, frame.design, task)
    fit = assemble("global", settings, baseline, baseline.family, surfaces, estimates, (math.inf,) * len(frame.terms))
    return replace(fit, notes=tuple(fit_notes(fit)), warnings=tuple(fit_warnings(fit, estimates)))
