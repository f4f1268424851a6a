"""Multiscale models and global terms."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from gwr_toolbox.core import GwrError, fit_gwr, fit_mgwr, predict
from gwr_toolbox.core.models.multiscale import inference, smoothers
from gwr_toolbox.core.results.significance import significance
from gwr_toolbox.core.support.task import Task
from support import data, oracle


def three_scales(n, family, seed=0):
    """One constant surface, one broad and one fine."""
    random = np.random.default_rng(seed)
    coords, X = random.random((n, 2)), random.normal(size=(n, 2))
    truth = np.column_stack([np.full(n, 0.5), coords.sum(1) - 1, np.sin(9 * coords[:, 0]) * np.cos(9 * coords[:, 1])])
    truth *= 2 if family == "binomial" else 0.8
    eta = (truth * oracle.with_intercept(X)).sum(1)
    if family == "gaussian":
        return coords, X, eta + random.normal(0, 0.5, n), truth
    return (
        coords,
        X,
        random.poisson(np.exp(eta)) if family == "poisson" else random.random(n) < 1 / (1 + np.exp(-eta)),
        truth,
    )


@pytest.mark.parametrize("global_terms", [(), (1,)])
def test_matches_the_oracle(global_terms):
    coords, X, y = data.base(150)
    X = X + [3, -7] + 0.4 * X[:, ::-1]
    bandwidths = [90, 30, np.inf if global_terms else 150]
    fit = fit_mgwr(
        coords, X, y, bandwidths=[b for b in bandwidths if b < np.inf], global_terms=global_terms, errors="classic"
    )
    C = oracle.multiscale_operator(coords, X, bandwidths)
    expected = oracle.summarize(C, oracle.with_intercept(X), y, by_trace=True)
    for name in ("coefficients", "standard_errors", "fitted", "influence", "aicc"):
        assert_allclose(getattr(fit, name), getattr(expected, name), atol=2e-5, err_msg=name)
    assert fit.core.term_traces[1] == pytest.approx(np.diag(C[:, 1]) @ (X[:, 0] - X[:, 0].mean()), rel=1e-5)
    assert "converged" in data.said(fit.notes)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_scales_come_out_in_order_and_beat_gwr(family):
    coords, X, y, truth = three_scales(900, family)
    fit, single = fit_mgwr(coords, X, y, family=family), fit_gwr(coords, X, y, family=family)
    assert fit.bandwidths[0] > fit.bandwidths[1] > fit.bandwidths[2]
    assert np.mean((fit.coefficients - truth) ** 2) < np.mean((single.coefficients - truth) ** 2)
    assert_allclose(predict(fit, coords, X).mean, fit.fitted, rtol=1e-6, atol=1e-9)
    assert (significance(fit.core, Task()).signs[:, 2] * truth[:, 2]).sum() > 10


def test_an_offset_changes_no_slope():
    coords, X, y = data.base()
    plain, moved = fit_mgwr(coords, X, y), fit_mgwr(coords, X + [100, 0], y)
    assert moved.bandwidths == plain.bandwidths
    assert_allclose(moved.coefficients[:, 1:], plain.coefficients[:, 1:], atol=1e-6)


def test_blanks_are_searched_and_the_count_is_checked():
    assert fit_mgwr(*data.base(), bandwidths=[77, None, 150]).bandwidths[::2] == (77, 150)
    with pytest.raises(GwrError, match="needs 3, for Intercept, x1, x2"):
        fit_mgwr(*data.base(), bandwidths=[77, 150])


@pytest.mark.parametrize("kernel", ["bisquare", "gaussian"])
def test_randomized_inference_is_near_the_exact_one_and_says_how_near(monkeypatch, kernel):
    coords, X, y, _ = three_scales(1200, "gaussian")
    X = np.column_stack([X, X[:, 0] + np.random.default_rng(3).normal(size=1200)])
    options = {
        "bandwidths": [1100, 300, 40] if kernel == "bisquare" else [400, 50, 8],
        "global_terms": [2],
        "kernel": kernel,
    }
    exact = fit_mgwr(coords, X, y, **options)
    monkeypatch.setattr(inference, "EXACT_ROWS", 100)
    monkeypatch.setattr(smoothers, "EXACT_ROWS", 100)
    probed = fit_mgwr(coords, X, y, **options)
    error = np.abs(probed.standard_errors / exact.standard_errors - 1)[:, :3].mean()
    assert_allclose(probed.coefficients, exact.coefficients, atol=1e-5)
    assert error < 0.04
    assert probed.summary.trace == pytest.approx(exact.summary.trace, rel=0.02)
    assert probed.notes[0].values["typical"] == pytest.approx(error, abs=0.015)


def test_overdispersed_counts_and_missing_events():
    coords, X, y, population = data.counts(300, gamma=True)
    assert 0.3 < fit_mgwr(coords, X, y, family="poisson", exposure=population).family.overdispersion < 0.7
    coords, X, y = data.binary(400)
    y[coords[:, 0] < 5000] = 0
    fit = fit_mgwr(coords, X, y, family="binomial")
    assert np.abs(fit.coefficients).max() < 30
    assert data.flagged(fit.flags, "penalized").any()
    assert "converged" in data.said(fit.notes)


@pytest.mark.parametrize("window", [{"bandwidth": 50}, {"bandwidth": 1500, "adaptive": False, "kernel": "gaussian"}])
def test_global_terms_match_the_oracle(window):
    coords, X, y = data.base()
    X = np.column_stack([X + 2, coords[:, 0] > 5000])
    fit, design = fit_gwr(coords, X, y, global_terms=[1, 2], **window, errors="classic"), oracle.with_intercept(X)
    expected = oracle.summarize(oracle.mixed_operator(coords, X[:, :1], X[:, 1:], coords, **window), design, y)
    for name in ("coefficients", "standard_errors", "fitted", "influence", "aicc"):
        assert_allclose(getattr(fit, name), getattr(expected, name), atol=1e-8, err_msg=name)
    rows = np.einsum(
        "ij,ijk->ik", design[:9], oracle.mixed_operator(coords, X[:, :1], X[:, 1:], coords[:9] + 200, **window)
    )
    found = predict(fit, coords[:9] + 200, X[:9])
    assert_allclose(found.mean, rows @ y)
    assert_allclose(found.standard_error**2, expected.sigma2 * (1 + (rows**2).sum(1)))


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("criterion", ["aicc", "cv"])
def test_the_search_allows_for_global_terms(family, criterion):
    fit = fit_gwr(
        *(data.base(400) if family == "gaussian" else data.binary(400)),
        family=family,
        global_terms=[1],
        criterion=criterion,
    )
    best = min(getattr(score, criterion) for score in fit.core.trail)
    assert best == pytest.approx(getattr(fit.summary, criterion), abs=0.5 if criterion == "aicc" else 0.01)
    assert np.ptp(fit.coefficients[:, 2]) == 0


def test_global_terms_with_equal_weights_give_the_glm():
    coords, X, y = data.binary()
    fit = fit_gwr(coords, X, y, family="binomial", global_terms=[0], kernel="boxcar", bandwidth=300, errors="classic")
    glm = sm.GLM(y, oracle.with_intercept(X), sm.families.Binomial()).fit(tol=1e-13)
    assert_allclose(fit.coefficients[0], glm.params, atol=1e-6)
    assert_allclose(fit.standard_errors[0], glm.bse, rtol=1e-5)


def test_a_global_term_that_the_local_ones_absorb_is_flagged():
    coords, X, y = data.base()
    coords[100:] += 1e6
    fit = fit_gwr(coords, np.column_stack([X, np.arange(200) >= 100]), y, global_terms=[2], bandwidth=50)
    assert np.isnan(fit.coefficients[:, 3]).all()
    assert np.isfinite(fit.coefficients[:, 1:3]).all()
    assert "absorb x3" in data.said(fit.warnings)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_standard_errors_are_the_spread_of_the_estimates(family):
    """About their own mean, since smoothing also biases them."""
    coords, X, _, truth = three_scales(300, family)
    eta, random = 0.5 * (truth * oracle.with_intercept(X)).sum(1), np.random.default_rng(1)
    draws = {
        "gaussian": lambda: eta + random.normal(size=300),
        "binomial": lambda: 1.0 * (random.random(300) < 1 / (1 + np.exp(-eta))),
        "poisson": lambda: 1.0 * random.poisson(np.exp(eta)),
    }
    options = {"bandwidths": [200, 120, 90], **({"dispersion": "poisson"} if family == "poisson" else {})}
    fits = [fit_mgwr(coords, X, draws[family](), family=family, **options) for _ in range(30)]
    estimates, errors = np.array([(fit.coefficients, fit.standard_errors) for fit in fits]).swapaxes(0, 1)
    assert 0.93 < np.mean(np.abs(estimates - estimates.mean(0)) < 2 * errors) < 0.98
