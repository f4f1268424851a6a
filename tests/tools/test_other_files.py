"""A run changes what it was told to write, and nothing else."""

import os
import shutil
import sqlite3
import warnings
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from qgis.core import (
    QgsField,
    QgsHeatmapRenderer,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QMetaType

from support import data
from support.layers import (
    ORIGIN,
    Log,
    appending,
    colors,
    contents,
    opened,
    points,
    read,
    run,
    save,
    table_in,
    write_raster,
)

COORDS, X, Y = data.base()


def fit(parameters=(), **more):
    return run("gwr", {**points(), "BANDWIDTH": 60, **dict(parameters)}, **more)


def refused(folder, message, parameters=(), tool="gwr", **more):
    before = contents(folder)
    with pytest.raises(QgsProcessingException, match=message):
        run(tool, {**points(), **dict(parameters)}, **more)
    assert contents(folder) == before


def query(path, text):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(text).fetchall()


def spatialite(path, table):
    return f"dbname='{path}' table=\"{table}\" (geometry)"


@pytest.fixture
def model(tmp_path_factory):
    return fit(MODEL=str(tmp_path_factory.mktemp("model") / "m.gwr")).MODEL


@pytest.mark.parametrize("output", ["counties.geojson", "counties.csv", "counties.sqlite", "counties.gdb"])
def test_the_users_style_of_the_same_stem_stays(output, tmp_path):
    source = save(points(), tmp_path / "counties.shp")
    for suffix in ("qml", "qmd"):
        (tmp_path / f"counties.{suffix}").write_text("<qgis>mine</qgis>")
    before = contents(tmp_path)
    for _ in range(2):
        found = fit(INPUT=source, OUTPUT=str(tmp_path / output))
    assert contents(tmp_path).items() >= before.items()
    assert len(read(found.OUTPUT)["C_x1"]) == 200


def test_no_style_is_left_where_another_layer_would_take_it(tmp_path):
    found = fit(INPUT=save(points(), tmp_path / "counties.shp"), OUTPUT=str(tmp_path / "counties.geojson"), load=True)
    assert not list(tmp_path.glob("*.qm?"))
    assert "counties.qml" in found.log
    (loaded,) = QgsProject.instance().mapLayers().values()
    assert len(set(colors(loaded))) > 4


def test_a_raster_leaves_the_style_of_its_stem_alone(model, tmp_path):
    (tmp_path / "counties.qml").write_text("mine")
    rasters = [write_raster(tmp_path / f"{name}.tif", np.eye(5), *ORIGIN + 5000, 100) for name in ("x1", "x2")]
    run("predictraster", MODEL=model, PREDICTORS=rasters, OUTPUT=str(tmp_path / "counties.tif"))
    assert (tmp_path / "counties.qml").read_text() == "mine"


def test_our_style_is_replaced_until_the_user_edits_it(tmp_path):
    style, output = tmp_path / "out.qml", str(tmp_path / "out.shp")
    fit(OUTPUT=output)
    run("predict", points(), MODEL=fit(MODEL="TEMPORARY_OUTPUT").MODEL, OUTPUT=output)
    assert "PREDICTED" in style.read_text()
    style.write_text(edited := style.read_text().replace("PREDICTED", "PRED_SE"))
    fit(OUTPUT=output)
    assert style.read_text() == edited


def default_report(output, **more):
    import processing

    return processing.run("gwr:globalregression", {**points(), "OUTPUT": str(output), **more}).get("REPORT")


def test_a_default_report_replaces_only_that_of_the_same_output(tmp_path):
    (tmp_path / "res_report.html").write_text("mine")
    reports = [default_report(table_in(tmp_path / name, "res")) for name in ("a.gpkg", "b.gpkg", "a.gpkg")]
    assert [Path(each).name for each in reports] == ["res_report_2.html", "res_report_3.html", "res_report_2.html"]
    assert (tmp_path / "res_report.html").read_text() == "mine"
    default_report(table_in(tmp_path / "a.gpkg", "res"), REPORT=None)
    assert sorted(path.name for path in tmp_path.glob("*.html")) == ["res_report.html", "res_report_3.html"]


def test_the_inputs_table_in_a_database_is_refused(tmp_path):
    path = tmp_path / "db.sqlite"
    save(points(), path, "sales", DATASOURCE_OPTIONS="SPATIALITE=YES")
    sources = [QgsVectorLayer(spatialite(path, "sales"), "sales", "spatialite"), f"{path}|layername=sales"]
    for source in sources:
        for output in (f"spatialite://{spatialite(path, 'SALES')}", f"spatialite:{spatialite(path, 'sales')}"):
            refused(tmp_path, "would overwrite", INPUT=source, OUTPUT=output)
        refused(tmp_path, "would overwrite", INPUT=source, OUTPUT=table_in(path, "sales"))
    for bandwidth in (150, 60):
        found = fit(INPUT=sources[0], OUTPUT=f"spatialite://{spatialite(path, 'res')}", BANDWIDTH=bandwidth)
    assert_allclose(read(found.OUTPUT)["C_x1"], read(fit().OUTPUT)["C_x1"])
    assert_allclose(read(sources[0])["y"], Y)


def ogr_vrt(path, source, table="t"):
    path.write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="t"><SrcDataSource>{source}</SrcDataSource>'
        f"<SrcLayer>{table}</SrcLayer></OGRVRTLayer></OGRVRTDataSource>"
    )
    return str(path)


def joined(path):
    target, other = QgsProject.instance().addMapLayers([points(key=Y)["INPUT"], opened(f"{path}|layername=t")])
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(other)
    join.setJoinFieldName("y")
    join.setTargetFieldName("key")
    assert target.addJoin(join)
    return target


def by_query(path):
    QgsProject.instance().addMapLayer(QgsVectorLayer(f"{path}|layername=t", "sales"))
    return QgsVectorLayer("?query=select * from sales", "virtual", "virtual")


def through_views(path):
    query(path, "CREATE VIEW inner_view AS SELECT * FROM t")
    query(path, "CREATE VIEW outer_view AS SELECT * FROM inner_view")
    return f"{path}|subset=SELECT * FROM outer_view"


def by_expression(path):
    target, _ = QgsProject.instance().addMapLayers([points()["INPUT"], QgsVectorLayer(f"{path}|layername=t", "other")])
    target.addExpressionField("aggregate('other', 'mean', y)", QgsField("mean", QMetaType.Type.Double))
    return target


INDIRECT = {
    "expression": by_expression,
    "query": lambda path: f"{path}|subset=SELECT * FROM t",
    "number": lambda path: f"{path}|layerid=1",
    "vrt": lambda path: ogr_vrt(path.with_name("a.vrt"), path),
    "vrt of a vrt": lambda path: ogr_vrt(path.with_name("b.vrt"), ogr_vrt(path.with_name("a.vrt"), path)),
    "embedded": lambda path: QgsVectorLayer(f"?layer=ogr:{path}|layername%3Dt:sales", "virtual", "virtual"),
    "virtual": by_query,
    "join": joined,
    "views": through_views,
}


@pytest.mark.parametrize("way", INDIRECT)
def test_the_table_behind_an_input_is_refused_and_its_neighbor_is_not(way, tmp_path):
    path = tmp_path / "all.gpkg"
    save(points(), path, "first")
    save(points(), path, "t")
    source = INDIRECT[way](path)
    refused(tmp_path, "would overwrite", INPUT=source, OUTPUT=table_in(path, "t"))
    refused(tmp_path, "would overwrite", INPUT=source, OUTPUT=str(path))
    assert fit(INPUT=source, OUTPUT=table_in(path, "outcome")).FEATURES_USED == 200


def test_the_files_behind_an_input_are_refused(model, tmp_path):
    shapefile = save(points(), tmp_path / "t.shp")
    refused(tmp_path, "would overwrite", INPUT=ogr_vrt(tmp_path / "t.vrt", shapefile), OUTPUT=shapefile)
    refused(tmp_path, "would overwrite", INPUT=shapefile, REPORT=str(tmp_path / "t.dbf"))
    with zipfile.ZipFile(archive := tmp_path / "all.zip", "w") as file:
        for suffix in ("shp", "shx", "dbf", "prj"):
            file.write(tmp_path / f"t.{suffix}", f"t.{suffix}")
    refused(tmp_path, "would overwrite", INPUT=f"/vsizip/{archive}/t.shp", MODEL=str(archive))
    (tmp_path / "link.shp").symlink_to(shapefile)
    refused(tmp_path, "would overwrite", INPUT=shapefile, OUTPUT=str(tmp_path / "link.shp"))

    rasters = [write_raster(tmp_path / f"{name}.tif", np.eye(5), *ORIGIN + 5000, 100) for name in ("x1", "x2")]
    gdal.BuildVRT(str(tmp_path / "inner.vrt"), rasters, separate=True)
    gdal.BuildVRT(stack := str(tmp_path / "stack.vrt"), [str(tmp_path / "inner.vrt")])
    refused(tmp_path, "would overwrite", tool="predictraster", MODEL=model, PREDICTORS=[stack], OUTPUT=rasters[1])


@pytest.mark.parametrize("name", ["all.gpkg", "all.sqlite", "all.gdb"])
def test_a_plain_path_adds_a_layer_to_a_container(name, tmp_path):
    others = [save(points(), tmp_path / name, table) for table in ("roads", "wells")]
    for bandwidth in (150, 60):
        found = fit(OUTPUT=str(tmp_path / name), BANDWIDTH=bandwidth)
    assert found.OUTPUT == f"{tmp_path / name}|layername=all"
    assert_allclose(read(found.OUTPUT)["C_x1"], read(fit().OUTPUT)["C_x1"])
    for other in others:
        assert_allclose(read(other)["y"], Y)
    assert os.listdir(tmp_path) == [name]


def test_a_layer_that_is_being_edited_beside_the_result_can_still_be_saved(tmp_path):
    wells = QgsProject.instance().addMapLayer(opened(save(points(), tmp_path / "all.gpkg", "wells")))
    wells.startEditing()
    wells.deleteFeature(1)
    found = fit(INPUT=wells, OUTPUT=table_in(tmp_path / "all.gpkg", "res"))
    with pytest.raises(QgsProcessingException, match="unsaved edits"):
        fit(OUTPUT=table_in(tmp_path / "all.gpkg", "wells"))
    assert wells.commitChanges()
    assert len(read(found.OUTPUT)["C_x1"]) == len(read(wells.source())["y"]) == 199


def test_a_rerun_replaces_our_styles_in_a_geopackage_and_keeps_the_users(tmp_path):
    output = str(tmp_path / "out.gpkg")
    fit(OUTPUT=output)
    query(output, "UPDATE layer_styles SET styleName = 'Mine', styleSLD = '<sld/>' WHERE styleName = 'Intercept'")
    found = fit(OUTPUT=output, EXPLANATORY="x1")
    names = [name for (name,) in query(output, "SELECT styleName FROM layer_styles")]
    assert {"Mine", "Intercept", "Coefficient: x1"} <= set(names)
    assert "Coefficient: x2" not in names
    assert len(names) == len(set(names))
    assert found.OUTPUT == output
    assert opened(output).metadata().identifier() == found.CONFIG_HASH
    assert query(output, "SELECT count(*) FROM gpkg_metadata WHERE metadata LIKE '%config_hash%'") == [(1,)]


def test_files_that_would_go_with_the_output_are_named(tmp_path):
    for sheet in ("sales", "notes"):
        save(points(), tmp_path / "book.xlsx", sheet)
    refused(tmp_path, "would destroy sales, notes", OUTPUT=str(tmp_path / "book.xlsx"))
    refused(tmp_path, "would destroy notes", OUTPUT=table_in(tmp_path / "book.xlsx", "sales"))
    (tmp_path / "census.dbf").write_text("mine")
    refused(tmp_path, r"would destroy census\.dbf", OUTPUT=str(tmp_path / "census.shp"))
    write_raster(tmp_path / "C_x1.tif", np.eye(3), 0, 0, 1)
    refused(tmp_path, r"would destroy C_x1\.tif", RASTERS=str(tmp_path))
    gdal.Translate(str(tmp_path / "dem.gpkg"), str(tmp_path / "C_x1.tif"), outputType=gdal.GDT_Byte)
    refused(tmp_path, "would destroy dem", OUTPUT=str(tmp_path / "dem.gpkg"))
    query(tmp_path / "plain.sqlite", "CREATE TABLE notes (text)")
    refused(tmp_path, "without spatial tables", OUTPUT=str(tmp_path / "plain.sqlite"))
    with zipfile.ZipFile(tmp_path / "a.shp.zip", "w") as archive:
        archive.writestr("readme.txt", "mine")
    refused(tmp_path, r"would destroy readme\.txt", OUTPUT=str(tmp_path / "a.shp.zip"))
    (tmp_path / "damaged.gpkg").write_text("mine")
    refused(tmp_path, "cannot be written", OUTPUT=str(tmp_path / "damaged.gpkg"))


@pytest.mark.parametrize("name", ["n.gpkg.zip", "n.shp.zip", "n.fgb", "n.parquet", "n.SHP", "n.gml", "n.tab", "n.ods"])
def test_other_formats_keep_every_row_in_order(name, tmp_path):
    for _ in range(2):
        found = fit(OUTPUT=str(tmp_path / name))
    assert found.OUTPUT.lower() == str(tmp_path / name).lower()
    assert_allclose(read(found.OUTPUT)["y"], Y, atol=1e-6)
    assert not [each for each in os.listdir(tmp_path) if not each.startswith("n.")]


def test_a_virtual_file_an_empty_file_and_a_link_as_outputs(tmp_path):
    assert_allclose(read(fit(OUTPUT="/vsimem/folder/out.shp").OUTPUT)["y"], Y)
    (tmp_path / "reserved.gpkg").touch()
    assert_allclose(read(fit(OUTPUT=str(tmp_path / "reserved.gpkg")).OUTPUT)["y"], Y)
    (tmp_path / "real.csv").touch(0o640)
    (tmp_path / "link.csv").symlink_to("real.csv")
    fit(OUTPUT=str(tmp_path / "link.csv"))
    assert (tmp_path / "link.csv").is_symlink()
    assert (len(read(tmp_path / "real.csv")["y"]), (tmp_path / "real.csv").stat().st_mode & 0o777) == (200, 0o640)


@pytest.mark.parametrize("name", ["two.gpkg", "two.sqlite", "two.gdb", "two.xlsx"])
def test_two_outputs_in_one_file(name, tmp_path, capfd):
    outputs = {"OUTPUT": table_in(tmp_path / name, "fit"), "PREDICTION_OUTPUT": table_in(tmp_path / name, "it's new")}
    for _ in range(2):
        found = fit(outputs, PREDICTION_INPUT=points(data.base(30, seed=1))["INPUT"])
    assert (len(read(found.OUTPUT)["C_x1"]), len(read(found.PREDICTION_OUTPUT)["PRED_SE"])) == (200, 30)
    assert "ERROR" not in capfd.readouterr().err
    if name in ("two.gpkg", "two.sqlite"):
        assert min(len(set(colors(each))) for each in (found.OUTPUT, found.PREDICTION_OUTPUT)) > 3


@pytest.mark.parametrize("name", ["all.gpkg", "all.shp", "all.gdb"])
def test_appending_adds_the_rows_and_no_style(name, tmp_path):
    path = save(points(), tmp_path / name)
    files = set(os.listdir(tmp_path))
    fit(OUTPUT=appending(path))
    assert_allclose(read(path)["x1"], [*X[:, 0], *read(fit().OUTPUT)["C_x1"]])
    assert set(os.listdir(tmp_path)) == files


def test_an_append_that_fails_halfway_adds_nothing(tmp_path):
    path = save(points((COORDS[100:101], X[100:101], Y[100:101])), tmp_path / "all.gpkg")
    query(path, 'CREATE UNIQUE INDEX once ON "all" (y)')
    with pytest.raises(QgsProcessingException, match="UNIQUE"):
        fit(OUTPUT=appending(path))
    assert query(path, 'SELECT count(*) FROM "all"') == [(1,)]


def zoomed_out(layer):
    block = layer.dataProvider().block(1, layer.extent(), 3, 3)
    return block.value(1, 1)


def test_a_rerun_leaves_only_the_new_models_rasters(tmp_path):
    folder = {"RASTERS": str(tmp_path), "CELL_SIZE": 250, "load": True}
    first = fit(**folder)
    gdal.Open(first.FIRST_RASTER).BuildOverviews("AVERAGE", [2, 4, 8])
    shutil.copy(tmp_path / "C_x2.tif", tmp_path / "C_x2 kept.tif")
    (shown,) = QgsProject.instance().mapLayersByName("C_x1")
    assert shown.dataProvider().bandStatistics(1).mean == pytest.approx(zoomed_out(shown), abs=0.3)

    run("gwr", points(y=Y * 1000), EXPLANATORY="x1", **folder)
    stems = ["C_x1", "INTERCEPT", "SE_INTERCEPT", "SE_x1"]
    files = {f"{stem}.{suffix}" for stem in stems for suffix in ("tif", "qml")}
    assert set(os.listdir(tmp_path)) == {*files, "C_x2 kept.tif"}
    rasters = [layer for layer in QgsProject.instance().mapLayers().values() if isinstance(layer, QgsRasterLayer)]
    assert sorted(layer.name() for layer in rasters) == stems
    for layer in (shown, QgsRasterLayer(first.FIRST_RASTER)):
        assert min(zoomed_out(layer), layer.dataProvider().bandStatistics(1).mean) > 1000
        assert layer.renderer().shader().rasterShaderFunction().colorRampItemList()[-2].value > 1000


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_a_loaded_result_shows_the_rerun(name, tmp_path):
    fit(OUTPUT=str(tmp_path / name), load=True)
    (loaded,) = QgsProject.instance().mapLayers().values()
    loaded.styleManager().addStyleFromLayer("Mine")
    loaded.styleManager().setCurrentStyle("Coefficient: x1")
    read(loaded)
    (tmp_path / "out.qix").touch()
    rows = data.base(150, seed=3)
    expected = run("gwr", points(rows, y=rows[2] * 1000), EXPLANATORY="x1").OUTPUT
    run("gwr", points(rows, y=rows[2] * 1000), EXPLANATORY="x1", OUTPUT=str(tmp_path / name), load=True)
    assert list(QgsProject.instance().mapLayers().values()) == [loaded]
    assert set(loaded.styleManager().styles()) == {"Mine", *expected.styleManager().styles()}
    expected.styleManager().setCurrentStyle("Coefficient: x1")
    assert_array_equal(colors(loaded), colors(expected))
    assert (tmp_path / "out.qix").exists() == (name == "out.gpkg")


@pytest.mark.parametrize("output", ["OUTPUT", "RASTERS"])
def test_a_file_that_windows_would_not_let_go_is_refused_before_the_fit(output, tmp_path, monkeypatch):
    outputs = {"OUTPUT": str(tmp_path / "out.shp"), "RASTERS": str(tmp_path), "CELL_SIZE": 1000}
    fit(outputs)
    held, replace = tmp_path / {"OUTPUT": "out.dbf", "RASTERS": "SE_x1.tif"}[output], os.replace

    def as_on_windows(source, target):
        if held in (Path(source), Path(target)):
            raise PermissionError(13, "in use by another process", source, None, target)
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    refused(tmp_path, rf"{held.name} \(in use.*remove its layer from the project", outputs, log=(log := Log()))
    assert log.progress() < 10


def test_a_folder_that_refuses_new_files_is_asked_once(tmp_path, monkeypatch):
    attempts, os_open = [], os.open

    def as_on_windows(path, *more, **named):
        if Path(path).parent == tmp_path:
            attempts.append(path)
            raise PermissionError(13, "Access is denied")
        return os_open(path, *more, **named)

    monkeypatch.setattr(os, "open", as_on_windows)
    refused(tmp_path, "cannot be written to .* .Access is denied", OUTPUT=str(tmp_path / "out.gpkg"))
    assert len(attempts) == 1


@pytest.mark.parametrize("name", ["res.gpkg", "res.sqlite"])
def test_a_plain_path_still_leads_to_a_result_that_was_replaced(name, tmp_path):
    path = fit(OUTPUT=str(tmp_path / name), load=True).OUTPUT
    (loaded,) = QgsProject.instance().mapLayers().values()
    for table in ("a_second", "z_third"):
        fit(OUTPUT=table_in(path, table))
    fit(OUTPUT=path, EXPLANATORY="x1")
    for layer in (path, loaded):
        assert {"C_x1", "C_x2"} & read(layer).keys() == {"C_x1"}


def test_a_raster_in_the_results_geopackage_is_left_alone(tmp_path):
    gdal.Translate(
        path := str(tmp_path / "dem.gpkg"),
        write_raster(tmp_path / "a.tif", np.eye(3), 0, 0, 1),
        outputType=gdal.GDT_Byte,
    )
    raster = QgsProject.instance().addMapLayer(QgsRasterLayer(path))
    assert len(read(fit(OUTPUT=table_in(path, "res")).OUTPUT)["y"]) == 200
    assert (raster.isValid(), raster.metadata().identifier()) == (True, QgsRasterLayer(path).metadata().identifier())


@pytest.mark.parametrize("name", ["out.gpkg", "out.sqlite"])
def test_a_rerun_keeps_times_odd_names_and_any_style_of_the_users(name, tmp_path):
    source = run(
        "native:fieldcalculator",
        points(wkb_geometry=Y),
        FIELD_NAME="at",
        FIELD_TYPE=5,
        FORMULA="make_datetime(2024, 7, 1, 12, 0, 0)",
    ).OUTPUT
    result = opened(path := fit(INPUT=source, OUTPUT=str(tmp_path / name)).OUTPUT)
    result.setRenderer(QgsHeatmapRenderer())
    with warnings.catch_warnings(action="ignore"):  # 3.44 has a newer name for it
        result.saveStyleToDatabase("mine", "mine", True, "")
    fit(INPUT=source, OUTPUT=path)
    assert not query(path, "SELECT CAST(at AS text) FROM out")[0][0].endswith(("Z", "+00"))
    assert query(path, "SELECT styleName FROM layer_styles WHERE useAsDefault") == [("mine",)]


def test_a_locked_geopackage_is_refused_before_the_fit(tmp_path):
    with closing(sqlite3.connect(path := save(points(), tmp_path / "all.gpkg"))) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(QgsProcessingException, match=r"cannot be written.*locked"):
            fit(OUTPUT=table_in(path, "res"))


def test_formats_whose_files_differ_from_their_names(tmp_path):
    assert len(read(fit(OUTPUT=str(tmp_path / "a.mif")).OUTPUT)["y"]) == 200
    table = run("contiguitydistances", INPUT=data.SAMPLE, ID_FIELD="X", NEIGHBORS=2, OUTPUT=str(tmp_path / "t.shp"))
    assert len(read(table.OUTPUT)["distance"]) == table.PAIRS
    (tmp_path / "b.csv").write_text("a\n1\n")
    (tmp_path / "b.csvt").write_text("Integer\n")
    assert_allclose(read(fit(OUTPUT=str(tmp_path / "b.csv")).OUTPUT)["y"].astype(float), Y)
