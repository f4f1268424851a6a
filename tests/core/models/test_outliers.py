"""Resistant fits."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_mgwr, predict
from support import data, oracle

EQUAL = {"kernel": "boxcar", "adaptive": False}


def spoiled(y, seed=0, size=20.0):
    bad = np.random.default_rng(seed + 7).permutation(len(y)) < len(y) / 20
    return y + size * bad, bad


@pytest.mark.parametrize(
    ("model", "options"),
    [(fit_global, {}), (fit_gwr, {**EQUAL, "bandwidth": 1e6}), (fit_mgwr, {**EQUAL, "bandwidths": [1e6] * 3})],
)
def test_equal_weights_give_statsmodels_bisquare(model, options):
    coords, X, y = data.base(600)
    y = spoiled(y)[0]
    fit = model(coords, X, y, resist_outliers=True, errors="classic", **options)
    theirs = sm.RLM(y, oracle.with_intercept(X), sm.robust.norms.TukeyBiweight()).fit(conv="coefs", tol=1e-12)
    assert_allclose(fit.coefficients[7], theirs.params, atol=1e-5)
    assert_allclose(fit.outlier_weights, theirs.weights, atol=1e-5)
    assert_allclose(fit.standard_errors[7], theirs.bse, rtol=0.08)


def test_a_local_fit_is_least_squares_under_its_own_weights():
    coords, X, y = data.base(300)
    y = spoiled(y)[0]
    fit = fit_gwr(coords, X, y, resist_outliers=True, bandwidth=120)
    expected = oracle.generalized(
        coords, X, y, coords[:9], sm.families.Gaussian(), case=fit.outlier_weights, bandwidth=120
    )
    assert_allclose(fit.coefficients[:9], expected[0], atol=1e-7)
    scores = fit.residuals / sm.robust.mad(fit.residuals, center=0)
    assert np.abs(fit.outlier_weights - sm.robust.norms.TukeyBiweight().weights(scores)).mean() < 0.02


@pytest.mark.parametrize(
    ("model", "options"), [(fit_global, {}), (fit_gwr, {}), (fit_gwr, {"global_terms": [1]}), (fit_mgwr, {})]
)
@pytest.mark.parametrize("size", [10.0, -1e9])
def test_gross_outliers_move_slopes_by_less_than_a_standard_error(model, options, size):
    coords, X, y = data.base(500, 1)
    wrong, bad = spoiled(y, size=size)
    clean, resistant = model(coords, X, y, **options), model(coords, X, wrong, resist_outliers=True, **options)
    moved = np.abs(resistant.coefficients - clean.coefficients) / clean.standard_errors
    assert np.quantile(moved[:, 1:], 0.95) < 1
    assert resistant.outlier_weights[bad].max() < 1e-6
    assert np.median(resistant.outlier_weights[~bad]) > 0.9
    assert np.abs(resistant.to_dict()["STD_RESID"][bad]).min() > 8
    assert "Outliers were resisted" in str(resistant)
    new_coords, new_X, new_y = data.base(2000, 2)
    found = predict(resistant, new_coords, new_X)
    assert 0.92 < np.mean((found.low < new_y) & (new_y < found.high)) < 0.98


def test_a_noisy_district_keeps_its_weight():
    coords, X, y = data.base(2000)
    noisy = coords[:, 0] < 2500
    y += noisy * np.random.default_rng(5).normal(0, 8, 2000)
    fit = fit_gwr(coords, X, y, resist_outliers=True, bandwidth=100)
    assert np.mean(fit.outlier_weights[noisy] < 0.01) < 0.08


def test_a_value_that_most_rows_share_is_refused_and_a_zero_district_is_not():
    coords, X, y = data.base(400)
    with pytest.raises(GwrError, match="y is 0 in 80% of the features"):
        fit_gwr(coords, X, np.where(np.arange(400) % 5, 0, np.abs(y) + 1), resist_outliers=True)
    fit = fit_gwr(coords, X, y * (coords[:, 0] > 4500), resist_outliers=True)
    assert np.isfinite(fit.p_values).all()
    assert np.mean(fit.outlier_weights < 0.01) < 0.1


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr])
@pytest.mark.parametrize(("height", "width"), [(10, 1000), (20, 1400)])
def test_a_hot_spot_is_no_outlier(model, height, width):
    coords, X, _ = data.base(600)
    spot = height * np.exp(-((coords - 5000) ** 2).sum(1) / width**2)
    y, near = spot + X[:, 0] + np.random.default_rng(3).normal(size=600), spot > height / 2
    wrong, bad = spoiled(y, size=-30.0)
    plain, resistant = model(coords, X, y), model(coords, X, wrong, resist_outliers=True)
    assert resistant.fitted[near].mean() > 0.85 * plain.fitted[near].mean()
    assert resistant.outlier_weights[bad].max() < 1e-6


def test_standard_errors_are_the_spread_of_the_estimates():
    coords, X, _ = data.base(300)
    noises = np.random.default_rng(4).standard_t(3, (150, 300))
    fits = [fit_global(coords, X, noise, resist_outliers=True) for noise in noises]
    assert 0.85 < np.std([fit.t_values[0] for fit in fits]) < 1.05
