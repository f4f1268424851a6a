"""A graph from line segments, with features snapped onto it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix, csr_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from ..support.arrays import Floats, Indices
from ..support.task import Task
from .graphs import directed_graph

MINUTES_PER_METER = 60 / 1000
"""At 1 km/h."""


@dataclass(frozen=True)
class Streets:
    graph: csr_matrix
    nodes: Indices
    """Each feature's node."""
    gaps: Floats
    """How far each feature is from the lines."""


@dataclass(frozen=True)
class Segments:
    starts: Floats
    ends: Floats
    rates: Floats
    """The cost per unit of length."""
    directions: Indices
    """1 or -1 for one that goes only with or against itself, and 0 for both ways."""


def build_streets(lines: Segments, points: Floats, task: Task, *, tolerance: float, crossings: bool) -> Streets:
    """Segments meet where their ends lie within `tolerance`, and if `crossings` wherever they cross."""
    count, segments = len(lines.starts), _SegmentIndex(lines.starts, lines.ends)
    snapped, along, gaps = segments.snap(points, task)
    every = np.arange(count)
    # A stop is a position on a segment. Stops are linked along it, and some are the same node.
    on, at = [every, every, snapped], [np.zeros(count), np.ones(count), along]
    corners, corner = np.unique(np.vstack([lines.starts, lines.ends]), axis=0, return_inverse=True)
    close = cKDTree(corners).query_pairs(tolerance, output_type="ndarray")
    nodes = [corner.ravel(), len(corners) + np.arange(len(points))]
    total = len(corners) + len(points)
    task.report(0.7)
    if crossings:
        pairs, positions = segments.crossings(tolerance)
        on, at = [*on, *pairs.T], [*at, *positions.T]
        nodes += [total + np.arange(len(pairs))] * 2
        total += len(pairs)
    links = coo_matrix((np.ones(len(close)), close.T), (total, total))
    node = connected_components(links, directed=False)[1][np.concatenate(nodes)]
    segment, position = np.concatenate(on), np.concatenate(at)
    order = np.lexsort([position, segment])
    first, second = order[:-1], order[1:]
    same = segment[first] == segment[second]
    costs = (position[second] - position[first]) * (segments.lengths * lines.rates)[segment[first]]
    # Stops at one position are one place, in whichever order they were sorted.
    way = lines.directions[segment[first]] * (costs > 0)
    along, against = same & (way >= 0), same & (way <= 0)
    tails, heads = np.append(first[along], second[against]), np.append(second[along], first[against])
    graph = directed_graph(node[tails], node[heads], np.append(costs[along], costs[against]), total)
    return Streets(graph, node[2 * count : 2 * count + len(points)], gaps)


class _SegmentIndex:
    """Indexed by the middles of pieces of at most one length, which bounds how far to look."""

    def __init__(self, starts: Floats, ends: Floats) -> None:
        self.starts, self.vectors = starts, ends - starts
        self.lengths = np.linalg.norm(self.vectors, axis=1)
        self.piece = float(self.lengths.mean())
        counts = np.ceil(self.lengths / self.piece).astype(int)
        self.owners = np.repeat(np.arange(len(starts)), counts)
        steps = np.arange(len(self.owners)) - (counts.cumsum() - counts)[self.owners] + 0.5
        self.tree = cKDTree(self._at(self.owners, steps / counts[self.owners]))

    def snap(self, points: Floats, task: Task) -> tuple[Indices, Floats, Floats]:
        """Each point's nearest segment, the position along it from 0 to 1, and the gap."""
        found, runs = [], np.array_split(points, len(points) // 2000 + 1)
        for index, run in enumerate(runs):
            task.report(0.7 * index / len(runs))
            lists = self.tree.query_ball_point(run, self.tree.query(run)[0] + self.piece / 2 * 1.001)
            point = np.repeat(np.arange(len(run)), [len(each) for each in lists])
            segment = self.owners[np.concatenate(lists)]
            along = self._along(segment, run[point])
            gaps = np.linalg.norm(self._at(segment, along) - run[point], axis=1)
            best = np.lexsort([segment, gaps, point])[point.searchsorted(np.arange(len(run)))]
            found.append((segment[best], along[best], gaps[best]))
        segment, along, gaps = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return segment, along, gaps

    def crossings(self, tolerance: float) -> tuple[Indices, Floats]:
        """Pairs of segments that cross or touch, and the position on each."""
        pairs = self.owners[self.tree.query_pairs(self.piece + tolerance, output_type="ndarray")]
        pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
        a, b = pairs.T
        u, v, w = self.vectors[a], self.vectors[b], self.starts[b] - self.starts[a]
        uu, uv, vv, uw, vw = ((p * q).sum(1) for p, q in ((u, u), (u, v), (v, v), (u, w), (v, w)))
        on_a = ((uw * vv - vw * uv) / np.maximum(uu * vv - uv * uv, 1e-12 * uu * vv)).clip(0, 1)
        on_b = self._along(b, self._at(a, on_a))
        on_a = self._along(a, self._at(b, on_b))
        # On the globe, segments are chords, which pass a little above or below each other.
        slack = tolerance + 1e-6 + (uu + vv) / 5e7 * (u.shape[1] == 3)
        meet = np.linalg.norm(self._at(a, on_a) - self._at(b, on_b), axis=1) <= slack
        return pairs[meet], np.column_stack([on_a, on_b])[meet]

    def _at(self, segment: Indices, along: Floats) -> Floats:
        return self.starts[segment] + along[:, None] * self.vectors[segment]

    def _along(self, segment: Indices, points: Floats) -> Floats:
        reach = ((points - self.starts[segment]) * self.vectors[segment]).sum(1)
        return (reach / self.lengths[segment] ** 2).clip(0, 1)
