"""The parts that several reports have."""

import numpy as np

from ....core.data.settings import Settings
from ....core.results.fit import Fit
from ....core.solvers.summary import Summary
from ....core.support.arrays import Floats
from ....core.support.numerals import aligned, number
from ....core.workflows.analysis.base import Inference, term_names
from ....core.workflows.constancy import fitted_curves
from ...inputs.study import MappedStudy
from ...text import say, tr
from ..charts.curves import curve_panels
from ..charts.residuals import box_plots, histogram
from ..charts.scatter_matrix import MAX_VARIABLES, scatter_matrix
from .document import Report, Row


def term_labels(fit: Fit) -> list[str]:
    return [say(name) for name in term_names(fit)]


def residual_label(fit: Fit) -> str:
    return tr("Standardized residual") if fit.family.identity_link else tr("Deviance residual")


def plotted_residuals(fit: Fit) -> Floats:
    """Without the outliers that were set aside, which would squeeze all the others into one bar."""
    values = fit.standardized_residuals if fit.family.identity_link else fit.deviance_residuals
    return np.where(fit.outliers, np.nan, values)


def significance_note(inference: Inference, settings: Settings) -> str:
    method = {
        "map-wide": tr("Significance is map-wide, at {percent:g}%."),
        "da-silva-fotheringham": tr("Significance is at {percent:g}%, with da Silva and Fotheringham's correction."),
        "uncorrected": tr("Significance is at {percent:g}% in each place, with no correction for the many tests."),
    }[inference.significance].format(percent=100 * inference.alpha)
    if settings.errors == "robust":
        return f"{method} {tr('The standard errors are robust to unequal, heavy-tailed and correlated noise.')}"
    classic = tr(
        "The standard errors are classic: they assume equal, independent noise. On real data they often mark a "
        "field that has no effect."
    )
    return f"{method} {classic}"


def diagnostic_rows(fit: Fit, summaries: list[Summary]) -> list[Row]:
    """A column for each model, and last a line that explains the row."""

    def row(label: str, attribute: str, meaning: str, digits: int = 4) -> Row:
        return [label, *aligned([getattr(summary, attribute) for summary in summaries], digits), meaning]

    if fit.family.identity_link:
        rows = [
            row("R²", "explained", tr("The share of the variation that the model explains.")),
            row(tr("Adjusted R²"), "adjusted", tr("R², less what the parameters would explain by chance.")),
        ]
    else:
        rows = [
            row(
                tr("Deviance explained"),
                "explained",
                tr("The share of the null model's misfit that the model removes."),
            ),
            row(tr("Deviance"), "deviance", tr("The misfit that is left."), 6),
        ]
    rows += [
        row(
            tr("Leave-one-out R²") if fit.family.identity_link else tr("Leave-one-out deviance explained"),
            "predicted",
            tr("With each feature left out of its own fit. Far below the fitted figure, the model overfits."),
        ),
        [
            "AICc",
            *(f"{summary.aicc:,.2f}" for summary in summaries),
            tr("Misfit plus a price for complexity. Lower is better; a few points mean little."),
        ],
    ]
    if fit.family.has_scale and not fit.family.identity_link:
        rows.append(row(tr("Dispersion φ"), "dispersion", tr("An amount's variance is φμ².")))
    elif not fit.family.takes_trials:
        rows += [
            row("Sigma²", "sigma2", tr("The variance of the residuals.")),
            row("Sigma² MLE", "sigma2_mle", tr("The same, without allowing for the parameters.")),
        ]
    rows += [
        row(tr("Effective parameters"), "trace", tr("How complex the model is: the trace of the hat matrix.")),
        row(tr("Effective degrees of freedom"), "dof", tr("The features, less what the parameters use up."), 5),
    ]
    if fit.family.takes_exposure or fit.family.takes_trials:
        rows.append(row(tr("Dispersion"), "dispersion", tr("Observed over modeled variance. Near 1 is right.")))
    if fit.family.overdispersion:
        alpha = [number(fit.family.overdispersion), *[""] * (len(summaries) - 1)]
        if fit.family.takes_trials:
            rows.append([tr("Beta-binomial ρ"), *alpha, tr("The correlation between the trials of one feature.")])
        else:
            rows.append([tr("Negative binomial α"), *alpha, tr("A count's variance is μ + αμ².")])
    return rows


def residual_histogram(report: Report, fit: Fit) -> None:
    values = plotted_residuals(fit)
    report.chart(
        tr("Distribution of the residuals"),
        lambda: histogram(values, residual_label(fit)),
        tr("Features without any weight are left out.")
        if fit.outliers.any()
        else tr("A long tail points to outliers, or to a missing variable."),
    )


def curve_chart(report: Report, fit: Fit) -> None:
    if curves := list(fitted_curves(fit)):
        caption = tr("Each field's effect, against that at its median, with the other fields held still.")
        report.chart(tr("Fitted curves"), lambda: curve_panels(curves), caption)


def data_charts(report: Report, study: MappedStudy) -> None:
    sample = study.sample
    numeric = [column for column, variable in enumerate(sample.variables) if not variable.levels]
    if not numeric or sample.classes:
        return
    names = [_as_modeled(sample.variables[j].name, sample.variables[j].is_logged) for j in numeric]
    columns = [sample.variables[j].modeled(sample.X[:, j]) for j in numeric]
    dependent = _as_modeled(sample.dependent, sample.log_y)
    caption = tr("Each row's field against each column's, with their correlations. Look for curves and outliers.")
    if len(numeric) >= MAX_VARIABLES:
        caption += " " + tr("Only the first {count} fields are shown.").format(count=MAX_VARIABLES - 1)
    report.chart(
        tr("Scatter-plot matrix"), lambda: scatter_matrix([dependent, *names], [sample.modeled_y, *columns]), caption
    )
    if sample.family(study.settings.family).is_binary:
        title = tr("Each field by the outcome of {field}").format(field=sample.dependent)
        report.chart(title, lambda: box_plots(names, columns, sample.y))


def _as_modeled(name: str, is_logged: bool) -> str:
    return f"ln {name}" if is_logged else name
