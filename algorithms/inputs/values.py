"""A field's raw values, and the text by which they compare."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QDate, QDateTime, Qt

from ...core.data import levels

NO_NUMBER = levels.NO_LABEL | {"none", "n.a.", "-", "--", "–", "—", ".", "..", "?", "<null>"}
NO_NUMBER |= {"#div/0!", "#value!", "#num!", "#ref!"}


@dataclass(frozen=True)
class Field:
    """With the feature ids that messages cite."""

    name: str
    values: list[Any]
    ids: np.ndarray

    def feature(self, value: object) -> int:
        return int(self.ids[self.values.index(value)])

    def labels(self) -> list[str]:
        return [label(value) for value in self.values]


def is_null(value: object) -> bool:
    """NULL is None on Qt 6, and a QVariant on Qt 5."""
    return value is None or (hasattr(value, "isNull") and value.isNull())


def label(value: object) -> str:
    if isinstance(value, QDate | QDateTime):
        return value.toString(Qt.DateFormat.ISODate)
    return "" if is_null(value) else levels.label(value)
