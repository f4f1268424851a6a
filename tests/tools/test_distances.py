"""Time fields, distance tables, and the tools that build them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QDate

from gwr_toolbox.core import fit_gwr, predict
from support import data
from support.layers import CRS, GEORGIA, ORIGIN, layer, points, read, read_raster, run

COORDS, X, Y = data.base()
IDS = np.arange(200) + 100
DAYS = np.random.default_rng(1).integers(2000, size=200)
DATES = [QDate(2000, 1, 1).addDays(int(day)) for day in DAYS]


def pairs(table):
    fields = read(table)
    return dict(zip(zip(fields["origin_id"], fields["destination_id"], strict=True), fields["distance"], strict=True))


def streets(lines, **fields):
    shapes = ["LineString(" + ",".join(f"{x} {y}" for x, y in np.array(line) + ORIGIN) + ")" for line in lines]
    return layer(shapes, fields or {"n": range(len(lines))}, kind="LineString", name="streets")


@pytest.mark.parametrize("times", [DATES, [date.toString("yyyy-MM-dd") + "T00:00" for date in DATES], DAYS])
def test_dates_text_and_numbers_are_times(times, tmp_path):
    parameters, dated = points(when=times), times is not DAYS
    found = run(
        "gwr",
        parameters,
        TIME_FIELD="when",
        TIME_SCALE=4,
        BANDWIDTH=60,
        MODEL=str(tmp_path / "m.gwr"),
        RASTERS=str(tmp_path),
        CELL_SIZE=2000,
        RASTER_TIME="2000-01-31" if dated else "30",
    )
    fit = fit_gwr(COORDS, X, Y, times=DAYS, time_scale=4, bandwidth=60)
    assert_allclose(read(found.OUTPUT)["C_x1"], fit.coefficients[:, 1])
    assert ("One day apart counts as 4 meters apart" in found.log) == dated
    assert_allclose(read(run("predict", parameters, MODEL=found.MODEL).OUTPUT)["PREDICTED"], fit.fitted)
    centers, slopes = read_raster(found.FIRST_RASTER)
    assert_allclose(
        slopes, predict(fit, centers - ORIGIN, 0 * centers, times=[30] * len(centers)).coefficients[:, 1], rtol=1e-6
    )


@pytest.mark.parametrize("matrix", [0, 1])
@pytest.mark.parametrize("tool", ["gwr", "learn"])
def test_qgis_own_distance_matrix_gives_the_ordinary_fit(matrix, tool):
    parameters = {**points(id=IDS), "BANDWIDTH": 60, "LEARNER": 2}
    made = parameters["INPUT"]
    table = run(
        "qgis:distancematrix", INPUT=made, INPUT_FIELD="id", TARGET=made, TARGET_FIELD="id", MATRIX_TYPE=matrix
    ).OUTPUT
    assert_allclose(
        read(run(tool, parameters, DISTANCES=table, ID_FIELD="id").OUTPUT)["PREDICTED"],
        read(run(tool, parameters).OUTPUT)["PREDICTED"],
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("rows", "more", "message"),
    [
        ([("100", "7", 1.0)], {}, "id “7”, which no feature has in id"),
        ([("100", "101", -1.0)], {}, "from “100” to “101” is -1"),
        ([("100", "101", 1.0), ("100.0", "101", 2.0)], {}, "repeats the pair"),
        ([("100", "101", 1.0)], {"ID_FIELD": "twice"}, "twice repeats “0”, in features 1 and 2"),
        ([("100", "101", 1.0)], {"ID_FIELD": None}, "needs “ID field”"),
        ([("100", "101", 1.0)], {"RASTERS": "TEMPORARY_OUTPUT"}, "no distances to a raster"),
        ([("100", "101", 1.0)], {"TIME_FIELD": "id"}, "cannot be combined with a time field"),
    ],
)
def test_a_bad_table_is_refused(rows, more, message):
    table = layer(
        [None] * len(rows),
        dict(zip(("origin_id", "destination_id", "distance"), zip(*rows, strict=True), strict=True)),
        kind="None",
    )
    with pytest.raises(QgsProcessingException, match=message):
        run("gwr", points(id=IDS, twice=IDS * 0), **{"DISTANCES": table, "ID_FIELD": "id", **more})


@pytest.mark.parametrize("timed", [False, True])
def test_network_costs_match_qgis_shortest_path(timed):
    random = np.random.default_rng(0)
    corners = np.indices((6, 6)).transpose(1, 2, 0) * 1000 + random.integers(-300, 300, (6, 6, 2))
    lines = [*corners[::2], *corners.transpose(1, 0, 2)]
    network, stops = streets(lines, speed=random.integers(20, 90, len(lines))), random.random((6, 2)) * 5000 + ORIGIN
    ours = pairs(
        run(
            "networkdistances",
            INPUT=layer(stops, {"id": range(6)}),
            ID_FIELD="id",
            NETWORK=network,
            SPEED_FIELD="speed" if timed else None,
        ).OUTPUT
    )
    assert len(ours) == 30
    for end in range(1, 6):
        ends = {name: f"{x},{y} [{CRS}]" for name, (x, y) in (("START_POINT", stops[0]), ("END_POINT", stops[end]))}
        theirs = run(
            "native:shortestpathpointtopoint", INPUT=network, STRATEGY=int(timed), SPEED_FIELD="speed", **ends
        ).TRAVEL_COST
        assert ours["0", str(end)] == pytest.approx(theirs * (60 if timed else 1), rel=1e-3)


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326"])
def test_features_that_are_cut_off_are_reported_with_the_cure(crs):
    network = streets([[(0, 500), (1000, 500)], [(500, 0), (500, 1000)], [(1002, 500), (2000, 500)]])
    places = layer(np.array([[0, 510], [100, 490], [510, 1000], [2000, 500]]) + ORIGIN, {"id": list("abcd")})
    parameters = {
        "INPUT": run("native:reprojectlayer", INPUT=places, TARGET_CRS=crs).OUTPUT,
        "ID_FIELD": "id",
        "NETWORK": network,
    }
    found = run("networkdistances", parameters)
    assert "2 features are cut off from the main network: c, d" in found.warnings
    assert "CONNECT_CROSSINGS" in found.warnings
    cured = run("networkdistances", parameters, CONNECT_CROSSINGS=True, TOLERANCE=3, MAX_DISTANCE=1600)
    assert cured.CUT_OFF == 0
    assert pairs(cured.OUTPUT)["a", "c"] == pytest.approx(1000, abs=1)
    assert ("a", "d") not in pairs(cured.OUTPUT)


def test_a_river_without_bridges_is_recovered_better():
    coords, X, y = data.base(400)
    truth = np.where(coords[:, 0] < 5000, -1.0, 2.0)
    parameters = points((coords, X, y + (truth - data.slope(coords)) * X[:, 0]), id=np.arange(400))
    steps = np.arange(250, 10_000, 500)
    lines = [[(x, y) for y in steps] for x in steps] + [
        [(x, y) for x in bank] for y in steps for bank in (steps[:10], steps[10:])
    ]
    table = run("networkdistances", parameters, ID_FIELD="id", NETWORK=streets(lines), NEIGHBORS=120).OUTPUT
    errors = [
        np.std(read(run("gwr", parameters, **more).OUTPUT)["C_x1"] - truth)
        for more in ({}, {"DISTANCES": table, "ID_FIELD": "id"})
    ]
    assert errors[1] < errors[0] / 3


@pytest.mark.parametrize(("rook", "corner", "gap"), [(0, 2, 0), (1, 4, 0), (0, 2, 0.01), (1, 4, 0.01)])
def test_contiguity_counts_steps_and_reports_islands(rook, corner, gap):
    cells = [*np.ndindex(3, 3), (9, 9)]
    side = 1 - gap
    shapes = [f"Polygon(({x} {y},{x + side} {y},{x + side} {y + side},{x} {y + side},{x} {y}))" for x, y in cells]
    made = layer(shapes, {"id": [f"{x}{y}" for x, y in cells]}, kind="Polygon")
    found = run("contiguitydistances", INPUT=made, ID_FIELD="id", CONTIGUITY=rook, TOLERANCE=2 * gap)
    assert (pairs(found.OUTPUT)["00", "22"], pairs(found.OUTPUT)["00", "01"], found.PAIRS) == (corner, 1, 72)
    assert "1 polygon is an island, with no steps to the main group: 99" in found.warnings


@pytest.mark.parametrize(("tool", "band"), [("gwr", 0), ("gwr", 1), ("mgwr", 1), ("learn", 0)])
def test_a_contiguity_table_saved_as_text_serves_a_fit(tool, band, tmp_path):
    table = run("contiguitydistances", GEORGIA, ID_FIELD="AreaKey", OUTPUT=str(tmp_path / "steps.csv")).OUTPUT
    found = run(tool, GEORGIA, DISTANCES=table, ID_FIELD="AreaKey", NEIGHBORHOOD=band, LEARNER=2)
    assert 0.4 < found.R2 < 0.7
    assert ("table units" in found.log) == band
