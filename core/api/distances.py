"""Distance tables from GeoSeries, as the `distances` that the fitting functions take."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_matrix, csr_matrix

from ..spatial.directions import directions_of
from ..spatial.graphs import EDGE_TOLERANCES, nearest_costs, undirected_graph
from ..spatial.streets import MINUTES_PER_METER, Segments, build_streets
from ..support.arrays import Floats, Indices
from ..support.messages import GwrError, Message
from ..support.task import Progress, Task
from .arguments import checked, task_of
from .manual import documented
from .optional import needing
from .places import Located, Metric
from .values import Values


@documented
def network_distances(
    coords: Any,
    lines: Any,
    *,
    origins: Any = None,
    speeds: ArrayLike | None = None,
    directions: ArrayLike | None = None,
    crossings: bool = False,
    tolerance: float = 0.0,
    neighbors: int | None = None,
    max_distance: float | None = None,
    progress: Progress | None = None,
) -> coo_matrix:
    """The shortest ways along lines between places, each of which is snapped to its nearest line."""
    given, shapely = checked(locals()), needing("shapely")
    places, task = Located.of(coords, None if hasattr(coords, "geometry") else lines.crs), task_of(given)
    metric = Metric.suited_to(places)
    points = metric.coords(places)
    parts, line_of = shapely.get_parts(np.array(lines.geometry), return_index=True)  # some need it writable
    xy, part_of = shapely.get_coordinates(parts, return_index=True)
    vertices = metric.coords(Located.of(xy, lines.crs))
    rates = np.ones(len(lines))
    if speeds is not None:
        speeds = np.asarray(speeds, float)
        if speeds.shape != rates.shape or not (speeds >= 0).all():
            raise GwrError(Message("speeds must have a number of zero or more for each line."))
        rates = MINUTES_PER_METER / np.where(speeds > 0, speeds, np.nan)
    rates = rates[line_of[part_of[1:]]]
    kept = (np.diff(part_of) == 0) & (np.abs(np.diff(vertices, axis=0)).sum(1) > 0) & np.isfinite(rates)
    if not kept.any():
        raise GwrError(Message("{layer} has no lines that can be traveled.", layer="lines"))
    ways = np.zeros(len(lines), int)
    if directions is not None:
        ways = directions_of("directions", Values.of(directions, "directions").labels())
        if len(ways) != len(lines):
            raise GwrError(Message("directions must have a value for each line."))
    new = points[:0]
    if origins is not None:
        new = metric.coords(Located.of(origins, None if hasattr(origins, "geometry") else places.crs or None))
    used, starts = (np.flatnonzero(np.isfinite(each).all(1)) for each in (points, new))
    segments = Segments(vertices[:-1][kept], vertices[1:][kept], rates[kept], ways[line_of[part_of[1:]]][kept])
    every = np.vstack([points[used], new[starts]])
    streets = build_streets(segments, every, task.part(0, 0.2), tolerance=tolerance, crossings=crossings)
    if origins is None:
        return _table(streets.graph, streets.nodes, points, used, given, task.part(0.2, 1))
    (nodes, first), part = np.split(streets.nodes, [len(used)]), task.part(0.2, 1)
    pairs = nearest_costs(streets.graph, nodes, new[starts], part, count=neighbors, limit=max_distance, origins=first)
    return coo_matrix((pairs.costs, (starts[pairs.origins], used[pairs.destinations])), (len(new), len(points)))


@documented
def contiguity_distances(
    polygons: Any,
    *,
    contiguity: Literal["queen", "rook"] = "queen",
    tolerance: float = 0.0,
    neighbors: int | None = None,
    max_distance: float | None = None,
    progress: Progress | None = None,
) -> coo_matrix:
    """The steps between polygons, where one step leads to a polygon that is touched."""
    given, shapely = checked(locals()), needing("shapely")
    if contiguity not in ("queen", "rook"):
        raise GwrError(Message("{name} must be one of {choices}.", name="contiguity", choices=("queen", "rook")))
    points = Located.of(polygons).xy
    used = np.flatnonzero(np.isfinite(points).all(1))
    shapes = shapely.make_valid(np.asarray(polygons.geometry)[used])
    grown = shapely.buffer(shapes, tolerance, quad_segs=2) if tolerance else shapes
    first, second = shapely.STRtree(shapes).query(grown, "intersects")
    meet = first < second
    if contiguity == "rook":
        meet &= shapely.length(shapely.intersection(grown[first], shapes[second])) > EDGE_TOLERANCES * tolerance
    if not meet.any():
        raise GwrError(
            Message("No two features touch. Use a layer of polygons, or raise {tolerance}.", tolerance="tolerance")
        )
    graph = undirected_graph(first[meet], second[meet], np.ones(meet.sum()), len(used))
    return _table(graph, np.arange(len(used)), points, used, given, task_of(given))


def _table(
    graph: csr_matrix, nodes: Indices, points: Floats, used: Indices, given: dict[str, Any], task: Task
) -> coo_matrix:
    pairs = nearest_costs(graph, nodes, points[used], task, count=given["neighbors"], limit=given["max_distance"])
    return coo_matrix((pairs.costs, (used[pairs.origins], used[pairs.destinations])), (len(points),) * 2)
