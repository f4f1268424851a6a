"""Translation, and numbers as text."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from qgis.PyQt.QtCore import QCoreApplication

if TYPE_CHECKING:  # the plugin must be able to say that NumPy is missing
    from ..core.support.messages import Message


def tr(text: str) -> str:
    # PyQt takes a str to be ASCII here, but passes bytes on as the UTF-8 that Qt expects.
    return QCoreApplication.translate("", text.encode())


def say(message: Message) -> str:
    return message.render(tr)


def number(value: float, digits: int = 4) -> str:
    """This many significant digits, but every whole one."""
    if not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def p_value(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else f"{p:.4f}"
