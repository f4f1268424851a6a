"""A report's charts as a print layout in the project."""

import base64

from qgis.core import (
    Qgis,
    QgsLayoutItemPage,
    QgsLayoutItemPicture,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsPrintLayout,
    QgsProject,
)

from .charts.figures import Picture

PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 210.0, 297.0, 12.0
KEY = "gwr_toolbox/source"


def add_layout(title: str, key: str, pictures: list[Picture], project: QgsProject) -> None:
    """`key` identifies the run, so that repeating it does not fill the project with copies."""
    if not pictures:
        return
    manager = project.layoutManager()
    if any(layout.customProperty(KEY) == key for layout in manager.printLayouts()):
        return
    layout, name, copies = QgsPrintLayout(project), title, 1
    while manager.layoutByName(name):
        copies += 1
        name = f"{title} ({copies})"
    layout.setName(name)
    layout.setCustomProperty(KEY, key)
    pages, top = layout.pageCollection(), PAGE_HEIGHT
    for picture in pictures:
        width = min(PAGE_WIDTH - 2 * MARGIN, (PAGE_HEIGHT - 2 * MARGIN) / picture.aspect)
        if top + width * picture.aspect > PAGE_HEIGHT - MARGIN:
            page = QgsLayoutItemPage(layout)
            page.setPageSize(QgsLayoutSize(PAGE_WIDTH, PAGE_HEIGHT))
            pages.addPage(page)
            top = MARGIN
        item = QgsLayoutItemPicture(layout)
        item.setId(picture.title)
        item.setPicturePath("base64:" + base64.b64encode(picture.png).decode(), Qgis.PictureFormat.Raster)
        layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(width, width * picture.aspect))
        item.attemptMove(QgsLayoutPoint(MARGIN, top), page=pages.pageCount() - 1)
        top += width * picture.aspect + 6
    manager.addLayout(layout)
