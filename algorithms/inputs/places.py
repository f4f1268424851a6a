"""New places for a model to predict at."""

from dataclasses import dataclass

from ...core.messages import GwrError, Message
from ...core.sample import Rows, Sample
from ...core.task import Task
from ..run import Run
from .rows import RowReader, Selection, rows_at
from .schema import Schema
from .table import Position, field_problems, find_field, read_table


@dataclass(frozen=True)
class Places:
    selection: Selection
    rows: Rows


def read_places(run: Run, parameter: str, sample: Sample, schema: Schema, task: Task) -> Places:
    source, locator = run.source(parameter), schema.locator(run)
    needed = [*(variable.name for variable in sample.variables), *filter(None, (schema.exposure, schema.time))]
    given = run.fields("PREDICTION_FIELDS")
    if given and not len(sample.variables) <= len(given) <= len(needed):
        raise GwrError(
            Message(
                "{count} fields were given for prediction, but the model takes these, in order: {needed}.",
                count=len(given),
                needed=needed,
            )
        )
    names = [*given, *needed[len(given) :]]
    if problems := list(field_problems(source, names)):
        raise GwrError(
            *problems,
            Message("If they have other names, list them under {parameter}.", parameter=run.label("PREDICTION_FIELDS")),
        )
    position = Position.of(run) if parameter == "INPUT" else None
    # In a layer with another CRS, fields of the same names are likely to be in that CRS too.
    alike = not source.has_geometry or source.crs == locator.crs
    if not position and schema.x and alike and find_field(source, schema.x) and find_field(source, schema.y):
        position = Position(schema.x, schema.y, locator.crs)
        run.inform(
            Message("The places are located by {x} and {y}, as the model's features were.", x=schema.x, y=schema.y)
        )
    table = read_table(run, source, names, position, task)
    if table.locator.crs.isValid() != locator.crs.isValid():
        run.warn(
            Message("Only one of the model and {layer} has a CRS, so they are taken to share it.", layer=source.name)
        )

    reader, remaining = RowReader(table), iter(names)
    coords = reader.coords(locator)
    columns = [
        reader.codes(next(remaining), v.levels) if v.levels else reader.numbers(next(remaining))
        for v in sample.variables
    ]
    exposure, times = reader.exposure(next(remaining)) if schema.exposure else None, None
    if schema.time:
        times, dated = reader.times(names[-1])
        if not reader.problems:
            schema.check_time_kind(names[-1], dated)
    selection = reader.select(run)
    return Places(selection, rows_at(selection.used, coords, columns, exposure=exposure, times=times))
