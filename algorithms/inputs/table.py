"""A layer read once: the wanted fields, and where each feature is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature

from ...core.data.checks import MAX_ROWS, too_many_rows
from ...core.support.arrays import Floats, Indices, Mask
from ...core.support.messages import GwrError, Message, refuse, some
from ...core.support.task import Task
from ..parameters import data
from ..run import Run
from .headers import field_problems, find_field
from .locations import Locator, like_degrees
from .numbers import Numbers
from .sources import Source, reporting
from .spool import Spool
from .values import Field, label


@dataclass(frozen=True)
class Position:
    """The fields that locate rows instead of their geometry."""

    x: str
    y: str
    crs: QgsCoordinateReferenceSystem

    @classmethod
    def of(cls, run: Run) -> "Position | None":
        x, y = run[data.X_FIELD], run[data.Y_FIELD]
        if bool(x) != bool(y):
            raise GwrError(
                Message("Give both {x} and {y}, or neither.", x=run.label(data.X_FIELD), y=run.label(data.Y_FIELD))
            )
        if not x:
            return None
        crs = run[data.FIELDS_CRS]
        if (
            run.given(data.FIELDS_CRS)
            and isinstance(text := run.parameters.get("FIELDS_CRS"), str)
            and not crs.isValid()
        ):
            raise GwrError(Message("“{crs}” is not a CRS that QGIS knows. Write it like EPSG:4326.", crs=text))
        return cls(x, y, crs)


@dataclass(frozen=True)
class Table:
    source: Source
    spool: Spool
    ids: Indices
    fields: dict[str, Field]
    """By the names that were asked for."""
    numbers: Numbers
    xy: Floats
    """NaN for a feature without a location."""
    locator: Locator
    position: Position | None
    blank: Mask
    """The rows with nothing in them, which spreadsheets leave below their data."""
    starts_with_key: bool
    """Whether the first field holds rising whole numbers."""

    def __len__(self) -> int:
        return len(self.ids)

    def true_to_scale(self, run: Run) -> "Table":
        """With distances on the ellipsoid if its map distorts them."""
        locator, notes = self.locator.suited_to(self.xy)
        run.inform(*notes)
        return replace(self, locator=locator)

    def again(self, task: Task) -> Iterator[QgsFeature]:
        """The features as they were read, whatever has become of the layer."""
        return reporting(self.spool, len(self), task)


def read_table(run: Run, source: Source, names: list[str], position: Position | None, task: Task) -> Table:
    """Every layer comes in through here."""
    names = list(dict.fromkeys([*names, *((position.x, position.y) if position else ())]))
    problems = list(field_problems(source, names))
    if not position and not source.has_geometry and not problems:
        problems.append(_no_geometry(source, is_input=source is run.inputs.sources.get("INPUT")))
    if source.count > MAX_ROWS:
        problems.append(too_many_rows(source.count))
    refuse(problems)

    spelled = [find_field(source, name) or name for name in names]
    indices = [source.fields.indexOf(name) for name in spelled]
    locator = Locator(source.crs, run.context.transformContext())
    ids, blank, spool = [], [], Spool(source.fields, run.context)
    centers: list[float] = []
    columns: list[tuple[int, list[object]]] = [(index, []) for index in indices]
    last_key, rising = -1, True
    for feature in source.features(task):
        spool.add(feature)
        ids.append(feature.id())
        attributes = feature.attributes()
        rising = rising and type(attributes[0]) is int and last_key < (last_key := attributes[0])
        blank.append(not feature.hasGeometry() and not any(map(label, attributes)))
        for index, values in columns:
            values.append(attributes[index])
        if not position:
            centers += locator.center(feature.geometry())
        if len(ids) > MAX_ROWS:  # the provider could not tell
            raise GwrError(too_many_rows(len(ids)))
    spool.finish()
    if all(blank):
        raise GwrError(Message("{layer} has no features. Check its filter and its selection.", layer=source.name))

    numbered = np.array(ids)
    fields = {
        name: Field(own, values, numbered) for name, own, (_, values) in zip(names, spelled, columns, strict=True)
    }
    numbers = Numbers(list(fields.values()), run[data.DECIMAL_MARK])
    if position:
        xy = np.column_stack([numbers(fields[position.x]), numbers(fields[position.y])])
        locator = Locator(_crs_of_fields(run, position, source, xy), locator.context)
    else:
        xy = np.array(centers).reshape(-1, 2)
    xy[~np.isfinite(xy).all(1)] = np.nan
    refuse(locator.problems(xy, numbered))
    return Table(source, spool, numbered, fields, numbers, xy, locator, position, np.array(blank), rising)


def _no_geometry(source: Source, *, is_input: bool) -> Message:
    if not is_input:  # the X and Y parameters are not for it
        return Message("{layer} has no geometry. Give it one with Create points layer from table.", layer=source.name)
    return Message(
        "{layer} has no geometry. Name the fields that hold its coordinates as X field (X_FIELD) and Y field "
        "(Y_FIELD). Its fields are: {found}.",
        layer=source.name,
        found=some(source.fields.names(), 60),
    )


def _crs_of_fields(run: Run, position: Position, source: Source, xy: Floats) -> QgsCoordinateReferenceSystem:
    if position.crs.isValid():
        return position.crs
    named = "lat" in position.y.lower() and re.search("lon|lng", position.x.lower())
    if named and like_degrees(xy) and not source.crs.isGeographic():
        run.inform(Message("{x} and {y} are taken as longitude and latitude in WGS 84.", x=position.x, y=position.y))
        return QgsCoordinateReferenceSystem("EPSG:4326")
    return source.crs
