"""A raster's bands, read as QGIS shows them and resampled block by block."""

import html
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...core.data.levels import codes_of, label
from ...core.data.matching import Offer
from ...core.data.sample import Variable
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message
from ..gdal_errors import GdalError, gdal_errors
from .grid import Grid
from .locations import wkt
from .sources import RasterSource

Range = tuple[float, float]
_MASKED = "<UseMaskBand>true</UseMaskBand>"


@dataclass(frozen=True)
class Band:
    raster: RasterSource
    offer: Offer
    view: gdal.Dataset
    """Its values in their own unit, with NaN wherever QGIS shows none."""

    @property
    def name(self) -> str:
        """The surest that it answers to."""
        return next(name for rank in self.offer.names for name in rank if name)

    def read(self, grid: Grid, variable: Variable, *, nearest: bool = False) -> Floats:
        """A category's values are positions among its levels."""
        crs = wkt(self.raster.crs) if self.raster.crs.isValid() and grid.crs.isValid() else None
        try:
            with gdal_errors():
                warped = gdal.Warp(
                    "",
                    self.view,
                    format="MEM",
                    outputBounds=grid.bounds,
                    width=grid.columns,
                    height=grid.rows,
                    srcSRS=crs,
                    dstSRS=crs and wkt(grid.crs),
                    dstNodata=np.nan,
                    errorThreshold=0,
                    overviewLevel="NONE",  # pyramids may hold averages, even of categories
                    resampleAlg="near" if nearest or variable.levels else "bilinear",
                )
                values = np.frombuffer(warped.ReadRaster(), float)
        except GdalError as error:
            raise _unreadable(self.raster, error) from None
        if not variable.levels:
            return values
        codes, cells = np.unique(values, return_inverse=True)
        return codes_of(map(label, codes.tolist()), variable.levels)[cells]


def bands_of(raster: RasterSource) -> list[Band]:
    try:
        with gdal_errors():
            dataset = gdal.OpenEx(raster.path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=raster.options)
            bands = [dataset.GetRasterBand(index + 1) for index in range(dataset.RasterCount)]
            bands = [band for band in bands if band.GetColorInterpretation() != gdal.GCI_AlphaBand]
            return [Band(raster, _offer(raster, band, len(bands)), _view(raster, dataset, band)) for band in bands]
    except GdalError as error:
        raise _unreadable(raster, error) from None


def _unreadable(raster: RasterSource, error: GdalError) -> GwrError:
    return GwrError(Message("{path} cannot be read: {reason}.", path=raster.path, reason=error))


def _offer(raster: RasterSource, band: gdal.Band, count: int) -> Offer:
    number, described, stem = band.GetBand(), band.GetDescription(), Path(raster.path).stem

    def numbered(name: str, *numbers: int) -> list[str]:
        """QGIS's Sample raster values names its fields with a prefix and the band's number."""
        return [f"{name}{joint}{each}" for joint in ("", "_") for each in numbers] if name else []

    alone = count == 1
    ranks = [[raster.name] * alone, [described], [stem] * alone, numbered(described, 1, number)]
    ranks += [numbered(raster.name, number), numbered(stem, number)]
    return Offer(Message("band {band} of {path}", band=number, path=raster.path), ranks)


def _view(raster: RasterSource, dataset: gdal.Dataset, band: gdal.Band) -> gdal.Dataset:
    """Gaps must be NaN before resampling spreads them. VRTs do that lazily: the file's mask, then one for the codes."""
    scale, offset, size = band.GetScale() or 1.0, band.GetOffset() or 0.0, (dataset.RasterXSize, dataset.RasterYSize)
    gaps = raster.gaps[band.GetBand() - 1]
    masked = gaps.own or not band.GetMaskFlags() & gdal.GMF_NODATA
    options = "".join(
        f'<OOI key="{html.escape(key)}">{html.escape(value)}</OOI>'
        for key, _, value in (option.partition("=") for option in raster.options)
    )
    scaling = f"<ScaleOffset>{offset!r}</ScaleOffset><ScaleRatio>{scale!r}</ScaleRatio>" * ((scale, offset) != (1, 0))
    text = _vrt(
        size, _source(raster.path, band.GetBand(), f"<OpenOptions>{options}</OpenOptions>{scaling}{_MASKED * masked}")
    )
    ranges = list(gaps.added)
    if gaps.own and (code := band.GetNoDataValue()) is not None and not math.isnan(code):
        ranges.append((code * scale + offset,) * 2)
    if ranges:
        text = _masked(size, text, _source(text, 1, f"<LUT>{_lookup(ranges)}</LUT>"))
    last = dataset.GetRasterBand(dataset.RasterCount)
    if last.GetColorInterpretation() == gdal.GCI_AlphaBand:  # GDAL heeds one only in an image of whole numbers
        text = _masked(size, text, _source(raster.path, last.GetBand(), "<LUT>0:0,1e-9:255</LUT>"))
    view = gdal.Open(text)
    if dataset.GetGCPCount() and not dataset.GetGeoTransform(can_return_null=True):
        view.SetGCPs(dataset.GetGCPs(), dataset.GetGCPProjection())
    else:
        view.SetGeoTransform(dataset.GetGeoTransform(can_return_null=True) or (0, 1, 0, 0, 0, -1))
    return view


def _masked(size: tuple[int, int], values: str, validity: str) -> str:
    mask = f'<MaskBand><VRTRasterBand dataType="Byte">{validity}</VRTRasterBand></MaskBand>'
    return _vrt(size, _source(_vrt(size, _source(values, 1), mask), 1, _MASKED))


def _source(name: str, band: int, options: str = "") -> str:
    where = f"<SourceFilename>{html.escape(name)}</SourceFilename><SourceBand>{band}</SourceBand>"
    return f"<ComplexSource>{where}{options}</ComplexSource>"


def _vrt(size: tuple[int, int], source: str, mask: str = "") -> str:
    band = f'<VRTRasterBand dataType="Float64" band="1"><NoDataValue>nan</NoDataValue>{source}</VRTRasterBand>'
    return f'<VRTDataset rasterXSize="{size[0]}" rasterYSize="{size[1]}">{band}{mask}</VRTDataset>'


def _lookup(ranges: list[Range]) -> str:
    """A table that gives 0 within the ranges and 255 elsewhere."""
    points: list[tuple[float, int]] = []
    for low, high in _merged(sorted((low - _slack(low), high + _slack(high)) for low, high in ranges)):
        points += [(math.nextafter(low, -math.inf), 255), (low, 0), (high, 0), (math.nextafter(high, math.inf), 255)]
    return ",".join(f"{value!r}:{valid}" for value, valid in points)


def _slack(code: float) -> float:
    """A code is rounded when it is stored in single precision, and its extreme is often written with six digits."""
    return abs(code) * (1e-5 if abs(code) > 1e30 else 2e-7) + 1e-300


def _merged(ranges: list[Range]) -> Iterator[Range]:
    low, high = ranges[0]
    for start, end in ranges[1:]:
        if start > high:
            yield max(low, -1e308), high
            low = start
        high = max(high, end)
    yield max(low, -1e308), min(high, 1e308)
