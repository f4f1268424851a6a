"""Columns as numbers, however they were typed. A column is read as a whole, under one decimal mark."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message
from .values import NO_NUMBER, Field, is_null, label

WORDS = {
    "true": 1.0,
    "false": 0.0,
    "yes": 1.0,
    "no": 0.0,
    **dict.fromkeys([*NO_NUMBER, "inf", "-inf", "infinity", "-infinity"], np.nan),
}
_TIDY = str.maketrans({"−": "-", **dict.fromkeys("\u00a0\u202f\u2009'’", " "), **dict.fromkeys("$€£¥")})


class NotNumbers(GwrError):
    """The column holds something else. Its caller may know a better cure."""


def _reader(decimal: str, thousands: str) -> Callable[[str], float | None]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ]\d{{3}})+)"
    pattern = re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?")

    def read(text: str) -> float | None:
        tidy = re.sub(r"^\((.*)\)$", r"-\1", text.translate(_TIDY).strip().lower())  # as accountants write a loss
        if pattern.fullmatch(tidy):
            return float(tidy.replace(" ", "").replace(thousands, "").replace(decimal, "."))
        return WORDS.get(tidy)

    return read


_READERS = {"point": _reader(".", ","), "comma": _reader(",", ".")}


class Numbers:
    """The fields of one layer. Where a column could have either mark, `mark` settles it, or else the other columns."""

    def __init__(self, fields: list[Field], mark: str | None = None) -> None:
        self._mark = mark
        self._percent = {field.name for field in fields if _is_percent(field)}
        self._readings = {field.name: _readings(self._bare(field)) for field in fields}
        self._seen = {next(iter(found)) for found in self._readings.values() if len(found) == 1}
        self.notes: list[Message] = []
        self.doubts: list[Message] = []

    def __call__(self, field: Field) -> Floats:
        """NaN where a value is missing or infinite."""
        readings = self._readings[field.name]
        if not readings:
            raise NotNumbers(_unreadable(self._bare(field)))
        mark = self._choose(field, readings)
        values = np.where(np.isfinite(readings[mark]), readings[mark], np.nan)
        if field.name in self._percent:
            self.notes.append(Message("{field} is read in percent, so 8.2% is 8.2.", field=field.name))
        if mark == "comma":
            self.notes.append(Message("{field} is read with a decimal comma, so 1.234,5 is 1234.5.", field=field.name))
        elif not self._mark and _lost_its_thousands(values):
            self.doubts.append(_thousands_doubt(field, values))
        return values

    def _bare(self, field: Field) -> Field:
        if field.name not in self._percent:
            return field
        return replace(field, values=[v.replace("%", "") if isinstance(v, str) else v for v in field.values])

    def _choose(self, field: Field, readings: dict[str, Floats]) -> str:
        if len(readings) == 1:
            return next(iter(readings))
        point, comma = readings["point"], readings["comma"]
        differ = np.isfinite(point) & (point != comma)
        if not differ.any():
            return "point"
        if self._mark:
            return self._mark
        text = field.values[first := int(differ.argmax())]
        if "," in text and len(self._seen) == 1:
            return next(iter(self._seen))
        # Three decimals in every value are a format. In some values only, they may well be thousands.
        if "." in text and self._seen != {"comma"} and not np.nan_to_num(point[~differ]).any():
            return "point"
        raise GwrError(
            Message(
                "{field} holds “{value}” in feature {id}, which could mean {point:.10g} or {comma:.10g}. Set the "
                "decimal mark (DECIMAL_MARK) to a point for the first, or to a comma for the second.",
                field=field.name,
                value=text,
                id=field.feature(text),
                point=point[first],
                comma=comma[first],
            )
        )


def _is_percent(field: Field) -> bool:
    """Whether every value has the sign, but for zeros and missing ones."""
    texts = (value for value in field.values if not is_null(value))
    found = False
    for text in texts:
        if not isinstance(text, str) or not ("%" in text or text.strip().lower() in (*NO_NUMBER, "0")):
            return False
        found = found or "%" in text
    return found


def _readings(field: Field) -> dict[str, Floats]:
    """The values under each decimal mark that can read them all."""
    if set(map(type, field.values)) <= {float, int, bool}:
        return dict.fromkeys(_READERS, np.array(field.values, float))
    readings = {}
    with suppress(ValueError, TypeError):  # plain numbers as text need no pattern
        if "_" not in (joined := "".join(field.values)):
            readings = dict.fromkeys(["point"] if "." in joined else _READERS, np.array(field.values, float))
    for mark, read in _READERS.items():
        if mark in readings:
            continue
        numbers = []
        for value in field.values:
            if (found := _number(value, read)) is None:
                break
            numbers.append(found)
        else:
            readings[mark] = np.array(numbers, float)
    return readings


def _number(value: object, read: Callable[[str], float | None]) -> float | None:
    if isinstance(value, str):
        return read(value)
    if isinstance(value, int | float):
        return value
    return np.nan if is_null(value) else None


def _unreadable(field: Field) -> Message:
    for value in field.values:
        if all(_number(value, read) is None for read in _READERS.values()):
            where = {"field": field.name, "value": label(value)[:60], "id": field.feature(value)}
            if isinstance(value, str) and any(read(value.replace("%", "")) is not None for read in _READERS.values()):
                return Message(
                    "{field} holds “{value}” in feature {id}, but other values have no % and could be shares. Write "
                    "them all alike.",
                    **where,
                )
            return Message(
                "{field} holds “{value}” in feature {id}, which is not a number. Correct it or set it to NULL.", **where
            )
    point, comma = (next(v for v in field.values if _number(v, _READERS[mark]) is None) for mark in ("comma", "point"))
    return Message(
        "{field} mixes decimal points and commas: “{point}” in feature {first}, “{comma}” in feature {second}. "
        "Use one of the two.",
        field=field.name,
        point=point,
        first=field.feature(point),
        comma=comma,
        second=field.feature(comma),
    )


def _lost_its_thousands(values: Floats) -> bool:
    """Whether QGIS seems to have read 1.033 as a decimal: many whole numbers, far above the few with three decimals."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    whole, broken = sizes[sizes % 1 == 0], sizes[sizes % 1 != 0]
    if not len(broken) or len(whole) < max(2, len(sizes) / 20) or sizes.max() >= 1000 or broken.min() < 1:
        return False
    three_decimals = np.allclose(broken, broken.round(3), 0, 1e-9) and not np.allclose(broken, broken.round(2), 0, 1e-9)
    return bool(three_decimals and np.median(whole) > 10 * np.median(broken))


def _thousands_doubt(field: Field, values: Floats) -> Message:
    first = int(np.argmax(np.abs(np.nan_to_num(values - values.round(2))) > 1e-9))
    return Message(
        "{field} is {value:g} in feature {id}, among whole numbers that are far larger. If the file means {other:.0f}, "
        "add it again with this field as text, and set the decimal mark (DECIMAL_MARK) to a comma.",
        field=field.name,
        value=values[first],
        id=int(field.ids[first]),
        other=values[first] * 1000,
    )
