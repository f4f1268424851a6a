"""The usable rows of a table as arrays, and the reason why each other row is not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.arrays import Floats, Indices
from ...core.messages import Flags, GwrError, Message, raised, refuse
from ...core.sample import Rows
from ..run import Run
from .locations import Locator
from .table import Table
from .values import NO_LABEL, Field, days, holds_dates, label, unreadable_time

NO_LOCATION = Message("no location")


@dataclass(frozen=True)
class Selection:
    """Which of a table's features a model uses."""

    table: Table
    used: Indices
    excluded: Flags
    """Over all the features."""


@dataclass
class RowReader:
    """Reads field after field, and keeps their problems for one message."""

    table: Table
    problems: list[Message] = field(default_factory=list)
    excluded: Flags = field(default_factory=list)

    def coords(self, locator: Locator) -> Floats:
        coords = locator.coords(self.table.xy, self.table.locator.crs)
        self.excluded.append((NO_LOCATION, np.isnan(coords).any(1)))
        return coords

    def numbers(self, name: str) -> Floats:
        return self._read(name, self.table.numbers)

    def exposure(self, name: str) -> Floats:
        values = self.numbers(name)
        self.excluded.append((Message("{field} is not above zero", field=self.table.fields[name].name), values <= 0))
        return values

    def times(self, name: str) -> tuple[Floats, bool]:
        """Days if the field holds dates, and whether it does."""
        dated = holds_dates(self.table.fields[name])

        def numbers(found: Field) -> Floats:
            try:
                return self.table.numbers(found)
            except GwrError:
                raise GwrError(unreadable_time(found, max(map(label, found.values), key=len))) from None

        return self._read(name, days if dated else numbers), dated

    def codes(self, name: str, levels: tuple[str, ...]) -> Floats:
        """Positions among `levels`, and -1 for any other label."""
        known = {**dict.fromkeys(NO_LABEL, np.nan), **{level: float(i) for i, level in enumerate(levels)}}

        def code(text: str) -> float:
            return known.get(text, np.nan if text.lower() in NO_LABEL else -1.0)

        return self._read(name, lambda found: np.array([code(label(value)) for value in found.values]))

    def select(self, run: Run) -> Selection:
        refuse(self.problems)
        excluded = raised({str(reason): (reason, rows) for reason, rows in self.excluded}.values())
        used = np.flatnonzero(~np.any([np.zeros(len(self.table), bool), *(rows for _, rows in excluded)], axis=0))
        counts = [Message("{reason} ({count:,})", reason=reason, count=int(rows.sum())) for reason, rows in excluded]
        layer = self.table.source.name
        if not len(used):
            raise GwrError(Message("No feature of {layer} can be used: {reasons}.", layer=layer, reasons=counts))
        if excluded:
            run.warn(
                Message(
                    "{count:,} of the {total:,} features of {layer} cannot be used: {reasons}.",
                    count=len(self.table) - len(used),
                    total=len(self.table),
                    layer=layer,
                    reasons=counts,
                )
            )
        return Selection(self.table, used, excluded)

    def _read(self, name: str, convert: Callable[[Field], Floats]) -> Floats:
        found = self.table.fields[name]
        try:
            values = convert(found)
        except GwrError as error:
            self.problems += error.problems
            return np.zeros(len(self.table))
        self.excluded.append((Message("{field} is missing", field=found.name), np.isnan(values)))
        return values


def rows_at(used: Indices, coords: Floats, columns: list[Floats], **optional: Floats | None) -> Rows:
    extras: dict[str, Any] = {name: values[used] for name, values in optional.items() if values is not None}
    return Rows(coords=coords[used], X=np.column_stack(columns)[used], **extras)


def unique_labels(table: Table, name: str) -> list[str]:
    """The ids that a distance table refers to."""
    found = table.fields[name]
    labels = [label(value) for value in found.values]
    refuse(_id_problems(found, labels))
    return labels


def _id_problems(found: Field, labels: list[str]) -> Iterator[Message]:
    first: dict[str, int] = {}
    for feature, text in zip(found.ids.tolist(), labels, strict=True):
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
