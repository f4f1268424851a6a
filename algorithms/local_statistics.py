"""gwr:localstatistics"""

from collections.abc import Iterable

from ..core.support.messages import GwrError, Message, some
from .base import Tool
from .parameters import data, inference, outputs, windows
from .parameters.kinds import Fields, results
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

FIELDS = Fields(
    "FIELDS",
    Message("Fields"),
    Message("Up to 20 fields of numbers. A feature that lacks any of them is left out."),
    optional=False,
)
BANDWIDTH = windows.BANDWIDTH.but(label=Message("Bandwidth (empty for a rule of thumb)"))
TIME_SCALE = windows.TIME_SCALE.but(label=Message("Time scale (empty to balance time and space)"))
OUTPUT = outputs.OUTPUT.but(
    label=Message("Local statistics"), help=Message("Every input feature with the statistics of its window.")
)


class LocalStatistics(Tool):
    NAME = "localstatistics"
    GROUP = "explore"
    HAS_TOPICS = True

    def displayName(self) -> str:
        return tr("Local statistics and correlations")

    def keywords(self) -> str:
        return tr("gwss,summary,mean,median,standard deviation,skewness,correlation,bivariate,explore")

    def shortHelpString(self) -> str:
        return tr(
            "Maps each field's mean, standard deviation, skewness, median and interquartile range around every "
            "feature, and the correlation of each pair with its significance.\n\n"
            "A correlation that changes from place to place is a first sign that a local model will help. Right-click "
            "the output and choose Styles for the other maps."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            data.INPUT,
            FIELDS,
            data.WEIGHT,
            windows.TIME_FIELD,
            TIME_SCALE,
            windows.DISTANCES,
            windows.ID_FIELD,
            windows.NEIGHBORHOOD,
            windows.KERNEL,
            BANDWIDTH,
            windows.NEIGHBOR_LIMIT,
            inference.STANDARD_ERRORS,
            inference.SIGNIFICANCE,
            inference.ALPHA,
            inference.SEED,
            *data.READING,
            OUTPUT,
            *outputs.REPORTING,
            outputs.FIGURE,
            *results(BANDWIDTH=tr("Bandwidth"), FEATURES_USED=tr("Features used")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.local_statistics import local_statistics
        from .inputs.study import read_inference, read_study
        from .outputs.audit import plain_audit
        from .outputs.layers import write_features
        from .outputs.reports.statistics import statistics_report, statistics_styles
        from .outputs.styles import apply_styles

        if not run[FIELDS]:
            raise GwrError(Message("Choose at least one field."))
        study, asked = read_study(run, run.stage(tr("Reading"), 0, 0.1), alike=FIELDS), read_inference(run)
        found = local_statistics(study.sample, study.settings, asked, run.stage(tr("Summarizing"), 0.1, 0.7))
        run.model = ", ".join(some(found.names, 3))
        run.warn(*found.warnings)

        audit = plain_audit(
            run, study, found.frame.sample, fields=found.names, settings=found.settings, inference=asked
        )
        task = run.stage(tr("Writing"), 0.7, 0.9)
        layer = write_features(run, OUTPUT, study.table, study.selection, found.columns(), found.flags, task)
        apply_styles(run, layer, statistics_styles(found), audit)
        statistics_report(run, study, found).save(audit, run.task.part(0.9, 1))
        run.give(BANDWIDTH=found.bandwidth)
        run.results["FEATURES_USED"] = len(study.sample)
