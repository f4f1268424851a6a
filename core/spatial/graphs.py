"""Distance tables from graphs: the least cost from each feature to its nearest others."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from ..support.arrays import Floats, Indices
from ..support.messages import GwrError
from ..support.task import Task
from .distance_table import MAX_PAIRS, Pairs, too_many_pairs
from .kernels import TIE
from .neighborhoods import spatial_order

DEFAULT_NEIGHBORS = 200
EDGE_TOLERANCES = 8
"""Where only corners meet, the outline of what a grown polygon covers is shorter than so many tolerances."""
SOURCES_AT_ONCE = 128
NUMBERS_AT_ONCE = 2_000_000


def undirected_graph(starts: Indices, ends: Indices, costs: Floats, nodes: int) -> csr_matrix:
    """Of several edges between two nodes, the cheapest counts."""
    starts, ends, costs = np.append(starts, ends), np.append(ends, starts), np.tile(costs, 2)
    order = np.argsort(costs, kind="stable")
    first = order[np.unique((starts.astype(np.int64) * nodes + ends)[order], return_index=True)[1]]
    # A sparse matrix may take a zero for a missing edge.
    graph = csr_matrix((np.maximum(costs[first], 1e-300), (starts[first], ends[first])), (nodes, nodes))
    return csr_matrix((graph.data, graph.indices.astype(np.int32), graph.indptr.astype(np.int32)), graph.shape)


def connected_parts(graph: csr_matrix, nodes: Indices) -> tuple[Indices, Indices]:
    """For the features at these nodes: their part of the graph, and how many features it holds."""
    parts = connected_components(graph, directed=False)[1][nodes]
    return parts, np.bincount(parts)[parts]


def nearest_costs(
    graph: csr_matrix, nodes: Indices, points: Floats, task: Task, *, count: int | None, limit: float | None
) -> Pairs:
    """Costs to the nearest `count` other features, ties included, and no farther than `limit`."""
    count = count or (DEFAULT_NEIGHBORS if limit is None else None)
    wanted = np.minimum(connected_parts(graph, nodes)[1], (count or len(nodes)) + 1)
    if limit is None and wanted.sum() > MAX_PAIRS + len(nodes):
        raise GwrError(too_many_pairs(int(wanted.sum()) - len(nodes)))
    found, total, limit = [], 0, np.inf if limit is None else limit * TIE
    reach = float(np.median(graph.data)) * 4 + 1e-9 if graph.nnz else 1.0
    runs = np.array_split(spatial_order(points), len(nodes) // SOURCES_AT_ONCE + 1)
    for index, sources in enumerate(runs):
        # A search stops at a cost, not at a count: guess it from the last run, and widen it as needed.
        needed = []
        while len(sources):
            reach, unfinished = min(reach, limit), []
            for some, targets, costs in _within(graph, nodes, sources, reach):
                task.report(index / len(runs))
                ranks = np.minimum(wanted[some], len(targets)) - 1
                cutoffs = np.sort(costs, axis=1)[np.arange(len(some)), ranks] * TIE
                done = ((cutoffs <= reach) & (wanted[some] <= len(targets))) | (reach == limit)
                kept = (costs <= np.minimum(cutoffs, reach)[:, None]) & done[:, None] & (targets != some[:, None])
                origin, target = np.nonzero(kept)
                found.append((some[origin].astype(np.int32), targets[target].astype(np.int32), costs[kept]))
                needed += np.minimum(cutoffs, reach)[done].tolist()
                unfinished += some[~done].tolist()
                total += len(origin)
            if total > MAX_PAIRS:
                raise GwrError(too_many_pairs(total))
            sources, reach = np.array(unfinished, int), reach * 1.5
        reach = float(np.quantile(needed, 0.8)) * 1.1 or reach / 1.5
    origins, destinations, costs = (np.concatenate(parts) for parts in zip(*found, strict=True))
    order = np.lexsort([costs, origins])
    return Pairs(origins[order], destinations[order], np.where(costs < 1e-200, 0.0, costs)[order])


def _within(
    graph: csr_matrix, nodes: Indices, sources: Indices, reach: float
) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Sources, the features that any of them reaches, and the costs between the two.

    SciPy answers with a cost to every node, so the graph is first cut down to what is in reach.
    """
    near = np.flatnonzero(np.isfinite(dijkstra(graph, indices=np.unique(nodes[sources]), limit=reach, min_only=True)))
    numbers = np.full(graph.shape[0], -1)
    numbers[near] = np.arange(len(near))
    part, targets = graph[near][:, near], np.flatnonzero(numbers[nodes] >= 0)
    pieces = min(len(sources) * max(len(near), len(targets)) // NUMBERS_AT_ONCE + 1, len(sources))
    for some in np.array_split(sources, pieces):
        yield some, targets, dijkstra(part, indices=numbers[nodes[some]], limit=reach)[:, numbers[nodes[targets]]]
