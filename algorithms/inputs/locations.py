"""From a layer's coordinates to ones in which a straight line is a distance in meters."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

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

from ...core.spatial.globe import CYLINDRICAL, HALF_THE_WORLD, MAX_SCALE_ERROR, Ellipsoid, stands_for_none
from ...core.support.arrays import Floats
from ...core.support.messages import Message
from ..gdal_errors import gdal_errors

NOWHERE = (math.nan, math.nan)


class Locator:
    """Plane coordinates in meters, or for the globe earth-centered ones on the ellipsoid."""

    def __init__(
        self, crs: QgsCoordinateReferenceSystem, context: QgsCoordinateTransformContext, *, on_globe: bool = False
    ) -> None:
        """A geographic or cylindrical CRS is always on the globe."""
        self.crs, self.context = defined(crs), context
        self._wraps = self.crs.isValid() and (crs.isGeographic() or crs.projectionAcronym() in CYLINDRICAL)
        self.on_globe = self._wraps or (on_globe and self.crs.isValid())
        self.base = geographic(crs) if self.on_globe else self.crs
        self.unit, self.ellipsoid = 1.0, Ellipsoid()
        """Meters or radians per unit of the base CRS."""
        if self.base.isValid():
            with gdal_errors():
                reference = osr.SpatialReference(wkt(self.base))
                self.unit = reference.GetAngularUnits() if self.on_globe else reference.GetLinearUnits()
                if self.on_globe:
                    self.ellipsoid = Ellipsoid(reference.GetSemiMajor(), reference.GetSemiMinor())

    def suited_to(self, xy: Floats) -> tuple["Locator", list[Message]]:
        """On the globe if the map distorts distances over these places."""
        if self.on_globe or not self._is_projected:
            return self, []
        globe = Locator(self.crs, self.context, on_globe=True)
        unproject = QgsCoordinateTransform(self.crs, globe.base, self.context)
        error = globe.ellipsoid.scale_error(
            xy * self.unit, lambda at: transformed(at / self.unit, unproject) * globe.unit
        )
        if error <= MAX_SCALE_ERROR:
            return self, []
        note = Message(
            "The CRS {crs} distorts distances over the data by more than {limit:.0%}, so they are measured on the "
            "ellipsoid.",
            crs=crs_name(self.crs),
            limit=MAX_SCALE_ERROR,
        )
        return globe, [note]

    @cached_property
    def _is_projected(self) -> bool:
        return self.crs.isValid() and not self.crs.isGeographic() and geographic(self.crs).isGeographic()

    @cached_property
    def period(self) -> float:
        """The width of the world in the CRS's own units, or infinity if it has no one width."""
        if not self._wraps:
            return math.inf
        return 2 * math.pi * (1 / self.unit if self.crs.isGeographic() else self.ellipsoid.major)

    def center(self, geometry: QgsGeometry) -> tuple[float, float]:
        point = geometry.constGet()
        if isinstance(point, QgsPoint):
            return point.x(), point.y()
        if not self._wraps and self._is_projected and geometry.boundingBox().width() * self.unit > HALF_THE_WORLD:
            degrees = Locator(geographic(self.crs), self.context)
            shape = QgsGeometry(geometry)
            with suppress(QgsCsException):
                shape.transform(QgsCoordinateTransform(self.crs, degrees.crs, self.context))
                back = QgsCoordinateTransform(degrees.crs, self.crs, self.context)
                middle = back.transform(*degrees.center(shape))
                return middle.x(), middle.y()
        return center(geometry, self.period)

    def coords(self, xy: Floats, crs: QgsCoordinateReferenceSystem | None = None) -> Floats:
        """NaN for a place that cannot be transformed."""
        source = crs if crs is not None and defined(crs).isValid() else self.crs
        if self.base.isValid() and source != self.base:
            xy = transformed(xy, QgsCoordinateTransform(source, self.base, self.context))
        return self.ellipsoid.coords(xy * self.unit) if self.on_globe else xy * self.unit

    def positions(self, coords: Floats) -> Floats:
        """The inverse of `coords`, in the base CRS."""
        return (self.ellipsoid.radians(coords) if self.on_globe else coords) / self.unit

    def problems(self, xy: Floats, ids: np.ndarray) -> Iterator[Message]:
        if self.crs.isGeographic() and len(
            wrong := np.flatnonzero((np.abs(xy) > np.array([1, 0.25 + 1e-9]) * self.period).any(1))
        ):
            yield Message(
                "The CRS {crs} is in degrees, but feature {id} is at {x:g}, {y:g}. Assign the CRS that the "
                "coordinates are really in (for X and Y fields, as FIELDS_CRS), or check that X is the longitude and "
                "Y the latitude.",
                crs=crs_name(self.crs),
                id=int(ids[wrong[0]]),
                x=xy[wrong[0], 0],
                y=xy[wrong[0], 1],
            )

    def doubts(self, xy: Floats) -> Iterator[Message]:
        if not self.crs.isGeographic() and like_degrees(xy):
            yield Message(
                "The coordinates could be degrees, but the CRS is {crs}, so they are taken as a flat grid. If they "
                "are longitude and latitude, assign a geographic CRS such as EPSG:4326 (for X and Y fields, as "
                "FIELDS_CRS).",
                crs=crs_name(self.crs),
            )


def like_degrees(xy: Floats) -> bool:
    return not (np.abs(xy) > [180, 90]).any()


def defined(crs: QgsCoordinateReferenceSystem) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem() if crs.isValid() and stands_for_none(wkt(crs)) else crs


def geographic(crs: QgsCoordinateReferenceSystem) -> QgsCoordinateReferenceSystem:
    """The one that a map is projected from, if any. QGIS's own method fails on Esri's world maps."""
    if crs.isGeographic():
        return crs
    with gdal_errors():
        reference = osr.SpatialReference(wkt(crs))
        text = reference.CloneGeogCS().ExportToWkt(["FORMAT=WKT2_2018"]) if reference.IsProjected() else ""
    return QgsCoordinateReferenceSystem.fromWkt(text)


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
    if geometry.isEmpty():
        return NOWHERE
    box = geometry.boundingBox()
    if box.width() > period / 2:  # it may straddle the date line
        joined = QgsGeometry(geometry.constGet().clone())
        joined.get().transform(_Eastward(period))
        if joined.boundingBox().width() < period / 2:
            x, y = center(joined, math.inf)
            return x - period * (x > period / 2), y
    # The areas of an invalid polygon can cancel, and throw its centroid far outside it.
    for repair in (False, True):
        middle = (geometry.makeValid() if repair else geometry).centroid()
        if not middle.isEmpty() and box.buffered(1e-6 * (box.width() + box.height())).contains(middle.asPoint()):
            return middle.asPoint().x(), middle.asPoint().y()
    return box.center().x(), box.center().y()


class _Eastward(QgsAbstractGeometryTransformer):
    def __init__(self, period: float) -> None:
        super().__init__()
        self.period = period

    def transformPoint(self, x: float, y: float, z: float, m: float) -> tuple[bool, float, float, float, float]:
        return True, x % self.period, y, z, m
