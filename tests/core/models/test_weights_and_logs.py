"""Case weights, logarithms, dates as fields, and models without any field."""

from datetime import date, timedelta

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_learner, fit_mgwr, predict, validate
from support import data, oracle

EQUAL = {"kernel": "boxcar", "adaptive": False}
AT_EQUAL_WEIGHTS = [
    (fit_global, {}),
    (fit_gwr, {**EQUAL, "bandwidth": 1e6}),
    (fit_mgwr, {**EQUAL, "bandwidths": [1e6] * 3}),
]
LINEAR_LEARNER = {"learner": "linear", "bandwidth": 120}
CASES = {
    "gaussian": (data.base(), sm.families.Gaussian()),
    "binomial": (data.binary(), sm.families.Binomial()),
    "poisson": (data.counts()[:3], sm.families.Poisson()),
    "gamma": (data.amounts(), sm.families.Gamma(sm.families.links.Log())),
}


def options_of(family):
    return {"family": family, "errors": "classic"} | ({"dispersion": "poisson"} if family == "poisson" else {})


@pytest.mark.parametrize(("model", "options"), AT_EQUAL_WEIGHTS)
@pytest.mark.parametrize("family", CASES)
def test_weights_match_statsmodels(model, options, family):
    (coords, X, y), theirs = CASES[family]
    weights = data.case_weights(len(y))
    fit = model(coords, X, y, weights=1000 * weights, **options_of(family), **options)
    glm = sm.GLM(y, oracle.with_intercept(X), theirs, var_weights=weights / weights.mean()).fit(tol=1e-13)
    assert_allclose(fit.coefficients[7], glm.params, atol=1e-5)
    assert_allclose(fit.standard_errors[7], glm.bse, rtol=1e-4)
    assert fit.summary.explained == pytest.approx(1 - glm.deviance / glm.null_deviance, rel=1e-5)


@pytest.mark.parametrize("family", CASES)
def test_weights_match_the_oracle_locally(family):
    (coords, X, y), theirs = CASES[family]
    weights = data.case_weights(len(y))
    fit = fit_gwr(coords, X, y, weights=weights, min_bandwidth=100, **options_of(family))
    beta, covariance = oracle.generalized(
        coords, X, y, coords[:5], theirs, case=weights / weights.mean(), bandwidth=fit.bandwidth
    )
    scale = fit.summary.dispersion if fit.family.has_scale else 1
    assert_allclose(fit.coefficients[:5], beta, atol=1e-5)
    assert_allclose(fit.standard_errors[:5] ** 2, scale * np.einsum("kii->ki", covariance), rtol=1e-5)
    assert min(score.aicc for score in fit.core.trail) == pytest.approx(fit.aicc, abs=0.25, rel=1e-4)


def test_a_weight_of_two_counts_as_two_rows_in_a_mixed_model():
    coords, X, y, population = data.counts(gamma=True)
    twice = np.append(np.arange(200), np.arange(60))
    options = {"family": "poisson", "adaptive": False, "bandwidth": 7000, "global_terms": [1]}
    weighted = fit_gwr(coords, X, y, exposure=population, weights=np.bincount(twice), **options)
    repeated = fit_gwr(coords[twice], X[twice], y[twice], exposure=population[twice], **options)
    assert weighted.family.overdispersion == pytest.approx(repeated.family.overdispersion, rel=1e-3)
    assert_allclose(weighted.coefficients, repeated.coefficients[:200], atol=1e-4)


@pytest.mark.parametrize(
    ("model", "options"), [(fit_global, {}), (fit_gwr, {}), (fit_mgwr, {}), (fit_learner, LINEAR_LEARNER)]
)
def test_the_scale_of_weights_does_not_matter(model, options):
    rows, weights = data.base(), data.case_weights(200)
    small, large, equal, none = (
        model(*rows, weights=each, **options).to_dict()
        for each in (weights / 1e9, weights * 1e9, np.full(200, 7), None)
    )
    for name in (name for name, values in none.items() if values.dtype.kind == "f"):
        assert_allclose(small[name], large[name], rtol=1e-5, atol=1e-8)
        assert_allclose(equal[name], none[name])
    assert not np.allclose(small["PREDICTED"], none["PREDICTED"])


@pytest.mark.parametrize("learner", ["forest", "boosting", "linear"])
def test_a_learner_follows_the_heavy_rows(learner):
    coords, X, _ = data.base(400)
    is_heavy = np.arange(400) % 2 == 0
    fit = fit_learner(
        coords, X, 10.0 * is_heavy + X[:, 0], weights=1 + 999 * is_heavy, learner=learner, bandwidth=400, trees=20
    )
    assert predict(fit, coords, X).mean.mean() > 9


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_survey_weights_neither_overfit_nor_invent_effects(family):
    marked, bandwidths = 0, []
    for seed in range(10):
        coords, X, _ = data.base(400, seed)
        y = X[:, 0] + np.random.default_rng(seed + 50).logistic(size=400)
        y, weights = y if family == "gaussian" else 1.0 * (y > 0), data.case_weights(400, seed) ** 1.5
        fit = fit_gwr(coords, X, y, family=family, weights=weights)
        marked, bandwidths = marked + (fit.p_values[:, 2] < 0.05).any(), [*bandwidths, fit.bandwidth]
    assert marked <= 2
    assert np.median(bandwidths) > 250


@pytest.mark.parametrize(
    ("model", "options"), [(fit_global, {}), (fit_gwr, {}), (fit_mgwr, {}), (fit_learner, LINEAR_LEARNER)]
)
def test_logarithms_equal_those_taken_by_hand_and_come_back(model, options):
    coords, X, y = data.base()
    raw = np.column_stack([np.exp(X[:, 0]), X[:, 1]])
    ours, by_hand = model(coords, raw, np.exp(y), log_y=True, log_terms=[0], **options), model(coords, X, y, **options)
    fields, expected = ours.to_dict(), by_hand.to_dict()
    for name in {"C_x1", "SE_x1", "STD_RESID", "LOCAL_R2"} & expected.keys():
        assert_allclose(fields[name], expected[name], atol=1e-6)
    assert_allclose(fields["PREDICTED"], np.exp(expected["PREDICTED"]), rtol=1e-6)
    assert_allclose(fields["RESIDUAL"], np.exp(y) - fields["PREDICTED"])
    assert "medians" in str(ours)
    raw[0, 0] = 0
    new, expected = predict(ours, coords + 50, raw), predict(by_hand, coords + 50, X)
    for name in ("mean", "low", "high"):
        assert_allclose(np.log(getattr(new, name))[1:], getattr(expected, name)[1:], atol=1e-6)
    assert new.to_dict()["STATUS"][0] == "x1 is not above zero"
    assert_allclose(np.log(validate(ours, folds=2).predicted), validate(by_hand, folds=2).predicted, atol=1e-6)
    with pytest.raises(GwrError, match=r"x1 has no logarithm in 1 feature \(0\)"):
        model(coords, raw, np.exp(y), log_terms=[0], **options)


@pytest.mark.parametrize("model", [fit_global, fit_gwr])
def test_logarithms_are_suggested_only_where_they_help(model):
    coords, X, y = data.base(400)
    skewed = np.exp(X)
    assert "y, x1, x2 are positive and skewed" in str(model(coords, skewed, np.exp(y / 3)))
    assert "and skewed" not in str(model(coords, skewed, np.exp(y / 3), log_y=True, log_terms=[0, 1]))
    assert "and skewed" not in str(model(coords, X + 10, y + 100))
    assert "and skewed" not in str(model(coords, skewed, y + 50 + 5 * skewed.sum(1)))


@pytest.mark.parametrize("form", [list, lambda days: np.array(days, "M8[D]"), lambda days: [str(day) for day in days]])
def test_a_date_is_a_field_in_years(form):
    coords, X, y = data.base()
    days = np.random.default_rng(1).integers(1500, size=200)
    days[0], y = 0, y + 2 * days / 365.25
    dates = [date(2020, 3, 1) + timedelta(int(day)) for day in days]
    fit = fit_gwr(coords, {"x1": X[:, 0], "sold": form(dates)}, y, global_terms=["sold"])
    by_hand = fit_gwr(coords, np.column_stack([X[:, 0], days / 365.25]), y, global_terms=[1])
    assert_allclose(fit.coefficients, by_hand.coefficients)
    assert "sold is a date, which counts in years from 2020-03-01" in str(fit)
    later = predict(fit, coords[:1], {"x1": [0], "sold": form([date(2024, 3, 1)])})
    assert_allclose(later.mean, predict(by_hand, coords[:1], [[0, 4]]).mean)
    with pytest.raises(GwrError, match="sold is a date"):
        predict(fit, coords[:1], {"x1": [0], "sold": [2024]})


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr])
@pytest.mark.parametrize("kind", ["mean", "rate", "prevalence"])
def test_without_fields_a_model_is_the_kernels_average(model, kind):
    coords, _, cases, trials = data.prevalence()
    options = {
        "mean": {},
        "rate": {"family": "poisson", "exposure": trials, "dispersion": "poisson"},
        "prevalence": {"family": "binomial", "trials": trials, "dispersion": "poisson"},
    }[kind]
    fit = model(coords, None, cases, **options, **{"bandwidth": 60} if model is fit_gwr else {"bandwidths": [60]})
    weights, fields = np.array([oracle.weights(coords, place, 60) for place in coords]), fit.to_dict()
    expected = weights @ cases / (weights @ (np.ones(300) if kind == "mean" else trials))
    assert_allclose(fields["SMOOTH"], expected, rtol=1e-6 if model is fit_gwr or kind == "mean" else 0.02)
    assert ((fields["SMOOTH_LO"] < fields["SMOOTH"]) & (fields["SMOOTH"] < fields["SMOOTH_HI"])).all()
    new = predict(fit, coords, exposure=np.ones(300) if kind == "rate" else None)
    assert_allclose(new.mean, fields["SMOOTH"], rtol=1e-5)
    assert np.isfinite(validate(fit).scores["RMSE"])


@pytest.mark.parametrize(("family", "keyword"), [("binomial", "trials"), ("poisson", "exposure")])
def test_where_there_are_no_cases_the_interval_stays_near_zero(family, keyword):
    coords, random = data.base(300)[0], np.random.default_rng(1)
    trials = random.integers(5, 40, 300)
    cases = random.binomial(trials, 0.2 * (coords[:, 0] > 5000))
    fields = fit_gwr(coords, None, cases, family=family, **{keyword: trials}).to_dict()
    assert fields["SMOOTH_HI"][coords[:, 0] < 2500].max() < 0.2
    assert np.median(fields["SMOOTH_HI"][coords[:, 0] > 7500]) < 0.6


def test_survey_weights_make_no_outliers():
    coords, X, _ = data.base(500)
    weights = data.case_weights(500) ** 1.5
    fit = fit_global(coords, X, X[:, 0] + np.random.default_rng(8).normal(size=500), weights=weights)
    assert "not normal" not in str(fit)
    assert np.abs(fit.to_dict()["STD_RESID"][weights > 3]).mean() < 1.1


def test_a_smoothed_prevalences_interval_holds():
    coords, random = data.base(3000)[0], np.random.default_rng(0)
    truth, trials = 0.1 + 0.1 * coords[:, 0] / 10_000, random.integers(5, 60, 3000)
    cases = random.binomial(trials, random.beta(truth * 19, (1 - truth) * 19))
    fields = fit_gwr(coords, None, cases, family="binomial", trials=trials, bandwidth=100).to_dict()
    assert 0.92 < np.mean((fields["SMOOTH_LO"] < truth) & (truth < fields["SMOOTH_HI"])) < 0.995
    assert_allclose(fit_global(coords, None, truth).fitted, truth.mean())
    assert "smoothed without any" in str(fit_global(coords, [], truth))
    with pytest.raises(GwrError, match="A learner needs an explanatory field"):
        fit_learner(coords, None, truth)
