"""Distances are true wherever a map distorts them."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from osgeo import gdal, osr
from qgis.core import QgsCoordinateReferenceSystem

from gwr_toolbox.core import fit_gwr
from support import data
from support.layers import layer, points, read, read_raster, run, save

COORDS, X, Y = data.base()
FIELDS = {"y": Y, "x1": X[:, 0], "x2": X[:, 1]}


def in_degrees(west, south, east, north):
    degrees = [west, south] + COORDS / 10_000 * [east - west, north - south]
    degrees[:, 0] = (degrees[:, 0] + 180) % 360 - 180
    return layer(degrees, FIELDS, crs="EPSG:4326")


def projected(made, crs):
    return run("native:reprojectlayer", INPUT=made, TARGET_CRS=QgsCoordinateReferenceSystem(crs)).OUTPUT


def fit(made, **more):
    return run("gwr", points(), INPUT=made, BANDWIDTH=60, **more)


@pytest.mark.parametrize(
    ("crs", "box"),
    [
        ("EPSG:8857", (-180, -60, 180, 70)),
        ("EPSG:8857", (175, -20, 185, -12)),
        ("ESRI:54030", (-180, -60, 180, 70)),
        ("ESRI:54008", (179, -0.5, 181, 0.5)),
        ("ESRI:54009", (100, 40, 110, 50)),
        ("EPSG:3413", (-180, 0, 180, 85)),
        ("EPSG:32633", (45, 0, 50, 5)),
    ],
)
def test_a_map_that_distorts_gives_the_result_of_degrees(crs, box, tmp_path):
    degrees = in_degrees(*box)
    found = fit(
        projected(degrees, crs), MODEL=str(tmp_path / "m.gwr"), RASTERS=str(tmp_path), REPORT="TEMPORARY_OUTPUT"
    )
    expected = read(fit(degrees).OUTPUT)
    assert_allclose(read(found.OUTPUT)["C_x1"], expected["C_x1"], atol=1e-5)
    assert "measured on the ellipsoid" in found.log
    assert json.loads(found.OUTPUT.metadata().abstract())["distance"] == "chord"
    applied = run("predict", MODEL=found.MODEL, INPUT=degrees)
    assert_allclose(read(applied.OUTPUT)["PREDICTED"], expected["PREDICTED"], atol=1e-5)
    assert np.isfinite(read_raster(found.FIRST_RASTER)[1]).any()


@pytest.mark.parametrize(
    ("crs", "box"),
    [("EPSG:5070", (-124, 25, -67, 49)), ("EPSG:32633", (12, 0, 18, 80)), ("EPSG:3413", (-60, 62, -20, 82))],
)
def test_a_map_that_suits_its_data_keeps_its_planar_result(crs, box):
    made = projected(in_degrees(*box), crs)
    xy = [(each.geometry().asPoint().x(), each.geometry().asPoint().y()) for each in made.getFeatures()]
    assert_allclose(read(fit(made).OUTPUT)["C_x1"], fit_gwr(xy, X, Y, bandwidth=60).coefficients[:, 1])


def test_a_polygon_that_the_date_line_splits_on_a_world_map():
    def box(left, right, y):
        return f"(({left} {y - 0.01},{right} {y - 0.01},{right} {y + 0.01},{left} {y + 0.01},{left} {y - 0.01}))"

    centers = [each.geometry().asPoint() for each in in_degrees(176, -20, 184, -12).getFeatures()]
    shapes = [f"MultiPolygon({box(each.x() - 1e-3, each.x() + 1e-3, each.y())})" for each in centers]
    shapes[0] = f"MultiPolygon({box(179.5, 179.99, -16)},{box(-179.99, -179.9, -16)})"
    degrees = layer(shapes, FIELDS, crs="EPSG:4326", kind="MultiPolygon")
    assert_allclose(
        read(fit(projected(degrees, "EPSG:8857")).OUTPUT)["C_x1"], read(fit(degrees).OUTPUT)["C_x1"], atol=1e-4
    )


def test_a_model_that_version_1_fitted_on_a_flat_world_map_stays_flat():
    made = projected(in_degrees(-180, -60, 180, 70), "EPSG:8857")
    found = run("predict", MODEL=str(data.ROOT / "tests" / "fixtures" / "version-1-equal-earth.gwr"), INPUT=made)
    xy = [(each.geometry().asPoint().x(), each.geometry().asPoint().y()) for each in made.getFeatures()]
    assert_allclose(read(found.OUTPUT)["PREDICTED"], fit_gwr(xy, X, Y, bandwidth=60).fitted, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        'LOCAL_CS["Undefined Cartesian SRS with unknown unit",UNIT["unknown",0]]',
        'LOCAL_CS["Undefined Cartesian SRS",UNIT["metre",1]]',
        'LOCAL_CS["Site grid",UNIT["unknown",0]]',
    ],
)
def test_a_geopackage_from_r_without_a_crs(text, tmp_path):
    bare, path = layer(COORDS, FIELDS, crs=""), str(tmp_path / "r.gpkg")
    gdal.VectorTranslate(
        path, save({"INPUT": bare}, tmp_path / "bare.gpkg"), dstSRS=osr.SpatialReference(text), reproject=False
    )
    band = {"NEIGHBORHOOD": 1, "BANDWIDTH": 3000}
    found = run(
        "gwr", points(), INPUT=path, **band, MODEL=str(tmp_path / "m.gwr"), RASTERS=str(tmp_path), CELL_SIZE=900
    )
    expected = read(run("gwr", points(), INPUT=bare, **band).OUTPUT)["PREDICTED"]
    assert "layer units" in found.log
    for output in (found.OUTPUT, run("predict", MODEL=found.MODEL, INPUT=path).OUTPUT):
        assert_allclose(read(output)["PREDICTED"], expected)
