"""What all tools share: their place in the toolbox, and errors that users can act on."""

import traceback
from collections.abc import Iterable
from typing import Any, ClassVar

from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    Qgis,
    QgsMessageLog,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..core.messages import Canceled, GwrError
from .about import ICONS
from .outputs.destinations import check_destinations
from .run import Finisher, Run
from .text import say, tr

Definition = QgsProcessingParameterDefinition | QgsProcessingOutputDefinition


class Tool(QgsProcessingAlgorithm):
    NAME: ClassVar[str]
    GROUP: ClassVar[str]
    _finishers: Iterable[Finisher] = ()

    def definitions(self) -> Iterable[Definition]:
        """The parameters, and the results that are not files."""
        raise NotImplementedError

    def keywords(self) -> str:
        """Search tags, separated by commas."""
        raise NotImplementedError

    def execute(self, run: Run) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return self.NAME

    def groupId(self) -> str:
        return self.GROUP

    def group(self) -> str:
        return {
            "fit": tr("Local models"),
            "explore": tr("Before a local model"),
            "apply": tr("Saved models"),
            "distances": tr("Distance tables"),
        }[self.GROUP]

    def tags(self) -> list[str]:
        return ["gwr", *(tag.strip() for tag in self.keywords().split(","))]

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / f"{self.GROUP}.svg")

    def createInstance(self) -> "Tool":
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for definition in self.definitions():
            if isinstance(definition, QgsProcessingOutputDefinition):
                self.addOutput(definition)
            else:
                self.addParameter(definition)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        run = Run(self, dict(parameters), context, feedback or QgsProcessingFeedback())
        try:
            check_destinations(run)
            self.execute(run)
        except QgsProcessingException:
            raise
        except Exception as error:
            problem = _explain(error)
        else:
            self._finishers = run.finishers
            return run.results
        # Raised out here, the error does not keep the failed run's arrays alive.
        raise QgsProcessingException(problem)

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        finishers, self._finishers = self._finishers, ()
        for finish in finishers:
            try:
                finish(context)
            except Exception as error:  # the results are whole, so a missing style must not fail the run
                (feedback or QgsProcessingFeedback()).reportError(_explain(error))
        return {}


def _explain(error: Exception) -> str:
    if isinstance(error, GwrError):
        return "\n".join(map(say, error.problems))
    if isinstance(error, Canceled):
        return tr("Canceled.")
    if isinstance(error, MemoryError):
        return tr("The computer ran out of memory. Close other programs, or use fewer features or fields.")
    if isinstance(error, OSError):
        return tr("A file could not be read or written: {error}").format(error=error)
    QgsMessageLog.logMessage(traceback.format_exc(), "GWR Toolbox", Qgis.MessageLevel.Info)
    return tr(
        "GWR Toolbox met an error of its own: {error}. Please report it, with the details from the Log Messages panel."
    ).format(error=repr(error))
