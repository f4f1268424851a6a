import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVR

from gwr_toolbox.core import fit_learner, predict
from gwr_toolbox.core.models.learning import committee
from support import data, oracle


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def test_one_model_per_row_is_leave_one_out_regression():
    coords, X, y = data.base(120)
    fit = fit_learner(coords, X, y, estimator=LinearRegression(), group_size=1, bandwidth=40)
    naive = oracle.gwr(coords, X, y, bandwidth=41)
    assert_allclose(y - fit.held_out, (y - naive.fitted) / (1 - naive.influence), atol=1e-8)


def test_one_forest_per_row_agrees_with_scikit_learns_own():
    coords, X, y = data.base(100)
    fit, theirs = fit_learner(coords, X, y, group_size=1, bandwidth=50, trees=40), np.empty((2, 25))
    for seed, row in np.ndindex(theirs.shape):
        w = oracle.weights(coords, coords[row], 51) * (np.arange(100) != row)
        forest = RandomForestRegressor(40, random_state=seed).fit(X[w > 0], y[w > 0], w[w > 0])
        theirs[seed, row] = forest.predict(X[[row]])[0]
    assert rmse(fit.held_out[:25], theirs[0]) < 2 * rmse(*theirs)


@pytest.mark.parametrize("learner", ["forest", "boosting", "linear"])
@pytest.mark.parametrize("weight", [0, 1])
def test_no_model_sees_the_rows_that_it_is_scored_on(learner, weight):
    coords, X, y = data.base()
    options = {"learner": learner, "bandwidth": 60, "trees": 10, "global_weight": weight}
    before = fit_learner(coords, X, y, **options)
    y[17] += 1000
    after = fit_learner(coords, X, y, **options)
    assert after.held_out[17] == before.held_out[17]
    assert (after.held_out != before.held_out).any()


def test_local_importance_and_a_searched_bandwidth():
    coords, X, _ = data.base(600)
    west = coords[:, 0] < 5000
    fit = fit_learner(coords, X, np.where(west, X[:, 0] ** 2, 2 * X[:, 1]) + data.base(600, 3)[1][:, 0] / 5, trees=15)
    assert 20 < fit.bandwidth < 300
    assert fit.importance[coords[:, 0] < 2000, 0].mean() > 0.7
    assert fit.importance[coords[:, 0] > 8000, 1].mean() > 0.7
    assert_allclose(fit.importance.sum(1), 1)


@pytest.mark.parametrize("learner", ["forest", "boosting", "linear"])
def test_windows_with_one_class_get_a_probability_and_a_flag(learner):
    coords, X, y = data.binary()
    y[coords[:, 0] < 5000] = 0
    fit = fit_learner(coords, X, y, family="binomial", learner=learner, bandwidth=40, trees=10)
    alone = next(rows for reason, rows in fit.flags if str(reason) == "one class nearby")
    assert ((fit.held_out >= 0) & (fit.held_out <= 1)).all()
    assert alone.any()
    assert ((fit.held_out[alone] > 0) & (fit.held_out[alone] < 0.1)).all()


def test_strategies_and_fusion():
    rows, (places, X, y) = data.base(400), data.base(300, seed=1)

    def predicted(**options):
        return predict(fit_learner(*rows, bandwidth=80, trees=15, **options), places, X).mean

    ensemble, overall = predicted(), predicted(global_weight=1e12)
    assert rmse(ensemble, y) < rmse(predicted(strategy="nearest"), y)
    assert_allclose(predicted(global_weight=0.5), (ensemble + 0.5 * overall) / 1.5, atol=1e-9)


def test_a_refit_and_other_threads_give_the_same_predictions(monkeypatch):
    rows, (places, X, _) = data.base(), data.base(50, seed=1)
    kept = predict(fit_learner(*rows, bandwidth=60, trees=10), places, X).mean
    monkeypatch.setattr(committee, "MAX_KEPT_ROWS", 0)
    assert_array_equal(predict(fit_learner(*rows, bandwidth=60, trees=10, threads=1), places, X).mean, kept)


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "gaussian"},
        {"adaptive": False},
        {"kernel": "boxcar", "adaptive": False},
        {"times": np.arange(300) % 7},
        {"distances": True},
    ],
)
def test_every_neighborhood_with_any_estimator(options):
    coords, X, y = data.base(300)
    options = {"distances": cdist(coords, coords)} if "distances" in options else options
    fit = fit_learner(coords, X, y, estimator=SVR(kernel="linear"), **options)
    assert rmse(fit.held_out, y) < 0.65
    assert np.isfinite(fit.importance).all()
