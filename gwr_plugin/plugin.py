"""The plugin's life in QGIS."""

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from ..algorithms.about import ROOT
from .provider import Provider


class Plugin:
    def __init__(self) -> None:
        self.provider: Provider | None = None
        self.translator = QTranslator()
        if self.translator.load(QLocale(QgsApplication.locale()), "gwr", "_", str(ROOT / "i18n")):
            QCoreApplication.installTranslator(self.translator)

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
        QCoreApplication.removeTranslator(self.translator)
