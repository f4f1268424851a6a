"""A window, drawn on the map canvas."""

from itertools import pairwise

import numpy as np
from qgis.core import Qgis, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor

from ...algorithms.inputs.locations import Locator
from ...core.support.arrays import Indices
from ...core.workflows.explanation import Explanation

MOST_DOTS = 2000
WEIGHTS, SIZES = (0.01, 0.25, 0.5, 0.75, np.inf), (4, 6, 8, 10)
DOT, RING = QColor(255, 214, 0, 210), QColor(0, 0, 0)
"""No result's style has these."""


class Overlay:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self.canvas = canvas
        self.bands: list[QgsRubberBand] = []

    def draw(self, found: Explanation, locator: Locator) -> None:
        """A dot for each row by its weight, a ring on those that sway it most, and a cross on the place."""
        self.clear()
        icons, window = QgsRubberBand.IconType, found.window

        def add(rows: Indices, icon: QgsRubberBand.IconType, size: int, fill: QColor, width: int) -> None:
            self.bands.append(band := QgsRubberBand(self.canvas, Qgis.GeometryType.Point))
            band.setIcon(icon)
            band.setIconSize(size)
            band.setFillColor(fill)
            band.setStrokeColor(RING if width > 1 else QColor(70, 70, 70, 150))
            band.setWidth(width)
            points = [QgsPointXY(*xy) for xy in locator.positions(found.fit.frame.sample.coords[rows]).tolist()]
            band.setToGeometry(QgsGeometry.fromMultiPointXY(points), locator.base)

        rows = np.flatnonzero(window >= WEIGHTS[0])
        rows = rows[:: len(rows) // MOST_DOTS + 1]
        for (low, high), size in zip(pairwise(WEIGHTS), SIZES, strict=True):
            add(rows[(low <= window[rows]) & (window[rows] < high)], icons.ICON_CIRCLE, size, DOT, 1)
        add(found.swaying, icons.ICON_CIRCLE, 16, QColor(0, 0, 0, 0), 2)
        add(np.array([found.row]), icons.ICON_X, 14, RING, 3)

    def clear(self) -> None:
        for band in () if sip.isdeleted(self.canvas) else self.bands:
            self.canvas.scene().removeItem(band)
        self.bands.clear()
