"""Layers in a GeoPackage or another SQLite file.

A file that exists is changed in one transaction and never replaced: it may be large, and QGIS may be editing its
other layers.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import ClassVar

from osgeo import gdal, ogr

from ....core.support.messages import Canceled
from ....core.support.task import Task
from ...gdal_errors import GdalError, gdal_errors, rows_of
from .files import Parcel
from .sql import sql

FAST_PATH = "OGR2OGR_USE_ARROW_API"
STYLES = "layer_styles"
STYLE_FIELDS = {
    **dict.fromkeys(["f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column"], ogr.OFTString),
    **dict.fromkeys(["styleName", "styleQML", "styleSLD"], ogr.OFTString),
    "useAsDefault": ogr.OFTInteger,
    **dict.fromkeys(["description", "owner", "ui"], ogr.OFTString),
    "update_time": ogr.OFTDateTime,
}
# A style that is saved from QGIS's dialog has more than symbology, and an SLD if it is one of rules.
DELETE_OUR_STYLES = """DELETE FROM layer_styles
    WHERE lower(f_table_name) = lower({}) AND description = styleName AND coalesce(styleSLD, '') = ''
    AND styleQML LIKE '%styleCategories="Symbology"%' AND styleQML LIKE '%type="RuleRenderer"%'"""
CATALOGS = {"gpkg_contents": "table_name", "gpkg_geometry_columns": "table_name", "geometry_columns": "f_table_name"}
STYLES_LEFT = "SELECT styleName, useAsDefault FROM layer_styles WHERE lower(f_table_name) = lower({})"
ADD_METADATA = """INSERT INTO gpkg_metadata (md_scope, md_standard_uri, mime_type, metadata)
    VALUES ('dataset', 'http://mrcc.com/qgis.dtd', 'text/xml', {})"""
LINK_METADATA = """INSERT INTO gpkg_metadata_reference (reference_scope, table_name, md_file_id)
    VALUES ('table', {}, last_insert_rowid())"""


@dataclass
class StagedTable:
    file: Path
    """A GeoPackage with this layer alone."""
    name: str
    geometry: str
    styles: dict[str, str] = field(default_factory=dict)
    """QML by name, the default first."""
    metadata: str = ""


@dataclass
class Container:
    REVERSIBLE: ClassVar[bool] = False
    label: str
    path: Path
    spatialite: bool
    tables: list[StagedTable] = field(default_factory=list)

    @contextmanager
    def prepared(self, task: Task) -> Iterator[Callable[[], None]]:
        if is_container(self.path):
            with self._filled(self.path, task) as commit:
                yield commit
            return
        first = self.tables[0].file
        if self.path.suffix.lower() == ".gpkg":
            new = first
        else:
            new = first.with_name("new") / self.path.name
            new.parent.mkdir()
            with gdal_errors():
                options = ["SPATIALITE=YES", "INIT_WITH_EPSG=NO"] if self.spatialite else []
                gdal.GetDriverByName("SQLite").Create(str(new), 0, 0, 0, gdal.GDT_Unknown, options)
        with self._filled(new, task.part(0, 0.7)) as commit:
            commit()
        with Parcel(self.label, new.parent, self.path).prepared(task.part(0.7, 1)) as swap:
            yield swap

    @contextmanager
    def _filled(self, path: Path, task: Task) -> Iterator[Callable[[], None]]:
        opened: list[gdal.Dataset] = []

        def commit() -> None:
            with gdal_errors():
                opened[0].CommitTransaction()

        try:
            with gdal_errors():
                opened.append(gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR))
                opened[0].StartTransaction()
            for index, table in enumerate(self.tables):
                if table.file != path:
                    _copy(table, opened[0], task.step(index, len(self.tables)))
                with gdal_errors():
                    _save_styles(table, opened[0])
                    _save_metadata(table, opened[0])
                    opened[0].FlushCache()
            yield commit
        finally:
            with suppress(GdalError), gdal_errors():  # there is nothing to roll back after a commit
                for index in range(len(opened)):
                    opened[index].RollbackTransaction()
                opened.clear()


def is_container(path: Path | None) -> bool:
    """Not if it is empty, as a file that was made to reserve the name is."""
    return path is not None and path.is_file() and path.stat().st_size > 0


def _copy(table: StagedTable, dataset: gdal.Dataset, task: Task) -> None:
    def goes_on(done: float, *_: object) -> bool:
        try:
            task.report(done)
        except Canceled:
            return False
        return True

    # With -gt 0 it leaves the transaction to us.
    options = ["-overwrite", "-gt", "0", "-nomd", "-lco", "LAUNDER=NO"]
    options += ["-lco", f"GEOMETRY_NAME={table.geometry}"]
    try:
        with gdal_errors():
            source = gdal.OpenEx(str(table.file), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
            places = _places(dataset, table.name)
            if any(map(_upsets_fast_path, source.GetLayer(0).schema)):
                gdal.SetThreadLocalConfigOption(FAST_PATH, "NO")
            gdal.VectorTranslate(dataset, source, options=options, callback=goes_on)
            dataset.GetLayerByName(table.name).SyncToDisk()  # builds the spatial index
            for catalog, row in places.items():  # a file that is opened without a layer's name shows its first
                query = "UPDATE {:name} SET rowid = CAST({} AS integer) WHERE lower({:name}) = lower({})"
                dataset.ExecuteSQL(sql(query, catalog, str(row), CATALOGS[catalog], table.name))
            count = rows_of(dataset, sql("SELECT count(*) FROM {:name}", table.name))
            if count != [[source.GetLayer(0).GetFeatureCount()]]:
                raise GdalError(table.name)
    finally:
        gdal.SetThreadLocalConfigOption(FAST_PATH, None)
        task.report()


def _upsets_fast_path(field: ogr.FieldDefn) -> bool:
    """It takes these names for its own, and in GDAL 3.10 marks every time as UTC."""
    return field.GetName().lower() in ("ogc_fid", "wkb_geometry") or field.GetType() == ogr.OFTDateTime


def _places(dataset: gdal.Dataset, name: str) -> dict[str, int]:
    """The table's row in each list of layers that has it."""
    query = "SELECT rowid + 0 FROM {:name} WHERE lower({:name}) = lower({})"
    lists = [(catalog, key) for catalog, key in CATALOGS.items() if has_table(dataset, catalog)]
    return {catalog: row for catalog, key in lists for (row,) in rows_of(dataset, sql(query, catalog, key, name))}


def has_table(dataset: gdal.Dataset, name: str) -> bool:
    return bool(rows_of(dataset, sql("SELECT 1 FROM sqlite_master WHERE lower(name) = lower({})", name)))


def _save_styles(table: StagedTable, dataset: gdal.Dataset) -> None:
    """In QGIS's own table. The user's styles for this layer stay, and so does their choice of a default."""
    theirs: dict[str, int] = {}
    if has_table(dataset, STYLES):
        dataset.ExecuteSQL(sql(DELETE_OUR_STYLES, table.name))
        theirs = dict(rows_of(dataset, sql(STYLES_LEFT, table.name)))
    elif table.styles:
        _create_styles(dataset)
    for position, (name, qml) in enumerate(table.styles.items()):
        if name in theirs:
            continue
        layer, is_default = dataset.GetLayerByName(STYLES), int(not position and not any(theirs.values()))
        row, now = ogr.Feature(layer.GetLayerDefn()), datetime.now(timezone.utc).isoformat(timespec="seconds")
        values = ("", "", table.name, table.geometry, name, qml, "", is_default, name, "", "", now)
        for key, value in zip(STYLE_FIELDS, values, strict=True):
            row.SetField(key, value)
        layer.CreateFeature(row)


def _create_styles(dataset: gdal.Dataset) -> None:
    definitions = {name: ogr.FieldDefn(name, kind) for name, kind in STYLE_FIELDS.items()}
    definitions["useAsDefault"].SetSubType(ogr.OFSTBoolean)
    definitions["update_time"].SetDefault("CURRENT_TIMESTAMP")
    layer = dataset.CreateLayer(STYLES, geom_type=ogr.wkbNone, options=["FID=id", "LAUNDER=NO"])
    layer.CreateFields(list(definitions.values()))


def _save_metadata(table: StagedTable, dataset: gdal.Dataset) -> None:
    if table.metadata and dataset.GetDriver().ShortName == "GPKG":
        dataset.GetLayerByName(table.name).SetMetadataItem("SOFTWARE", "GWR Toolbox")
        dataset.FlushCache()  # GDAL now makes the metadata tables, if the file has none
        dataset.ExecuteSQL(sql(ADD_METADATA, table.metadata))
        dataset.ExecuteSQL(sql(LINK_METADATA, table.name))
