"""What all tools share: their place in the toolbox, and errors that users can act on."""

import traceback
from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    Qgis,
    QgsMessageLog,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtGui import QIcon

from ..core.support.messages import Canceled, GwrError
from .about import ICONS, manual_url
from .inputs.sources import Inputs, raster_for_features
from .needs import RUNNING, Need, unmet_needs
from .outputs.display import after_loading
from .outputs.preflight import check_destinations
from .parameters.kinds import Parameter
from .parameters.outputs import Declaration
from .parameters.topics import by_topic
from .run import Finisher, Run, is_given
from .text import say, tr


class Tool(QgsProcessingAlgorithm):
    NAME: ClassVar[str]
    GROUP: ClassVar[str]
    NEEDS: ClassVar[tuple[Need, ...]] = RUNNING
    HAS_TOPICS: ClassVar[bool] = False
    """Whether it has so many advanced parameters that they go by topic."""
    _problem = ""
    _finishers: Iterable[Finisher] = ()

    def definitions(self) -> Iterable[Declaration]:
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

    def helpUrl(self) -> str:
        return manual_url(self.NAME)

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / f"{self.GROUP}.svg")

    def createInstance(self) -> "Tool":
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        self._declared: dict[str, Parameter] = {}
        for definition in by_topic(self.definitions()) if self.HAS_TOPICS else self.definitions():
            if isinstance(definition, Parameter):
                self._declared[definition.name] = definition
                self.addParameter(definition.definition())
            else:
                self.addOutput(definition)

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        acceptable, problem = super().checkParameterValues(parameters, context)
        for definition in () if acceptable else self.parameterDefinitions():
            name, value = definition.name(), parameters.get(definition.name())
            refused = definition.type() == "source" and not definition.checkValueIsAcceptable(value, context)
            if refused and (cause := raster_for_features(self, name, value, context)):
                return False, say(cause)
        return acceptable, problem or ""

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> bool:
        """QGIS calls it before the run leaves the thread that owns the layers."""
        self._parameters, self._inputs = dict(parameters), Inputs()
        try:
            self._inputs.note_edits(context)
            for definition in self.parameterDefinitions():
                name, required = definition.name(), not definition.flags() & Qgis.ProcessingParameterFlag.Optional
                if is_given(self, name, parameters.get(name), context) or (
                    required and definition.type() in ("source", "raster")
                ):
                    self._parameters[name] = self._inputs.hold(self, name, parameters.get(name), context)
        except Exception as error:  # raised from here, its text would not reach a script
            self._problem = _explain(error)
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        outcome = self._attempt(context, feedback or QgsProcessingFeedback())
        if isinstance(outcome, dict):
            return outcome
        # QGIS never frees the traceback, so nothing of the run may be within its reach: no array, layer or open file.
        del parameters, context, feedback
        raise QgsProcessingException(outcome)

    def _attempt(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any] | str:
        """The results, or why there are none."""
        run = Run(self, self._declared, self._parameters, self._inputs, context, feedback)
        del self._parameters, self._inputs  # so that the inputs' files are let go with the run
        if unready := unmet_needs(self.NEEDS) or self._problem:
            return unready
        try:
            with run.delivery.cleanups:
                check_destinations(run)
                self.execute(run)
                run.deliver()
        except Exception as error:
            problem = _explain(error)
            del run
            traceback.clear_frames(error.__traceback__)  # they are in a cycle, and would be freed on any thread
            return problem
        self._finishers = [*run.finishers, partial(after_loading, run.after_loading, run.mapped, list(run.loads))]
        return run.results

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
    if isinstance(error, QgsProcessingException):
        return str(error)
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
