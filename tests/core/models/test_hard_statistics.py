"""Inputs that break other GWR tools."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_mgwr
from gwr_toolbox.core.results.diagnostics import describe_windows
from gwr_toolbox.core.support.task import Task
from support import data


@pytest.mark.parametrize("noise", [0, 1e-5])
@pytest.mark.parametrize("bandwidth", [None, 40])
def test_a_field_that_is_constant_within_windows(noise, bandwidth):
    coords, X, y = data.base()
    east = (coords[:, 0] > 5000) + np.random.default_rng(1).normal(0, noise, 200)
    fit = fit_gwr(coords, np.column_stack([X, east]), y, names=["x1", "x2", "east"], bandwidth=bandwidth)
    doubtful = data.flagged(fit.flags, "east")
    assert doubtful.any()
    assert np.abs(fit.coefficients[~doubtful]).max() < 6
    assert np.isfinite(fit.fitted).all()
    assert np.isfinite(fit.coefficients[:, 1:3]).all()
    assert "east is constant" in data.said(fit.warnings)
    assert "GLOBAL_FIELDS" in data.said(fit.warnings)


def test_only_what_a_window_cannot_identify_is_lost():
    coords, X, y = data.base()
    fit = fit_gwr(coords, np.column_stack([X, coords[:, 0] > 5000]), y, bandwidth=25)
    west, east = coords[:, 0] < 1000, coords[:, 0] > 9000
    assert np.isnan(fit.coefficients[west | east, 3]).all()
    # Where the field is 1, its effect and the intercept are one; where it is 0, the intercept stands alone.
    assert np.isnan(fit.coefficients[east, 0]).all()
    assert_allclose(fit.coefficients[west, :3], fit_gwr(coords, X, y, bandwidth=25).coefficients[west])


@pytest.mark.parametrize("fit", [fit_gwr, fit_mgwr, fit_global])
@pytest.mark.parametrize(
    ("third", "message"),
    [
        (lambda X: X @ [0.3, 0.7], "x3 is a combination of x1, x2"),
        (lambda X: 100 - X.sum(1), "x3 is a combination of x1, x2"),
        (lambda X: np.full(len(X), 0.1), "x3 has the same value"),
    ],
)
def test_redundant_fields_stop_the_run_by_name(fit, third, message):
    coords, X, y = data.base()
    with pytest.raises(GwrError, match=message):
        fit(coords, np.column_stack([X, third(X)]), y)


def test_a_far_point_leaves_a_distance_band_as_it_was():
    coords, X, y = data.base()
    usual = fit_gwr(coords[1:], X[1:], y[1:], adaptive=False)
    coords[0] = 60_000
    fit = fit_gwr(coords, X, y, adaptive=False)
    assert fit.bandwidth == pytest.approx(usual.bandwidth, rel=0.1)
    assert np.flatnonzero(data.flagged(fit.flags, "by itself alone")).tolist() == [0]
    assert np.isfinite(fit.coefficients[1:]).all()


def test_there_is_no_hidden_floor():
    coords, X, _ = data.base(300)
    y = 2 * np.sin(coords[:, 0] / 700) + 2 * np.cos(coords[:, 1] / 700) * X[:, 0]
    y += np.random.default_rng(1).normal(0, 0.3, 300)
    fit = fit_gwr(coords, X[:, 0], y)
    assert 10 <= fit.bandwidth <= 18
    assert fit.aicc < fit_gwr(coords, X[:, 0], y, bandwidth=45).aicc - 200


@pytest.mark.parametrize("criterion", ["aicc", "cv"])
def test_a_small_sample_never_interpolates(criterion):
    fit = fit_gwr(*data.base(30), search="intervals", min_bandwidth=3, max_bandwidth=12, step=1, criterion=criterion)
    assert fit.summary.trace < 25
    assert "small sample" in data.said(fit.warnings)
    assert "fewer than two rows per term" in data.said(
        describe_windows(fit_gwr(*data.base(), bandwidth=5).core, Task()).warnings
    )


@pytest.mark.parametrize("bandwidth", [None, 30])
def test_a_deep_stack(bandwidth):
    coords, X, y = data.base()
    coords[:60] = coords[0]
    fit = fit_gwr(coords, X, y, bandwidth=bandwidth)
    assert np.isfinite(fit.fitted).all()
    assert np.isfinite(fit.coefficients[:60]).all()
    assert "up to 60 on one spot" in data.said(fit.warnings)


@pytest.mark.parametrize("adaptive", [True, False])
def test_repeats_of_a_site_cannot_buy_a_perfect_fit(adaptive):
    random = np.random.default_rng(0)
    coords, x = np.repeat(random.random((50, 2)) * 10_000, 4, axis=0), random.normal(size=200)
    fit = fit_gwr(coords, x, np.repeat(random.normal(size=50), 4) + x + random.normal(0, 0.2, 200), adaptive=adaptive)
    assert np.median(describe_windows(fit.core, Task()).neighbors) >= 8 * 4


def test_without_variation_the_global_model_is_the_honest_report():
    told = 0
    for seed in range(20):
        coords, X, y = data.base(seed=seed)
        told += "honest report" in data.said(fit_gwr(coords, X, y - (data.slope(coords) - 1) * X[:, 0]).warnings)
    assert told >= 18


def test_one_stray_value_is_named_and_spoils_only_its_own_windows():
    coords, X, y = data.base()
    clean = fit_gwr(coords, X, y, bandwidth=40)
    X[17, 0] = -9999
    fit = fit_gwr(coords, X, y, bandwidth=40)
    away = np.linalg.norm(coords - coords[17], axis=1) > fit.core.radii
    assert "x1 is -9999 in feature 17" in data.said(fit.warnings)
    assert_allclose(fit.coefficients[away], clean.coefficients[away], rtol=1e-6)


def test_a_dependent_field_that_was_computed_from_the_others():
    coords, X, _ = data.base()
    with pytest.raises(GwrError, match="exact combination"):
        fit_gwr(coords, X, X @ [2, 3] + 1)


@pytest.mark.parametrize("adaptive", [True, False])
def test_a_few_stations_over_time_are_still_searched(adaptive):
    coords, X, y = data.base(600)
    days = np.repeat(np.arange(60.0), 10)
    y += (np.sin(days / 6) * 3 - data.slope(coords)) * X[:, 0]
    fit = fit_gwr(np.tile(coords[:10], (60, 1)), X, y, times=days, adaptive=adaptive)
    assert fit.summary.explained > 0.9
    assert "only 10 different spots" in data.said(fit.warnings)


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr, fit_global])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_rare_level_without_events_is_finite_and_named(model, family):
    coords, X, y = data.binary(300)
    y[:6] = 0
    fit = model(coords, np.column_stack([X, np.arange(300) < 6]), y, family=family, global_terms=[2])
    assert -12 < fit.coefficients[0, 3] < -1
    assert abs(fit.t_values[0, 3]) < 2
    assert np.isfinite(fit.standard_errors).all()
    assert "x3 separates the outcomes" in data.said(fit.warnings)
    assert data.flagged(fit.flags, "x3 is penalized").all()
