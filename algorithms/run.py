"""One run of a tool: its parameter values, its log, and its outputs on their way."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from qgis.core import (
    NULL,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsProperty,
)

from ..core.support.messages import Message
from ..core.support.task import Task
from .inputs.sources import Inputs, Source
from .outputs.delivery.delivery import Delivery
from .outputs.destinations import Destination, destination_of
from .parameters.kinds import Parameter
from .text import say

T = TypeVar("T")
Finisher = Callable[[QgsProcessingContext], None]
WORK_SHARE = 0.98
"""Of the progress bar. Putting the outputs in place takes the rest."""


@dataclass
class Run:
    """`run[parameter]` is its value. One that the tool lacks reads as its default, so that tools can share readers."""

    tool: QgsProcessingAlgorithm
    declared: dict[str, Parameter]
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
    model: str = ""
    """What the layers are named after."""
    model_layer: str = ""
    """The output that takes that name alone."""
    mapped: str = ""
    """The first result layer that has styles."""
    after_loading: list[Callable[[QgsProject, QgsMapLayer | None], None]] = field(default_factory=list)
    """Work in the project, once Processing has added the results. It gets that layer if it is among them."""

    def __post_init__(self) -> None:
        # Not a method: a reference cycle would leave QGIS's objects to be freed on any thread, at any time.
        self.progress = partial(_progress, self.feedback, 0.0, WORK_SHARE)
        self.task = Task(self.progress, tell=partial(_tell, self.feedback))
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

    def __getitem__(self, parameter: Parameter[T]) -> T:
        if not self.given(parameter):
            return parameter.empty
        definition: Any = self.tool.parameterDefinition(parameter.name)
        return parameter.read(definition, {parameter.name: self.parameters.get(parameter.name)}, self.context)

    def given(self, parameter: Parameter) -> bool:
        return is_given(self.tool, parameter.name, self.parameters.get(parameter.name), self.context)

    def source(self, parameter: Parameter) -> Source:
        return self.inputs.sources[parameter.name]

    def destination(self, parameter: Parameter) -> Destination | None:
        """None if the output is not wanted. A temporary one gets its name once."""
        name = parameter.name
        if name not in self.destinations and self.given(parameter):
            definition, value = self.tool.parameterDefinition(name), self.parameters.get(name)
            self.destinations[name] = destination_of(definition, self.label(parameter), value, self.context)
        return self.destinations.get(name)

    def give_layer(self, to: Destination, uri: str, hint: QgsProcessingUtils.LayerHint) -> None:
        self.results[to.name] = uri
        if project := to.options.destinationProject:
            title = self.tool.parameterDefinition(to.name).description()
            if self.model:
                title = self.model if to.name == self.model_layer else f"{title}, {self.model}"
            title = to.options.destinationName or title
            self.loads[uri] = QgsProcessingContext.LayerDetails(title, project, to.name, hint)

    def label(self, parameter: Parameter) -> str:
        """How a message names a parameter, for the dialog and for scripts."""
        return f"“{say(self.declared[parameter.name].label)}” ({parameter.name})"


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


def _tell(feedback: QgsProcessingFeedback, what: Message) -> None:
    feedback.setProgressText(say(what))


def _progress(feedback: QgsProcessingFeedback, start: float, end: float, done: float) -> bool:
    if (percent := 100 * (start + done * (end - start))) >= feedback.progress() + 0.5:
        feedback.setProgress(percent)
    return feedback.isCanceled()
