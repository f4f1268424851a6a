"""Translation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.PyQt.QtCore import QCoreApplication

if TYPE_CHECKING:  # the plugin must be able to say that NumPy is missing
    from ..core.support.messages import Message


def tr(text: str) -> str:
    # PyQt takes a str to be ASCII here, but passes bytes on as the UTF-8 that Qt expects.
    return QCoreApplication.translate("", text.encode())


def say(message: Message | str) -> str:
    return message if isinstance(message, str) else message.render(tr)
