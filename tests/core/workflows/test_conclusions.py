"""What varies, what is curved, what overfits, and what a user is warned of."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_learner, fit_mgwr, load_model, predict, validate
from support import data, oracle


def curved(seed=0, n=600):
    """x1 rises going east, and its effect is the same parabola everywhere."""
    coords, X, _ = data.base(n, seed)
    X[:, 0] += coords[:, 0] / 2000 - 2.5
    return coords, X, X[:, 0] ** 2 + X[:, 1] + np.random.default_rng(seed + 99).normal(size=n)


def overfitting(n=1200):
    (coords, X, _), random = data.base(n), np.random.default_rng(1)
    X[:, 1] = np.where(random.random(n) < 0.9, 0, np.minimum(1, np.exp(random.normal(0, 3, n))))
    return coords, X, np.sin(coords / 400).prod(1) + 0.3 * X[:, 0] + random.normal(0, 0.4, n)


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr])
def test_only_the_slope_that_varies_is_named(model):
    fits = [model(*data.base(seed=seed)) for seed in range(6)]
    assert [fit.varying_fields for fit in fits] == [["x1"]] * 6
    assert sum(bool(fit.curved_fields) for fit in fits) <= 1
    assert str(fits[0]).splitlines()[1] == "The effect of x1 varies from place to place."


def test_a_broad_trend_is_found_when_the_intercept_needs_narrow_windows():
    coords, X, _ = data.base(2000)
    y = 3 * np.sin(coords / 500).prod(1) + coords[:, 0] / 10_000 * X[:, 0] + np.random.default_rng(1).normal(size=2000)
    fit = fit_gwr(coords, X, y)
    assert fit.bandwidth < 50
    assert fit.varying_fields == ["x1"]


def test_heavy_tailed_counts_are_not_said_to_vary():
    said = 0
    for seed in range(5):
        (coords, X, _), random = data.base(500, seed), np.random.default_rng(seed + 99)
        fit = fit_gwr(
            coords, X, random.poisson(np.exp(1 + 0.3 * X[:, 0] + random.normal(0, 1.5, 500))), family="poisson"
        )
        said += len(fit.varying_fields) + (fit.p_values[:, 2] < 0.05).any()
    assert said <= 1


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr, fit_global])
def test_a_curve_is_named_and_can_be_fitted(model, tmp_path):
    coords, X, y = curved()
    straight, fit = model(coords, X, y), model(coords, X, y, curved_terms=["x1"])
    assert (straight.curved_fields, straight.varying_fields) == (["x1"], [])
    assert "CURVED_FIELDS" in str(straight)
    assert (fit.curved_fields, fit.varying_fields) == ([], [])
    assert fit.summary.sigma2 < 1.2
    new = np.column_stack([np.linspace(-3, 3, 7), np.zeros(7)])
    found = predict(fit, coords[:7], new).mean
    assert_allclose(found, new[:, 0] ** 2, atol=0.6)
    fit.save(tmp_path / "m.gwr")
    assert_allclose(predict(load_model(tmp_path / "m.gwr"), coords[:7], new).mean, found, atol=1e-4)


def test_a_curve_goes_on_straight_and_needs_three_values():
    coords, X, y = curved()
    far = predict(fit_global(coords, X, y, curved_terms=[0]), coords[:3], [[10, 0], [20, 0], [30, 0]]).mean
    assert np.diff(far, 2) == pytest.approx(0, abs=1e-6)
    with pytest.raises(GwrError, match="x2 cannot have a curve"):
        fit_gwr(coords, np.column_stack([X[:, 0], X[:, 1] > 0]), y, curved_terms=[1])


def test_shrinkage_steps_in_only_when_the_fit_overfits(tmp_path):
    fit, plain = fit_gwr(*overfitting()), fit_gwr(*overfitting(), shrinkage="never")
    assert plain.ridge == 0 < fit.ridge
    assert fit.summary.cv < 0.8 * min(plain.summary.cv, fit.global_summary.cv)
    assert "Shrinkage" in data.said(fit.notes)
    fit.save(tmp_path / "m.gwr")
    assert_allclose(load_model(tmp_path / "m.gwr").coefficients, fit.coefficients)
    assert fit_gwr(*data.georgia()).ridge == fit_mgwr(*data.georgia()).ridge == 0


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_a_shrunk_window_balances_its_score_against_the_ridge(family):
    coords, X, y = {"gaussian": data.base(), "binomial": data.binary(200), "poisson": data.counts()[:3]}[family]
    fit = fit_gwr(coords, X, y, family=family, bandwidth=40, shrinkage="always").core
    assert fit.bandwidth == 40
    design, beta, overall = oracle.with_intercept(X), fit.coefficients[7], fit.surfaces.shared.problem
    score = design.T @ (oracle.weights(coords, coords[7], 40) * fit.family.score(y, fit.family.mean(design @ beta)))
    scales = np.array([term.scale for term in fit.frame.terms.items])
    assert overall.shrinkage[0] == 0 < overall.shrinkage[1]
    assert_allclose(score, overall.shrinkage * scales**2 * (beta - overall.start / scales), atol=1e-3)


def test_a_multiscale_model_can_be_shrunk_too():
    given = {"bandwidths": [30, 12, 12]}
    plain, fit = fit_mgwr(*overfitting(400), **given), fit_mgwr(*overfitting(400), **given, shrinkage="always")
    assert fit.summary.cv < plain.summary.cv
    assert fit.coefficients[:, 1].std() < plain.coefficients[:, 1].std() / 2


def test_leave_one_out_r2_is_that_of_refits():
    coords, X, y = data.georgia()
    design = oracle.with_intercept(X)
    errors = [y[i] - design[i] @ np.linalg.lstsq(np.delete(design, i, 0), np.delete(y, i), None)[0] for i in range(159)]
    assert fit_global(coords, X, y).summary.predicted == pytest.approx(1 - np.mean(np.square(errors)) / y.var())


def test_the_verdict_weighs_aicc_and_the_leave_one_out_error():
    coords, X, y = data.base()
    assert "clearly better" in str(fit_gwr(coords, X, y))
    assert "in doubt" in str(fit_gwr(*data.georgia()))
    assert "honest report" in str(fit_gwr(coords, X, y - data.slope(coords) * X[:, 0], bandwidth=150))


def test_warnings_are_rare_and_name_their_fields():
    coords, X, y = data.base(600)
    assert not fit_gwr(coords, X + 1000, y).analysis.warnings
    twins = np.column_stack([X, X[:, 1] + np.random.default_rng(1).normal(0, 0.1, 600)])
    assert "x2 (100%), x3 (100%)" in data.said(fit_gwr(coords, twins, y).analysis.warnings)
    assert "30 features miss the model" in data.said(fit_gwr(coords, X, y + 80 * (np.arange(600) < 30)).warnings)


def test_a_multiscale_term_is_judged_in_its_own_window():
    coords, X, y = data.base(400)
    X = X / 20 + coords[:, :1] / 2000 * [1, 0] + np.sin(coords[:, :1] / 900) * [0, 1]
    fields = fit_mgwr(coords, X, y, bandwidths=[12, 400, 400]).to_dict()
    assert fields["VIF_x1"].max() < 3


def test_the_global_rival_is_the_one_that_global_regression_fits():
    coords, X, _ = data.base()
    y = np.random.default_rng(1).poisson(np.exp(2 + coords[:, 0] / 10_000))
    local, overall = fit_gwr(coords, X, y, family="poisson"), fit_global(coords, X, y, family="poisson")
    assert (local.family.name, overall.family.name) == ("poisson", "negative-binomial")
    assert_allclose(local.core.global_coefficients, overall.coefficients[0])
    assert local.global_summary.aicc + local.family.saturated(local.core.frame.response) == pytest.approx(overall.aicc)


@pytest.mark.parametrize("criterion", ["aicc", "aic", "bic", "cv"])
def test_the_interval_belongs_to_the_criterion(criterion):
    fit = fit_gwr(*data.georgia(), criterion=criterion, shrinkage="never")
    assert (fit.bandwidth_interval is None) == (criterion == "cv")
    assert criterion == "cv" or fit.bandwidth_interval[0] <= fit.bandwidth <= fit.bandwidth_interval[1]


def test_a_multiscale_floor_suits_a_smoother_of_one_term():
    coords, X, _ = data.base(500)
    y = 3 * np.sin(coords / 400).prod(1) + np.random.default_rng(1).normal(0, 0.2, 500)
    assert fit_mgwr(coords, np.column_stack([X, X**2, X**3]), y).bandwidths[0] < 12


def test_a_trend_is_carried_past_the_period_of_the_data():
    coords, X, y = data.base(1500)
    times = np.random.default_rng(1).random(1500) * 10
    y, early = y + 0.3 * times, times < 7
    fit = fit_gwr(coords[early], X[early], y[early], times=times[early], time_scale=300)
    found = predict(fit, coords[~early], X[~early], times=times[~early])
    assert abs((found.mean - y[~early]).mean()) < 0.15
    assert data.flagged(found.flags, "outside the period").all()
    X = np.column_stack([X, times])
    found = predict(fit_gwr(coords[early], X[early], y[early], global_terms=[2]), coords[~early], X[~early])
    assert "x3" not in data.said(reason for reason, _ in found.flags)


def test_given_bandwidths_survive_a_fold_that_lacks_a_field():
    coords, X, y = data.base()
    X = np.column_stack([np.arange(200) == coords.sum(1).argmin(), X])
    assert np.isfinite(validate(fit_mgwr(coords, X, y, bandwidths=[100, 200, 60, 200])).predicted).all()


def test_a_learner_with_times_ignores_the_order_of_rows_and_takes_collinear_fields():
    _, X, y = data.base(400)
    grid, order = (
        np.indices((10, 10, 4)).reshape(3, -1).T * [100.1, 100.1, 0.7],
        np.random.default_rng(1).permutation(400),
    )
    X, options = np.column_stack([X, 2 * X[:, 0]]), {"learner": "linear", "bandwidth": 60}
    first, second = (fit_learner(grid[r, :2], X[r], y[r], times=grid[r, 2], **options) for r in (slice(None), order))
    assert_array_equal(first.held_out[order], second.held_out)
