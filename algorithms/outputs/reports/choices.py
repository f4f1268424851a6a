"""The reports that help to choose a model: a selection of variables, and a comparison of models."""

from ....core.workflows.model_comparison import ModelComparison
from ....core.workflows.variables.choice import VariableChoice
from ...inputs.study import LayerStudy
from ...run import Run
from ...text import say, tr
from ..charts.scales import selection_path
from ..names import formula
from .document import Report


def selection_report(run: Run, study: LayerStudy, found: VariableChoice) -> Report:
    report, outcome = Report(run, formula(study.sample)), found.outcome
    report.opening(found.findings(study))

    report.heading(tr("The candidates"))
    report.table("candidates", *found.table())
    report.note(
        tr(
            "Each is tested beside the chosen fields, with errors that allow for unequal and correlated noise. To "
            "enter, a field's p-value had to be under {level:.2g}, which is alpha over the number of candidates."
        ).format(level=outcome.level)
    )

    report.heading(tr("The path"))
    report.table("path", *found.models_table(outcome.path))
    steps = [(say(each.change), found.gap(each)) for each in outcome.path]
    report.chart(tr("AICc along the path"), lambda: selection_path(steps))
    if outcome.rivals:
        report.heading(tr("Near rivals"))
        report.table("rivals", *found.models_table(outcome.rivals))
        report.note(tr("Each is one change from the chosen model, and has its bandwidth."))
    return report


def models_report(run: Run, found: ModelComparison) -> Report:
    report = Report(run, found.entries[0].fit.frame.sample.dependent)
    report.opening(found.findings())
    report.heading(tr("Side by side"))
    report.table("comparison", *found.table())
    report.note(say(found.note))
    return report
