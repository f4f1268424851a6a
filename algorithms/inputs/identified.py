"""The features that a distance table is built for."""

from dataclasses import dataclass

import numpy as np

from ...core.support.arrays import Floats
from ...core.support.task import Task
from ..run import Run
from .rows import RowReader, Selection, unique_labels
from .table import Position, read_table


@dataclass(frozen=True)
class Identified:
    selection: Selection
    labels: np.ndarray
    coords: Floats


def read_identified(run: Run, task: Task) -> Identified:
    key = run.text("ID_FIELD")
    table = read_table(run, run.source("INPUT"), [key], Position.of(run), task).true_to_scale(run)
    labels, reader = np.array(unique_labels(table, key), object), RowReader(table)
    coords = reader.coords(table.locator)
    selection = reader.select(run)
    return Identified(selection, labels[selection.used], coords[selection.used])
