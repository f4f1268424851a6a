"""Arrays, series and data frames as a model's columns. pandas is never imported."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Any

import numpy as np

from ..data.levels import NO_LABEL, label
from ..support.arrays import Floats
from ..support.messages import GwrError, Message


@dataclass(frozen=True)
class Values:
    """One column as it was given."""

    name: str
    raw: np.ndarray
    declared_category: bool = False

    @classmethod
    def of(cls, given: Any, default_name: str) -> "Values":
        """A series brings its own name."""
        own = getattr(given, "name", None)
        return cls.named(given, own if isinstance(own, str) else default_name)

    @classmethod
    def named(cls, given: Any, name: str) -> "Values":
        kind = getattr(given, "dtype", None)
        if hasattr(given, "isna") and not (isinstance(kind, np.dtype) and kind.kind != "O"):
            raw = np.array(given, object)
            raw[np.asarray(given.isna())] = None  # pandas has several missing values of its own
        else:
            raw = np.ma.filled(given.astype(float), np.nan) if np.ma.isMaskedArray(given) else np.asarray(given)
        if raw.ndim == 2 and 1 in raw.shape:
            raw = raw.ravel()
        if raw.ndim != 1:
            raise GwrError(Message("{name} must have one value for each place.", name=name))
        return cls(name, raw, str(kind) == "category")

    def labels(self) -> list[str]:
        return [label(value) for value in self.raw.tolist()]

    @property
    def is_words(self) -> bool:
        """A column with some numbers among its words is more likely a dirty one than a category."""
        if self.raw.dtype.kind not in "OUST":
            return False
        texts = [text for text in set(self.labels()) if text.lower() not in NO_LABEL]
        return bool(texts) and all(_number(text) is None for text in texts)

    @property
    def is_dates(self) -> bool:
        if self.raw.dtype.kind == "M" or self.declared_category or not self.is_words:
            return self.raw.dtype.kind == "M"
        try:
            return self.times()[1]
        except GwrError:
            return False

    def numbers(self) -> Floats:
        """NaN where a value is missing."""
        if self.raw.dtype.kind in "fiub":
            return self.raw.astype(float, copy=False)
        labels = self.labels()
        found = {text: np.nan if text.lower() in NO_LABEL else _number(text) for text in set(labels)}
        if self.raw.dtype.kind in "Mmc" or None in found.values():
            row = next((row for row, text in enumerate(labels) if found[text] is None), 0)
            raise GwrError(
                Message(
                    "{name} holds “{value}” in row {row}, which is not a number. Correct it, or if the column is a "
                    "category, list it in categorical.",
                    name=self.name,
                    value=str(self.raw[row])[:60],
                    row=row,
                )
            )
        return np.array([found[text] for text in labels], float)

    def times(self) -> tuple[Floats, bool]:
        """Days since 1970 if they are dates, and whether they are."""
        if self.raw.dtype.kind == "M":
            return (self.raw - np.datetime64(0, "s")) / np.timedelta64(1, "D"), True
        if not self.is_words:
            return self.numbers(), False
        try:
            return np.array([_day(value) for value in self.raw.tolist()]), True
        except (TypeError, ValueError):
            raise GwrError(
                Message("{name} must be numbers, dates, or text such as 2024-12-31.", name=self.name)
            ) from None


def columns_of(X: Any) -> tuple[list[Values], bool]:
    """And whether they came with names."""
    if X is None:
        return [], True
    if hasattr(X, "columns") or isinstance(X, Mapping):
        found = [(name, each) for name, each in X.items() if str(getattr(each, "dtype", "")) != "geometry"]
        return [Values.named(each, str(name)) for name, each in found], all(isinstance(name, str) for name, _ in found)
    if isinstance(getattr(X, "name", None), str):
        return [Values.of(X, "")], True
    try:
        array = X if np.ma.isMaskedArray(X) else np.asarray(X)
    except ValueError:
        array = np.zeros(())
    if array.dtype.names:
        return [Values.named(array[name], name) for name in array.dtype.names], True
    if array.shape == (0,):
        return [], True
    if array.ndim not in (1, 2):
        raise GwrError(Message("X must be a data frame, or have a row for each place and a column for each field."))
    return [Values.named(each, f"x{j}") for j, each in enumerate(array.T if array.ndim == 2 else [array], 1)], False


def index_of(**given: Any) -> Any:
    """The pandas index that they share, if any has one. Rows pair by position, so differing indexes are a mistake."""
    indexes = {name: each.index for name, each in given.items() if hasattr(getattr(each, "index", None), "equals")}
    first = next(iter(indexes), "")
    for name, index in indexes.items():
        if len(index) == len(indexes[first]) and not index.equals(indexes[first]):
            raise GwrError(
                Message(
                    "{first} and {second} have different indexes, so their rows may not pair up. Align them, or pass "
                    "one as an array.",
                    first=first,
                    second=name,
                )
            )
    return indexes.get(first)


def length_problems(rows: int, **given: Values | None) -> Iterator[Message]:
    for name, values in given.items():
        if values is not None and len(values.raw) != rows:
            yield Message(
                "{name} has {count:,} {count:row|rows}, but coords has {rows:,}.",
                name=name,
                count=len(values.raw),
                rows=rows,
            )


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _day(value: Any) -> float:
    if label(value).lower() in (*NO_LABEL, "nat"):
        return np.nan
    if not isinstance(value, datetime):
        value = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value.replace("Z", "+00:00"))
    return (value if value.tzinfo else value.replace(tzinfo=timezone.utc)).timestamp() / 86400
