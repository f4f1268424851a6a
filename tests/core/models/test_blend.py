"""The blend, and learners of more than two classes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingRegressor

from gwr_toolbox.core import Canceled, GwrError, fit_gwr, fit_learner, load_model, predict, validate
from support import data

BLEND = {"learner": "blend", "trees": 30}


def rugged(n, seed=0):
    """A slope that varies, a curve, and a level with fine detail."""
    (coords, X, y), random = data.base(n, seed), np.random.default_rng(seed + 3)
    return coords, X, y + np.abs(X[:, 1]) * 2 + np.sin(coords / 500).prod(1) * 2 + random.normal(0, 0.1, n)


def test_it_beats_each_of_its_parts_and_its_intervals_hold():
    (coords, X, y), (places, new_X, new_y) = rugged(2000), rugged(2000, 1)
    fit = fit_learner(coords, X, y, learner="blend")
    found = predict(fit, places, new_X, y=new_y)
    booster = HistGradientBoostingRegressor().fit(np.hstack([X, coords]), y).predict(np.hstack([new_X, places]))
    for rival in (booster, predict(fit_gwr(coords, X, y), places, new_X).mean):
        assert found.scores["RMSE"] < 0.85 * np.sqrt(np.mean((rival - new_y) ** 2))
    assert 0.93 < np.mean((found.low < new_y) & (new_y < found.high)) < 0.985
    assert sum(fit.shares.values()) == pytest.approx(1)
    assert len(fit.analysis.parts_table()[1]) == 4


@pytest.mark.parametrize("depth", [1, 2, 15])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_noise_is_not_predicted_even_if_the_rows_of_a_site_share_it(depth, family):
    site, random = np.arange(900) // depth, np.random.default_rng(depth)
    coords, X, _ = data.base(900)
    y = random.normal(size=900)[site]
    y = y if family == "gaussian" else 1.0 * (y > 0)
    assert metrics.r2_score(y, fit_learner(coords[site], X, y, family=family, **BLEND).held_out) < 0.05


def test_a_rows_outcome_is_not_among_its_inputs():
    coords, X, y = data.base(300)
    coords[1:4] = coords[0]
    changed = y + 3 * (np.arange(300) < 4)
    one, other = (fit_learner(coords, X, each, bandwidth=60, **BLEND).core for each in (y, changed))
    parts = [fit.frame.restore(fit.parts.T)[:4, :2] for fit in (one, other)]
    assert_allclose(*parts, atol=1e-9)
    assert_allclose(one.held_out[:4], other.held_out[:4], atol=0.3)  # the shares and stages see every row


def test_a_binary_blend_gives_probabilities_and_importances():
    (coords, X, y), (places, new_X, new_y) = data.binary(1000), data.binary(2000, 1)
    spare = np.random.default_rng(0).normal(size=(3000, 1))
    fit = fit_learner(coords, np.hstack([X, spare[:1000]]), y, family="binomial", **BLEND)
    found = predict(fit, places, np.hstack([new_X, spare[1000:]]), y=new_y)
    assert 0 < found.mean.min() < found.mean.max() < 1
    assert found.scores["AUC"] > 0.66
    assert_allclose(fit.importance.sum(1), 1)
    assert fit.importance[:, 2].mean() < 0.15
    assert (
        fit.importance[coords[:, 0] > 8000, 0].mean() > 1.3 * fit.importance[abs(coords[:, 0] - 2500) < 1000, 0].mean()
    )


@pytest.mark.parametrize("as_time", [False, True])
def test_it_carries_a_trend_beyond_the_data(as_time):
    (coords, X, y), days = data.base(800), np.random.default_rng(1).integers(2000, size=800)
    price, dates, known = np.exp(y / 4 + days / 2000), np.datetime64("2020-01-01") + days, days < 1400

    def given(rows):
        if as_time:
            return {"X": X[rows], "times": dates[rows]}
        return {"X": {"a": X[rows, 0], "b": X[rows, 1], "sold": dates[rows]}}

    fit = fit_learner(coords[known], y=price[known], **given(known), **BLEND, time_scale=0.5 if as_time else None)
    found = predict(fit, coords[~known], y=price[~known], **given(~known))
    assert found.scores["MEDIAN_RATIO"] == pytest.approx(1, abs=0.05)


def test_it_is_the_same_saved_pickled_or_shuffled(tmp_path):
    coords, X, y = data.base(200)
    columns = {"a": X[:, 0], "twin": 2 * X[:, 0], "b": np.exp(X[:, 1]), "kind": np.resize(["u", "v", "w"], 200)}
    weights, order = data.case_weights(200), np.random.default_rng(0).permutation(200)
    fit = fit_learner(coords, columns, np.exp(y / 2), weights=weights, **BLEND)
    fit.save(tmp_path / "m.gwr")
    shuffled = {name: values[order] for name, values in columns.items()}
    others = load_model(tmp_path / "m.gwr"), pickle.loads(pickle.dumps(fit))
    others += (fit_learner(coords[order], shuffled, np.exp(y / 2)[order], weights=weights[order], **BLEND),)
    for other in others:
        assert_array_equal(predict(other, coords + 9, columns).mean, predict(fit, coords + 9, columns).mean)
    assert validate(fit, by="sites", folds=2).scores["R2"] > 0.3


def test_it_can_be_canceled_and_names_what_it_cannot_do():
    coords, X, y = data.base(200)
    with pytest.raises(Canceled):
        fit_learner(coords, X, y, progress=lambda done: done > 0.4, **BLEND)
    with pytest.raises(GwrError, match="at least 25 different spots"):
        fit_learner(coords[np.arange(200) // 20], X, y, **BLEND)
    with pytest.raises(GwrError, match="differs in too few places"):
        fit_learner(coords, X, 1.0 * (np.arange(200) == 0), family="binomial", **BLEND)
    with pytest.raises(GwrError, match="has 3 classes, and the blend"):
        fit_learner(coords, X, np.arange(200) % 3, family="binomial", **BLEND)


@pytest.mark.parametrize("learner", ["forest", "boosting", "linear"])
def test_classes_get_a_probability_each(learner, tmp_path):
    (coords, X, y), (places, new_X, new_y) = data.land_use(400), data.land_use(300, 1)
    fit = fit_learner(coords, X, y, family="binomial", learner=learner, trees=15, bandwidth=150, group_size=30)
    fit.save(tmp_path / "m.gwr")
    found = predict(load_model(tmp_path / "m.gwr"), places, new_X, y=new_y)
    assert fit.classes == ("crops", "forest", "town", "water")
    assert_allclose(found.mean, predict(fit, places, new_X).mean)
    for fields in (fit.to_dict(), found.to_dict()):
        chances = np.column_stack([fields[f"PROB_{name}"] for name in fit.classes])
        assert_allclose(chances.sum(1), 1)
        assert_array_equal(fields["PREDICTED"], np.array(fit.classes)[chances.argmax(1)])
    assert found.scores["ACCURACY"] == pytest.approx(metrics.accuracy_score(new_y, fields["PREDICTED"]))
    assert found.scores["LOG_LOSS"] == pytest.approx(metrics.log_loss(new_y, found.mean * (1 - 4e-6) + 1e-6), rel=1e-3)
    assert found.scores["ACCURACY"] > 0.75
    assert found.mean[places[:, 0] > 8000, 3].max() < 0.2  # there is water only in the west
    assert validate(fit, by="sites", folds=2).scores["ACCURACY"] > 0.65


def test_classes_with_a_search_and_a_global_share_or_one_as_the_event():
    coords, X, y = data.land_use(300)
    options = {"family": "binomial", "learner": "linear"}
    assert np.mean(fit_learner(coords, X, y, global_weight=0.2, **options).to_dict()["PREDICTED"] == y) > 0.7
    assert fit_learner(coords, X, y, event="town", bandwidth=150, **options).held_out.shape == (300,)
    with pytest.raises(GwrError, match="needs 0 and 1, or two words"):
        fit_gwr(coords, X, y, family="binomial")


def test_it_knows_the_season_of_a_date_beyond_the_data():
    (coords, X, y), days = data.base(900), np.random.default_rng(1).integers(1280, size=900)
    y, known = y / 10 - np.cos(2 * np.pi * days / 365.25), days < 1100
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "sold": np.datetime64("2020-01-01") + days})
    fit = fit_learner(coords[known], frame[known], y[known], **BLEND)
    assert predict(fit, coords[~known], frame[~known], y=y[~known]).scores["R2"] > 0.8


def test_a_sites_other_years_are_not_among_its_inputs():
    (coords, X, _), site = data.base(500), np.arange(500) // 5
    y = np.random.default_rng(0).normal(size=100)[site]
    fit = fit_learner(coords[site], X, y, times=np.arange(500) % 5, time_scale=10, **BLEND)
    assert metrics.r2_score(y, fit.held_out) < 0.05
