"""The Processing provider."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..algorithms.about import ICONS, version
from ..algorithms.compare_neighborhoods import CompareNeighborhoods
from ..algorithms.contiguity_distances import ContiguityDistances
from ..algorithms.global_regression import GlobalRegression
from ..algorithms.gwr import Gwr
from ..algorithms.learn import Learn
from ..algorithms.mgwr import Mgwr
from ..algorithms.network_distances import NetworkDistances
from ..algorithms.predict import Predict
from ..algorithms.predict_raster import PredictRaster
from ..algorithms.validate import Validate

TOOLS = (
    Gwr,
    Mgwr,
    Learn,
    GlobalRegression,
    CompareNeighborhoods,
    Predict,
    PredictRaster,
    Validate,
    NetworkDistances,
    ContiguityDistances,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "gwr"

    def name(self) -> str:
        return "GWR Toolbox"

    def versionInfo(self) -> str:
        return version()

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / "gwr.svg")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def loadAlgorithms(self) -> None:
        for tool in TOOLS:
            self.addAlgorithm(tool())
