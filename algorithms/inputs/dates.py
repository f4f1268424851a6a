"""Columns as days since 1970, however their dates were written. A column is read as a whole, in one order."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from functools import cache, lru_cache

import numpy as np
from qgis.PyQt.QtCore import QDate, QDateTime, QLocale, Qt

from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message
from .values import NO_NUMBER, Field

# Formats for strptime, after separators have become spaces and a month's name m and its number.
CLEAR = (
    *("%Y %m %d", "%d m%m %Y", "m%m %d %Y", "%Y m%m %d", "%d m%m %y", "m%m %d %y"),
    *("%Y %m", "%m %Y", "m%m %Y", "%Y m%m", "m%m %y"),
)
ORDERS = {"day": ("%d %m %Y", "%d %m %y"), "month": ("%m %d %Y", "%m %d %y"), "year": ("%y %m %d",)}
CLOCKS = [clock + zone for clock in ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%H%M", "%H%M%S") for zone in ("", "%z")]
FILLERS = {"st", "nd", "rd", "th", "of", "de", "年", "月", "日"}
YEARS = range(1700, 2200)
"""Of a date in digits alone. Other numbers are not taken for dates."""
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)

_WITH_CLOCK = re.compile(r"(.+?)[\sT,_]+(\d{1,2}:\d\d.*)|(\d{8})T?(\d{4}.*)")
_DIGITS = re.compile(r"(\d{4})(\d\d)(\d\d)?")
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d*")


@dataclass(frozen=True)
class Dates:
    days: Floats
    """NaN where missing. A time without a zone is taken as UTC."""
    notes: tuple[Message, ...] = ()


def read_dates(field: Field, order: str | None = None) -> Dates | None:
    """None if the column is one of other numbers, or of nothing like a date. `order` settles an unclear one."""
    if any(isinstance(value, QDate | QDateTime) for value in field.values):
        return Dates(np.array([_typed_day(value) for value in field.values]))
    labels = field.labels()
    texts = [text for text in dict.fromkeys(labels) if text.lower() not in NO_NUMBER]
    readings = {name: _read_while_possible(texts, name) for name in ORDERS}
    whole = {name: days for name, days in readings.items() if len(days) == len(texts) > 0}
    if not whole:
        stop = max(map(len, readings.values()))
        if not stop or all(_NUMBER.fullmatch(text) for text in texts):
            return None
        raise GwrError(unreadable_time(field, texts[stop], labels))
    chosen = whole[order] if order in whole else next(iter(whole.values()))
    for row, text in enumerate(texts) if order not in whole else ():
        if len({days[row] for days in whole.values()}) > 1:
            raise GwrError(_unclear(field, text, labels, {name: days[row] for name, days in whole.items()}))
    known = dict(zip(texts, chosen, strict=True))
    # The example is the value that shows the order best: one whose day could not be a month.
    example = next((text for text in texts if (EPOCH + timedelta(known[text])).day > 12), texts[0])
    note = Message(
        "{field} is read as dates, so “{value}” is {date}.",
        field=field.name,
        value=example,
        date=date_text(known[example]),
    )
    return Dates(np.array([known.get(text, np.nan) for text in labels]), (note,))


def date_text(day: float) -> str:
    return date.fromordinal(EPOCH.toordinal() + int(np.floor(day))).isoformat()


def unreadable_time(field: Field, text: str, labels: list[str]) -> Message:
    return Message(
        "{field} holds “{value}” in feature {id}, which is no date or number like the others. Correct it, or write "
        "all the dates as 2024-12-31.",
        field=field.name,
        value=text[:60],
        id=int(field.ids[labels.index(text)]),
    )


def _unclear(field: Field, text: str, labels: list[str], days: dict[str, float]) -> Message:
    dates = {name: date_text(day) for name, day in days.items()}
    readings = {
        "day": Message("{date} with the day first", date=dates.get("day")),
        "month": Message("{date} with the month first", date=dates.get("month")),
        "year": Message("{date} with the year first", date=dates.get("year")),
    }
    return Message(
        "{field} holds “{value}” in feature {id}, which is not a clear date: {readings}. No other value settles it, "
        "so choose the order of dates (DATE_ORDER).",
        field=field.name,
        value=text,
        id=int(field.ids[labels.index(text)]),
        readings=[readings[name] for name in days],
    )


def _typed_day(value: object) -> float:
    if isinstance(value, QDate) and value.isValid():
        return float(QDate(1970, 1, 1).daysTo(value))
    if isinstance(value, QDateTime) and value.isValid():
        zone = 0 if value.timeSpec() == Qt.TimeSpec.LocalTime else value.offsetFromUtc()
        return _typed_day(value.date()) + (value.time().msecsSinceStartOfDay() / 1000 - zone) / 86400
    return np.nan


def _read_while_possible(texts: list[str], order: str) -> list[float]:
    days = []
    for text in texts:
        if (day := _day(text, order)) is None:
            break
        days.append(day)
    return days


def _day(text: str, order: str) -> float | None:
    if text[4:5] == text[7:8] == "-":
        with suppress(ValueError):  # the usual form, at a twentieth of the cost
            return _since_epoch(datetime.fromisoformat(text))
    parts = _WITH_CLOCK.fullmatch(text)
    calendar, clock = filter(None, parts.groups()) if parts else (text, "")
    day, hours = _calendar_day(calendar, order), _clock(clock) if clock else 0.0
    return None if day is None or hours is None else day + hours


@lru_cache(2**16)
def _calendar_day(text: str, order: str) -> float | None:
    if digits := _DIGITS.fullmatch(text):
        text = " ".join(digits.groups("01")) if int(digits[1]) in YEARS else ""
    if _NUMBER.fullmatch(text):  # 2024.5 is half a year on, not May
        return None
    text = re.sub(r"(?i)(?<![a-z])q([1-4])(?!\d)", lambda found: f" m{3 * int(found[1]) - 2} ", text)
    words = [_words().get(word, word) for word in re.findall(r"(?<![^\W\d])m\d+|\d+|[^\W\d_]+", text.casefold())]
    return _first_fit(" ".join(filter(None, words)), (*CLEAR, *ORDERS[order]), EPOCH)


@lru_cache(2**17)
def _clock(text: str) -> float | None:
    """The share of a day, in UTC."""
    text = re.sub(r"\s", "", text.upper()).replace("UTC", "Z").replace("GMT", "Z")
    text = re.sub(r"(?<=[+-]\d\d)$", "00", re.sub(r"Z(?=[+-])|(?<=\.\d{6})\d+", "", text))
    if half := re.fullmatch(r"(\d+)(:[\d:.]*?)([AP])\.?M\.?(.*)", text):  # strptime would want the system's words
        text = f"{int(half[1]) % 12 + 12 * (half[3] == 'P')}{half[2]}{half[4]}"
    return _first_fit(text, CLOCKS, EPOCH.replace(year=1900))


def _first_fit(text: str, formats: Iterable[str], start: datetime) -> float | None:
    for each in formats:
        with suppress(ValueError):
            return _since_epoch(datetime.strptime(text, each)) - _since_epoch(start)
    return None


def _since_epoch(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() / 86400


@cache
def _words() -> dict[str, str]:
    """Months and weekdays, in English, in Spanish and in the user's language."""
    locales = [QLocale(), QLocale("es"), QLocale("en_US")]
    forms = QLocale.FormatType.LongFormat, QLocale.FormatType.ShortFormat
    names = {locale.dayName(day, form): "" for locale in locales for form in forms for day in range(1, 8)}
    names |= {locale.monthName(n, form): f"m{n}" for locale in locales for form in forms for n in range(1, 13)}
    names |= {"sept": "m9", **dict.fromkeys(FILLERS, "")}
    return {name.casefold().rstrip("."): word for name, word in sorted(names.items(), key=lambda item: bool(item[1]))}
