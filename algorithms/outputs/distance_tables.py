"""A graph's distance table, and a word on the features that it leaves cut off."""

from functools import partial

import numpy as np
from qgis.core import QgsProcessingUtils
from scipy.sparse import csr_matrix

from ...core.spatial.graphs import company, nearest_costs
from ...core.support.arrays import Floats, Indices, Mask
from ...core.support.task import Task
from ..inputs.distances import COLUMNS
from ..run import Run
from .display import show
from .layers import Column, write_table

DEFAULT_NEIGHBORS = 200


def write_distances(
    run: Run, graph: csr_matrix, nodes: Indices, points: Floats, labels: np.ndarray, task: Task
) -> None:
    limit = run.number("MAX_DISTANCE")
    count = run.integer("NEIGHBORS") or (DEFAULT_NEIGHBORS if limit is None else None)
    pairs = nearest_costs(graph, nodes, points, task.part(0, 0.3), count=count, limit=limit)
    values = (labels[pairs.origins], labels[pairs.destinations], pairs.costs)
    columns = [Column(*each) for each in zip(COLUMNS, values, strict=True)]
    written = write_table(run, "OUTPUT", columns, task.part(0.3, 1))
    hint = QgsProcessingUtils.LayerHint.Vector
    run.finishers.append(partial(show, written.staged.uri, hint, written.to.store, lambda _: None))
    run.results["PAIRS"] = len(pairs.costs)


def cut_off(run: Run, graph: csr_matrix, nodes: Indices) -> Mask:
    """The features outside the part of the graph that holds the most."""
    parts, sizes = company(graph, nodes)
    apart = (parts != parts[sizes.argmax()]) | (sizes == 1)
    run.results["CUT_OFF"] = int(apart.sum())
    return apart
