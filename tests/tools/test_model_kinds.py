"""Weights, trials, amounts, logarithms, outliers, panels, dates and smoothing: through the tools and saved models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import Qgis, QgsApplication, QgsProcessingException
from qgis.PyQt.QtCore import QDate

from gwr_toolbox import core
from support import data
from support.layers import ORIGIN, colors, points, read, read_raster, run, write_raster

COORDS, X, Y, SITE = data.panel(50, 5)
RANDOM = np.random.default_rng(0)
WEIGHTS, TRIALS, DAYS = data.case_weights(len(Y)), RANDOM.integers(5, 60, len(Y)), RANDOM.integers(900, size=len(Y))
FIELDS = {
    "w": WEIGHTS,
    "tested": TRIALS,
    "cases": RANDOM.binomial(TRIALS, 1 / (1 + np.exp(-Y / 4))),
    "price": np.exp(Y / 5 + 10),
    "area": np.exp(X[:, 0] + 4),
    "wrong": Y + 60 * (np.arange(len(Y)) % 20 == 0),
    "site": np.array([f"S{each}" for each in SITE]),
    "sold": [QDate(2020, 1, 1).addDays(day) for day in DAYS.tolist()],
}
PLAIN = {"x1": X[:, 0], "x2": X[:, 1]}
KINDS = {
    "weights": ({"WEIGHT": "w"}, (PLAIN, Y), {"weights": WEIGHTS}, "weight, w"),
    "trials": (
        {"DEPENDENT": "cases", "MODEL_TYPE": 1, "TRIALS": "tested"},
        (PLAIN, FIELDS["cases"]),
        {"family": "binomial", "trials": TRIALS},
        "beta-binomial",
    ),
    "gamma": ({"DEPENDENT": "price", "MODEL_TYPE": 3}, (PLAIN, FIELDS["price"]), {"family": "gamma"}, "Gamma"),
    "logs": (
        {"DEPENDENT": "price", "EXPLANATORY": ["area", "x2"], "LOG_FIELDS": ["price", "area"]},
        ({"area": FIELDS["area"], "x2": X[:, 1]}, FIELDS["price"]),
        {"log_y": True, "log_terms": ["area"]},
        "medians",
    ),
    "outliers": (
        {"DEPENDENT": "wrong", "RESIST_OUTLIERS": True},
        (PLAIN, FIELDS["wrong"]),
        {"resist_outliers": True},
        "Outliers were resisted",
    ),
    "panel": ({"PANEL_FIELD": "site"}, (PLAIN, Y), {"panel": FIELDS["site"]}, "50 sites of site"),
    "date": (
        {"EXPLANATORY": ["x1", "x2", "sold"]},
        ({**PLAIN, "sold": np.datetime64("2020-01-01") + DAYS}, Y),
        {},
        "sold is a date",
    ),
    "smooth": (
        {"DEPENDENT": "cases", "EXPLANATORY": [], "MODEL_TYPE": 2, "EXPOSURE": "tested"},
        (None, FIELDS["cases"]),
        {"family": "poisson", "exposure": TRIALS},
        "The exposure is tested",
    ),
}
TOOLS = {"globalregression": core.fit_global, "gwr": core.fit_gwr, "mgwr": core.fit_mgwr}


def job(shift=0.0, **more):
    return points((COORDS + shift, X, Y), **FIELDS | more)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("kind", KINDS)
def test_tools_python_and_saved_models_agree(tool, kind, tmp_path):
    parameters, rows, options, words = KINDS[kind]
    model, places, report = str(tmp_path / "m.gwr"), job(40)["INPUT"], tmp_path / "r.html"
    found = run(
        tool,
        job() | parameters,
        MODEL=model,
        PREDICTION_INPUT=places,
        PREDICTION_OUTPUT="TEMPORARY_OUTPUT",
        REPORT=str(report),
        LAYOUT=False,
    )
    fields, expected = read(found.OUTPUT), TOOLS[tool](COORDS + ORIGIN, *rows, **options).to_dict()
    for name in (name for name, values in expected.items() if values.dtype.kind in "fi"):
        assert_allclose(fields[name], expected[name], rtol=1e-6, atol=1e-9, err_msg=name)
    assert words in report.read_text()
    assert "nan" not in found.log.split()

    fresh, saved = read(found.PREDICTION_OUTPUT), read(run("predict", MODEL=model, INPUT=places).OUTPUT)
    for name in ("INTERCEPT", "PREDICTED", "PRED_SE", "PRED_LOW", "PRED_HIGH"):
        assert np.isfinite(fresh[name]).all()
        assert_allclose(saved[name], fresh[name], rtol=1e-5, atol=1e-5, err_msg=name)
    if tool == "gwr":
        checked = run("validate", MODEL=model, FOLDS=2, FOLDS_BY=2, REPORT=str(report), LAYOUT=False)
        errors = read(checked.OUTPUT)
        assert_allclose(errors["PREDICTED"] + errors["RESIDUAL"], rows[1], atol=1e-6)
        assert checked.RMSE > 0


@pytest.mark.parametrize("kind", KINDS)
def test_rasters_are_predictions_at_their_cells(kind, tmp_path):
    parameters, (columns, _), _, _ = KINDS[kind]
    model, mapped = str(tmp_path / "m.gwr"), [name for name in columns or () if name != "sold"]
    fitted = run("gwr", job() | parameters, MODEL=model, RASTERS=str(tmp_path / "c"), CELL_SIZE=1000)
    assert np.isfinite(read_raster(fitted.FIRST_RASTER)[1]).any()
    values = {name: RANDOM.choice(columns[name], (10, 10)) for name in mapped}
    rasters = [
        write_raster(tmp_path / f"{name}.tif", each, *ORIGIN + [0, 10_000], 1000) for name, each in values.items()
    ]
    output = str(tmp_path / "p.tif")
    run("predictraster", MODEL=model, PREDICTORS=rasters, OUTPUT=output, CELL_SIZE=1000, RASTER_TIME="2021-06-01")
    centers, found = read_raster(output)
    new = {name: each.ravel() for name, each in values.items()} | {"sold": ["2021-06-01"] * len(found)}
    exposure = np.ones(len(found)) if kind == "smooth" else None
    expected, known = core.predict(core.load_model(model), centers, new, exposure=exposure).mean, np.isfinite(found)
    assert known.mean() > 0.7
    assert_allclose(found[known], expected[known], rtol=1e-5, atol=1e-5)


def test_a_learner_takes_weights_and_logarithms(tmp_path):
    model, options = str(tmp_path / "m.gwr"), {"LEARNER": 2, "BANDWIDTH": 150, "WEIGHT": "w"}
    found = run("learn", job() | KINDS["logs"][0] | options, MODEL=model, REPORT=str(tmp_path / "r.html"), LAYOUT=False)
    fit = core.fit_learner(
        COORDS + ORIGIN, *KINDS["logs"][1], **KINDS["logs"][2], weights=WEIGHTS, learner="linear", bandwidth=150
    )
    assert_allclose(read(found.OUTPUT)["PREDICTED"], fit.held_out)
    assert pytest.approx(np.average((fit.held_out - FIELDS["price"]) ** 2, weights=WEIGHTS) ** 0.5) == found.RMSE
    saved = read(run("predict", MODEL=model, INPUT=job()["INPUT"]).OUTPUT)
    assert_allclose(saved["PREDICTED"], core.predict(fit, COORDS + ORIGIN, KINDS["logs"][1][0]).mean)


def test_new_places_may_lack_the_trials_and_the_site(tmp_path):
    model, bare = str(tmp_path / "m.gwr"), points((COORDS, X, Y))["INPUT"]
    run("gwr", job() | KINDS["trials"][0], MODEL=model)
    assert {"PROB", "PREDICTED"} & read(run("predict", MODEL=model, INPUT=bare).OUTPUT).keys() == {"PROB"}
    run("gwr", job() | KINDS["panel"][0], MODEL=model)
    assert "new site" in run("predict", MODEL=model, INPUT=bare).warnings
    renamed = points((COORDS, X, Y), station=FIELDS["site"])["INPUT"]
    assert not run("predict", MODEL=model, INPUT=renamed, PREDICTION_FIELDS=["x1", "x2", "station"]).warnings


def test_a_date_in_text_is_a_global_field_too():
    typed = read(run("gwr", job(), GLOBAL_FIELDS=["sold"]).OUTPUT)
    text = job(sold=[day.toString("dd/MM/yyyy") for day in FIELDS["sold"]])
    assert_allclose(read(run("gwr", text, GLOBAL_FIELDS=["sold"]).OUTPUT)["C_sold"], typed["C_sold"])


def test_the_time_scales_of_a_multiscale_model_can_be_given_back(tmp_path):
    *rows, times, _ = data.changing_in_time(300)
    model, given = str(tmp_path / "m.gwr"), points(rows, day=times) | {"TIME_FIELD": "day"}
    found = run("mgwr", given, MODEL=model, REPORT=str(tmp_path / "r.html"), LAYOUT=False)
    assert len(set(found.TIME_SCALES.split(","))) > 1
    assert run("validate", MODEL=model, FOLDS=2, FOLDS_BY=2).R2 > 0.3
    again = run("mgwr", given, BANDWIDTHS=found.BANDWIDTHS, TIME_SCALES=found.TIME_SCALES)
    for other in (again, run("predict", MODEL=model, INPUT=given["INPUT"])):
        assert_allclose(read(other.OUTPUT)["PREDICTED"], read(found.OUTPUT)["PREDICTED"], atol=1e-4)


def test_styles_show_ratios_outliers_and_the_smoothed_value():
    def styled(kind, style):
        made = run("gwr", job() | KINDS[kind][0]).OUTPUT
        assert made.styleManager().setCurrentStyle(style)
        return read(made), colors(made)

    fields, drawn = styled("gamma", "Ratio: x1")
    assert ((drawn == "#c4c4c4") == (fields["SIG_x1"] == 0)).all()
    fields, drawn = styled("outliers", "Outlier weight")
    assert set(drawn[fields["OUTLIER_W"] == 0]) == {"#67001f"}
    assert run("gwr", job() | KINDS["smooth"][0]).OUTPUT.styleManager().currentStyle() == "Smoothed value"


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"TRIALS": "tested"}, "Only a binary model takes trials"),
        ({"MODEL_TYPE": 1, "TRIALS": "tested", "EVENT_LEVEL": "1"}, "EVENT_LEVEL"),
        ({"MODEL_TYPE": 2, "RESIST_OUTLIERS": True}, "RESIST_OUTLIERS"),
        ({"MODEL_TYPE": 2, "PANEL_FIELD": "site"}, "PANEL_FIELD"),
        ({"MODEL_TYPE": 3, "LOG_FIELDS": ["y"]}, "LOG_FIELDS"),
        ({"MODEL_TYPE": 3, "EXPOSURE": "tested"}, "Only a count model takes an exposure"),
        ({"PANEL_FIELD": "site", "TIME_FIELD": "sold"}, "PANEL_FIELD.*TIME_FIELD"),
        ({"PANEL_FIELD": "site", "EXPLANATORY": []}, "needs an explanatory field"),
        ({"WEIGHT": "w", "LOG_FIELDS": ["w"]}, "Take w out of"),
        ({"LOG_FIELDS": ["sold"]}, "sold is a category or a date"),
        ({"LOG_FIELDS": ["x1"]}, "x1 has no logarithm"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(parameters, words):
    with pytest.raises(QgsProcessingException, match=words):
        run("gwr", job() | parameters)


@pytest.mark.parametrize("tool", ["gwr", "mgwr", "learn", "globalregression", "compareneighborhoods"])
def test_the_dialog_leads_with_the_data_and_groups_the_rest(tool):
    every = QgsApplication.processingRegistry().algorithmById(f"gwr:{tool}").parameterDefinitions()
    advanced = [each for each in every if each.flags() & Qgis.ProcessingParameterFlag.Advanced]
    assert not {"CATEGORICAL", "TIME_FIELD", "LOG_FIELDS", "WEIGHT"} & {each.name() for each in advanced}
    topics = [each.description().split(":")[0] for each in advanced]
    assert topics == sorted(topics, key=topics.index)
    assert len(set(topics)) <= 9
