"""Short ways to define a parameter. Every one takes its help text."""

from typing import Any, TypeVar

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

Parameter = QgsProcessingParameterDefinition
P = TypeVar("P", bound=Parameter)


def helped(parameter: P, help_text: str) -> P:
    parameter.setHelp(help_text)
    return parameter


def advanced(*parameters: Parameter) -> list[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return list(parameters)


def source(
    name: str,
    label: str,
    help_text: str,
    kind: Qgis.ProcessingSourceType = Qgis.ProcessingSourceType.Vector,
    *,
    optional: bool = False,
) -> Parameter:
    return helped(QgsProcessingParameterFeatureSource(name, label, [kind], optional=optional), help_text)


def field(
    name: str, label: str, help_text: str, *, of: str = "INPUT", many: bool = False, optional: bool = True
) -> Parameter:
    """Of any type, since a CSV file's numbers often arrive as text."""
    definition = QgsProcessingParameterField(
        name, label, parentLayerParameterName=of, allowMultiple=many, optional=optional
    )
    return helped(definition, help_text)


def choice(name: str, label: str, help_text: str, options: list[str]) -> Parameter:
    return helped(QgsProcessingParameterEnum(name, label, options, defaultValue=0), help_text)


def real(name: str, label: str, help_text: str, default: float | None = None, **limits: Any) -> Parameter:
    """Optional if it has no default."""
    return _number(Qgis.ProcessingNumberParameterType.Double, name, label, help_text, default, limits)


def integer(name: str, label: str, help_text: str, default: int | None = None, **limits: Any) -> Parameter:
    return _number(Qgis.ProcessingNumberParameterType.Integer, name, label, help_text, default, limits)


def switch(name: str, label: str, help_text: str, *, default: bool = False) -> Parameter:
    return helped(QgsProcessingParameterBoolean(name, label, defaultValue=default), help_text)


def string(name: str, label: str, help_text: str) -> Parameter:
    return helped(QgsProcessingParameterString(name, label, optional=True), help_text)


def sink(
    name: str,
    label: str,
    help_text: str,
    kind: Qgis.ProcessingSourceType = Qgis.ProcessingSourceType.VectorAnyGeometry,
    *,
    optional: bool = False,
) -> Parameter:
    definition = QgsProcessingParameterFeatureSink(name, label, kind, optional=optional, createByDefault=not optional)
    return helped(definition, help_text)


def results(**labels: str) -> list[QgsProcessingOutputNumber]:
    return [QgsProcessingOutputNumber(name, label) for name, label in labels.items()]


def _number(
    kind: Qgis.ProcessingNumberParameterType,
    name: str,
    label: str,
    help_text: str,
    default: float | None,
    limits: dict[str, Any],
) -> Parameter:
    definition = QgsProcessingParameterNumber(name, label, kind, default, default is None, **{"minValue": 0, **limits})
    return helped(definition, help_text)
