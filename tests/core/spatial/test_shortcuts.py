"""Interpolated windows, stacks, lists and sparse categories, against the same fits without them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gwr_toolbox.core import Canceled, fit_gwr, predict
from gwr_toolbox.core.bandwidth import trials
from gwr_toolbox.core.solvers import products
from gwr_toolbox.core.spatial import survey, windows
from gwr_toolbox.core.spatial.patches import Patch
from support import data, oracle

ROWS = 3000


@pytest.fixture
def both_ways(monkeypatch):
    """Runs a job with every window exact, and as if its few thousand rows were many."""

    def run(job):
        exact = job()
        monkeypatch.setattr(windows, "EXACT_ROWS", 0)
        monkeypatch.setattr(windows, "WIDE_ROWS", {False: 500, True: 500})
        return job(), exact

    return run


def assert_close(fit, exact):
    assert_array_equal(np.isnan(fit.coefficients), np.isnan(exact.coefficients))
    assert np.nanmax(np.abs(fit.coefficients - exact.coefficients) / exact.standard_errors) < 0.05
    assert_allclose(fit.standard_errors, exact.standard_errors, rtol=0.03)
    assert fit.aicc == pytest.approx(exact.aicc, abs=0.2)


def overdispersed():
    coords, X, y, population = data.counts(ROWS, gamma=True, varying=True)
    return (coords, X, y), {"family": "poisson", "exposure": population, "global_terms": [1]}


CASES = {
    "strong slopes": lambda: (data.base(ROWS), {}),
    "clustered": lambda: (data.clustered(ROWS), {"weights": np.resize([1, 2, 5], ROWS)}),
    "binary": lambda: (data.binary(ROWS), {"family": "binomial"}),
    "overdispersed, with a global term": overdispersed,
    "Gaussian": lambda: (data.base(ROWS, noise=2), {"kernel": "gaussian", "bandwidth": 500}),
    "band": lambda: (data.base(ROWS, noise=2), {"adaptive": False, "bandwidth": 6000}),
    "space-time": lambda: (data.base(ROWS, noise=4), {"times": np.arange(ROWS) % 50, "time_scale": 10}),
}


@pytest.mark.parametrize("case", CASES)
def test_interpolated_fits_are_within_a_twentieth_of_a_standard_error(both_ways, case):
    rows, options = CASES[case]()
    fit, exact = both_ways(lambda: fit_gwr(*rows, **{"bandwidth": 2000} | options, errors="classic"))
    assert_close(fit, exact)
    assert fit.audit["interpolated"]["rows"] > 100
    assert 0 < fit.audit["interpolated"]["largest_gap"] <= 0.015
    assert "were interpolated" in data.said(fit.notes)
    assert "interpolated" not in exact.audit


def test_robust_errors_fields_and_predictions_follow(both_ways):
    rows, (places, X, _) = data.base(ROWS, noise=2), data.base(2000, seed=5)
    rows[1][:, 1] += rows[0][:, 0] / 1000
    X[:, 1] += np.arange(2000) % 11

    def job():
        fit = fit_gwr(*rows, bandwidth=2000)
        return fit, fit.to_frame(), predict(fit, places, X)

    (fit, fields, new), (exact, exact_fields, exact_new) = both_ways(job)
    assert_close(fit, exact)
    for name in ("LOCAL_R2", "COND", "VIF_x1", "NEIGHBORS"):
        assert_allclose(fields[name], exact_fields[name], atol=0.005, rtol=0.005)
    assert 0 < np.abs(new.coefficients - exact_new.coefficients).max() < 0.05 * exact.standard_errors.max()
    assert_array_equal(data.flagged(new.flags, "outside"), data.flagged(exact_new.flags, "outside"))


@pytest.mark.parametrize("options", [{"bandwidth": 7000, "adaptive": False}, {"bandwidth": 500, "kernel": "gaussian"}])
def test_patches_that_keep_failing_come_to_an_end(options):
    coords, X, y = data.base(5010, noise=0.01)
    fit = fit_gwr(coords, X, y, **{"kernel": "tricube"} | options, errors="classic")
    assert_allclose(predict(fit, coords[:150], X[:150]).mean, fit.fitted[:150], atol=0.002)
    scenarios = predict(fit, np.repeat(coords[:1], 100, axis=0), X[:100])
    assert np.ptp(scenarios.coefficients, axis=0).max() < 1e-9


def test_robust_errors_are_empty_where_the_windows_are():
    coords, X, y = data.base(300)
    assert np.isnan(predict(fit_gwr(coords, X, y, adaptive=False, bandwidth=3000), coords[:3] + 1e6, X[:3]).mean).all()


def test_windows_that_lack_a_field_are_not_smoothed_over(both_ways):
    coords, X, y = data.base(ROWS, noise=2)
    X[:, 1] *= coords[:, 0] < 1500
    fit, exact = both_ways(lambda: fit_gwr(coords, X, y, bandwidth=1200, errors="classic"))
    assert np.isnan(exact.coefficients[:, 2]).mean() > 0.2
    assert_close(fit, exact)


def test_interpolation_is_the_same_on_any_threads_and_can_be_canceled(both_ways):
    rows = data.binary(ROWS)
    fit, _ = both_ways(lambda: fit_gwr(*rows, family="binomial", bandwidth=2500, threads=3))
    assert_array_equal(fit_gwr(*rows, family="binomial", bandwidth=2500, threads=1).coefficients, fit.coefficients)
    with pytest.raises(Canceled):
        fit_gwr(*rows, family="binomial", bandwidth=2500, progress=lambda done: done > 0.65)


@pytest.mark.parametrize("seed", range(4))
def test_a_patch_reproduces_a_quartic_in_the_plane_in_space_and_on_a_line(seed):
    random = np.random.default_rng(seed)
    points = random.random((300, 2 + seed % 2)) if seed < 3 else np.outer(random.random(300), [1, 2])
    values = (points @ random.normal(size=points.shape[1]) + 0.3) ** 4
    patch = Patch.of(np.arange(300), points)
    assert len(patch.nodes) == [15, 35, 15, 5][seed]
    assert_allclose(patch.spread({"v": values[patch.solved]}, slice(None))["v"], values, atol=1e-8)


@pytest.mark.parametrize("options", [{}, {"family": "binomial"}, {"global_terms": [1]}, {"kernel": "gaussian"}])
def test_a_deep_stack_is_solved_once_and_exactly(options, monkeypatch):
    coords, X, y = data.binary(600)
    coords[:200] = coords[0]
    fit = fit_gwr(coords, X, y, bandwidth=150, **options)
    monkeypatch.setattr(survey, "FEWEST_PLACES", 10**6)
    plain = fit_gwr(coords, X, y, bandwidth=150, **options)
    assert_allclose(fit.coefficients, plain.coefficients, rtol=1e-6, atol=1e-9)
    assert_allclose(fit.standard_errors, plain.standard_errors, rtol=1e-6)
    assert "interpolated" not in fit.audit


@pytest.mark.parametrize("kernel", ["bisquare", "tricube"])
def test_lists_score_bandwidths_as_the_oracle_does_with_ties(kernel):
    _, X, y = data.base(225)
    grid = np.indices((15, 15)).reshape(2, -1).T * 100.0
    fit = fit_gwr(grid, X, y, kernel=kernel, search="intervals", min_bandwidth=14, max_bandwidth=225, step=35)
    for trial in fit.core.trail:
        assert trial.aicc == pytest.approx(oracle.gwr(grid, X, y, bandwidth=trial.bandwidth, kernel=kernel).aicc)


@pytest.mark.parametrize("options", [{}, {"family": "binomial"}, {"weights": np.resize([1, 3], 900)}])
def test_a_sparse_category_gives_what_a_dense_one_does(options, monkeypatch):
    coords, X, y = data.binary(900)
    given = options | {"categorical": [2], "search": "intervals", "min_bandwidth": 100, "step": 400}
    X = np.column_stack([X, np.arange(900) % 30])
    fit = fit_gwr(coords, X, y, **given)
    assert isinstance(fit.core.surfaces.shared.problem.with_globals, products.SparseProducts)
    monkeypatch.setattr(products, "SPARSE_SHARE", 0)
    monkeypatch.setattr(trials, "FEW_COLUMNS", 100)
    dense = fit_gwr(coords, X, y, **given)
    assert_allclose([each.aicc for each in fit.core.trail], [each.aicc for each in dense.core.trail], rtol=1e-7)
    assert_allclose(fit.standard_errors, dense.standard_errors, rtol=1e-6)


@pytest.mark.parametrize("kernel", ["gaussian", "exponential"])
def test_ending_a_kernel_early_leaves_the_fit_exact(kernel, monkeypatch):
    rows = data.base(1500)
    exact = fit_gwr(*rows, kernel=kernel)
    monkeypatch.setattr(windows, "EXACT_ROWS", 0)
    assert fit_gwr(*rows, kernel=kernel).aicc == pytest.approx(exact.aicc, abs=0.5)
    fit = fit_gwr(*rows, kernel=kernel, bandwidth=exact.bandwidth)
    assert_allclose(fit.coefficients, exact.coefficients, rtol=1e-9)
    assert_allclose(fit.standard_errors, exact.standard_errors, rtol=0.005)
