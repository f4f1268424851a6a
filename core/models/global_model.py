"""Global regression as a model of its own, with tests of its assumptions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, stdtr

from ..data.checks import MAX_TERMS
from ..data.frame import Frame
from ..data.sample import Sample
from ..data.settings import Settings
from ..families.base import FAMILIES, Dispersion
from ..results.advice import fit_notes, fit_warnings
from ..results.fit import Estimates, Fit, assemble
from ..results.moran import Moran, moran
from ..solvers.baseline import Baseline
from ..support.arrays import Floats
from ..support.linalg import Factor, dot, product
from ..support.messages import Message
from ..support.noise import Noise
from ..support.task import Task

HIGH_VIF = 7.5
HIGH_CORRELATION = 0.8


@dataclass(frozen=True)
class Constant:
    """The same coefficients everywhere."""

    baseline: Baseline

    def estimate(self, points: Floats, design: Floats | None, task: Task) -> Estimates:
        model, units = self.baseline, self.baseline.frame.terms.to_original
        shape = (len(points), len(units))
        design = np.zeros(shape[::-1]) if design is None else design
        variances = dot(product(design.T, model.inverse).T, design)
        return Estimates(
            coefficients=np.broadcast_to(model.coefficients, shape),
            variances=np.broadcast_to(((units @ model.inverse) * units).sum(1), shape),
            link=dot(model.beta, design),
            link_variances=variances,
            leverage=variances,
            radii=np.full(len(points), np.inf),
            outside=model.frame.outside(design),
        )

    def null_maxima(self, noise: Noise, task: Task) -> Floats:
        return np.zeros((noise.draws, len(self.baseline.beta)))  # it has no local terms


def global_regression(sample: Sample, settings: Settings, task: Task) -> Fit:
    frame = Frame.of(sample, settings, MAX_TERMS)
    baseline = Baseline.of(frame, FAMILIES[settings.family])
    task.report(0.5)
    if settings.family == "poisson":
        family = Dispersion.of(frame.sample.y, baseline.mean).family(settings.dispersion)
        if family.alpha:
            baseline = Baseline.of(frame, family).with_own_alpha()
    model = Constant(baseline)
    estimates = model.estimate(frame.points, frame.design, task)
    fit = assemble("global", settings, baseline, baseline.family, model, estimates, (math.inf,) * len(frame.terms))
    return replace(fit, notes=tuple(fit_notes(fit)), warnings=tuple(fit_warnings(fit, estimates)))


@dataclass(frozen=True)
class Test:
    statistic: float
    p: float


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    p_values: Floats
    overall: Test
    """F for a continuous model, and the likelihood ratio for the others."""
    vif: Floats
    correlations: Floats
    moran: Moran
    normality: Test | None
    """Jarque-Bera, for a continuous model."""
    equal_variance: Test
    """Breusch-Pagan in Koenker's form, on Pearson residuals."""


def check_assumptions(fit: Fit, task: Task) -> Assumptions:
    frame, summary, family = fit.frame, fit.summary, fit.family
    n, slopes = len(frame), len(fit.names) - 1
    t = -np.abs(fit.global_coefficients / fit.global_standard_errors)
    gain = summary.null_deviance - summary.deviance
    mean = fit.fitted[frame.order]
    pearson = family.slope(frame.sample.y, mean) / np.sqrt(family.weight(mean))
    if family.linear:
        f = gain / slopes / summary.sigma2
        overall = Test(f, float(fdtrc(slopes, summary.dof, f)))
        z = pearson / pearson.std()
        normality = _chi_squared(n / 6 * ((z**3).mean() ** 2 + ((z**4).mean() - 3) ** 2 / 4), 2)
    else:
        overall, normality = _chi_squared(gain, slopes), None
    squares = pearson**2 - (pearson**2).mean()
    explained = Factor.of(product(frame.design, frame.design.T)).forward((frame.design * squares).sum(1))
    correlations = np.atleast_2d(np.corrcoef(frame.design[1:]))
    return Assumptions(
        p_values=2 * (stdtr(summary.dof, t) if family.linear else ndtr(t)),
        overall=overall,
        vif=np.diag(np.linalg.inv(correlations)),
        correlations=correlations,
        moran=moran(frame, fit.deviance_residuals, fit.settings.seed, task),
        normality=normality,
        equal_variance=_chi_squared((explained**2).sum() / max(squares.var(), 1e-300), slopes),
    )


def verdicts(fit: Fit, found: Assumptions, alpha: float) -> Iterator[Message]:
    """In plain words, each assumption that fails."""
    names = fit.names[1:]
    if inflated := [name for name, vif in zip(names, found.vif, strict=True) if vif > HIGH_VIF]:
        yield Message(
            "The VIF is above {limit} for {fields}: other fields carry nearly the same information. Leave one out.",
            limit=HIGH_VIF,
            fields=inflated,
        )
    for i, j in np.argwhere(np.triu(np.abs(found.correlations) > HIGH_CORRELATION, 1)):
        yield Message(
            "{first} and {second} are strongly correlated (r = {r:.2f}), so their effects are hard to tell apart.",
            first=names[i],
            second=names[j],
            r=found.correlations[i, j],
        )
    if found.normality and found.normality.p < alpha:
        yield Message(
            "The residuals are not normal. Look for outliers, or model the logarithm of {field}.",
            field=fit.frame.sample.dependent,
        )
    if found.equal_variance.p < alpha:
        yield Message(
            "The residuals do not have equal variance, so the standard errors and p-values may mislead. "
            "Relationships that vary from place to place are one cause."
        )
    if found.moran.clustered(alpha):
        yield Message(
            "The residuals are not independent: they cluster in space (Moran's I = {moran:.3f}), so the p-values "
            "are too small.",
            moran=found.moran.value,
        )


def _chi_squared(statistic: float, dof: int) -> Test:
    return Test(float(statistic), float(chdtrc(dof, max(statistic, 0.0))))
