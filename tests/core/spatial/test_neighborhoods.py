"""Time, distance tables and graphs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from gwr_toolbox.core import GwrError, fit_gwr, fit_mgwr, predict
from gwr_toolbox.core.spatial.graphs import nearest_costs, undirected_graph
from gwr_toolbox.core.support.task import Task
from support import data, oracle


def nearest_only(distances, count):
    return csr_matrix(distances * (distances <= np.sort(distances, axis=1)[:, [count]]))


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize(
    "window", [{}, {"bandwidth": 3000, "adaptive": False}, {"bandwidth": 60, "neighbor_limit": 40}]
)
def test_a_table_of_straight_lines_gives_the_ordinary_fit(kernel, window):
    coords, X, y = data.base()
    plain, table = (fit_gwr(coords, X, y, kernel=kernel, **window, distances=d) for d in (None, cdist(coords, coords)))
    assert table.bandwidth == plain.bandwidth
    assert_allclose(table.coefficients, plain.coefficients, atol=1e-9)
    assert_allclose(table.standard_errors, plain.standard_errors, rtol=1e-3)


@pytest.mark.parametrize(("model", "window"), [(fit_gwr, {"bandwidth": 90}), (fit_mgwr, {"bandwidths": [90, 70, 100]})])
def test_a_sparse_table_serves_other_models(model, window):
    coords, X, y = data.binary()
    table = model(coords, X, y, family="binomial", **window, distances=nearest_only(cdist(coords, coords), 110))
    assert_allclose(table.coefficients, model(coords, X, y, family="binomial", **window).coefficients, atol=1e-5)


def test_an_asymmetric_table_is_read_from_the_origin():
    coords, X, y = data.base(100)
    costs = cdist(coords, coords) * np.where(coords[:, None, 0] < coords[None, :, 0], 3, 1)
    w = oracle.KERNELS["bisquare"](costs[5] / np.sort(costs[5])[39])
    design = oracle.with_intercept(X)
    expected = np.linalg.solve(design.T * w @ design, design.T * w @ y)
    assert_allclose(fit_gwr(coords, X, y, distances=costs, bandwidth=40).coefficients[5], expected)


@pytest.mark.parametrize("adaptive", [True, False])
def test_the_search_stays_within_the_tables_reach_and_says_so(adaptive):
    coords, X, y = data.base()
    fit = fit_gwr(coords, X, y, distances=nearest_only(cdist(coords, coords), 25), adaptive=adaptive)
    assert fit.bandwidth <= (26 if adaptive else 2500)
    assert "as far as the distance table reaches" in data.said(fit.warnings)
    with pytest.raises(GwrError, match="needs the distances from the new places"):
        predict(fit, coords, X)


def test_a_slope_that_drifts_over_time_is_recovered():
    coords, X, y = data.base(800)
    days = np.random.default_rng(1).random(800) * 2000
    truth = data.slope(coords) + np.sin(days / 500)
    y += (truth - data.slope(coords)) * X[:, 0]
    plain, timed = fit_gwr(coords, X, y), fit_gwr(coords, X, y, times=days)
    assert np.std(timed.coefficients[:, 1] - truth) < 0.5 * np.std(plain.coefficients[:, 1] - truth)
    points = np.column_stack([coords, days * timed.core.settings.time_scale])
    assert_allclose(
        timed.coefficients[:20],
        oracle.operators(points, oracle.with_intercept(X), points[:20], bandwidth=timed.bandwidth) @ y,
    )
    assert_allclose(predict(timed, coords, X, times=days).mean, timed.fitted)


def test_time_that_does_not_matter_is_reported():
    days = np.random.default_rng(1).random(400) * 2000
    assert "Time adds nothing" in data.said(fit_gwr(*data.base(400), times=days).warnings)


@pytest.mark.parametrize(("count", "limit"), [(7, None), (None, 9.0), (30, 6.0), (500, None)])
def test_nearest_costs_match_a_full_search(count, limit):
    random = np.random.default_rng(0)
    edges, costs = random.integers(400, size=(2, 520)), random.integers(0, 6, 520) * 1.0
    graph, nodes = undirected_graph(*edges, costs, 400), random.integers(400, size=300)
    full = dijkstra(graph, indices=nodes)[:, nodes].round(9)
    cutoffs = np.minimum(np.sort(full, axis=1)[:, [min(count or 299, 299)]], limit or 1e9)
    pairs = nearest_costs(graph, nodes, random.random((300, 2)), Task(), count=count, limit=limit)
    assert {*zip(pairs.origins, pairs.destinations, strict=True)} == {
        (i, j) for i, j in np.argwhere(full <= cutoffs) if i != j
    }
    assert_allclose(pairs.costs, full[pairs.origins, pairs.destinations])


def test_small_islands_and_stacks_do_not_cap_the_search():
    coords, X, y = data.base(300)
    distances, island = cdist(coords, coords), np.maximum(np.arange(300) - 235, 0) // 5
    distances[island[:, None] != island] = np.inf
    fit = fit_gwr(coords, X, y, distances=distances)
    assert fit.core.range.high == 240
    assert "distance table" not in data.said(fit.warnings)
    coords[:60] = coords[0]
    distances = cdist(coords, coords)
    distances[distances > np.sort(distances, axis=1)[:, [50]]] = np.inf
    reach = np.where(np.isfinite(distances), distances, 0).max(1)  # zero on the stack, which lists only itself
    searched = fit_gwr(coords, X, y, distances=distances, adaptive=False).core.range
    assert searched.high == pytest.approx(np.quantile(reach[reach > 0], 0.1), rel=0.05)


@pytest.mark.parametrize(("model", "options"), [(fit_mgwr, {}), (fit_gwr, {"bandwidth": 150})])
def test_any_bandwidth_past_the_tables_reach_is_reported(model, options):
    coords, X, y = data.base()
    fit = model(coords, X, y, distances=nearest_only(cdist(coords, coords), 20), **options)
    assert "the table limits the windows" in data.said(fit.warnings)
