"""The parts that several reports have."""

from collections.abc import Iterator

from ....core.models.learning.fit import Learned
from ....core.results.fit import Fit
from ....core.solvers.summary import Summary
from ...inputs.study import Study
from ...text import number, say, tr
from ..charts.residuals import box_plots, histogram
from ..charts.scatter_matrix import MAX_VARIABLES, scatter_matrix
from .document import Report, Row


def model_sentence(study: Study) -> str:
    sample = study.sample
    return tr("{dependent} was modeled on {fields}, with {used:,} of {total:,} features.").format(
        dependent=sample.dependent,
        fields=", ".join(variable.name for variable in sample.variables),
        used=len(sample),
        total=study.selection.table.filled,
    )


def time_sentences(study: Study, fit: Fit | Learned) -> Iterator[str]:
    if (scale := fit.settings.time_scale) is None:
        return
    values = {
        "unit": say(study.distance_unit),
        "field": study.schema.time,
        "one": number(scale),
        "year": number(365.25 * scale),
    }
    if study.schema.dated:
        yield tr("One day apart counts as {one} {unit} apart, and one year as {year} {unit}.").format(**values)
    else:
        yield tr("One unit of {field} apart counts as {one} {unit} apart.").format(**values)


def term_names(fit: Fit) -> list[str]:
    return [tr("Intercept"), *fit.names[1:]]


def residual_label(fit: Fit) -> str:
    return tr("Standardized residual") if fit.family.linear else tr("Deviance residual")


def diagnostic_rows(fit: Fit, summaries: list[Summary]) -> list[Row]:
    """A column for each model, and last a line that explains the row."""

    def row(label: str, attribute: str, meaning: str, digits: int = 4) -> Row:
        return [label, *(number(getattr(summary, attribute), digits) for summary in summaries), meaning]

    if fit.family.linear:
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
        [
            "AICc",
            *(f"{summary.aicc:,.2f}" for summary in summaries),
            tr("Misfit plus a price for complexity. Lower is better; a few points mean little."),
        ],
        row("Sigma²", "sigma2", tr("The variance of the residuals.")),
        row("Sigma² MLE", "sigma2_mle", tr("The same, without allowing for the parameters.")),
        row(tr("Effective parameters"), "trace", tr("How complex the model is: the trace of the hat matrix.")),
        row(tr("Effective degrees of freedom"), "dof", tr("The features, less what the parameters use up."), 5),
    ]
    if fit.settings.family == "poisson":
        rows.append(row(tr("Dispersion"), "dispersion", tr("Observed over modeled variance. Near 1 is right.")))
    if fit.family.alpha:
        alpha = [number(fit.family.alpha), *[""] * (len(summaries) - 1)]
        rows.append([tr("Negative binomial α"), *alpha, tr("A count's variance is μ + αμ².")])
    return rows


def accuracy_table(report: Report, scores: dict[str, dict[str, float]]) -> None:
    meanings = {
        "RMSE": ("RMSE", tr("The root mean squared error. Lower is better.")),
        "MAE": ("MAE", tr("The mean absolute error. Lower is better.")),
        "R2": ("R²", tr("The share of the variation that is predicted. Higher is better.")),
        "DEVIANCE": (tr("Deviance"), tr("The Poisson misfit of the counts. Lower is better.")),
        "LOG_LOSS": (tr("Log loss"), tr("It punishes confident mistakes most. Lower is better.")),
        "BRIER": (tr("Brier score"), tr("The mean squared error of the probabilities. Lower is better.")),
        "AUC": ("AUC", tr("The chance that a 1 gets a higher probability than a 0. Higher is better.")),
    }
    keys = next(iter(scores.values()))
    rows = [[meanings[key][0], *(number(each[key]) for each in scores.values()), meanings[key][1]] for key in keys]
    report.table([tr("Held-out score"), *scores, ""], rows, explained=True)


def residual_histogram(report: Report, fit: Fit) -> None:
    values = fit.standardized_residuals if fit.family.linear else fit.deviance_residuals
    report.chart(
        tr("Distribution of the residuals"),
        lambda: histogram(values, residual_label(fit)),
        tr("A long tail points to outliers, or to a missing variable."),
    )


def data_charts(report: Report, study: Study) -> None:
    sample = study.sample
    numeric = [column for column, variable in enumerate(sample.variables) if not variable.levels]
    if not numeric:
        return
    names, columns = [sample.variables[column].name for column in numeric], [sample.X[:, column] for column in numeric]
    caption = tr("Each row's field against each column's, with their correlations. Look for curves and outliers.")
    if len(numeric) >= MAX_VARIABLES:
        caption += " " + tr("Only the first {count} fields are shown.").format(count=MAX_VARIABLES - 1)
    report.chart(
        tr("Scatter-plot matrix"), lambda: scatter_matrix([sample.dependent, *names], [sample.y, *columns]), caption
    )
    if study.settings.family == "binomial":
        title = tr("Each field by the outcome of {field}").format(field=sample.dependent)
        report.chart(title, lambda: box_plots(names, columns, sample.y))
