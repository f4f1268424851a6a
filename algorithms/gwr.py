"""gwr:gwr"""

from collections.abc import Iterable

from .local_tool import LocalTool
from .parameters import inference, windows
from .parameters.kinds import results
from .parameters.outputs import Declaration
from .text import tr


class Gwr(LocalTool):
    NAME = KIND = "gwr"

    def displayName(self) -> str:
        return tr("Geographically weighted regression")

    def keywords(self) -> str:
        return tr(
            "local,regression,spatial,logistic,poisson,gamma,coefficients,nonstationarity,predict,space-time,panel,"
            "robust,outliers,weights,prevalence,smoothing"
        )

    def shortHelpString(self) -> str:
        return tr(
            "Fits one regression at every feature, giving nearer features more weight, to map how relationships "
            "vary from place to place.\n\n"
            "A layer, a dependent field and explanatory fields are all that it needs: the bandwidth is searched. "
            "The output has each coefficient with its standard error and significance. It opens on the residuals; "
            "right-click it and choose Styles to map a coefficient. Start with the report, which says what was "
            "found and what to distrust.\n\n"
            "Without explanatory fields it maps a smoothed mean, rate or prevalence. Under the advanced parameters "
            "are panels, outliers, global fields, distance tables and prediction."
        )

    def own_definitions(self) -> Iterable[Declaration]:
        return [
            windows.BANDWIDTH,
            inference.TEST_VARIATION,
            *results(
                BANDWIDTH=tr("Bandwidth"),
                BANDWIDTH_LOW=tr("Lower end of the bandwidth's 95% interval"),
                BANDWIDTH_HIGH=tr("Upper end of the bandwidth's 95% interval"),
            ),
        ]
