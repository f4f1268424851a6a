"""Features as matplotlib draws them: polygons and lines by their outlines, and anything else as dots."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
from matplotlib.path import Path
from qgis.core import Qgis, QgsCurve, QgsCurvePolygon, QgsGeometry, QgsWkbTypes

from ....core.support.arrays import Floats
from ....core.support.task import Task
from ...inputs.locations import Locator, vertices
from ...inputs.study import LayerStudy, MappedStudy

MOST_OUTLINES = 30_000
"""More would each be smaller than a dot."""
DETAIL = 1500
"""Outlines are simplified to this fraction of the map."""
METERS_PER_RADIAN = 6_371_000


@dataclass(frozen=True)
class Shapes:
    """In a plane in which both axes have one unit."""

    xy: Floats
    meters: float | None
    """Per unit, if that is about the same over the map."""
    paths: list[Path] | None = None
    is_filled: bool = True

    @classmethod
    def dots(cls, xy: Floats, locator: Locator) -> "Shapes":
        plane = _Plane.of(xy, locator)
        return cls(plane(xy), plane.meters)

    @classmethod
    def of(cls, study: MappedStudy, task: Task) -> "Shapes":
        if not isinstance(study, LayerStudy) or len(study.xy) > MOST_OUTLINES:
            return cls.dots(study.xy, study.locator)
        source, kinds = study.table.source, Qgis.GeometryType
        if (kind := QgsWkbTypes.geometryType(source.shape)) not in (kinds.Polygon, kinds.Line):
            return cls.dots(study.xy, study.locator)
        is_used = study.selection.spread(np.ones(len(study.xy), bool), False)
        shapes = [feature.geometry() for feature in compress(study.table.again(task), is_used)]
        locator = study.locator if source.crs == study.locator.crs else Locator(source.crs, study.locator.context)
        xy = np.array([locator.center(shape) for shape in shapes]) if study.table.position else study.xy
        plane = _Plane.of(xy, locator)
        tolerance = np.nanmax(np.nanmax(xy, 0) - np.nanmin(xy, 0)) / DETAIL
        paths = [
            _path([plane(ring) for ring in _rings(shape, tolerance)], closed=kind == kinds.Polygon) for shape in shapes
        ]
        return cls(plane(xy), plane.meters, paths, kind == kinds.Polygon)

    @property
    def bounds(self) -> Floats:
        """The least x and y, and the greatest."""
        points = np.vstack([path.vertices for path in self.paths]) if self.paths else self.xy
        return np.array([points.min(0), points.max(0)])


@dataclass(frozen=True)
class _Plane:
    period: float
    """Finite if the data lies across the date line."""
    squeeze: float
    meters: float | None

    @classmethod
    def of(cls, xy: Floats, locator: Locator) -> "_Plane":
        (x, y), period = xy[np.isfinite(xy).all(1)].T, locator.period
        if np.isfinite(period) and np.ptp(x % period) >= np.ptp(x) / 2:
            period = np.inf
        if not locator.crs.isGeographic():
            return cls(period, 1.0, locator.unit if locator.crs.isValid() and not locator.on_globe else None)
        squeezes = np.cos(np.array([y.min(), y.mean(), y.max()]) * locator.unit).clip(0.1)
        return cls(period, squeezes[1], METERS_PER_RADIAN * locator.unit if np.ptp(squeezes) < 0.1 else None)

    def __call__(self, xy: Floats) -> Floats:
        x = xy[:, 0] % self.period if np.isfinite(self.period) else xy[:, 0]
        return np.column_stack([x * self.squeeze, xy[:, 1]])


def _rings(shape: QgsGeometry, tolerance: float) -> Iterator[Floats]:
    """Holes run against their outlines, which is how matplotlib tells them."""
    simple = shape.simplify(tolerance)
    simple = shape if simple.isEmpty() else simple
    simple = simple.forceRHR() if simple.type() == Qgis.GeometryType.Polygon else simple
    for part in simple.constParts():
        curves: list[object] = [part]
        if isinstance(part, QgsCurvePolygon):
            curves = [part.exteriorRing(), *map(part.interiorRing, range(part.numInteriorRings()))]
        yield from (vertices(line) for each in curves if isinstance(each, QgsCurve) and (line := each.curveToLine()))


def _path(rings: list[Floats], *, closed: bool) -> Path:
    parts = [Path(ring, closed=closed) for ring in rings if len(ring) > 1]
    return Path.make_compound_path(*parts) if parts else Path(np.zeros((0, 2)))
