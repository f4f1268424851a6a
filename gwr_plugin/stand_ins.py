"""What takes the tools' place where they cannot even be imported, so that running one says why."""

from __future__ import annotations

from typing import Any

from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingException,
)

from ..algorithms.text import tr


class StandIn(QgsProcessingAlgorithm):
    """One is listed in the toolbox. The others answer to scripts and models."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__()
        self._name, self._problem = name, problem

    def name(self) -> str:
        return self._name

    def displayName(self) -> str:
        return tr("Why GWR Toolbox cannot run here")

    def shortHelpString(self) -> str:
        return self._problem

    def flags(self) -> Any:
        listed = super().flags() | Qgis.ProcessingAlgorithmFlag.HideFromModeler
        return listed if self._name == "gwr" else listed | Qgis.ProcessingAlgorithmFlag.HideFromToolbox

    def createInstance(self) -> StandIn:
        return StandIn(self._name, self._problem)

    def initAlgorithm(self, configuration: Any = None) -> None:
        pass

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, Any]:
        raise QgsProcessingException(self._problem)
