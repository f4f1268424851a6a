"""The reports that rest on held-out errors: a learner's, and a cross-validation's."""

from collections.abc import Iterator

import numpy as np

from ....core.models.learning.fit import Learned
from ....core.models.learning.rivals import Rivals
from ....core.support.arrays import Floats
from ....core.workflows.recipe import Recipe
from ....core.workflows.validation import Validation
from ...inputs.study import Study
from ...run import Run
from ...text import number, say, tr
from ..audit import Audit
from ..charts.maps import Map, small_maps
from ..charts.residuals import box_plots, histogram, observed_and_predicted
from ..charts.scales import search_curve
from ..colors import Scale
from .document import Report
from .shared import accuracy_table, data_charts, model_sentence, time_sentences


def learner_report(run: Run, study: Study, fit: Learned, rivals: Rivals, audit: Audit) -> Report:
    report, unit = Report(run, f"{run.tool.displayName()}: {study.sample.dependent}"), say(study.unit)
    scores = {tr("Local learner"): rivals.local, tr("Global learner"): rivals.everywhere}
    if rivals.linear:
        scores[tr("Linear GWR")] = rivals.linear
    for trial in fit.trail:
        run.feedback.pushInfo(f"  {number(trial.bandwidth)} {unit}: RMSE {number(trial.error)}")
    bandwidth = tr("The bandwidth is {bandwidth} {unit}.").format(bandwidth=number(fit.bandwidth, 6), unit=unit)
    report.opening(
        [model_sentence(study), bandwidth, *time_sentences(study, fit), *map(say, fit.notes), _winner(scores)]
    )

    report.heading(tr("Held-out accuracy"))
    accuracy_table(report, scores)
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
        report.table([tr("Field"), tr("Lower quartile"), tr("Median"), tr("Upper quartile")], rows)
    maps = [
        Map(name, values, Scale.amount(values))
        for name, values in [(tr("Local R²"), fit.explained), *zip(names, fit.importance.T, strict=True)]
    ]
    report.chart(
        tr("Local fit, and the importance of each field"),
        lambda: small_maps(study.selection, maps),
        tr("Importances add up to 1 in each place. They say how much a model uses a field, not which way it acts."),
    )

    report.heading(tr("Charts"))
    if fit.trail:
        points = [(trial.bandwidth, trial.error, True) for trial in fit.trail]
        report.chart(
            tr("Bandwidth search"),
            lambda: search_curve(points, fit.bandwidth, unit=unit, criterion=tr("Held-out RMSE")),
        )
    _error_charts(report, fit.settings.family, fit.y, fit.held_out)
    data_charts(report, study)
    report.audit(audit)
    return report


def validation_report(run: Run, recipe: Recipe, found: Validation, by: str, audit: Audit) -> Report:
    report = Report(run, f"{run.tool.displayName()}: {recipe.sample.dependent}")
    scores = {tr("Saved model"): found.scores, tr("Global model"): found.global_scores}
    report.opening([*_design(recipe, found, by), *([] if recipe.kind == "global" else [_winner(scores)])])
    report.heading(tr("Held-out accuracy"))
    accuracy_table(report, scores)
    report.heading(tr("Charts"))
    _error_charts(report, recipe.settings.family, recipe.sample.y, found.predicted)
    report.audit(audit)
    return report


def _design(recipe: Recipe, found: Validation, by: str) -> Iterator[str]:
    yield {
        "blocks": tr("Spatial blocks were held out in {count} folds, which tests prediction into areas without data."),
        "sites": tr("Whole sites were held out in {count} folds, which tests prediction at new places among the data."),
        "rows": tr("Single rows were held out in {count} folds, which flatters a model if rows share a site."),
    }[by].format(count=len(found.bandwidths))
    settings = recipe.settings
    if recipe.kind != "global":
        given = None not in settings.bandwidths if settings.bandwidths else settings.bandwidth is not None
        sentence = (
            tr("The bandwidth was given, so every fold kept it: {listed}.")
            if given
            else tr("Each fold chose its bandwidth again: {listed}.")
        )
        yield sentence.format(listed="; ".join(map(number, found.bandwidths)))


def _winner(scores: dict[str, dict[str, float]]) -> str:
    ranked = sorted(scores, key=lambda name: scores[name]["RMSE"])
    listed = "; ".join(f"{name}, {number(scores[name]['RMSE'])}" for name in ranked)
    return tr("From the lowest held-out error (RMSE) to the highest: {listed}.").format(listed=listed)


def _error_charts(report: Report, family: str, y: Floats, predicted: Floats) -> None:
    known = np.isfinite(predicted)
    if family == "binomial":
        report.chart(
            tr("Held-out probability by outcome"), lambda: box_plots([tr("Probability")], [predicted[known]], y[known])
        )
    else:
        report.chart(tr("Observed against predicted"), lambda: observed_and_predicted(y, predicted))
        report.chart(tr("Distribution of the residuals"), lambda: histogram(y - predicted, tr("Held-out residual")))
