"""Predictions, rasters, saved models and validation."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer

from gwr_toolbox.algorithms.inputs import grid
from gwr_toolbox.core import fit_gwr, load_model, predict
from support import data, oracle
from support.layers import CRS, GEORGIA, ORIGIN, colors, layer, points, read, read_raster, run, write_raster

COORDS, X, Y = data.base()
FIXTURES = data.ROOT / "tests" / "fixtures"


@pytest.fixture
def model(tmp_path):
    return run("gwr", points(), BANDWIDTH=60, MODEL=str(tmp_path / "model.gwr")).MODEL


@pytest.mark.parametrize("tool", ["gwr", "mgwr", "globalregression"])
@pytest.mark.parametrize("kind", [0, 1, 2])
def test_predicting_at_the_training_places_returns_the_fitted_values(tool, kind, tmp_path):
    *rows, population = data.counts(gamma=True)
    parameters = points(
        [data.base(), data.binary(200), rows][kind], people=population, zone=np.resize(["a", "b", "c"], 200)
    )
    options = {
        "MODEL_TYPE": kind,
        "EXPOSURE": "people" if kind == 2 else None,
        "CATEGORICAL": "zone",
        "MODEL": str(tmp_path / "m.gwr"),
    }
    fit = run(tool, parameters, **options, PREDICTION_INPUT=parameters["INPUT"], PREDICTION_OUTPUT="TEMPORARY_OUTPUT")
    degrees = run("native:reprojectlayer", parameters, TARGET_CRS="EPSG:4326").OUTPUT
    name = "PROB" if kind == 1 else "PREDICTED"
    for output in (fit.PREDICTION_OUTPUT, run("predict", MODEL=fit.MODEL, INPUT=degrees).OUTPUT):
        fields = read(output)
        assert_allclose(fields[name], read(fit.OUTPUT)[name], rtol=1e-4, atol=1e-6)
        assert ((fields["PRED_LOW"] < fields[name]) & (fields[name] < fields["PRED_HIGH"])).all()
        assert set(fields["STATUS"]) == {"ok"}


def test_fields_match_by_name_or_by_order(model):
    places = layer(COORDS[:9] + ORIGIN + 50, {"b": X[:9, 1], "a": X[:9, 0]})
    expected = predict(fit_gwr(COORDS, X, Y, bandwidth=60), COORDS[:9] + 50, X[:9])
    assert_allclose(
        read(run("predict", MODEL=model, INPUT=places, PREDICTION_FIELDS=["a", "b"]).OUTPUT)["PRED_HIGH"], expected.high
    )
    with pytest.raises(QgsProcessingException, match=r"(?s)no field named “x1”, “x2”.*PREDICTION_FIELDS"):
        run("predict", MODEL=model, INPUT=places)
    with pytest.raises(QgsProcessingException, match="in order: x1, x2"):
        run("predict", MODEL=model, INPUT=places, PREDICTION_FIELDS="a")


def test_doubtful_predictions_are_flagged(tmp_path):
    saved = run("gwr", points(wall=np.resize([1, 2], 200)), CATEGORICAL="wall", MODEL=str(tmp_path / "m.gwr")).MODEL
    places = layer(
        np.array([[5000.0, 5000]] * 4 + [[1e6, 0]]) + ORIGIN,
        {"x1": [0, 9, None, 0, 0], "x2": [0] * 5, "wall": ["1", "2.0", "1", "3", "1"]},
    )
    fields = read(run("predict", MODEL=saved, INPUT=places).OUTPUT)
    assert fields["STATUS"].tolist() == [
        "ok",
        "x1 is outside its local range",
        "x1 is missing",
        "unseen level of wall",
        "beyond the reach of the data",
    ]
    assert np.isnan(fields["PREDICTED"]).tolist() == [False, False, True, False, False]


def test_coefficient_rasters_are_real_fits_at_cell_centers(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "BLOCK", 32)
    extent = f"{ORIGIN[0]},{ORIGIN[0] + 20_000},{ORIGIN[1]},{ORIGIN[1] + 10_000} [{CRS}]"
    found = run(
        "gwr",
        points(),
        BANDWIDTH=60,
        STANDARD_ERRORS=1,
        RASTERS=str(tmp_path / "new" / "folder"),
        CELL_SIZE=500,
        EXTENT=extent,
    )
    centers, slopes = read_raster(f"{found.RASTERS}/C_x1.tif")
    known = np.isfinite(slopes)
    C = oracle.operators(COORDS, oracle.with_intercept(X), centers[known] - ORIGIN, bandwidth=60)
    assert_allclose(slopes[known], C[:, 1] @ Y, rtol=1e-6)
    errors = np.sqrt(oracle.gwr(COORDS, X, Y, bandwidth=60).sigma2 * (C[:, 0] ** 2).sum(1))
    assert_allclose(read_raster(f"{found.RASTERS}/SE_INTERCEPT.tif")[1][known], errors, rtol=1e-6)
    assert known[centers[:, 0] < ORIGIN[0] + 10_000].all()
    assert not known[centers[:, 0] > ORIGIN[0] + 15_000].any()
    info = gdal.Info(found.FIRST_RASTER, format="json")
    assert info["metadata"]["IMAGE_STRUCTURE"]["COMPRESSION"] == "DEFLATE"
    assert json.loads(info["metadata"][""]["GWR_AUDIT"])["config_hash"] == found.CONFIG_HASH


@pytest.mark.parametrize(("tool", "kind"), [("gwr", "GWR"), ("mgwr", "Multiscale")])
def test_rasters_load_as_an_ordered_styled_group(tool, kind, tmp_path):
    found = run(tool, GEORGIA, RASTERS=str(tmp_path), CELL_SIZE=20_000, load=True)
    group = (
        QgsProject.instance().layerTreeRoot().findGroup(f"Coefficients, {kind}: PctBach ~ PctRural + PctPov + PctBlack")
    )
    names = [
        "INTERCEPT",
        "C_PctRural",
        "C_PctPov",
        "C_PctBlack",
        "SE_INTERCEPT",
        "SE_PctRural",
        "SE_PctPov",
        "SE_PctBlack",
    ]
    assert [node.name() for node in group.children()] == names
    assert {node.layer().renderer().type() for node in group.children()} == {"singlebandpseudocolor"}
    if tool == "gwr":
        reopened = QgsRasterLayer(found.RASTER_LAYERS[3])
        assert 0 in [item.value for item in reopened.renderer().shader().rasterShaderFunction().colorRampItemList()]


@pytest.mark.parametrize("size", [0.001, 0, 1e9])
def test_an_absurd_cell_size_is_refused_before_the_fit(size, tmp_path):
    with pytest.raises(QgsProcessingException, match="Try about 33"):
        run("gwr", points(), RASTERS=str(tmp_path), CELL_SIZE=size, OUTPUT=str(tmp_path / "out.gpkg"))
    assert not list(tmp_path.iterdir())


def test_predictor_rasters_of_any_crs_and_cell_size(model, tmp_path):
    left, top = ORIGIN + [0, 10_000]
    first = np.random.default_rng(0).normal(size=(20, 20))
    first[0, 0] = np.nan
    ramp = np.tile(np.arange(-25, 125) / 50 - 1 + 0.01, (150, 1))
    second = write_raster(tmp_path / "utm.tif", ramp, left - 2500, top + 2500, 100)
    gdal.Warp(str(tmp_path / "x2.tif"), second, dstSRS="EPSG:4326", resampleAlg="bilinear")
    rasters = [write_raster(tmp_path / "x1.tif", first, left, top, 500), str(tmp_path / "x2.tif")]
    found = run(
        "predictraster",
        MODEL=model,
        PREDICTORS=rasters,
        OUTPUT=str(tmp_path / "p.tif"),
        UNCERTAINTY=str(tmp_path / "u.tif"),
    )
    centers, values = read_raster(found.OUTPUT)
    new = np.column_stack([first.ravel(), (centers[:, 0] - left) / 5000 - 1])
    expected = predict(fit_gwr(COORDS, X, Y, bandwidth=60), centers[1:] - ORIGIN, new[1:])
    assert np.isnan(values[0])
    assert_allclose(values[1:], expected.mean, atol=0.01)
    assert_allclose(read_raster(found.UNCERTAINTY)[1][1:], expected.standard_error, atol=0.01)
    by_name = run("predictraster", MODEL=model, PREDICTORS=rasters[::-1], CELL_SIZE=0.01)
    assert "x1 is read from band 1 of " + rasters[0] in by_name.log
    with pytest.raises(QgsProcessingException, match="by name or in order: x1, x2"):
        run("predictraster", MODEL=model, PREDICTORS=rasters[:1])


@pytest.mark.parametrize("tool", ["gwr", "mgwr", "globalregression", "learn"])
def test_a_probability_raster_with_a_category(tool, tmp_path):
    saved = run(
        tool,
        points(data.binary(200), cover=np.resize([11, 42], 200)),
        MODEL_TYPE=1,
        CATEGORICAL="cover",
        TREES=5,
        MODEL=str(tmp_path / "m.gwr"),
    ).MODEL
    cells = {"x1": np.eye(10), "x2": np.eye(10)[::-1], "cover": np.resize([11, 42, 7], (10, 10))}
    rasters = [
        write_raster(tmp_path / f"{i}.tif", values, *(ORIGIN + [0, 10_000]), 1000)
        for i, values in enumerate(cells.values())
    ]
    found = run("predictraster", MODEL=saved, PREDICTORS=rasters)
    centers, chances = read_raster(found.OUTPUT)
    places = layer(centers, {name: values.ravel() for name, values in cells.items()})
    assert_allclose(chances, read(run("predict", MODEL=saved, INPUT=places).OUTPUT)["PROB"], atol=1e-6)
    assert "unseen level of cover (33)" in found.warnings


@pytest.mark.parametrize(
    ("tool", "kind", "score"),
    [
        ("gwr", 0, "R2"),
        ("gwr", 1, "AUC"),
        ("gwr", 2, "DEVIANCE"),
        ("mgwr", 0, "MAE"),
        ("learn", 0, "R2"),
        ("globalregression", 1, "BRIER"),
    ],
)
def test_validation_scores_its_own_layer(tool, kind, score, tmp_path):
    rows = [data.base(), data.binary(200), data.counts()[:3]][kind]
    degrees = run("native:reprojectlayer", points(rows), TARGET_CRS="EPSG:4326").OUTPUT
    saved = run(tool, points(), INPUT=degrees, MODEL_TYPE=kind, LEARNER=2, MODEL=str(tmp_path / "m.gwr")).MODEL
    found = run("validate", MODEL=saved, FOLDS_BY=kind, REPORT=str(tmp_path / "r.html"))
    fields = read(found.OUTPUT)
    assert_array_equal(fields["OBSERVED"], rows[2])
    assert (found.RMSE, found.GLOBAL_RMSE) == pytest.approx(
        [np.sqrt(np.mean(fields[name] ** 2)) for name in ("RESIDUAL", "GLOB_RESID")]
    )
    assert getattr(found, score) > 0
    assert kind or found.RMSE < found.GLOBAL_RMSE
    assert next(found.OUTPUT.getFeatures()).geometry().distance(next(degrees.getFeatures()).geometry()) < 1e-9
    assert len(set(colors(found.OUTPUT))) > 2


@pytest.mark.parametrize("kind", ["gwr", "mgwr", "globalregression", "learn"])
def test_version_1_files_still_give_their_predictions(kind):
    expected = json.loads((FIXTURES / "version-1.json").read_text())
    places = layer(np.array(expected["xy"]), expected["fields"])
    assert_allclose(
        read(run("predict", MODEL=str(FIXTURES / f"version-1-{kind}.gwr"), INPUT=places).OUTPUT)["PREDICTED"],
        expected[kind],
        rtol=1e-4,
    )


def test_version_1_files_keep_classic_errors():
    settings = load_model(FIXTURES / "version-1-gwr.gwr").core.settings
    assert (settings.errors, settings.shrinkage) == ("classic", "never")


def test_version_2_files_still_give_their_intervals():
    expected, model = json.loads((FIXTURES / "version-2.json").read_text()), load_model(FIXTURES / "version-2-gwr.gwr")
    found = predict(model, expected["xy"], expected["X"])
    for name in ("mean", "low", "high"):
        assert_allclose(getattr(found, name), expected[name], rtol=1e-4)
    assert model.to_frame().index[0] == "r0"


def test_a_file_that_is_no_model_is_named():
    with pytest.raises(QgsProcessingException, match=r"georgia\.gpkg is damaged, or is not a GWR Toolbox model"):
        run("validate", MODEL=data.SAMPLE)


def test_a_multiscale_model_with_global_and_local_categories_reloads_as_it_was(tmp_path):
    parameters = points(zone=np.resize(["a", "b", "c"], 200))
    terms = {"GLOBAL_FIELDS": "x2", "CATEGORICAL": "zone", "LOCAL_CATEGORIES": True}
    fit = run("mgwr", parameters, **terms, BANDWIDTHS="47,98,37,120", MODEL=str(tmp_path / "m.gwr"))
    assert fit.BANDWIDTHS == "47,98,37,120"
    assert_allclose(
        read(run("predict", parameters, MODEL=fit.MODEL).OUTPUT)["PREDICTED"], read(fit.OUTPUT)["PREDICTED"]
    )


def test_x_and_y_fields_in_another_crs_do_not_override_geometry(tmp_path):
    east, north = (COORDS + ORIGIN).T
    fit = run("gwr", points(e=east, n=north), X_FIELD="e", Y_FIELD="n", MODEL=str(tmp_path / "m.gwr"))
    degrees = run("native:reprojectlayer", points(e=east / 1e5, n=north / 1e5), TARGET_CRS="EPSG:4326").OUTPUT
    found = run("predict", MODEL=fit.MODEL, INPUT=degrees)
    assert_allclose(read(found.OUTPUT)["PREDICTED"], read(fit.OUTPUT)["PREDICTED"], atol=1e-6)


def test_rasters_match_the_fields_that_sampling_them_made(model, tmp_path):
    saved = run("gwr", points(rain1=X[:, 0], elev1=X[:, 1]), EXPLANATORY="rain1;elev1", MODEL=model).MODEL
    rasters = [write_raster(tmp_path / f"{name}.tif", np.eye(5), *ORIGIN + 5000, 100) for name in ("elev", "rain")]
    assert f"rain1 is read from band 1 of {rasters[1]}" in run("predictraster", MODEL=saved, PREDICTORS=rasters).log
