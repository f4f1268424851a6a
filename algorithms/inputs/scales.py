"""A coarse raster and its finer predictors, as a study of the coarse cells."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsCoordinateTransform, QgsCsException, QgsRectangle  # type: ignore[attr-defined]

from ...core.data.checks import MAX_ROWS, sample_problems
from ...core.data.sample import Sample, Variable
from ...core.data.selection import Selection
from ...core.data.study import Schema
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message, refuse
from ...core.support.task import Task
from ...core.workflows.downscaling import Cells, Coarsened
from ..parameters import outputs, rasters
from ..run import Run
from .bands import Band, bands_of
from .grid import Grid, read_grid
from .locations import Locator, transformed, wkt
from .study import MappedStudy, read_settings

MOST_MARGIN = 1000


@dataclass(frozen=True)
class TwoScales:
    name: str
    coarse_grid: Grid
    coarse: Floats
    grid: Grid
    bands: list[Band]
    to_coarse: QgsCoordinateTransform
    margin: int
    """Fine cells beyond the grid that count too, since an extent may cut through coarse cells."""

    @classmethod
    def read(cls, run: Run) -> "TwoScales":
        (source,), fine = run.inputs.rasters[rasters.COARSE.name], run.inputs.rasters[rasters.FINER.name]
        offered, number = bands_of(source), run[rasters.BAND]
        if (number or len(offered)) > (len(offered) if number else 1):
            raise GwrError(
                Message(
                    "{layer} has {count} {count:band|bands}. Choose one of them as {parameter}.",
                    layer=source.name,
                    count=len(offered),
                    parameter=run.label(rasters.BAND),
                )
            )
        band, grid = offered[(number or 1) - 1], read_grid(run, fine[0].crs, fine[0].extent, fine[0].cell)
        to_coarse = QgsCoordinateTransform(grid.crs, source.crs, run.context.transformContext())
        whole = Grid.of(source.crs, source.extent, source.cell)
        with suppress(QgsCsException):
            whole = whole.around(to_coarse.transformBoundingBox(QgsRectangle(*grid.bounds)))
        if whole.columns * whole.rows > MAX_ROWS:
            raise GwrError(
                Message(
                    "{layer} has {count:,} cells over the predictors, and the limit is {limit:,}. Give a smaller "
                    "extent.",
                    layer=source.name,
                    count=whole.columns * whole.rows,
                    limit=MAX_ROWS,
                )
            )
        coarse = band.read(whole, Variable(""), nearest=True).reshape(whole.rows, whole.columns)
        bands, margin = [each for raster in fine for each in bands_of(raster)], 0
        if run.given(outputs.EXTENT):
            with suppress(QgsCsException):
                covered = to_coarse.transformBoundingBox(QgsRectangle(*grid.bounds))
                margin = math.ceil(
                    2.2 * max(grid.columns * whole.width / covered.width(), grid.rows * whole.height / covered.height())
                )
        return cls(band.name, whole, coarse, grid, bands, to_coarse, min(margin, MOST_MARGIN))

    def cells(self, block: Grid) -> Cells:
        xy, coarse = block.centers(), self.coarse_grid
        x, y = (xy if self.to_coarse.isShortCircuited() else transformed(xy, self.to_coarse)).T
        east = (x - coarse.left) % 360 if coarse.crs.isGeographic() else x - coarse.left  # some run from 0 to 360
        X = np.array([band.read(block, Variable("")) for band in self.bands])
        return Cells(np.stack([(coarse.top - y) / coarse.height, east / coarse.width]), X)

    def blocks(self, task: Task) -> Iterator[Cells]:
        for _, row, block in (grid := self.grid.padded(self.margin)).blocks():
            task.report(row / grid.rows)
            yield self.cells(block)

    def study(self, run: Run, found: Coarsened) -> MappedStudy:
        used, settings = found.used, read_settings(run)
        xy = self.coarse_grid.centers()[used]
        locator, notes = Locator(self.coarse_grid.crs, run.context.transformContext()).suited_to(xy)
        run.inform(*notes)
        names = [band.name for band in self.bands]
        variables = [Variable(name if names.count(name) == 1 else f"{name}_{j}") for j, name in enumerate(names, 1)]
        sample = Sample(
            coords=locator.coords(xy),
            X=found.X[:, used].T,
            y=self.coarse.ravel()[used],
            variables=tuple(variables),
            dependent=self.name,
            ids=used,
        )
        refuse(sample_problems(sample, settings))
        selection = Selection(self.name, np.arange(len(used)), [], np.zeros(len(used), bool))
        schema = Schema(crs=wkt(locator.crs), exposure="", time="", dated=False)
        return MappedStudy(selection, sample, settings, schema, xy, locator)
