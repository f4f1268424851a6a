"""The reports that rest on held-out errors: a learner's, and a cross-validation's."""

import numpy as np

from ....core.families import Family
from ....core.support.arrays import Floats
from ....core.support.numerals import number
from ....core.workflows.analysis.learned import LearnerAnalysis
from ....core.workflows.validation import Validation
from ...inputs.locations import Locator
from ...inputs.study import MappedStudy
from ...run import Run
from ...text import say, tr
from ..charts.maps import Map, small_maps
from ..charts.residuals import box_plots, histogram, observed_and_predicted
from ..charts.scales import search_curve
from ..charts.shapes import Shapes
from ..colors import RATIOS, Scale
from ..names import formula
from .document import Report
from .shared import data_charts


def learner_report(run: Run, study: MappedStudy, analysis: LearnerAnalysis) -> Report:
    fit, report, unit = (
        analysis.fit,
        Report(run, formula(study.sample)),
        say(study.unit),
    )
    for trial in fit.trail:
        run.feedback.pushInfo(f"  {number(trial.bandwidth)} {unit}: RMSE {number(trial.error)}")
    report.opening(analysis.findings(study))

    report.heading(tr("Held-out accuracy"))
    report.table("accuracy", *analysis.contest.table(), explained=True)
    if parts := analysis.parts_table():
        report.note(tr("Each fifth of the sites is predicted from the others."))
        report.heading(tr("What each part adds"))
        report.table("parts", *parts)
        report.note(tr("The last column is how the error changes if the other parts are blended without this one."))
    else:
        report.note(
            tr(
                "Each model is scored on groups of features that it never saw. The global learner is "
                "fitted in five folds of those groups."
            )
        )

    report.heading(tr("Local importance"))
    names = [variable.name for variable in study.sample.variables]
    known = fit.importance[np.isfinite(fit.importance).all(1)]
    if len(known):
        rows = [
            [name, *(f"{share:.0%}" for share in shares)]
            for name, shares in zip(names, np.percentile(known, [25, 50, 75], axis=0).T, strict=True)
        ]
        report.table("importance", [tr("Field"), tr("Lower quartile"), tr("Median"), tr("Upper quartile")], rows)
    fitted = tr("Local accuracy") if fit.family.classes else tr("Local R²")
    maps = [Map(fitted, fit.explained, Scale.amount(fit.explained), style=fitted)]
    for name, values in zip(names, fit.importance.T, strict=True):
        style = tr("Importance: {field}").format(field=name)
        maps.append(Map(name, values, Scale.amount(values), unit=tr("Share of the importance"), style=style))
    report.maps(
        tr("Local fit, and the importance of each field"),
        study,
        maps,
        tr("Importances add up to 1 in each place. They say how much a model uses a field, not which way it acts."),
    )

    report.heading(tr("Charts"))
    if fit.trail:
        points = [(trial.bandwidth, trial.error, True) for trial in fit.trail]
        report.chart(
            tr("Bandwidth search"),
            lambda: search_curve(points, fit.bandwidth, unit=unit, criterion=tr("Held-out RMSE")),
        )
    _error_charts(report, fit.family, fit.frame.restore(fit.frame.sample.outcomes), fit.mean)
    data_charts(report, study)
    return report


def validation_report(run: Run, found: Validation, xy: Floats, locator: Locator) -> Report:
    sample = found.sample
    report = Report(run, formula(sample))
    report.opening(found.findings())
    report.heading(tr("Held-out accuracy"))
    report.table("accuracy", *found.contest.table(), explained=True)
    report.heading(tr("Charts"))
    _error_charts(report, found.family, sample.outcomes, found.predicted)
    if "COD" in found.scores:
        ratios = Map(tr("Predicted over observed"), found.predicted / sample.y, RATIOS)
        report.chart(
            tr("Map of the ratios"),
            lambda: small_maps(Shapes.dots(xy, locator), [ratios]),
            tr("Red is valued too high."),
        )
    return report


def _error_charts(report: Report, family: Family, y: Floats, predicted: Floats) -> None:
    known = np.isfinite(predicted)
    if family.classes:
        known, count = known[:, 0], len(family.classes)
        pairs = np.bincount(y[known].argmax(1) * count + predicted[known].argmax(1), minlength=count**2).reshape(
            count, -1
        )
        rows = [[name, *(f"{each:,}" for each in row)] for name, row in zip(family.classes, pairs, strict=True)]
        report.table("classes", [tr("Observed, by predicted class"), *family.classes], rows, log=False)
    elif family.is_binary:
        report.chart(
            tr("Held-out probability by outcome"), lambda: box_plots([tr("Probability")], [predicted[known]], y[known])
        )
    else:
        report.chart(tr("Observed against predicted"), lambda: observed_and_predicted(y, predicted))
        report.chart(tr("Distribution of the residuals"), lambda: histogram(y - predicted, tr("Held-out residual")))
