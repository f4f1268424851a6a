"""Panels, and multiscale terms with time scales of their own."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_mgwr, predict, validate
from support import data, oracle

EQUAL = {"kernel": "boxcar", "adaptive": False}
MODELS = [fit_global, fit_gwr, fit_mgwr]


def dummies(site):
    return 1.0 * (site[:, None] == np.unique(site))


@pytest.mark.parametrize(
    ("model", "options"),
    [(fit_global, {}), (fit_gwr, {**EQUAL, "bandwidth": 1e6}), (fit_mgwr, {**EQUAL, "bandwidths": [1e6] * 3})],
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_equal_weights_give_least_squares_with_a_dummy_for_each_site(model, options, is_weighted):
    coords, X, y, site = data.panel()
    weights = data.case_weights(len(y)) ** is_weighted
    fit = model(coords, X, y, panel=site, weights=weights, errors="classic", **options)
    design = np.column_stack([X, dummies(site)])
    theirs = sm.WLS(y, design, weights / weights.mean()).fit()
    assert_allclose(fit.coefficients[7, 1:], theirs.params[:2], atol=1e-6)
    assert_allclose(fit.coefficients[:, 0], theirs.params[2:][site], atol=1e-6)
    assert_allclose(fit.standard_errors[7, 1:], theirs.bse[:2], rtol=1e-5)
    assert_allclose(fit.fitted, theirs.fittedvalues, atol=1e-6)
    assert fit.summary.dof == pytest.approx(theirs.df_resid)
    design[:, :2] += 1
    ours, expected = predict(fit, coords, X + 1, panel=site), theirs.get_prediction(design, weights=1).summary_frame()
    assert_allclose(ours.mean, expected["mean"], atol=1e-6)
    assert_allclose(ours.high, expected["obs_ci_upper"], atol=1e-5)
    assert_allclose(ours.coefficients, fit.coefficients, atol=1e-6)


def test_each_window_is_least_squares_with_its_sites_dummies():
    coords, X, y, site = data.panel()
    fit = fit_gwr(coords, X, y, panel=site, errors="classic")
    design = np.column_stack([X, dummies(site)])
    C = oracle.operators(coords, design, coords, bandwidth=fit.bandwidth)
    expected = oracle.summarize(C, design, y)
    assert_allclose(fit.coefficients[:, 1:], expected.coefficients[:, :2], atol=1e-8)
    assert_allclose(fit.standard_errors[:, 1:], expected.standard_errors[:, :2])
    assert_allclose(fit.influence, expected.influence)
    assert fit.aicc == pytest.approx(expected.aicc)
    assert min(score.aicc for score in fit.core.trail) == pytest.approx(fit.aicc)


@pytest.mark.parametrize("model", MODELS)
def test_the_sites_levels_do_not_matter(model):
    coords, X, y, site = data.panel()
    shifts = np.random.default_rng(1).normal(0, 100, 60)[site]
    plain, shifted = (model(coords, X, each, panel=site) for each in (y, y + shifts))
    assert_allclose(shifted.coefficients - plain.coefficients, shifts[:, None] * [1, 0, 0], atol=1e-5)
    assert_allclose(shifted.standard_errors, plain.standard_errors, rtol=1e-4)
    assert not {"SE_INTERCEPT", "LISA"} & plain.to_dict().keys()
    assert not plain.warnings
    assert "PANEL_FIELD" not in str(plain)
    assert "PANEL_FIELD" in str(model(coords, X, y))


@pytest.mark.parametrize(("model", "options"), [(fit_global, {}), (fit_gwr, {}), (fit_mgwr, {"bandwidths": [300] * 3})])
def test_trends_within_sites_invent_no_effect(model, options):
    marked, site = {"robust": 0, "classic": 0}, np.repeat(np.arange(60), 15)
    for seed in range(12):
        coords, walks = data.base(60, seed)[0], np.random.default_rng(seed + 9).normal(size=(3, 60, 15)).cumsum(2)
        for errors in marked:
            fit = model(
                coords[site], walks[:2].reshape(2, -1).T, walks[2].ravel(), panel=site, errors=errors, **options
            )
            marked[errors] += (fit.p_values[:, 1:] < 0.05).any(0).sum()
    assert marked["robust"] <= 3
    assert marked["classic"] >= 7


@pytest.mark.parametrize("has_year", [False, True])
def test_sites_that_move_together_get_wider_errors(has_year):
    site, year = np.indices((150, 8)).reshape(2, -1)
    coords, t_values = data.base(150)[0], []
    root = np.linalg.cholesky(np.exp(-cdist(coords, coords) / 700))
    for seed in range(40):
        x, y = (root @ np.random.default_rng(seed).normal(size=(2, 150, 8))).reshape(2, -1)
        X = np.column_stack([x, year][: 1 + has_year])
        fits = (fit_global(coords[site], X, y, panel=site, errors=errors) for errors in ("robust", "classic"))
        t_values.append([fit.t_values[0, 1] for fit in fits])
    robust, classic = np.std(t_values, axis=0)
    assert robust < 1.15 < 1.35 < classic


@pytest.mark.parametrize("model", [fit_global, fit_gwr])
def test_intervals_hold_at_known_and_at_new_sites(model):
    coords, X, y, site = data.panel(900, 5)
    is_new, is_later = site % 3 == 0, np.diff(site, append=-1) != 0
    known = ~is_new & ~is_later
    fit = model(coords[known], X[known], y[known], panel=site[known])
    found = predict(fit, coords, X, panel=site)
    covered, width = (found.low < y) & (y < found.high), found.high - found.low
    assert_allclose([covered[is_new].mean(), covered[is_later & ~is_new].mean()], 0.95, atol=0.03)
    assert np.median(width[is_new]) > 2 * np.median(width[~is_new])
    assert (data.flagged(found.flags, "new site") == is_new).all()
    assert_allclose(predict(fit, coords[is_new], X[is_new]).mean, found.mean[is_new])
    assert validate(fit, by="rows").scores["RMSE"] < validate(fit, by="sites").scores["RMSE"] / 2


def test_a_panel_resists_outliers_and_has_no_limit_of_sites():
    coords, X, y, site = data.panel(3000)
    wrong = y + 50 * (np.random.default_rng(2).random(len(y)) < 0.03)
    clean = fit_gwr(coords, X, y, panel=site, bandwidth=600)
    resistant = fit_gwr(coords, X, wrong, panel=site, bandwidth=600, resist_outliers=True)
    assert np.quantile(np.abs(resistant.coefficients - clean.coefficients)[:, 1] / clean.standard_errors[:, 1], 0.9) < 1
    assert np.median(np.abs(resistant.coefficients - clean.coefficients)[:, 0]) < 0.1


def test_a_site_of_two_rows_that_disagree_counts_as_new():
    coords, X, y, site = data.panel(300, 2)
    assert 0.5 < fit_gwr(coords, X, y, panel=site).summary.predicted < 1
    y[0] += 30
    fit = fit_gwr(coords, X, y, panel=site, resist_outliers=True)
    found = predict(fit, coords, X, panel=site)
    assert data.flagged(fit.flags, "disagree")[:2].all()
    assert data.flagged(found.flags, "new site")[:2].all()
    assert found.standard_error.max() < 20


@pytest.mark.parametrize("by", ["sites", "blocks"])
def test_validation_holds_out_whole_sites_that_were_located_afresh(by):
    coords, X, y, site = data.panel()
    fit = fit_global(coords + np.random.default_rng(0).normal(size=coords.shape), X, y, panel=site)
    assert data.flagged(validate(fit, by=by).core.flags, "new site").all()


def test_what_a_panel_cannot_estimate_is_named():
    coords, X, y, site = data.panel()
    with pytest.raises(GwrError, match="x2 never changes within a site"):
        fit_gwr(coords, np.column_stack([X[:, 0], coords[:, 0]]), y, panel=site)
    with pytest.raises(GwrError, match="y never changes within a site"):
        fit_gwr(coords, X, coords[:, 0], panel=site)
    with pytest.raises(GwrError, match="too few repeat"):
        fit_gwr(coords, X, y, panel=np.arange(len(y)))
    site[0] = 999
    fit = fit_gwr(coords, X, y, panel=site)
    assert fit.to_dict()["STATUS"][0] == "the only row of its site"
    assert not fit.warnings


def test_multiscale_terms_find_their_own_time_scales():
    coords, X, y, times, slopes = data.changing_in_time(700)
    own = fit_mgwr(coords, X, y, times=times)
    common = fit_mgwr(coords, X, y, times=times, time_scale=own.time_scale)
    assert own.time_scales[2] > 30 * own.time_scales[1]
    assert own.aicc < common.aicc - 100
    assert np.abs(own.coefficients[:, 1:] - slopes).mean() < 0.6 * np.abs(common.coefficients[:, 1:] - slopes).mean()
    assert "Each term has its own time scale" in str(own)
    again = fit_mgwr(coords, X, y, times=times, bandwidths=own.bandwidths, time_scales=own.time_scales)
    assert_allclose(again.coefficients, own.coefficients, atol=1e-4)
    assert_allclose(again.standard_errors, own.standard_errors, rtol=1e-3)


@pytest.mark.parametrize("rows", [150, 2100])
def test_each_term_smooths_in_its_own_space_and_time(rows):
    coords, X, y, times, _ = data.changing_in_time(rows)
    bandwidths, scales = [rows // 2, 40, 50], [100.0, 0.0, 3000.0]
    fit = fit_mgwr(coords, X, y, times=times, bandwidths=bandwidths, time_scales=scales)
    centered = X - X.mean(0)
    for j in (1, 2):
        x, points = centered[:, j - 1], np.column_stack([coords, times * scales[j]])
        partial = fit.residuals + fit.coefficients[:, j] * x
        weights = np.array([oracle.weights(points, place, bandwidths[j]) for place in points[:20]])
        assert_allclose(fit.coefficients[:20, j], weights @ (x * partial) / (weights @ (x * x)), atol=1e-5)
    found = predict(fit, coords, X, times=times)
    assert_allclose(found.mean, fit.fitted, atol=1e-5)
    assert_allclose(found.coefficient_errors, fit.standard_errors, rtol=1e-5)
    assert not data.flagged(found.flags, "").all()
