"""A report: built once, then shown in the log, saved as a page and added as a layout."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape
from pathlib import Path
from string import Template

from matplotlib.figure import Figure
from qgis.core import QgsApplication, QgsProcessing

from ....core.support.messages import Message
from ....core.support.task import Task
from ....core.support.version import version
from ...about import RESOURCES
from ...parameters import outputs
from ...run import Run
from ...text import say, tr
from ..audit import Audit
from ..charts.figures import picture
from ..delivery.signatures import signed
from ..display import in_project
from ..layout import add_layout
from ..sidecars import default_report, report_owner
from ..tables import Cells, write_tables

Row = Sequence[Message | str]


class Report:
    """Every method takes plain text, and escapes it."""

    def __init__(self, run: Run, subject: str) -> None:
        self.run, self.title = run, f"{run.tool.displayName()}: {subject}"
        self._tables: dict[str, Cells] = {}
        self._parts: list[str | tuple[str, Callable[[], Figure], str]] = []

    def opening(self, sentences: Iterable[Message]) -> None:
        """What was found, then the run's warnings."""
        self.heading(tr("What was found"))
        for sentence in map(say, sentences):
            self.run.feedback.pushInfo(sentence)
            self._parts.append(f"<p>{escape(sentence)}</p>")
        if self.run.warnings:
            self.heading(tr("What to distrust"))
            self._parts.append(f'<ul class="warnings">{_cells("li", self.run.warnings)}</ul>')

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def note(self, text: str) -> None:
        self._parts.append(f'<p class="note">{escape(text)}</p>')

    def table(self, name: str, header: Row, rows: Sequence[Row], *, explained: bool = False, log: bool = True) -> None:
        """`name` is that of its files. If `explained`, the last column is prose, which they and the log leave out."""
        self._tables[name] = [[say(cell) for cell in row[: len(header) - explained]] for row in (header, *rows)]
        kind = "explained" if explained else "numbers"
        self._parts.append(f'<table class="{kind}"><thead><tr>{_cells("th", header)}</tr></thead>{_body(rows)}</table>')
        for row in rows if log else ():
            titled = zip(header[1 : len(header) - explained], row[1:], strict=False)
            cells = [(say(title), say(cell)) for title, cell in titled if cell]
            text = ", ".join(f"{title} {cell}" if len(header) - explained > 2 else cell for title, cell in cells)
            self.run.feedback.pushInfo(f"  {say(row[0])}: {text}")

    def chart(self, title: str, draw: Callable[[], Figure], caption: str = "") -> None:
        """It is drawn only if the report is saved."""
        self._parts.append((title, draw, caption))

    def _add_record(self, audit: Audit) -> None:
        self.heading(tr("Audit record"))
        self.note(
            tr(
                "The same data and settings always give the same hash. The layer and any saved "
                "model carry this record too."
            )
        )
        rows = [
            (key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            for key, value in audit.record.items()
        ]
        self._parts.append(f'<table class="record">{_body(rows)}</table>')

    def save(self, audit: Audit, task: Task) -> None:
        self._add_record(audit)
        run, (path, owner) = self.run, self._place()
        if folder := run.destination(outputs.TABLES):
            write_tables(run, folder, self._tables)
        if not path:
            return
        html, pictures = [], []
        for index, part in enumerate(self._parts):
            task.report(index / len(self._parts))
            if isinstance(part, str):
                html.append(part)
                continue
            title, draw, caption = part
            pictures.append(picture(title, draw()))
            data = base64.b64encode(pictures[-1].png).decode()
            image = f'<img alt="{escape(title)}" src="data:image/png;base64,{data}">'
            html.append(f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>")
        template = Template((RESOURCES / "report.html").read_text(encoding="utf-8"))
        page = template.substitute(
            language=escape(tr("en")), title=escape(self.title), body="\n".join(html), version=escape(version())
        )
        with run.delivery.staging():
            content = signed(page.encode(), owner) if owner else page.encode()
            run.delivery.parcel(run.label(outputs.REPORT), path).file.write_bytes(content)
        run.results["REPORT"] = str(path)
        if run[outputs.LAYOUT]:
            add = partial(add_layout, self.title, hashlib.sha256(page.encode()).hexdigest(), pictures)
            run.finishers.append(partial(in_project, work=add))

    def _place(self) -> tuple[Path | None, str]:
        """The file, and the layer that owns it if the user did not name it."""
        run = self.run
        # The dialog leaves out an output that was skipped. Elsewhere, leaving it out asks for the default.
        if outputs.REPORT.name not in run.parameters and QgsApplication.platform() != "desktop":
            if (layer := run.destination(outputs.OUTPUT)) and layer.is_file:
                return default_report(layer.store), report_owner(layer.store)
            run.parameters[outputs.REPORT.name] = QgsProcessing.TEMPORARY_OUTPUT
        to = run.destination(outputs.REPORT)
        return to.path if to else None, ""


def _body(rows: Sequence[Row]) -> str:
    return "<tbody>" + "".join(f"<tr>{_cells('td', row)}</tr>" for row in rows) + "</tbody>"


def _cells(tag: str, texts: Iterable[Message | str]) -> str:
    return "".join(f"<{tag}>{escape(say(text))}</{tag}>" for text in texts)
