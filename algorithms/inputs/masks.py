"""Polygons outside which rasters are NoData."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from osgeo import gdal, ogr
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsWkbTypes,
)

from ...core.support.arrays import Mask
from ...core.support.messages import GwrError, Message
from ...core.support.numerals import percent
from ...core.support.task import Task
from ..gdal_errors import gdal_errors
from ..parameters import outputs
from ..run import Run
from .grid import Grid
from .locations import defined
from .table import Table

IN_MEMORY = "MEM" if int(gdal.VersionInfo()) >= 3_110_000 else "Memory"
EDGE_PARTS = 50
SPARSE = 0.1


class Outline:
    """A cell is inside if its center is."""

    def __init__(self, run: Run, features: Iterable[QgsFeature], crs: QgsCoordinateReferenceSystem, grid: Grid) -> None:
        transform = QgsCoordinateTransform(defined(crs), grid.crs, run.context.transformContext())
        self.area = 0.0
        with gdal_errors():
            self._dataset = gdal.GetDriverByName(IN_MEMORY).Create("", 0, 0, 0, gdal.GDT_Unknown)
            self._layer = self._dataset.CreateLayer("")
            for shape in (feature.geometry() for feature in features if feature.hasGeometry()):
                shape.convertToStraightSegment()
                if not transform.isShortCircuited():  # a long edge bends on another map
                    box = shape.boundingBox()
                    shape = shape.densifyByDistance(max(box.width(), box.height()) / EDGE_PARTS)
                with suppress(QgsCsException):  # it is then nowhere near the grid
                    shape.transform(transform)
                    self.area += shape.area()
                    made = ogr.Feature(self._layer.GetLayerDefn())
                    made.SetGeometry(ogr.CreateGeometryFromWkb(bytes(shape.asWkb())))
                    self._layer.CreateFeature(made)

    def inside(self, block: Grid) -> Mask:
        with gdal_errors():
            cells = gdal.GetDriverByName("MEM").Create("", block.columns, block.rows, 1, gdal.GDT_Byte)
            cells.SetGeoTransform(block.transform)
            self._layer.SetSpatialFilterRect(*block.bounds)
            gdal.RasterizeLayer(cells, [1], self._layer, burn_values=[1])
            return np.frombuffer(cells.ReadRaster(), np.uint8) > 0


def read_outline(run: Run, grid: Grid, task: Task, table: Table | None = None) -> Outline | None:
    """The mask that was given, or else the table's own polygons."""
    if run.given(outputs.MASK):
        source = run.source(outputs.MASK)
        if not _is_polygonal(source.shape):
            raise GwrError(
                Message(
                    "{parameter} must be polygons, and {layer} is not.",
                    parameter=run.label(outputs.MASK),
                    layer=source.name,
                )
            )
        return Outline(run, source.features(task), source.crs, grid)
    if table and run[outputs.MASK_BY_INPUT] and _is_polygonal(table.source.shape):
        outline = Outline(run, table.again(task), table.source.crs, grid)
        if (share := outline.area / (grid.columns * grid.width * grid.rows * grid.height)) < SPARSE:
            run.warn(
                Message(
                    "The rasters are masked by the input's polygons, which cover {share} of them. To fill the gaps, "
                    "switch off {parameter}.",
                    share=percent(share),
                    parameter=run.label(outputs.MASK_BY_INPUT),
                )
            )
        return outline
    return None


def _is_polygonal(shape: Qgis.WkbType) -> bool:
    return QgsWkbTypes.geometryType(shape) == Qgis.GeometryType.Polygon
