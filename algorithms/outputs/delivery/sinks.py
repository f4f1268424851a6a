"""A layer's features, written to the stage that suits its destination and checked there."""

import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osgeo import gdal, ogr
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureSink,
    QgsFields,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsRemappingProxyFeatureSink,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ....core.support.messages import GwrError, Message
from ....core.support.task import Task
from ...gdal_errors import GdalError, gdal_errors, rows_of
from ...run import Run
from ...stores import Store
from ...text import tr
from ..destinations import Destination
from .delivery import delivering, unwritten
from .files import Parcel, VirtualParcel
from .servers import AddedRows, Server, ServerTable
from .sql import sql
from .sqlite import Container, StagedTable, is_container

WRITE_ONLY = (".sql",)


@dataclass(frozen=True)
class Content:
    fields: QgsFields
    shape: Qgis.WkbType
    crs: QgsCoordinateReferenceSystem
    features: Iterable[QgsFeature]
    count: int


@dataclass(frozen=True)
class Staged:
    uri: str
    """Where the layer will be."""
    styles_go: StagedTable | Parcel | None = None
    """Inside its file, beside it, or nowhere."""
    spatial: bool = True


@dataclass(frozen=True)
class _Found:
    count: int
    fields: int
    spatial: bool


def stage_layer(run: Run, to: Destination, content: Content, task: Task) -> Staged:
    """`task` is for the check; the features report their own progress."""
    if to.in_memory:
        return Staged(_fill(run, to, to.uri, content))
    if to.appends and (to.in_sqlite or to.store.path is None):
        return _added_rows(run, to, content)
    if to.store.path is None:
        return _on_server(run, to, content)
    with run.delivery.staging():
        if to.in_sqlite:
            return _in_sqlite(run, to, to.store.path, content, task)
        if to.provider == "vsi":
            sent = run.delivery.change(to.uri, lambda: VirtualParcel(to.label, run.delivery.folder(), to.uri))
            _fill_file(run, to, sent.folder / to.path.name, content, task)
            return Staged(to.uri)
        return _in_files(run, to, content, task)


def _in_sqlite(run: Run, to: Destination, path: Path, content: Content, task: Task) -> Staged:
    spatialite = to.provider == "spatialite"
    container = run.delivery.change(path.resolve(), lambda: Container(to.label, path, spatialite))
    file = run.delivery.folder() / (path.name if to.store.suffix == ".gpkg" else "staged.gpkg")
    container.tables.append(table := StagedTable(file, to.store.table, to.geometry_column))
    _fill_file(run, to, file, content, task, table.name)
    if spatialite:
        uri = QgsDataSourceUri(to.uri)
        uri.setDataSource("", table.name, table.geometry if content.shape != Qgis.WkbType.NoGeometry else "", "", "")
        uri.setKeyColumn("")
        return Staged(QgsProcessingUtils.encodeProviderKeyAndUri(to.provider, uri.uri(False)))
    return Staged(_uri(run, to), table)


def _in_files(run: Run, to: Destination, content: Content, task: Task) -> Staged:
    parcel = run.delivery.parcel(to.label, to.path, to.store.files[1:] if not to.appends else ())
    if to.path.suffix == ".zip":
        unpacked = run.delivery.folder()
        _fill_file(run, to, unpacked / to.path.stem, content, task)
        with zipfile.ZipFile(parcel.file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file in unpacked.iterdir():
                archive.write(file, file.name)
        return Staged(to.uri)
    if to.appends or to.store.suffix == ".gdb":
        parcel.start_from(to.store.files)
    if to.format == ".shp" and content.shape == Qgis.WkbType.NoGeometry:  # GDAL writes the table alone
        parcel.stale.append(to.path)
        _fill_file(run, to, parcel.file.with_suffix(".dbf"), content, task)
        return Staged(str(to.path.with_suffix(".dbf")))
    spatial = _fill_file(run, to, parcel.file, content, task, to.store.table)
    shared = to.names_table or to.store.suffix == ".gdb"  # one style file would serve all its layers
    return Staged(_uri(run, to), None if shared else parcel, spatial)


def _on_server(run: Run, to: Destination, content: Content) -> Staged:
    with delivering(to.label):
        table = run.delivery.change(to.name, lambda: ServerTable(to.label, Server(to.provider, to.uri)))
        run.delivery.cleanups.callback(table.discard)
        _fill(run, to, QgsProcessingUtils.encodeProviderKeyAndUri(to.provider, table.staged_uri), content)
        _expect(table.count(), content.count)
    return Staged(QgsProcessingUtils.encodeProviderKeyAndUri(to.provider, to.uri))


def _added_rows(run: Run, to: Destination, content: Content) -> Staged:
    source = f"{to.uri}|layername={to.store.table}" if to.provider == "ogr" else to.uri
    layer = QgsVectorLayer(source, to.name, to.provider, QgsVectorLayer.LayerOptions(loadDefaultStyle=False))
    if not layer.isValid():
        raise GwrError(Message("There is no table {table} to append to.", table=str(to.store)))
    remapping, scopes = to.options.remappingDefinition(), QgsExpressionContext(run.context.expressionContext())
    remapping.setDestinationFields(layer.fields())
    remapping.setDestinationWkbType(layer.wkbType())
    remapping.setDestinationCrs(layer.crs())
    scopes.setFields(content.fields)
    added = run.delivery.change(to.name, lambda: AddedRows(to.label, layer))
    sink = QgsRemappingProxyFeatureSink(remapping, added.rows)
    sink.setExpressionContext(scopes)
    sink.setTransformContext(run.context.transformContext())
    _add(to, sink, content)
    return Staged(source if to.provider == "ogr" else QgsProcessingUtils.encodeProviderKeyAndUri(to.provider, source))


def _uri(run: Run, to: Destination) -> str:
    """With the layer's name, unless the path alone leads to it."""
    others = [each.store for each in run.destinations.values() if each.store.beside(to.store)]
    if to.path.is_dir() or (to.in_sqlite and is_container(to.path)):
        others += [Store(table=name) for name in layer_names(to.path)]
    alone = all(each.table.casefold() in (to.store.table.casefold(), "layer_styles") for each in others)
    return to.uri if alone and not to.names_table else f"{to.uri}|layername={to.store.table}"


def layer_names(path: Path) -> list[str]:
    with gdal_errors():
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
        return [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]


def _fill_file(run: Run, to: Destination, file: Path, content: Content, task: Task, table: str = "") -> bool:
    """Whether the layer reads back with a geometry. Some drivers never mention a full disk, so it is read back."""
    before = _read_back(file, table, task.local()).count if to.appends else 0
    try:
        if table and file.exists() and not to.appends:
            _add(to, _one_more_layer(run, to, file, content), content)
        else:
            _fill(
                run,
                to,
                str(file.with_suffix(to.format) if file.suffix == ".dbf" else file),
                content,
                {"layerName": table} if table else {},
            )
    except (GwrError, QgsProcessingException):
        _check_room(file.parent)
        raise
    _check_room(file.parent)
    if to.format in WRITE_ONLY:
        return False
    found = _read_back(file, table, task)
    _expect(found.count, before + content.count, at_least=to.appends)  # a remapping may split a multipart feature
    if not to.appends:
        _expect(found.fields, len(content.fields), at_least=True)  # a format may add its own
    return found.spatial


def _one_more_layer(run: Run, to: Destination, file: Path, content: Content) -> QgsVectorFileWriter:
    """Processing's own sink would either replace the whole file or, in a workbook, lose the fields."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = QgsVectorFileWriter.driverForExtension(to.format), to.store.table
    options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    options.fileEncoding, transforms = "UTF-8", run.context.transformContext()
    writer: Any = QgsVectorFileWriter.create(str(file), content.fields, content.shape, content.crs, transforms, options)
    if writer.hasError():
        raise GwrError(unwritten(to.label, writer.errorMessage()))
    return writer


def _fill(run: Run, to: Destination, target: str, content: Content, options: dict[str, str] | None = None) -> str:
    """Writes through QGIS's own sink, and closes it."""
    staged: Any = QgsProcessingOutputLayerDefinition(to.options)
    staged.sink, staged.destinationProject = QgsProperty.fromValue(target), None
    staged.createOptions = {**to.options.createOptions, **(options or {})}
    shape = content.fields, content.shape, content.crs
    sink, uri = run.tool.parameterAsSink(
        {to.name: staged}, to.name, run.context, *shape, layerOptions=_layer_options(to)
    )
    try:
        _add(to, sink, content)
    finally:
        del sink  # an exception's traceback would keep the file open
    return uri


def _layer_options(to: Destination) -> list[str]:
    # FlatGeobuf's index would reorder the rows. A table that is copied into a container gets its index there.
    return ["SPATIAL_INDEX=NO"] if to.format == ".fgb" or (to.in_sqlite and is_container(to.store.path)) else []


def _add(to: Destination, sink: Any, content: Content) -> None:
    try:
        added = all(sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert) for feature in content.features)
        if not (added and sink.flushBuffer()):
            raise GwrError(unwritten(to.label, sink.lastError()))
    finally:
        del sink


def _check_room(folder: Path) -> None:
    """A last row that was cut short can still read as a row, but the disk is then full."""
    probe = folder / ".probe"
    try:
        probe.write_bytes(bytes(2**16))
    finally:
        probe.unlink(missing_ok=True)


def _read_back(file: Path, table: str, task: Task) -> _Found:
    with gdal_errors():
        dataset = gdal.OpenEx(str(file), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        layer = dataset.GetLayer(table or 0)
        if layer is None:
            raise GwrError(Message("This format cannot name a layer “{table}”. Choose another name.", table=table))
        fields = layer.GetLayerDefn().GetFieldCount() + bool(layer.GetFIDColumn())
        return _Found(_count(dataset, layer, task), fields, layer.GetGeomType() != ogr.wkbNone)


def _count(dataset: gdal.Dataset, layer: ogr.Layer, task: Task) -> int:
    """Of the rows that are really there, whatever a header says."""
    if dataset.GetDriver().ShortName == "GPKG":  # SQLite never leaves half a row, and counts much faster
        return rows_of(dataset, sql("SELECT count(*) FROM {:name}", layer.GetName()))[0][0]
    count = 0
    while layer.GetNextFeature():
        count += 1
        if not count % 4096:
            task.report()
    return count


def _expect(found: int, count: int, *, at_least: bool = False) -> None:
    if found < count or (found > count and not at_least):
        raise GdalError(tr("{found:,} of {count:,} rows or fields read back").format(found=found, count=count))
