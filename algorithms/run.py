"""One run of a tool: its parameter values, its log, and what is left for the main thread."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from qgis.core import (
    NULL,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsVectorLayer,
)

from ..core.messages import GwrError, Message
from ..core.task import Task
from .text import say

Finisher = Callable[[QgsProcessingContext], None]


@dataclass
class Run:
    """A parameter that the tool does not have reads as empty, so that tools can share readers."""

    tool: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback
    results: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    finishers: list[Finisher] = field(default_factory=list)
    """Work on layers and the project, which only the main thread may do."""

    def __post_init__(self) -> None:
        # Not a method: a reference cycle would leave QGIS's objects to be freed on any thread, at any time.
        self.progress = partial(_progress, self.feedback)
        self.task = Task(self.progress)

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
        definition = self.tool.parameterDefinition(name)
        if definition is None:
            return False
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):  # batch mode wraps a blank output too
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        if value is None or value == NULL:
            value = definition.defaultValue()
        return not (value is None or value == NULL or value in ("", []))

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

    def path(self, name: str) -> str:
        """Of a file or folder to write; empty if it is not wanted."""
        return self._read(name, self.tool.parameterAsFileOutput) or ""

    def source(self, name: str) -> QgsProcessingFeatureSource:
        source = self._read(name, self.tool.parameterAsSource)
        if source is None:
            raise GwrError(Message("{problem}", problem=self.tool.invalidSourceError(self.parameters, name)))
        return source

    def layer(self, name: str) -> QgsVectorLayer | None:
        """The whole layer behind a source, which may be only its selection."""
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source
        return self.tool.parameterAsVectorLayer({name: value}, name, self.context)

    def label(self, name: str) -> str:
        """How a message names a parameter, for the dialog and for scripts."""
        return f"“{self.tool.parameterDefinition(name).description()}” ({name})"

    def _read(self, name: str, reader: Callable[..., Any]) -> Any:
        return reader(self.parameters, name, self.context) if self.given(name) else None


def _progress(feedback: QgsProcessingFeedback, done: float) -> bool:
    if done * 100 >= feedback.progress() + 0.5:
        feedback.setProgress(done * 100)
    return feedback.isCanceled()
