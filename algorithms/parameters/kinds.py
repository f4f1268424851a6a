"""The kinds of parameter. Each is declared once, with its words, its QGIS definition and the way to read it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Generic, TypeVar

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameters,
    QgsProcessingParameterString,
)

from ...core.support.messages import Message
from ..text import say

T = TypeVar("T")
P = TypeVar("P", bound="Parameter")
Definition = QgsProcessingParameterDefinition


@dataclass(frozen=True)
class Parameter(Generic[T]):
    name: str
    label: Message
    help: Message
    _: KW_ONLY
    advanced: bool = False
    topic: Message | None = None

    @property
    def empty(self) -> T:
        """What it reads as if it is left blank, or in a tool that lacks it."""
        raise TypeError(f"{self.name} is read through Run's own methods")

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> T:
        return self.empty

    def definition(self) -> Definition:
        label = Message("{topic}: {label}", topic=self.topic, label=self.label) if self.topic else self.label
        made = self._make(self.name, say(label))
        made.setHelp(say(self.help))
        if self.advanced:
            made.setFlags(made.flags() | Qgis.ProcessingParameterFlag.Advanced)
        return made

    def but(self: P, **changes: Any) -> P:
        """The same parameter, as one tool words or requires it."""
        return replace(self, **changes)

    def _make(self, name: str, label: str) -> Definition:
        raise NotImplementedError


@dataclass(frozen=True)
class Choice(Parameter[Any]):
    """QGIS knows an option by its position, so they only ever grow at the end. The first is the default."""

    options: Mapping[Any, Message | str]

    @property
    def empty(self) -> Any:
        return next(iter(self.options))

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> Any:
        return list(self.options)[QgsProcessingParameters.parameterAsEnum(definition, value, context)]

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterEnum(name, label, [say(each) for each in self.options.values()], defaultValue=0)


@dataclass(frozen=True)
class Real(Parameter[Any]):
    """Optional, and then None, if it has no default."""

    default: float | None = None
    _: KW_ONLY
    least: float = 0
    most: float = 1.7976931348623157e308

    @property
    def empty(self) -> Any:
        return self.default

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> Any:
        return QgsProcessingParameters.parameterAsDouble(definition, value, context)

    def _make(self, name: str, label: str) -> Definition:
        types = Qgis.ProcessingNumberParameterType
        kind = types.Integer if isinstance(self, Integer) else types.Double
        return QgsProcessingParameterNumber(
            name, label, kind, self.default, self.default is None, self.least, self.most
        )


class Integer(Real):
    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> Any:
        return QgsProcessingParameters.parameterAsInt(definition, value, context)


@dataclass(frozen=True)
class Switch(Parameter[bool]):
    default: bool = False

    @property
    def empty(self) -> bool:
        return self.default

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> bool:
        return QgsProcessingParameters.parameterAsBoolean(definition, value, context)

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterBoolean(name, label, defaultValue=self.default)


class Text(Parameter[str]):
    @property
    def empty(self) -> str:
        return ""

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> str:
        return QgsProcessingParameters.parameterAsString(definition, value, context) or ""

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterString(name, label, optional=True)


@dataclass(frozen=True, kw_only=True)
class Field(Text):
    """Of any type, since a CSV file's numbers often arrive as text."""

    of: str = "INPUT"
    optional: bool = True
    starts_blank: bool = False
    """The dialog would otherwise offer the first field, which is most often an id."""

    def _make(self, name: str, label: str) -> Definition:
        made = QgsProcessingParameterField(name, label, parentLayerParameterName=self.of, optional=self.optional)
        if self.starts_blank:
            made.setGuiDefaultValueOverride("")
        return made


@dataclass(frozen=True, kw_only=True)
class Fields(Parameter[list[str]]):
    of: str = "INPUT"
    optional: bool = True

    @property
    def empty(self) -> list[str]:
        return []

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> list[str]:
        return [each for each in QgsProcessingParameters.parameterAsStrings(definition, value, context) if each.strip()]

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterField(
            name, label, parentLayerParameterName=self.of, allowMultiple=True, optional=self.optional
        )


class Crs(Parameter[QgsCoordinateReferenceSystem]):
    @property
    def empty(self) -> QgsCoordinateReferenceSystem:
        return QgsCoordinateReferenceSystem()

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> QgsCoordinateReferenceSystem:
        return QgsProcessingParameters.parameterAsCrs(definition, value, context)

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterCrs(name, label, optional=True)


@dataclass(frozen=True)
class FileToRead(Text):
    formats: tuple[Message, ...]

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> str:
        return QgsProcessingParameters.parameterAsFile(definition, value, context)

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterFile(name, label, fileFilter=";;".join(map(say, self.formats)))


class FilesToRead(Parameter[list[str]]):
    @property
    def empty(self) -> list[str]:
        return []

    def read(self, definition: Definition, value: Any, context: QgsProcessingContext) -> list[str]:
        return QgsProcessingParameters.parameterAsFileList(definition, value[self.name], context)

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterMultipleLayers(name, label, Qgis.ProcessingSourceType.File)


@dataclass(frozen=True)
class FileToWrite(Parameter[None]):
    format: Message
    by_default: bool = True

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterFileDestination(
            name, label, say(self.format), optional=True, createByDefault=self.by_default
        )


@dataclass(frozen=True)
class Layer(Parameter[None]):
    shape: Qgis.ProcessingSourceType = Qgis.ProcessingSourceType.Vector
    optional: bool = False

    def _make(self, name: str, label: str) -> Definition:
        return QgsProcessingParameterFeatureSource(name, label, [self.shape], optional=self.optional)


@dataclass(frozen=True)
class Sink(Parameter[None]):
    shape: Qgis.ProcessingSourceType = Qgis.ProcessingSourceType.VectorAnyGeometry
    optional: bool = False

    def _make(self, name: str, label: str) -> Definition:
        wanted = not self.optional
        return QgsProcessingParameterFeatureSink(
            name, label, self.shape, optional=self.optional, createByDefault=wanted
        )


@dataclass(frozen=True)
class Other(Parameter[None]):
    """One of QGIS's classes that needs nothing from us."""

    kind: type[Any]
    options: dict[str, Any] = field(default_factory=dict)

    def _make(self, name: str, label: str) -> Definition:
        return self.kind(name, label, **self.options)


def results(**labels: str) -> list[QgsProcessingOutputNumber]:
    return [QgsProcessingOutputNumber(name, label) for name, label in labels.items()]
