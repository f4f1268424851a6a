"""Which raster or field stands for which of a model's fields, and how a raster's cells are read."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
)

from support import data
from support.layers import CRS, ORIGIN, layer, points, read, read_raster, run, write_raster

COORDS, X, Y = data.base()
CORNER = (*(ORIGIN + [0, 10_000]).tolist(), 1000)
FIRST, SECOND = np.random.default_rng(0).normal(size=(2, 10, 10)).astype(np.float32).astype(float)


def model_of(tmp_path, first="x1", second="x2", shift=0, **more):
    made = layer(COORDS + ORIGIN, {"y": Y, first: X[:, 0], second: X[:, 1] + shift})
    return run(
        "globalregression",
        INPUT=made,
        DEPENDENT="y",
        EXPLANATORY=[first, second],
        MODEL=str(tmp_path / "m.gwr"),
        **more,
    ).MODEL


def rasters(tmp_path, **cells):
    return [write_raster(tmp_path / f"{name}.tif", values, *CORNER) for name, values in cells.items()]


def stack(path, **bands):
    parts = rasters(path.parent, **{f"part {index}": values for index, values in enumerate(bands.values())})
    dataset = gdal.Translate(str(path), gdal.BuildVRT("", parts, separate=True))
    for number, name in enumerate(bands, 1):
        dataset.GetRasterBand(number).SetDescription(name)
    return str(path)


def predicted(model, predictors, **more):
    return read_raster(run("predictraster", MODEL=model, PREDICTORS=predictors, **more).OUTPUT)[1]


@pytest.fixture
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    return predicted(model_of(folder), rasters(folder, x1=FIRST, x2=SECOND))


@pytest.mark.parametrize("names", [("bio1", "bio11"), ("B11", "B1"), ("bio_1", "bio"), ("rate", "RATE2")])
@pytest.mark.parametrize("step", [1, -1])
def test_an_exact_name_always_wins(names, step, clean, tmp_path):
    files = rasters(tmp_path, **dict(zip(names, (FIRST, SECOND), strict=True)), bio2=FIRST * 0)
    assert_allclose(predicted(model_of(tmp_path, *names), files[::step]), clean)


@pytest.mark.parametrize("fields", [("elev1", "ndvi1"), ("ELEV", "ndvi"), ("elev_2", "ndvi_1"), ("stack2", "stack1")])
def test_bands_are_matched_by_their_names(fields, clean, tmp_path):
    path = stack(tmp_path / "stack.tif", ndvi=SECOND, elev=FIRST)
    found = run("predictraster", MODEL=model_of(tmp_path, *fields), PREDICTORS=[path])
    assert_allclose(read_raster(found.OUTPUT)[1], clean)
    assert f"{fields[0]} is read from band 2 of {path}, by name" in found.log


def test_order_settles_only_what_names_leave_open(clean, tmp_path):
    model, (future, first) = model_of(tmp_path), rasters(tmp_path, future=SECOND, x1=FIRST)
    found = run("predictraster", MODEL=model, PREDICTORS=[future, first])
    assert_allclose(read_raster(found.OUTPUT)[1], clean)
    assert f"x2 is read from band 1 of {future}, by its place in the list" in found.log
    assert_allclose(
        predicted(model, [QgsRasterLayer(first, "x2"), QgsRasterLayer(future, "x1")]),
        predicted(model, rasters(tmp_path, a=SECOND, b=FIRST)),
    )
    with pytest.raises(QgsProcessingException, match=r"have 1 band, but .* No single one is named x2"):
        predicted(model, [first])


def test_an_order_that_is_plainly_wrong_is_refused_and_both_cures_work(clean, tmp_path):
    model = model_of(tmp_path, "ndvi", "elev", shift=900)
    low, high = rasters(tmp_path, a=FIRST, b=SECOND + 900)
    with pytest.raises(QgsProcessingException, match=r"b\.tif stands for ndvi. But 100% of .* order: ndvi, elev"):
        predicted(model, [high, low])
    assert_allclose(predicted(model, [low, high]), clean, atol=1e-5)
    assert np.isfinite(predicted(model, [QgsRasterLayer(high, "ndvi"), QgsRasterLayer(low, "elev")])).all()
    places = layer(COORDS + ORIGIN, {"a": X[:, 0], "b": X[:, 1] + 900})
    with pytest.raises(QgsProcessingException, match="“b” stands for ndvi"):
        run("predict", MODEL=model, INPUT=places, PREDICTION_FIELDS="b;a")


@pytest.mark.parametrize("listed", ["x2;x1", "X2;x1", "later;x1", "x1;later"])
def test_listed_fields_are_matched_by_name_first(listed, tmp_path):
    parameters = {**points(later=X[:, 1]), "MODEL": model_of(tmp_path)}
    found = run("predict", parameters, PREDICTION_FIELDS=listed)
    assert_array_equal(read(found.OUTPUT)["PREDICTED"], read(run("predict", parameters).OUTPUT)["PREDICTED"])
    assert "x1 is read from “x1”, by name" in found.log


def with_gap(tmp_path, code, kind=gdal.GDT_Float32, tag=None, scale=1):
    """x1 with its first cell set to a code, and x2."""
    cells, (path, second) = FIRST / scale, rasters(tmp_path, plain=FIRST, x2=SECOND)
    cells[0, 0] = code
    dataset = gdal.Translate(first := str(tmp_path / "x1.tif"), path, outputType=kind, noData="none")
    dataset.WriteRaster(0, 0, 10, 10, cells.tobytes(), buf_type=gdal.GDT_Float64)
    dataset.GetRasterBand(1).SetScale(scale)
    if tag is not None:
        dataset.GetRasterBand(1).SetNoDataValue(tag)
    return [first, second]


def check_gap(found, clean):
    assert np.isnan(found[0])
    assert_allclose(found[1:], clean[1:], atol=1e-5)


@pytest.mark.parametrize(
    ("code", "ranges"),
    [
        (-9999, [(-9999, -9999)]),
        (-99.9, [(-99.9, -99.9), (50, 60)]),
        (-500, [(np.nan, -100), (-200, -50)]),
        (1e20, [(99, np.nan)]),
    ],
)
def test_nodata_from_the_layers_properties(code, ranges, clean, tmp_path):
    first, second = with_gap(tmp_path, code)
    made = QgsRasterLayer(first, "x1")
    made.dataProvider().setUserNoDataValue(1, [QgsRasterRange(*each) for each in ranges])
    check_gap(predicted(model_of(tmp_path), [made, second]), clean)
    assert np.nanmax(np.abs(predicted(model_of(tmp_path), [made, second], CELL_SIZE=300))) < 12


@pytest.mark.parametrize(
    "gap",
    [
        {"code": float(np.finfo(np.float32).min), "tag": -3.40282e38},
        {"code": float(np.finfo(np.float32).min), "tag": -3.40282e38, "kind": gdal.GDT_Float64},
        {"code": -(2**31), "tag": -(2**31), "kind": gdal.GDT_Int32, "scale": 1e-7},
        {"code": np.nan},
    ],
)
def test_the_files_own_nodata(gap, clean, tmp_path):
    check_gap(predicted(model_of(tmp_path), with_gap(tmp_path, **gap)), clean)


def test_a_nodata_value_that_the_layer_switches_off_is_a_value(tmp_path):
    first, second = with_gap(tmp_path, 0, tag=0)
    made = QgsRasterLayer(first, "x1")
    made.dataProvider().setUseSourceNoDataValue(1, False)
    assert np.isfinite(predicted(model_of(tmp_path), [made, second])).all()


@pytest.mark.parametrize("kind", ["mask", "alpha"])
def test_a_mask_band(kind, clean, tmp_path):
    first, second = with_gap(tmp_path, 77, gdal.GDT_Float32)
    dataset = gdal.Open(first, gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteRaster(0, 0, 10, 10, b"\0" + b"\xff" * 99)
    dataset = None
    if kind == "alpha":
        gdal.Warp(first := str(tmp_path / "warped.tif"), str(tmp_path / "x1.tif"), dstAlpha=True)
    check_gap(predicted(model_of(tmp_path), [first, second]), clean)


@pytest.mark.parametrize("turn", ["rotated", "south up"])
def test_a_grid_that_is_not_north_up(turn, clean, tmp_path):
    left, top, size = CORNER
    first, second = rasters(tmp_path, x1=FIRST.T if turn == "rotated" else FIRST[::-1], x2=SECOND)
    transform = (left, 0, size, top, -size, 0) if turn == "rotated" else (left, size, 0, top - 10 * size, 0, size)
    gdal.Open(first, gdal.GA_Update).SetGeoTransform(transform)
    assert_allclose(predicted(model_of(tmp_path), [second, first]), clean, atol=1e-6)
    extent = f"{left},{left + 10_000},{top - 10_000},{top} [{CRS}]"
    assert_allclose(predicted(model_of(tmp_path), [first, second], EXTENT=extent, CELL_SIZE=size), clean, atol=1e-6)


def test_open_options(clean, tmp_path):
    first, second = rasters(tmp_path, x1=FIRST, x2=SECOND)
    gdal.Translate(text := str(tmp_path / "x1.asc"), first, format="AAIGrid")
    made = QgsRasterLayer(f"{text}|option:DATATYPE=Float64", "x1")
    assert_allclose(predicted(model_of(tmp_path), [made, second]), clean)


def test_pyramids_invent_no_levels(tmp_path):
    parameters = points(cover=np.resize([10, 50], 200))
    model = run("globalregression", parameters, CATEGORICAL="cover", MODEL=str(tmp_path / "m.gwr")).MODEL
    cover = write_raster(tmp_path / "cover.tif", np.random.default_rng(0).choice([10, 50], (80, 80)), *CORNER[:2], 125)
    files = [*rasters(tmp_path, x1=FIRST, x2=SECOND), cover]
    expected = predicted(model, files)
    gdal.Open(cover).BuildOverviews("AVERAGE", [2, 4, 8])
    found = run("predictraster", MODEL=model, PREDICTORS=files)
    assert "unseen" not in found.warnings
    assert_array_equal(read_raster(found.OUTPUT)[1], expected)


@pytest.mark.parametrize("shape", ["Point", "Polygon"])
def test_coefficient_rasters_cover_the_filtered_features(shape, tmp_path):
    made = points(east=COORDS[:, 0])["INPUT"]
    made = run("native:buffer", INPUT=made, DISTANCE=100).OUTPUT if shape == "Polygon" else made
    part = QgsProcessingFeatureSourceDefinition(
        QgsProject.instance().addMapLayer(made).id(), filterExpression="east < 4000"
    )
    found = run("gwr", points(), INPUT=part, BANDWIDTH=40, RASTERS=str(tmp_path), CELL_SIZE=100)
    reach = QgsRasterLayer(found.FIRST_RASTER).extent().xMaximum() - ORIGIN[0]
    assert reach == pytest.approx(4000 + 100 * (shape == "Polygon"), abs=130)
