"""A click on a result layer explains the feature there."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    QgsApplication,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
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
        elif (row := self._row(point, *target, model)) is None:
            self.dock.tell(tr("Click a feature of a result layer."))
        else:
            self.shown = explain(model.fit, row, Task())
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

    def _row(self, point: QgsPointXY, layer: QgsMapLayer, record: Record, model: Explainable) -> int | None:
        """The clicked feature's, or else the nearest. The center nearest to a click need not be that feature's."""
        xy, crs, residual = [point.x(), point.y()], self.canvas().mapSettings().destinationCrs(), None
        if isinstance(layer, QgsVectorLayer) and (feature := self._feature(point, layer)) is not None:
            xy, crs = list(Locator(layer.crs(), model.locator.context).center(feature.geometry())), layer.crs()
            with suppress(KeyError, TypeError, ValueError):
                xy, crs = [float(feature[record[name]]) for name in ("x_field", "y_field")], model.locator.crs
            with suppress(KeyError, TypeError, ValueError):
                residual = None if model.is_stand_in else float(feature["RESIDUAL"])
        coords = model.locator.coords(np.array([xy]), crs)[0]
        return None if np.isnan(coords).any() else nearest_row(model.fit, coords, residual=residual)

    def _feature(self, point: QgsPointXY, layer: QgsVectorLayer) -> QgsFeature | None:
        with suppress(QgsCsException):
            around = self.toLayerCoordinates(
                layer, QgsRectangle(point, point).buffered(self.searchRadiusMU(self.canvas()))
            )
            click = QgsGeometry.fromPointXY(self.toLayerCoordinates(layer, point))
            near = layer.getFeatures(QgsFeatureRequest(around))
            return min(near, key=lambda feature: feature.geometry().distance(click), default=None)
        return None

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
