"""A report as a print layout: real maps of the result layer, each with its legend, and then the charts."""

import base64
import hashlib
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from qgis.core import (
    Qgis,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemPicture,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsReadWriteContext,
    QgsTextFormat,
)
from qgis.PyQt.QtXml import QDomDocument, QDomElement

from .charts.figures import Picture

PAGE_WIDTH, PAGE_HEIGHT, MARGIN, GAP = 210.0, 297.0, 12.0, 5.0
MAP_WIDTH, MAP_HEIGHT, TITLE_HEIGHT = 122.0, 78.0, 7.0
LEGEND_LETTERS = 38
SOURCE, UNTOUCHED = "gwr_toolbox/source", "gwr_toolbox/untouched"
DECIMAL = re.compile(r"\d+\.\d+")
OF_THE_LAYER = ("LayerStyles", "crs", "map", "source")
"""Tags and attributes that change when the project is saved and opened."""
LAYER_NAME = "layer-tree-layer", "name"
"""A rerun renames the layer after its new model."""
LEGEND_PARTS = getattr(Qgis, "LegendComponent", None) or QgsLegendStyle.Style  # moved in QGIS 3.42


@dataclass(frozen=True)
class Panel:
    title: str
    unit: str
    style: str


@dataclass(frozen=True)
class Pages:
    title: str
    source: str
    """What is modeled. A run replaces the layout of an earlier one of the same, unless the user has changed that."""
    pictures: list[Picture]
    maps: list[Panel]

    def add_to(self, project: QgsProject, layer: QgsMapLayer | None = None) -> None:
        """Without the result's layer, its maps are pictures too."""
        maps = [each for each in self.maps if layer and each.style in layer.styleManager().styles()]
        if not (pictures := [each for each in self.pictures if not (maps and each.is_maps)]) and not maps:
            return
        manager = project.layoutManager()
        for old in manager.printLayouts():
            if old.customProperty(SOURCE) == self.source and old.customProperty(UNTOUCHED) == _fingerprint(old):
                manager.removeLayout(old)
        layout, name, copies = QgsPrintLayout(project), self.title, 1
        while manager.layoutByName(name):
            copies += 1
            name = f"{self.title} ({copies})"
        layout.setName(name)
        column = _Column(layout)
        for panel in maps:
            column.add_map(panel, cast(QgsMapLayer, layer))
        for picture in pictures:
            column.add_picture(picture)
        layout.setCustomProperty(SOURCE, self.source)
        layout.setCustomProperty(UNTOUCHED, _fingerprint(layout))
        manager.addLayout(layout)


class _Column:
    """Places items down the pages."""

    def __init__(self, layout: QgsPrintLayout) -> None:
        self.layout, self.top = layout, PAGE_HEIGHT

    def add_picture(self, picture: Picture) -> None:
        width = min(PAGE_WIDTH - 2 * MARGIN, (PAGE_HEIGHT - 2 * MARGIN) / picture.aspect)
        item, top = QgsLayoutItemPicture(self.layout), self._room(width * picture.aspect)
        kind = Qgis.PictureFormat.SVG if picture.svg else Qgis.PictureFormat.Raster
        item.setPicturePath("base64:" + base64.b64encode(picture.svg or picture.png).decode(), kind)
        self._place(item, picture.title, MARGIN, top, width, width * picture.aspect)

    def add_map(self, panel: Panel, layer: QgsMapLayer) -> None:
        title = panel.title
        top, label = self._room(TITLE_HEIGHT + MAP_HEIGHT), QgsLayoutItemLabel(self.layout)
        label.setText(_plain(title))
        label.setTextFormat(_text(10, bold=True))
        self._place(label, title, MARGIN, top, PAGE_WIDTH - 2 * MARGIN, TITLE_HEIGHT)

        item, extent = QgsLayoutItemMap(self.layout), layer.extent()
        self._place(item, title, MARGIN, top + TITLE_HEIGHT, MAP_WIDTH, MAP_HEIGHT)
        item.setCrs(layer.crs())
        item.setLayers([layer])
        item.setKeepLayerSet(True)
        item.setKeepLayerStyles(True)
        item.zoomToExtent(extent.buffered(0.02 * max(extent.width(), extent.height())))

        legend = QgsLayoutItemLegend(self.layout)
        legend.setLinkedMap(item)
        legend.setAutoUpdateModel(False)
        (root := legend.model().rootGroup()).clear()
        QgsLegendRenderer.setNodeLegendStyle(root.addLayer(layer), LEGEND_PARTS.Hidden)
        legend.rstyle(LEGEND_PARTS.SymbolLabel).setTextFormat(_text(7))
        legend.rstyle(LEGEND_PARTS.Symbol).setMargin(QgsLegendStyle.Side.Top, 1.0)
        legend.setTitle(_plain(textwrap.fill(panel.unit, LEGEND_LETTERS)))
        legend.rstyle(LEGEND_PARTS.Title).setTextFormat(_text(8))
        legend.setLegendFilterByMapEnabled(True)  # or in a reopened project it would show the layer's current style
        legend.setSymbolWidth(5)
        legend.setSymbolHeight(3)
        left = MARGIN + MAP_WIDTH + 1
        self._place(legend, title, left, top + TITLE_HEIGHT, PAGE_WIDTH - MARGIN - left, MAP_HEIGHT)
        legend.setResizeToContents(False)
        # Last, since a legend follows only the changes that it hears of.
        item.setLayerStyleOverrides({layer.id(): layer.styleManager().style(panel.style).xmlData()})

    def _room(self, height: float) -> float:
        if self.top + height > PAGE_HEIGHT - MARGIN:
            page = QgsLayoutItemPage(self.layout)
            page.setPageSize(QgsLayoutSize(PAGE_WIDTH, PAGE_HEIGHT))
            self.layout.pageCollection().addPage(page)
            self.top = MARGIN
        top, self.top = self.top, self.top + height + GAP
        return top

    def _place(self, item: QgsLayoutItem, name: str, left: float, top: float, width: float, height: float) -> None:
        item.setId(name)
        self.layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(width, height))
        item.attemptMove(QgsLayoutPoint(left, top), page=self.layout.pageCollection().pageCount() - 1)


def _plain(text: str) -> str:
    """A field's name must not become an expression."""
    return text.replace("[%", "[\u200b%")


def _text(points: float, *, bold: bool = False) -> QgsTextFormat:
    text = QgsTextFormat()
    text.setSize(points)
    text.setForcedBold(bold)
    return text


def _fingerprint(layout: QgsPrintLayout) -> str:
    """Of its name and of its items as they would be saved, but for what QGIS itself changes."""
    document, facts = QDomDocument(), []
    for item in layout.items():
        if isinstance(item, QgsLayoutItem):
            item.writeXml(holder := document.createElement("item"), document, QgsReadWriteContext())
            facts.append(sorted(_attributes(holder)))
    return hashlib.sha256(repr((layout.name(), sorted(facts))).encode()).hexdigest()


def _attributes(element: QDomElement) -> Iterator[tuple[str, str, str]]:
    """Numbers are rounded, as they are in a saved project."""
    found = element.attributes()
    for each in (found.item(index).toAttr() for index in range(found.count())):
        if each.name() not in OF_THE_LAYER and (element.tagName(), each.name()) != LAYER_NAME:
            yield (
                element.tagName(),
                each.name(),
                DECIMAL.sub(lambda number: f"{float(number[0]):.9g}", each.value()[:500]),
            )
    child = element.firstChildElement()
    while not child.isNull():
        if child.tagName() not in OF_THE_LAYER:
            yield from _attributes(child)
        child = child.nextSiblingElement()
