"""The report of a global regression."""

from collections.abc import Iterator

from ....core.results.assumptions import HIGH_VIF, Assumptions, Test
from ....core.results.fit import Fit
from ....core.support.numerals import number, p_value
from ....core.workflows.analysis.overall import GlobalAnalysis
from ...inputs.study import LayerStudy
from ...run import Run
from ...text import tr
from ..charts.residuals import against_fitted, quantile_plot
from ..names import formula
from .document import Report, Row
from .shared import curve_chart, data_charts, diagnostic_rows, plotted_residuals, residual_histogram, residual_label


def global_report(run: Run, study: LayerStudy, analysis: GlobalAnalysis) -> Report:
    fit, found = analysis.fit, analysis.assumptions
    report = Report(run, formula(study.sample))
    report.opening(analysis.findings(study))

    report.heading(tr("Coefficients"))
    report.table("coefficients", *analysis.tables()["coefficients"])
    report.note(tr("A VIF above {limit} is marked with !.").format(limit=HIGH_VIF))

    report.heading(tr("Diagnostics"))
    report.table("diagnostics", [tr("Figure"), tr("Value"), ""], diagnostic_rows(fit, [fit.summary]), explained=True)
    report.table("tests", [tr("Test"), tr("Statistic"), "p", ""], list(_test_rows(fit, found)), explained=True)

    report.heading(tr("Charts"))
    label, residuals = residual_label(fit), plotted_residuals(fit)
    report.chart(
        tr("Residuals against fitted values"),
        lambda: against_fitted(fit.fitted, residuals, label),
        tr("A funnel means unequal variance, and a curve a relationship that is not straight."),
    )
    curve_chart(report, fit)
    residual_histogram(report, fit)
    report.chart(
        tr("Normal Q-Q plot"), lambda: quantile_plot(residuals, label), tr("Normal residuals follow the line.")
    )
    data_charts(report, study)
    return report


def _test_rows(fit: Fit, found: Assumptions) -> Iterator[Row]:
    overall = "F" if fit.family.has_scale else tr("Likelihood ratio")
    for name, test, meaning in (
        (overall, found.overall, tr("A small p: the fields together explain something.")),
        ("Jarque-Bera", found.normality, tr("A small p: the residuals are not normal.")),
        ("Koenker (Breusch-Pagan)", found.equal_variance, tr("A small p: the residuals' variance is not equal.")),
        (
            tr("Moran's I"),
            Test(found.moran.value, found.moran.p) if found.moran.is_known else None,
            tr("A small p with a positive I: the residuals cluster in space."),
        ),
    ):
        if test:
            yield [name, number(test.statistic), p_value(test.p), meaning]
