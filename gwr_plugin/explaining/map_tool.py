"""A click on a result layer explains the feature there."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    Qgis,
    QgsApplication,
    QgsCsException,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsPointXY,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt

from ...algorithms.inputs.locations import Locator
from ...algorithms.recent import RECENT, Explainable
from ...algorithms.reopen import NOT_IN_LAYER, Reopen, kind_of, parameters_of
from ...algorithms.text import say, tr
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError
from ...core.support.task import Task
from ...core.workflows.explanation import LINEAR_STAND_IN, Explanation, explain, nearest_row
from .dock import Dock
from .overlay import Overlay

Record = dict[str, Any]


class _Problems(QgsProcessingFeedback):
    def __init__(self) -> None:
        super().__init__(False)
        self.lines: list[str] = []

    def reportError(self, error: str | None, fatalError: bool = False) -> None:
        self.lines.append(error or "")


class ExplainTool(QgsMapTool):
    def __init__(self, iface: Any) -> None:
        super().__init__(iface.mapCanvas())
        self.iface, self.dock, self.overlay = iface, Dock(iface.mainWindow()), Overlay(iface.mapCanvas())
        self.shown: Explanation | None = None
        self._reopening: tuple[Any, ...] = ()
        """The task under way, and what it needs to stay alive."""
        self._waiting: QgsPointXY | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)
        iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock, raiseTab=True)

    def activate(self) -> None:
        super().activate()
        self.dock.tell(tr("Click a feature of a result layer."))
        if (target := self._target()) and target[1]["config_hash"] not in RECENT:
            self._reopen(*target)

    def deactivate(self) -> None:
        self.overlay.clear()
        self.shown = self._waiting = None
        super().deactivate()

    def remove(self) -> None:
        if self._reopening:
            self._reopening[0].executed.disconnect()
            self._reopening[0].cancel()
            self._reopening[0].waitForFinished(0)
        self.canvas().unsetMapTool(self)
        self.iface.removeDockWidget(self.dock)
        self.dock.deleteLater()

    def canvasReleaseEvent(self, event: QgsMapMouseEvent | None) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._explain(event.mapPoint())
        else:
            self.overlay.clear()

    def _explain(self, point: QgsPointXY) -> None:
        self.overlay.clear()
        self.shown = None
        if not (target := self._target()):
            self.dock.tell(tr("No visible layer is the result of a GWR Toolbox model."))
        elif not (model := RECENT.get(target[1]["config_hash"])):
            self._waiting = point
            self._reopen(*target)
        elif np.isnan(coords := self._place(point, *target, model)).any():
            self.dock.tell(tr("Click a feature of a result layer."))
        else:
            self.shown = explain(model.fit, nearest_row(model.fit, coords), Task())
            self.overlay.draw(self.shown, model.locator)
            self.dock.present(self.shown, [LINEAR_STAND_IN] * model.is_stand_in)

    def _target(self) -> tuple[QgsMapLayer, Record] | None:
        """The active layer if it is a result, and otherwise the top one that is."""
        visible = self.canvas().layers()
        for layer in sorted(visible, key=lambda each: each is not self.iface.activeLayer()):
            with suppress(ValueError):
                if isinstance(record := json.loads(layer.metadata().abstract()), dict) and kind_of(record):
                    return layer, record
        return None

    def _place(self, point: QgsPointXY, layer: QgsMapLayer, record: Record, model: Explainable) -> Floats:
        """In the model's coordinates. The center nearest to a click need not be that of the polygon under it."""
        with suppress(QgsCsException):
            if isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Polygon:
                own = self.toLayerCoordinates(layer, point)
                around = QgsRectangle(own, own).buffered(1e-9 * layer.extent().width())
                request = QgsFeatureRequest(around).setFlags(Qgis.FeatureRequestFlag.ExactIntersect)
                for feature in layer.getFeatures(request):
                    with suppress(KeyError, TypeError, ValueError):
                        given = [[feature[record["x_field"]], feature[record["y_field"]]]]
                        return model.locator.coords(np.array(given, float))[0]
                    center = Locator(layer.crs(), model.locator.context).center(feature.geometry())
                    return model.locator.coords(np.array([center]), layer.crs())[0]
        return model.locator.coords(np.array([[point.x(), point.y()]]), self.canvas().mapSettings().destinationCrs())[0]

    def _reopen(self, layer: QgsMapLayer, record: Record) -> None:
        if self._reopening:
            return
        try:
            if not isinstance(layer, QgsVectorLayer):
                raise GwrError(NOT_IN_LAYER)
            parameters = parameters_of(record) | {"INPUT": layer}
        except GwrError as error:
            self.dock.tell("\n".join(map(say, error.problems)))
            return
        tool, context, problems = Reopen().create(), QgsProcessingContext(), _Problems()
        context.setProject(QgsProject.instance())
        task = QgsProcessingAlgRunnerTask(tool, parameters, context, problems)
        task.executed.connect(partial(self._reopened, problems))
        self._reopening = task, tool, context, problems
        self.dock.tell(tr("Fitting the model of {layer} again. That is needed only once.").format(layer=layer.name()))
        QgsApplication.taskManager().addTask(task)

    def _reopened(self, problems: _Problems, succeeded: bool, _: Any) -> None:
        self._finished, self._reopening = self._reopening, ()  # QGIS still uses them after this call
        point, self._waiting = self._waiting, None
        if not succeeded:
            self.dock.tell("\n".join(problems.lines) or tr("Canceled."))
        elif point is not None:
            self._explain(point)
        else:
            self.dock.tell(tr("Click a feature of a result layer."))
