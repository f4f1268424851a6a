"""The Processing provider."""

from __future__ import annotations

from importlib import import_module

from qgis.core import QgsProcessingAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .. import algorithms
from ..algorithms.about import ICONS
from ..algorithms.needs import LOADING, RUNNING, unmet_needs
from ..core.support.version import version
from .stand_ins import StandIn

# By name, since they are imported only if Python and NumPy are new enough.
TOOLS = {
    "gwr": "gwr.Gwr",
    "mgwr": "mgwr.Mgwr",
    "learn": "learn.Learn",
    "downscale": "downscale.Downscale",
    "globalregression": "global_regression.GlobalRegression",
    "localstatistics": "local_statistics.LocalStatistics",
    "selectvariables": "select_variables.SelectVariables",
    "compareneighborhoods": "compare_neighborhoods.CompareNeighborhoods",
    "predict": "predict.Predict",
    "predictraster": "predict_raster.PredictRaster",
    "validate": "validate.Validate",
    "comparemodels": "compare_models.CompareModels",
    "explainplace": "explain_place.ExplainPlace",
    "networkdistances": "network_distances.NetworkDistances",
    "contiguitydistances": "contiguity_distances.ContiguityDistances",
}


def tools() -> list[QgsProcessingAlgorithm]:
    if problem := unmet_needs(LOADING):
        return [StandIn(name, problem) for name in TOOLS]
    places = (place.split(".") for place in TOOLS.values())
    return [getattr(import_module(f".{module}", algorithms.__name__), tool)() for module, tool in places]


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

    def warningMessage(self) -> str:
        """Shown at the top of every tool's dialog."""
        return unmet_needs(LOADING) or unmet_needs(RUNNING, importing=False)

    def loadAlgorithms(self) -> None:
        for tool in tools():
            self.addAlgorithm(tool)
