"""Which polygons touch."""

import numpy as np
from qgis.core import QgsGeometry, QgsSpatialIndex

from ...core.spatial.graphs import EDGE_TOLERANCES
from ...core.support.arrays import Indices
from ...core.support.task import Task
from .table import Table


def touching(table: Table, used: Indices, task: Task, *, rook: bool, tolerance: float) -> Indices:
    """Pairs of positions among the used features. Overlapping polygons touch too."""
    index, shapes = QgsSpatialIndex(), {}
    positions = {feature: i for i, feature in enumerate(table.ids[used].tolist())}
    for feature in table.again(task.part(0, 0.2)):
        if feature.id() in positions:
            shape = feature.geometry()
            shapes[positions[feature.id()]] = shape if shape.isGeosValid() else shape.makeValid()
            index.addFeature(positions[feature.id()], shape.boundingBox())
    pairs = []
    for count, (first, shape) in enumerate(shapes.items()):
        task.report(0.2 + 0.8 * count / len(shapes))
        grown = shape.buffer(tolerance, 2) if tolerance else shape
        engine = QgsGeometry.createGeometryEngine(grown.constGet())
        engine.prepareGeometry()
        for second in index.intersects(grown.boundingBox()):
            meet = second > first and engine.intersects(shapes[second].constGet())
            if meet and (not rook or _share_an_edge(grown, shapes[second], tolerance)):
                pairs.append((first, second))
    return np.array(pairs, int).reshape(-1, 2)


def _share_an_edge(grown: QgsGeometry, other: QgsGeometry, tolerance: float) -> bool:
    return grown.intersection(other).length() > EDGE_TOLERANCES * tolerance
