"""How alike the noise of nearby rows is."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.spatial import cKDTree

from ..data.layout import Layout
from ..data.panel import Panel
from ..spatial.rings import Ring, Rows
from ..spatial.tiles import runs
from ..support.arrays import TINY, Floats, Indices
from ..support.linalg import dot, product
from ..support.task import Task
from .linearized import Linearized, Moments, regress

SAMPLED_WINDOWS = 128
SAMPLED_COVER = 8
"""Fewer windows are sampled if they would hold each row more often than this."""
LEAST_OVERLAP = 0.2
"""Rings end where few windows hold this share of their pairs."""
NEAR_SITES = 5


def correlated(layout: Layout, model: Linearized, task: Task) -> Floats:
    """For each row and column of x, the other rows' sum, weighted by their noise's correlation with the row's."""
    found, around = list(_overlaps(layout, model)), np.zeros_like(model.x)
    for (ring, overlap), rho in zip(found, correlations(layout, model, [ring for ring, _ in found], task), strict=True):
        if rho:
            around += rho * overlap * ring.sums(model.x)(slice(None))
    return around


def correlated_sites(points: Floats, panel: Panel, model: Linearized, noise: Floats) -> Floats:
    """The same for a panel whose rows cannot be paired in time. It goes by how alike nearby sites' scores are."""
    rows = np.unique(panel.sites, return_index=True)[1]
    scores, tree = panel.sums(model.x * noise)[:, rows], cKDTree(points[rows])
    near = (
        tree.query(tree.data, np.arange(2, min(NEAR_SITES + 1, len(rows)) + 1))[1] if len(rows) > 1 else rows[:, None]
    )
    around = scores[:, near].sum(2)
    # A fit makes the scores add up to about zero in every window, which takes this much away.
    sites = len(rows) if np.isinf(model.bandwidth) else _sites_within(tree, model.radii, rows)
    shares = (scores * around).sum(1) / ((scores * scores).sum(1) + TINY) + min(NEAR_SITES / sites, 1.0)
    return model.x * shares.clip(0, NEAR_SITES)[:, None]


def correlations(layout: Layout, model: Linearized, rings: list[Ring], task: Task) -> Floats:
    """Of the residuals under each window's own coefficients, which keep the misfit that a row's own fit absorbs."""
    n, values = len(layout), np.vstack([model.x, model.target])
    moments = Moments(values)
    if single := np.isinf(model.bandwidth):
        values = dot(regress(moments.square(moments.totals()))[1], values)[None]
    counted = np.vstack([values, np.ones(n)])
    around, values = [ring.sums(counted) for ring in rings], counted[:-1]

    def correlate(contrast: Floats, parts: Iterable[tuple[Rows, Floats]]) -> Floats:
        """From runs of the windows' rows, with their weights: each ring's say times its correlation, and its say."""
        own, by_ring = np.zeros((3, len(contrast))), np.zeros((2, len(rings), len(contrast)))
        for rows, weights in parts:
            squares, residuals = weights * weights, product(contrast, values[:, rows])
            weighted = squares * residuals
            own += weights.sum(1), squares.sum(1), (weighted * residuals).sum(1)
            for ring, sums in enumerate(each(rows) for each in around):
                by_ring[0, ring] += product(squares, sums[-1:].T)[:, 0]
                by_ring[1, ring] += (product(weighted, sums[:-1].T) * contrast).sum(1)
        total, pairs = own[1] + TINY, by_ring[0] + TINY
        variance, say = own[2] / total + TINY, np.minimum(pairs / total, 1.0)
        centering = total / (own[0] ** 2 + TINY)  # what fitting the window's level takes away
        found = (by_ring[1] / pairs).clip(-variance, variance) / variance + centering
        return np.column_stack([(say * found).sum(1), say.sum(1)])

    totals = np.zeros((len(rings), 2))
    if single:
        totals += correlate(np.ones((1, 1)), [(slice(None), np.ones((1, n)))])
    else:
        spread = (np.arange(SAMPLED_WINDOWS) * (5**0.5 - 1) / 2 + 0.5) % 1  # any first few of these are even too
        held = sum(each(slice(None, None, n // 256 + 1))[-1].mean() for each in around) + 1
        for tile in layout.windows.at_rows(
            model.bandwidth, np.unique((n * spread[: int(SAMPLED_COVER * n / held) + 1]).astype(int))
        ):
            task.report()
            contrast = regress(moments.square(tile.sums(moments)[0].T))[1]
            totals += correlate(contrast.T, ((tile.rows[run], tile.weights(0, run)) for run in runs(tile.lengths[0])))
    found = (totals[:, 0] / (totals[:, 1] + TINY)).clip(0, 1)
    # Far rings hold many pairs, so a chance correlation there would count for much.
    spatial = np.array([not ring.is_site for ring in rings]) & (totals[:, 1] > 1e-9)
    found[spatial] = np.minimum.accumulate(found[spatial])
    return found


def _overlaps(layout: Layout, model: Linearized) -> Iterator[tuple[Ring, Floats]]:
    """The rings that matter, each with the share of a row's pairs that a window holds whole."""
    spread = layout.windows.kernel.width * np.square(model.radii) / 1.5
    for index, ring in enumerate(layout.rings):
        apart = ring.distances2[ring.cells] / spread
        # A site's rows lie along the line of time, and any other ring's at about one distance.
        overlap = (1 + 2 * apart) ** -0.5 if ring.is_site else np.exp(-apart)
        if index > 1 and (overlap < LEAST_OVERLAP).mean() > 0.9:
            return
        yield ring, overlap


def _sites_within(tree: cKDTree, radii: Floats | float, rows: Indices) -> float:
    """A typical window's."""
    some = slice(None, None, len(rows) // 50 + 1)
    return max(
        float(tree.query_ball_point(tree.data[some], np.asarray(radii)[rows[some]], return_length=True).mean()), 1.0
    )
