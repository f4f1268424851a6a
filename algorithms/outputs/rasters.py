"""GeoTIFFs written block by block, and their styles."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsColorRampShader,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...core.arrays import Floats
from ...core.files import whole_file
from ...core.messages import GwrError, Message
from ...core.prediction import coefficient_surfaces
from ...core.results import Fit
from ...core.task import Task
from ..inputs.grid import BLOCK, Grid
from ..inputs.locations import Locator, wkt
from ..run import Run
from ..text import tr
from .audit import Audit
from .colors import Scale
from .columns import term_field
from .names import file_stems

gdal.UseExceptions()

NO_DATA = float(np.finfo(np.float32).min)
OPTIONS = ("TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=3", "BIGTIFF=IF_SAFER")
STYLE_CELLS = 50_000


@dataclass(frozen=True)
class Raster:
    path: Path
    scale: Callable[[Floats], Scale]


def write_rasters(
    run: Run, rasters: list[Raster], grid: Grid, values: Callable[[Grid, Task], Floats], audit: Audit, task: Task
) -> None:
    """`values` gives a block's cells as (cells, rasters), NaN for NoData."""
    samples, done, total = [], 0, grid.columns * grid.rows
    stride = total // STYLE_CELLS + 1
    with ExitStack() as stack:
        paths = [stack.enter_context(whole_file(raster.path)) for raster in rasters]
        datasets: list[gdal.Dataset] = []
        stack.callback(datasets.clear)  # closes the files before they are renamed or removed
        try:
            datasets += [_create(path, grid, audit) for path in paths]
            for column, row, block in grid.blocks():
                size = block.columns * block.rows
                found = values(block, task.part(done / total, (done + size) / total))
                samples.append(found[np.isfinite(found).any(1)][::stride].copy())
                for index in range(len(datasets)):
                    cells = np.where(np.abs(found[:, index]) < -NO_DATA, found[:, index], NO_DATA).astype(np.float32)
                    datasets[index].WriteRaster(column, row, block.columns, block.rows, cells.tobytes())
                    datasets[index].FlushCache()
                done += size
        except RuntimeError as error:
            raise GwrError(Message("The rasters could not be written: {reason}", reason=error)) from None
        if not sum(map(len, samples)):
            raise GwrError(
                Message("No raster cell is near the data and has all its values. Check the extent and the CRS.")
            )
    for raster, sample in zip(rasters, np.vstack(samples).T, strict=True):
        Path(f"{raster.path}.aux.xml").unlink(missing_ok=True)  # statistics of an earlier file
        run.finishers.append(partial(_style, raster.path, raster.scale(sample), audit))


def cell_points(block: Grid, locator: Locator) -> tuple[Floats, np.ndarray]:
    """Cell centers in the model's coordinates, and which of them exist there."""
    coords = locator.coords(block.centers(), block.crs)
    return coords, ~np.isnan(coords).any(1)


def write_coefficient_rasters(
    run: Run, fit: Fit, grid: Grid, locator: Locator, time: float | None, audit: Audit, task: Task
) -> None:
    folder = Path(run.path("RASTERS"))
    folder.mkdir(parents=True, exist_ok=True)
    terms = range(len(fit.names))
    names = ["", *file_stems(["INTERCEPT", *fit.names[1:]])[1:]]
    rasters = [Raster(folder / f"{term_field('C', names, j)}.tif", Scale.signed) for j in terms]
    rasters += [Raster(folder / f"{term_field('SE', names, j)}.tif", Scale.amount) for j in terms]

    def values(block: Grid, part: Task) -> Floats:
        points, valid = cell_points(block, locator)
        if time is not None:
            points = np.column_stack([points, np.full(len(points), time * (fit.settings.time_scale or 0.0))])
        found = np.full((len(points), len(rasters)), np.nan, np.float32)
        if valid.any():
            found[valid] = np.hstack(coefficient_surfaces(fit, points[valid], part))
        return found

    write_rasters(run, rasters, grid, values, audit, task)
    paths = [str(raster.path) for raster in rasters]
    run.results.update(RASTERS=str(folder), RASTER_LAYERS=paths, FIRST_RASTER=paths[1])
    if project := run.context.project():
        for position, raster in enumerate(rasters):
            details = QgsProcessingContext.LayerDetails(
                raster.path.stem, project, "RASTERS", QgsProcessingUtils.LayerHint.Raster
            )
            details.groupName = tr("Coefficients for {field}").format(field=fit.frame.sample.dependent)
            details.layerSortKey = len(rasters) - position
            run.context.addLayerToLoadOnCompletion(str(raster.path), details)


def _create(path: Path, grid: Grid, audit: Audit) -> gdal.Dataset:
    options = [*OPTIONS, f"BLOCKXSIZE={BLOCK // 2}", f"BLOCKYSIZE={BLOCK // 2}"]
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), grid.columns, grid.rows, 1, gdal.GDT_Float32, options)
    dataset.SetGeoTransform((grid.left, grid.width, 0.0, grid.top, 0.0, -grid.height))
    if grid.crs.isValid():
        dataset.SetProjection(wkt(grid.crs))
    dataset.SetMetadata({"GWR_AUDIT": audit.text, "CONFIG_HASH": audit.record["config_hash"]})
    dataset.GetRasterBand(1).SetNoDataValue(NO_DATA)
    return dataset


def _style(path: Path, scale: Scale, audit: Audit, context: QgsProcessingContext) -> None:
    layer = QgsProcessingUtils.mapLayerFromString(str(path), context, typeHint=QgsProcessingUtils.LayerHint.Raster)
    if not isinstance(layer, QgsRasterLayer):
        return
    ramp, shader = QgsColorRampShader(), QgsRasterShader()
    ramp.setColorRampType(Qgis.ShaderInterpolationMethod.Discrete)
    classes = zip([*scale.breaks, np.inf], scale.colors, scale.labels(), strict=True)
    ramp.setColorRampItemList(
        [QgsColorRampShader.ColorRampItem(top, QColor(color), label) for top, color, label in classes]
    )
    shader.setRasterShaderFunction(ramp)
    layer.setRenderer(QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader))
    audit.attach(layer)
    layer.saveNamedStyle(layer.styleURI())
