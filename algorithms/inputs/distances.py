"""A distance table, in our own form or in those of QGIS's Distance matrix tool."""

from array import array
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from qgis.core import Qgis, QgsFeatureRequest

from ...core.data.sample import Sample
from ...core.spatial.distance_table import MAX_PAIRS, Pairs, too_many_pairs
from ...core.spatial.links import linked
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message, some
from ...core.support.task import Task
from ..parameters import data, windows
from ..run import Run
from .headers import field_problems, find_field
from .numbers import Numbers
from .rows import unique_labels
from .sources import Source
from .table import Table
from .values import Field, label

COLUMNS = ("origin_id", "destination_id", "distance")
QGIS_COLUMNS = ("InputID", "TargetID", "Distance")


class _RowNumbers(dict[Any, int]):
    """From an id as the table holds it to the feature's row, or -1 if it was not selected."""

    def __init__(self, table: Table, key: str) -> None:
        self.labels = unique_labels(table, key)
        others = table.source.all_values(key) if table.source.is_part else ()
        super().__init__({**dict.fromkeys(map(label, others), -1), **{text: i for i, text in enumerate(self.labels)}})
        self.key = key

    def __missing__(self, value: Any) -> int:
        if label(value) not in self:
            raise GwrError(
                Message(
                    "The distance table has the id “{value}”, which no feature has in {field}. "
                    "Choose the ID field that "
                    "the table was built with, or build it again.",
                    value=label(value),
                    field=self.key,
                )
            )
        return self.setdefault(value, self[label(value)])


class _Listed(dict[Any, int]):
    """From an id as the table holds it to its position among some labels, or -1 for any other."""

    def __init__(self, labels: list[str]) -> None:
        super().__init__({text: i for i, text in enumerate(labels)})
        self.labels = labels

    def __missing__(self, value: Any) -> int:
        return self.setdefault(value, self.get(label(value), -1))


def read_pairs(run: Run, table: Table, key: str, task: Task) -> Pairs:
    rows = _RowNumbers(table, key)
    return _read(run, run.source(windows.DISTANCES), rows, rows, task)


def read_links(run: Run, table: Table, key: str, coords: Floats, sample: Sample, task: Task) -> Pairs:
    """From new places to a model's rows. The table may hold other pairs too."""
    places, rows = _Listed(unique_labels(table, key)), _Listed(np.asarray(sample.keys).tolist())
    pairs = _read(run, run.source(data.PREDICTION_DISTANCES), places, rows, task)
    if not len(pairs.costs):
        raise GwrError(
            Message(
                "No row of {parameter} leads from an id in {field} to one of the model's, such as {ids}. Build it "
                "with the model's own layer as the input, and these places as those to predict at.",
                parameter=run.label(data.PREDICTION_DISTANCES),
                field=key,
                ids=some(rows.labels, 3),
            )
        )
    twins = np.array([rows[text] for text in places.labels])
    return linked(pairs, coords, twins, cast(Pairs, sample.pairs), sample.coords)


def _read(run: Run, source: Source, starts: _RowNumbers | _Listed, ends: _RowNumbers | _Listed, task: Task) -> Pairs:
    origins, destinations, values = array("i"), array("i"), []
    for origin, destination, value in _entries(source, ends, task):
        origins.append(starts[origin])
        destinations.append(ends[destination])
        values.append(value)
    field = Field(COLUMNS[2], values, np.arange(1, len(values) + 1))
    numbers = Numbers([field], run[data.DECIMAL_MARK])
    pairs = Pairs(np.array(origins), np.array(destinations), numbers(field))
    run.inform(*numbers.notes)
    known = (pairs.origins >= 0) & (pairs.destinations >= 0) & ~np.isnan(pairs.costs)
    pairs = Pairs(pairs.origins[known], pairs.destinations[known], pairs.costs[known])
    _check(pairs, starts.labels, ends.labels)
    return pairs


def _entries(source: Source, rows: dict[Any, int], task: Task) -> Iterator[tuple[Any, Any, Any]]:
    fields, request = source.fields, QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    names = next((names for names in (COLUMNS, QGIS_COLUMNS) if all(find_field(source, name) for name in names)), None)
    targets = [(index, label(name)) for index, name in enumerate(fields.names()) if label(name) in rows]
    if not names and not (find_field(source, "ID") and targets):
        raise GwrError(*field_problems(source, COLUMNS))
    if (size := source.count * (1 if names else len(targets))) > MAX_PAIRS:
        raise GwrError(too_many_pairs(size))
    origin, *rest = (fields.indexOf(find_field(source, name)) for name in names or ["ID"])
    for feature in source.features(task, request):
        values = feature.attributes()
        if not names:  # a square matrix, with a column for each destination
            yield from ((values[origin], target, values[index]) for index, target in targets)
        elif values[origin] or values[rest[0]] or values[rest[1]]:  # not a blank row
            yield values[origin], values[rest[0]], values[rest[1]]


def _check(pairs: Pairs, starts: list[str], ends: list[str]) -> None:
    if len(negative := np.flatnonzero(pairs.costs < 0)):
        raise GwrError(
            Message(
                "The distance from “{origin}” to “{destination}” is {cost:g}, and none may be negative. Delete pairs "
                "that are unreachable.",
                origin=starts[pairs.origins[negative[0]]],
                destination=ends[pairs.destinations[negative[0]]],
                cost=pairs.costs[negative[0]],
            )
        )
    keys = np.sort(pairs.origins.astype(np.int64) * len(ends) + pairs.destinations)
    if len(repeated := np.flatnonzero(np.diff(keys) == 0)):
        origin, destination = divmod(int(keys[repeated[0]]), len(ends))
        raise GwrError(
            Message(
                "The distance table repeats the pair from “{origin}” to “{destination}”. Keep one row for each pair.",
                origin=starts[origin],
                destination=ends[destination],
            )
        )
