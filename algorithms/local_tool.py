"""What GWR and multiscale GWR share, which is all but the fit and its bandwidths."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputString

from .fit_tool import FitTool
from .parameters import data, inference, outputs, windows
from .parameters.kinds import results
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

if TYPE_CHECKING:
    from .outputs.fits import Presentation


class LocalTool(FitTool):
    STAGES = (0.08, 0.55, 0.75, 0.85, 0.95)

    def own_definitions(self) -> Iterable[Declaration]:
        raise NotImplementedError

    def definitions(self) -> Iterable[Declaration]:
        return [
            *data.REGRESSION,
            *windows.OTHER_DISTANCES,
            windows.NEIGHBORHOOD,
            windows.KERNEL,
            *self.own_definitions(),
            *windows.SEARCHING,
            *windows.LIMITS,
            *data.GLOBAL_TERMS,
            data.RESIST_OUTLIERS,
            inference.STANDARDIZE,
            inference.SHRINKAGE,
            inference.STANDARD_ERRORS,
            inference.SIGNIFICANCE,
            inference.ALPHA,
            inference.SEED,
            *data.READING,
            *data.PREDICTION,
            *outputs.fit_outputs(outputs.OUTPUT.label),
            outputs.GRAY_OUT,
            outputs.FIGURE,
            *outputs.coefficient_rasters(),
            *outputs.fit_figures(),
            *results(TIME_SCALE=tr("Time scale")),
            QgsProcessingOutputString("VARYING_FIELDS", tr("Fields whose slope varies")),
            QgsProcessingOutputString("CURVED_FIELDS", tr("Fields with a curve")),
        ]

    def present(self, run: Run, study: Any, analysis: Any) -> "Presentation":
        from .outputs.fits import local_styles, report_figures
        from .outputs.reports.local import local_report

        report_figures(run, analysis.fit, analysis.moran)
        found = analysis.constancy
        run.results.update(VARYING_FIELDS=";".join(found.varying), CURVED_FIELDS=";".join(found.curved))
        if analysis.fit.is_multiscale:
            lists = {"BANDWIDTHS": analysis.fit.local_bandwidths, "TIME_SCALES": analysis.fit.settings.time_scales}
            run.results.update({name: ",".join(f"{each:.17g}" for each in found) for name, found in lists.items()})
            intervals = [analysis.intervals.get(j) for j in analysis.fit.frame.terms.local]
            for end, name in enumerate(("BANDWIDTHS_LOW", "BANDWIDTHS_HIGH")):
                run.results[name] = ",".join(f"{each[end]:.17g}" if each else "" for each in intervals)
        else:
            run.give(BANDWIDTH=analysis.fit.bandwidth)
            if analysis.interval:
                run.give(BANDWIDTH_LOW=analysis.interval[0], BANDWIDTH_HIGH=analysis.interval[1])
        return local_styles(analysis), local_report(run, study, analysis)
