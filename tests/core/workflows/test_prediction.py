"""Prediction, validation and saved models."""

import io
import json
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_mgwr, load_model, predict, validate
from gwr_toolbox.core.data.settings import Settings
from gwr_toolbox.core.families import FAMILIES
from gwr_toolbox.core.workflows.validation import assign_folds
from support import data, oracle


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("window", [{"bandwidth": 50}, {"bandwidth": 3500, "adaptive": False}])
def test_matches_the_oracle_at_more_places_than_rows(kernel, window):
    (coords, X, y), (places, new, _) = data.base(120), data.base(300, seed=1)
    fit = fit_gwr(coords, X, y, kernel=kernel, **window, errors="classic")
    C = oracle.operators(coords, oracle.with_intercept(X), places, kernel=kernel, **window)
    rows, found = np.einsum("ij,ijk->ik", oracle.with_intercept(new), C), predict(fit, places, new)
    assert_allclose(found.coefficients, C @ y, atol=1e-8)
    assert_allclose(found.mean, rows @ y, atol=1e-8)
    assert_allclose(found.standard_error, np.sqrt(fit.summary.sigma2 * (1 + (rows**2).sum(1))))
    assert_array_equal(predict(fit, places, new).mean, found.mean)
    assert_allclose(predict(fit, coords, X).mean, fit.fitted, atol=1e-10)


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr])
def test_intervals_cover(model):
    places, X, y = data.base(3000, seed=1)
    found = predict(model(*data.base(600)), places, X)
    assert 0.91 < np.mean((found.low < y) & (y < found.high)) < 0.98


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr, fit_global])
def test_far_places_are_flagged_but_keep_their_values(model):
    places, X, _ = data.base(500, seed=1)
    places[0] = 1e6
    found = predict(model(*data.base()), places, X)
    assert np.flatnonzero(data.flagged(found.flags, "beyond the reach")).tolist() == [0]
    assert np.isfinite(found.mean).all()


@pytest.mark.parametrize("model", [fit_gwr, fit_mgwr])
def test_an_empty_window_gives_no_value_and_a_reason(model):
    found = predict(model(*data.base(), adaptive=False), [[1e6, 1e6], [5000, 5000]], [[0, 0], [0, 0]])
    assert np.isnan(found.mean).tolist() == data.flagged(found.flags, "no features within").tolist() == [True, False]


def test_values_outside_the_local_range_are_flagged():
    (coords, X, y), (places, new, _) = data.base(), data.base(400, seed=1)
    found = predict(fit_gwr(coords, X, y, bandwidth=30), places, new)
    near = np.argsort(np.linalg.norm(places[:, None] - coords, axis=2), axis=1)[:, :30]
    assert_array_equal(
        data.flagged(found.flags, "x2 is outside"), (new[:, 1] < X[near, 1].min(1)) | (new[:, 1] > X[near, 1].max(1))
    )


def test_places_beside_a_deep_stack_get_a_value():
    coords, X, y = data.base()
    coords[:60] = coords[0]
    assert np.isfinite(predict(fit_gwr(coords, X, y, bandwidth=30), coords[:5] + 3, X[:5]).mean).all()


def test_scores_match_scikit_learn():
    y, chance = data.binary()[2], np.random.default_rng(0).integers(1, 10, 300) / 10
    weights = data.case_weights(300)
    ours = FAMILIES["binomial"].accuracy(y, chance, weights)
    assert ours["AUC"] == pytest.approx(metrics.roc_auc_score(y, chance, sample_weight=weights))
    assert ours["LOG_LOSS"] == pytest.approx(metrics.log_loss(y, chance, sample_weight=weights))
    assert FAMILIES["poisson"].accuracy(y, chance, weights)["DEVIANCE"] == pytest.approx(
        weights.sum() * metrics.mean_poisson_deviance(y, chance, sample_weight=weights)
    )
    assert FAMILIES["gaussian"].accuracy(y, chance, weights)["R2"] == pytest.approx(
        metrics.r2_score(y, chance, sample_weight=weights)
    )


def test_validation_refits_and_searches_inside_each_fold():
    coords, X, y = data.base(300)
    found = validate(fit_gwr(coords, X, y)).core
    test = found.folds == 2
    for model, ours in ((fit_gwr, found.predicted), (fit_global, found.global_predicted)):
        assert_allclose(ours[test], predict(model(coords[~test], X[~test], y[~test]), coords[test], X[test]).mean)
    assert len(set(found.bandwidths)) > 1
    assert found.scores["RMSE"] < found.global_scores["RMSE"]


def test_folds_keep_sites_whole_and_blocks_together():
    coords, X, y = data.base(800)
    sample = fit_global(np.repeat(coords[:200], 4, axis=0), X, y).study.sample
    gaps = {}
    for by in ("blocks", "sites", "rows"):
        folds = assign_folds(sample, by, 5, 0)
        assert (np.ptp(folds.reshape(200, 4), axis=1) == 0).all() == (by != "rows")
        assert np.bincount(folds).min() > 120
        gaps[by] = np.linalg.norm(sample.coords[folds == 0, None] - sample.coords[folds != 0], axis=2).min(1).mean()
    assert gaps["blocks"] > 1.4 * gaps["sites"] > gaps["rows"]


@pytest.fixture
def saved(tmp_path):
    coords, X, y, population = data.counts(gamma=True)
    fit = fit_gwr(coords, X, y, exposure=population, family="poisson", names=["é", "人"])
    fit.save(tmp_path / "model.gwr")
    return tmp_path / "model.gwr", fit


def test_a_saved_model_gives_the_same_fit(saved):
    path, fit = saved
    model = load_model(path)
    assert_allclose(model.fitted, fit.fitted, rtol=1e-6)
    assert (model.recipe.settings, model.names[1:]) == (Settings(family="poisson"), ["é", "人"])
    assert [each.name for each in path.parent.iterdir()] == ["model.gwr"]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:500] + b"xxxx" + b[504:], lambda b: b"a,b\n1,2"]
)
def test_a_damaged_file_gets_a_clear_error(saved, damage):
    saved[0].write_bytes(damage(saved[0].read_bytes()))
    with pytest.raises(GwrError, match="is damaged"):
        load_model(saved[0])


def test_a_newer_file_asks_for_an_update(tmp_path):
    header = io.BytesIO()
    np.save(header, np.frombuffer(json.dumps({"format": "gwr-toolbox-model", "version": 99}).encode(), np.uint8))
    with zipfile.ZipFile(tmp_path / "new.gwr", "w") as archive:
        archive.writestr("header.npy", header.getvalue())
    with pytest.raises(GwrError, match="newer GWR Toolbox"):
        load_model(tmp_path / "new.gwr")


def test_validation_does_without_a_field_that_lies_wholly_in_one_fold():
    coords, X, y = data.base()
    corner = np.arange(200) == coords.sum(1).argmin()
    found = validate(fit_gwr(coords, np.column_stack([X, corner]), y, global_terms=[2])).core
    assert np.isfinite(found.predicted).all()
    assert_array_equal(data.flagged(found.flags, "unseen level of x3"), corner)


def test_places_midway_between_stacks_get_a_value():
    grid = np.indices((6, 6)).reshape(2, -1).T * 100.0
    fit = fit_gwr(np.repeat(grid, 5, axis=0), *data.base(180)[1:], bandwidth=18)
    assert np.isfinite(predict(fit, grid + 50, 0 * grid).mean).all()
