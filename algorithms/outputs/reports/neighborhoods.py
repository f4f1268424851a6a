"""The report of a comparison of neighborhoods."""

from functools import partial

from ....core.workflows.comparison import Comparison
from ...inputs.study import LayerStudy
from ...run import Run
from ...text import say, tr
from ..charts.scales import coefficient_profiles, search_curve
from ..names import formula
from .document import Report
from .shared import term_labels


def comparison_report(run: Run, study: LayerStudy, found: Comparison) -> Report:
    report = Report(run, formula(study.sample))
    both = (found.adaptive, found.fixed)
    labels, units = (tr("Number of neighbors"), tr("Distance band")), (tr("neighbors"), say(study.distance_unit))
    report.opening(found.findings(study))

    report.heading(tr("Side by side"))
    report.table("neighborhoods", *found.table(study), explained=True)
    report.note(
        tr(
            "The density variation is {cv:.2f}: the coefficient of variation of nearest-neighbor "
            "distances. Random points have about 0.52."
        ).format(cv=found.density_cv)
    )

    for each, label, unit in zip(both, labels, units, strict=True):
        fit = each.fit
        report.heading(label)
        points = [(score.bandwidth, score.aicc, score.exact) for score in fit.trail]
        report.chart(
            f"{tr('Bandwidth search')} ({unit})",
            partial(search_curve, points, fit.bandwidth, unit=unit, criterion="AICc", overall=fit.global_summary.aicc),
        )
        names = [term_labels(fit)[j] for j in fit.frame.terms.local]
        report.chart(
            tr("Coefficients from local to global ({unit})").format(unit=unit),
            partial(coefficient_profiles, names, each.profile, fit.bandwidth, unit),
            tr(
                "The line is the median; the bands hold 50% and 90% of the features. The red "
                "line is the best bandwidth."
            ),
        )
    return report
