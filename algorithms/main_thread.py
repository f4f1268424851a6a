"""Work on the project, which only QGIS's main thread may do."""

from collections.abc import Callable
from functools import cache

from qgis.PyQt.QtCore import QCoreApplication, QObject, pyqtSignal, pyqtSlot


class _Courier(QObject):
    sent = pyqtSignal(object)

    @pyqtSlot(object)
    def deliver(self, work: Callable[[], None]) -> None:
        work()


def on_main_thread(work: Callable[[], None]) -> None:
    """At once if this is that thread. From another it is queued, since the main one may be waiting for us."""
    _courier().sent.emit(work)


@cache
def _courier() -> _Courier:
    courier = _Courier()
    courier.moveToThread(QCoreApplication.instance().thread())
    courier.sent.connect(courier.deliver)
    return courier
