"""New places for a model to predict at."""

from dataclasses import dataclass

from ...core.data.matching import Matching, Offer
from ...core.data.sample import Rows, Sample
from ...core.data.selection import Selection
from ...core.data.study import Schema
from ...core.support.messages import GwrError, Message, refuse
from ...core.support.task import Task
from ..parameters import data
from ..parameters.kinds import Parameter
from ..run import Run
from .headers import field_problems, find_field
from .rows import RowReader
from .schema import model_locator
from .sources import Source
from .table import Position, Table, read_table


@dataclass(frozen=True)
class NewRows:
    table: Table
    selection: Selection
    rows: Rows


def read_places(run: Run, parameter: Parameter, sample: Sample, schema: Schema, task: Task) -> NewRows:
    source, locator = run.source(parameter), model_locator(run, schema, sample)
    matching, names = _match_fields(run, source, sample, schema)
    position = Position.of(run) if parameter is data.INPUT else None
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
    exposure = reader.exposure(next(remaining)) if schema.exposure else None
    times = reader.times(run, next(remaining), schema.dated)[0] if schema.time else None
    selection = reader.select(run)
    rows = Rows.among(selection.used, coords, columns, exposure=exposure, times=times)
    if len(matching.by_order) > 1:  # a single field under another name is the user's own choice
        refuse(matching.misfits(sample, lambda j: rows.X[:, j]))
    return NewRows(table, selection, rows)


def _match_fields(run: Run, source: Source, sample: Sample, schema: Schema) -> tuple[Matching, list[str]]:
    """The listed fields if there are any, and for the rest the layer's own of the same names."""
    needed = [*(variable.name for variable in sample.variables), *filter(None, (schema.exposure, schema.time))]
    given, required = run[data.PREDICTION_FIELDS], len(sample.variables)
    matching = Matching.by_name(needed, [Offer.named(name) for name in given]).then_by_order(required)
    if given and (matching.missing(required) or len(matching.found) < len(given)):
        raise GwrError(
            Message(
                "{count} {count:field was|fields were} given for prediction, but the model takes these, by name or "
                "in order: {needed}.",
                count=len(given),
                needed=needed,
            )
        )
    names = [given[matching.found[j]] if j in matching.found else name for j, name in enumerate(needed)]
    if problems := list(field_problems(source, names)):
        raise GwrError(
            *problems,
            Message(
                "If they have other names, list them all under {parameter}, in this order: {needed}.",
                parameter=run.label(data.PREDICTION_FIELDS),
                needed=needed,
            ),
        )
    offers = [Offer.named(find_field(source, name) or name) for name in names]
    run.inform(*Matching(needed, offers, {j: j for j in range(len(needed))}, matching.by_order).notes())
    return matching, names
