"""Every layer goes out through here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPoint,
    QgsProcessingUtils,
)
from qgis.PyQt.QtCore import QMetaType

from ...core.data.selection import Selection
from ...core.support.arrays import Floats
from ...core.support.messages import Flags, Message
from ...core.support.task import Task
from ...core.workflows.columns import Column, for_all_rows
from ..inputs.sources import reporting
from ..inputs.table import Table
from ..parameters.kinds import Parameter
from ..run import Run
from ..text import say
from .delivery.sinks import Content, Staged, stage_layer
from .destinations import Destination
from .names import SHAPEFILE_BYTES, distinct

ROWS_AT_ONCE = 4096
WRITING_SHARE = 0.85
"""Of the time that a layer takes. Reading it back takes the rest."""
TYPES = {"f": QMetaType.Type.Double, "i": QMetaType.Type.Int}


@dataclass(frozen=True)
class Written:
    to: Destination
    staged: Staged
    names: dict[str, str]
    """Each column's field."""
    shape: Qgis.WkbType
    count: int


def write_features(
    run: Run, output: Parameter, table: Table, selection: Selection, columns: list[Column], flags: Flags, task: Task
) -> Written:
    """Every feature of the input, in order, with the columns and a STATUS added."""
    source, to = table.source, run.destinations[output.name]
    columns = for_all_rows(selection, columns, flags, say)
    fields, names = _fields(run, to, columns, _reserved(to, table), source.fields.toList())

    def filled() -> Iterator[QgsFeature]:
        features = table.again(task.part(0, WRITING_SHARE))
        for position, (feature, values) in enumerate(zip(features, _rows(columns), strict=True)):
            feature.setAttributes(feature.attributes() + values)
            if not source.has_geometry:
                feature.setGeometry(_point(*table.xy[position]))
            yield feature

    shape, crs = (source.shape, source.crs) if source.has_geometry else (Qgis.WkbType.Point, table.locator.crs)
    return _write(run, to, Content(fields, shape, crs, filled(), len(table)), names, task.part(WRITING_SHARE, 1))


def write_table(
    run: Run,
    output: Parameter,
    columns: list[Column],
    task: Task,
    points: tuple[Floats, QgsCoordinateReferenceSystem] | None = None,
) -> Written:
    """A new layer of points, or of rows without geometry."""
    to, count = run.destinations[output.name], len(columns[0].values)
    fields, names = _fields(run, to, columns, set(), [])

    def filled() -> Iterator[QgsFeature]:
        for position, values in enumerate(_rows(columns)):
            feature = QgsFeature(fields)
            feature.setAttributes(values)
            if points:
                feature.setGeometry(_point(*points[0][position]))
            yield feature

    shape, crs = (
        (Qgis.WkbType.Point, points[1]) if points else (Qgis.WkbType.NoGeometry, QgsCoordinateReferenceSystem())
    )
    content = Content(fields, shape, crs, reporting(filled(), count, task.part(0, WRITING_SHARE)), count)
    return _write(run, to, content, names, task.part(WRITING_SHARE, 1))


def _type(values: np.ndarray) -> QMetaType.Type:
    if values.dtype.kind == "i" and np.abs(values).max(initial=0) >= 2**31:
        return QMetaType.Type.LongLong
    return TYPES.get(values.dtype.kind, QMetaType.Type.QString)


def _point(x: float, y: float) -> QgsGeometry:
    return QgsGeometry() if np.isnan(x) else QgsGeometry(QgsPoint(x, y))


def _rows(columns: list[Column]) -> Iterator[list[Any]]:
    """As plain Python values, since QGIS rejects NumPy's."""
    for start in range(0, len(columns[0].values), ROWS_AT_ONCE):
        run = slice(start, start + ROWS_AT_ONCE)
        block = np.empty((len(columns[0].values[run]), len(columns)), object)
        for cells, column in zip(block.T, columns, strict=True):
            cells[:] = values = column.values[run]
            if values.dtype.kind == "f":
                cells[~np.isfinite(values)] = None
            if column.known is not None:
                cells[~column.known[run]] = None
        yield from block.tolist()


def _reserved(to: Destination, table: Table) -> set[str]:
    """A GeoPackage takes a field named fid as its key, so one that cannot serve must be renamed."""
    if to.format != ".gpkg" or to.appends:
        return set()
    # Anywhere but first, QGIS shifts the other values.
    is_key = table.source.fields.names()[0].lower() == "fid" and table.starts_with_key
    return {to.geometry_column.lower(), "geom", *(() if is_key else ["fid"])}


def _fields(
    run: Run, to: Destination, columns: list[Column], taken: set[str], kept: list[QgsField]
) -> tuple[QgsFields, dict[str, str]]:
    """Results always have their public names, so an input field that has one of them gives way."""
    size = SHAPEFILE_BYTES if to.format == ".shp" else None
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


def _write(run: Run, to: Destination, content: Content, names: dict[str, str], task: Task) -> Written:
    staged = stage_layer(run, to, content, task)
    run.give_layer(to, staged.uri, QgsProcessingUtils.LayerHint.Vector)
    return Written(to, staged, names, content.shape, content.count)
