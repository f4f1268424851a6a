"""The plugin's life in QGIS."""

from __future__ import annotations

import html
from typing import Any

from qgis.core import Qgis, QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from ..core.support.version import ROOT
from .provider import Provider
from .toolbar import Toolbar


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.toolbar: Toolbar | None = None
        self.translator = QTranslator()
        if self.translator.load(QLocale(QgsApplication.locale()), "gwr", "_", str(ROOT / "i18n")):
            QCoreApplication.installTranslator(self.translator)

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self.iface and self.toolbar is None:
            self.toolbar = Toolbar(self.iface)
        if self.iface and (problem := self.provider.warningMessage()):
            summary, more = problem.partition("\n")[0], html.escape(problem).replace("\n", "<br>")
            self.iface.messageBar().pushMessage("GWR Toolbox", summary, more, Qgis.MessageLevel.Warning, 0)

    def unload(self) -> None:
        if self.toolbar is not None:
            self.toolbar.remove()
            self.toolbar = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
        QCoreApplication.removeTranslator(self.translator)
