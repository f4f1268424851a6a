"""Results belong to the features as they were read, whatever happens to the layer."""

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qgis.core import (
    NULL,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, QTime

from gwr_toolbox.algorithms.inputs import spool
from gwr_toolbox.core import fit_gwr
from support import data
from support.layers import ORIGIN, Log, at, in_background, layer, opened, points, read, run, save, write_raster

COORDS, X, Y = data.base()
CLEAN = fit_gwr(COORDS, X, Y, bandwidth=60).coefficients[:, 1]


@pytest.fixture(autouse=True)
def _most_features_on_disk(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1000)


def in_project(kind, tmp_path):
    made = points(row=np.arange(200))
    if kind == "virtual":
        QgsProject.instance().addMapLayer(made["INPUT"])
        found = QgsVectorLayer("?query=select * from places order by random()", "shuffled", "virtual")
        found.setCrs(made["INPUT"].crs())
    else:
        found = made["INPUT"] if kind == "memory" else opened(save(made, tmp_path / f"in.{kind}"))
    return QgsProject.instance().addMapLayer(found)


def check(found):
    fields = read(found)
    assert_allclose(fields["C_x1"], CLEAN[fields["row"].astype(int)], atol=1e-7)
    assert len(fields["row"]) == 200
    eastings = [feature.geometry().asPoint().x() - ORIGIN[0] for feature in found.getFeatures()]
    assert_allclose(eastings, COORDS[fields["row"].astype(int), 0])


def swap_a_feature(made):
    new = QgsFeature(made.getFeature(7))
    new.setAttributes([NULL if name == "fid" else 0 for name in made.fields().names()])
    assert made.dataProvider().deleteFeatures([3])
    assert made.dataProvider().addFeatures([new])[0]


CHANGES = {
    "remove": lambda _: QgsProject.instance().removeAllMapLayers(),
    "filter": lambda made: made.setSubsetString('"row" > 100'),
    "swap": swap_a_feature,
}


@pytest.mark.parametrize("kind", ["memory", "gpkg", "shp", "virtual"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_layer_that_changes_during_the_fit(kind, change, tmp_path):
    made = in_project(kind, tmp_path)
    edited = made if kind != "virtual" else QgsProject.instance().mapLayersByName("places")[0]
    found = run(
        "gwr",
        points(),
        INPUT=made,
        BANDWIDTH=60,
        PREDICTION_INPUT=made,
        PREDICTION_OUTPUT="TEMPORARY_OUTPUT",
        RASTERS="TEMPORARY_OUTPUT",
        CELL_SIZE=2000,
        REPORT=None,
        log=at(20, lambda _: CHANGES[change](edited)),
    )
    check(found.OUTPUT)
    check(found.PREDICTION_OUTPUT)


@pytest.mark.parametrize("kind", ["memory", "gpkg", "virtual"])
def test_a_layer_that_is_removed_before_the_background_task_reads_it(kind, tmp_path):
    parameters = {**points(), "INPUT": in_project(kind, tmp_path).id(), "BANDWIDTH": 60, "OUTPUT": "memory:"}
    results, context = in_background("gwr:gwr", parameters, QgsProject.instance().removeAllMapLayers)
    check(context.getMapLayer(results["OUTPUT"]))


def test_rasters_that_are_removed_during_the_run(tmp_path):
    model = run("gwr", points(), BANDWIDTH=60, MODEL=str(tmp_path / "m.gwr")).MODEL
    paths = [write_raster(tmp_path / f"{name}.tif", np.eye(5), *ORIGIN + 5000, 100) for name in ("x1", "x2")]
    rasters = QgsProject.instance().addMapLayers([QgsRasterLayer(path) for path in paths])
    log = at(1, CHANGES["remove"])
    found = run("predictraster", MODEL=model, PREDICTORS=rasters, EXTENT=rasters[0], log=log)
    assert QgsRasterLayer(found.OUTPUT).isValid()


@pytest.mark.parametrize("output", ["memory:", "out.gpkg", "out.shp"])
def test_an_unsaved_feature(output, tmp_path):
    made = QgsProject.instance().addMapLayer(opened(save(points((COORDS[1:], X[1:], Y[1:])), tmp_path / "in.gpkg")))
    made.startEditing()
    values = dict(enumerate([Y[0].item(), *X[0].tolist()], 1))
    place = QgsGeometry.fromPointXY(QgsPointXY(*COORDS[0] + ORIGIN))
    assert made.addFeature(QgsVectorLayerUtils.createFeature(made, place, values))
    found = run("gwr", points(), INPUT=made, BANDWIDTH=60, OUTPUT=output if ":" in output else str(tmp_path / output))
    fields = read(found.OUTPUT)
    assert_allclose(fields["C_x1"][np.argsort(fields["y"])], CLEAN[np.argsort(Y)])
    made.rollBack()


def test_a_selection_a_filter_and_a_limit_together():
    made = QgsProject.instance().addMapLayer(points(row=np.arange(200))["INPUT"])
    made.selectByExpression("row % 2 = 0")
    part = QgsProcessingFeatureSourceDefinition(made.id(), True, 50, filterExpression="row >= 60")
    assert_array_equal(read(run("globalregression", points(), INPUT=part).OUTPUT)["row"], np.arange(60, 160, 2))


def test_values_of_every_type_come_through_unchanged():
    made = points()["INPUT"]
    values = {
        "QDateTime": QDateTime(QDate(2024, 2, 29), QTime(23, 59, 58, 7)),
        "QTime": QTime(1, 2, 3),
        "LongLong": 2**62,
        "QStringList": ["a", "é"],
        "QVariantMap": {"a": [1, 2]},
        "User": QgsGeometry.fromWkt("Point(1 2)"),
    }
    fields = [QgsField(name, getattr(QMetaType.Type, name)) for name in list(values)[:-1]]
    assert made.dataProvider().addAttributes([*fields, QgsField("User", QMetaType.Type.User, "geometry")])
    made.updateFields()
    made.dataProvider().changeAttributeValues({199: dict(enumerate(values.values(), 3))})
    *_, first, second = run("globalregression", points(), INPUT=made).OUTPUT.getFeatures()
    assert first.attributes()[3:8] == list(values.values())[:-1]
    assert first["User"].asWkt() == "Point (1 2)"
    assert second.attributes()[3:9] == [NULL] * 6


def test_memory_does_not_grow_with_detailed_polygons(tmp_path):
    rings = (QgsGeometry.fromPointXY(QgsPointXY(*xy)).buffer(20, 10_000) for xy in COORDS + ORIGIN)
    made = layer([None] * 200, {"y": Y, "x1": X[:, 0], "x2": X[:, 1]}, kind="Polygon")
    made.dataProvider().changeGeometryValues(dict(enumerate(rings, 1)))
    source, process, sizes = save({"INPUT": made}, tmp_path / "in.fgb"), psutil.Process(), []
    run("globalregression", points())
    log = Log()
    log.progressChanged.connect(lambda _: sizes.append(process.memory_info().rss))
    start = process.memory_info().rss
    run("globalregression", points(), INPUT=source, OUTPUT=str(tmp_path / "out.gpkg"), log=log)
    assert max(sizes) - start < (tmp_path / "in.fgb").stat().st_size / 3
