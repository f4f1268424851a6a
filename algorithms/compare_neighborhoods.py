"""gwr:compareneighborhoods"""

from collections.abc import Iterable
from dataclasses import replace

from .base import Tool
from .parameters import data, outputs, windows
from .parameters.kinds import results
from .parameters.outputs import Declaration
from .run import Run
from .text import tr


class CompareNeighborhoods(Tool):
    NAME = "compareneighborhoods"
    GROUP = "explore"
    HAS_TOPICS = True

    def displayName(self) -> str:
        return tr("Compare adaptive and fixed neighborhoods")

    def keywords(self) -> str:
        return tr("bandwidth,adaptive,fixed,neighbors,distance band,density,scale")

    def shortHelpString(self) -> str:
        return tr(
            "Searches both a number of neighbors and a distance band, sets them side by side, and recommends one.\n\n"
            "It takes a number of neighbors if the density is strongly uneven. Otherwise it takes the distance band, "
            "unless its AICc is more than 2 worse. In a model, feed its Neighborhood and Bandwidth results to GWR."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            *data.REGRESSION,
            windows.KERNEL,
            *data.GLOBAL_TERMS,
            *data.READING,
            *outputs.REPORTING,
            *results(
                NEIGHBORHOOD=tr("Neighborhood"),
                BANDWIDTH=tr("Bandwidth"),
                DENSITY_CV=tr("Density variation"),
                ADAPTIVE_AICC=tr("AICc with a number of neighbors"),
                FIXED_AICC=tr("AICc with a distance band"),
            ),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.analysis.base import Inference
        from ..core.workflows.comparison import compare_neighborhoods
        from ..core.workflows.recipe import Recipe
        from .inputs.study import read_study
        from .outputs.audit import audit_of
        from .outputs.reports.neighborhoods import comparison_report

        study = read_study(run, run.stage(tr("Reading"), 0, 0.1))

        found = compare_neighborhoods(study.sample, study.settings, run.stage(tr("Fitting"), 0.1, 0.9))
        fit = found.chosen.fit
        run.warn(*fit.warnings)

        audit = audit_of(
            run, replace(study, settings=fit.settings), Recipe("gwr", study.sample, fit.settings), Inference(), fit
        )
        comparison_report(run, study, found).save(audit, run.stage(tr("Writing"), 0.9, 1))
        run.results["NEIGHBORHOOD"] = int(not fit.settings.adaptive)
        run.give(
            BANDWIDTH=fit.bandwidth,
            DENSITY_CV=found.density_cv,
            ADAPTIVE_AICC=found.adaptive.fit.aicc,
            FIXED_AICC=found.fixed.fit.aicc,
        )
