"""One run of a tool: its parameter values, its log, and its outputs on their way."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
)

from ..core.support.messages import Message
from ..core.support.task import Task
from .inputs.sources import Inputs, Source
from .outputs.delivery.delivery import Delivery
from .outputs.destinations import Destination, destination_of
from .text import say

Finisher = Callable[[QgsProcessingContext], None]
WORK_SHARE = 0.98
"""Of the progress bar. Putting the outputs in place takes the rest."""


@dataclass
class Run:
    """A parameter that the tool does not have reads as empty, so that tools can share readers."""

    tool: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    inputs: Inputs
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback
    results: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    destinations: dict[str, Destination] = field(default_factory=dict)
    loads: dict[str, QgsProcessingContext.LayerDetails] = field(default_factory=dict)
    """The layers that Processing is to add to the project, if the run succeeds."""
    finishers: list[Finisher] = field(default_factory=list)
    """Work on the result layers, once they are in place."""

    def __post_init__(self) -> None:
        # Not a method: a reference cycle would leave QGIS's objects to be freed on any thread, at any time.
        self.progress = partial(_progress, self.feedback, 0.0, WORK_SHARE)
        self.task = Task(self.progress)
        self.delivery = Delivery(QgsProcessingUtils.tempFolder(self.context))

    def deliver(self) -> None:
        self.delivery.commit(Task(partial(_progress, self.feedback, WORK_SHARE, 1.0)))
        for uri, details in self.loads.items():
            self.context.addLayerToLoadOnCompletion(uri, details)

    def stage(self, text: str, start: float, end: float) -> Task:
        self.feedback.setProgressText(text)
        return self.task.part(start, end)

    def inform(self, *messages: Message) -> None:
        for message in messages:
            self.feedback.pushInfo(say(message))

    def warn(self, *messages: Message) -> None:
        for text in map(say, messages):
            self.warnings.append(text)
            self.feedback.pushWarning(text)

    def give(self, **figures: float) -> None:
        """Results as plain numbers, which is all that models and JSON can carry."""
        self.results.update({name: float(value) if math.isfinite(value) else None for name, value in figures.items()})

    def given(self, name: str) -> bool:
        return is_given(self.tool, name, self.parameters.get(name), self.context)

    def number(self, name: str) -> float | None:
        return self._read(name, self.tool.parameterAsDouble)

    def integer(self, name: str) -> int | None:
        return self._read(name, self.tool.parameterAsInt)

    def flag(self, name: str) -> bool:
        return bool(self._read(name, self.tool.parameterAsBoolean))

    def choice(self, name: str, options: Iterable[Any]) -> Any:
        return list(options)[self._read(name, self.tool.parameterAsEnum) or 0]

    def text(self, name: str) -> str:
        return self._read(name, self.tool.parameterAsString) or ""

    def fields(self, name: str) -> list[str]:
        return [each for each in self._read(name, self.tool.parameterAsStrings) or [] if each.strip()]

    def crs(self, name: str) -> QgsCoordinateReferenceSystem:
        return self._read(name, self.tool.parameterAsCrs) or QgsCoordinateReferenceSystem()

    def source(self, name: str) -> Source:
        return self.inputs.sources[name]

    def destination(self, name: str) -> Destination | None:
        """None if the output is not wanted. A temporary one gets its name once."""
        if name not in self.destinations and self.given(name):
            definition, value = self.tool.parameterDefinition(name), self.parameters.get(name)
            self.destinations[name] = destination_of(definition, self.label(name), value, self.context)
        return self.destinations.get(name)

    def give_layer(self, to: Destination, uri: str, hint: QgsProcessingUtils.LayerHint) -> None:
        self.results[to.name] = uri
        if project := to.options.destinationProject:
            title = to.options.destinationName or self.tool.parameterDefinition(to.name).description()
            self.loads[uri] = QgsProcessingContext.LayerDetails(title, project, to.name, hint)

    def label(self, name: str) -> str:
        """How a message names a parameter, for the dialog and for scripts."""
        return f"“{self.tool.parameterDefinition(name).description()}” ({name})"

    def _read(self, name: str, reader: Callable[..., Any]) -> Any:
        return reader({name: self.parameters.get(name)}, name, self.context) if self.given(name) else None


def is_given(tool: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext) -> bool:
    definition = tool.parameterDefinition(name)
    if definition is None:
        return False
    if isinstance(value, QgsProcessingOutputLayerDefinition):  # batch mode wraps a blank output too
        value = value.sink
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext())[0]
    if value is None or value == NULL:
        value = definition.defaultValue()
    return not (value is None or value == NULL or value in ("", []))


def _progress(feedback: QgsProcessingFeedback, start: float, end: float, done: float) -> bool:
    if (percent := 100 * (start + done * (end - start))) >= feedback.progress() + 0.5:
        feedback.setProgress(percent)
    return feedback.isCanceled()
