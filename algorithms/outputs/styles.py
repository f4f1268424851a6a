"""Map styles, put on a result layer and saved with its file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from qgis.core import (
    QgsExpression,
    QgsFeatureRequest,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsProcessingUtils,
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
from .delivery.sqlite import StagedTable
from .display import show
from .layers import Written
from .sidecars import add_sidecars, own_reports

OWN_STYLES = "gwr_toolbox/styles"
UNDER_WAY = "gwr_toolbox"
"""The current style while the others are replaced, since QGIS removes neither the current nor the last one."""


@dataclass(frozen=True)
class Style:
    title: str
    column: str
    scale: Scale
    significance: str | None = None
    """The column whose zeros are grayed."""
    lowest_on_top: bool = False
    heading: tuple[str, ...] = ()
    """Lines above the legend's classes; by default its title."""


def apply_styles(run: Run, written: Written, styles: list[Style], audit: Audit) -> None:
    """The first style is the one that the layer opens with."""
    to, staged = written.to, written.staged
    if to.appends:  # the table is the user's, with their own fields and styles
        return
    stand_in = QgsVectorLayer(QgsWkbTypes.displayString(written.shape), "", "memory")
    audit.attach(stand_in)
    if isinstance(staged.styles_go, StagedTable):
        staged.styles_go.styles = {style.title: _style_text(stand_in, written, style) for style in styles}
        staged.styles_go.metadata = _metadata_text(stand_in)
    elif staged.styles_go:
        style = {".qml": _style_text(stand_in, written, styles[0])} if staged.spatial and styles else {}
        add_sidecars(run, staged.styles_go, {**style, ".qmd": _metadata_text(stand_in)})
    if to.is_file and (reports := own_reports(to.store)):  # they describe the layer that is replaced
        run.delivery.parcel(to.label, reports[0], reports)
    dress = partial(_dress, {style.title: _renderer(written, style) for style in styles}, audit)
    run.mapped = run.mapped or staged.uri
    run.finishers.append(partial(show, staged.uri, QgsProcessingUtils.LayerHint.Vector, to.store, dress))


def _dress(renderers: dict[str, QgsRuleBasedRenderer], audit: Audit, layer: QgsVectorLayer) -> None:
    """A layer that showed an earlier result keeps its place in the menu, and the styles that the user added."""
    audit.attach(layer)
    if not layer.isSpatial():
        return
    manager, earlier = layer.styleManager(), layer.customProperty(OWN_STYLES) or []
    chosen, in_project = manager.currentStyle(), layer.project() is not None
    manager.addStyleFromLayer(UNDER_WAY)
    manager.setCurrentStyle(UNDER_WAY)
    for title in [*earlier, *renderers, *(() if in_project else [chosen])]:
        manager.removeStyle(title)
    layer.setCustomProperty(OWN_STYLES, list(renderers))
    for title, renderer in renderers.items():
        layer.setRenderer(renderer.clone())
        manager.addStyleFromLayer(title)
    manager.setCurrentStyle(chosen if chosen in renderers else next(iter(renderers)))
    manager.removeStyle(UNDER_WAY)


def _style_text(stand_in: QgsVectorLayer, written: Written, style: Style) -> str:
    document = QDomDocument()
    stand_in.setRenderer(_renderer(written, style))
    stand_in.exportNamedStyle(document, categories=QgsMapLayer.StyleCategory.Symbology)
    return document.toString()


def _metadata_text(stand_in: QgsVectorLayer) -> str:
    document = QDomDocument()
    stand_in.exportNamedMetadata(document, "")
    return document.toString()


def _renderer(written: Written, style: Style) -> QgsRuleBasedRenderer:
    root = QgsRuleBasedRenderer.Rule(None)
    for line in style.heading or [style.title]:
        root.appendChild(QgsRuleBasedRenderer.Rule(None, filterExp="FALSE", label=line))
    for label, condition, color in _classes(style, written.names):
        root.appendChild(QgsRuleBasedRenderer.Rule(_symbol(written, color), filterExp=condition, label=label))
    renderer = QgsRuleBasedRenderer(root)
    if style.lowest_on_top:
        field = QgsExpression.quotedColumnRef(written.names[style.column])
        renderer.setOrderBy(QgsFeatureRequest.OrderBy([QgsFeatureRequest.OrderByClause(field, False)]))
        renderer.setOrderByEnabled(True)
    return renderer


def _classes(style: Style, names: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    field, breaks = QgsExpression.quotedColumnRef(names[style.column]), style.scale.breaks
    sign = style.significance and QgsExpression.quotedColumnRef(names[style.significance])
    for index, (label, color) in reversed(list(enumerate(zip(style.scale.labels(), style.scale.colors, strict=True)))):
        conditions = [f"{field} >= {breaks[index - 1]:.10g}"] if index and breaks else []
        conditions += [f"{field} < {breaks[index]:.10g}"] if index < len(breaks) else []
        if style.scale.names:
            conditions = [f"{field} = {QgsExpression.quotedString((style.scale.keys or style.scale.names)[index])}"]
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
