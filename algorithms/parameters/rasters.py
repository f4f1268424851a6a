"""Rasters to read."""

from qgis.core import Qgis, QgsProcessingParameterMultipleLayers, QgsProcessingParameterRasterLayer

from ...core.support.messages import Message
from .kinds import Integer, Other, Switch

PREDICTORS = Other(
    "PREDICTORS",
    Message("Predictor rasters"),
    Message(
        "Rasters and bands are matched to the model's fields by name. Those that are left are taken in the "
        "fields' order, with the exposure last. A date needs none, and neither does a model without fields."
    ),
    QgsProcessingParameterMultipleLayers,
    {"layerType": Qgis.ProcessingSourceType.Raster, "optional": True},
)
COARSE = Other(
    "COARSE",
    Message("Coarse raster"),
    Message("Each cell must be a mean over its area, such as a temperature or a density, and not a total."),
    QgsProcessingParameterRasterLayer,
)
FINER = PREDICTORS.but(
    help=Message(
        "Finer rasters of amounts, in any CRS. Every band is a predictor, and the first one's grid is the output's."
    ),
    options={"layerType": Qgis.ProcessingSourceType.Raster},
)
BAND = Integer("BAND", Message("Band of the coarse raster"), Message("Only if it has several."), least=1, advanced=True)
KEEP_POSITIVE = Switch(
    "KEEP_POSITIVE",
    Message("Stay above zero if the coarse raster does"),
    Message("For amounts such as rainfall. Switch it off for degrees Celsius, or anything else that can be negative."),
    default=True,
    advanced=True,
)
