"""gwr:globalregression"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputString

from ..core.support.messages import Message
from .fit_tool import FitTool
from .parameters import data, inference, outputs
from .parameters.kinds import results
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

if TYPE_CHECKING:
    from .outputs.fits import Presentation


class GlobalRegression(FitTool):
    NAME = "globalregression"
    KIND = "global"
    STAGES = (0.3, 0.4, 0.5, 0.8, 0.9)
    GROUP = "explore"

    def displayName(self) -> str:
        return tr("Global regression")

    def keywords(self) -> str:
        return tr("ols,least squares,glm,logistic,poisson,linear,regression,vif,moran")

    def shortHelpString(self) -> str:
        return tr(
            "Fits one regression for the whole area: least squares, logistic, Poisson, negative binomial or "
            "Gamma.\n\n"
            "Run it first. Its report says in plain words which assumption fails, and whether the residuals call for "
            "a spatial model."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            *data.REGRESSION,
            data.RESIST_OUTLIERS,
            inference.STANDARDIZE,
            inference.STANDARD_ERRORS,
            inference.ALPHA,
            inference.SEED,
            *data.READING,
            *data.PREDICTION,
            *outputs.fit_outputs(Message("Global residuals")),
            *outputs.fit_figures(),
            *results(F="F", MORAN_P=tr("p-value of Moran's I")),
            QgsProcessingOutputString("CURVED_FIELDS", tr("Fields with a curve")),
        ]

    def present(self, run: Run, study: Any, analysis: Any) -> "Presentation":
        from .outputs.fits import cluster_styles, outlier_styles, report_figures, residual_style
        from .outputs.reports.overall import global_report

        fit, found = analysis.fit, analysis.assumptions
        report_figures(run, fit, found.moran)
        run.give(
            MORAN_P=found.moran.p, **{"F": found.overall.statistic} if fit.family.has_scale and found.overall else {}
        )
        run.results["CURVED_FIELDS"] = ";".join(analysis.constancy.curved)
        return [residual_style(fit), *cluster_styles(found.moran), *outlier_styles(fit)], global_report(
            run, study, analysis
        )
