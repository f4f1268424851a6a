"""Attribute values as numbers, dates and labels, however they were typed."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QDate, QDateTime, Qt

from ...core.arrays import Floats
from ...core.messages import GwrError, Message

NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null"}
NO_NUMBER = NO_LABEL | {
    "none",
    "n.a.",
    "-",
    "--",
    "–",
    "—",
    ".",
    "..",
    "?",
    "<null>",
    "#div/0!",
    "#value!",
    "#num!",
    "#ref!",
}
WORDS = {
    "true": 1.0,
    "false": 0.0,
    "yes": 1.0,
    "no": 0.0,
    **dict.fromkeys([*NO_NUMBER, "inf", "-inf", "infinity", "-infinity"], np.nan),
}
_TIDY = str.maketrans({"−": "-", **dict.fromkeys("\u00a0\u202f\u2009'’", " "), **dict.fromkeys("$€£¥")})
_EPOCH = QDate(1970, 1, 1)


@dataclass(frozen=True)
class Field:
    """A field's raw values, and the feature ids that messages cite."""

    name: str
    values: list[Any]
    ids: np.ndarray

    def feature(self, value: object) -> int:
        return int(self.ids[self.values.index(value)])


def is_null(value: object) -> bool:
    """NULL is None on Qt 6, and a QVariant on Qt 5."""
    return value is None or (hasattr(value, "isNull") and value.isNull())


def _reader(decimal: str, thousands: str) -> Callable[[str], float | None]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ]\d{{3}})+)"
    pattern = re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?")

    def read(text: str) -> float | None:
        tidy = text.translate(_TIDY).strip().lower()
        if pattern.fullmatch(tidy):
            return float(tidy.replace(" ", "").replace(thousands, "").replace(decimal, "."))
        return WORDS.get(tidy)

    return read


_READERS = {"point": _reader(".", ","), "comma": _reader(",", ".")}


class Numbers:
    """The fields of one layer as numbers. They are read together since they share a decimal mark."""

    def __init__(self, fields: list[Field]) -> None:
        self._readings = {field.name: _readings(field) for field in fields}
        self._marks = {next(iter(found)) for found in self._readings.values() if len(found) == 1}

    def __call__(self, field: Field) -> Floats:
        """NaN where a value is missing or infinite."""
        readings = self._readings[field.name]
        if not readings:
            raise GwrError(_unreadable(field))
        values = readings["point" if "point" in readings else "comma"]
        if len(readings) == 2 and len(differ := np.flatnonzero((readings["comma"] != values) & np.isfinite(values))):
            text = field.values[differ[0]]
            if "," in text and self._marks == {"comma"}:
                values = readings["comma"]
            elif ("," in text and self._marks != {"point"}) or ("." in text and self._marks == {"comma"}):
                raise GwrError(
                    Message(
                        "{field} holds “{value}” in feature {id}, which could mean {low:g} or {high:g}. Save it "
                        "with a decimal point and no thousands separator.",
                        field=field.name,
                        value=text,
                        id=field.feature(text),
                        low=min(found[differ[0]] for found in readings.values()),
                        high=max(found[differ[0]] for found in readings.values()),
                    )
                )
        return np.where(np.isfinite(values), values, np.nan)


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
            return Message(
                "{field} holds “{value}” in feature {id}, which is not a number. Correct it or set it to NULL. If "
                "the field holds categories, list it under Categorical fields (CATEGORICAL).",
                field=field.name,
                value=label(value)[:60],
                id=field.feature(value),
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


def label(value: object) -> str:
    """A value as the text by which ids and categories compare, so that 7, 7.0 and "7" are one."""
    if isinstance(value, str):
        text = value.strip()
        return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text
    if isinstance(value, int | float):
        return str(int(value)) if isinstance(value, int) or value.is_integer() else repr(value)
    if is_null(value):
        return ""
    return value.toString(Qt.DateFormat.ISODate) if isinstance(value, QDate | QDateTime) else str(value)


def holds_dates(field: Field) -> bool:
    return any(_days(value) is not None for value in field.values[:: len(field.values) // 1000 + 1])


def days(field: Field) -> Floats:
    """Days since 1970, NaN where missing. A time without a zone is taken as UTC."""
    found = [_days(value) for value in field.values]
    for value, day in zip(field.values, found, strict=True):
        if day is None and label(value).lower() not in NO_NUMBER:
            raise GwrError(unreadable_time(field, value))
    return np.array(found, float)


def unreadable_time(field: Field, value: object) -> Message:
    return Message(
        "{field} holds “{value}”, which is not a clear date or number. Write dates as 2024-12-31, or convert them "
        "with to_date() in the field calculator.",
        field=field.name,
        value=label(value)[:60],
    )


def _days(value: object) -> float | None:
    if isinstance(value, QDate) and value.isValid():
        return float(_EPOCH.daysTo(value))
    if isinstance(value, QDateTime) and value.isValid():
        zone = 0 if value.timeSpec() == Qt.TimeSpec.LocalTime else value.offsetFromUtc()
        return _EPOCH.daysTo(value.date()) + (value.time().msecsSinceStartOfDay() / 1000 - zone) / 86400
    if isinstance(value, str) and re.match(r"\s*\d{4}[-/]\d\d[-/]\d\d", value):
        try:
            moment = datetime.fromisoformat(value.strip().replace("/", "-").replace("Z", "+00:00"))
        except ValueError:
            return None
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() / 86400
    return None


def date_text(day: float) -> str:
    return date.fromordinal(date(1970, 1, 1).toordinal() + int(np.floor(day))).isoformat()
