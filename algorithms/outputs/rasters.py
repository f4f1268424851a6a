"""GeoTIFFs written block by block, and their styles."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsColorRampShader,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...core.results.fit import Fit
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message
from ...core.support.task import Task
from ..gdal_errors import GdalError, gdal_errors
from ..inputs.grid import BLOCK, Grid
from ..inputs.locations import Locator, wkt
from ..run import Run
from ..stores import Store
from ..text import tr
from .audit import Audit
from .colors import Scale
from .destinations import Destination
from .display import drop, show
from .raster_files import AUDIT_TAG, NAME_TAG, coefficient_files, derived_files, earlier_coefficients, with_their_files
from .sidecars import add_sidecars

NO_DATA = float(np.finfo(np.float32).min)
OPTIONS = ("TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=3", "BIGTIFF=IF_SAFER")
STYLE_CELLS = 50_000
STAND_IN = '<VRTDataset rasterXSize="1" rasterYSize="1"><VRTRasterBand dataType="Float32" band="1"/></VRTDataset>'
RASTER = QgsProcessingUtils.LayerHint.Raster


@dataclass(frozen=True)
class Raster:
    label: str
    path: Path
    scale: Callable[[Floats], Scale]
    tags: dict[str, str] = field(default_factory=dict)


def write_rasters(
    run: Run, rasters: list[Raster], grid: Grid, values: Callable[[Grid, Task], Floats], audit: Audit, task: Task
) -> None:
    """`values` gives a block's cells as (cells, rasters), NaN for NoData."""
    parcels = [run.delivery.parcel(raster.label, raster.path, derived_files(raster.path)) for raster in rasters]
    samples, done, total = [], 0, grid.columns * grid.rows
    stride = total // STYLE_CELLS + 1
    datasets: list[gdal.Dataset] = []
    try:
        with run.delivery.staging(), gdal_errors():
            for raster, parcel in zip(rasters, parcels, strict=True):
                datasets.append(_create(parcel.file, grid, audit, raster.tags))
        for column, row, block in grid.blocks():
            size = block.columns * block.rows
            found = values(block, task.part(0.97 * done / total, 0.97 * (done + size) / total))
            samples.append(found[np.isfinite(found).any(1)][::stride].copy())
            with run.delivery.staging(), gdal_errors():
                for index in range(len(datasets)):
                    cells = np.where(np.abs(found[:, index]) < -NO_DATA, found[:, index], NO_DATA).astype(np.float32)
                    datasets[index].WriteRaster(column, row, block.columns, block.rows, cells.tobytes())
                    datasets[index].FlushCache()
            done += size
    finally:
        with suppress(GdalError), gdal_errors():  # a failure to close them shows when they are read back
            datasets.clear()
    if not sum(map(len, samples)):
        raise GwrError(Message("No raster cell is near the data and has all its values. Check the extent and the CRS."))
    for index, (raster, parcel, sample) in enumerate(zip(rasters, parcels, np.vstack(samples).T, strict=True)):
        with run.delivery.staging():
            _read_back(parcel.file, grid, task.part(0.97, 1).step(index, len(rasters)))
        dress = partial(_dress, raster.scale(sample), audit)
        add_sidecars(run, parcel, {".qml": _style_text(dress)})
        run.finishers.append(partial(show, str(raster.path), RASTER, Store(raster.path), dress))


def cell_points(block: Grid, locator: Locator) -> tuple[Floats, np.ndarray]:
    """Cell centers in the model's coordinates, and which of them exist there."""
    coords = locator.coords(block.centers(), block.crs)
    return coords, ~np.isnan(coords).any(1)


def write_coefficient_rasters(
    run: Run, to: Destination, fit: Fit, grid: Grid, locator: Locator, time: float | None, audit: Audit, task: Task
) -> None:
    every, count = coefficient_files(to.path, fit.names), len(fit.names)
    wanted = [index for index in range(len(every)) if index < count or fit.is_tested(index - count)]
    paths = [every[index] for index in wanted]
    rasters = [
        Raster(to.label, path, Scale.signed if index < count else Scale.amount, {NAME_TAG: path.name})
        for index, path in enumerate(paths)
    ]

    def values(block: Grid, part: Task) -> Floats:
        points, valid = cell_points(block, locator)
        if time is not None:
            points = np.column_stack([points, np.full(len(points), time * (fit.settings.time_scale or 0.0))])
        found = np.full((len(points), len(rasters)), np.nan, np.float32)
        if valid.any():
            found[valid] = np.hstack(fit.coefficients_at(points[valid], part))[:, wanted]
        return found

    write_rasters(run, rasters, grid, values, audit, task)
    # Where names ignore case, C_X.tif is the file that C_x.tif replaces.
    kept = [path for path in paths if path.exists()]
    obsolete = [old for old in earlier_coefficients(to.path) if not any(map(old.samefile, kept))]
    run.delivery.parcel(to.label, paths[0], with_their_files(obsolete))
    run.finishers.append(partial(drop, obsolete))
    run.results.update(
        RASTERS=str(to.path), RASTER_LAYERS=list(map(str, paths)), FIRST_RASTER=str(paths[len(fit.names) > 1])
    )
    if project := run.context.project():
        for position, path in enumerate(paths):
            details = QgsProcessingContext.LayerDetails(path.stem, project, to.name, RASTER)
            details.groupName = tr("Coefficients for {field}").format(field=fit.frame.sample.dependent)
            details.layerSortKey = len(paths) - position
            run.loads[str(path)] = details


def _create(path: Path, grid: Grid, audit: Audit, tags: dict[str, str]) -> gdal.Dataset:
    options = [*OPTIONS, f"BLOCKXSIZE={BLOCK // 2}", f"BLOCKYSIZE={BLOCK // 2}"]
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), grid.columns, grid.rows, 1, gdal.GDT_Float32, options)
    dataset.SetGeoTransform((grid.left, grid.width, 0.0, grid.top, 0.0, -grid.height))
    if grid.crs.isValid():
        dataset.SetProjection(wkt(grid.crs))
    dataset.SetMetadata({AUDIT_TAG: audit.text, "CONFIG_HASH": audit.record["config_hash"], **tags})
    dataset.GetRasterBand(1).SetNoDataValue(NO_DATA)
    return dataset


def _read_back(path: Path, grid: Grid, task: Task) -> None:
    with gdal_errors():
        dataset = gdal.Open(str(path))
        for column, row, block in grid.blocks():
            task.report(row / grid.rows)
            if dataset.ReadRaster(column, row, block.columns, block.rows) is None:
                raise GdalError(path.name)
            dataset.FlushCache()


def _style_text(dress: Callable[[QgsRasterLayer], None]) -> str:
    """From a stand-in of one cell, since QGIS works out statistics for any raster that it opens."""
    layer, document = QgsRasterLayer(STAND_IN, "", "gdal", QgsRasterLayer.LayerOptions(False)), QDomDocument()
    dress(layer)
    layer.exportNamedStyle(document, categories=QgsMapLayer.StyleCategory.Symbology)
    return document.toString()


def _dress(scale: Scale, audit: Audit, layer: QgsRasterLayer) -> None:
    ramp, shader = QgsColorRampShader(), QgsRasterShader()
    ramp.setColorRampType(Qgis.ShaderInterpolationMethod.Discrete)
    classes = zip([*scale.breaks, np.inf], scale.colors, scale.labels(), strict=True)
    ramp.setColorRampItemList(
        [QgsColorRampShader.ColorRampItem(top, QColor(color), label) for top, color, label in classes]
    )
    shader.setRasterShaderFunction(ramp)
    layer.setRenderer(QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader))
    audit.attach(layer)
