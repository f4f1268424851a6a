"""Places on the ellipsoid, as earth-centered coordinates in which a straight line is a true chord."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats

MAX_SCALE_ERROR = 0.05
"""A map that errs by more, anywhere over the data, gives way to the ellipsoid."""
CYLINDRICAL = ("merc", "webmerc", "eqc", "mill", "cea")
"""PROJ's names for world maps that always do."""
HALF_THE_WORLD = 1e7
"""In meters, roughly and at high latitudes. A wider shape may be split by the date line."""
PROBES = 120
PROBE_METERS = 100.0


@dataclass(frozen=True)
class Ellipsoid:
    """Its semi-axes in meters; by default those of WGS 84."""

    major: float = 6378137.0
    minor: float = 6356752.314245179

    @property
    def _squeeze(self) -> float:
        return (self.minor / self.major) ** 2

    def coords(self, radians: Floats) -> Floats:
        """From longitudes and latitudes; NaN beyond a pole."""
        longitude, latitude = radians.T
        latitude = np.where(np.abs(latitude) <= math.pi / 2 + 1e-9, latitude, np.nan)
        normal = self.major / np.sqrt(1 - (1 - self._squeeze) * np.sin(latitude) ** 2)
        ring = normal * np.cos(latitude)
        return np.column_stack(
            [ring * np.cos(longitude), ring * np.sin(longitude), normal * self._squeeze * np.sin(latitude)]
        )

    def radians(self, coords: Floats) -> Floats:
        x, y, z = coords.T
        return np.column_stack([np.arctan2(y, x), np.arctan2(z, self._squeeze * np.hypot(x, y))])

    def scale_error(self, meters: Floats, unproject: Callable[[Floats], Floats]) -> float:
        """The largest relative error of distances on a map: between these places, and in any direction at each.

        `unproject` takes the map's meters to radians. If most places are off the map, it cannot be judged.
        """
        places = _spread_out(meters[np.isfinite(meters).all(1)])
        steps = PROBE_METERS * np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
        ground = self.coords(unproject((places[:, None] + steps).reshape(-1, 2))).reshape(-1, 3, 3)
        known = np.isfinite(ground).all((1, 2))
        if 2 * known.sum() <= len(places):
            return 0.0
        places, ground = places[known], ground[known]
        # The singular values of the map's derivative are the axes of Tissot's ellipse.
        stretches = np.linalg.svd((ground[:, 1:] - ground[:, :1]) / PROBE_METERS, compute_uv=False)
        flat, chords = (np.linalg.norm(each[:, None] - each, axis=2) for each in (places, ground[:, 0]))
        arcs = 2 * self.major * np.arcsin((chords / (2 * self.major)).clip(max=1.0))
        ratios = np.concatenate([stretches.ravel(), arcs[flat > PROBE_METERS] / flat[flat > PROBE_METERS]])
        return float(np.abs(1 / ratios.clip(1e-9) - 1).max())


def stands_for_none(wkt: str) -> bool:
    """Whether a CRS only says that there is none. R writes those, with a unit of no length."""
    return bool(re.search(r'^\w+\["Undefined|LENGTHUNIT\["[^"]*",0[\],]', wkt))


def _spread_out(places: Floats) -> Floats:
    """The outermost places and an even share of the rest, whatever their order."""
    if len(places) <= PROBES:
        return places
    places = places[np.lexsort(places.T)]
    reaches = [places[:, 0], places[:, 1], places.sum(1), places[:, 0] - places[:, 1]]
    outermost = [find(reach) for reach in reaches for find in (np.argmin, np.argmax)]
    return places[np.union1d(outermost, np.linspace(0, len(places) - 1, PROBES).astype(int))]
