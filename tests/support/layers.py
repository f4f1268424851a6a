"""Making layers, running tools and reading their results, through real QGIS."""

from types import SimpleNamespace

import numpy as np
from osgeo import gdal
from qgis.core import (
    NULL,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsProperty,
    QgsRemappingSinkDefinition,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QEventLoop, QMetaType, Qt

from . import data

CRS = "EPSG:32633"
ORIGIN = np.array([500_000, 5_000_000])
TYPES = {bool: "Bool", int: "LongLong", float: "Double", str: "QString", QDate: "QDate"}
GEORGIA = {"INPUT": data.SAMPLE, "DEPENDENT": "PctBach", "EXPLANATORY": ["PctRural", "PctPov", "PctBlack"]}


def layer(shapes, fields, *, crs=CRS, kind="Point", name="places"):
    """`shapes` are coordinates, or well-known texts with None for no geometry."""
    if isinstance(shapes, np.ndarray):
        shapes = [f"Point({x!r} {y!r})" for x, y in shapes.tolist()]
    made = QgsVectorLayer(kind, name, "memory")
    made.setCrs(QgsCoordinateReferenceSystem(crs))
    columns = [values.tolist() if isinstance(values, np.ndarray) else list(values) for values in fields.values()]
    kinds = [TYPES[type(next(value for value in values if value is not None))] for values in columns]
    made.dataProvider().addAttributes(
        [QgsField(n, getattr(QMetaType.Type, k)) for n, k in zip(fields, kinds, strict=True)]
    )
    made.updateFields()
    features = []
    for shape, *values in zip(shapes, *columns, strict=True):
        features.append(QgsFeature(made.fields()))
        features[-1].setAttributes(values)
        features[-1].setGeometry(QgsGeometry.fromWkt(shape or ""))
    assert made.dataProvider().addFeatures(features)[0]
    made.updateExtents()
    return made


def points(rows=None, **more):
    """Parameters for a fit of y on x1 and x2. Keywords add fields, or replace them."""
    coords, X, y = rows or data.base()
    made = layer(coords + ORIGIN, {"y": y, "x1": X[:, 0], "x2": X[:, 1], **more})
    return {"INPUT": made, "DEPENDENT": "y", "EXPLANATORY": ["x1", "x2"]}


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines, self.warnings, self.errors = [], [], []

    def pushInfo(self, text):
        self.lines.append(text)

    def pushWarning(self, text):
        self.warnings.append(text)

    def reportError(self, text, fatalError=False):
        self.errors.append(text)


def run(tool, parameters=(), *, log=None, load=False, **more):
    """The results as attributes, with the log. The report is skipped unless it is asked for."""
    import processing

    log, context = log or Log(), QgsProcessingContext()
    context.setProject(QgsProject.instance())
    parameters = {"OUTPUT": "TEMPORARY_OUTPUT", "REPORT": None, **dict(parameters), **more}
    runner = processing.runAndLoadResults if load else processing.run
    results = runner(
        tool if not isinstance(tool, str) or ":" in tool else f"gwr:{tool}", parameters, feedback=log, context=context
    )
    assert not log.errors
    return SimpleNamespace(**results, log="\n".join(log.lines), warnings="\n".join(log.warnings))


def opened(source):
    if isinstance(source, QgsVectorLayer):
        return source
    provider, _, uri = str(source).rpartition("://")
    return QgsVectorLayer(uri, "", provider or "ogr")


def read(source):
    """Each field as an array: floats with NaN for NULL where it holds numbers."""
    found = opened(source)
    rows = [[None if value == NULL else value for value in feature.attributes()] for feature in found.getFeatures()]
    return {
        f.name(): np.array([row[i] for row in rows], float if f.isNumeric() else object)
        for i, f in enumerate(found.fields())
    }


def colors(source):
    """The color that each feature is drawn in."""
    found, context = opened(source), QgsRenderContext()
    renderer, drawn = found.renderer().clone(), []
    renderer.startRender(context, found.fields())
    for feature in found.getFeatures():
        context.expressionContext().setFeature(feature)
        (symbol,) = renderer.symbolsForFeature(feature, context)
        drawn.append(symbol.color().name())
    renderer.stopRender(context)
    return np.array(drawn)


def write_raster(path, values, left, top, size, crs=CRS):
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), values.shape[1], values.shape[0], 1, gdal.GDT_Float64)
    dataset.SetGeoTransform((left, size, 0, top, 0, -size))
    dataset.SetProjection(QgsCoordinateReferenceSystem(crs).toWkt())
    dataset.GetRasterBand(1).SetNoDataValue(-9999)
    dataset.WriteRaster(0, 0, *values.shape[::-1], np.nan_to_num(values * 1.0, nan=-9999).tobytes())
    return str(path)


def read_raster(path):
    """Cell centers and values, NaN for NoData."""
    dataset = gdal.Open(str(path))
    left, width, _, top, _, height = dataset.GetGeoTransform()
    values = np.frombuffer(dataset.ReadRaster(buf_type=gdal.GDT_Float64), float)
    row, column = np.divmod(np.arange(len(values)), dataset.RasterXSize)
    centers = np.column_stack([left + (column + 0.5) * width, top + (row + 0.5) * height])
    return centers, np.where(values == dataset.GetRasterBand(1).GetNoDataValue(), np.nan, values)


def at(percent, action):
    """A log that acts once, when the run gets that far."""
    log, pending = Log(), [action]
    log.progressChanged.connect(
        lambda done: done >= percent and pending and pending.pop()(log), Qt.ConnectionType.DirectConnection
    )
    return log


def save(parameters, path, table="", **more):
    """The input as a file, or as one more table in it."""
    options = {"LAYER_NAME": table, "ACTION_ON_EXISTING_FILE": int(bool(table) and path.exists()), **more}
    run("native:savefeatures", parameters, OUTPUT=str(path), **options)
    return f"{path}|layername={table}" if table else str(path)


def table_in(path, table):
    return f"ogr:dbname='{path}' table=\"{table}\" (geom)"


def contents(folder):
    """Every file's bytes, and every folder."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def appending(uri):
    mapping, definition = QgsRemappingSinkDefinition(), QgsProcessingOutputLayerDefinition(uri)
    mapping.setFieldMap({"y": QgsProperty.fromField("y"), "x1": QgsProperty.fromField("C_x1")})
    definition.setRemappingDefinition(mapping)
    return definition


def in_background(tool, parameters, meanwhile=lambda: None):
    """As the dialog runs a tool. `meanwhile` is called after the click on Run, before the task starts."""
    tool = QgsApplication.processingRegistry().algorithmById(tool) if isinstance(tool, str) else tool
    log, context, loop, ended = Log(), QgsProcessingContext(), QEventLoop(), []
    context.setProject(QgsProject.instance())
    task = QgsProcessingAlgRunnerTask(tool, {"REPORT": None, **parameters}, context, log)
    task.executed.connect(lambda *outcome: (ended.extend(outcome), loop.quit()))
    meanwhile()
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert ended[0], log.errors
    return ended[1], context
