"""The features that a distance table is built for."""

from dataclasses import dataclass

import numpy as np

from ...core.data.selection import Selection
from ...core.support.arrays import Floats
from ...core.support.task import Task
from ..parameters import data, windows
from ..run import Run
from .locations import Locator
from .rows import RowReader, unique_labels
from .table import Position, Table, read_table


@dataclass(frozen=True)
class Identified:
    table: Table
    selection: Selection
    labels: np.ndarray
    coords: Floats


def read_identified(run: Run, task: Task) -> Identified:
    key = run[windows.ID_FIELD]
    table = read_table(run, run.source(data.INPUT), [key], Position.of(run), task).true_to_scale(run)
    return _identified(run, table, key, table.locator)


def read_origins(run: Run, found: Identified, task: Task) -> Identified:
    """Other places, measured as those that were found."""
    key, source = run[data.PREDICTION_ID_FIELD] or run[windows.ID_FIELD], run.source(data.PREDICTION_INPUT)
    position = found.table.position if not source.has_geometry else None
    return _identified(run, read_table(run, source, [key], position, task), key, found.table.locator)


def _identified(run: Run, table: Table, key: str, locator: Locator) -> Identified:
    labels, reader = np.array(unique_labels(table, key), object), RowReader(table)
    coords = reader.coords(locator)
    selection = reader.select(run)
    return Identified(table, selection, labels[selection.used], coords[selection.used])
