"""Features kept as they were read, in memory that does not grow with their geometry or fields."""

from collections.abc import Iterator
from typing import Any

from qgis.core import QgsFeature, QgsFields, QgsGeometry, QgsProcessingContext, QgsProcessingUtils
from qgis.PyQt.QtCore import QDataStream, QDir, QMetaType, QTemporaryFile

from ...core.support.messages import GwrError, Message

MEMORY_BYTES = 64_000_000
"""The features beyond this go to a temporary file."""


class Spool:
    """Add every feature, finish, then iterate as often as needed."""

    def __init__(self, fields: QgsFields, context: QgsProcessingContext) -> None:
        self._fields, self._folder = fields, QgsProcessingUtils.tempFolder(context)
        self._first: list[QgsFeature] = []
        self._room, self._spilled = MEMORY_BYTES, 0
        self._file = QTemporaryFile(f"{self._folder}/gwr")
        self._stream = QDataStream(self._file)
        # Qt cannot stream QGIS's own types of value, such as a second geometry.
        self._held: dict[int, list[Any]] = {
            index: [] for index, field in enumerate(fields.toList()) if field.type() == QMetaType.Type.User
        }

    def add(self, feature: QgsFeature) -> None:
        if self._room > 0:
            self._room -= feature.approximateMemoryUsage()
            self._first.append(feature)
            return
        if not self._spilled:
            QDir().mkpath(self._folder)  # the system may have cleaned it away during a long session
            self._check(self._file.open())
        values = feature.attributes()
        for index, held in self._held.items():
            held.append(values[index])
            values[index] = None
        self._stream.writeQVariantList([*values, feature.id(), feature.geometry().asWkb()])
        self._spilled += 1

    def finish(self) -> None:
        if self._spilled:
            self._check(self._stream.status() == QDataStream.Status.Ok and self._file.flush())

    def __iter__(self) -> Iterator[QgsFeature]:
        """Copies, which the caller may change."""
        yield from map(QgsFeature, self._first)
        if self._spilled:
            self._file.seek(0)
        for row in range(self._spilled):
            *values, identifier, wkb = self._stream.readQVariantList()
            for index, held in self._held.items():
                values[index] = held[row]
            feature = QgsFeature(self._fields, identifier)
            feature.setAttributes(values)
            if wkb:
                geometry = QgsGeometry()
                geometry.fromWkb(wkb)
                feature.setGeometry(geometry)
            yield feature

    def _check(self, went_well: bool) -> None:
        if not went_well:
            raise GwrError(no_room_to_work(self._folder, self._file.errorString()))


def no_room_to_work(folder: object, reason: object) -> Message:
    return Message(
        "The temporary folder {folder} could not be written to ({reason}), so no file was changed. Free some disk "
        "space there, or choose another temporary folder in the Processing options.",
        folder=folder,
        reason=reason,
    )
