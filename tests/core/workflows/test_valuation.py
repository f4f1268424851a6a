"""The ratio study, the latest period, downscaling, and new places on a distance table."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_matrix
from scipy.spatial.distance import cdist

from gwr_toolbox.core import GwrError, downscale, fit_gwr, fit_learner, fit_mgwr, load_model, predict, validate
from support import data

COORDS, X, Y = data.base(300)
DATES = np.datetime64("2020-01-01") + np.random.default_rng(1).integers(1000, size=300)
SALES = {"a": X[:, 0], "b": X[:, 1], "sold": DATES}
PRICE = np.exp(10 + Y / 4 + DATES.astype(float) / 3000)


def test_the_ratio_study_follows_the_assessors_definitions():
    found = predict(fit_gwr(COORDS, SALES, PRICE, log_y=True), COORDS + 300, SALES | {"y": PRICE})
    ratios = found.mean / PRICE
    median = np.median(ratios)
    line = sm.OLS(ratios / median - 1, sm.add_constant(np.log2(PRICE / 2 + found.mean / median / 2))).fit()
    expected = median, 100 * np.abs(ratios - median).mean() / median, ratios.mean() / (found.mean.sum() / PRICE.sum())
    assert_allclose([found.scores[name] for name in ("MEDIAN_RATIO", "COD", "PRD", "PRB")], [*expected, line.params[1]])
    assert_allclose(found.to_dict()["RATIO"], ratios)


def test_only_places_with_an_outcome_are_scored_and_only_amounts_get_ratios():
    fit, some = fit_gwr(COORDS, X, Y), np.where(np.arange(300) < 100, Y, np.nan)
    found = predict(fit, COORDS, X, y=some)
    assert found.scores.keys() == {"RMSE", "MAE", "R2"}
    assert found.scores["MAE"] == pytest.approx(np.abs(fit.residuals[:100]).mean())
    assert np.isfinite(found.mean).all()
    assert not predict(fit, COORDS, X).scores
    assert not predict(fit, COORDS, X, y=some * np.nan).scores


@pytest.mark.parametrize("as_time", [False, True])
def test_the_latest_period_is_predicted_from_the_earlier_rows(as_time):
    def given(rows):
        columns = {name: values[rows] for name, values in SALES.items()}
        return {"times": columns.pop("sold"), "X": columns} if as_time else {"X": columns}

    options, late = {"log_y": True, "time_scale": 2.0 if as_time else None}, np.datetime64("2022-01-01") <= DATES
    fit = fit_gwr(COORDS, y=PRICE, **given(slice(None)), **options)
    found = validate(fit, by="latest", since="2022-01-01")
    expected = predict(
        fit_gwr(COORDS[~late], y=PRICE[~late], **given(~late), **options), COORDS[late], y=PRICE[late], **given(late)
    )
    assert_allclose(found.predicted[late], expected.mean)
    assert found.scores == pytest.approx(expected.scores)
    assert set(found.to_dict()["STATUS"][~late]) == {"before the latest period"}
    last = np.isfinite(validate(fit, by="latest", folds=4).predicted)
    assert last.sum() == pytest.approx(75, abs=2)
    assert DATES[last].min() > DATES[~last].max()

    at_once = predict(fit, COORDS, {"a": X[:, 0], "b": X[:, 1]}, prediction_time=DATES[5])
    assert at_once.mean[5] == pytest.approx(fit.fitted[5])
    with pytest.raises(GwrError, match="prediction_time must be a date"):
        predict(fit, COORDS, SALES, prediction_time=2024)


def test_a_model_without_time_has_no_latest_period():
    with pytest.raises(GwrError, match="no latest period"):
        validate(fit_gwr(COORDS, X, Y), by="latest")
    with pytest.raises(GwrError, match="no time field"):
        predict(fit_gwr(COORDS, X, Y), COORDS, X, prediction_time="2024-01-01")


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (fit_gwr, {"bandwidth": 80}),
        (fit_gwr, {"bandwidth": 3000, "adaptive": False, "global_terms": [1]}),
        (fit_mgwr, {"bandwidths": [100, 60, 100]}),
        (fit_learner, {"learner": "blend", "trees": 10, "bandwidth": 80}),
    ],
)
def test_a_table_of_straight_lines_predicts_and_validates_as_they_do(model, options, tmp_path):
    places, new_X, _ = data.base(50, 1)
    straight, by_table = model(COORDS, X, Y, **options), model(COORDS, X, Y, distances=cdist(COORDS, COORDS), **options)
    by_table.save(tmp_path / "m.gwr")
    expected = predict(straight, places, new_X)
    near = 0.05 if model is fit_learner else 1e-5  # a tree's split can turn on the last digit
    for fit in (by_table, load_model(tmp_path / "m.gwr")):
        found = predict(fit, places, new_X, distances=cdist(places, COORDS))
        assert_allclose([found.mean, found.low], [expected.mean, expected.low], atol=near)
    assert_allclose(validate(by_table, folds=2).predicted, validate(straight, folds=2).predicted, atol=near)


@pytest.mark.parametrize(("model", "options"), [(fit_gwr, {}), (fit_learner, {"learner": "linear", "bandwidth": 50})])
def test_a_river_keeps_new_places_from_the_other_bank(model, options):
    def table(places):
        distances = cdist(places, COORDS)
        return np.where((places[:, :1] < 5000) == (COORDS[:, 0] < 5000), distances, np.inf)

    fit = model(COORDS, X, np.where(COORDS[:, 0] < 5000, 3, -3) * X[:, 0] + Y / 100, distances=table(COORDS), **options)
    places = np.array([[4990.0, 5000], [5010, 5000], [2000, 2000], [3000, 3000]])
    distances = table(places)
    distances[2], distances[3, np.argsort(distances[3])[5:]] = np.inf, np.inf
    found = predict(fit, places, [[1, 0]] * 4, distances=distances)
    assert_allclose(found.mean[:2], [3, -3], atol=0.4)
    assert "leads to none" in found.to_dict()["STATUS"][2]
    assert "lists fewer features" in found.to_dict()["STATUS"][3]
    assert validate(fit, by="sites").scores["R2"] > 0.98
    with pytest.raises(GwrError, match="a column for each of the model's 300"):
        predict(fit, places, [[1, 0]] * 4, distances=coo_matrix((4, 4)))


def test_downscaling_keeps_the_means_finds_the_detail_and_leaves_no_steps():
    truth, predictors, coarse = data.two_scales()
    found = downscale(coarse, predictors)
    assert_allclose(found.values.reshape(24, 5, 24, 5).mean((1, 3)), coarse)
    assert np.std(found.values - truth) < 0.1 * np.std(np.kron(coarse, np.ones((5, 5))) - truth)
    jumps = np.abs(np.diff(found.values - truth, axis=1))
    assert jumps[:, 4::5].mean() < 2.5 * jumps.mean()
    assert np.mean(np.abs(found.values - truth) < 2 * found.standard_errors) > 0.9


def test_downscaling_with_gaps_and_near_zero():
    _, predictors, coarse = data.two_scales()
    coarse = np.maximum(coarse - 20, 0)
    coarse[3, 4], predictors[0][50:58, 60:68] = np.nan, np.nan
    found = downscale(coarse, predictors, bandwidth=40).values
    assert_array_equal(np.isnan(found), np.isnan(np.kron(coarse, np.ones((5, 5))) + predictors[0]))
    means = np.ma.masked_invalid(found).reshape(24, 5, 24, 5).mean((1, 3))
    assert np.abs(means - coarse).max() < 1e-9
    assert np.nanmin(found) == 0 > np.nanmin(downscale(coarse, predictors, bandwidth=40, keep_positive=False).values)
    with pytest.raises(GwrError, match="no finer"):
        downscale(coarse, [coarse])


def test_of_two_dates_only_the_later_is_the_time():
    built = np.datetime64("1950-01-01") + np.random.default_rng(2).integers(20_000, size=300)
    columns = {"built": built, **SALES}
    fit = fit_gwr(COORDS, columns, PRICE * np.exp(built.astype(float) / 9000), log_y=True, bandwidth=100)
    assert predict(fit, COORDS, columns, prediction_time=DATES[5]).mean[5] == pytest.approx(fit.fitted[5])
    assert DATES[np.isfinite(validate(fit, by="latest").predicted)].min() > np.datetime64("2022-01-01")


def test_a_table_from_other_places_is_refused_and_its_own_gives_the_fit():
    table, (places, new_X, _) = cdist(COORDS, COORDS), data.base(50, 1)
    fit = fit_gwr(COORDS, X, Y, distances=table, bandwidth=60)
    assert_allclose(predict(fit, COORDS, X, distances=coo_matrix(table)).mean, fit.fitted)
    with pytest.raises(GwrError, match="seem to be from other places"):
        predict(fit, places, new_X, distances=table[:50])


def test_unknown_labels_and_prices_of_zero_are_not_scored():
    use, unknown = np.where(Y > 1, "forest", "other"), np.arange(300) >= 100
    for fit, known, y in (
        (fit_gwr(COORDS, X, use, family="binomial", bandwidth=200), use, np.where(unknown, "unsurveyed", use)),
        (fit_gwr(COORDS, X, PRICE, log_y=True, bandwidth=200), PRICE, PRICE * ~unknown),
    ):
        assert predict(fit, COORDS, X, y=y).scores == pytest.approx(
            predict(fit, COORDS[:100], X[:100], y=known[:100]).scores
        )
