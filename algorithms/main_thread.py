"""Work on the project, which only QGIS's main thread may do."""

import traceback
from collections.abc import Callable
from functools import cache

from qgis.core import Qgis, QgsMessageLog
from qgis.PyQt.QtCore import QCoreApplication, QObject, pyqtSignal, pyqtSlot


class _Courier(QObject):
    sent = pyqtSignal(object)

    @pyqtSlot(object)
    def deliver(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception:  # PyQt would abort QGIS, and the results are whole
            QgsMessageLog.logMessage(traceback.format_exc(), "GWR Toolbox", Qgis.MessageLevel.Warning)


def on_main_thread(work: Callable[[], None]) -> None:
    """At once if this is that thread. From another it is queued, since the main one may be waiting for us."""
    _courier().sent.emit(work)


@cache
def _courier() -> _Courier:
    courier = _Courier()
    courier.moveToThread(QCoreApplication.instance().thread())
    courier.sent.connect(courier.deliver)
    return courier
