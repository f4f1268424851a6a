"""The report of a global regression."""

from collections.abc import Iterator

from ....core.models.global_model import HIGH_VIF, Assumptions, Test
from ....core.results.fit import Fit
from ...inputs.study import Study
from ...run import Run
from ...text import number, p_value, say, tr
from ..audit import Audit
from ..charts.residuals import against_fitted, quantile_plot
from .document import Report, Row
from .shared import data_charts, diagnostic_rows, model_sentence, residual_histogram, residual_label, term_names


def global_report(run: Run, study: Study, fit: Fit, found: Assumptions, alpha: float, audit: Audit) -> Report:
    report = Report(run, f"{run.tool.displayName()}: {study.sample.dependent}")
    report.opening(_findings(study, fit, found, alpha))

    report.heading(tr("Coefficients"))
    vifs = ["", *(number(vif, 3) + " !" * bool(vif > HIGH_VIF) for vif in found.vif)]
    rows = [
        [name, number(value, 7), number(error), f"{value / error:.2f}", p_value(p), vif]
        for name, value, error, p, vif in zip(
            term_names(fit), fit.global_coefficients, fit.global_standard_errors, found.p_values, vifs, strict=True
        )
    ]
    report.table(
        [tr("Term"), tr("Coefficient"), tr("Standard error"), "t" if fit.family.linear else "z", "p", "VIF"], rows
    )
    report.note(tr("A VIF above {limit} is marked with !.").format(limit=HIGH_VIF))

    report.heading(tr("Diagnostics"))
    report.table([tr("Figure"), tr("Value"), ""], diagnostic_rows(fit, [fit.summary]), explained=True)
    report.table([tr("Test"), tr("Statistic"), "p", ""], list(_test_rows(fit, found)), explained=True)

    report.heading(tr("Charts"))
    label, residuals = residual_label(fit), fit.standardized_residuals if fit.family.linear else fit.deviance_residuals
    report.chart(
        tr("Residuals against fitted values"),
        lambda: against_fitted(fit.fitted, residuals, label),
        tr("A funnel means unequal variance, and a curve a relationship that is not straight."),
    )
    residual_histogram(report, fit)
    report.chart(
        tr("Normal Q-Q plot"), lambda: quantile_plot(residuals, label), tr("Normal residuals follow the line.")
    )
    data_charts(report, study)
    report.audit(audit)
    return report


def _findings(study: Study, fit: Fit, found: Assumptions, alpha: float) -> Iterator[str]:
    yield model_sentence(study)
    share = (
        tr("The model explains {share:.0%} of the variation.")
        if fit.family.linear
        else tr("The model explains {share:.0%} of the deviance.")
    )
    yield share.format(share=fit.summary.explained)
    if significant := [name for name, p in zip(fit.names[1:], found.p_values[1:], strict=True) if p < alpha]:
        yield tr("Significant at {percent:g}%: {fields}.").format(percent=100 * alpha, fields=", ".join(significant))
    yield from map(say, fit.notes)
    if found.moran.clustered(alpha):
        yield tr(
            "A spatial model is called for, since the residuals cluster in space. Try "
            "geographically weighted regression."
        )
    elif found.equal_variance.p < alpha:
        yield tr(
            "The residuals do not cluster in space, but their variance is unequal. A local "
            "model may help, if slopes vary."
        )
    else:
        yield tr("The residuals show no spatial pattern, so they do not call for a spatial model.")


def _test_rows(fit: Fit, found: Assumptions) -> Iterator[Row]:
    overall = "F" if fit.family.linear else tr("Likelihood ratio")
    for name, test, meaning in (
        (overall, found.overall, tr("A small p: the fields together explain something.")),
        ("Jarque-Bera", found.normality, tr("A small p: the residuals are not normal.")),
        ("Koenker (Breusch-Pagan)", found.equal_variance, tr("A small p: the residuals' variance is not equal.")),
        (
            tr("Moran's I"),
            Test(found.moran.value, found.moran.p),
            tr("A small p with a positive I: the residuals cluster in space."),
        ),
    ):
        if test:
            yield [name, number(test.statistic), p_value(test.p), meaning]
