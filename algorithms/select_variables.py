"""gwr:selectvariables"""

from collections.abc import Iterable

from qgis.core import Qgis, QgsProcessingOutputString

from ..core.support.messages import Message
from .base import Tool
from .parameters import data, inference, outputs, windows
from .parameters.kinds import Sink, results
from .parameters.outputs import Declaration
from .run import Run
from .text import say, tr

CANDIDATES = data.EXPLANATORY.but(
    label=Message("Candidate fields"),
    help=Message("Up to 40, with those in the other lists. A feature that lacks any of them is left out."),
)
GLOBAL_FIELDS = data.GLOBAL_FIELDS.but(help=Message("Candidates that may be left out or global, but may not vary."))
ALPHA = inference.ALPHA.but(help=Message("About the chance of choosing any field that has no effect."))
OUTPUT = Sink(
    "OUTPUT",
    Message("Models tried"),
    Message("A row for each step, for the chosen model, and for its near rivals."),
    Qgis.ProcessingSourceType.Vector,
)


class SelectVariables(Tool):
    NAME = "selectvariables"
    GROUP = "explore"
    HAS_TOPICS = True

    def displayName(self) -> str:
        return tr("Select variables")

    def keywords(self) -> str:
        return tr("stepwise,selection,exploratory regression,candidates,variables,mixed,collinearity")

    def shortHelpString(self) -> str:
        return tr(
            "Decides which of the candidate fields to leave out, which to make global, and which to let vary. It finds "
            "a field whose slope averages zero, and takes only one of two that nearly repeat each other.\n\n"
            "In a model, feed its results to the explanatory and global fields of GWR or multiscale GWR. Their "
            "significance is then optimistic, since the same data chose the fields."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            data.INPUT,
            data.DEPENDENT,
            CANDIDATES,
            data.REQUIRED_FIELDS,
            *data.REGRESSION[3:],
            *windows.OTHER_DISTANCES,
            windows.NEIGHBORHOOD,
            windows.KERNEL,
            windows.BANDWIDTH,
            *windows.SEARCHING,
            *windows.LIMITS,
            GLOBAL_FIELDS,
            data.RESIST_OUTLIERS,
            inference.SHRINKAGE,
            ALPHA,
            *data.READING,
            OUTPUT,
            *outputs.REPORTING,
            QgsProcessingOutputString("SELECTED", tr("Chosen fields")),
            QgsProcessingOutputString("GLOBAL_FIELDS", tr("Those that are global")),
            QgsProcessingOutputString("VARYING_FIELDS", tr("Fields whose slope varies")),
            QgsProcessingOutputString("CATEGORICAL", tr("Those that are categorical")),
            QgsProcessingOutputString("LOG_FIELDS", tr("Those that are logarithms")),
            QgsProcessingOutputString("CURVED_FIELDS", tr("Fields with a curve")),
            *results(BANDWIDTH=tr("Bandwidth"), AICC="AICc", FEATURES_USED=tr("Features used")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.variables.choice import VariableChoice
        from ..core.workflows.variables.search import choose
        from .inputs.headers import find_field
        from .inputs.study import read_study
        from .outputs.audit import plain_audit
        from .outputs.layers import write_table
        from .outputs.names import formula
        from .outputs.reports.choices import selection_report
        from .outputs.styles import apply_styles

        study = read_study(run, run.stage(tr("Reading"), 0, 0.05))
        sample, names = study.sample, [each.name for each in study.sample.variables]
        required = sorted(
            {names.index(str(find_field(study.table.source, name))) for name in run[data.REQUIRED_FIELDS]}
        )
        outcome = choose(sample, study.settings, required, run[ALPHA], run.stage(tr("Fitting"), 0.05, 0.95))
        found, fit = VariableChoice(outcome), outcome.fit
        run.model = formula(sample)
        run.warn(*fit.warnings)

        asked = {"candidates": sample.variables, "required": [names[j] for j in required], "alpha": run[ALPHA]}
        audit = plain_audit(run, study, outcome.sample, dependent=sample.dependent, **asked, settings=study.settings)
        apply_styles(run, write_table(run, OUTPUT, found.columns(say), run.stage(tr("Writing"), 0.95, 0.97)), [], audit)
        selection_report(run, study, found).save(audit, run.task.part(0.97, 1))
        chosen = fit.frame.sample.variables
        lists = {
            "SELECTED": found.names(),
            "GLOBAL_FIELDS": found.names(varying=False),
            "VARYING_FIELDS": found.names(varying=True),
            "CATEGORICAL": [each.name for each in chosen if each.levels],
            "LOG_FIELDS": [sample.dependent] * sample.log_y + [each.name for each in chosen if each.is_logged],
            "CURVED_FIELDS": [each.name for each in chosen if each.is_curved],
        }
        run.results.update({name: ";".join(fields) for name, fields in lists.items()}, FEATURES_USED=len(sample))
        run.give(BANDWIDTH=fit.bandwidth, AICC=fit.aicc)
