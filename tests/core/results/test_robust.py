"""Robust standard errors and intervals, against a naive oracle, statsmodels, and noise of known kinds."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from gwr_toolbox.core import fit_global, fit_gwr, fit_learner, fit_mgwr, predict
from gwr_toolbox.core.results import sandwich
from gwr_toolbox.core.support.task import Task
from support import data, oracle

MODELS = [(fit_gwr, {"bandwidth": 90}), (fit_gwr, {"bandwidth": 90, "global_terms": [1]}), (fit_global, {})]
MODELS.append((fit_mgwr, {"bandwidths": [60, 90, 90]}))


def smooth(coords, random):
    return np.linalg.cholesky(np.exp(-cdist(coords, coords) / 1200)) @ random.normal(size=len(coords))


def test_a_window_takes_the_larger_of_its_own_noise_and_the_sandwich():
    coords, X, y = data.base()
    fit = fit_gwr(coords, X, y + X[:, 1] ** 2, bandwidth=80).core
    found = fit.errors.sandwiches[0]._unpooled(coords, Task())
    design, weights = oracle.with_intercept(X), np.array([oracle.weights(coords, place, 80) for place in coords])
    C = np.array([np.linalg.solve(design.T * w @ design, design.T * w) for w in weights])
    leaves = np.eye(200) - np.einsum("kj,kjl->kl", design, C)
    squares = fit.residuals**2 / (leaves**2).sum(1)
    for row in range(0, 200, 23):
        own, w2 = np.eye(200) - design @ C[row], weights[row] ** 2
        window = w2 @ (own @ fit.y) ** 2 / (w2 @ (own**2).sum(1))
        expected = np.maximum(window, C[row] ** 2 @ squares / (C[row] ** 2).sum(1))
        assert_allclose(found.variance[row, :3], expected, rtol=0.02)


def test_a_global_model_without_correlation_is_the_larger_of_classic_and_hc2(monkeypatch):
    monkeypatch.setattr(sandwich, "correlated", lambda layout, model, task: 0 * model.x)
    coords, X, y = data.georgia()
    ols = sm.OLS(y, oracle.with_intercept(X)).fit()
    assert_allclose(fit_global(coords, X, y).standard_errors[0], np.maximum(ols.bse, ols.HC2_se))


@pytest.mark.parametrize(("model", "options"), MODELS)
@pytest.mark.parametrize("noise", ["smooth", "unequal"])
def test_a_field_without_effect_is_rarely_marked_under_real_noise(model, options, noise):
    marked = {"robust": 0, "classic": 0}
    for seed in range(16):
        (coords, X, _), random = data.base(300, seed), np.random.default_rng(seed + 99)
        X[:, 1] = smooth(coords, random) if noise == "smooth" else X[:, 1]
        y = X[:, 0] + (smooth(coords, random) if noise == "smooth" else random.standard_t(4, 300) * X[:, 1] ** 2)
        for errors in marked:
            marked[errors] += (model(coords, X, y, errors=errors, **options).p_values[:, 2] < 0.05).any()
    assert marked["robust"] <= 3 < marked["classic"]


@pytest.mark.parametrize("times", [None, np.tile(np.arange(10.0), 60)])
def test_the_rows_of_a_site_count_as_one(times):
    marked, site = 0, np.repeat(np.arange(60), 10)
    for seed in range(10):
        (coords, X, _), random = data.base(60, seed), np.random.default_rng(seed + 99)
        X = X[site] + random.normal(0, [1, 0.3], (600, 2))
        y = X[:, 0] + random.normal(size=60)[site] + random.normal(0, 0.5, 600)
        fit = fit_gwr(coords[site], X, y, times=times, time_scale=None if times is None else 50)
        marked += (fit.p_values[:, 2] < 0.05).any()
    assert marked <= 2
    assert ("duplicates" in data.said(fit.warnings)) == (times is None)


@pytest.mark.parametrize(("model", "options"), MODELS)
def test_under_clean_noise_they_are_near_the_classic_ones(model, options):
    coords, X, _ = data.base(600)
    y = X.sum(1) + np.random.default_rng(1).normal(size=600)
    robust, classic = (model(coords, X, y, errors=errors, **options) for errors in ("robust", "classic"))
    assert_array_equal(robust.coefficients, classic.coefficients)
    assert_allclose(np.median(robust.standard_errors / classic.standard_errors, axis=0)[1:], 1.03, atol=0.08)
    assert_allclose(predict(robust, coords, X).coefficient_errors, robust.standard_errors, rtol=1e-6)


@pytest.mark.parametrize("errors", ["robust", "classic"])
@pytest.mark.parametrize("method", ["map-wide", "da-silva-fotheringham", "uncorrected"])
def test_p_values_agree_with_the_marks(errors, method):
    fields = fit_gwr(*data.georgia(), errors=errors, significance=method, alpha=0.1, global_terms=[2]).to_dict()
    assert 0 < np.mean([fields[f"SIG_x{j}"] != 0 for j in (1, 2, 3)]) < 1
    for name in ("INTERCEPT", "x1", "x2", "x3"):
        assert_array_equal(fields[f"P_{name}"] < 0.1, fields[f"SIG_{name}"] != 0)
        assert ((fields[f"P_{name}"] >= 0) & (fields[f"P_{name}"] <= 1)).all()


@pytest.mark.parametrize(
    ("model", "options"), [(fit_gwr, {}), (fit_global, {}), (fit_learner, {"learner": "linear", "bandwidth": 600})]
)
def test_intervals_follow_the_size_and_the_skew_of_the_errors(model, options):
    (coords, X, _), random = data.base(9000), np.random.default_rng(1)
    mean = 20 + 4 * X[:, 0].clip(-3, 3)
    y = mean + (random.exponential(size=9000) - 1) * mean / 10 * 4 ** (coords[:, 0] / 10_000)
    found = predict(model(coords[:3000], X[:3000], y[:3000], **options), coords[3000:], X[3000:])
    covered = (found.low <= y[3000:]) & (y[3000:] <= found.high)
    for by in (found.mean, coords[3000:, 0]):
        assert_allclose([part.mean() for part in np.array_split(covered[np.argsort(by)], 5)], 0.95, atol=0.03)
    assert np.median((found.high - found.mean) / (found.mean - found.low)) > 1.8
