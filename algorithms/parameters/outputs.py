"""What the tools write."""

from qgis.core import (
    Qgis,
    QgsProcessingOutputDefinition,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingOutputNumber,
    QgsProcessingOutputRasterLayer,
    QgsProcessingOutputString,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterDestination,
)

from ...core.support.messages import Message
from ..text import tr
from .kinds import (
    FileToWrite,
    Layer,
    Other,
    Parameter,
    Real,
    Sink,
    Switch,
    Text,
    results,
)

OUTPUT = Sink(
    "OUTPUT", Message("Local results"), Message("Every input feature with its results, styled on the residuals.")
)
PREDICTION_OUTPUT = Sink(
    "PREDICTION_OUTPUT",
    Message("Predictions"),
    Message("The places to predict at, with predictions, standard errors and intervals."),
    optional=True,
)
LAYOUT = Switch(
    "LAYOUT",
    Message("Add the report's maps and charts to the project"),
    Message("As a print layout. It replaces that of an earlier run on the same field, unless you have changed it."),
    default=True,
    advanced=True,
)
CELL_SIZE = Real(
    "CELL_SIZE",
    Message("Raster cell size"),
    Message(
        "In the units of the raster's CRS. By default about 300 cells span the layer, and a prediction "
        "follows its first predictor raster."
    ),
    advanced=True,
)
RASTER_TIME = Text(
    "RASTER_TIME",
    Message("Raster date"),
    Message(
        "For a model with a time field or a date among its fields: the date, as 2024-12-31, or the number that "
        "rasters show. By default, the data's median."
    ),
    advanced=True,
)
EXTENT = Other(
    "EXTENT",
    Message("Raster extent"),
    Message("By default, that of the layer or of the first predictor raster."),
    QgsProcessingParameterExtent,
    {"optional": True},
    advanced=True,
)
MASK = Layer(
    "MASK",
    Message("Raster mask"),
    Message("Polygons, in any CRS. A cell whose center is outside them is NoData."),
    Qgis.ProcessingSourceType.VectorPolygon,
    optional=True,
    advanced=True,
)
MASK_BY_INPUT = Switch(
    "MASK_BY_INPUT",
    Message("Mask rasters with the input's polygons"),
    Message("If there is no other mask. Switch it off for polygons that leave gaps, such as buildings."),
    default=True,
    advanced=True,
)
REPORT = FileToWrite(
    "REPORT",
    Message("Report"),
    Message("One self-contained page with the findings, tables and charts."),
    Message("HTML files (*.html)"),
)
TABLES = Other(
    "TABLES",
    Message("Tables"),
    Message("A folder for the report's tables, each as CSV and as LaTeX."),
    QgsProcessingParameterFolderDestination,
    {"optional": True, "createByDefault": False},
)
FIGURE = FileToWrite(
    "FIGURE",
    Message("Figure"),
    Message("The report's panel of maps, 180 mm wide, as a PDF, an SVG or a PNG of 300 dpi."),
    Message("PDF files (*.pdf);;SVG files (*.svg);;PNG files (*.png)"),
    by_default=False,
)
GRAY_OUT = Switch(
    "GRAY_OUT",
    Message("Gray out what is not significant"),
    Message("In the maps of the report, the figure and the layout. The layer has styles with and without the mask."),
    default=True,
    advanced=True,
)
FIGURE_KINDS = ("pdf", "svg", "png")
MODEL = FileToWrite(
    "MODEL",
    Message("Saved model"),
    Message(
        "For predicting and validating later. It holds the training rows, with their locations and values, "
        "so share it only as you would the data."
    ),
    Message("GWR models (*.gwr)"),
    by_default=False,
)
RASTERS = Other(
    "RASTERS",
    Message("Coefficient rasters"),
    Message("A folder for GeoTIFFs of each coefficient and its standard error, fitted at every cell."),
    QgsProcessingParameterFolderDestination,
    {"optional": True, "createByDefault": False},
)
PREDICTION_RASTER = Other(
    "OUTPUT",
    Message("Prediction"),
    Message(
        "A GeoTIFF of the predicted value, probability or count. For classes: the likeliest, then a band for each."
    ),
    QgsProcessingParameterRasterDestination,
)
UNCERTAINTY = Other(
    "UNCERTAINTY",
    Message("Standard error"),
    Message("A GeoTIFF of the prediction's standard error."),
    QgsProcessingParameterRasterDestination,
    {"optional": True},
)
DISTANCE_TABLE = Sink(
    "OUTPUT",
    Message("Distance table"),
    Message("The columns origin_id, destination_id and distance, for the fitting tools' distance table."),
    Qgis.ProcessingSourceType.Vector,
)

GRID = (CELL_SIZE, EXTENT, MASK, RASTER_TIME)
REPORTING = (LAYOUT, REPORT, TABLES)

Declaration = Parameter | QgsProcessingOutputDefinition


def fit_outputs(label: Message) -> list[Declaration]:
    return [
        OUTPUT.but(label=label),
        *REPORTING,
        PREDICTION_OUTPUT,
        MODEL,
        *results(FEATURES_USED=tr("Features used")),
        QgsProcessingOutputString("CONFIG_HASH", tr("Configuration hash")),
    ]


def coefficient_rasters() -> list[Declaration]:
    return [
        *GRID,
        MASK_BY_INPUT,
        RASTERS,
        QgsProcessingOutputMultipleLayers("RASTER_LAYERS", tr("All coefficient rasters")),
        QgsProcessingOutputRasterLayer("FIRST_RASTER", tr("Raster of the first field's coefficient")),
    ]


def table_outputs() -> list[Declaration]:
    return [DISTANCE_TABLE, *results(PAIRS=tr("Number of pairs"), CUT_OFF=tr("Features that are cut off"))]


def fit_figures() -> list[QgsProcessingOutputNumber]:
    return results(
        AICC="AICc",
        R2="R²",
        ADJ_R2=tr("Adjusted R²"),
        DEVIANCE_EXPLAINED=tr("Deviance explained"),
        GLOBAL_AICC=tr("AICc of the global model"),
        MORAN_I=tr("Moran's I of the residuals"),
    )


def accuracy_figures(*, ratios: bool, rival: bool) -> list[QgsProcessingOutputNumber]:
    labels = {
        "RMSE": "RMSE",
        "MAE": "MAE",
        "R2": "R²",
        "DEVIANCE": tr("Deviance"),
        "LOG_LOSS": tr("Log loss"),
        "BRIER": tr("Brier score"),
        "AUC": "AUC",
        "ACCURACY": tr("Accuracy"),
    }
    if ratios:
        labels |= {"MEDIAN_RATIO": tr("Median ratio"), "COD": "COD", "PRD": "PRD", "PRB": "PRB"}
    beside = {f"GLOBAL_{name}": tr("{score} of the global model").format(score=label) for name, label in labels.items()}
    return results(**labels, **beside if rival else {})
