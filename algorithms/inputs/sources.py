"""Input layers, taken hold of before the run starts so that it never needs the layers themselves again.

While a tool works, the user can edit, filter or remove any layer in the project.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsUnsetAttributeValue,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt.QtCore import QMetaType

from ...core.support.messages import GwrError, Message
from ...core.support.task import Task
from ..stores import Store
from .locations import defined
from .origins import origins
from .spool import Spool

FAR = 1e300


class Source:
    """A vector layer, or the part of it that was chosen. Invalid geometries are kept, since they have a place."""

    def __init__(
        self, layer: QgsVectorLayer, part: QgsProcessingFeatureSourceDefinition, context: QgsProcessingContext
    ) -> None:
        self.name, self.fields, self.shape, self.crs = layer.name(), layer.fields(), layer.wkbType(), layer.crs()
        self.provider, self.uri, self.store = layer.providerType(), layer.source(), Store.of_layer(layer)
        self._selected = set(layer.selectedFeatureIds()) if part.selectedFeaturesOnly else None
        self._condition, self._limit = part.filterExpression, part.featureLimit if part.featureLimit >= 0 else None
        self._scopes = QgsExpressionContext(context.expressionContext())
        self.is_part = part.selectedFeaturesOnly or bool(self._condition) or self._limit is not None
        count = layer.featureCount() if self._selected is None else len(self._selected)
        self._at_most = count if self._limit is None else min(count, self._limit)
        self.count = -1 if self._condition else self._at_most
        """Negative if only reading them will tell."""
        self._snapshot: QgsVectorLayerFeatureSource | None = QgsVectorLayerFeatureSource(layer)
        self._kept: Spool | None = None
        if layer.providerType() == "virtual":  # it reads through other layers, so no snapshot outlives them
            self._kept = self._spooled(context)
            self._snapshot = None

    @property
    def has_geometry(self) -> bool:
        return self.shape != Qgis.WkbType.NoGeometry

    def features(self, task: Task, request: QgsFeatureRequest | None = None) -> Iterator[QgsFeature]:
        """A second reading may differ from the first, so keep what is needed again."""
        return reporting(self._kept or self._chosen(request or QgsFeatureRequest()), self._at_most, task)

    def all_values(self, name: str) -> Iterator[Any]:
        """Of a field, in the features that were not chosen too."""
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        return (feature[name] for feature in self._kept or self._snapshot.getFeatures(request))

    def _chosen(self, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
        if self._condition:
            request.setFilterExpression(self._condition).setExpressionContext(self._scopes)
        elif self._selected is not None:
            request.setFilterFids(list(self._selected))
        found: Iterable[QgsFeature] = self._snapshot.getFeatures(request)
        if self._condition and self._selected is not None:  # a request takes only one kind of filter
            found = (feature for feature in found if feature.id() in self._selected)
        for feature in islice(found, self._limit):
            yield self._without_placeholders(feature) if feature.id() < 0 else feature

    def _without_placeholders(self, unsaved: QgsFeature) -> QgsFeature:
        """Until a feature is saved, a value that its file will generate reads as, say, “Autogenerate”."""
        for index, (value, kind) in enumerate(zip(unsaved.attributes(), self.fields.toList(), strict=False)):
            misplaced = isinstance(value, str) and kind.type() != QMetaType.Type.QString
            if isinstance(value, QgsUnsetAttributeValue) or (misplaced and not _converts(kind, value)):
                unsaved.setAttribute(index, None)
        return unsaved

    def _spooled(self, context: QgsProcessingContext) -> Spool:
        spool = Spool(self.fields, context)
        for feature in self._chosen(QgsFeatureRequest()):
            spool.add(feature)
        spool.finish()
        return spool


def reporting(features: Iterable[QgsFeature], total: int, task: Task) -> Iterator[QgsFeature]:
    for count, feature in enumerate(features):
        if not count % 256:
            task.report(min(count / max(total, 1), 1.0))
        yield feature


def _converts(kind: Any, text: str) -> bool:
    try:
        kind.convertCompatible(text)
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class Gaps:
    """A band's NoData, as its layer's properties have it."""

    own: bool
    """Whether the file's code counts."""
    added: list[tuple[float, float]]

    @classmethod
    def of(cls, provider: Any, band: int) -> "Gaps":
        ends = [(each.min(), each.max()) for each in provider.userNoDataValues(band)]
        added = [(-FAR if math.isnan(low) else low, FAR if math.isnan(high) else high) for low, high in ends]
        own = provider.useSourceNoDataValue(band) or not provider.sourceHasNoDataValue(band)
        return cls(own, [each for each in added if each != (-FAR, FAR)])  # a NaN was typed, and NaN is a gap anyway


@dataclass(frozen=True)
class RasterSource:
    name: str
    path: str
    options: list[str]
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    cell: tuple[float, float]
    gaps: list[Gaps]

    @classmethod
    def of(cls, layer: QgsMapLayer) -> "RasterSource":
        if not isinstance(layer, QgsRasterLayer) or layer.providerType() != "gdal":
            raise GwrError(Message("{layer} is not a raster file. Export it as a GeoTIFF first.", layer=layer.name()))
        registry, provider = QgsProviderRegistry.instance(), layer.dataProvider()
        parts = registry.decodeUri("gdal", layer.source())
        options = parts.pop("openOptions", None) or []
        path = registry.encodeUri("gdal", parts) if options else layer.source()
        cell = layer.rasterUnitsPerPixelX(), layer.rasterUnitsPerPixelY()
        gaps = [Gaps.of(provider, index + 1) for index in range(layer.bandCount())]
        return cls(layer.name(), path, options, defined(layer.crs()), layer.extent(), cell, gaps)


@dataclass
class Inputs:
    """By parameter."""

    sources: dict[str, Source] = field(default_factory=dict)
    rasters: dict[str, list[RasterSource]] = field(default_factory=dict)
    origins: list[tuple[str, Store]] = field(default_factory=list)
    edited: list[tuple[str, Store]] = field(default_factory=list)
    """The project's layers with unsaved edits, by their own names."""

    def note_edits(self, context: QgsProcessingContext) -> None:
        for layer in context.project().mapLayers().values() if context.project() else ():
            if layer.isModified() and (store := Store.of_layer(layer)):
                self.edited.append((layer.name(), store))

    def hold(self, tool: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext) -> Any:
        """Takes hold of what a parameter's value refers to, and gives a value that refers to no layer."""
        kind, given = tool.parameterDefinition(name).type(), {name: value}
        layers: list[QgsMapLayer] = []
        if kind == "source":
            is_part = isinstance(value, QgsProcessingFeatureSourceDefinition)
            layer = tool.parameterAsVectorLayer({name: value.source if is_part else value}, name, context)
            if layer is None or not layer.isValid():
                missing = Message("{problem}", problem=tool.invalidSourceError(given, name))
                raise GwrError(raster_for_features(tool, name, value, context) or missing)
            self.sources[name] = Source(layer, value if is_part else QgsProcessingFeatureSourceDefinition(), context)
            layers, value = [layer], layer.name() or name
        elif kind == "multilayer" and tool.parameterDefinition(name).layerType() == Qgis.ProcessingSourceType.File:
            self.origins += [(name, Store(Path(path))) for path in tool.parameterAsFileList(given, name, context)]
        elif kind == "multilayer":
            layers, value = tool.parameterAsLayerList(given, name, context), name
            self.rasters[name] = [RasterSource.of(layer) for layer in layers]
        elif kind == "raster":
            if (raster := tool.parameterAsRasterLayer(given, name, context)) is None:
                raise GwrError(Message("{problem}", problem=tool.invalidRasterError(given, name)))
            layers, value, self.rasters[name] = [raster], name, [RasterSource.of(raster)]
        elif kind == "file":
            self.origins.append((name, Store(Path(tool.parameterAsFile(given, name, context)))))
        elif kind == "crs" and (crs := tool.parameterAsCrs(given, name, context)).isValid():
            value = crs
        elif kind == "extent" and isinstance(value, QgsMapLayer):
            value = QgsReferencedRectangle(value.extent(), value.crs())
        self.origins += [(name, store) for layer in layers for store in origins(layer)]
        return value


def raster_for_features(
    tool: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext
) -> Message | None:
    """QGIS would only say that no such layer was found."""
    value = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
    if value and (layer := tool.parameterAsRasterLayer({name: value}, name, context)):
        return Message(
            "{layer} is a raster, and {parameter} takes features. Make points with Raster pixels to points, and add "
            "other rasters to them with Sample raster values. To predict from rasters, use Apply a saved model to "
            "rasters.",
            layer=layer.name(),
            parameter=name,
        )
    return None
