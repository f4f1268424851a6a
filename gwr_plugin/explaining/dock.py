"""The dock that shows an explanation."""

from html import escape

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QImage, QTextDocument
from qgis.PyQt.QtWidgets import QTextBrowser, QWidget

from ...algorithms.outputs.charts.figures import rendered
from ...algorithms.outputs.charts.relationships import relationship_panels
from ...algorithms.outputs.reports.place import parts_note, relationships_caption, sway_note
from ...algorithms.outputs.reports.shared import term_labels
from ...algorithms.text import say, tr
from ...core.support.messages import Message
from ...core.workflows.analysis.base import Table
from ...core.workflows.explanation import Explanation

WIDTH, DPI, MOST_CHARTS = 4.2, 96, 6
CHART = QUrl("gwr:chart")


class Dock(QgsDockWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(tr("Explain a place"), parent)
        self.setObjectName("GwrExplainPlace")
        self.page = QTextBrowser(self)
        self.page.setMinimumWidth(round(WIDTH * DPI) + 48)
        self.setWidget(self.page)

    def tell(self, text: str) -> None:
        self.page.setPlainText(text)
        self.setUserVisible(True)

    def present(self, found: Explanation, notes: list[Message]) -> None:
        parts = [f"<p>{escape(' '.join(map(say, [*notes, *found.findings()])))}</p>"]
        scrolled, document = self.page.verticalScrollBar().value(), QTextDocument(self.page)
        if found.relationships:
            figure, ratio = (
                relationship_panels(found, term_labels(found.fit), WIDTH, 2, MOST_CHARTS),
                self.devicePixelRatioF(),
            )
            image = QImage.fromData(rendered(figure, "png", DPI * ratio))
            image.setDevicePixelRatio(ratio)
            document.addResource(QTextDocument.ResourceType.ImageResource, CHART, image)
            parts += [f'<p><img src="{CHART.toString()}"></p>', _note(relationships_caption())]
        parts += [_table(tr("Here and overall"), found.table())]
        parts += [_table(tr("The prediction, by term"), found.parts_table()), _note(parts_note())]
        if len(found.swaying):
            parts += [_table(tr("The features that sway it most"), found.sway_table()), _note(sway_note())]
        document.setHtml("".join(parts))
        earlier = self.page.document()
        is_ours = earlier.parent() is self.page
        self.page.setDocument(document)
        if is_ours:
            earlier.deleteLater()
        self.page.verticalScrollBar().setValue(scrolled)
        self.setUserVisible(True)


def _table(title: str, table: Table) -> str:
    def line(tag: str, cells: list[str]) -> str:
        aligned = (f'<{tag} align="{"right" if j else "left"}">{escape(cell)}</{tag}>' for j, cell in enumerate(cells))
        return f"<tr>{''.join(aligned)}</tr>"

    header, *rows = (list(map(say, row)) for row in (table[0], *table[1]))
    body = line("th", header) + "".join(line("td", row) for row in rows)
    return f'<h4>{escape(title)}</h4><table width="100%" cellpadding="2">{body}</table>'


def _note(text: str) -> str:
    return f"<p><small>{escape(text)}</small></p>"
