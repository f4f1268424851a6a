"""A call's arguments as a study, or as new rows for a model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import coo_matrix, issparse

from ..data.checks import only_numbers, sample_problems
from ..data.levels import (
    binary_outcome,
    checked_levels,
    class_outcomes,
    codes_of,
    has_many_classes,
    label,
    levels_of,
    non_events,
)
from ..data.sample import Rows, Sample, Variable
from ..data.selection import Selection, Sieve
from ..data.settings import Settings
from ..data.study import Schema, Study
from ..families import FAMILIES
from ..spatial.distance_table import Pairs
from ..support.arrays import Floats
from ..support.messages import GwrError, Message, refuse
from .arguments import of_type, record_of
from .places import Located, Metric
from .values import Values, columns_of, index_of, length_problems

SOURCE = "X"
EXTRAS = {"exposure": "exposure", "times": "time", "trials": "trials", "weights": "weight", "panel": "panel"}
"""Keywords with a value for each row, and their places in the schema."""
YES_AND_NO = {"yes": "1", "no": "0", "true": "1", "false": "0"}


@dataclass(frozen=True)
class PythonStudy(Study):
    index: Any = None
    """The caller's pandas index, if there was one."""

    @property
    def labels(self) -> np.ndarray | None:
        """The used rows' index as an array that needs no pickle, if there is one."""
        values = np.asarray(self.index)[self.selection.used] if self.index is not None else None
        if values is None or values.dtype.kind != "O":
            return values
        return values.astype(str) if all(isinstance(each, str) for each in values) else None


def read_study(given: dict[str, Any], *, all_alike: bool = False) -> PythonStudy:
    """`given` has a function's checked arguments by name. If the columns are `all_alike`, the first stands in for y."""
    places = Located.of(given["coords"], given.get("crs"), lonlat=given.get("lonlat", False))
    columns = _named(columns_of(given["X"])[0], given.get("names"))
    extras = {name: Values.of(given[name], name) for name in ("y", *EXTRAS) if given.get(name) is not None}
    if all_alike:
        if not columns:
            raise GwrError(Message("Choose at least one field."))
        refuse(size_problems(len(places.xy), columns, {}))
        if other := [each.name for each in columns if each.is_words or each.is_dates or each.declared_category]:
            raise GwrError(only_numbers(other))
        extras["y"], *columns = columns
    if "y" not in extras:
        raise GwrError(Message("Choose a dependent field."))
    refuse(size_problems(len(places.xy), columns, extras))
    index, y = index_of(**{name: given.get(name) for name in ("X", "y", "coords", *EXTRAS)}), extras.pop("y")
    scales = {name: _scales(name, given.get(name)) for name in ("bandwidths", "time_scales")}
    settings = record_of(Settings, given | scales)
    refuse(_idle_keywords(given, settings))

    sieve, metric = Sieve(), Metric.suited_to(places)
    coords = sieve.located(metric.coords(places))
    may_be_many = "learner" in given and settings.family == "binomial" and given.get("event") is None
    if may_be_many and has_many_classes(labels := y.labels()):
        (outcomes, classes), event = class_outcomes(y.name, labels), None
    else:
        (outcomes, event), classes = _response(y, settings, given.get("event")), ()
    sieve.present(y.name, outcomes)
    variables = tuple(_variables(columns, given))
    weights = _amounts(sieve, extras.get("weights"))
    site_names = levels_of(extras["panel"].labels()) if "panel" in extras else ()
    rows, selection, dated = sieved_rows(sieve, coords, variables, columns, extras, site_names, is_new=False)
    used, pairs = selection.used, pairs_of(given.get("distances"), len(coords), len(coords))
    sample = Sample(
        **vars(rows),
        y=outcomes[used],
        variables=variables,
        dependent=y.name,
        log_y=given.get("log_y") or False,
        weights=None if weights is None else weights[used],
        site_names=site_names,
        event=event,
        non_events=non_events(y.labels(), event) if event else (),
        classes=classes,
        ids=used,
        pairs=pairs and pairs.among(used, len(coords)),
    )
    refuse(sample_problems(sample, settings))
    names = {role: extras[keyword].name if keyword in extras else "" for keyword, role in EXTRAS.items()}
    return PythonStudy(selection, sample, settings, Schema(crs=metric.crs, dated=dated, **names), index)


def sieved_rows(
    sieve: Sieve,
    coords: Floats,
    variables: tuple[Variable, ...],
    columns: list[Values],
    extras: dict[str, Values],
    site_names: tuple[str, ...],
    *,
    is_new: bool,
) -> tuple[Rows, Selection, bool]:
    """And whether the times are dates. Only new rows may lack a logarithm, or a site."""
    X = [sieve.present(column.name, _column(each, column)) for each, column in zip(variables, columns, strict=True)]
    for variable, column, values in zip(variables, columns, X, strict=True):
        if variable.is_logged and is_new:
            sieve.positive(column.name, values)
    found, dated = {name: _amounts(sieve, extras.get(name)) for name in ("exposure", "trials")}, False
    if times := extras.get("times"):
        days, dated = times.times()
        found["times"] = sieve.present(times.name, days)
    if panel := extras.get("panel"):
        codes = codes_of(panel.labels(), site_names)
        found["panel"] = np.nan_to_num(codes, nan=-1) if is_new else sieve.present(panel.name, codes)
    selection = sieve.select(SOURCE, np.zeros(len(coords), bool))
    return Rows.among(selection.used, coords, X, **found), selection, dated


def _column(variable: Variable, column: Values) -> Floats:
    if variable.levels:
        return codes_of(column.labels(), variable.levels)
    if variable.origin is None:
        return column.numbers()
    days, dated = column.times()
    if not dated and np.isfinite(days).any():
        raise GwrError(
            Message("The model's {field} is a date, so it must hold dates such as 2024-12-31.", field=column.name)
        )
    return days


def _amounts(sieve: Sieve, values: Values | None) -> Floats | None:
    return None if values is None else sieve.positive(values.name, sieve.present(values.name, values.numbers()))


def size_problems(rows: int, columns: list[Values], extras: dict[str, Values]) -> list[Message]:
    whole = list(length_problems(rows, X=next(iter(columns), None), **extras))
    return whole or [problem for column in columns for problem in length_problems(rows, **{column.name: column})]


def _named(columns: list[Values], names: Any) -> list[Values]:
    if names is not None:
        names = [names] if isinstance(names, str) else [str(name) for name in names]
        if len(names) != len(columns):
            raise GwrError(Message("names must have one entry for each column of X."))
        columns = [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
    if len({column.name for column in columns}) < len(columns):
        raise GwrError(Message("The columns of X must have different names."))
    return columns


def _variables(columns: list[Values], given: dict[str, Any]) -> Iterator[Variable]:
    names = [column.name for column in columns]
    global_terms, categorical, curved, logged = (
        positions_of(key, given.get(key), names) for key in ("global_terms", "categorical", "curved_terms", "log_terms")
    )
    if not isinstance(chosen := given.get("reference_levels") or {}, Mapping):
        raise TypeError(f"reference_levels must be a dict from columns to levels, not {chosen!r}")
    references = dict(
        zip(positions_of("reference_levels", list(chosen), names), map(label, chosen.values()), strict=True)
    )
    for j, column in enumerate(columns):
        plain = Variable(column.name, j in global_terms or j in curved, is_curved=j in curved, is_logged=j in logged)
        is_category = j in categorical or j in references or column.declared_category
        if not is_category and column.is_dates:
            yield plain.as_date(column.times()[0])
        elif is_category or column.is_words:
            levels = checked_levels(column.name, column.labels(), references.get(j))
            is_global = j in global_terms or not given.get("local_categories")
            yield replace(plain, is_global=is_global, levels=levels, reference=references.get(j))
        else:
            yield plain


def positions_of(keyword: str, listed: Any, names: list[str]) -> list[int]:
    """Of columns that are given by name or by number."""
    known: dict[Any, int] = {**{j: j for j in range(len(names))}, **{name: j for j, name in enumerate(names)}}
    listed = [] if listed is None else [listed] if isinstance(listed, str | Integral) else list(listed)
    if wrong := [each for each in listed if isinstance(each, bool | np.bool_) or each not in known]:
        raise GwrError(
            Message(
                "{name} has {wrong}, but the columns of X are {names}, with the numbers 0 to {last}.",
                name=keyword,
                wrong=wrong,
                names=names,
                last=len(names) - 1,
            )
        )
    return [known[each] for each in listed]


def _response(y: Values, settings: Settings, event: Any) -> tuple[Floats, str | None]:
    if settings.family not in FAMILIES or not FAMILIES[settings.family].is_binary:
        if y.is_words:
            raise GwrError(
                Message('{field} holds words. If they are two outcomes, give family="binomial".', field=y.name)
            )
        return y.numbers(), None
    if event is None and y.is_words and {text.lower() for text in y.labels() if text} <= YES_AND_NO.keys():
        return codes_of((YES_AND_NO.get(text.lower(), "") for text in y.labels()), ("0", "1")), None
    if event is None and not y.is_words:
        return y.numbers(), None
    return binary_outcome(y.name, y.labels(), None if event is None else label(event))


def _scales(name: str, given: Any) -> tuple[float | None, ...]:
    if given is not None and (isinstance(given, str) or not np.iterable(given)):
        raise TypeError(f"{name} must be a list with one for each local term, not {given!r}")
    return () if given is None else tuple(each if each is None else of_type(name, each, float) for each in given)


def _idle_keywords(given: dict[str, Any], settings: Settings) -> Iterator[Message]:
    """Those that would be ignored."""
    family = FAMILIES.get(settings.family)
    is_counted = not family or family.takes_exposure or given.get("trials") is not None
    for name, is_set, partner, applies in (
        ("time_scale", settings.time_scale is not None, "times", given.get("times") is not None),
        ("time_scales", bool(settings.time_scales), "times", given.get("times") is not None),
        ("step", settings.step is not None, 'search="intervals"', settings.search == "intervals"),
        ("event", given.get("event") is not None, 'family="binomial"', not family or family.is_binary),
        ("dispersion", settings.dispersion != "automatic", 'family="poisson"', is_counted),
    ):
        if is_set and not applies:
            yield Message("{name} has no meaning without {partner}.", name=name, partner=partner)


def pairs_of(distances: Any, rows: int, columns: int) -> Pairs | None:
    if distances is None:
        return None
    if isinstance(distances, str):
        raise TypeError(f"distances must be a matrix, not {distances!r}")
    table = coo_matrix(distances) if issparse(distances) else np.asarray(distances, float)
    if table.shape != (rows, columns):
        raise GwrError(
            Message(
                "distances must have a row for each of the {rows:,} places, and a column for each of the model's "
                "{columns:,}.",
                rows=rows,
                columns=columns,
            )
        )
    if isinstance(table, np.ndarray):
        origins, destinations = np.nonzero(np.isfinite(table))
        return Pairs(origins, destinations, table[origins, destinations])
    return Pairs(table.row, table.col, table.data.astype(float))
