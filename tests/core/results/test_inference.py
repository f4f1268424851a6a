"""Significance, variation, Moran's I, the global model's tests and the comparison of neighborhoods."""

import esda
import libpysal
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import variance_inflation_factor

from gwr_toolbox.core import compare_neighborhoods, fit_global, fit_gwr, fit_mgwr
from gwr_toolbox.core.results.assumptions import check_assumptions, verdicts
from gwr_toolbox.core.results.moran import moran
from gwr_toolbox.core.results.significance import significance
from gwr_toolbox.core.support.noise import Noise
from gwr_toolbox.core.support.task import Task
from gwr_toolbox.core.workflows import variation
from support import data, oracle


@pytest.mark.parametrize(("model", "maps"), [(fit_gwr, 200), (fit_mgwr, 40)])
def test_a_field_without_effect_is_rarely_marked_anywhere(model, maps):
    marked = found = 0
    for seed in range(maps):
        coords, X, y = data.base(seed=seed)
        signs = significance(model(coords, X, y + X[:, 1]).core, Task()).signs
        marked, found = marked + signs[:, 2].any(), found + (signs[:, 1] == 1).mean()
    assert marked <= 0.1 * maps + (maps < 100)
    assert found > 0.95 * maps


@pytest.mark.parametrize(("bandwidth", "global_terms"), [(60, ()), (60, (0,)), (900, ())])
def test_the_map_wide_critical_value_matches_brute_force(bandwidth, global_terms):
    coords, X, y = data.base(300 if bandwidth < 100 else 1500)
    fit = fit_gwr(coords, X, y, bandwidth=bandwidth, global_terms=global_terms, errors="classic")
    if global_terms:
        C = oracle.mixed_operator(coords, X[:, 1:], X[:, :1], coords, bandwidth=bandwidth)[:, 1]
    else:
        design = oracle.with_intercept(X)
        weights = (oracle.weights(coords, place, bandwidth) for place in coords)
        C = np.array([np.linalg.solve(design.T * w @ design, design.T * w)[2] for w in weights])
    z = C / np.linalg.norm(C, axis=1)[:, None] @ np.random.default_rng(5).normal(size=(len(y), 3000))
    assert np.mean(fit.core.surfaces.null_maxima(Noise(len(y), 1500, 0), Task())[:, 2]) == pytest.approx(
        np.abs(z).max(0).mean(), abs=0.05
    )
    expected = stats.t.isf(stats.norm.sf(np.quantile(np.abs(z).max(0), 0.95)), fit.summary.dof)
    assert significance(fit.core, Task()).critical[2] == pytest.approx(expected, abs=0.15)


def test_the_conventional_critical_values():
    fit = fit_gwr(*data.georgia(), errors="classic")
    corrected = significance(fit.core, Task(), method="da-silva-fotheringham")
    assert_allclose(corrected.critical, stats.t.isf(0.05 * 4 / fit.summary.trace / 2, 158))
    assert_array_equal(corrected.signs != 0, np.abs(fit.t_values) > corrected.critical)
    assert_allclose(significance(fit.core, Task(), method="uncorrected").critical, stats.t.isf(0.025, fit.summary.dof))


def test_the_variation_test_has_power_and_keeps_its_size(monkeypatch):
    monkeypatch.setattr(variation, "PERMUTATIONS", 39)
    varying, constant = [], []
    for seed in range(20):
        coords, X, y = data.base(seed=seed)
        varying.append(variation.variation_p_values(fit_gwr(coords, X, y).core, Task())[1])
        constant += variation.variation_p_values(
            fit_gwr(coords, X, y - data.slope(coords) * X[:, 0]).core, Task()
        ).tolist()
    assert max(varying) <= 0.05
    assert np.mean(np.array(constant) <= 0.05) <= 0.12


@pytest.mark.parametrize("adaptive", [True, False])
def test_the_bandwidth_interval_matches_an_exhaustive_grid(adaptive):
    rows = data.base(700)
    low, high = variation.bandwidth_intervals(fit_gwr(*rows, adaptive=adaptive).core, Task())[0]
    every = fit_gwr(
        *rows, adaptive=adaptive, search="intervals", max_bandwidth=3 * high, step=1 if adaptive else 15
    ).core.trail
    at, aicc = np.array([(score.bandwidth, score.aicc) for score in every]).T
    weights = np.sort(np.exp((aicc.min() - aicc) / 2))[::-1]
    kept = at[np.argsort(aicc)[: np.searchsorted(weights.cumsum(), 0.95 * weights.sum()) + 1]]
    assert (low, high) == pytest.approx((kept.min(), kept.max()), rel=0.04)


@pytest.mark.filterwarnings("ignore:The alternative hypothesis")
@pytest.mark.parametrize("n", [120, 500])
def test_moran_matches_esda(n):
    coords, X, y = data.base(n)
    fit = fit_global(coords, X, y + np.sin(coords[:, 0] / 1500))
    ours, weights = moran(fit.core.frame, fit.residuals, 0, Task()), libpysal.weights.KNN.from_array(coords, k=8)
    overall, local = (
        esda.Moran(fit.residuals, weights, permutations=0),
        esda.Moran_Local(fit.residuals, weights, permutations=4999, seed=1),
    )
    assert (ours.value, ours.z) == pytest.approx((overall.I, overall.z_rand))
    assert_allclose(ours.local, local.Is)
    assert_array_equal(ours.quadrants, np.array(["", "HH", "LH", "LL", "HL"])[local.q])
    assert_allclose(ours.local_p, local.p_sim, atol=0.03)
    assert np.mean((ours.clusters(0.05) != "ns") == (local.p_sim <= 0.05)) > 0.97


def test_least_squares_matches_statsmodels():
    coords, X, y = data.georgia()
    fit, design = fit_global(coords, X, y, errors="classic"), oracle.with_intercept(X)
    found, ols = check_assumptions(fit.core, Task()), sm.OLS(y, design).fit()
    assert_allclose(fit.core.global_coefficients, ols.params)
    assert_allclose(fit.core.global_standard_errors, ols.bse)
    assert_allclose(fit.p_values[0], ols.pvalues)
    assert_allclose(fit.core.standardized_residuals, ols.get_influence().resid_studentized_internal)
    assert_allclose(fit.core.cooks_distance, ols.get_influence().cooks_distance[0])
    assert_allclose(found.vif, [variance_inflation_factor(design, j) for j in (1, 2, 3)])
    assert (fit.summary.explained, fit.summary.adjusted) == pytest.approx((ols.rsquared, ols.rsquared_adj))
    assert (found.overall.statistic, found.overall.p) == pytest.approx((ols.fvalue, ols.f_pvalue))
    assert (found.normality.statistic, found.normality.p) == pytest.approx(tuple(stats.jarque_bera(ols.resid)))
    assert (found.equal_variance.statistic, found.equal_variance.p) == pytest.approx(
        het_breuschpagan(ols.resid, design)[:2]
    )
    assert fit.aicc == pytest.approx(908.319245)


def test_verdicts_name_what_fails_and_nothing_else():
    coords, X, _ = data.base()
    noise = np.random.default_rng(5).normal(size=200)

    def told(X, y):
        fit = fit_global(coords, X, y)
        return data.said(verdicts(fit.core, check_assumptions(fit.core, Task()), 0.05))

    assert not told(X, X[:, 0] + noise)
    assert "cluster in space" in told(X, X[:, 0] + noise + coords[:, 0] / 3000)
    assert "not normal" in told(X, np.exp(noise))
    assert "equal variance" in told(X, noise * np.exp(X[:, 0] / 2))
    assert "VIF is above 7.5 for x1, x2" in told(X @ [[1, 1], [0, 0.2]], noise)


def test_the_comparison_follows_its_rule():
    coords, X, y = data.clustered(300)
    uneven = compare_neighborhoods(coords, X, y + 3 * data.slope(coords) * X[:, 0]).core
    assert uneven.density_cv > 0.6
    assert uneven.chosen is uneven.adaptive
    assert uneven.fixed.sizes[0] < uneven.fixed.sizes[1] < uneven.fixed.sizes[2]
    chosen = set()
    for seed in range(6):
        even = compare_neighborhoods(*data.base(seed=seed)).core
        assert even.density_cv == pytest.approx(0.53, abs=0.07)
        assert (even.chosen is even.fixed) == (even.fixed.fit.aicc <= even.adaptive.fit.aicc + 2)
        chosen.add(even.chosen is even.fixed)
    spreads = np.ptp(even.adaptive.profile.quantiles[:, :, 1], axis=1)
    assert True in chosen
    assert spreads[0] > spreads[-1]
