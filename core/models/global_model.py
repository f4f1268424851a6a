"""Global regression as a model of its own."""

import math
from dataclasses import replace

from ..data.checks import MAX_TERMS
from ..data.frame import Frame
from ..data.sample import Sample
from ..data.settings import Settings
from ..results.advice import fit_notes, fit_warnings
from ..results.fit import Fit
from ..solvers.baseline import Baseline
from ..support.task import Task
from .assembly import assemble
from .constant import Constant
from .resistance import resisted_globally


def global_regression(sample: Sample, settings: Settings, task: Task) -> Fit:
    frame = Frame.of(sample, settings, MAX_TERMS)
    if settings.resist_outliers:
        frame = resisted_globally(frame, task.part(0, 0.4))
    baseline = Baseline.of(frame, sample.family(settings.family)).suited(settings.dispersion)
    task.report(0.5)
    surfaces = Constant(baseline)
    estimates = surfaces.estimate(frame.points, frame.predictors, task)
    fit = assemble(
        "global",
        settings,
        baseline,
        baseline.family,
        surfaces,
        estimates,
        (math.inf,) * len(frame.terms),
        task.part(0.5, 1),
    )
    return replace(fit, notes=tuple(fit_notes(fit)), warnings=tuple(fit_warnings(fit, estimates)))
