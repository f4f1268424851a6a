"""A graph's distance table, and a word on the features that it leaves cut off."""

from functools import partial

import numpy as np
from qgis.core import QgsProcessingUtils
from scipy.sparse import csr_matrix

from ...core.spatial.graphs import connected_parts, nearest_costs
from ...core.support.arrays import Indices, Mask
from ...core.support.task import Task
from ...core.workflows.columns import Column
from ..inputs.distances import COLUMNS
from ..inputs.identified import Identified
from ..parameters import windows
from ..parameters.outputs import DISTANCE_TABLE
from ..run import Run
from .display import show
from .layers import write_table


def write_distances(
    run: Run, graph: csr_matrix, nodes: Indices, found: Identified, task: Task, origins: Identified | None = None
) -> None:
    """`nodes` are those of the features, and then of any other origins."""
    count, limit, first = run[windows.NEIGHBORS], run[windows.MAX_DISTANCE], origins or found
    own, others = np.split(nodes, [len(found.labels)])
    starts = others if origins else None
    pairs = nearest_costs(graph, own, first.coords, task.part(0, 0.3), count=count, limit=limit, origins=starts)
    values = (first.labels[pairs.origins], found.labels[pairs.destinations], pairs.costs)
    columns = [Column(*each) for each in zip(COLUMNS, values, strict=True)]
    written = write_table(run, DISTANCE_TABLE, columns, task.part(0.3, 1))
    hint = QgsProcessingUtils.LayerHint.Vector
    run.finishers.append(partial(show, written.staged.uri, hint, written.to.store, lambda _: None))
    run.results["PAIRS"] = len(pairs.costs)


def cut_off(run: Run, graph: csr_matrix, nodes: Indices) -> Mask:
    """The features outside the part of the graph that holds the most."""
    parts, sizes = connected_parts(graph, nodes)
    apart = (parts != parts[sizes.argmax()]) | (sizes == 1)
    run.results["CUT_OFF"] = int(apart.sum())
    return apart
