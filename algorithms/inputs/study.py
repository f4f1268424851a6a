"""What a fitting tool was asked to do: the sample and the settings."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...core.data.checks import sample_problems
from ...core.data.combinations import Uses, combination_problems
from ...core.data.levels import binary_outcome, checked_levels, class_outcomes, has_many_classes, levels_of, non_events
from ...core.data.sample import Rows, Sample, Variable
from ...core.data.settings import Settings
from ...core.data.study import Schema, Study
from ...core.families import FAMILIES
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message, refuse
from ...core.support.task import Task
from ...core.workflows.analysis.base import Inference
from ..parameters import data, inference, windows
from ..parameters.kinds import Fields, Parameter
from ..run import Run
from .distances import read_pairs
from .headers import find_field
from .locations import Locator, wkt
from .numbers import WORDS, NotNumbers
from .rows import RowReader
from .table import Position, Table, read_table
from .values import NO_NUMBER, Field, label


@dataclass(frozen=True)
class MappedStudy(Study):
    xy: Floats
    """Of the rows that are used, in the locator's CRS."""
    locator: Locator


@dataclass(frozen=True)
class LayerStudy(MappedStudy):
    table: Table


@dataclass(frozen=True)
class Roles:
    """The fields that a job names, spelled as the layer has them. An empty one is not used."""

    dependent: str
    variables: list[str]
    categorical: list[str]
    global_fields: list[str]
    curved: list[str]
    logged: list[str]
    exposure: str
    trials: str
    weight: str
    panel: str
    time: str
    key: str

    @classmethod
    def of(cls, run: Run, alike: Fields | None) -> "Roles":
        """Of fields that are all `alike`, the first stands in for the dependent one."""
        source = run.source(data.INPUT)

        def spelled(parameter: Fields) -> list[str]:
            return list(dict.fromkeys(find_field(source, name) or name for name in run[parameter]))

        def single(parameter: Parameter[str]) -> str:
            return run[parameter] and (find_field(source, run[parameter]) or run[parameter])

        lists = data.EXPLANATORY, data.CATEGORICAL, data.GLOBAL_FIELDS, data.CURVED_FIELDS, data.LOG_FIELDS
        explanatory, categorical, global_fields, curved, logged = map(spelled, lists)
        dependent, key = single(data.DEPENDENT), single(windows.ID_FIELD) if run.given(windows.DISTANCES) else ""
        explanatory += spelled(data.REQUIRED_FIELDS)
        if alike:
            dependent, *explanatory = spelled(alike)
        others = [
            single(each) for each in (data.EXPOSURE, data.TRIALS, data.WEIGHT, data.PANEL_FIELD, windows.TIME_FIELD)
        ]
        added = [name for name in logged if name not in (dependent, *others)]
        variables = list(dict.fromkeys([*explanatory, *global_fields, *curved, *added, *categorical]))
        exposure, trials, weight, panel, time = others
        return cls(
            dependent, variables, categorical, global_fields, curved, logged, exposure, trials, weight, panel, time, key
        )

    @property
    def fields(self) -> list[str]:
        others = self.exposure, self.trials, self.weight, self.panel, self.time, self.key
        return [self.dependent, *self.variables, *filter(None, others)]


def read_study(run: Run, task: Task, *, takes_classes: bool = False, alike: Fields | None = None) -> LayerStudy:
    roles, settings = Roles.of(run, alike), read_settings(run)
    refuse(_role_problems(run, roles, settings))
    part = task.part(0, 0.5 if roles.key else 1)
    table = read_table(run, run.source(data.INPUT), roles.fields, Position.of(run), part).true_to_scale(run)

    reader = RowReader(table)
    coords, classes = reader.coords(table.locator), _classes(run, reader, roles) if takes_classes else ()
    if classes:
        y, event = (
            reader.read(roles.dependent, lambda found: class_outcomes(found.name, found.labels(), classes)[0]),
            None,
        )
    else:
        y, event = _response(run, reader, roles)
    times, dated = reader.times(run, roles.time) if roles.time else (None, False)
    variables = [_variable(run, reader, roles, name, dated=dated and name == roles.time) for name in roles.variables]
    exposure, trials, weights = (
        reader.positive(name) if name else None for name in (roles.exposure, roles.trials, roles.weight)
    )
    site_names = levels_of(table.fields[roles.panel].labels()) if roles.panel else ()
    sites = reader.codes(roles.panel, site_names) if roles.panel else None
    selection = reader.select(run)
    used = selection.used
    run.warn(*table.locator.doubts(table.xy))

    columns = [values for _, values in variables]
    sample = Sample(
        **vars(Rows.among(used, coords, columns, exposure=exposure, times=times, trials=trials, panel=sites)),
        y=y[used],
        variables=tuple(variable for variable, _ in variables),
        dependent=roles.dependent,
        log_y=roles.dependent in roles.logged,
        weights=None if weights is None else weights[used],
        site_names=site_names,
        event=event,
        non_events=non_events(table.fields[roles.dependent].labels(), event) if event else (),
        classes=classes,
        ids=table.ids[used],
    )
    if roles.key:
        pairs = read_pairs(run, table, roles.key, task.part(0.5, 1)).among(used, len(table))
        sample = replace(sample, pairs=pairs, keys=np.array(table.fields[roles.key].labels())[used])
    schema = Schema(
        crs=wkt(table.locator.crs),
        dated=dated,
        x=table.position.x if table.position else "",
        y=table.position.y if table.position else "",
        **{role: getattr(roles, role) for role in ("exposure", "time", "weight", "trials", "panel", "key")},
    )
    refuse(sample_problems(sample, settings))
    return LayerStudy(selection, sample, settings, schema, table.xy[used], table.locator, table)


def _variable(run: Run, reader: RowReader, roles: Roles, name: str, *, dated: bool) -> tuple[Variable, Floats]:
    is_global, is_curved = name in roles.global_fields, name in roles.curved
    plain = Variable(name, is_global or is_curved, is_curved=is_curved, is_logged=name in roles.logged)
    if name not in roles.categorical:
        values, dated = reader.explanatory(run, name, dated=dated)
        return plain.as_date(values) if dated else plain, values
    references = dict(zip(roles.categorical, map(label, run[data.REFERENCE_LEVELS].split(";")), strict=False))
    levels, is_global = _levels(reader, name, references.get(name)), is_global or not run[data.LOCAL_CATEGORIES]
    category = replace(plain, is_global=is_global, levels=levels, reference=references.get(name) or None)
    return category, reader.codes(name, levels)


def read_settings(run: Run) -> Settings:
    return Settings(
        family=run[data.MODEL_TYPE],
        dispersion=run[data.DISPERSION],
        kernel=run[windows.KERNEL],
        adaptive=run[windows.NEIGHBORHOOD],
        neighbor_limit=run[windows.NEIGHBOR_LIMIT],
        bandwidth=run[windows.BANDWIDTH],
        bandwidths=_numbers(run, windows.BANDWIDTHS),
        search=run[windows.SEARCH],
        criterion=run[windows.CRITERION],
        min_bandwidth=run[windows.MIN_BANDWIDTH],
        max_bandwidth=run[windows.MAX_BANDWIDTH],
        step=run[windows.STEP],
        time_scale=run[windows.TIME_SCALE] if run.given(windows.TIME_FIELD) else None,
        time_scales=_numbers(run, windows.TIME_SCALES) if run.given(windows.TIME_FIELD) else (),
        resist_outliers=run[data.RESIST_OUTLIERS],
        shrinkage=run[inference.SHRINKAGE],
        errors=run[inference.STANDARD_ERRORS],
        seed=run[inference.SEED],
    )


def read_inference(run: Run) -> Inference:
    return Inference(
        significance=run[inference.SIGNIFICANCE],
        alpha=run[inference.ALPHA],
        test_variation=run[inference.TEST_VARIATION],
        standardize=run[inference.STANDARDIZE],
    )


def _numbers(run: Run, parameter: Parameter[str]) -> tuple[float | None, ...]:
    text = run[parameter]
    try:
        return tuple(float(part) if part.strip() else None for part in text.split(",")) if text.strip() else ()
    except ValueError:
        raise GwrError(
            Message(
                "{parameter} is “{text}”, which is not numbers separated by commas, such as 90,,150.",
                parameter=run.label(parameter),
                text=text,
            )
        ) from None


def _role_problems(run: Run, roles: Roles, settings: Settings) -> Iterator[Message]:
    if not roles.dependent:
        yield Message("Choose a dependent field.")
    if roles.dependent in roles.variables:
        yield Message("{field} cannot explain itself. Remove it from the explanatory fields.", field=roles.dependent)
    if raw := [name for name in roles.logged if name not in (roles.dependent, *roles.variables)]:
        yield Message(
            "An exposure, trials, weights, a time and a panel field are used as they are. Take {fields} out of "
            "{parameter}.",
            fields=raw,
            parameter=run.label(data.LOG_FIELDS),
        )
    uses = Uses(
        fields=bool(roles.variables),
        exposure=bool(roles.exposure),
        trials=bool(roles.trials),
        event=run.given(data.EVENT_LEVEL),
        log_y=roles.dependent in roles.logged,
        panel=bool(roles.panel),
        times=bool(roles.time),
        distances=run.given(windows.DISTANCES),
    )
    yield from combination_problems(uses, settings)
    if run.given(windows.DISTANCES) and not roles.key:
        yield Message(
            "A distance table needs {parameter}, to link its ids to the features.",
            parameter=run.label(windows.ID_FIELD),
        )


def _classes(run: Run, reader: RowReader, roles: Roles) -> tuple[str, ...]:
    """If there are more than two, and no one of them is the event."""
    if run[data.MODEL_TYPE] != "binomial" or run.given(data.EVENT_LEVEL):
        return ()
    labels = [
        text for text in set(reader.table.fields[roles.dependent].labels()) if text.lower() not in NO_NUMBER - {"none"}
    ]
    is_binary = {WORDS.get(text.lower(), text) for text in labels} <= {0, 1, "0", "1"}
    return class_outcomes(roles.dependent, labels)[1] if has_many_classes(labels) and not is_binary else ()


def _response(run: Run, reader: RowReader, roles: Roles) -> tuple[Floats, str | None]:
    """The dependent values, and in a binary model of labels the one that counts as 1."""
    name = roles.dependent
    found, event = reader.table.fields[name], label(run[data.EVENT_LEVEL]) or None
    if roles.trials:
        return reader.numbers(name), None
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
