"""The usable rows of a table as arrays, and the reason why each other row is not."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ...core.data.levels import codes_of
from ...core.data.sample import Variable
from ...core.data.selection import Selection, Sieve
from ...core.support.arrays import Floats, Mask
from ...core.support.messages import GwrError, Message, refuse
from ..parameters import data
from ..run import Run
from .dates import read_dates, unreadable_time
from .locations import Locator
from .numbers import NotNumbers, Numbers
from .table import Table
from .values import Field


@dataclass
class RowReader:
    """Reads field after field, and keeps their problems for one message."""

    table: Table
    problems: list[Message] = field(default_factory=list)
    sieve: Sieve = field(default_factory=Sieve)

    def coords(self, locator: Locator) -> Floats:
        return self.sieve.located(locator.coords(self.table.xy, self.table.locator.crs))

    def numbers(self, name: str, cure: Message | None = None) -> Floats:
        """`cure` is for a field that holds something else."""
        return self.read(name, self.table.numbers, cure)

    def positive(self, name: str) -> Floats:
        return self.sieve.positive(self.table.fields[name].name, self.numbers(name))

    def times(self, run: Run, name: str, dated: bool | None = None) -> tuple[Floats, bool]:
        """Days if the field holds dates, and whether it does. `dated` is what a model expects."""

        def convert(found: Field) -> Floats:
            nonlocal dated
            values, dated = read_times(run, found, self.table.numbers, dated)
            return values

        return self.read(name, convert), bool(dated)

    def explanatory(self, run: Run, name: str, *, dated: bool) -> tuple[Floats, bool]:
        """Numbers, or else days, and whether they are days. If `dated`, digits such as 20240105 are dates too."""

        def convert(found: Field) -> Floats:
            nonlocal dated
            try:
                return read_times(run, found, self.table.numbers, True)[0] if dated else self.table.numbers(found)
            except NotNumbers:
                if not (dates := read_dates(found, run[data.DATE_ORDER])):
                    raise
                dated = True
                run.inform(*dates.notes)
                return dates.days

        cure = Message("If {field} holds categories, list it under Categorical fields (CATEGORICAL).", field=name)
        return self.read(name, convert, cure), dated

    def for_model(self, run: Run, name: str, variable: Variable) -> Floats:
        """As the model's own values were read."""
        if variable.levels:
            return self.codes(name, variable.levels)
        if variable.origin is not None:
            return self.times(run, name, dated=True)[0]
        return self.positive(name) if variable.is_logged else self.numbers(name)

    def codes(self, name: str, levels: tuple[str, ...]) -> Floats:
        return self.read(name, lambda found: codes_of(found.labels(), levels))

    def select(self, run: Run) -> Selection:
        refuse(self.problems)
        run.inform(*self.table.numbers.notes)
        selection = self.sieve.select(self.table.source.name, self.table.blank)
        run.warn(*self.table.numbers.doubts, *selection.warnings())
        return selection

    def read(self, name: str, convert: Callable[[Field], Floats], cure: Message | None = None) -> Floats:
        found = self.table.fields[name]
        try:
            values = convert(found)
        except GwrError as error:
            self.problems += [*error.problems, *([cure] if cure and isinstance(error, NotNumbers) else [])]
            return np.zeros(len(self.table))
        return self.sieve.present(found.name, values)


def read_times(run: Run, found: Field, numbers: Numbers, dated: bool | None) -> tuple[Floats, bool]:
    """A model that was fitted on numbers keeps them, even where they could be dates such as 20240105."""
    if dated is False:
        with suppress(NotNumbers):
            return numbers(found), False
    if dates := read_dates(found, run[data.DATE_ORDER]):
        if dated is False:
            raise GwrError(Message("The model's time is a number, but {field} holds dates.", field=found.name))
        run.inform(*dates.notes)
        return dates.days, True
    try:
        values = numbers(found)
    except NotNumbers:
        raise GwrError(unreadable_time(found, max(labels := found.labels(), key=len), labels)) from None
    if dated and np.isfinite(values).any():
        raise GwrError(
            Message("The model takes a date here, so {field} must hold dates such as 2024-12-31.", field=found.name)
        )
    return values, bool(dated)


def unique_labels(table: Table, name: str) -> list[str]:
    """The ids that a distance table refers to."""
    found = table.fields[name]
    labels = found.labels()
    refuse(_id_problems(found, labels, table.blank))
    return labels


def _id_problems(found: Field, labels: list[str], blank: Mask) -> Iterator[Message]:
    first: dict[str, int] = {}
    for feature, text in compress(zip(found.ids.tolist(), labels, strict=True), ~blank):
        if not text:
            yield Message(
                "The ID field {field} is empty in feature {id}. Give every feature an id.", field=found.name, id=feature
            )
            return
        if first.setdefault(text, feature) != feature:
            yield Message(
                "The ID field {field} repeats “{value}”, in features {first} and {second}. Choose a field with unique "
                "values, or add one with Add autoincremental field.",
                field=found.name,
                value=text,
                first=first[text],
                second=feature,
            )
            return
