"""The layers and files that people really have, against every tool that reads them."""

import gc
import os
import re
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsPointXY,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)

from gwr_toolbox.core import fit_gwr
from support import data
from support.layers import CRS, ORIGIN, colors, layer, points, read, run

COORDS, X, Y = data.base()
CLEAN = fit_gwr(COORDS, X, Y, bandwidth=60).coefficients[:, 1]
FITTERS = ["gwr", "mgwr", "globalregression", "learn"]
QUICK = {"BANDWIDTH": 60, "BANDWIDTHS": "100,60,100", "LEARNER": 2}
FIELDS = {"y": Y, "x1": X[:, 0], "x2": X[:, 1]}


def slopes(parameters, **more):
    return read(run("gwr", {**points(), "BANDWIDTH": 60, **parameters}, **more).OUTPUT)["C_x1"]


def refused(message, parameters, tool="gwr", **more):
    with pytest.raises(QgsProcessingException, match=message) as error:
        run(tool, {**points(), **QUICK, **parameters}, **more)
    assert "Traceback" not in str(error.value)


@pytest.mark.parametrize("tool", FITTERS)
def test_unusable_rows_stay_with_a_reason(tool):
    shapes, x1, y = [f"Point({a} {b})" for a, b in COORDS + ORIGIN], X[:, 0].tolist(), [repr(v) for v in Y.tolist()]
    shapes[1], shapes[2], x1[3], x1[4], x1[5], y[6], y[7] = None, "Point EMPTY", None, np.nan, np.inf, "", " NA "
    found = run(tool, points(), **QUICK, INPUT=layer(shapes, {**FIELDS, "x1": x1, "y": y}))
    fields, kept = read(found.OUTPUT), np.r_[0, 8:200]
    assert fields["STATUS"][1:8].tolist() == ["no location"] * 2 + ["x1 is missing"] * 3 + ["y is missing"] * 2
    assert "no location (2), y is missing (2), x1 is missing (3)" in found.warnings
    assert found.FEATURES_USED == 193
    assert np.isnan(fields["PREDICTED"][1:8]).all()
    alone = run(tool, points((COORDS[kept], X[kept], Y[kept])), **QUICK)
    assert_allclose(fields["PREDICTED"][kept], read(alone.OUTPUT)["PREDICTED"])


@pytest.mark.parametrize("tool", ["gwr", "mgwr", "globalregression"])
def test_a_population_of_zero_is_excluded(tool):
    *rows, population = data.counts()
    population[9] = 0
    found = run(tool, points(rows, people=population), MODEL_TYPE=2, EXPOSURE="people")
    assert read(found.OUTPUT)["STATUS"][9] == "people is not above zero"
    assert np.nanmedian(read(found.OUTPUT)["INTERCEPT"]) == pytest.approx(-6, abs=0.05)


@pytest.mark.parametrize("tool", [*FITTERS, "compareneighborhoods"])
def test_bad_input_is_named_by_every_tool(tool):
    assert (
        "x1 is -9999 in feature 8"
        in run(tool, points(x1=np.where(np.arange(200) == 7, -9999, X[:, 0])), **QUICK).warnings
    )
    refused("EPSG:4326 is in degrees", {"INPUT": layer(COORDS, FIELDS, crs="EPSG:4326")}, tool)
    refused("no field named “x3”, “x4”. Its fields are: “y”, “x1”, “x2”", {"EXPLANATORY": "x1;x3;x4"}, tool)
    refused("y cannot explain itself", {"EXPLANATORY": "x1;y"}, tool)
    refused("holds 1, 2", points(y=np.arange(200) % 2 + 1), tool, MODEL_TYPE=1)
    refused("has no geometry", {"INPUT": layer([None] * 200, FIELDS, kind="None")}, tool)
    refused("same place", {"INPUT": layer(COORDS * 0, FIELDS)}, tool)
    refused("too few", points((COORDS[:3], X[:3], Y[:3])), tool)


def test_all_the_problems_come_in_one_message():
    refused("(?s)x1 holds “tall” in feature 1.*x2 holds “<5”", points(x1=["tall"] * 200, x2=["<5"] * 200))
    refused(
        "(?s)x1 has the same value.*x2 has the same value.*900 neighbors",
        points(x1=[1] * 200, x2=[2] * 200),
        BANDWIDTH=900,
    )


@pytest.mark.parametrize(("longitude", "latitude"), [(20, 70), (179.95, -17), (0, 89.95)])
def test_degrees_give_true_distances(longitude, latitude):
    ellipsoid = QgsDistanceArea()
    ellipsoid.setEllipsoid("WGS84")
    center, offsets = QgsPointXY(longitude, latitude), COORDS - 5000
    placed = [ellipsoid.computeSpheroidProject(center, np.hypot(*offset), np.arctan2(*offset)) for offset in offsets]
    made = layer(np.array([(p.x(), p.y()) for p in placed]), FIELDS, crs="EPSG:4326")
    band = {"NEIGHBORHOOD": 1, "BANDWIDTH": 3000}
    assert_allclose(slopes({"INPUT": made}, **band), slopes({}, **band), atol=1e-4)


@pytest.mark.parametrize(
    "crs", ["EPSG:3857", "EPSG:3395", "EPSG:4087", "EPSG:4807", "PROJ:+proj=utm +zone=33 +datum=WGS84 +units=us-ft"]
)
def test_other_units_and_mercator_give_meters(crs):
    made = run("native:reprojectlayer", points(), TARGET_CRS=QgsCoordinateReferenceSystem(crs)).OUTPUT
    band = {"NEIGHBORHOOD": 1, "BANDWIDTH": 3000}
    assert_allclose(slopes({"INPUT": made}, **band), slopes({}, **band), atol=2e-3)


def test_a_layer_without_a_crs_keeps_its_units():
    found = run("gwr", points(), INPUT=layer(COORDS / 1000, FIELDS, crs=""), NEIGHBORHOOD=1, BANDWIDTH=3)
    assert "3 layer units" in found.log
    assert "could be degrees" in found.warnings
    assert_allclose(read(found.OUTPUT)["C_x1"], slopes({}, NEIGHBORHOOD=1, BANDWIDTH=3000))


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("PointZM", "PointZM({x} {y} 9000 4)"),
        ("MultiPoint", "MultiPoint(({a} {b}),({c} {d}))"),
        ("LineString", "LineString({a} {b},{c} {d})"),
        ("PolygonZ", "PolygonZ(({a} {b} 1,{c} {b} 2,{c} {d} 3,{a} {d} 4,{a} {b} 1))"),
        ("Polygon", "Polygon(({a} {b},{c} {d},{c} {b},{a} {d},{a} {b}))"),
        ("CurvePolygon", "CurvePolygon(CircularString({a} {y},{x} {d},{c} {y},{x} {b},{a} {y}))"),
    ],
)
def test_any_geometry_is_located_at_its_center_and_returned_unchanged(kind, shape):
    shapes = [shape.format(x=x, y=y, a=x - 9, b=y - 9, c=x + 9, d=y + 9) for x, y in COORDS + ORIGIN]
    made = layer(shapes, FIELDS, kind=kind)
    found = run("gwr", points(), INPUT=made, BANDWIDTH=60).OUTPUT
    assert_allclose(read(found)["C_x1"], CLEAN, atol=2e-3)
    assert [f.geometry().asWkb() for f in found.getFeatures()] == [f.geometry().asWkb() for f in made.getFeatures()]


def test_a_polygon_split_by_the_date_line_stays_there():
    def box(left, right, y):
        return f"(({left} {y - 0.01},{right} {y - 0.01},{right} {y + 0.01},{left} {y + 0.01},{left} {y - 0.01}))"

    degrees = COORDS / 5000 + [179, -17]
    degrees[0, 0] = 180
    wrapped = np.column_stack([(degrees[:, 0] + 180) % 360 - 180, degrees[:, 1]])
    shapes = [f"MultiPolygon({box(x - 1e-4, x + 1e-4, y)})" for x, y in wrapped]
    shapes[0] = f"MultiPolygon({box(179.9, 180, degrees[0, 1])},{box(-180, -179.9, degrees[0, 1])})"
    polygons = layer(shapes, FIELDS, crs="EPSG:4326", kind="MultiPolygon")
    assert_allclose(slopes({"INPUT": polygons}), slopes({"INPUT": layer(degrees, FIELDS, crs="EPSG:4326")}), atol=1e-6)


def test_selected_features_only():
    made = QgsProject.instance().addMapLayer(points(row=np.arange(200))["INPUT"])
    made.selectByExpression("row % 2 = 0")
    fields = read(
        run("gwr", points(), INPUT=QgsProcessingFeatureSourceDefinition(made.id(), True), BANDWIDTH=40).OUTPUT
    )
    assert_allclose(
        fields["C_x1"][np.argsort(fields["row"])], fit_gwr(COORDS[::2], X[::2], Y[::2], bandwidth=40).coefficients[:, 1]
    )


def csv(header="east,north,y,x1,x2", separator=",", number=repr, before="", after="", end="\n"):
    rows = np.column_stack([COORDS + ORIGIN, Y, X]).tolist()
    return before + end.join(
        [header.replace(",", separator), *(separator.join(map(number, row)) for row in rows), after]
    )


def from_file(tmp_path, text, **more):
    (tmp_path / "rows.csv").write_bytes(text.encode())
    return {"INPUT": str(tmp_path / "rows.csv"), "X_FIELD": "east", "Y_FIELD": "north", "FIELDS_CRS": CRS, **more}


@pytest.mark.parametrize(
    "text",
    [
        csv(),
        csv(separator=";", number=lambda v: repr(v).replace(".", ",")),
        csv(separator=";", number=lambda v: f"{v:_.12f}".replace(".", ",").replace("_", ".")),
        csv(separator="\t", number=lambda v: f"{v:,.12f}".replace("-", "−")),
        csv(number=lambda v: f'" {v:_.12f} "'.replace("_", "\u00a0")),
        csv(number=lambda v: f"{v:.15E}", before="\ufeff", end="\r\n"),
        csv(header="EAST, North ,Y,X1,x2", after=",,,,\n\n1,1,NA,#N/A,-\n"),
    ],
    ids=range(7),
)
def test_a_table_as_people_save_it_gives_the_clean_result(text, tmp_path):
    found = run("gwr", {**points(), **from_file(tmp_path, text)}, BANDWIDTH=60).OUTPUT
    assert_allclose({name.lower(): values for name, values in read(found).items()}["c_x1"][:200], CLEAN, atol=1e-8)
    assert found.crs().authid() == CRS
    assert next(found.getFeatures()).geometry().asPoint().x() == pytest.approx(COORDS[0, 0] + ORIGIN[0])


def test_a_title_row_and_ambiguous_numbers_name_their_cause(tmp_path):
    refused("(?s)Its fields are: “House sales”.*first row", from_file(tmp_path, csv(before="House sales,,,,\n")))
    refused(
        "x1 holds “1,001” in feature 1, which could mean 1001 or 1.001", points(x1=[f"{i},001" for i in range(1, 201)])
    )
    refused("mixes decimal points and commas", points(x1=["1,5", "2.5"] * 100))
    refused("both “X field”", {"X_FIELD": "x1"})


def test_longitude_and_latitude_fields_need_no_crs():
    degrees = COORDS / 20_000 + [20, 70]
    table = layer([None] * 200, {**FIELDS, "Lon": degrees[:, 0], "Lat": degrees[:, 1]}, crs="", kind="None")
    assert_allclose(
        slopes({"INPUT": table}, X_FIELD="Lon", Y_FIELD="Lat"),
        slopes({"INPUT": layer(degrees, FIELDS, crs="EPSG:4326")}),
    )


@pytest.mark.parametrize("source", ["gpkg", "shp", "geojson", "xlsx"])
@pytest.mark.parametrize("target", ["gpkg", "shp", "geojson", "csv"])
def test_formats_in_and_out(source, target, tmp_path):
    east, north = (COORDS + ORIGIN).T
    path = run("native:savefeatures", points(east=east, north=north), OUTPUT=str(tmp_path / f"in.{source}")).OUTPUT
    located = {"X_FIELD": "east", "Y_FIELD": "north"} if source == "xlsx" else {}
    assert_allclose(
        slopes({"INPUT": path}, OUTPUT=str(tmp_path / f"out.{target}"), **located).astype(float), CLEAN, atol=1e-8
    )


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_the_plugins_own_output_as_input(suffix, tmp_path):
    first = run("gwr", points(), BANDWIDTH=150, OUTPUT=str(tmp_path / f"a.{suffix}")).OUTPUT
    second = read(run("gwr", points(), INPUT=first, BANDWIDTH=60, OUTPUT=str(tmp_path / f"b.{suffix}")).OUTPUT)
    assert_allclose(second["C_x1"], CLEAN)
    assert_allclose(second["C_x1_IN"], read(first)["C_x1"])


@pytest.mark.parametrize(
    ("keys", "field"), [(np.arange(200) // 2, "fid_IN"), (np.arange(200) * 3 + 5, "fid"), (["a"] * 200, "fid_IN")]
)
@pytest.mark.parametrize("first", [True, False])
def test_a_fid_field_loses_no_row_and_no_value(keys, field, first, tmp_path):
    made = layer(COORDS, {"fid": keys, "geom": keys, **FIELDS} if first else {**FIELDS, "fid": keys})
    fields = read(run("gwr", points(), INPUT=made, BANDWIDTH=60, OUTPUT=str(tmp_path / "out.gpkg")).OUTPUT)
    assert_allclose(fields["C_x1"], CLEAN)
    assert_array_equal(fields[field if first else "fid_IN"], keys)


@pytest.mark.parametrize(
    "names",
    [
        ("household_income_2010", "household_income_2020"),
        ("население_2010", "население_2020"),
        ("rate", "RATE"),
        ("INTERCEPT", "人口"),
    ],
)
@pytest.mark.parametrize("suffix", ["shp", "gpkg"])
def test_awkward_names_put_no_value_under_the_wrong_one(names, suffix, tmp_path):
    made = layer(COORDS + ORIGIN, {"y": Y, **dict(zip(names, X.T, strict=True))})
    found = run(
        "gwr",
        INPUT=made,
        DEPENDENT="y",
        EXPLANATORY=list(names),
        BANDWIDTH=60,
        OUTPUT=str(tmp_path / f"o.{suffix}"),
        REPORT=str(tmp_path / "r.html"),
    )
    fields, renamed = read(found.OUTPUT), dict(re.findall(r"(\w+) → (\w+)", found.log))
    expected = fit_gwr(COORDS, X, Y, bandwidth=60).coefficients
    for j, name in enumerate(["INTERCEPT", *(f"C_{name}" for name in names)]):
        assert_allclose(fields[renamed.get(name, name) if j else name], expected[:, j])
    assert len(set(colors(found.OUTPUT))) > 4


def test_markup_in_names_stays_text(tmp_path):
    names = ['<script>alert("a")</script>', "it's $x^$ [% 1 %] {0} ../.."]
    made = layer(COORDS + ORIGIN, {"<b>y": Y, **dict(zip(names, X.T, strict=True))}, name="<i>places")
    found = run(
        "gwr",
        INPUT=made,
        DEPENDENT="<b>y",
        EXPLANATORY=names,
        REPORT=str(tmp_path / "r.html"),
        RASTERS=str(tmp_path / "rasters"),
        CELL_SIZE=1000,
    )
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert "<b>" not in page
    assert "&lt;script&gt;" in page
    assert {os.path.dirname(path) for path in found.RASTER_LAYERS} == {str(tmp_path / "rasters")}
    for name in names:
        found.OUTPUT.styleManager().setCurrentStyle(f"Coefficient: {name}")
        assert len(set(colors(found.OUTPUT))) > 2


def test_outputs_never_harm_the_input(tmp_path):
    path = run("native:savefeatures", points(), OUTPUT=str(tmp_path / "in.gpkg"), LAYER_NAME="sales").OUTPUT.split("|")[
        0
    ]
    for output in (
        path,
        path[:-5],
        f"{tmp_path}/../{tmp_path.name}/in.gpkg",
        f"ogr:dbname='{path}' table=\"sales\" (geom)",
    ):
        refused("would overwrite", {"INPUT": path}, OUTPUT=output)
    refused("would overwrite", {"INPUT": path}, MODEL=path)
    refused(
        "would overwrite",
        {},
        OUTPUT=str(tmp_path / "a.gpkg"),
        PREDICTION_INPUT=path,
        PREDICTION_OUTPUT=str(tmp_path / "a.gpkg"),
    )
    refused("cannot be written", {}, OUTPUT=f"{path}/no/out.gpkg")
    refused("cannot be written", {}, REPORT=str(tmp_path))
    beside = run(
        "gwr", points(), INPUT=path, BANDWIDTH=60, OUTPUT=f"ogr:dbname='{path}' table=\"result\" (geom)"
    ).OUTPUT
    assert len(set(colors(beside))) > 4
    assert_allclose(read(f"{path}|layername=sales")["y"], Y)


@pytest.mark.parametrize("first", [0, 20, 40])
def test_every_run_ends_in_a_clear_error_or_in_values_with_reasons(first):
    assert sum(map(random_run_ends_in_values, range(first, first + 20))) >= 8


def random_run_ends_in_values(seed):
    random = np.random.default_rng(seed)
    n, kind = int(random.choice([6, 12, 40, 150])), int(random.integers(3))

    def column():
        shapes = [
            random.normal(size=n),
            random.random(n) < 0.1,
            random.lognormal(0, 4, n),
            random.integers(3, size=n),
            np.arange(n),
        ]
        return shapes[random.integers(5)] * 10.0 ** random.choice([-9, 0, 0, 12]) + random.choice([0, 0, 1e4])

    layouts = [
        random.random((n, 2)),
        random.integers(3, size=(n, 2)),
        np.outer(random.random(n), [1, 1]),
        random.standard_cauchy((n, 2)),
    ]
    y = [column(), random.random(n) < random.choice([0.1, 0.5]), random.poisson(random.lognormal(0, 2, n))][kind] * 1.0
    parameters = points((layouts[random.integers(4)] * 1000.0, np.column_stack([column(), column()]), y))
    options = {
        "MODEL_TYPE": kind,
        "KERNEL": int(random.integers(6)),
        "NEIGHBORHOOD": int(random.integers(2)),
        "SEARCH": int(random.integers(3)),
    }
    options |= {"CRITERION": int(random.integers(4)), "GLOBAL_FIELDS": [None, "x2"][seed % 3 == 0], "TREES": 3}
    tool = FITTERS[seed % (3 if kind == 2 else 4)]
    try:
        found = run(
            tool,
            parameters,
            **options,
            PREDICTION_INPUT=points()["INPUT"],
            PREDICTION_OUTPUT="TEMPORARY_OUTPUT",
            REPORT="TEMPORARY_OUTPUT" if seed % 5 == 0 else None,
        )
    except QgsProcessingException as error:
        assert "error of its own" not in str(error), seed
        return False
    for output in (found.OUTPUT, found.PREDICTION_OUTPUT):
        fields = read(output)
        unscored = ("RESIDUAL", "STD_RESID", "RATIO") * (output is found.PREDICTION_OUTPUT)
        numbers = np.array([each for name, each in fields.items() if each.dtype == float and name not in unscored])
        assert not np.isinf(numbers).any()
        assert np.isfinite(numbers[:, fields["STATUS"] == "ok"]).all(), seed
    return True


def test_limits_refuse_at_once_under_a_memory_cap():
    code = """
import resource, numpy as np
from gwr_toolbox.core import GwrError, fit_gwr, fit_mgwr
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
for fit, rows, fields in ((fit_gwr, 5_000_001, 1), (fit_gwr, 2000, 300), (fit_mgwr, 300_000, 1)):
    random = np.random.default_rng(0).random
    try:
        fit(random((rows, 2)), random((rows, fields)), random(rows))
    except GwrError as error:
        print(error)
"""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces the cap")
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert re.search(r"(?s)limit is 5,000,000.*limits are 256 terms.*at most 250,000", printed)


def test_a_hundred_runs_leak_no_threads_or_arrays():
    parameters = {**points(), "BANDWIDTH": 60, "SIGNIFICANCE": 1}
    run("gwr", parameters)
    threads = threading.active_count()
    tracemalloc.start()
    for _ in range(100):
        run("gwr", parameters)
    gc.collect()
    # A leak is many blocks. One large one can be a table of Python's own, such as that of its interned strings.
    held = sum(sorted(trace.size for trace in tracemalloc.take_snapshot().traces)[:-1])
    tracemalloc.stop()
    assert threading.active_count() == threads
    assert held < 1_000_000


@pytest.mark.parametrize("tool", FITTERS)
def test_the_blank_cells_of_a_batch_row_are_skipped(tool):
    blank = QgsProcessingOutputLayerDefinition("", QgsProject.instance())
    found = run(tool, points(), **QUICK, PREDICTION_OUTPUT=blank, PREDICTION_INPUT="", MODEL="", RASTERS="", REPORT="")
    assert found.FEATURES_USED == 200


@pytest.mark.parametrize("unit", [1e-18, 1e15])
def test_a_shapefile_keeps_very_small_and_large_coefficients(unit, tmp_path):
    assert_allclose(slopes(points(y=Y * unit), OUTPUT=str(tmp_path / "out.shp")) / unit, CLEAN)


def test_a_status_is_never_a_formula():
    made = layer(COORDS, {"y": Y, "=1+1": [None, *X[1:, 0].tolist()]})
    assert read(run("gwr", points(), INPUT=made, EXPLANATORY="=1+1").OUTPUT)["STATUS"][0] == "'=1+1 is missing"
