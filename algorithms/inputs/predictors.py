"""Predictor rasters, matched to a model's fields and resampled block by block."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...core.arrays import Floats
from ...core.messages import GwrError, Message
from ...core.sample import Sample, Variable
from ..gdal_errors import GdalError, gdal_errors
from ..run import Run
from .grid import Grid, read_grid
from .locations import wkt
from .schema import Schema
from .sources import RasterSource
from .values import label


@dataclass(frozen=True)
class Band:
    path: str
    number: int
    crs: str
    names: tuple[str, ...]
    """What it could be matched by."""

    def read(self, grid: Grid, variable: Variable) -> Floats:
        """Cell values, NaN where there are none. A category's are positions among its levels."""
        try:
            with gdal_errors():
                source = gdal.Translate(
                    "", self.path, format="VRT", bandList=[self.number], unscale=True, outputType=gdal.GDT_Float64
                )
                warped = gdal.Warp(
                    "",
                    source,
                    format="MEM",
                    outputBounds=grid.bounds,
                    width=grid.columns,
                    height=grid.rows,
                    srcSRS=self.crs or None,
                    dstSRS=(self.crs and wkt(grid.crs)) or None,
                    dstNodata=np.nan,
                    errorThreshold=0,
                    resampleAlg="near" if variable.levels else "bilinear",
                )
                values = np.frombuffer(warped.ReadRaster(), float)
        except GdalError as error:
            raise GwrError(Message("{path} cannot be read: {reason}.", path=self.path, reason=error)) from None
        if not variable.levels:
            return values
        codes, cells = np.unique(values, return_inverse=True)
        known = {**{level: i for i, level in enumerate(variable.levels)}, "nan": np.nan}
        return np.array([known.get(label(code), -1.0) for code in codes.tolist()])[cells]


@dataclass(frozen=True)
class Predictors:
    grid: Grid
    variables: list[Variable]
    """The model's, and last its exposure if there is a raster for that."""
    bands: list[Band]

    def read(self, block: Grid) -> Floats:
        return np.column_stack(
            [band.read(block, variable) for band, variable in zip(self.bands, self.variables, strict=True)]
        )


def read_predictors(run: Run, sample: Sample, schema: Schema) -> Predictors:
    layers = run.inputs.rasters.get("PREDICTORS", [])
    bands = [band for layer in layers for band in _bands(layer)]
    variables = [*sample.variables, *([Variable(schema.exposure)] if schema.exposure else [])]
    named = [next((band for band in bands if v.name.casefold() in band.names), None) for v in variables]
    if all(named[: len(sample.variables)]):
        bands = [band for band in named if band]
    elif not len(sample.variables) <= len(bands) <= len(variables):
        raise GwrError(
            Message(
                "The rasters have {count} bands, but the model takes these, by name or in order: {needed}.",
                count=len(bands),
                needed=[variable.name for variable in variables],
            )
        )
    elif any(found and found is not band for found, band in zip(named, bands, strict=False)):
        raise GwrError(
            Message(
                "Some rasters are named after the model's fields but stand elsewhere in the "
                "list. Name them all, or put "
                "them in this order: {needed}.",
                needed=[variable.name for variable in variables],
            )
        )
    if len(bands) < len(variables):
        run.warn(
            Message(
                "There is no raster for {field}, so the prediction is a rate per unit of it.", field=schema.exposure
            )
        )
    variables = variables[: len(bands)]
    for variable, band in zip(variables, bands, strict=True):
        run.inform(
            Message(
                "{field} is read from band {band} of {path}.", field=variable.name, band=band.number, path=band.path
            )
        )
    first = layers[0]
    grid = read_grid(run, first.crs, first.extent, first.cell)
    return Predictors(grid, variables, bands)


def _bands(layer: RasterSource) -> list[Band]:
    with gdal_errors():
        path, dataset = layer.source, gdal.Open(layer.source)
    own, bands = (layer.name, Path(path).stem), []
    for number in range(1, layer.bands + 1):
        # QGIS's Sample raster values names its fields with a prefix and the band's number.
        names = [f"{name}{joint}{number}" for name in own for joint in ("", "_")]
        names += [dataset.GetRasterBand(number).GetDescription(), *(own if layer.bands == 1 else ())]
        bands.append(Band(path, number, wkt(layer.crs), tuple(name.casefold() for name in names)))
    return bands
