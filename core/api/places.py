"""Coordinates and geometries as places, measured as the tools measure them."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..spatial.globe import CYLINDRICAL, HALF_THE_WORLD, MAX_SCALE_ERROR, Ellipsoid, stands_for_none
from ..support.arrays import Floats
from ..support.messages import GwrError, Message
from .optional import needing

WGS84 = (
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]'
)


@dataclass(frozen=True)
class Located:
    xy: Floats
    """NaN where a geometry is missing."""
    crs: str
    """Well-known text; empty if there is none."""

    @classmethod
    def of(cls, coords: Any, crs: Any = None, *, lonlat: bool = False) -> "Located":
        if lonlat and crs is not None:
            raise GwrError(Message("Give {first} or {second}, not both.", first="lonlat", second="crs"))
        shapes = coords if str(getattr(coords, "dtype", "")) == "geometry" else getattr(coords, "geometry", None)
        crs = getattr(shapes, "crs", None) if crs is None else crs
        text = WGS84 if lonlat else "" if crs is None else _crs(crs).to_wkt()
        text = "" if stands_for_none(text) else text
        if shapes is not None:
            return cls(_centers(np.asarray(shapes), text), text)
        try:
            xy = np.asarray(coords, float)
        except (TypeError, ValueError):
            xy = np.zeros(())
        xy = xy[:, None] if xy.ndim == 1 else xy
        if xy.ndim != 2 or (text and xy.shape[1] != 2):
            raise GwrError(Message("coords must be a GeoSeries, or numbers with a row for each place: x, then y."))
        return cls(xy, text)


@dataclass(frozen=True)
class Metric:
    """From a CRS to coordinates in which a straight line is a distance."""

    crs: str
    on_globe: bool

    @classmethod
    def suited_to(cls, places: Located) -> "Metric":
        if places.crs in ("", WGS84):
            return cls(places.crs, bool(places.crs))
        crs, globe = _crs(places.crs), cls(places.crs, on_globe=True)
        if crs.is_geographic or _acronym(crs) in CYLINDRICAL:
            return globe
        if not crs.is_projected:
            return cls(places.crs, on_globe=False)
        unit = crs.axis_info[0].unit_conversion_factor
        error = globe._ellipsoid.scale_error(places.xy * unit, lambda meters: globe._radians(meters / unit, places.crs))
        return replace(globe, on_globe=error > MAX_SCALE_ERROR)

    def coords(self, places: Located) -> Floats:
        """Places without a CRS are taken to be in this one."""
        source = places.crs or self.crs
        if not self.crs:
            return places.xy
        if places.xy.shape[1] != 2:
            raise GwrError(Message("coords must be a GeoSeries, or numbers with a row for each place: x, then y."))
        if not self.on_globe:
            return _transformed(places.xy, source, self.crs) * _crs(self.crs).axis_info[0].unit_conversion_factor
        radians = self._radians(places.xy, source)
        if (np.abs(radians) > [2 * math.pi, math.pi / 2 + 1e-9]).any():
            raise GwrError(
                Message("coords are not longitudes and latitudes, in that order. Check them, and their CRS.")
            )
        return self._ellipsoid.coords(radians)

    @property
    def _ellipsoid(self) -> Ellipsoid:
        if self.crs == WGS84:
            return Ellipsoid()
        shape = _crs(self.crs).ellipsoid
        return Ellipsoid(shape.semi_major_metre, shape.semi_minor_metre)

    def _radians(self, xy: Floats, source: str) -> Floats:
        if source == self.crs == WGS84:
            return np.radians(xy)
        base = _crs(self.crs).geodetic_crs
        return _transformed(xy, source, base) * base.axis_info[0].unit_conversion_factor


def _crs(given: Any) -> Any:
    pyproj = needing("pyproj")
    try:
        return pyproj.CRS.from_user_input(given)
    except pyproj.exceptions.CRSError:
        raise GwrError(Message("crs “{crs}” is not known. Write it like EPSG:4326.", crs=given)) from None


def _acronym(crs: Any) -> str:
    """PROJ's name for the projection."""
    steps = needing("pyproj").Transformer.from_crs(crs.geodetic_crs, crs).definition if crs.is_projected else ""
    return next((name for name in re.findall(r"proj=(\w+)", steps) if name in CYLINDRICAL), "")


def _transformed(xy: Floats, source: Any, target: Any) -> Floats:
    if _crs(source) == _crs(target):
        return xy
    moved = np.column_stack(needing("pyproj").Transformer.from_crs(source, target, always_xy=True).transform(*xy.T))
    return np.where(np.isfinite(moved), moved, np.nan)


def _centers(shapes: np.ndarray, crs: str) -> Floats:
    """Centroids, with care for invalid polygons and for those that the date line splits."""
    shapely = needing("shapely")
    xy, bounds = _centroids(shapes), shapely.bounds(shapes)
    slack = 1e-6 * (bounds[:, 2:] - bounds[:, :2]).sum(1, keepdims=True)
    # The areas of an invalid polygon can cancel, and throw its centroid far outside it.
    astray = ~((xy >= bounds[:, :2] - slack) & (xy <= bounds[:, 2:] + slack)).all(1)
    xy[astray] = _centroids(shapely.make_valid(shapes[astray]))
    if not crs or not (known := _crs(crs)).geodetic_crs:
        return xy
    unit = known.axis_info[0].unit_conversion_factor
    wide = (bounds[:, 2] - bounds[:, 0]) * unit > (math.pi if known.is_geographic else HALF_THE_WORLD)
    period = 2 * math.pi / known.geodetic_crs.axis_info[0].unit_conversion_factor
    for row in np.flatnonzero(wide):
        degrees = shapely.transform(shapes[row], lambda at: _transformed(at, known, known.geodetic_crs))
        joined = shapely.transform(degrees, lambda at: np.column_stack([at[:, 0] % period, at[:, 1]]))
        if joined.bounds[2] - joined.bounds[0] < period / 2:
            xy[row] = _transformed(_centroids(np.array([joined])), known.geodetic_crs, known)[0]
    return xy


def _centroids(shapes: np.ndarray) -> Floats:
    shapely = needing("shapely")
    return shapely.bounds(shapely.centroid(shapes))[:, :2].copy()  # NaN for a missing or empty one
