"""Valuation, the blend, classes, downscaling, masks and networks, through the tools."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QDate
from scipy.sparse.csgraph import dijkstra

from gwr_toolbox import core
from support import data
from support.layers import GEORGIA, ORIGIN, colors, layer, opened, points, read, read_raster, run, write_raster

COORDS, X, Y = data.base(300)
DAYS = np.random.default_rng(1).integers(1000, size=300)
PRICE, SOLD = np.exp(10 + Y / 4 + DAYS / 3000), [QDate(2020, 1, 1).addDays(day) for day in DAYS.tolist()]
TOP_LEFT = ORIGIN + np.array([0, 10_000])


def sales(**more):
    return points((COORDS, X, PRICE), sold=SOLD, **more) | {"EXPLANATORY": ["x1", "x2", "sold"], "LOG_FIELDS": ["y"]}


def square(left, bottom, side):
    x, y = ORIGIN + np.array([left, bottom])
    return f"Polygon(({x} {y}, {x + side} {y}, {x + side} {y + side}, {x} {y + side}, {x} {y}))"


def test_a_blend_values_later_sales(tmp_path):
    model, report = str(tmp_path / "m.gwr"), tmp_path / "r.html"
    fitted = run("learn", sales(), LEARNER=3, TREES=20, MODEL=model, REPORT=str(report), LAYOUT=False)
    assert "What each part adds" in report.read_text()
    assert_allclose(sum(read(fitted.OUTPUT)[f"IMP_{name}"] for name in ("x1", "x2", "sold")), 1)

    checked = run("validate", MODEL=model, FOLDS_BY=3, SINCE="2022-01-01", REPORT=str(report), LAYOUT=False)
    fields = read(checked.OUTPUT)
    assert_allclose(fields["OBSERVED"], PRICE[DAYS >= 731])
    assert pytest.approx(np.median(fields["RATIO"])) == checked.MEDIAN_RATIO == pytest.approx(1, abs=0.1)
    assert "Map of the ratios" in report.read_text()

    found = run("predict", MODEL=model, INPUT=sales()["INPUT"])
    assert pytest.approx(np.median(read(found.OUTPUT)["PREDICTED"] / PRICE)) == found.MEDIAN_RATIO
    assert 0 < found.COD < 20
    assert found.OUTPUT.styleManager().setCurrentStyle("Predicted over observed")
    assert len(set(colors(found.OUTPUT))) > 2

    bare = layer(COORDS + ORIGIN, {"x1": X[:, 0], "x2": X[:, 1], "y": ["unsold"] * 300})
    at_once = run("predict", MODEL=model, INPUT=bare, PREDICTION_TIME=SOLD[5].toString("yyyy-MM-dd"))
    assert read(at_once.OUTPUT)["PREDICTED"][5] == pytest.approx(read(found.OUTPUT)["PREDICTED"][5])
    assert "not scored" in at_once.log

    rasters = [write_raster(tmp_path / f"{name}.tif", np.zeros((5, 5)), *TOP_LEFT, 2000) for name in ("x1", "x2")]
    centers, cells = read_raster(run("predictraster", MODEL=model, PREDICTORS=rasters, RASTER_TIME="2021-01-01").OUTPUT)
    expected = core.predict(core.load_model(model), centers, np.zeros((25, 2)), prediction_time="2021-01-01")
    assert_allclose(cells, expected.mean, rtol=1e-6)


def test_a_space_time_model_predicts_at_one_date():
    given = points((COORDS, X, Y), sold=SOLD) | {"TIME_FIELD": "sold", "TIME_SCALE": 5, "BANDWIDTH": 80}
    places = {"PREDICTION_INPUT": points((COORDS, X, Y))["INPUT"], "PREDICTION_OUTPUT": "TEMPORARY_OUTPUT"}
    found = run("gwr", given | places, PREDICTION_TIME=SOLD[5].toString("yyyy-MM-dd"))
    assert read(found.PREDICTION_OUTPUT)["PREDICTED"][5] == pytest.approx(read(found.OUTPUT)["PREDICTED"][5])
    assert "the predictions score" in found.log
    with pytest.raises(QgsProcessingException, match=r"(?s)PREDICTION_TIME.*no time field"):
        run("gwr", points() | places, PREDICTION_TIME="2021-01-01")


@pytest.mark.parametrize("codes", [None, {"crops": 82, "forest": 41, "town": 21, "water": 11}])
def test_classes_reach_the_layer_the_rasters_and_validation(codes, tmp_path):
    coords, fields, use = data.land_use(300)
    use = np.array([codes[each] for each in use]) if codes else use
    model, job, names = str(tmp_path / "m.gwr"), points((coords, fields, use)), np.unique(use).astype(str)
    options = {"MODEL_TYPE": 1, "TREES": 10, "BANDWIDTH": 120, "GROUP_SIZE": 30, "REPORT": str(tmp_path / "r.html")}
    fitted = run("learn", job | options, MODEL=model, LAYOUT=False)
    own = read(fitted.OUTPUT)
    assert_allclose(sum(own[f"PROB_{name}"] for name in names), 1)
    assert pytest.approx(np.mean(own["PREDICTED"] == use.astype(str))) == fitted.ACCURACY
    assert len(set(zip(colors(fitted.OUTPUT), own["PREDICTED"], strict=True))) == len(set(colors(fitted.OUTPUT))) == 4
    assert run("predict", MODEL=model, INPUT=job["INPUT"]).ACCURACY > fitted.ACCURACY > 0.7
    assert run("validate", MODEL=model, FOLDS=2, FOLDS_BY=1, REPORT=options["REPORT"], LAYOUT=False).ACCURACY > 0.5

    values = np.random.default_rng(0).normal(size=(2, 8, 8))
    rasters = [write_raster(tmp_path / f"x{j + 1}.tif", values[j], *TOP_LEFT, 1250) for j in range(2)]
    path = run("predictraster", MODEL=model, PREDICTORS=rasters).OUTPUT
    dataset, (centers, likeliest) = gdal.Open(path), read_raster(path)
    bands = likeliest.reshape(5, 64)
    expected = core.predict(core.load_model(model), centers[:64], values.reshape(2, -1).T).mean
    assert_allclose(bands[1:].T, expected, atol=1e-6)
    assert_array_equal(bands[0], (np.unique(use) if codes else np.arange(1, 5))[expected.argmax(1)])
    assert dataset.GetRasterBand(2).GetDescription() == f"PROB_{names[0]}"


def two_rasters(folder):
    truth, predictors, coarse = data.two_scales()
    fine = [
        write_raster(folder / f"{name}.tif", each, *TOP_LEFT, 100) for name, each in zip("ab", predictors, strict=True)
    ]
    return (
        truth,
        predictors,
        coarse,
        {"COARSE": write_raster(folder / "rain.tif", coarse, *TOP_LEFT, 500), "PREDICTORS": fine},
    )


def test_downscaling_in_one_step(tmp_path):
    _, predictors, coarse, job = two_rasters(tmp_path)
    outputs = {
        name: str(tmp_path / file)
        for name, file in (("UNCERTAINTY", "se.tif"), ("MODEL", "m.gwr"), ("REPORT", "r.html"))
    }
    found, expected = run("downscale", job | outputs, LAYOUT=False), core.downscale(coarse, predictors)
    assert_allclose(read_raster(found.OUTPUT)[1], expected.values.ravel(), rtol=1e-5)
    assert_allclose(read_raster(found.UNCERTAINTY)[1], expected.standard_errors.ravel(), rtol=0.5)
    assert "rain was downscaled to 120 by 120 cells" in (tmp_path / "r.html").read_text()
    assert "a is read from" in run("predictraster", MODEL=found.MODEL, PREDICTORS=job["PREDICTORS"], CELL_SIZE=1000).log

    centers, masked = read_raster(
        run("downscale", job, MASK=layer([square(2000, 2000, 4000)], {"n": [1]}, kind="Polygon")).OUTPUT
    )
    inside = (np.abs(centers - ORIGIN - 4000) < 2000).all(1)
    assert_array_equal(masked, np.where(inside, read_raster(found.OUTPUT)[1], np.nan))


def test_downscaling_across_projections_keeps_each_cells_mean(tmp_path):
    from pyproj import Transformer

    _, _, coarse, job = two_rasters(tmp_path)
    wide = np.tile(coarse, (3, 3))
    job["COARSE"] = write_raster(tmp_path / "degrees.tif", wide, 14.8, 45.4, 0.008, "EPSG:4326")
    centers, values = read_raster(run("downscale", job, BANDWIDTH=60).OUTPUT)
    east, north = Transformer.from_crs(32633, 4326, always_xy=True).transform(*centers.T)
    owners = ((45.4 - north) // 0.008 * 72 + (east - 14.8) // 0.008).astype(int)
    cells = np.unique(owners)
    assert_allclose(np.bincount(owners, values)[cells] / np.bincount(owners)[cells], wide.ravel()[cells], rtol=1e-5)


def test_what_cannot_be_downscaled_is_named(tmp_path):
    *_, coarse, job = two_rasters(tmp_path)
    gdal.BuildVRT(str(tmp_path / "both.vrt"), [job["COARSE"]] * 2, separate=True).FlushCache()
    for change, words in (
        ({"COARSE": write_raster(tmp_path / "far.tif", coarse, 0, 0, 500)}, "Check that they overlap"),
        ({"COARSE": job["PREDICTORS"][0], "PREDICTORS": [job["COARSE"]]}, "no finer"),
        ({"COARSE": str(tmp_path / "both.vrt")}, "has 2 bands"),
        ({"OUTPUT": job["COARSE"]}, "would overwrite"),
    ):
        with pytest.raises(QgsProcessingException, match=words):
            run("downscale", job | change)


def test_polygons_mask_their_own_rasters_unless_told_otherwise(tmp_path):
    import geopandas
    import shapely

    def known(**more):
        found = run("gwr", GEORGIA, BANDWIDTH=90, RASTERS="TEMPORARY_OUTPUT", CELL_SIZE=9000, **more)
        centers, values = read_raster(found.FIRST_RASTER)
        return centers, np.isfinite(values)

    counties, (centers, masked) = geopandas.read_file(data.SAMPLE), known()
    assert_array_equal(masked, shapely.contains_xy(counties.union_all(), *centers.T))
    assert known(MASK_BY_INPUT=False)[1].sum() > 1.05 * masked.sum()
    counties[:40].to_crs(4326).to_file(path := str(tmp_path / "some.gpkg"))
    assert np.mean(known(MASK=path)[1] != shapely.contains_xy(counties[:40].union_all(), *centers.T)) < 0.002
    with pytest.raises(QgsProcessingException, match="inside the mask"):
        known(MASK=layer([square(0, 0, 10)], {"n": [1]}, kind="Polygon"))


def one_way_grid(side=8):
    """Streets 1 km apart. Those that run east go that way only, and every other one west. Also the junctions' graph."""
    lines, ways, graph = [], [], np.zeros((side * side,) * 2)
    for row, column, (up, right) in (
        (r, c, step) for r in range(side) for c in range(side) for step in ((0, 1), (1, 0))
    ):
        if max(row + up, column + right) < side:
            (x, y), here, there = (
                ORIGIN + 1000 * np.array([column, row]),
                row * side + column,
                (row + up) * side + column + right,
            )
            lines.append(f"LineString({x} {y}, {x + 1000 * right} {y + 1000 * up})")
            ways.append("no" if up else "-1" if row % 2 else "yes")
            graph[here, there], graph[there, here] = 1000 * (ways[-1] != "-1"), 1000 * (ways[-1] != "yes")
    junctions = 1000.0 * np.indices((side, side)).reshape(2, -1)[::-1].T
    return layer(lines, {"oneway": ways}, kind="LineString"), junctions, dijkstra(graph)


def test_a_network_model_is_saved_validated_and_applied_at_new_places(tmp_path):
    (streets, junctions, truth), model = one_way_grid(), str(tmp_path / "m.gwr")
    known, (_, fields, y) = np.arange(64) % 5 > 0, data.base(64)
    ids = np.array([f"p{i}" for i in range(64)])
    job, places = (points((junctions[rows], fields[rows], y[rows]), code=ids[rows]) for rows in (known, ~known))
    network = {"INPUT": job["INPUT"], "ID_FIELD": "code", "NETWORK": streets, "DIRECTION_FIELD": "oneway"}
    table = run("networkdistances", network).OUTPUT
    links = run("networkdistances", network, PREDICTION_INPUT=places["INPUT"]).OUTPUT
    for made, count in ((table, 51 * 50), (links, 13 * 51)):
        pairs = read(made)
        starts, ends = ([int(text[1:]) for text in pairs[name]] for name in ("origin_id", "destination_id"))
        assert_allclose(pairs["distance"], truth[starts, ends], atol=1e-6)
        assert len(starts) == count

    given = {"DISTANCES": table, "ID_FIELD": "code", "NEIGHBORHOOD": 1, "BANDWIDTH": 5500}
    fresh = {
        "PREDICTION_INPUT": places["INPUT"],
        "PREDICTION_DISTANCES": links,
        "PREDICTION_OUTPUT": "TEMPORARY_OUTPUT",
    }
    fitted = run("gwr", job | given | fresh, MODEL=model)
    fit = core.fit_gwr(
        junctions[known], fields[known], y[known], distances=truth[known][:, known], adaptive=False, bandwidth=5500
    )
    expected = core.predict(fit, junctions[~known], fields[~known], distances=truth[~known][:, known]).mean
    saved = run("predict", MODEL=model, INPUT=places["INPUT"], PREDICTION_DISTANCES=links)
    for made in (fitted.PREDICTION_OUTPUT, saved.OUTPUT):
        assert_allclose(read(made)["PREDICTED"], expected, atol=1e-6)
    itself = run("predict", MODEL=model, INPUT=job["INPUT"], PREDICTION_DISTANCES=table)
    assert_allclose(read(itself.OUTPUT)["PREDICTED"], fit.fitted, atol=1e-6)
    assert run("validate", MODEL=model, FOLDS_BY=1).R2 > 0.7
    for more, words in (({}, "PREDICTION_DISTANCES"), ({"PREDICTION_DISTANCES": table}, "No row of")):
        with pytest.raises(QgsProcessingException, match=words):
            run("predict", MODEL=model, INPUT=places["INPUT"], **more)


def test_a_dead_end_has_no_way_out_and_odd_codes_are_named():
    x, y = ORIGIN
    street = layer([f"LineString({x} {y}, {x + 900} {y})"], {"way": ["up"]}, kind="LineString")
    houses = layer(ORIGIN + np.array([[100.0, 5], [400, 5], [800, 5]]), {"id": [1, 2, 3]})
    job = {"INPUT": houses, "ID_FIELD": "id", "NETWORK": street, "DIRECTION_FIELD": "way"}
    pairs = read(opened(run("networkdistances", job, VALUE_FORWARD="up").OUTPUT))
    assert list(zip(*pairs.values(), strict=True)) == [
        ("1", "2", pytest.approx(300)),
        ("1", "3", pytest.approx(700)),
        ("2", "3", pytest.approx(400)),
    ]
    with pytest.raises(QgsProcessingException, match="way holds up, which is no usual code"):
        run("networkdistances", job)
    with pytest.raises(QgsProcessingException, match="No line has down in way"):
        run("networkdistances", job, VALUE_FORWARD="down")


def test_an_extent_that_cuts_coarse_cells_does_not_bend_their_slivers(tmp_path):
    truth, *_, job = two_rasters(tmp_path)
    left, top = TOP_LEFT + np.array([1400, -1400])
    extent = f"{left},{left + 8200},{top - 8200},{top} [EPSG:32633]"
    errors = read_raster(run("downscale", job, EXTENT=extent).OUTPUT)[1].reshape(82, 82) - truth[14:96, 14:96]
    assert errors[0].std() < 2 * errors[5:-5].std()


def test_a_mask_bends_with_the_map_and_a_sparse_one_is_named():
    box = layer(["Polygon((10 45.1, 20 45.1, 20 50, 10 50, 10 45.1))"], {"n": [1]}, crs="EPSG:4326", kind="Polygon")
    rasters = {"BANDWIDTH": 80, "RASTERS": "TEMPORARY_OUTPUT", "CELL_SIZE": 200}
    plain, masked = (read_raster(run("gwr", points(), **rasters, MASK=each).FIRST_RASTER)[1] for each in (None, box))
    assert_array_equal(plain, masked)
    houses = layer([square(*each, 100) for each in COORDS], {"y": Y, "x1": X[:, 0], "x2": X[:, 1]}, kind="Polygon")
    assert "MASK_BY_INPUT" in run("gwr", points(), **rasters, INPUT=houses).warnings
