"""From a layer's coordinates to ones in which a straight line is a distance in meters."""

import math
from collections.abc import Iterator

import numpy as np
from osgeo import osr
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    Qgis,
    QgsAbstractGeometryTransformer,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsLineString,
    QgsPoint,
)

from ...core.arrays import Floats
from ...core.messages import Message
from ..gdal_errors import gdal_errors

NOWHERE = (math.nan, math.nan)
# These stretch so much away from the equator that their meters are no distances.
WORLD_PROJECTIONS = ("merc", "webmerc", "eqc", "mill", "cea")


class Locator:
    """Plane coordinates in meters, or for the globe earth-centered ones on the ellipsoid."""

    def __init__(self, crs: QgsCoordinateReferenceSystem, context: QgsCoordinateTransformContext) -> None:
        self.crs, self.context = crs, context
        self.on_globe = crs.isValid() and (crs.isGeographic() or crs.projectionAcronym() in WORLD_PROJECTIONS)
        self.base = crs.toGeographicCrs() if self.on_globe else crs
        self.unit, self.major, self.squeeze = 1.0, 1.0, 1.0
        """Meters or radians per unit of the base CRS; the ellipsoid's major axis; (minor/major)²."""
        if crs.isValid():
            with gdal_errors():
                reference = osr.SpatialReference(wkt(self.base))
            self.unit = reference.GetAngularUnits() if self.on_globe else reference.GetLinearUnits()
            if self.on_globe:
                self.major = reference.GetSemiMajor()
                self.squeeze = (reference.GetSemiMinor() / self.major) ** 2

    @property
    def period(self) -> float:
        """The width of the world in the CRS's own units, or infinity if it does not wrap."""
        if not self.on_globe:
            return math.inf
        return 2 * math.pi * (1 / self.unit if self.crs.isGeographic() else self.major)

    def coords(self, xy: Floats, crs: QgsCoordinateReferenceSystem | None = None) -> Floats:
        """NaN for a place that cannot be transformed."""
        source = crs if crs is not None and crs.isValid() else self.crs
        if self.base.isValid() and source != self.base:
            xy = transformed(xy, QgsCoordinateTransform(source, self.base, self.context))
        if not self.on_globe:
            return xy * self.unit
        longitude, latitude = (xy * self.unit).T
        latitude = np.where(np.abs(latitude) <= math.pi / 2 + 1e-9, latitude, np.nan)
        normal = self.major / np.sqrt(1 - (1 - self.squeeze) * np.sin(latitude) ** 2)
        ring = normal * np.cos(latitude)
        return np.column_stack(
            [ring * np.cos(longitude), ring * np.sin(longitude), normal * self.squeeze * np.sin(latitude)]
        )

    def positions(self, coords: Floats) -> Floats:
        """The inverse of `coords`, in the base CRS."""
        if not self.on_globe:
            return coords / self.unit
        x, y, z = coords.T
        return np.column_stack([np.arctan2(y, x), np.arctan2(z, self.squeeze * np.hypot(x, y))]) / self.unit

    def problems(self, xy: Floats, ids: np.ndarray) -> Iterator[Message]:
        if self.crs.isGeographic() and len(
            wrong := np.flatnonzero((np.abs(xy) > np.array([1, 0.25 + 1e-9]) * self.period).any(1))
        ):
            yield Message(
                "The CRS {crs} is in degrees, but feature {id} is at {x:g}, {y:g}. Assign the CRS that the "
                "coordinates are really in, or check that X is the longitude and Y the latitude.",
                crs=crs_name(self.crs),
                id=int(ids[wrong[0]]),
                x=xy[wrong[0], 0],
                y=xy[wrong[0], 1],
            )

    def doubts(self, xy: Floats) -> Iterator[Message]:
        if not self.crs.isGeographic() and like_degrees(xy):
            yield Message(
                "The coordinates could be degrees, but the CRS is {crs}, so they are taken as a flat grid. If they "
                "are longitude and latitude, assign a geographic CRS such as EPSG:4326.",
                crs=crs_name(self.crs),
            )


def like_degrees(xy: Floats) -> bool:
    return not (np.abs(xy) > [180, 90]).any()


def wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred)


def crs_name(crs: QgsCoordinateReferenceSystem) -> str | Message:
    return (crs.authid() or crs.toProj() or wkt(crs)) if crs.isValid() else Message("not set")


def transformed(xy: Floats, transform: QgsCoordinateTransform) -> Floats:
    result, known = np.full(xy.shape, np.nan), np.flatnonzero(np.isfinite(xy).all(1))
    line = QgsLineString(xy[known, 0].tolist(), xy[known, 1].tolist())
    try:
        line.transform(transform)
        result[known] = vertices(line)
    except QgsCsException:  # some place is outside the CRS's domain: narrow it down
        for half in np.array_split(known, 2) if len(known) > 1 else ():
            result[half] = transformed(xy[half], transform)
    return np.where(np.isfinite(result), result, np.nan)


def vertices(line: QgsLineString) -> Floats:
    """X and Y, from the line's well-known binary: nine bytes of header, then the numbers."""
    return np.frombuffer(bytes(line.asWkb()), float, offset=9).reshape(-1, 2 + line.is3D() + line.isMeasure())[:, :2]


def center(geometry: QgsGeometry, period: float) -> tuple[float, float]:
    point = geometry.constGet()
    if isinstance(point, QgsPoint):
        return point.x(), point.y()
    if geometry.isEmpty():
        return NOWHERE
    box = geometry.boundingBox()
    if box.width() > period / 2:  # it may straddle the date line
        joined = QgsGeometry(point.clone())
        joined.get().transform(_Eastward(period))
        if joined.boundingBox().width() < period / 2:
            x, y = center(joined, math.inf)
            return x - period * (x > period / 2), y
    # The areas of an invalid polygon can cancel, and throw its centroid far outside it.
    for repair in (False, True):
        middle = (geometry.makeValid() if repair else geometry).centroid()
        if not middle.isEmpty() and box.buffered(1e-6 * (box.width() + box.height())).contains(middle.asPoint()):
            return center(middle, period)
    return box.center().x(), box.center().y()


class _Eastward(QgsAbstractGeometryTransformer):
    def __init__(self, period: float) -> None:
        super().__init__()
        self.period = period

    def transformPoint(self, x: float, y: float, z: float, m: float) -> tuple[bool, float, float, float, float]:
        return True, x % self.period, y, z, m
