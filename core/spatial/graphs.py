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
    return directed_graph(np.append(starts, ends), np.append(ends, starts), np.tile(costs, 2), nodes)


def directed_graph(starts: Indices, ends: Indices, costs: Floats, nodes: int) -> csr_matrix:
    """Of several edges from one node to another, the cheapest counts."""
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
    graph: csr_matrix,
    nodes: Indices,
    points: Floats,
    task: Task,
    *,
    count: int | None,
    limit: float | None,
    origins: Indices | None = None,
) -> Pairs:
    """Costs to the nearest `count` other features, ties included, and no farther than `limit`.

    They are from the features themselves, or from places at the nodes `origins`. `points` locates where they start.
    """
    count, is_own = count or (DEFAULT_NEIGHBORS if limit is None else None), origins is None
    starts, parts = nodes if origins is None else origins, connected_components(graph, directed=False)[1]
    wanted = np.minimum(np.bincount(parts[nodes], minlength=len(parts))[parts[starts]], (count or len(nodes)) + 1)
    if limit is None and wanted.sum() > MAX_PAIRS + len(starts):
        raise GwrError(too_many_pairs(int(wanted.sum()) - len(starts)))
    if not is_own:
        wanted = np.minimum(wanted, count or len(nodes))
    found, total, limit = [], 0, np.inf if limit is None else limit * TIE
    reach, longest = float(np.median(graph.data)) * 4 + 1e-9 if graph.nnz else 1.0, graph.data.max(initial=0.0)
    runs = np.array_split(spatial_order(points), len(starts) // SOURCES_AT_ONCE + 1)
    for index, sources in enumerate(runs):
        # A search stops at a cost, not at a count: guess it from the last run, and widen it as needed.
        needed = []
        while len(sources):
            reach, unfinished = min(reach, limit), []
            for some, targets, costs, farthest in _within(graph, starts, nodes, sources, reach):
                task.report(index / len(runs))
                ranked = np.pad(np.sort(costs, axis=1), [(0, 0), (1, 1)], constant_values=[(0, 0), (0, np.inf)])
                cutoffs = ranked[np.arange(len(some)), np.minimum(wanted[some], len(targets) + 1)] * TIE
                # One-way streets can lead to fewer features than the network holds.
                done = (cutoffs <= reach) | (reach == limit) | (farthest + longest < reach)
                kept = (costs <= np.minimum(cutoffs, reach)[:, None]) & done[:, None]
                origin, target = np.nonzero(kept := kept & ((targets != some[:, None]) | (not is_own)))
                found.append((some[origin].astype(np.int32), targets[target].astype(np.int32), costs[kept]))
                needed += np.minimum(cutoffs, np.minimum(farthest * 1.5, reach))[done].tolist()
                unfinished += some[~done].tolist()
                total += len(origin)
            if total > MAX_PAIRS:
                raise GwrError(too_many_pairs(total))
            sources, reach = np.array(unfinished, int), reach * 1.5
        reach = max(float(np.quantile(needed, 0.8)) * 1.1, reach / 1e3)
    first, destinations, costs = (np.concatenate(each) for each in zip(*found, strict=True))
    order = np.lexsort([costs, first])
    return Pairs(first[order], destinations[order], np.where(costs < 1e-200, 0.0, costs)[order])


def _within(
    graph: csr_matrix, starts: Indices, nodes: Indices, sources: Indices, reach: float
) -> Iterator[tuple[Indices, Indices, Floats, Floats]]:
    """Sources, the features that any of them reaches, the costs between the two, and each one's to its farthest node.

    SciPy answers with a cost to every node, so the graph is first cut down to what is in reach.
    """
    near = np.flatnonzero(np.isfinite(dijkstra(graph, indices=np.unique(starts[sources]), limit=reach, min_only=True)))
    numbers = np.full(graph.shape[0], -1)
    numbers[near] = np.arange(len(near))
    part, targets = graph[near][:, near], np.flatnonzero(numbers[nodes] >= 0)
    pieces = min(len(sources) * max(len(near), len(targets)) // NUMBERS_AT_ONCE + 1, len(sources))
    for some in np.array_split(sources, pieces):
        costs = dijkstra(part, indices=numbers[starts[some]], limit=reach)
        yield some, targets, costs[:, numbers[nodes[targets]]], costs.max(1, where=costs <= reach, initial=0.0)
