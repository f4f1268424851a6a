"""From a model's estimates at its own rows to the record of its fit."""

from dataclasses import replace

import numpy as np

from ..data.frame import Frame
from ..data.settings import Settings
from ..families import Family
from ..results.errors import Errors, Spread
from ..results.fit import ISOLATED, Estimates, Fit, Surfaces
from ..results.linearized import Residuals
from ..results.sandwich import LEAST_LEFT
from ..solvers.baseline import Baseline
from ..solvers.summary import FULL_LEVERAGE, Summary, summarize
from ..support.messages import Message, raised
from ..support.task import Task
from .constant import Constant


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
    mean = family.mean(estimates.link + frame.response.offset)
    influence = np.minimum(estimates.leverage * frame.response.working_weight(family, mean), 1.0)
    # n - 2 tr S + tr S'S, where each row of S has the variance of a fitted value as its square.
    dof = len(frame) - 2 * influence.sum() + estimates.link_variances.sum()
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
    shift = rival.family.saturated(frame.response.y) - family.saturated(frame.response.y)
    criteria = {name: getattr(rival.summary, name) + shift for name in ("aic", "aicc", "bic")}
    errors, spread = _errors(settings, frame, family, summary, surfaces, estimates, task.part(0, 0.9))
    constant = Constant(rival)
    overall = constant.estimate(frame.points, frame.design, task)
    overall_spread = spread
    if kind != "global":
        overall_spread = _errors(settings, frame, rival.family, rival.summary, constant, overall, task.part(0.9, 1))[1]
    separating = tuple(frame.terms.names[j] for j in np.flatnonzero(baseline.separated & np.isinf(bandwidths)))
    flags = raised([*estimates.flags(frame.terms.names), (ISOLATED, influence >= FULL_LEVERAGE)])
    flags += [
        (Message("{field} is penalized: it separates the outcomes", field=name), np.ones(len(frame), bool))
        for name in separating
    ]
    return Fit(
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
            **criteria,
        ),
        global_coefficients=rival.coefficients,
        global_standard_errors=overall_spread.standard_errors(overall.variances[:1])[0],
        frame=frame,
        surfaces=surfaces,
        own=_residuals(frame, family, estimates),
        errors=errors,
        global_family=rival.family,
        separating=separating,
    )


def _errors(
    settings: Settings,
    frame: Frame,
    family: Family,
    summary: Summary,
    surfaces: Surfaces,
    estimates: Estimates,
    task: Task,
) -> tuple[Errors, Spread]:
    """And the spread at the model's own rows."""
    classic = Errors.classic(family, summary, len(frame.terms))
    if settings.errors == "classic" or np.isnan(summary.dof):
        return classic, classic.at(frame.points, task)
    residuals = _residuals(frame, family, estimates)
    models = surfaces.linearized(estimates, residuals, task.part(0, 0.1))
    return classic.robust(frame, models, residuals.stretched, task.part(0.1, 1))


def _residuals(frame: Frame, family: Family, estimates: Estimates) -> Residuals:
    mean = family.mean(estimates.link + frame.response.offset)
    weight, pearson = frame.response.working_weight(family, mean), frame.response.pearson(family, mean)
    left = 1 - weight * (2 * estimates.leverage - estimates.link_variances)
    return Residuals(np.sqrt(weight), pearson, pearson / np.sqrt(np.maximum(left, LEAST_LEFT)))
