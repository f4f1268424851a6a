"""A fit's styles and figures."""

from dataclasses import replace

from ...core.models.learning.learned import Learned
from ...core.results.fit import Fit
from ...core.results.moran import Moran
from ...core.workflows.analysis.local import LocalAnalysis
from ...core.workflows.columns import term_field
from ..run import Run
from ..text import tr
from .coefficients import Shown
from .colors import CHANCES, CLUSTERS, CONDITION, INFLATION, RATIOS, RESIDUALS, RESISTANCE, Scale
from .reports.document import Report
from .styles import Style

Presentation = tuple[list[Style], Report]


def residual_style(fit: Fit) -> Style:
    if fit.family.identity_link:
        return Style(tr("Standardized residuals"), "STD_RESID", RESIDUALS)
    return Style(tr("Deviance residuals"), "DEV_RESID", RESIDUALS)


def outlier_styles(fit: Fit) -> list[Style]:
    style = Style(tr("Outlier weight"), "OUTLIER_W", RESISTANCE, lowest_on_top=True)
    return [style] if fit.settings.resist_outliers else []


def cluster_styles(moran: Moran) -> list[Style]:
    names = (
        tr("High among high"),
        tr("Low among low"),
        tr("High among low"),
        tr("Low among high"),
        tr("Not significant"),
    )
    scale = Scale((), CLUSTERS, names, keys=("HH", "LL", "HL", "LH", "ns"))
    return [Style(tr("Residual clusters"), "LISA", scale)] * moran.is_known


def local_styles(analysis: LocalAnalysis) -> list[Style]:
    fit, explained, terms = analysis.fit, Scale.amount(analysis.windows.explained), analysis.fit.frame.terms
    mapped = [
        j
        for j, term in enumerate(terms.items)
        if not term.is_global or not (terms.is_curved(j) or term.level is not None)
    ]
    coefficients, ratios, unmasked = [], [], []
    for shown in (Shown(analysis, j) for j in mapped):
        j, field = shown.term, fit.names[shown.term]
        mask = None if shown.grayed is None else term_field("SIG", fit.names, j)
        heading = tr("Coefficient of {field}").format(field=shown.name) if j else shown.name, shown.unit
        coefficients.append(
            style := Style(shown.style, term_field("C", fit.names, j), shown.scale(), mask, heading=heading)
        )
        if mask:
            whole = replace(shown, is_masked=False)
            unmasked.append(replace(style, title=whole.style, scale=whole.scale(), significance=None))
        if j and fit.ratio_of:
            title = tr("Ratio: {field}").format(field=field)
            ratios.append(
                Style(title, term_field("RATIO", fit.names, j), shown.scale(ratio=True), mask, heading=(title,))
            )
    inflation = [
        Style(f"VIF: {fit.names[j]}", term_field("VIF", fit.names, j), INFLATION) for j in terms.local[1:].tolist()
    ]
    return [
        *(Style(tr("Smoothed value"), column.name, Scale.amount(column.values)) for column in analysis.smoothed[:1]),
        residual_style(fit),
        *coefficients,
        *ratios,
        *unmasked,
        *cluster_styles(analysis.moran),
        *outlier_styles(fit),
        Style(tr("Local R²"), "LOCAL_R2", explained)
        if fit.family.identity_link
        else Style(tr("Local deviance explained"), "LOCAL_DEV", explained),
        Style(tr("Condition number"), "COND", CONDITION),
        *inflation * (len(inflation) > 1),
    ]


def report_figures(run: Run, fit: Fit, moran: Moran) -> None:
    summary = fit.summary
    run.give(AICC=summary.aicc, GLOBAL_AICC=fit.global_summary.aicc)
    run.give(DEVIANCE_EXPLAINED=summary.explained, MORAN_I=moran.value)
    if fit.family.identity_link:
        run.give(R2=summary.explained, ADJ_R2=summary.adjusted)


def learner_styles(fit: Learned) -> list[Style]:
    importances = [
        Style(tr("Importance: {field}").format(field=variable.name), f"IMP_{variable.name}", Scale.amount(values))
        for variable, values in zip(fit.frame.sample.variables, fit.importance.T, strict=True)
    ]
    if fit.family.classes:
        accuracy = Style(tr("Local accuracy"), "LOCAL_ACC", Scale.amount(fit.explained))
        return [*class_styles(fit.family.classes), accuracy, *importances]
    return [held_out_style(), Style(tr("Local R²"), "LOCAL_R2", Scale.amount(fit.explained)), *importances]


def class_styles(classes: tuple[str, ...]) -> list[Style]:
    chances = [Style(tr("Probability: {name}").format(name=name), f"PROB_{name}", CHANCES) for name in classes]
    return [Style(tr("Likeliest class"), "PREDICTED", Scale.classes(classes)), *chances]


def ratio_style() -> Style:
    return Style(tr("Predicted over observed"), "RATIO", RATIOS)


def held_out_style() -> Style:
    return Style(tr("Held-out residuals"), "STD_RESID", RESIDUALS)


def report_accuracy(run: Run, scores: dict[str, float], global_scores: dict[str, float]) -> None:
    run.give(**scores, **{f"GLOBAL_{name}": score for name, score in global_scores.items()})
