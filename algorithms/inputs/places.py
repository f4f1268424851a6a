"""New places for a model to predict at."""

from dataclasses import dataclass

import numpy as np

from ...core.data.levels import codes_of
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
    matching, names, roles = _match_fields(run, source, sample, schema)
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

    reader, count = RowReader(table), len(sample.variables)
    coords, extras = reader.coords(locator), dict(zip(roles, names[count:], strict=True))
    columns = [reader.for_model(run, name, each) for name, each in zip(names, sample.variables, strict=False)]
    found = {"exposure": reader.positive(extras["exposure"])} if "exposure" in extras else {}
    if "time" in extras:
        found["times"] = reader.times(run, extras["time"], schema.dated)[0]
    if "trials" in extras:  # they only turn a probability into cases, so a place can do without
        found["trials"] = np.where((trials := table.numbers(table.fields[extras["trials"]])) >= 0, trials, np.nan)
    if "panel" in extras:
        found["panel"] = np.nan_to_num(codes_of(table.fields[extras["panel"]].labels(), sample.site_names), nan=-1)
    selection = reader.select(run)
    rows = Rows.among(selection.used, coords, columns, **found)
    if len(matching.by_order) > 1:  # a single field under another name is the user's own choice
        refuse(matching.misfits(sample, lambda j: rows.X[:, j]))
    return NewRows(table, selection, rows)


def _match_fields(run: Run, source: Source, sample: Sample, schema: Schema) -> tuple[Matching, list[str], list[str]]:
    """The listed fields if there are any, and for the rest the layer's own of the same names.

    Last come the roles of those that follow the explanatory ones. A layer may lack the trials and the panel field.
    """
    roles = [role for role in ("exposure", "time", "trials", "panel") if getattr(schema, role)]
    needed = [*(variable.name for variable in sample.variables), *(getattr(schema, role) for role in roles)]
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
    lacking = [
        j
        for j, role in enumerate(roles, required)
        if role in ("trials", "panel") and j not in matching.found and not find_field(source, needed[j])
    ]
    kept = [j for j in range(len(needed)) if j not in lacking]
    if problems := list(field_problems(source, [names[j] for j in kept])):
        raise GwrError(
            *problems,
            Message(
                "If they have other names, list them all under {parameter}, in this order: {needed}.",
                parameter=run.label(data.PREDICTION_FIELDS),
                needed=needed,
            ),
        )
    offers = [Offer.named(find_field(source, name) or name) for name in names]
    run.inform(*Matching(needed, offers, {j: j for j in kept}, matching.by_order).notes())
    if lacking:
        run.inform(Message("{layer} has no field {fields}.", layer=source.name, fields=[needed[j] for j in lacking]))
    return matching, [names[j] for j in kept], [roles[j - required] for j in kept[required:]]
