"""Map styles, put on a result layer and saved with its file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from qgis.core import (
    QgsExpression,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRuleBasedRenderer,
    QgsSimpleFillSymbolLayer,
    QgsSimpleMarkerSymbolLayer,
    QgsSymbol,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ..run import Run
from ..text import tr
from .audit import Audit
from .colors import GRAY, MISSING, Scale
from .layers import Written


@dataclass(frozen=True)
class Style:
    title: str
    column: str
    scale: Scale
    significance: str | None = None
    """The column whose zeros are grayed."""


def apply_styles(run: Run, written: Written, styles: list[Style], audit: Audit) -> None:
    """The first style is the one that the layer opens with."""
    run.finishers.append(partial(_finish, written, styles, audit))


def _finish(written: Written, styles: list[Style], audit: Audit, context: QgsProcessingContext) -> None:
    in_geopackage = written.place is not None and written.place.path.suffix.lower() == ".gpkg"
    if in_geopackage:
        _save_inside(written, styles, audit)
    layer = QgsProcessingUtils.mapLayerFromString(written.uri, context)
    if not isinstance(layer, QgsVectorLayer):
        return
    audit.attach(layer)
    if layer.isSpatial():
        manager = layer.styleManager()
        unstyled = manager.currentStyle()
        for style in styles:
            layer.setRenderer(_renderer(written, style))
            manager.addStyleFromLayer(style.title)
        manager.setCurrentStyle(styles[0].title)
        manager.removeStyle(unstyled)
    if written.place and not in_geopackage:
        layer.saveNamedStyle(layer.styleURI())
        layer.saveDefaultMetadata()


def _save_inside(written: Written, styles: list[Style], audit: Audit) -> None:
    """Done before the layer is opened: QGIS reads a GeoPackage without locks, and a write upsets that."""
    registry, stand_in = (
        QgsProviderRegistry.instance(),
        QgsVectorLayer(QgsWkbTypes.displayString(written.shape), "", "memory"),
    )
    audit.attach(stand_in)
    uri = written.uri if "|layername=" in written.uri else registry.querySublayers(written.uri)[0].uri()
    registry.saveLayerMetadata("ogr", uri, stand_in.metadata())
    for style in reversed(styles):
        stand_in.setRenderer(_renderer(written, style))
        document = QDomDocument()
        stand_in.exportNamedStyle(document, categories=QgsMapLayer.StyleCategory.Symbology)
        registry.saveStyle("ogr", uri, document.toString(), "", style.title, style.title, "", style is styles[0], "")


def _renderer(written: Written, style: Style) -> QgsRuleBasedRenderer:
    root = QgsRuleBasedRenderer.Rule(None)
    for label, condition, color in _classes(style, written.names):
        root.appendChild(QgsRuleBasedRenderer.Rule(_symbol(written, color), filterExp=condition, label=label))
    return QgsRuleBasedRenderer(root)


def _classes(style: Style, names: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    field, breaks = QgsExpression.quotedColumnRef(names[style.column]), style.scale.breaks
    sign = style.significance and QgsExpression.quotedColumnRef(names[style.significance])
    for index, (label, color) in reversed(list(enumerate(zip(style.scale.labels(), style.scale.colors, strict=True)))):
        conditions = [f"{field} >= {breaks[index - 1]:.10g}"] if index else []
        conditions += [f"{field} < {breaks[index]:.10g}"] if index < len(breaks) else []
        conditions += [f"{sign} <> 0"] if sign else []
        yield label or tr("The same everywhere"), " AND ".join(conditions) or f"{field} IS NOT NULL", color
    if sign:
        yield tr("Not significant"), f"{sign} = 0", GRAY
    yield tr("No value (see STATUS)"), f"{field} IS NULL", MISSING


def _symbol(written: Written, color: str) -> QgsSymbol:
    symbol, count = QgsSymbol.defaultSymbol(QgsWkbTypes.geometryType(written.shape)) or QgsMarkerSymbol(), written.count
    symbol.setColor(QColor(color))
    # The outline keeps the near-white middle class visible, and fades where features crowd.
    if isinstance(outlined := symbol.symbolLayer(0), QgsSimpleFillSymbolLayer | QgsSimpleMarkerSymbolLayer):
        outlined.setStrokeColor(QColor(90, 90, 90, 200 if count < 3000 else 70))
        outlined.setStrokeWidth(0.1)
    if isinstance(symbol, QgsMarkerSymbol):
        symbol.setSize(2.8 if count < 1000 else 1.9 if count < 20_000 else 1.2)
    elif isinstance(symbol, QgsLineSymbol):
        symbol.setWidth(0.7)
    return symbol
