"""Tests of what a global regression assumes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from ..support.arrays import Floats
from ..support.linalg import Factor, product
from ..support.messages import Message
from ..support.task import Task
from .fit import Fit
from .moran import Moran, residual_moran

HIGH_VIF = 7.5
HIGH_CORRELATION = 0.8


@dataclass(frozen=True)
class Test:
    statistic: float
    p: float


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    overall: Test | None
    """F for a family with a scale, and the likelihood ratio for the others; None without any field."""
    vif: Floats
    correlations: Floats
    moran: Moran
    normality: Test | None
    """Jarque-Bera, for a continuous model."""
    equal_variance: Test | None
    """Breusch-Pagan in Koenker's form, on Pearson residuals."""

    def is_unequal(self, alpha: float) -> bool:
        return self.equal_variance is not None and self.equal_variance.p < alpha


def check_assumptions(fit: Fit, task: Task) -> Assumptions:
    frame, summary, family = fit.frame, fit.summary, fit.family
    slopes = len(fit.names) - 1
    gain, pearson = summary.null_deviance - summary.deviance, frame.response.pearson(family, fit.fitted[frame.order])
    pearson = pearson / fit.sampling_root
    normality, clusters = None, residual_moran(fit, task)
    if family.least_squares:
        from scipy.stats import jarque_bera  # it takes half a second to import, which only this needs

        normality = Test(*map(float, jarque_bera(pearson)))
    if not slopes:
        none = np.zeros(0)
        return Assumptions(
            overall=None, vif=none, correlations=none[:, None], moran=clusters, normality=normality, equal_variance=None
        )
    f = gain / slopes / fit.errors.scale
    overall = Test(f, float(fdtrc(slopes, summary.dof, f))) if family.has_scale else _chi_squared(gain, slopes)
    squares = pearson**2 - (pearson**2).mean()
    explained = Factor.of(product(frame.design, frame.design.T)).forward((frame.design * squares).sum(1))
    correlations = np.atleast_2d(np.corrcoef(frame.design[1:]))
    return Assumptions(
        overall=overall,
        vif=np.diag(np.linalg.inv(correlations)),
        correlations=correlations,
        moran=clusters,
        normality=normality,
        equal_variance=_chi_squared((explained**2).sum() / max(squares.var(), 1e-300), slopes),
    )


def verdicts(fit: Fit, found: Assumptions, alpha: float) -> Iterator[Message]:
    """In plain words, each assumption that fails."""
    names, robust = fit.names[1:], fit.settings.errors == "robust"
    # The parts of one curve are alike by nature.
    straight = np.array([not fit.frame.terms.is_curved(j) for j in range(1, len(fit.names))], bool)
    if inflated := [names[j] for j in np.flatnonzero((found.vif > HIGH_VIF) & straight)]:
        yield Message(
            "The VIF is above {limit} for {fields}: other fields carry nearly the same information. Leave one out.",
            limit=HIGH_VIF,
            fields=inflated,
        )
    for i, j in np.argwhere(np.triu((np.abs(found.correlations) > HIGH_CORRELATION) & straight & straight[:, None], 1)):
        yield Message(
            "{first} and {second} are strongly correlated (r = {r:.2f}), so their effects are hard to tell apart.",
            first=names[i],
            second=names[j],
            r=found.correlations[i, j],
        )
    if found.normality and found.normality.p < alpha and not fit.settings.resist_outliers:
        yield Message(
            "The residuals are not normal. Look for outliers, resist them (RESIST_OUTLIERS), or if {field} is a "
            "skewed amount, model its logarithm (LOG_FIELDS).",
            field=fit.frame.sample.dependent,
        )
    if robust and found.is_unequal(alpha):
        yield Message("The residuals do not have equal variance. The robust standard errors allow for that.")
    elif found.is_unequal(alpha):
        yield Message(
            "The residuals do not have equal variance, so the standard errors and p-values may mislead. "
            "Relationships that vary from place to place are one cause."
        )
    if robust and found.moran.clustered(alpha):
        yield Message(
            "The residuals are not independent: they cluster in space (Moran's I = {moran:.3f}). The robust standard "
            "errors allow for that, but not for a missing variable that goes with one of the fields.",
            moran=found.moran.value,
        )
    elif found.moran.clustered(alpha):
        yield Message(
            "The residuals are not independent: they cluster in space (Moran's I = {moran:.3f}), so the p-values "
            "are too small.",
            moran=found.moran.value,
        )


def _chi_squared(statistic: float, dof: int) -> Test:
    return Test(float(statistic), float(chdtrc(dof, max(statistic, 0.0))))
