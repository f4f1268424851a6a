"""A fit's layer, styles and figures."""

from ...core.models.learning.fit import Learned
from ...core.results.fit import Fit
from ...core.results.moran import Moran
from ...core.support.task import Task
from ...core.workflows.analysis import Analysis
from ..inputs.study import Study
from ..run import Run
from ..text import tr
from .audit import Audit
from .colors import CONDITION, RESIDUALS, Scale
from .columns import learned_columns, local_columns, term_field
from .layers import write_features
from .styles import Style, apply_styles


def residual_style(fit: Fit) -> Style:
    if fit.family.linear:
        return Style(tr("Standardized residuals"), "STD_RESID", RESIDUALS)
    return Style(tr("Deviance residuals"), "DEV_RESID", RESIDUALS)


def write_local_layer(run: Run, study: Study, analysis: Analysis, audit: Audit, task: Task) -> None:
    fit, explained = analysis.fit, Scale.amount(analysis.windows.explained)
    columns = local_columns(analysis, standardize=run.flag("STANDARDIZE"))
    written = write_features(run, "OUTPUT", study.selection, columns, analysis.flags, task)
    coefficients = [
        Style(
            tr("Coefficient: {field}").format(field=fit.names[j]) if j else tr("Intercept"),
            term_field("C", fit.names, j),
            Scale.signed(fit.coefficients[:, j]),
            term_field("SIG", fit.names, j),
        )
        for j in fit.frame.terms.local.tolist()
    ]
    styles = [
        residual_style(fit),
        *coefficients,
        Style(tr("Local R²"), "LOCAL_R2", explained)
        if fit.family.linear
        else Style(tr("Local deviance explained"), "LOCAL_DEV", explained),
        Style(tr("Condition number"), "COND", CONDITION),
    ]
    apply_styles(run, written, styles, audit)


def report_figures(run: Run, fit: Fit, moran: Moran) -> None:
    summary = fit.summary
    figures = {
        "AICC": summary.aicc,
        "GLOBAL_AICC": fit.global_summary.aicc,
        "DEVIANCE_EXPLAINED": summary.explained,
        "MORAN_I": moran.value,
    }
    if fit.family.linear:
        figures |= {"R2": summary.explained, "ADJ_R2": summary.adjusted}
    run.give(**figures)


def write_learned_layer(run: Run, study: Study, fit: Learned, audit: Audit, task: Task) -> None:
    written = write_features(run, "OUTPUT", study.selection, learned_columns(fit), fit.flags, task)
    importances = [
        Style(tr("Importance: {field}").format(field=variable.name), f"IMP_{variable.name}", Scale.amount(values))
        for variable, values in zip(study.sample.variables, fit.importance.T, strict=True)
    ]
    styles = [held_out_style(), Style(tr("Local R²"), "LOCAL_R2", Scale.amount(fit.explained)), *importances]
    apply_styles(run, written, styles, audit)


def held_out_style() -> Style:
    return Style(tr("Held-out residuals"), "STD_RESID", RESIDUALS)


def report_accuracy(run: Run, scores: dict[str, float], global_scores: dict[str, float]) -> None:
    run.give(**scores, **{f"GLOBAL_{name}": score for name, score in global_scores.items()})
