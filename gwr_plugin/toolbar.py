"""The plugin's place in QGIS's window: its toolbar, and the names of its reports in the Results Viewer."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from qgis.PyQt.QtGui import QIcon

from ..algorithms.about import ICONS, REPORT_TITLES
from ..algorithms.needs import RUNNING, unmet_needs
from ..algorithms.recent import RECENT
from ..algorithms.text import tr


class Toolbar:
    def __init__(self, iface: Any) -> None:
        self.iface, self.bar = iface, iface.addToolBar("GWR Toolbox")
        self.tool: Any = None
        self.bar.setObjectName("GwrToolbox")
        self.action = self.bar.addAction(QIcon(str(ICONS / "explain.svg")), tr("Explain a place"))
        self.action.setCheckable(True)
        self.action.triggered.connect(self._toggle)
        RECENT.is_wanted = True
        self.results: Any = None
        with suppress(ImportError):  # Processing is switched off
            from processing.core.ProcessingResults import resultsList

            self.results = resultsList
            resultsList.resultAdded.connect(self._name_report)

    def remove(self) -> None:
        RECENT.is_wanted = False
        RECENT.clear()
        if self.results:
            self.results.resultAdded.disconnect(self._name_report)
        if self.tool:
            self.tool.remove()
        self.iface.mainWindow().removeToolBar(self.bar)
        self.bar.deleteLater()

    def _toggle(self, checked: bool) -> None:
        canvas = self.iface.mapCanvas()
        if not checked:
            canvas.unsetMapTool(self.tool)
        elif problem := unmet_needs(RUNNING):
            self.action.setChecked(False)
            self.iface.messageBar().pushWarning("GWR Toolbox", problem.partition("\n")[0])
        else:
            from .explaining.map_tool import ExplainTool

            self.tool = self.tool or ExplainTool(self.iface)
            self.tool.setAction(self.action)
            canvas.setMapTool(self.tool)

    def _name_report(self) -> None:
        """The viewer would call every one “Report”."""
        last = self.results.getResults()[-1]
        if title := REPORT_TITLES.pop(last.filename, None):
            last.name = title
            self.results.resultAdded.emit()
