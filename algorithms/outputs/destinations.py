"""Checks, before the slow work, that every output can be written and harms no input."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)

from ...core.messages import Message, refuse
from ..run import Run


@dataclass(frozen=True)
class Place:
    """A file, and for a layer inside one that holds several, its name."""

    path: Path
    layer: str = ""

    def overlaps(self, other: "Place") -> bool:
        def stem(path: Path) -> Path:
            return path.resolve().with_suffix(".shp") if path.suffix.lower() == ".dbf" else path.resolve()

        same = stem(self.path) == stem(other.path) or (
            self.path.exists() and other.path.exists() and self.path.samefile(other.path)
        )
        return same and (not self.layer or not other.layer or self.layer.lower() == other.layer.lower())


def destination(run: Run, name: str) -> Place | None:
    """The file that an output names; None if it is temporary, skipped or in a database."""
    if not run.given(name):
        return None
    value = run.parameters.get(name)
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink.valueAsString(run.context.expressionContext())[0]
    text = value if isinstance(value, str) else run.path(name)
    if text.startswith("ogr:"):
        uri = QgsDataSourceUri(text[4:])
        return Place(Path(uri.database()), uri.table()) if uri.database() else destination_file(run, name, text[4:])
    provider = text.partition(":")[0]
    if text in ("", QgsProcessing.TEMPORARY_OUTPUT) or (
        ":" in text and provider in ("postgis", *QgsProviderRegistry.instance().providerList())
    ):
        return None
    return None if text.startswith("/vsi") else destination_file(run, name, text)


def destination_file(run: Run, name: str, text: str) -> Place:
    """QGIS adds its default extension to a layer's file name that has no known one."""
    path = Path(text)
    if run.tool.parameterDefinition(name).type() == "sink" and not QgsVectorFileWriter.driverForExtension(path.suffix):
        path = Path(f"{text}.{run.context.preferredVectorFormat()}")
    return Place(path)


def check_destinations(run: Run) -> None:
    refuse(_problems(run))


def _problems(run: Run) -> Iterator[Message]:
    definitions = run.tool.parameterDefinitions()
    taken = [(each.name(), place) for each in definitions if not each.isDestination() for place in _inputs(run, each)]
    for definition in definitions:
        name = definition.name()
        if not definition.isDestination() or not (place := destination(run, name)):
            continue
        for other, used in taken:
            if place.overlaps(used):
                yield Message(
                    "{output} would overwrite {other}, which is {path}. Choose another file.",
                    output=run.label(name),
                    other=run.label(other),
                    path=used.path,
                )
        taken.append((name, place))
        try:
            _try_writing(place.path, folder=definition.type() == "folderDestination")
        except OSError as error:
            yield Message(
                "{output} cannot be written to {path} ({reason}). Choose a folder that exists and that you may write "
                "to, and close the file in other programs.",
                output=run.label(name),
                path=place.path,
                reason=error.strerror,
            )


def _try_writing(path: Path, *, folder: bool) -> None:
    if folder:
        path.mkdir(parents=True, exist_ok=True)
    elif path.exists() and path.suffix.lower() != ".gdb":
        path.open("r+b").close()
    tempfile.TemporaryFile(dir=path if folder else path.parent).close()


def _inputs(run: Run, definition: Any) -> Iterator[Place]:
    name, kind, tool = definition.name(), definition.type(), run.tool
    if not run.given(name):
        return
    if kind == "file":
        yield Place(Path(tool.parameterAsFile(run.parameters, name, run.context)))
    elif kind == "multilayer":
        yield from _files(tool.parameterAsLayerList(run.parameters, name, run.context))
    elif kind == "source":
        yield from _files([run.layer(name)])


def _files(layers: Iterable[QgsMapLayer | None]) -> Iterator[Place]:
    for layer in filter(None, layers):
        parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        if parts.get("path"):
            yield Place(Path(parts["path"]), parts.get("layerName") or _only_layer(layer))


def _only_layer(layer: QgsMapLayer) -> str:
    """The name of a GeoPackage's layer that was opened without one."""
    inside = layer.dataProvider().subLayers() if layer.providerType() == "ogr" else []
    return inside[0].split(layer.dataProvider().sublayerSeparator())[1] if inside else ""
