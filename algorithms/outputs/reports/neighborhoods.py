"""The report of a comparison of neighborhoods."""

from collections.abc import Callable
from functools import partial

from ....core.workflows.comparison import Candidate, Comparison
from ...inputs.study import Study
from ...run import Run
from ...text import number, say, tr
from ..audit import Audit
from ..charts.scales import coefficient_profiles, search_curve
from .document import Report, Row
from .shared import model_sentence, term_names


def comparison_report(run: Run, study: Study, found: Comparison, audit: Audit) -> Report:
    report = Report(run, f"{run.tool.displayName()}: {study.sample.dependent}")
    both = (found.adaptive, found.fixed)
    labels, units = (tr("Number of neighbors"), tr("Distance band")), (tr("neighbors"), say(study.distance_unit))
    chosen = tr("The best bandwidth of that kind is {bandwidth} {unit}.").format(
        bandwidth=number(found.chosen.fit.bandwidth, 6), unit=units[found.chosen is found.fixed]
    )
    report.opening([model_sentence(study), say(found.reason), chosen, *map(say, found.chosen.fit.notes)])

    def row(label: str, value: Callable[[Candidate], str], meaning: str) -> Row:
        return [label, *map(value, both), meaning]

    report.heading(tr("Side by side"))
    rows = [
        [
            tr("Bandwidth"),
            *(f"{number(each.fit.bandwidth)} {unit}" for each, unit in zip(both, units, strict=True)),
            "",
        ],
        row(
            "AICc",
            lambda each: f"{each.fit.aicc:,.2f}",
            tr("The global model has {aicc:,.2f}.").format(aicc=found.chosen.fit.global_summary.aicc),
        ),
        row(tr("Minimum sample size"), lambda each: number(each.sizes[0]), tr("Features in the emptiest window.")),
        row(tr("Median sample size"), lambda each: number(each.sizes[1]), tr("Features within a typical window.")),
        row(tr("Maximum sample size"), lambda each: number(each.sizes[2]), tr("Features in the fullest window.")),
        row(
            tr("Swing in sparse areas"),
            lambda each: number(each.swing, 3),
            tr(
                "How far standardized slopes stray from their medians in the sparsest fifth of the "
                "features. Lower is steadier."
            ),
        ),
    ]
    report.table([tr("Figure"), *labels, ""], rows, explained=True)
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
        names = [term_names(fit)[j] for j in fit.frame.terms.local]
        report.chart(
            tr("Coefficients from local to global ({unit})").format(unit=unit),
            partial(coefficient_profiles, names, each.profile, fit.bandwidth, unit),
            tr(
                "The line is the median; the bands hold 50% and 90% of the features. The red "
                "line is the best bandwidth."
            ),
        )
    report.audit(audit)
    return report
