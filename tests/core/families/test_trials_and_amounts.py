"""Cases out of trials, positive amounts, and the ratios that log and logit links give."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from sklearn import metrics

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_mgwr, predict, validate
from support import data, oracle

EQUAL = {"kernel": "boxcar", "adaptive": False}
AT_EQUAL_WEIGHTS = [
    (fit_global, {}),
    (fit_gwr, {**EQUAL, "bandwidth": 1e6}),
    (fit_mgwr, {**EQUAL, "bandwidths": [1e6] * 3}),
]
GAMMA = sm.families.Gamma(sm.families.links.Log())


@pytest.mark.parametrize(("model", "options"), AT_EQUAL_WEIGHTS)
@pytest.mark.parametrize("dispersion", ["poisson", "automatic"])
def test_trials_match_statsmodels(model, options, dispersion):
    coords, X, y, trials = data.prevalence(correlation=0.1)
    fit = model(coords, X, y, family="binomial", trials=trials, dispersion=dispersion, errors="classic", **options)
    rho = fit.family.overdispersion
    assert (rho > 0) == (dispersion == "automatic")
    effective = trials / (1 + (trials - 1) * rho)
    glm = sm.GLM(y / trials, oracle.with_intercept(X), sm.families.Binomial(), var_weights=effective).fit(tol=1e-13)
    assert_allclose(fit.coefficients[7], glm.params, atol=1e-5)
    assert_allclose(fit.standard_errors[7], glm.bse, rtol=1e-4)
    assert fit.summary.deviance == pytest.approx(glm.deviance)
    fields = fit.to_dict()
    assert_allclose(fields["PROB"], glm.mu, atol=1e-5)
    assert_allclose(fields["PREDICTED"] + fields["RESIDUAL"], y, atol=1e-9)
    assert_allclose(fields["DEV_RESID"], glm.resid_deviance, atol=1e-4)


def test_the_correlation_of_trials_is_the_beta_binomials_best():
    coords, X, y, trials = data.prevalence(correlation=0.1)
    fit = fit_global(coords, X, y, family="binomial", trials=trials)

    def misfit(rho):
        return -stats.betabinom.logpmf(y, trials, fit.fitted * (1 / rho - 1), (1 - fit.fitted) * (1 / rho - 1)).sum()

    best = optimize.minimize_scalar(misfit, bounds=(0.01, 0.5), method="bounded", options={"xatol": 1e-8}).x
    assert fit.family.overdispersion == pytest.approx(best, rel=1e-4)


def test_trials_are_their_own_rows_of_yes_and_no():
    coords, X, y, trials = data.prevalence(80)
    row = np.repeat(np.arange(80), trials.astype(int))
    outcome = np.concatenate([np.arange(total) < cases for cases, total in zip(y, trials, strict=True)])
    options = {"family": "binomial", "adaptive": False, "bandwidth": 6000, "errors": "classic"}
    grouped = fit_gwr(coords, X, y, trials=trials, dispersion="poisson", **options)
    single = fit_gwr(coords[row], X[row], outcome * 1.0, **options)
    assert_allclose(grouped.coefficients[row], single.coefficients, atol=1e-7)
    assert_allclose(grouped.standard_errors[row], single.standard_errors, rtol=1e-6)
    checked = validate(grouped, by="sites")
    assert checked.scores["AUC"] == pytest.approx(metrics.roc_auc_score(outcome, checked.predicted[row]))
    assert checked.scores["LOG_LOSS"] == pytest.approx(metrics.log_loss(outcome, checked.predicted[row]))


def test_overdispersed_trials_are_found_and_invent_no_effects():
    marked = 0
    for seed in range(8):
        coords, X, y, trials = data.prevalence(seed=seed, correlation=0.1)
        fit = fit_gwr(coords, X, y, family="binomial", trials=trials)
        assert 0.06 < fit.family.overdispersion < 0.14
        assert min(score.aicc for score in fit.core.trail) == pytest.approx(fit.aicc, abs=0.5)
        marked += (fit.p_values[:, 2] < 0.05).any()
    assert marked <= 1
    assert "overdispersed" in data.said(fit.notes)
    plain = fit_gwr(coords, X, y, family="binomial", trials=trials, dispersion="poisson")
    assert plain.bandwidth < fit.bandwidth
    assert "Set the dispersion to automatic" in data.said(plain.warnings)
    *rows, trials = data.prevalence(600)
    assert fit_gwr(*rows, family="binomial", trials=trials).family.name == "binomial"


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr])
def test_a_local_overdispersion_far_below_the_global_one_is_not_taken_for_overfitting(model):
    (coords, X, _), random = data.base(400), np.random.default_rng(1)
    link = np.sin(coords[:, 0] / 1000) * (1 + X[:, 0]) + random.normal(0, 0.4, 400)
    cases, counts = random.binomial(50, 1 / (1 + np.exp(-link))), random.poisson(np.exp(4 + link))
    for fit in (
        model(coords, X, cases, family="binomial", trials=np.full(400, 50)),
        model(coords, X, counts, family="poisson"),
    ):
        assert fit.family.overdispersion > 0
        assert fit.ridge == 0


@pytest.mark.parametrize(("change", "words"), [(0.5, "whole numbers, but it holds 0.5"), (900, "more than the trials")])
def test_impossible_cases_are_named(change, words):
    coords, X, y, trials = data.prevalence()
    y[17] = change
    with pytest.raises(GwrError, match=f"{words}.* in feature 17"):
        fit_gwr(coords, X, y, family="binomial", trials=trials)


@pytest.mark.parametrize(("model", "options"), AT_EQUAL_WEIGHTS)
def test_amounts_match_statsmodels(model, options):
    coords, X, y = data.amounts()
    fit = model(coords, X, y, family="gamma", errors="classic", **options)
    glm = sm.GLM(y, oracle.with_intercept(X), GAMMA).fit(tol=1e-13)
    assert_allclose(fit.coefficients[7], glm.params, atol=1e-5)
    assert_allclose(fit.standard_errors[7], glm.bse, rtol=1e-4)


def test_local_amounts_match_the_oracle():
    coords, X, y = data.amounts()
    fit = fit_gwr(coords, X, y, family="gamma", errors="classic")
    beta, covariance = oracle.generalized(coords, X, y, coords[:5], GAMMA, bandwidth=fit.bandwidth)
    assert_allclose(fit.coefficients[:5], beta, atol=1e-5)
    assert_allclose(fit.standard_errors[:5] ** 2, fit.summary.dispersion * np.einsum("kii->ki", covariance), rtol=1e-5)
    assert min(score.aicc for score in fit.core.trail) == pytest.approx(fit.aicc, abs=0.25)
    near = oracle.weights(coords, coords[0], fit.bandwidth)
    left, whole = (GAMMA.deviance(y, mean, near) for mean in (fit.fitted, np.full(300, np.average(y, weights=near))))
    assert fit.to_dict()["LOCAL_DEV"][0] == pytest.approx(1 - left / whole)
    y[3] = 0
    with pytest.raises(GwrError, match="above zero in y, but it holds 0"):
        fit_gwr(coords, X, y, family="gamma")


@pytest.mark.parametrize("errors", ["robust", "classic"])
def test_intervals_of_amounts_miss_equally_on_both_sides(errors):
    coords, X, y = data.amounts(6000, shape=1.5)
    fit = fit_gwr(coords[:2000], X[:2000], y[:2000], family="gamma", bandwidth=400, errors=errors)
    found = predict(fit, coords[2000:], X[2000:])
    assert_allclose([np.mean(y[2000:] < found.low), np.mean(y[2000:] > found.high)], 0.025, atol=0.012)
    assert found.mean.mean() == pytest.approx(y[2000:].mean(), rel=0.05)
    assert np.median(found.standard_error / found.mean) == pytest.approx(1.5**-0.5, rel=0.08)


@pytest.mark.parametrize("model", [fit_global, fit_gwr, fit_mgwr])
@pytest.mark.parametrize("kind", ["binomial", "poisson", "gamma", "logarithm"])
def test_a_ratios_interval_leaves_out_one_exactly_where_it_is_significant(model, kind):
    rows = {"binomial": data.binary(), "poisson": data.counts(varying=True)[:3]}.get(kind, data.amounts(200))
    options = {"log_y": True} if kind == "logarithm" else {"family": kind}
    fields = model(*rows, **options, alpha=0.2).to_dict()
    for name in ("INTERCEPT", "x1", "x2"):
        assert_allclose(np.log(fields[f"RATIO_{name}"]), fields.get(f"C_{name}", fields["INTERCEPT"]), atol=1e-12)
        assert_array_equal(1 * (fields[f"LOW_{name}"] > 1) - (fields[f"HIGH_{name}"] < 1), fields[f"SIG_{name}"])


def test_a_binary_model_is_as_bold_as_the_likelihood_ratio():
    coords, X, _ = data.base(90)
    y = 1.0 * (np.random.default_rng(3).random(90) < 1 / (1 + np.exp(-X[:, 0])))
    fit = fit_gwr(coords, X, y, family="binomial", **EQUAL, bandwidth=1e6, significance="uncorrected")
    whole, without = (sm.Logit(y, oracle.with_intercept(X[:, first:])).fit(disp=False) for first in (0, 1))
    ratio_root = np.sqrt(2 * (whole.llf - without.llf))
    assert whole.tvalues[1] < stats.norm.isf(fit.p_values[0, 1] / 2) < ratio_root
