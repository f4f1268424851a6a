"""gwr:mgwr"""

from collections.abc import Iterable

from qgis.core import QgsProcessingOutputString

from .local_tool import LocalTool
from .parameters import windows
from .parameters.outputs import Declaration
from .text import tr


class Mgwr(LocalTool):
    NAME = KIND = "mgwr"

    def displayName(self) -> str:
        return tr("Multiscale GWR")

    def keywords(self) -> str:
        return tr("mgwr,multiscale,local,regression,spatial,scale,backfitting,logistic,poisson")

    def shortHelpString(self) -> str:
        return tr(
            "Like geographically weighted regression, but each term has its own bandwidth, so that one relationship "
            "can be nearly global while another changes from block to block. With a time field, each also has its own "
            "time scale.\n\n"
            "It takes longer than GWR. Coefficients are in the fields' own units. Up to 2,000 features the standard "
            "errors are exact; above that they come from seeded random probes, and the report gives their error."
        )

    def own_definitions(self) -> Iterable[Declaration]:
        return [
            windows.BANDWIDTHS,
            windows.TIME_SCALES,
            QgsProcessingOutputString("BANDWIDTHS", tr("Bandwidths")),
            QgsProcessingOutputString("BANDWIDTHS_LOW", tr("Lower ends of their 95% intervals")),
            QgsProcessingOutputString("BANDWIDTHS_HIGH", tr("Upper ends of their 95% intervals")),
            QgsProcessingOutputString("TIME_SCALES", tr("Time scale of each term")),
        ]
