"""Every layer goes out through here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPoint,
)
from qgis.PyQt.QtCore import QMetaType

from ...core.arrays import Floats, Indices
from ...core.messages import Flags, GwrError, Message
from ...core.task import Task
from ..inputs.rows import Selection
from ..inputs.table import Table, features
from ..run import Run
from ..text import say
from .destinations import Place, destination
from .names import SHAPEFILE_BYTES, distinct

gdal.UseExceptions()

ROWS_AT_ONCE = 4096
TYPES = {"f": QMetaType.Type.Double, "i": QMetaType.Type.Int}


@dataclass(frozen=True)
class Column:
    name: str
    values: np.ndarray
    """One per used row. NaN is written as NULL."""
    term: int = 0
    """Tells names apart when a format cuts them short."""
    known: np.ndarray | None = None
    """Where whole numbers or text have a value; by default, everywhere."""


@dataclass(frozen=True)
class Written:
    uri: str
    names: dict[str, str]
    """Each column's field."""
    place: Place | None
    shape: Qgis.WkbType
    count: int


def status_column(flags: Flags, rows: int) -> Column:
    text = np.full(rows, "", object)
    for reason, marked in flags:
        words = say(reason)
        # A reason may start with a field's name, which a spreadsheet must not take for a formula.
        text[marked] += f"; '{words}" if words.startswith(("=", "+", "-", "@")) else f"; {words}"
    return Column("STATUS", np.array([each[2:] or "ok" for each in text], object))


def write_features(
    run: Run, name: str, selection: Selection, columns: list[Column], flags: Flags, task: Task
) -> Written:
    """Every feature of the input, in order, with the columns and a STATUS added."""
    table, place = selection.table, destination(run, name)
    spread = np.zeros((len(flags), len(table)), bool)
    spread[:, selection.used] = np.reshape([rows for _, rows in flags], (len(flags), len(selection.used)))
    status = status_column(
        [*selection.excluded, *zip((reason for reason, _ in flags), spread, strict=True)], len(table)
    )
    columns = [*(_spread(column, selection) for column in columns), status]

    taken = _reserved(place, table, task)
    fields, names = _fields(run, place, columns, taken, table.source.fields().toList())

    def filled() -> Iterator[QgsFeature]:
        rows = _rows(columns, np.arange(len(table)))
        for position, (feature, expected) in enumerate(
            zip(features(table.source, task), table.ids.tolist(), strict=True)
        ):
            values = next(rows)
            if feature.id() != expected:  # a database may return rows in another order each time
                position = int(order[table.ids.searchsorted(feature.id(), sorter=order)])
                values = next(_rows(columns, np.array([position])))
            feature.setAttributes(feature.attributes() + values)
            if not table.has_geometry:
                feature.setGeometry(_point(*table.xy[position]))
            yield feature

    order = np.argsort(table.ids)
    shape, crs = (
        (table.source.wkbType(), table.source.sourceCrs())
        if table.has_geometry
        else (Qgis.WkbType.Point, table.locator.crs)
    )
    return Written(_write(run, name, fields, shape, crs, filled()), names, place, shape, len(table))


def write_table(
    run: Run,
    name: str,
    columns: list[Column],
    task: Task,
    points: tuple[Floats, QgsCoordinateReferenceSystem] | None = None,
) -> Written:
    """A new layer of points, or of rows without geometry."""
    place, count = destination(run, name), len(columns[0].values)
    fields, names = _fields(run, place, columns, set(), [])

    def filled() -> Iterator[QgsFeature]:
        feature = QgsFeature(fields)
        for position, values in enumerate(_rows(columns, np.arange(count))):
            if not position % ROWS_AT_ONCE:
                task.report(position / count)
            feature.setAttributes(values)
            if points:
                feature.setGeometry(_point(*points[0][position]))
            yield feature

    shape, crs = (
        (Qgis.WkbType.Point, points[1]) if points else (Qgis.WkbType.NoGeometry, QgsCoordinateReferenceSystem())
    )
    return Written(_write(run, name, fields, shape, crs, filled()), names, place, shape, count)


def _type(values: np.ndarray) -> QMetaType.Type:
    if values.dtype.kind == "i" and np.abs(values).max(initial=0) >= 2**31:
        return QMetaType.Type.LongLong
    return TYPES.get(values.dtype.kind, QMetaType.Type.QString)


def _point(x: float, y: float) -> QgsGeometry:
    return QgsGeometry() if np.isnan(x) else QgsGeometry(QgsPoint(x, y))


def _spread(column: Column, selection: Selection) -> Column:
    """From the used rows to all the features."""
    if len(selection.used) == len(selection.table):
        return column
    values, known = np.zeros(len(selection.table), column.values.dtype), np.zeros(len(selection.table), bool)
    values[selection.used], known[selection.used] = column.values, True if column.known is None else column.known
    return Column(column.name, values, column.term, known)


def _rows(columns: list[Column], positions: Indices) -> Iterator[list[Any]]:
    """As plain Python values, since QGIS rejects NumPy's."""
    for start in range(0, len(positions), ROWS_AT_ONCE):
        run = positions[start : start + ROWS_AT_ONCE]
        block = np.empty((len(run), len(columns)), object)
        for cells, column in zip(block.T, columns, strict=True):
            cells[:] = values = column.values[run]
            if values.dtype.kind == "f":
                cells[~np.isfinite(values)] = None
            if column.known is not None:
                cells[~column.known[run]] = None
        yield from block.tolist()


def _reserved(place: Place | None, table: Table, task: Task) -> set[str]:
    """A GeoPackage takes a field named fid as its key, so one that cannot serve must be renamed."""
    if not place or place.path.suffix.lower() != ".gpkg":
        return set()
    if table.source.fields().names()[0].lower() != "fid":  # anywhere else, QGIS shifts the other values
        return {"geom", "fid"}
    request = QgsFeatureRequest().setSubsetOfAttributes([0]).setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    keys = np.array([feature[0] for feature in features(table.source, task.local(), request)])
    return {"geom"} if keys.dtype.kind == "i" and (np.diff(keys, prepend=-1) > 0).all() else {"geom", "fid"}


def _fields(
    run: Run, place: Place | None, columns: list[Column], taken: set[str], kept: list[QgsField]
) -> tuple[QgsFields, dict[str, str]]:
    """Results always have their public names, so an input field that has one of them gives way."""
    size = SHAPEFILE_BYTES if place and place.path.suffix.lower() in (".shp", ".dbf") else None
    added = distinct([(column.name, str(column.term)) for column in columns], size, taken)
    old = distinct([(field.name(), "IN") for field in kept], size, taken)
    fields, renamed = QgsFields(), []
    typed = [QgsField(column.name, _type(column.values)) for column in columns]
    for field, column in zip(typed, columns, strict=True) if size else ():
        _size_for_shapefile(field, column.values)
    for field, name in zip([*kept, *typed], [*old, *added], strict=True):
        if field.name() != name:
            renamed.append(f"{field.name()} → {name}")
            field.setName(name)
        fields.append(field)
    if renamed:
        run.inform(Message("Fields renamed, to fit the format or to make way for results: {fields}.", fields=renamed))
    return fields, dict(zip((column.name for column in reversed(columns)), reversed(added), strict=True))


def _size_for_shapefile(field: QgsField, values: np.ndarray) -> None:
    """It stores numbers as text with a fixed point, by default too short for very small or large ones."""
    if not field.isNumeric():
        field.setLength(254)
    elif values.dtype.kind == "f" and len(sizes := np.abs(values[np.isfinite(values) & (values != 0)])):
        typical, largest = np.log10([np.median(sizes), sizes.max()])
        field.setPrecision(int(np.clip(14 - typical, 1, 100)))
        field.setLength(field.precision() + int(max(largest, 0)) + 3)


def _write(
    run: Run,
    name: str,
    fields: QgsFields,
    shape: Qgis.WkbType,
    crs: QgsCoordinateReferenceSystem,
    filled: Iterable[QgsFeature],
) -> str:
    sink, uri = run.tool.parameterAsSink(run.parameters, name, run.context, fields, shape, crs)
    if sink is None:
        raise GwrError(Message("{problem}", problem=run.tool.invalidSinkError(run.parameters, name)))
    try:
        written = all(sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert) for feature in filled)
        if not (written and sink.flushBuffer()):
            raise GwrError(
                Message(
                    "{output} could not be written: {reason}. Try a GeoPackage, or free some disk space.",
                    output=run.label(name),
                    reason=sink.lastError(),
                )
            )
    except BaseException:
        sink = None  # closes the file
        _discard(run, uri, destination(run, name))
        raise
    run.results[name] = uri
    return uri


def _discard(run: Run, uri: str, place: Place | None) -> None:
    """Remove half a layer, so that it cannot pass for a whole one."""
    run.context.setLayersToLoadOnCompletion(
        {key: details for key, details in run.context.layersToLoadOnCompletion().items() if key != uri}
    )
    if place and place.path.exists():
        if place.layer:
            gdal.OpenEx(str(place.path), gdal.OF_VECTOR | gdal.OF_UPDATE).DeleteLayer(place.layer)
        elif place.path.suffix.lower() == ".shp":
            gdal.GetDriverByName("ESRI Shapefile").Delete(str(place.path))
        else:
            place.path.unlink()
