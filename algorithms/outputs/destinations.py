"""What an output parameter's value means."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)

from ..stores import COMPANIONS, CONTAINERS, SQLITE, WORKBOOKS, Store

ZIPPED = (".gpkg.zip", ".shp.zip")


@dataclass(frozen=True)
class Destination:
    name: str
    label: str
    """How messages name the parameter."""
    options: QgsProcessingOutputLayerDefinition
    """Whether and how to load the result, and whether to append."""
    provider: str
    uri: str
    """In the provider's own form."""
    store: Store
    names_table: bool = False
    """If not, a layer in a container is named after the file."""

    @property
    def path(self) -> Path:
        """Of an output that can only be a file or a folder."""
        return Path(self.uri)

    @property
    def in_memory(self) -> bool:
        return self.provider == "memory"

    @property
    def is_file(self) -> bool:
        return self.provider in ("file", "ogr")

    @property
    def appends(self) -> bool:
        return self.options.useRemapping()

    @property
    def in_sqlite(self) -> bool:
        return self.provider == "spatialite" or (self.provider == "ogr" and self.store.suffix in SQLITE)

    @property
    def geometry_column(self) -> str:
        return (QgsDataSourceUri(self.uri).geometryColumn() if self.provider == "spatialite" else "") or "geom"

    @property
    def format(self) -> str:
        """The suffix of the file that the layer is first written to."""
        if self.in_sqlite:
            return ".gpkg"
        return Path(self.uri.removesuffix(".zip")).suffix.lower() if self.provider in ("ogr", "vsi") else ""


def destination_of(definition: Any, label: str, value: Any, context: QgsProcessingContext) -> Destination:
    wrapped = isinstance(value, QgsProcessingOutputLayerDefinition)
    options = QgsProcessingOutputLayerDefinition(value) if wrapped else QgsProcessingOutputLayerDefinition()
    text = QgsProcessingParameters.parameterAsFileOutput(definition, options.sink if wrapped else value, context)
    if text == QgsProcessing.TEMPORARY_OUTPUT:
        text = definition.generateTemporaryDestination(context)
    plain = Destination(definition.name(), label, options, "file", text, Store(Path(text)))
    return _layer_destination(plain, context) if definition.type() == "sink" else plain


def _layer_destination(plain: Destination, context: QgsProcessingContext) -> Destination:
    """The forms that QGIS takes: a path, `provider:uri` and `provider://uri`."""
    found, provider, uri = QgsProcessingUtils.decodeProviderKeyAndUri(plain.uri)
    if not found:
        provider, _, uri = plain.uri.partition(":")
    provider = {"postgis": "postgres"}.get(provider, provider)
    if provider not in QgsProviderRegistry.instance().providerList():
        provider, uri = "ogr", plain.uri
    if provider == "memory":
        return replace(plain, provider=provider, store=Store())
    if provider != "ogr":
        return replace(plain, provider=provider, uri=uri, store=Store.of(provider, uri) or Store(), names_table=True)
    parts = QgsDataSourceUri(uri if uri != plain.uri else "")
    file, _, table = (parts.database() or uri).partition("|layername=")
    table = parts.table() or table or plain.options.createOptions.get("layerName", "")
    file = file if table else _with_extension(file, context)
    if file.startswith("/vsi"):
        return replace(plain, provider="vsi", uri=file, store=Store(Path(file)))
    store = Store(Path(file))
    if store.suffix not in (*CONTAINERS, *WORKBOOKS):
        return replace(plain, provider=provider, uri=file, store=store)
    name = table or Path(file).stem
    store = replace(store, table=re.sub(r"\W|^(?=\d)", "_", name) if store.suffix == ".gdb" else name)  # its own rule
    return replace(plain, provider=provider, uri=file, store=store, names_table=bool(table))


def _with_extension(file: str, context: QgsProcessingContext) -> str:
    """The name that QGIS's writer would give the file."""
    suffix = Path(file).suffix
    if file.endswith(ZIPPED) or suffix.lower() in CONTAINERS:
        return file
    if not (driver := suffix and QgsVectorFileWriter.driverForExtension(suffix)):
        return f"{file}.{context.preferredVectorFormat()}"
    if suffix.lower() in COMPANIONS:  # GDAL writes these in lowercase
        return file.removesuffix(suffix) + suffix.lower()
    details = QgsVectorFileWriter.MetaData()
    extensions = details.ext.split() if QgsVectorFileWriter.driverMetadata(driver, details) else []
    return file if not extensions or suffix[1:].lower() in extensions else f"{file}.{extensions[0]}"
