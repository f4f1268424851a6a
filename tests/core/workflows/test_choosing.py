"""Selecting variables, comparing models, and the intervals of multiscale bandwidths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gwr_toolbox import core
from gwr_toolbox.core import GwrError, compare_models, fit_global, fit_gwr, fit_mgwr, predict, select_variables
from support import data


def candidates(n=800, seed=0):
    """`steady` is global, `wave` averages zero, and the others have no effect. Also the linear predictor."""
    coords, random = data.base(n, seed)[0], np.random.default_rng(seed + 7)
    X = dict(zip(["idle", "steady", "wave", "spare", "other"], random.normal(size=(5, n)), strict=True))
    X["echo"] = 0.7 * X["steady"] + 0.7 * X["spare"] + random.normal(0, 0.5, n)
    return coords, X, 0.6 * X["steady"] + np.cos(coords[:, 0] / 10_000 * 2 * np.pi) * X["wave"], random


@pytest.mark.parametrize("kind", ["gaussian", "binomial", "poisson", "gamma", "trials", "outliers", "weights"])
def test_it_finds_the_fields_and_which_vary(kind):
    coords, X, eta, random = candidates()
    noisy = eta + random.normal(size=800)
    y, options = {
        "gaussian": (noisy, {}),
        "binomial": (1.0 * (random.logistic(size=800) < 2 * eta), {"family": kind}),
        "poisson": (random.poisson(np.exp(1 + eta / 2)), {"family": kind}),
        "gamma": (random.gamma(3, np.exp(eta / 2)), {"family": kind}),
        "trials": (random.binomial(9, 1 / (1 + np.exp(-eta))), {"family": "binomial", "trials": np.full(800, 9)}),
        "outliers": (noisy + 50 * (random.random(800) < 0.05), {"resist_outliers": True}),
        "weights": (noisy, {"weights": data.case_weights(800)}),
    }[kind]
    found = select_variables(coords, X, y, **options)
    assert (found.selected, found.global_terms) == (["steady", "wave"], ["steady"])


def test_the_table_has_real_fits_and_the_order_of_the_candidates_does_not_matter():
    coords, X, eta, random = candidates()
    y = eta + random.normal(size=800)
    found, turned = (select_variables(coords, each, y) for each in (X, dict(reversed(X.items()))))
    tried = found.to_frame()
    (chosen,) = tried[tried.KIND == "chosen"].itertuples()
    fit = fit_gwr(coords, {name: X[name] for name in found.selected}, y, global_terms=found.global_terms)
    assert (chosen.AICC, chosen.BANDWIDTH) == pytest.approx((fit.aicc, fit.bandwidth))
    assert (tried.KIND == "rival").sum() >= 3
    assert turned.selected == found.selected[::-1]
    assert "Significance after selection is optimistic" in str(found)


def test_twins_are_kept_apart_and_required_fields_stay():
    coords, X, eta, random = candidates()
    X = {"blurred": X["steady"] + random.normal(0, 0.25, 800), **X, "copy": 3 * X["wave"]}
    y = 3 * eta + random.normal(size=800)
    found = select_variables(coords, X, y, required_terms=["idle"])
    assert found.selected == ["idle", "steady", "wave"]
    assert "blurred, copy nearly repeat what was chosen" in str(found)
    assert select_variables(coords, X, y, required_terms="blurred").selected == ["blurred", "wave"]
    with pytest.raises(GwrError, match="copy is a combination of wave"):
        select_variables(coords, X, y, required_terms=["wave", "copy"])


def test_pure_noise_gives_no_field_and_categories_go_whole():
    coords, X, _, random = candidates(400)
    X |= {name: random.choice(list("abcd"), 400) for name in ("kind", "sort")}
    noise = random.normal(size=400)
    assert select_variables(coords, X, noise).selected == []
    assert select_variables(coords, X, noise + (X["kind"] == "c")).global_terms == ["kind"]
    with pytest.raises(GwrError, match="from 1 to 40 candidate fields, not 41"):
        select_variables(coords, random.random((400, 41)), noise)


def test_panels_and_time():
    coords, X, y, site = data.panel(120)
    found = select_variables(coords, X, y, panel=site)
    assert found.selected == found.varying == ["x1"]
    coords, X, y, times, _ = data.changing_in_time(600)
    assert select_variables(coords, np.column_stack([X, X[::-1, 0]]), y, times=times).varying == ["x1", "x2"]


COORDS, X, Y = data.base(150)


def test_models_side_by_side(tmp_path):
    order = np.random.default_rng(0).permutation(150)
    fits = {"global": fit_global(COORDS, X, Y), "local": fit_gwr(COORDS[order], X[order], Y[order], bandwidth=50)}
    fits |= {"one": fit_mgwr(COORDS, X[:, :1], Y), "resistant": fit_gwr(COORDS, X, Y, resist_outliers=True)}
    fits["local"].save(tmp_path / "m.gwr")
    found = compare_models(fits | {"local": tmp_path / "m.gwr"})
    assert_allclose(list(found.aicc.values()), [*(fit.aicc for fit in list(fits.values())[:3]), np.nan])
    assert_allclose(list(found.moran.values()), [fit.moran[0] for fit in fits.values()])
    rest = [np.arange(150) != i for i in range(150)]
    errors = [
        Y[~k] - predict(fit_global(COORDS[k], X[k], Y[k], errors="classic"), COORDS[~k], X[~k]).mean for k in rest
    ]
    assert found.leave_one_out["global"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    table = found.to_frame()
    assert table.loc["x2", "one"] == "–"
    assert table.loc["Bandwidth of x1", "local"] == "50 neighbors"
    assert table.loc["x1", "global"].startswith(f"{fits['global'].coefficients[0, 1]:.2f}")


def test_logarithms_and_learners_compare_by_their_error_alone():
    price = np.exp(Y / 2)
    fits = [fit_gwr(COORDS, X, price, log_y=log) for log in (False, True)]
    found = compare_models([*fits, core.fit_learner(COORDS, X, price, learner="linear", bandwidth=60)])
    assert np.isnan(list(found.aicc.values())).all()
    assert 0.2 < found.leave_one_out["2"] / found.leave_one_out["1"] < 0.8
    assert "AICc is left out for 1, 2, 3" in str(found)


def test_a_poisson_and_a_negative_binomial_are_put_on_one_scale():
    import statsmodels.api as sm

    coords, X, y, people = data.counts(gamma=True)
    fits = [
        fit_global(coords, X, y, family="poisson", exposure=people, dispersion=each)
        for each in ("negative-binomial", "poisson")
    ]
    plain = sm.GLM(y, sm.add_constant(X), sm.families.Poisson(), exposure=people).fit()
    assert compare_models(fits).aicc["2"] == pytest.approx(plain.aic, abs=0.2)


def test_models_of_other_rows_are_refused():
    whole = fit_global(COORDS, X, Y)
    for other, words in (
        (fit_global(COORDS[1:], X[1:], Y[1:]), "150 and 149 features"),
        (fit_global(COORDS, X, Y + 1), "their values of y, differ"),
    ):
        with pytest.raises(GwrError, match=words):
            compare_models([whole, other])
    with pytest.raises(GwrError, match="at least two"):
        compare_models([whole])


def test_each_searched_multiscale_bandwidth_has_an_interval_and_a_wide_one_is_global():
    coords, X, eta, random = candidates(500)
    columns, y = {name: X[name] for name in ("steady", "wave")}, eta + random.normal(0, 0.5, 500)
    fit = fit_mgwr(coords, columns, y, bandwidths=[500, None, None])
    (low, high), bandwidth = fit.bandwidth_intervals["wave"], fit.bandwidths[2]
    assert fit.bandwidth_intervals.keys() == {"steady", "wave"}
    assert low < bandwidth < high < 150 < 450 < fit.bandwidth_intervals["steady"][1]
    for outside in (low * 0.7, high * 1.4):
        assert fit_mgwr(coords, columns, y, bandwidths=[*fit.bandwidths[:2], outside]).aicc > fit.aicc + 4
    assert "The bandwidth of steady spans the data" in str(fit_mgwr(coords, columns, y, bandwidths=[500, 499, 60]))


def test_a_comparison_keeps_contrasts_apart_and_calls_no_cut_table_global():
    columns = {"a": X[:, 0], "kind": np.resize(["u", "v", "w"], 150)}
    distances = np.linalg.norm(COORDS[:, None] - COORDS, axis=2)
    cut = {"distances": np.where(distances < 4500, distances, np.inf), "adaptive": False, "bandwidth": 3000}
    fits = [fit_gwr(COORDS, columns, Y, reference_levels={"kind": "u"}, bandwidth=149)]
    fits.append(fit_gwr(COORDS, columns, Y, reference_levels={"kind": "v"}, **cut))
    table = compare_models(fits).to_frame()
    assert table.loc["kind_w, against u", "2"] == table.loc["kind_w, against v", "1"] == "–"
    assert list(table.loc["Bandwidth"]) == ["149 neighbors (global)", "3,000 as a distance"]


def test_cases_compare_as_counts_whether_they_are_out_of_trials_or_an_exposure():
    coords, X, cases, trials = data.prevalence()
    fits = (
        fit_global(coords, X, cases, family="binomial", trials=trials),
        fit_global(coords, X, cases, family="poisson", exposure=trials),
    )
    assert_allclose(*compare_models(fits).leave_one_out.values(), rtol=0.05)


def test_a_required_field_that_blocks_a_better_one_is_named():
    zone = np.arange(150) % 6
    columns = {"tax": zone * 1.0, "zone": zone.astype(str).astype(object) + "z"}
    assert "kept out only because" in str(select_variables(COORDS, columns, Y + 9 * (zone % 2), required_terms="tax"))
