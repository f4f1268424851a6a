"""What an analyst gives, and gets."""

import inspect
import pickle
import subprocess
import sys

import geopandas
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gwr_toolbox import core
from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_learner, fit_mgwr, load_model, predict, validate
from support import data

COORDS, X, Y = data.base()
PLACES = geopandas.GeoSeries.from_xy(*(COORDS + [500_000, 5e6]).T, crs=32633)
FRAME = geopandas.GeoDataFrame({"income": X[:, 0], "age": X[:, 1] + 50, "price": Y}, geometry=PLACES)
COLUMNS = FRAME[["income", "age"]]
PLAIN = fit_gwr(COORDS, X, Y, bandwidth=60)


@pytest.mark.parametrize(
    ("function", "keywords"),
    [
        (fit_gwr, {"global_terms": [-1]}),
        (fit_gwr, {"global_terms": [99]}),
        (fit_gwr, {"global_terms": ["x9"]}),
        (fit_gwr, {"global_terms": [True, False]}),
        (fit_mgwr, {"bandwidth": 40}),
        (fit_mgwr, {"bandwidths": 40}),
        (fit_mgwr, {"bandwidths": ["a", 1, 2]}),
        (fit_gwr, {"bandwidths": [40, 40, 40]}),
        (fit_gwr, {"bandwidth": "60"}),
        (fit_gwr, {"distances": np.ones((150, 100))}),
        (fit_gwr, {"time_scale": 2}),
        (fit_gwr, {"times": np.arange(5)}),
        (fit_gwr, {"times": ["soon"] * 200}),
        (fit_gwr, {"exposure": np.ones(200)}),
        (fit_gwr, {"step": 5}),
        (fit_gwr, {"names": ["a"]}),
        (fit_gwr, {"adaptive": "no"}),
        (fit_gwr, {"kernel": "square"}),
        (fit_gwr, {"family": "normal"}),
        (fit_gwr, {"dispersion": "poisson"}),
        (fit_gwr, {"significance": "none"}),
        (fit_gwr, {"alpha": 5}),
        (fit_gwr, {"seed": -1}),
        (fit_gwr, {"threads": 0}),
        (fit_gwr, {"progress": True}),
        (fit_gwr, {"crs": "Mars"}),
        (fit_gwr, {"reference_levels": {"wall": "tin"}}),
        (fit_global, {"kernel": "gaussian"}),
        (fit_learner, {"trees": 0}),
        (fit_learner, {"trees": 2.5}),
        (fit_learner, {"max_features": 3}),
        (fit_learner, {"learner": "net"}),
    ],
)
def test_a_wrong_argument_is_named(function, keywords):
    with pytest.raises((GwrError, TypeError), match=next(iter(keywords))):
        function(COORDS, X, Y, **keywords)


def test_wrong_data_is_named():
    counts = fit_global(*data.counts()[:3], family="poisson", exposure=data.counts()[3])
    for call, words in (
        (lambda: predict(PLAIN, COORDS, X, alpha=1.5), "alpha"),
        (lambda: predict(counts, COORDS, X, exposure=-np.ones(200)), "exposure"),
        (lambda: predict(counts, COORDS, X), "exposure"),
        (lambda: predict(PLAIN, COORDS, X, times=Y), "times"),
        (lambda: predict(PLAIN, COORDS, X[:, :1]), "X lacks"),
        (lambda: predict(PLAIN, COORDS[:, :1], X), "coords must have 2 columns"),
        (lambda: predict("model.gwr", COORDS, X), "fit must be"),
        (lambda: validate(PLAIN, by="years"), "by must be"),
        (lambda: validate(PLAIN, folds=1), "folds"),
        (lambda: fit_gwr(COORDS, X, Y[:-1]), "y has 199 rows"),
        (lambda: fit_gwr(COORDS, X, Y, lonlat=True), "not longitudes"),
        (lambda: fit_gwr(PLACES, COLUMNS, FRAME["price"].sort_values()), "X and y have different indexes"),
        (lambda: fit_gwr(PLACES, COLUMNS.assign(age=["<5", *range(199)]), Y), "age holds “<5” in row 0"),
    ):
        with pytest.raises((GwrError, TypeError), match=words):
            call()


def test_columns_go_by_name_or_number():
    expected = fit_gwr(COORDS, X, Y, global_terms=[1], bandwidth=60).coefficients[:, 1:]
    for fit in (
        fit_gwr(COORDS, X, Y, global_terms=["x2"], bandwidth=np.int64(60)),
        fit_gwr(COORDS, X, Y, names=np.array(["income", "age"]), global_terms=np.array([1]), bandwidth=60),
        fit_gwr(FRAME, FRAME[["income", "age", "geometry"]], FRAME[["price"]], global_terms="age", bandwidth=60),
        fit_gwr(COORDS.tolist(), dict(COLUMNS), Y.tolist(), global_terms=["age"], bandwidth=60),
    ):
        assert_allclose(fit.coefficients[:, 1:], expected)
    assert fit.names == ["Intercept", "income", "age"]


def test_prediction_matches_columns_by_name_and_an_array_by_order():
    fit = fit_gwr(PLACES, COLUMNS, FRAME["price"], bandwidth=60)
    for new in (FRAME[["age", "price", "income"]], COLUMNS.to_numpy()):
        assert_allclose(predict(fit, PLACES.to_crs(3857), new).mean, fit.fitted, atol=1e-6)
    with pytest.raises(GwrError, match="X lacks income, age"):
        predict(fit, PLACES, FRAME[["age", "income"]].set_axis(["a", "b"], axis=1))
    with pytest.raises(GwrError, match="X lacks age"):
        predict(fit, PLACES, FRAME[["income"]])
    assert_allclose(predict(fit, PLACES, FRAME).coefficient_errors, fit.standard_errors)


def test_missing_values_are_left_out_with_a_reason():
    frame = FRAME.astype({"age": "Float64"}).set_axis([f"row {i}" for i in range(200)])
    frame.iloc[0, 0], frame.iloc[1, 1], frame.iloc[2, 2], frame.iloc[3, 3] = np.inf, pd.NA, np.nan, None
    fit = fit_gwr(frame.geometry, frame[["income", "age"]], frame["price"], bandwidth=60)
    table = fit.to_frame()
    assert table["STATUS"][:5].tolist() == [
        "income is missing",
        "age is missing",
        "price is missing",
        "no location",
        "ok",
    ]
    assert table.loc["row 0"].drop("STATUS").isna().all()
    assert "4 of the 200 features" in str(fit)
    assert_allclose(fit.fitted, [np.nan] * 4 + [*fit_gwr(COORDS[4:], X[4:], Y[4:], bandwidth=60).fitted])
    assert np.isnan(predict(fit, frame.geometry, frame).mean[:5]).tolist() == [True, True, False, True, False]
    assert np.isnan(validate(fit).to_frame()["FOLD"]).sum() == 4


@pytest.mark.parametrize("kind", ["category", "string", object, "codes"])
def test_categories(kind):
    wall = np.resize(["brick", "wood", "brick", "tin"], 200)
    values = pd.Series(np.unique(wall, return_inverse=True)[1]) if kind == "codes" else pd.Series(wall, dtype=kind)
    options = {"categorical": ["wall"], "reference_levels": {"wall": 2}} if kind == "codes" else {}
    fit = fit_gwr(COORDS, COLUMNS.assign(wall=values), Y + 2 * (wall == "wood"), bandwidth=80, **options)
    assert fit.names[3:] == (["wall_0", "wall_1"] if kind == "codes" else ["wall_tin", "wall_wood"])
    assert_allclose(np.abs(fit.coefficients[:, 4]), 2, atol=0.3)
    new = predict(fit, COORDS[:1], COLUMNS[:1].assign(wall="glass")).to_frame()
    assert new["STATUS"].tolist() == ["unseen level of wall"]


def test_levels_that_look_alike_are_named():
    fit = fit_global(
        COORDS, {"x": X[:, 0], "wall": np.resize(["Pedra", "pedra.", "tin", "1.5", "15"], 200)}, Y, categorical=["wall"]
    )
    assert "differ only in case, accents or punctuation: Pedra, pedra.." in data.said(fit.warnings)


def test_dates_in_any_form():
    days = np.arange(200) * 37 % 1000
    dates = pd.Series(pd.Timestamp("1970-01-01") + pd.to_timedelta(days, "D"))
    expected = fit_gwr(COORDS, X, Y, times=days, time_scale=4, bandwidth=60).fitted
    for times in (dates, dates.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), dates.dt.date, dates.astype(str)):
        assert_allclose(fit_gwr(COORDS, X, Y, times=times, time_scale=4, bandwidth=60).fitted, expected)


@pytest.mark.parametrize("function", [fit_gwr, fit_mgwr, fit_global, fit_learner])
def test_a_fit_prints_pickles_saves_and_loads(function, tmp_path):
    options = {fit_global: {}, fit_learner: {"trees": 3}}.get(function, {"kernel": "gaussian"})
    fit = function(PLACES, COLUMNS, FRAME["price"], progress=lambda _: None, **options)
    assert str(fit).startswith("price was modeled on income, age, with 200 of 200 features.")
    assert "\nRMSE " in str(fit) if function is fit_learner else "\nincome " in str(fit)
    fit.save(tmp_path / "m.gwr")
    for copy in (pickle.loads(pickle.dumps(fit)), load_model(tmp_path / "m.gwr")):
        assert_allclose(predict(copy, PLACES, FRAME).mean, predict(fit, PLACES, FRAME).mean, atol=1e-5)
        pd.testing.assert_frame_equal(copy.to_frame(), fit.to_frame(), atol=1e-4)


def test_what_cannot_be_saved_says_why(tmp_path):
    with pytest.raises(GwrError, match="Pickle it"):
        fit_learner(COORDS, X, Y, estimator=sklearn.linear_model.Ridge(), bandwidth=60).save(tmp_path / "m.gwr")
    assert not list(tmp_path.iterdir())


def test_help_explains_every_keyword():
    for name in set(core.__all__) - {"Canceled", "GwrError"}:
        function = getattr(core, name)
        for parameter in inspect.signature(function).parameters.values():
            assert parameter.kind is not parameter.VAR_KEYWORD
            assert f"\n{parameter.name}\n    " in function.__doc__


def test_arrays_need_no_pandas():
    code = """
import sys, numpy as np
sys.modules.update(dict.fromkeys(["pandas", "geopandas", "shapely", "pyproj", "sklearn", "matplotlib", "qgis"]))
from gwr_toolbox.core import *
rows = np.random.default_rng(0).random((99, 5))
fit = fit_gwr(rows[:, :2], rows[:, 2:4], rows[:, 4], lonlat=True)
print(fit, len(fit.to_dict()), predict(fit, rows[:1, :2], rows[:1, 2:4]).mean)
fit.to_frame()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "y was modeled on x1, x2" in done.stdout
    assert done.stderr.endswith("pip install pandas\n")


def test_the_estimator_in_a_pipeline_and_in_cross_validation():
    folds, estimator = KFold(4), core.GWRRegressor(60)
    expected = [
        sklearn.metrics.r2_score(
            Y[test], predict(fit_gwr(COORDS[train], X[train], Y[train], bandwidth=60), COORDS[test], X[test]).mean
        )
        for train, test in folds.split(X)
    ]
    assert_allclose(cross_val_score(estimator, FRAME.drop(columns="price"), Y, cv=folds), expected)
    pipeline = make_pipeline(StandardScaler(), clone(estimator))
    assert_allclose(pipeline.fit(X, Y, gwrregressor__geometry=PLACES).predict(X, geometry=PLACES), PLAIN.fitted)
    with sklearn.config_context(enable_metadata_routing=True):
        assert_allclose(cross_val_score(pipeline, COLUMNS, Y, cv=folds, params={"geometry": PLACES}), expected)
        search = GridSearchCV(estimator, {"bandwidth": [10, 60]}, cv=folds).fit(X, Y, geometry=COORDS)
    assert search.best_params_ == {"bandwidth": 60}
    multiscale = core.GWRRegressor(multiscale=True).fit(X, Y, COORDS)
    assert_array_equal(multiscale.model_.bandwidths, fit_mgwr(COORDS, X, Y).bandwidths)
    with pytest.raises(GwrError, match="as geometry"):
        estimator.fit(X, Y)


@pytest.mark.parametrize("index", [lambda n: np.arange(n)[::-1] * 3, lambda n: [f"r{i}" for i in range(n)]])
def test_a_loaded_model_joins_to_the_rows_that_it_came_from(index, tmp_path):
    coords, X, y = data.base(120)[:3]
    rows = pd.DataFrame(X, index=index(120)).add_prefix("v")
    rows.iloc[3, 0] = np.nan
    fit = fit_gwr(coords, rows, y, bandwidth=60)
    fit.save(tmp_path / "m.gwr")
    assert_allclose(rows.join(load_model(tmp_path / "m.gwr").to_frame())["PREDICTED"], fit.fitted)


def test_predict_takes_no_other_column_and_no_exposure_on_trust():
    coords, X, y, population = data.counts()
    rows = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "people": population})
    fit = fit_gwr(coords, rows[["a", "b"]], y, family="poisson", exposure=rows["people"] / 1000, bandwidth=100)
    with pytest.raises(GwrError, match="X lacks b"):
        predict(fit, coords, rows[["a", "people"]], exposure=population)
    with pytest.raises(GwrError, match=r"fitted with exposure \(people\)"):
        predict(fit, coords, rows)
    with pytest.raises(GwrError, match="different indexes"):
        predict(fit, coords, rows, exposure=rows["people"].sort_values())
    assert_allclose(predict(fit, coords, rows, exposure=rows["people"] / 1000).mean, fit.fitted, rtol=1e-4)
