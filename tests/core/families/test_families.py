"""Binary and count models."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, predict
from gwr_toolbox.core.families import FAMILIES as EVERY
from gwr_toolbox.core.families.counts import NegativeBinomial
from gwr_toolbox.core.results.significance import significance
from gwr_toolbox.core.support.task import Task
from support import data, oracle

EQUAL_WEIGHTS = {"kernel": "boxcar", "adaptive": False, "bandwidth": 1e6}


def case(name):
    """The rows, our options, and a function from our fit to statsmodels' family."""
    if name == "binomial":
        return data.binary(), {"family": name}, lambda fit: sm.families.Binomial()
    *rows, population = data.counts(gamma=name != "poisson")
    options = {"family": "poisson", "dispersion": name, "exposure": population}
    return (
        rows,
        options,
        lambda fit: (
            sm.families.NegativeBinomial(alpha=fit.family.overdispersion)
            if fit.family.overdispersion
            else sm.families.Poisson()
        ),
    )


FAMILIES = ["binomial", "poisson", "negative-binomial"]


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("window", [{"bandwidth": 120}, {"bandwidth": 2500, "adaptive": False, "kernel": "gaussian"}])
def test_fits_and_predictions_match_the_oracle(name, window):
    (coords, X, y), options, family = case(name)
    fit, exposure = fit_gwr(coords, X, y, **options, **window, errors="classic"), options.get("exposure")
    offset, some = None if exposure is None else np.log(exposure), slice(0, 200, 20)
    beta, covariance = oracle.generalized(coords, X, y, coords[some], family(fit), offset, **window)
    assert_allclose(fit.coefficients[some], beta, atol=1e-7)
    assert_allclose(fit.standard_errors[some], np.sqrt(np.einsum("kii->ki", covariance)), rtol=1e-6)

    places, design = coords[some] + 300, oracle.with_intercept(X[some])
    beta, covariance = oracle.generalized(coords, X, y, places, family(fit), offset, **window)
    link = (beta * design).sum(1) + (0 if offset is None else offset[some])
    error = np.sqrt(np.einsum("ki,kij,kj->k", design, covariance, design))
    found = predict(fit, places, X[some], exposure=None if exposure is None else exposure[some])
    assert_allclose(found.mean, family(fit).fitted(link), rtol=1e-6)
    assert_allclose(found.high, family(fit).fitted(link + 1.959964 * error), rtol=1e-6)


@pytest.mark.parametrize("name", FAMILIES)
def test_equal_weights_give_statsmodels_glm(name):
    (coords, X, y), options, family = case(name)
    for fit in (
        fit_gwr(coords, X, y, **options, **EQUAL_WEIGHTS, errors="classic"),
        fit_global(coords, X, y, **options, errors="classic"),
    ):
        glm = sm.GLM(y, oracle.with_intercept(X), family(fit), exposure=options.get("exposure")).fit(tol=1e-13)
        assert_allclose(fit.coefficients[7], glm.params, atol=1e-7)
        assert_allclose(fit.standard_errors[7], glm.bse, rtol=1e-6)
        assert_allclose(fit.core.deviance_residuals, glm.resid_deviance, atol=1e-6)
        assert fit.summary.null_deviance == pytest.approx(glm.null_deviance)
        if fit.family.overdispersion:
            joint = sm.NegativeBinomial(y, oracle.with_intercept(X), exposure=options["exposure"]).fit(
                disp=False, method="newton", start_params=[*glm.params, 0.5]
            )
            assert fit.family.overdispersion == pytest.approx(joint.params[-1], rel=1e-4)
            assert fit.summary.aic == pytest.approx(joint.aic)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("search", ["automatic", "golden", "intervals"])
def test_the_searchs_score_is_the_fits(name, search):
    rows, options, _ = case(name)
    fit = fit_gwr(*rows, **options, search=search, adaptive=search != "golden")
    assert min(score.aicc for score in fit.core.trail) == pytest.approx(fit.aicc, abs=0.25)


@pytest.mark.parametrize("west", ["no events", "separated"])
def test_windows_without_a_maximum_get_finite_flagged_fits(west):
    coords, X, y = data.binary(400)
    western = coords[:, 0] < 5000
    y[western] = 0 if west == "no events" else X[western, 0] > 0
    for bandwidth in (None, 60):
        fit = fit_gwr(coords, X, y, family="binomial", bandwidth=bandwidth)
        assert ((fit.fitted > 0) & (fit.fitted < 1)).all()
        assert np.abs(fit.coefficients).max() < 30
        assert np.isfinite(fit.standard_errors).all()
    assert data.flagged(fit.flags, "penalized")[coords[:, 0] < 1500].all()
    assert "no events nearby" in data.said(fit.warnings)


def test_counts_without_events_in_a_region():
    coords, X, y, population = data.counts()
    y[coords[:, 0] < 5000] = 0
    fit = fit_gwr(coords, X, y, family="poisson", exposure=population)
    assert np.isfinite(fit.coefficients).all()
    assert data.flagged(fit.flags, "penalized").any()


@pytest.mark.parametrize(
    ("family", "values", "shown"),
    [("binomial", [1, 2], "holds 1, 2"), ("poisson", [3, -1], "holds -1"), ("poisson", [3, 0.5], "holds 0.5")],
)
def test_wrong_outcomes_are_shown(family, values, shown):
    coords, X, _ = data.base()
    with pytest.raises(GwrError, match=f"in y, but it {shown}"):
        fit_gwr(coords, X, np.resize(values, 200), family=family)


def test_overdispersion_is_found_and_invents_no_effects():
    marked = 0
    for seed in range(15):
        coords, X, y, population = data.counts(seed=seed, gamma=True)
        fit = fit_gwr(coords, X, y, family="poisson", exposure=population)
        assert 0.25 < fit.family.overdispersion < 0.8
        assert "negative binomial" in data.said(fit.notes)
        marked += significance(fit.core, Task()).signs[:, 2].any()
    assert marked <= 2


def test_true_poisson_counts_stay_poisson_even_when_slopes_vary():
    coords, X, y, population = data.counts(600, varying=True)
    assert fit_gwr(coords, X, y, family="poisson", exposure=population).family.name == "poisson"


def test_a_varying_slope_is_still_found_under_overdispersion():
    coords, X, y, population = data.counts(600, gamma=True, varying=True)
    fit = fit_gwr(coords, X, y, family="poisson", exposure=population)
    signs = significance(fit.core, Task()).signs[:, 1]
    assert fit.aicc < fit.global_summary.aicc - 20
    assert signs[coords[:, 0] < 1500].mean() < -0.5 < 0.5 < signs[coords[:, 0] > 8500].mean()


@pytest.mark.parametrize("family", [*EVERY.values(), NegativeBinomial(0.7)], ids=lambda family: family.name)
def test_derivatives_by_finite_differences(family):
    eta, step = np.linspace(-2, 2, 9), 1e-4
    y = np.resize([0.0, 1.0], 9) if family.is_binary else np.arange(1.0, 10)
    mean, weights = family.mean(eta), np.linspace(0.5, 1, 9)
    below, here, above = (-family.deviance(y, family.mean(eta + shift)) / 2 for shift in (-step, 0, step))
    assert_allclose([family.link(each) for each in mean], eta, atol=1e-12)
    assert_allclose(family.mean_derivative(mean), (family.mean(eta + step) - family.mean(eta - step)) / (2 * step))
    assert_allclose(family.score(y, mean), (above - below) / (2 * step), atol=1e-6)
    score, curvature = family.newton(y, eta.copy(), weights)
    assert_allclose(score, weights * family.score(y, mean))
    assert_allclose(curvature, -weights * (above - 2 * here + below) / step**2, rtol=1e-4)
    expected = family.mean_derivative(mean) ** 2 / family.variance(mean)
    assert_allclose(family.working_weight(mean), expected)
    assert_allclose(family.working(eta.copy(), weights), weights * expected)
