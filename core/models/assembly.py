"""From a model's estimates at its own rows to the record of its fit."""

from dataclasses import replace

import numpy as np

from ..data.frame import Frame
from ..data.response import weighted
from ..data.settings import Settings
from ..families import Family
from ..results.errors import Errors, Spread
from ..results.fit import ISOLATED, Estimates, Fit, Surfaces
from ..results.linearized import Residuals
from ..results.panel_fit import as_panel
from ..results.sandwich import LEAST_LEFT
from ..solvers.baseline import Baseline
from ..solvers.summary import FULL_LEVERAGE, Summary, summarize
from ..support.arrays import Floats, Mask
from ..support.messages import Message, raised
from ..support.task import Task
from .constant import Constant
from .resistance import local_variance_factors, variance_factor

MOST_LEVERAGE = 0.7


def assemble(
    kind: str,
    settings: Settings,
    baseline: Baseline,
    family: Family,
    surfaces: Surfaces,
    estimates: Estimates,
    bandwidths: tuple[float, ...],
    task: Task,
) -> Fit:
    frame = baseline.frame
    if family != baseline.family:
        baseline = Baseline.of(frame, family)
    estimates = _with_levels(frame, estimates)
    mean = family.mean(estimates.link + frame.response.offset)
    influence = np.minimum(estimates.leverage * frame.response.working_weight(family, mean), 1.0)
    # n - 2 tr S + tr S'S, where each row of S has the variance of a fitted value as its square.
    dof = len(frame) - 2 * influence.sum() + weighted(estimates.link_variances, frame.response.weight).sum()
    summary = summarize(
        family,
        frame.response,
        mean,
        influence,
        null_deviance=baseline.summary.null_deviance,
        fallback=baseline.held_out,
        dof=float(dof) if family.least_squares and kind == "gwr" else None,
    )
    # Deviances compare only at one overdispersion, but the global model's likelihood deserves its own.
    rival = baseline.with_own_overdispersion()
    if kind != "global" and not family.overdispersion:  # the global model may need one where the local does not
        rival = rival.suited(settings.dispersion)
    shift = rival.family.saturated(frame.response) - family.saturated(frame.response)
    criteria = {name: getattr(rival.summary, name) + shift for name in ("aic", "aicc", "bic")}
    own = _residuals(frame, family, estimates)
    errors, spread = _errors(settings, frame, family, summary, surfaces, estimates, own, task.part(0, 0.9))
    constant = Constant(rival)
    overall = _with_levels(frame, constant.estimate(frame.points, frame.predictors, task))
    overall_spread = spread
    if kind != "global":
        left, part = _residuals(frame, rival.family, overall), task.part(0.9, 1)
        overall_spread = _errors(settings, frame, rival.family, rival.summary, constant, overall, left, part)[1]
    separating = tuple(frame.terms.names[j] for j in np.flatnonzero(baseline.separated & np.isinf(bandwidths)))
    flags = raised([*estimates.flags(frame.terms.names), (ISOLATED, _isolated(frame, influence))])
    flags += [
        (Message("{field} is penalized: it separates the outcomes", field=name), np.ones(len(frame), bool))
        for name in separating
    ]
    fit = Fit(
        kind=kind,
        settings=settings,
        family=family,
        bandwidths=bandwidths,
        coefficients=frame.restore(estimates.coefficients),
        standard_errors=frame.restore(spread.standard_errors(estimates.variances)),
        dof=(frame.restore(spread.dof) if len(spread.dof) > 1 else spread.dof)[:, :-1],
        link=frame.restore(estimates.link),
        link_variances=frame.restore(estimates.link_variances),
        fitted=frame.restore(mean),
        influence=frame.restore(influence),
        radii=frame.restore(estimates.radii),
        flags=[(reason, frame.restore(rows)) for reason, rows in flags],
        summary=summary,
        global_summary=replace(
            rival.summary,
            deviance=baseline.summary.deviance,
            null_deviance=summary.null_deviance,
            cv=baseline.summary.cv,
            null_cv=summary.null_cv,
            **criteria,
        ),
        global_coefficients=rival.coefficients,
        global_standard_errors=overall_spread.standard_errors(overall.variances[:1])[0],
        frame=frame,
        surfaces=surfaces,
        own=own,
        errors=errors,
        global_family=rival.family,
        separating=separating,
        interpolated=int(np.isfinite(estimates.gaps).sum()),
        largest_gap=round(float(np.nanmax(estimates.gaps, initial=0.0)), 4),
    )
    return as_panel(fit, frame.panel) if frame.panel else fit


def _with_levels(frame: Frame, estimates: Estimates) -> Estimates:
    """With what the level of its site adds to each row's leverage and variance."""
    if not frame.panel:
        return estimates
    added = frame.panel.level_variances
    return replace(estimates, leverage=estimates.leverage + added, link_variances=estimates.link_variances + added)


def _isolated(frame: Frame, influence: Floats) -> Mask:
    """For lack of neighbors, and not of other rows at its site."""
    absorbed = 0.0 if frame.response.absorbed is None else frame.response.absorbed
    return (influence >= FULL_LEVERAGE) & (absorbed < FULL_LEVERAGE)


def _errors(
    settings: Settings,
    frame: Frame,
    family: Family,
    summary: Summary,
    surfaces: Surfaces,
    estimates: Estimates,
    residuals: Residuals,
    task: Task,
) -> tuple[Errors, Spread]:
    """And the spread at the model's own rows."""
    classic = Errors.classic(frame, family, summary, variance_factor(frame.response.resistance))
    if settings.errors == "classic" or np.isnan(summary.dof):
        return classic, classic.at(frame.points, task)
    models = surfaces.linearized(estimates, residuals, task.part(0, 0.1))
    return classic.robust(frame, models, residuals, task.part(0.1, 1))


def _residuals(frame: Frame, family: Family, estimates: Estimates) -> Residuals:
    mean = family.mean(estimates.link + frame.response.offset)
    weight, pearson = frame.response.working_weight(family, mean), frame.response.pearson(family, mean)
    left = 1 - weight * (2 * estimates.leverage - estimates.link_variances)
    pearson = pearson * local_variance_factors(frame.response.resistance) ** 0.5
    stretched = pearson / np.sqrt(np.maximum(left, LEAST_LEFT))
    if not frame.panel:
        return Residuals(np.sqrt(weight), pearson, stretched, stretched)
    # A site's score loses nothing to its level, but much to the slopes of a window with few sites (as in a jackknife).
    leverage = (frame.panel.sums(weight * estimates.leverage) - 1) / max(len(frame.terms.local) - 1, 1)
    clustered, within = pearson / (1 - leverage.clip(0, MOST_LEVERAGE)), (1 - frame.level_count / len(frame)) ** 0.5
    return Residuals(np.sqrt(weight), pearson, stretched, clustered, within, frame.response.design_effect)
