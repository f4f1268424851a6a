"""The fast paths against the naive oracle, and the invariants of a fit."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

from gwr_toolbox.core import Canceled, fit_global, fit_gwr, fit_mgwr
from gwr_toolbox.core.families import FAMILIES
from gwr_toolbox.core.models.gwr_surfaces import GwrSurfaces
from gwr_toolbox.core.results.diagnostics import describe_windows
from gwr_toolbox.core.solvers.baseline import Baseline
from gwr_toolbox.core.solvers.global_terms import Shared
from gwr_toolbox.core.solvers.local import Problem
from gwr_toolbox.core.spatial import neighborhoods
from gwr_toolbox.core.support import linalg
from gwr_toolbox.core.support.task import Task
from support import data, oracle


def assert_same_fit(fit, expected, tolerance=1e-8):
    for name in ("coefficients", "standard_errors", "fitted", "influence", "aicc"):
        assert_allclose(getattr(fit, name), getattr(expected, name), rtol=tolerance, atol=tolerance, err_msg=name)


@pytest.fixture
def small_tiles(monkeypatch):
    """Takes a few hundred rows down the paths that otherwise need tens of thousands."""
    monkeypatch.setattr(neighborhoods, "TILE_OVERHEAD", 10)
    monkeypatch.setattr(neighborhoods, "MIN_INTERIOR", 8)
    monkeypatch.setattr(neighborhoods, "MAX_TILE_PLACES", 8)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("window", [{"bandwidth": 40}, {"bandwidth": 3000, "adaptive": False}])
@pytest.mark.parametrize("limit", [None, 25, 70])
def test_matches_the_oracle(kernel, window, limit):
    rows, window = data.base(260), {**window, "kernel": kernel, "neighbor_limit": limit}
    assert_same_fit(fit_gwr(*rows, **window, errors="classic"), oracle.gwr(*rows, **window))


@pytest.mark.parametrize("seed", range(12))
def test_matches_the_oracle_in_small_tiles_with_interiors(small_tiles, seed):
    random = np.random.default_rng(seed)
    coords, X, y = data.clustered(300, seed)
    if seed % 3 == 0:
        coords = np.column_stack([coords, random.random(300) * 3000])
    if seed < 8:  # so that every kernel meets a stack, with and without a third axis
        coords[:60] = coords[0]
    window = {
        "kernel": ["bisquare", "boxcar", "bisquare", "gaussian"][seed % 4],
        "adaptive": seed % 6 != 5,
        "bandwidth": int(random.choice([30, 150, 300])) if seed % 6 != 5 else 9000,
    }
    assert_same_fit(fit_gwr(coords, X, y, **window, errors="classic"), oracle.gwr(coords, X, y, **window))


def test_ties_on_a_grid_survive_rounding():
    _, X, y = data.base(225)
    grid = np.indices((15, 15)).reshape(2, -1).T * 1.0
    window = {"kernel": "boxcar", "bandwidth": 11}
    assert_same_fit(fit_gwr(grid * 0.1 + 500.7, X, y, **window, errors="classic"), oracle.gwr(grid, X, y, **window))


def test_window_diagnostics_match_their_definitions(small_tiles):
    coords, X, y = data.base()
    X = X + [5, 0] + 0.5 * X[:, ::-1]
    fit = fit_gwr(coords, X, y, bandwidth=90)
    found = describe_windows(fit.core, Task())
    for row in range(0, 200, 17):
        w = oracle.weights(coords, coords[row], 90)
        weighted = oracle.with_intercept(X) * np.sqrt(w)[:, None]
        covariance = np.cov(X.T, aweights=w)
        explained = 1 - w @ fit.residuals**2 / (w @ (y - np.average(y, weights=w)) ** 2)
        assert found.explained[row] == pytest.approx(explained)
        assert found.condition[row] == pytest.approx(np.linalg.cond(weighted / np.linalg.norm(weighted, axis=0)))
        assert_allclose(found.vif[row], np.diag(np.linalg.inv(covariance)) * np.diag(covariance))
    assert_array_equal(found.neighbors, 90)


@pytest.mark.parametrize("seed", range(3))
def test_row_order_and_threads_change_nothing(seed):
    coords, X, y = data.clustered(900, seed)
    coords = coords.round(-2)  # many ties and stacks
    order = np.random.default_rng(seed).permutation(900)
    first, second = fit_gwr(coords, X, y, threads=1), fit_gwr(coords[order], X[order], y[order], threads=3)
    assert first.bandwidth == second.bandwidth
    assert_array_equal(first.coefficients[order], second.coefficients)
    assert_array_equal(first.standard_errors[order], second.standard_errors)


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_row_order_and_rotation_change_nothing_in_any_model(model, family):
    coords, X, y = {"gaussian": data.base(), "binomial": data.binary(200), "poisson": data.counts(gamma=True)[:3]}[
        family
    ]
    order, turn = np.random.default_rng(0).permutation(200), np.array([[0.6, -0.8], [0.8, 0.6]])
    first, shuffled = model(coords, X, y, family=family), model(coords[order], X[order], y[order], family=family)
    assert_array_equal(first.coefficients[order], shuffled.coefficients)
    given = {"bandwidth": first.bandwidth} if model is fit_gwr else {"bandwidths": first.bandwidths}
    turned = model(coords @ turn, X, y, family=family, **given)
    assert_allclose(turned.coefficients, first.coefficients, atol=1e-4)
    assert_allclose(turned.standard_errors, first.standard_errors, rtol=0.15)  # wide rings are k-d cells


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_solver_takes_case_weights(family):
    coords, X, y = data.counts()[:3]
    frame, weight = fit_gwr(coords, X, y, family=family, bandwidth=80).core.frame, np.linspace(0.2, 5, 200)
    frame.__dict__["response"] = replace(frame.response, weight=weight)
    baseline, theirs = Baseline.of(frame, FAMILIES[family]), getattr(sm.families, family.title())()
    expected = sm.GLM(frame.sample.y, frame.design.T, theirs, var_weights=weight).fit(tol=1e-13)
    assert_allclose(baseline.beta, expected.params, atol=1e-8)
    assert baseline.summary.deviance == pytest.approx(expected.deviance)
    local = GwrSurfaces(frame, Shared(Problem.of(baseline)), 80).estimate(None, frame.design, Task())
    near = weight * oracle.weights(frame.points, frame.points[7], 80)
    design = oracle.with_intercept(frame.sample.X)[near > 0]
    expected = sm.GLM(frame.sample.y[near > 0], design, theirs, var_weights=near[near > 0]).fit(tol=1e-13)
    assert_allclose(local.coefficients[7], expected.params, atol=1e-7)


@pytest.mark.parametrize(
    ("model", "limit", "options"),
    [
        (fit_global, "solvers.newton.ALL_STEPS", {}),
        (fit_gwr, "solvers.newton.ALL_STEPS", {"bandwidth": 100}),
        (fit_gwr, "solvers.global_terms.MAX_ROUNDS", {"bandwidth": 100, "global_terms": [1]}),
        (fit_mgwr, "models.multiscale.state.MAX_SCORING_ROUNDS", {"bandwidths": [100, 100, 100]}),
    ],
)
def test_an_iteration_that_runs_out_of_steps_says_so(model, limit, options, monkeypatch):
    assert "converge" not in data.said(model(*data.binary(), family="binomial", **options).warnings)
    monkeypatch.setattr(f"gwr_toolbox.core.{limit}", 1)
    fit = model(*data.binary(), family="binomial", **options)
    assert data.flagged(fit.flags, "did not converge").all()
    assert "did not converge" in data.said(fit.warnings)


@pytest.mark.parametrize("seed", range(3))
def test_slopes_ignore_offsets_and_follow_units(seed):
    coords, X, y = data.base(400, seed)
    units = 10.0 ** np.random.default_rng(seed).integers(-8, 9, 3)
    plain, moved = fit_gwr(coords, X, y), fit_gwr(coords + 4e6, (X + [1e6, -2000]) * units[:2], (y + 1e5) * units[2])
    assert moved.bandwidth == plain.bandwidth
    assert_allclose(moved.coefficients[:, 1:] * units[:2] / units[2], plain.coefficients[:, 1:], rtol=1e-7)
    assert_allclose(moved.t_values[:, 1:], plain.t_values[:, 1:], rtol=1e-7)
    assert_allclose(moved.fitted / units[2] - 1e5, plain.fitted, atol=1e-7)


@pytest.mark.parametrize("shape", [(70, 900, 21), (5, 30_000, 40), (64, 500, 600), (100_000, 3, 3), (4, 0, 4)])
@pytest.mark.parametrize("has_blas", [True, False])
def test_product_in_pieces_is_the_product(shape, has_blas, monkeypatch):
    monkeypatch.setattr(linalg, "NUMPY_HAS_BLAS", has_blas)
    random = np.random.default_rng(0)
    a, b = random.normal(size=shape[:2]), random.normal(size=shape[:0:-1]).T
    assert_allclose(linalg.product(a, b), a @ b, atol=1e-9)


def test_progress_rises_to_the_end_and_can_cancel():
    seen = []
    fit_gwr(*data.base(2000), progress=seen.append, threads=1)
    assert len(set(seen)) > 10
    assert seen == sorted(seen)
    assert max(seen) == pytest.approx(1)
    with pytest.raises(Canceled):
        fit_gwr(*data.base(2000), progress=lambda done: done > 0.3)
