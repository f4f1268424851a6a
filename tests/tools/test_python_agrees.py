"""A tool and Python give the same table on the same GeoPackage, and read each other's models."""

import geopandas
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QDate

from gwr_toolbox import core
from gwr_toolbox.core.families import FAMILIES
from support import data
from support.layers import GEORGIA, ORIGIN, layer, points, read, run, save

COORDS, X, Y = data.base()
FUNCTIONS = {"gwr": core.fit_gwr, "mgwr": core.fit_mgwr, "globalregression": core.fit_global, "learn": core.fit_learner}


def assert_same_table(ours, output, inputs, tolerance=1e-6):
    theirs = {name: values for name, values in read(output).items() if name not in (*inputs, "fid")}
    assert list(ours.columns) == list(theirs)
    for name, values in theirs.items():
        if values.dtype == float:
            assert_allclose(ours[name], values, rtol=tolerance, atol=tolerance, err_msg=name)
        else:
            assert_array_equal(ours[name].fillna(""), [each or "" for each in values], name)


def messy(path, crs, kind=0):
    """With a category, dates, an exposure and missing values."""
    *counts, people = data.counts(gamma=True)
    coords, X, y = [data.base(), data.binary(200), counts][kind]
    x1, people[9] = [None, *X[1:, 0].tolist()], 0
    more = {"wall": np.resize(["brick", "wood", "brick", "NA", "tin"], 200), "people": people}
    more["sold"] = [QDate(2020, 1, 1).addDays(7 * row % 900) for row in range(200)]
    made = points((coords, X, y), x1=x1, **more, **{"y": ["ill" if v else "healthy" for v in y]} if kind == 1 else {})
    moved = run("native:reprojectlayer", made, TARGET_CRS=QgsCoordinateReferenceSystem(crs)).OUTPUT
    return save({"INPUT": moved}, path), geopandas.read_file(path).set_axis(np.arange(200) * 3 + 7)


@pytest.mark.parametrize(
    ("tool", "kind", "crs"),
    [
        ("gwr", 0, "EPSG:4326"),
        ("gwr", 1, "EPSG:3857"),
        ("gwr", 2, "ESRI:54030"),
        ("mgwr", 0, "PROJ:+proj=utm +zone=33 +datum=WGS84 +units=us-ft"),
        ("globalregression", 2, "EPSG:32633"),
        ("learn", 0, "EPSG:32633"),
    ],
)
def test_the_same_table_findings_and_model(tool, kind, crs, tmp_path):
    path, frame = messy(tmp_path / "in.gpkg", crs, kind)
    options = {"family": list(FAMILIES)[kind], **({"exposure": frame["people"]} if kind == 2 else {})}
    options |= {"trees": 5} if tool == "learn" else {"standardize": True}
    fit = FUNCTIONS[tool](frame.geometry, frame[["x1", "x2", "wall"]], frame["y"], **options)
    parameters = {"MODEL_TYPE": kind, "EXPOSURE": "people" if kind == 2 else None, "CATEGORICAL": "wall", "TREES": 5}
    found = run(tool, points(), INPUT=path, **parameters, STANDARDIZE=True, MODEL=str(tmp_path / "tool.gwr"))
    assert_same_table(fit.to_frame(), found.OUTPUT, frame.columns)
    assert fit.to_frame().index.equals(frame.index)
    assert all(line in found.log for line in str(fit).split("\n\n")[0].splitlines())

    fit.save(tmp_path / "python.gwr")
    ours = core.predict(
        core.load_model(found.MODEL),
        frame.geometry.to_crs(4326),
        frame[frame.columns[::-1]],
        exposure=options.get("exposure"),
    )
    assert_same_table(
        ours.to_frame(), run("predict", MODEL=str(tmp_path / "python.gwr"), INPUT=path).OUTPUT, frame.columns
    )
    used = fit.to_frame()["PREDICTED"].dropna()
    assert_allclose(core.load_model(found.MODEL).to_frame()["PREDICTED"], used, rtol=1e-4, atol=1e-5)


def test_polygons_dates_and_plain_degrees(tmp_path):
    counties = geopandas.read_file(data.SAMPLE)
    fit = core.fit_gwr(counties.geometry, counties[GEORGIA["EXPLANATORY"]], counties["PctBach"])
    assert_same_table(fit.to_frame(), run("gwr", GEORGIA).OUTPUT, counties.columns)
    path, frame = messy(tmp_path / "in.gpkg", "EPSG:4326")
    degrees, options = frame.get_coordinates().to_numpy(), {"times": frame["sold"], "time_scale": 3, "adaptive": False}
    fit = core.fit_gwr(degrees, frame[["x1", "x2"]], frame["y"], lonlat=True, **options)
    found = run("gwr", points(), INPUT=path, TIME_FIELD="sold", TIME_SCALE=3, NEIGHBORHOOD=1)
    assert_same_table(fit.to_frame(), found.OUTPUT, frame.columns)
    fit.save(tmp_path / "m.gwr")
    predicted = read(run("predict", MODEL=str(tmp_path / "m.gwr"), INPUT=path).OUTPUT)["PREDICTED"]
    assert_allclose(core.predict(fit, degrees, frame, times=frame["sold"]).mean, predicted)


def test_validation_and_the_comparison(tmp_path):
    found = run("gwr", points(), MODEL=str(tmp_path / "m.gwr"))
    ours, theirs = (
        core.validate(core.load_model(found.MODEL), by="rows"),
        run("validate", MODEL=found.MODEL, FOLDS_BY=2),
    )
    assert_same_table(ours.to_frame(), theirs.OUTPUT, [])
    assert (ours.scores["R2"], ours.global_scores["MAE"]) == (theirs.R2, theirs.GLOBAL_MAE)
    assert "Single rows were held out" in str(ours)
    ours, theirs = core.compare_neighborhoods(COORDS + ORIGIN, X, Y), run("compareneighborhoods", points())
    assert (ours.chosen.bandwidth, ours.fixed.aicc, ours.density_cv) == (
        theirs.BANDWIDTH,
        theirs.FIXED_AICC,
        theirs.DENSITY_CV,
    )
    assert "Swing in sparse areas" in str(ours)


def assert_same_pairs(matrix, output):
    fields = read(output)
    theirs = sorted(
        zip(*(fields[name].astype(float) for name in ("origin_id", "destination_id", "distance")), strict=True)
    )
    assert_allclose(sorted(zip(matrix.row, matrix.col, matrix.data, strict=True)), theirs)


def test_distance_tables(tmp_path):
    counties = geopandas.read_file(data.SAMPLE).assign(row=range(159))
    counties.to_file(path := str(tmp_path / "counties.gpkg"))
    for index, contiguity in enumerate(["queen", "rook"]):
        found = run("contiguitydistances", INPUT=path, ID_FIELD="row", CONTIGUITY=index, MAX_DISTANCE=2)
        assert_same_pairs(core.contiguity_distances(counties, contiguity=contiguity, max_distance=2), found.OUTPUT)
    ends = [((0, k), (10_000, k)) for k in (0, 4000, 9000)] + [((k, -50), (k, 10_000)) for k in (2000, 7000)]
    shapes = ["LineString({} {},{} {})".format(*(np.array(line) + ORIGIN).ravel()) for line in ends]
    roads = save({"INPUT": layer(shapes, {"speed": [30, 50, 0, 80, 20]}, kind="LineString")}, tmp_path / "roads.gpkg")
    places = save(points(row=range(200)), tmp_path / "places.gpkg")
    found = run(
        "networkdistances",
        INPUT=places,
        ID_FIELD="row",
        NETWORK=roads,
        SPEED_FIELD="speed",
        NEIGHBORS=30,
        CONNECT_CROSSINGS=True,
    )
    lines = geopandas.read_file(roads).to_crs(4326)
    ours = core.network_distances(
        geopandas.read_file(places), lines, speeds=lines["speed"], neighbors=30, crossings=True
    )
    assert_same_pairs(ours, found.OUTPUT)
