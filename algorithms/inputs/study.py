"""What a fitting tool was asked to do: the sample and the settings."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from ...core.data.checks import sample_problems
from ...core.data.levels import binary_outcome, checked_levels, levels_of
from ...core.data.sample import Rows, Sample, Variable
from ...core.data.settings import Settings
from ...core.data.study import Schema, Study
from ...core.families import FAMILIES
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message, refuse
from ...core.support.task import Task
from ..parameters import data, inference, windows
from ..parameters.kinds import Fields, Parameter
from ..run import Run
from .distances import read_pairs
from .headers import find_field
from .locations import wkt
from .numbers import WORDS, NotNumbers
from .rows import RowReader
from .table import Position, Table, read_table
from .values import Field, label


@dataclass(frozen=True)
class LayerStudy(Study):
    table: Table


def read_study(run: Run, task: Task) -> LayerStudy:
    source = run.source(data.INPUT)

    def spelled(parameter: Fields) -> list[str]:
        return list(dict.fromkeys(find_field(source, name) or name for name in run[parameter]))

    def single(parameter: Parameter[str]) -> str:
        return run[parameter] and (find_field(source, run[parameter]) or run[parameter])

    categorical, global_fields = spelled(data.CATEGORICAL), spelled(data.GLOBAL_FIELDS)
    curved = spelled(data.CURVED_FIELDS)
    names = list(dict.fromkeys([*spelled(data.EXPLANATORY), *global_fields, *curved, *categorical]))
    dependent, exposure, time, key = map(single, (data.DEPENDENT, data.EXPOSURE, windows.TIME_FIELD, windows.ID_FIELD))
    key = key if run.given(windows.DISTANCES) else ""
    refuse(_role_problems(run, dependent, names, key))
    wanted = [name for name in (dependent, *names, exposure, time, key) if name]
    table = read_table(run, source, wanted, Position.of(run), task.part(0, 0.5 if key else 1)).true_to_scale(run)

    reader = RowReader(table)
    coords, (y, event) = reader.coords(table.locator), _response(run, reader, dependent)
    references = dict(zip(categorical, map(label, run[data.REFERENCE_LEVELS].split(";")), strict=False))
    variables, columns = [], []
    for name in names:
        if name in categorical:
            levels = _levels(reader, name, references.get(name))
            is_global = name in global_fields or not run[data.LOCAL_CATEGORIES]
            variables.append(Variable(name, is_global, levels, references.get(name) or None, name in curved))
            columns.append(reader.codes(name, levels))
        else:
            variables.append(Variable(name, name in global_fields or name in curved, is_curved=name in curved))
            cure = Message("If {field} holds categories, list it under Categorical fields (CATEGORICAL).", field=name)
            columns.append(reader.numbers(name, cure))
    exposures = reader.exposure(exposure) if exposure else None
    times, dated = reader.times(run, time) if time else (None, False)
    selection = reader.select(run)
    used = selection.used
    run.warn(*table.locator.doubts(table.xy))

    rows = Rows.among(used, coords, columns, exposure=exposures, times=times)
    sample = Sample(
        **vars(rows), y=y[used], variables=tuple(variables), dependent=dependent, event=event, ids=table.ids[used]
    )
    if key:
        sample = replace(sample, pairs=read_pairs(run, table, key, task.part(0.5, 1)).among(used, len(table)))
    position = table.position
    schema = Schema(
        crs=wkt(table.locator.crs),
        exposure=exposure,
        time=time,
        dated=dated,
        x=position.x if position else "",
        y=position.y if position else "",
    )
    settings = read_settings(run)
    refuse(sample_problems(sample, settings))
    return LayerStudy(selection, sample, settings, schema, table)


def read_settings(run: Run) -> Settings:
    return Settings(
        family=run[data.MODEL_TYPE],
        dispersion=run[data.DISPERSION],
        kernel=run[windows.KERNEL],
        adaptive=run[windows.NEIGHBORHOOD],
        neighbor_limit=run[windows.NEIGHBOR_LIMIT],
        bandwidth=run[windows.BANDWIDTH],
        bandwidths=_bandwidths(run[windows.BANDWIDTHS]),
        search=run[windows.SEARCH],
        criterion=run[windows.CRITERION],
        min_bandwidth=run[windows.MIN_BANDWIDTH],
        max_bandwidth=run[windows.MAX_BANDWIDTH],
        step=run[windows.STEP],
        time_scale=run[windows.TIME_SCALE] if run.given(windows.TIME_FIELD) else None,
        shrinkage=run[inference.SHRINKAGE],
        errors=run[inference.STANDARD_ERRORS],
        seed=run[inference.SEED],
    )


def _bandwidths(text: str) -> tuple[float | None, ...]:
    try:
        return tuple(float(part) if part.strip() else None for part in text.split(",")) if text.strip() else ()
    except ValueError:
        raise GwrError(
            Message("The bandwidths “{text}” are not numbers separated by commas, such as 90,,150.", text=text)
        ) from None


def _role_problems(run: Run, dependent: str, names: list[str], key: str) -> Iterator[Message]:
    if not dependent or not names:
        yield Message("Choose a dependent field and at least one explanatory field.")
    if dependent in names:
        yield Message("{field} cannot explain itself. Remove it from the explanatory fields.", field=dependent)
    if run.given(windows.DISTANCES) and not key:
        yield Message(
            "A distance table needs {parameter}, to link its ids to the features.",
            parameter=run.label(windows.ID_FIELD),
        )


def _response(run: Run, reader: RowReader, name: str) -> tuple[Floats, str | None]:
    """The dependent values, and in a binary model of labels the one that counts as 1."""
    found, event = reader.table.fields[name], label(run[data.EVENT_LEVEL]) or None
    if not FAMILIES[run[data.MODEL_TYPE]].is_binary:
        two = len(levels_of(found.labels())) == 2 if isinstance(found.values[0], str) else False
        cure = Message("If {field} has two outcomes, choose the binary model type.", field=name)
        return reader.numbers(name, cure if two else None), None

    def outcomes(found: Field) -> Floats:
        nonlocal event
        if event is None:
            with suppress(NotNumbers):
                return reader.table.numbers(found)
        elif isinstance(found.values[0], bool):
            event = label(WORDS.get(event.lower(), event))
        values, event = binary_outcome(name, found.labels(), event)
        return values

    return reader.read(name, outcomes), event


def _levels(reader: RowReader, name: str, reference: str | None) -> tuple[str, ...]:
    try:
        return checked_levels(name, reader.table.fields[name].labels(), reference)
    except GwrError as error:
        reader.problems += error.problems
        return ()
