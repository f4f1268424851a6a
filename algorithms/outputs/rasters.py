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

from ...core.support.arrays import Floats, Mask
from ...core.support.messages import GwrError, Message
from ...core.support.task import Task
from ...core.workflows.analysis.local import LocalAnalysis
from ..gdal_errors import GdalError, gdal_errors
from ..inputs.grid import BLOCK, Grid
from ..inputs.locations import Locator, wkt
from ..inputs.masks import Outline
from ..run import Run
from ..stores import Store
from ..text import tr
from .audit import Audit
from .coefficients import Shown
from .colors import Scale
from .destinations import Destination
from .display import drop, show, tidy_group
from .raster_files import AUDIT_TAG, NAME_TAG, coefficient_files, derived_files, earlier_coefficients, with_their_files
from .sidecars import add_sidecars

NO_DATA = float(np.finfo(np.float32).min)
OPTIONS = ("TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=3", "BIGTIFF=IF_SAFER")
STYLE_CELLS = 50_000
STAND_IN = (
    '<VRTDataset rasterXSize="1" rasterYSize="1"><GeoTransform>0, 2, 0, 0, 0, -2</GeoTransform>'
    '<VRTRasterBand dataType="Float32" band="1"/></VRTDataset>'
)
RASTER = QgsProcessingUtils.LayerHint.Raster

Values = Callable[[Grid, Mask, Task], Floats]
"""A block, and which of its cells are wanted -> (cells, all the rasters' bands), NaN for NoData."""


@dataclass(frozen=True)
class Raster:
    label: str
    path: Path
    scale: Callable[[Floats], Scale]
    tags: dict[str, str] = field(default_factory=dict)
    bands: tuple[str, ...] = ("",)
    """Their descriptions. The style shows the first."""


def write_rasters(
    run: Run, rasters: list[Raster], grid: Grid, outline: Outline | None, values: Values, audit: Audit, task: Task
) -> None:
    firsts = np.cumsum([0, *(len(raster.bands) for raster in rasters)]).tolist()
    parcels = [run.delivery.parcel(raster.label, raster.path, derived_files(raster.path)) for raster in rasters]
    samples, done, total = [], 0, grid.columns * grid.rows
    stride = total // STYLE_CELLS + 1
    datasets: list[gdal.Dataset] = []
    try:
        with run.delivery.staging(), gdal_errors():
            for raster, parcel in zip(rasters, parcels, strict=True):
                datasets.append(_create(parcel.file, grid, audit, raster))
        for column, row, block in grid.blocks():
            size = block.columns * block.rows
            wanted = outline.inside(block) if outline else np.ones(size, bool)
            found = values(block, wanted.copy(), task.part(0.97 * done / total, 0.97 * (done + size) / total))
            found[~wanted] = np.nan
            samples.append(found[np.isfinite(found).any(1)][::stride, firsts[:-1]])
            with run.delivery.staging(), gdal_errors():
                for index in range(len(datasets)):
                    own = found[:, firsts[index] : firsts[index + 1]].T
                    cells = np.where(np.abs(own) < -NO_DATA, own, NO_DATA).astype(np.float32)
                    datasets[index].WriteRaster(column, row, block.columns, block.rows, cells.tobytes())
                    datasets[index].FlushCache()
            done += size
    finally:
        with suppress(GdalError), gdal_errors():  # a failure to close them shows when they are read back
            datasets.clear()
    if not sum(map(len, samples)):
        masked = Message(
            "A cell also needs its center inside the mask (MASK), or by default inside the input's own polygons "
            "(MASK_BY_INPUT)."
        )
        none = Message("No raster cell is near the data and has all its values. Check the extent and the CRS.")
        raise GwrError(none, *[masked] * bool(outline))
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
    run: Run,
    to: Destination,
    analysis: LocalAnalysis,
    grid: Grid,
    outline: Outline | None,
    locator: Locator,
    time: float | None,
    audit: Audit,
    task: Task,
) -> None:
    fit = analysis.fit
    every, count = coefficient_files(to.path, fit.names), len(fit.names)
    wanted = [index for index in range(len(every)) if index < count or fit.is_tested(index - count)]
    paths = [every[index] for index in wanted]
    rasters = [
        Raster(
            to.label,
            path,
            partial(_coefficient_scale, Shown(analysis, index)) if index < count else Scale.amount,
            {NAME_TAG: path.name},
        )
        for index, path in enumerate(paths)
    ]

    def values(block: Grid, valid: Mask, part: Task) -> Floats:
        points, exists = cell_points(block, locator)
        valid &= exists
        if time is not None:
            points = np.column_stack([points, np.full(len(points), time * (fit.settings.time_scale or 0.0))])
        found = np.full((len(points), len(rasters)), np.nan, np.float32)
        if valid.any():
            found[valid] = np.hstack(fit.coefficients_at(points[valid], part))[:, wanted]
        return found

    write_rasters(run, rasters, grid, outline, values, audit, task)
    # Where names ignore case, C_X.tif is the file that C_x.tif replaces.
    kept = [path for path in paths if path.exists()]
    obsolete = [old for old in earlier_coefficients(to.path) if not any(map(old.samefile, kept))]
    run.delivery.parcel(to.label, paths[0], with_their_files(obsolete))
    run.finishers.append(partial(drop, obsolete))
    run.results.update(
        RASTERS=str(to.path), RASTER_LAYERS=list(map(str, paths)), FIRST_RASTER=str(paths[len(fit.names) > 1])
    )
    if project := run.context.project():
        group = tr("Coefficients, {model}").format(model=run.model)
        run.after_loading.append(partial(tidy_group, group, int(count > 1)))
        for position, path in enumerate(paths):
            details = QgsProcessingContext.LayerDetails(path.stem, project, to.name, RASTER)
            details.groupName = group
            details.layerSortKey = len(paths) - position
            run.loads[str(path)] = details


def _coefficient_scale(shown: Shown, cells: Floats) -> Scale:
    return shown.scale() if shown.analysis.is_flat(shown.term) else Scale.signed(cells)


def _create(path: Path, grid: Grid, audit: Audit, raster: Raster) -> gdal.Dataset:
    options = [*OPTIONS, f"BLOCKXSIZE={BLOCK // 2}", f"BLOCKYSIZE={BLOCK // 2}"]
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), grid.columns, grid.rows, len(raster.bands), gdal.GDT_Float32, options
    )
    dataset.SetGeoTransform(grid.transform)
    if grid.crs.isValid():
        dataset.SetProjection(wkt(grid.crs))
    dataset.SetMetadata({AUDIT_TAG: audit.text, "CONFIG_HASH": audit.record["config_hash"], **raster.tags})
    for number, description in enumerate(raster.bands, 1):
        dataset.GetRasterBand(number).SetNoDataValue(NO_DATA)
        dataset.GetRasterBand(number).SetDescription(description)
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
