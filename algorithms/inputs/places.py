"""New places for a model to predict at."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.data.levels import codes_of, outcomes_like
from ...core.data.matching import Matching, Offer
from ...core.data.sample import Rows, Sample
from ...core.data.selection import Selection
from ...core.data.study import Schema
from ...core.spatial.distance_table import NEEDS_DISTANCES, UNLINKED
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message, refuse
from ...core.support.task import Task
from ..parameters import data
from ..parameters.kinds import Parameter
from ..run import Run
from .distances import read_links
from .headers import field_problems, find_field
from .numbers import Numbers
from .rows import RowReader
from .schema import given_time, model_locator
from .sources import Source
from .table import Position, Table, read_table
from .values import Field


@dataclass(frozen=True)
class NewRows:
    table: Table
    selection: Selection
    rows: Rows
    observed: Floats | None
    """Their own outcomes, coded as the model's, if the layer has that field."""


def read_places(run: Run, parameter: Parameter, sample: Sample, schema: Schema, task: Task) -> NewRows:
    source, locator, moment = (
        run.source(parameter),
        model_locator(run, schema, sample),
        given_time(run, data.PREDICTION_TIME, schema, sample),
    )
    is_read = ~sample.timed | (moment is None)
    wanted = sample.with_variables(is_read)
    matching, names, roles = _match_fields(run, source, wanted, schema if moment is None else replace(schema, time=""))
    key, outcome = _key(run, sample, schema), find_field(source, sample.dependent)
    position = Position.of(run) if parameter is data.INPUT else None
    # In a layer with another CRS, fields of the same names are likely to be in that CRS too.
    alike = not source.has_geometry or source.crs == locator.crs
    if not position and schema.x and alike and find_field(source, schema.x) and find_field(source, schema.y):
        position = Position(schema.x, schema.y, locator.crs)
        run.inform(
            Message("The places are located by {x} and {y}, as the model's features were.", x=schema.x, y=schema.y)
        )
    table = read_table(run, source, [*names, *filter(None, [key, outcome])], position, task.part(0, 0.5 if key else 1))
    if table.locator.crs.isValid() != locator.crs.isValid():
        run.warn(
            Message("Only one of the model and {layer} has a CRS, so they are taken to share it.", layer=source.name)
        )

    reader, count = RowReader(table), len(wanted.variables)
    coords, own = reader.coords(locator), iter(names)
    columns = [
        reader.for_model(run, next(own), each) if read else np.full(len(table), moment)
        for each, read in zip(sample.variables, is_read, strict=True)
    ]
    found = _extras(run, reader, dict(zip(roles, names[count:], strict=True)), sample, schema)
    if moment is not None and schema.time:
        found["times"] = np.full(len(table), moment)
    if links := read_links(run, table, key, coords, sample, task.part(0.5, 1)) if key else None:
        reader.sieve.excluded.append((UNLINKED, ~links.reached(len(table))))
    selection = reader.select(run)
    used, rows = selection.used, Rows.among(selection.used, coords, columns, **found)
    if len(matching.by_order) > 1:  # a single field under another name is the user's own choice
        refuse(matching.misfits(wanted, lambda j: rows.X[:, is_read][:, j]))
    if links:
        rows = replace(rows, links=links.between(used, len(table), np.arange(len(sample)), len(sample)))
    observed = _outcomes(run, table.fields[outcome], sample) if outcome else None
    return NewRows(table, selection, rows, None if observed is None else observed[used])


def _extras(run: Run, reader: RowReader, names: dict[str, str], sample: Sample, schema: Schema) -> dict[str, Floats]:
    """From the field of each role, the arrays of `Rows`."""
    fields, found = reader.table.fields, {}
    if "exposure" in names:
        found["exposure"] = reader.positive(names["exposure"])
    if "time" in names:
        found["times"] = reader.times(run, names["time"], schema.dated)[0]
    if "trials" in names:  # they only turn a probability into cases, so a place can do without
        found["trials"] = np.where((trials := reader.table.numbers(fields[names["trials"]])) >= 0, trials, np.nan)
    if "panel" in names:
        found["panel"] = np.nan_to_num(codes_of(fields[names["panel"]].labels(), sample.site_names), nan=-1)
    return found


def _key(run: Run, sample: Sample, schema: Schema) -> str:
    """The places' ID field, if the model needs distances from them."""
    if run.given(data.PREDICTION_DISTANCES) != bool(sample.pairs):
        unwanted = Message(
            "This model measures straight lines, so clear {parameter}.", parameter=run.label(data.PREDICTION_DISTANCES)
        )
        raise GwrError(NEEDS_DISTANCES if sample.pairs else unwanted)
    key = run[data.PREDICTION_ID_FIELD] or schema.key
    if sample.pairs and not key:
        label = run.label(data.PREDICTION_ID_FIELD)
        raise GwrError(Message("A distance table needs {parameter}, to link its ids to the features.", parameter=label))
    return key if sample.pairs else ""


def _outcomes(run: Run, found: Field, sample: Sample) -> Floats | None:
    """Nobody asked for the scores, so a field that cannot be read only goes without."""
    if sample.classes or sample.event is not None:
        return outcomes_like(sample, found.labels())
    try:
        return Numbers([found], run[data.DECIMAL_MARK])(found)
    except GwrError as error:
        run.inform(Message("The predictions are not scored against {field}.", field=found.name), *error.problems)
        return None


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
