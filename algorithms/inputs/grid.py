"""The grid of a raster to write."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsRectangle, QgsUnitTypes, QgsWkbTypes

from ...core.support.arrays import Floats, Indices
from ...core.support.messages import GwrError, Message
from ..parameters import outputs
from ..run import Run
from .table import Table

MAX_CELLS = 100_000_000
DEFAULT_CELLS = 300
BLOCK = 512


@dataclass(frozen=True)
class Grid:
    crs: QgsCoordinateReferenceSystem
    left: float
    top: float
    width: float
    """Of a cell."""
    height: float
    columns: int
    rows: int

    @classmethod
    def of(cls, crs: QgsCoordinateReferenceSystem, extent: QgsRectangle, cell: tuple[float, float]) -> "Grid":
        counts = (max(math.ceil(count - 1e-6), 1) for count in (extent.width() / cell[0], extent.height() / cell[1]))
        return cls(crs, extent.xMinimum(), extent.yMaximum(), *cell, *counts)

    def around(self, extent: QgsRectangle) -> "Grid":
        """The part that covers an extent, with a cell to spare. If longitudes may be a turn apart, all are kept."""
        left, right = ((x - self.left) / self.width for x in (extent.xMinimum(), extent.xMaximum()))
        top, bottom = ((self.top - y) / self.height for y in (extent.yMaximum(), extent.yMinimum()))
        wraps = self.crs.isGeographic() and not 0 <= left < right <= self.columns
        column, end = (0, self.columns) if wraps else _span(left, right, self.columns)
        row, last = _span(top, bottom, self.rows)
        return self._part(column, row, end - column, last - row)

    def padded(self, cells: int) -> "Grid":
        return self._part(-cells, -cells, self.columns + 2 * cells, self.rows + 2 * cells)

    def _part(self, column: int, row: int, columns: int, rows: int) -> "Grid":
        left, top = self.left + column * self.width, self.top - row * self.height
        return Grid(self.crs, left, top, self.width, self.height, columns, rows)

    @property
    def transform(self) -> tuple[float, ...]:
        """As GDAL has it."""
        return self.left, self.width, 0.0, self.top, 0.0, -self.height

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return self.left, self.top - self.rows * self.height, self.left + self.columns * self.width, self.top

    def blocks(self) -> Iterator[tuple[int, int, "Grid"]]:
        """Each block's first column and row, and its own grid."""
        for row in range(0, self.rows, BLOCK):
            for column in range(0, self.columns, BLOCK):
                yield (
                    column,
                    row,
                    self._part(column, row, min(BLOCK, self.columns - column), min(BLOCK, self.rows - row)),
                )

    def thinned(self, most: int) -> "Grid":
        """The same area in at most so many columns and rows."""
        columns, rows = min(self.columns, most), min(self.rows, most)
        size = self.width * self.columns / columns, self.height * self.rows / rows
        return Grid(self.crs, self.left, self.top, *size, columns, rows)

    def centers(self) -> Floats:
        x = self.left + (np.arange(self.columns) + 0.5) * self.width
        y = self.top - (np.arange(self.rows) + 0.5) * self.height
        return np.column_stack([each.ravel() for each in np.meshgrid(x, y)])


def _span(start: float, stop: float, count: int) -> tuple[int, int]:
    first = int(np.clip(np.floor(start) - 1, 0, count - 1))
    return first, int(np.clip(np.ceil(stop) + 1, first + 1, count))


def layer_grid(run: Run, table: Table, used: Indices) -> Grid:
    xy = table.xy[used]
    extent = QgsRectangle(*xy.min(0), *xy.max(0))
    if not table.position and QgsWkbTypes.flatType(table.source.shape) != Qgis.WkbType.Point:
        for feature in table.again(run.task.local()):
            extent.combineExtentWith(feature.geometry().boundingBox())
    return read_grid(run, table.locator.crs, extent, None)


def read_grid(
    run: Run, crs: QgsCoordinateReferenceSystem, extent: QgsRectangle, cell: tuple[float, float] | None
) -> Grid:
    """`extent` and `cell` are the defaults."""
    if run.given(outputs.EXTENT):
        extent = run.tool.parameterAsExtent(run.parameters, "EXTENT", run.context, crs)
    side = max(extent.width(), extent.height())
    if extent.isNull() or not 0 < side < math.inf:
        raise GwrError(
            Message("The raster extent is empty, or outside the layer's CRS. Leave it empty to cover the data.")
        )
    size = run[outputs.CELL_SIZE]
    width, height = (size, size) if size is not None else cell or (float(f"{side / DEFAULT_CELLS:.2g}"),) * 2
    unit = QgsUnitTypes.toString(crs.mapUnits())
    cells = max(extent.width() / width, 1) * max(extent.height() / height, 1) if width > 0 else math.inf
    if cells > MAX_CELLS or width > side:
        raise GwrError(
            Message(
                "A cell size of {size:g} {unit} makes {cells:,.0f} cells, and a raster needs from a few to {limit:,}. "
                "Try about {advice:.2g}, or leave it empty.",
                size=width,
                unit=unit,
                cells=cells,
                limit=MAX_CELLS,
                advice=side / DEFAULT_CELLS,
            )
        )
    return Grid.of(crs, extent, (width, height))
