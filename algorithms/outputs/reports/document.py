"""A report: built once, then shown in the log, saved as a page and added as a layout."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from html import escape
from pathlib import Path
from string import Template

from matplotlib.figure import Figure
from qgis.core import QgsApplication, QgsProcessing, QgsProcessingUtils

from ....core.support.messages import Message
from ....core.support.task import Task
from ....core.support.version import version
from ...about import REPORT_TITLES, RESOURCES
from ...inputs.study import MappedStudy
from ...parameters import outputs
from ...run import Run
from ...text import say, tr
from ..audit import Audit
from ..charts.figures import picture, rendered
from ..charts.maps import MAX_MAPS, Map, small_maps
from ..charts.shapes import Shapes
from ..delivery.signatures import signed
from ..layout import Pages, Panel
from ..names import file_stems
from ..sidecars import default_report, report_owner
from ..tables import Cells, write_tables

Row = Sequence[Message | str]
NONE = "–"
FIGURE_WIDTH, FIGURE_DPI = 180 / 25.4, 300


@dataclass(frozen=True)
class _Chart:
    title: str
    draw: Callable[[], Figure]
    caption: str
    is_maps: bool = False


class Report:
    """Every method takes plain text, and escapes it."""

    def __init__(self, run: Run, subject: str) -> None:
        self.run, self.title = run, f"{run.tool.displayName()}: {subject}"
        self._tables: dict[str, Cells] = {}
        self._parts: list[str | _Chart] = []
        self._maps: tuple[Callable[[], Shapes], list[Map]] | None = None
        inputs = [hashlib.sha256(source.uri.encode()).hexdigest() for source in run.inputs.sources.values()][:1]
        self._source = json.dumps([run.tool.name(), *inputs, subject.partition(" ~ ")[0]])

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
        rows = [[cell or NONE for cell in row] for row in rows]
        self._tables[name] = [[say(cell) for cell in row[: len(header) - explained]] for row in (header, *rows)]
        kind = "explained" if explained else "numbers"
        table = f'<table class="{kind}"><thead><tr>{_cells("th", header)}</tr></thead>{_body(rows)}</table>'
        self._parts.append(f'<div class="wide">{table}</div>')
        for row in rows if log else ():
            titled = zip(header[1 : len(header) - explained], row[1:], strict=False)
            cells = [(say(title), say(cell)) for title, cell in titled if cell != NONE]
            text = ", ".join(f"{title} {cell}" if len(header) - explained > 2 else cell for title, cell in cells)
            self.run.feedback.pushInfo(f"  {say(row[0])}: {text}")

    def chart(self, title: str, draw: Callable[[], Figure], caption: str = "") -> None:
        """It is drawn only if the report is saved."""
        self._parts.append(_Chart(title, draw, caption))

    def maps(self, title: str, study: MappedStudy, maps: list[Map], caption: str) -> None:
        """The main ones, which also make the figure and the layout's maps."""
        shapes = cache(partial(Shapes.of, study, self.run.task.local()))
        self._maps = shapes, maps
        self._parts.append(_Chart(title, lambda: small_maps(shapes(), maps[:MAX_MAPS]), caption, is_maps=True))

    def methods(self, paragraph: str, references: list[str]) -> None:
        self.heading(tr("Methods, for a paper"))
        self._parts.append(f'<p>{escape(paragraph)}</p><ul class="references">{_cells("li", references)}</ul>')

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
        if (to := run.destination(outputs.FIGURE)) and self._maps:
            figure = small_maps(self._maps[0](), self._maps[1], FIGURE_WIDTH, top=0.04)
            with run.delivery.staging():
                run.delivery.parcel(to.label, to.path).file.write_bytes(
                    rendered(figure, to.path.suffix[1:].lower(), FIGURE_DPI)
                )
            run.results[to.name] = to.uri
        if not path:
            return
        html, pictures, has_layout = (
            [],
            [],
            run[outputs.LAYOUT] and outputs.LAYOUT.name in run.declared and run.context.project() is not None,
        )
        for index, part in enumerate(self._parts):
            task.report(index / len(self._parts))
            if isinstance(part, str):
                html.append(part)
                continue
            pictures.append(
                picture(part.title, part.draw(), vector=has_layout and not part.is_maps, is_maps=part.is_maps)
            )
            data = base64.b64encode(pictures[-1].png).decode()
            image = f'<img alt="{escape(part.title)}" src="data:image/png;base64,{data}">'
            html.append(f"<figure>{image}<figcaption>{escape(part.caption)}</figcaption></figure>")
        template = Template((RESOURCES / "report.html").read_text(encoding="utf-8"))
        page = template.substitute(
            language=escape(tr("en")), title=escape(self.title), body="\n".join(html), version=escape(version())
        )
        with run.delivery.staging():
            content = signed(page.encode(), owner) if owner else page.encode()
            run.delivery.parcel(run.label(outputs.REPORT), path).file.write_bytes(content)
        run.results["REPORT"] = str(path)
        REPORT_TITLES[str(path)] = self.title
        if has_layout:
            maps = [Panel(each.title, each.unit, each.style) for each in (self._maps[1] if self._maps else ())]
            run.after_loading.append(Pages(self.title, self._source, pictures, maps).add_to)

    def _place(self) -> tuple[Path | None, str]:
        """The file, and the layer that owns it if the user did not name it."""
        run = self.run
        # The dialog leaves out an output that was skipped. Elsewhere, leaving it out asks for the default.
        if outputs.REPORT.name not in run.parameters and QgsApplication.platform() != "desktop":
            if (layer := run.destination(outputs.OUTPUT)) and layer.is_file:
                return default_report(layer.store), report_owner(layer.store)
            run.parameters[outputs.REPORT.name] = QgsProcessing.TEMPORARY_OUTPUT
        to = run.destination(outputs.REPORT)
        if to and to.path.name == "REPORT.html" and Path(QgsProcessingUtils.tempFolder(run.context)) in to.path.parents:
            return to.path.with_name(f"{file_stems([self.title])[0]}.html"), ""
        return to.path if to else None, ""


def _body(rows: Sequence[Row]) -> str:
    return "<tbody>" + "".join(f"<tr>{_cells('td', row)}</tr>" for row in rows) + "</tbody>"


def _cells(tag: str, texts: Iterable[Message | str]) -> str:
    return "".join(f"<{tag}>{escape(say(text))}</{tag}>" for text in texts)
