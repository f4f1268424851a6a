"""A report's tables as CSV and LaTeX files in a folder."""

import csv
import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from ...core.workflows.columns import as_text
from ..run import Run
from .destinations import Destination

Cells = list[list[str]]
"""The header first."""
MANIFEST = ".gwr-tables-{tool}"
"""The hash and name of each file that a tool last wrote, since a CSV file has no place for a signature."""
NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?")
FIGURES = re.compile(r"-\d[-\d.,e*()%<> ]*")
LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "–": "--",
    "−": "$-$",
    "²": "$^2$",
    "α": r"$\alpha$",
    "ρ": r"$\rho$",
    "φ": r"$\varphi$",
    "\n": " ",
}


def write_tables(run: Run, to: Destination, tables: dict[str, Cells]) -> None:
    """They replace those of the same tool. Any other file stays, as does an edited one, and ours gets a number."""
    manifest = to.path / MANIFEST.format(tool=run.tool.name())
    ours = list(_own_files(manifest))
    parcel, lines = run.delivery.parcel(to.label, manifest, ours), []
    with run.delivery.staging():
        for name, cells in tables.items():
            stems = (f"{name}_{number}" if number > 1 else name for number in count(1))
            pairs = ((to.path / f"{stem}.csv", to.path / f"{stem}.tex") for stem in stems)
            paths = next(pair for pair in pairs if all(path in ours or not path.exists() for path in pair))
            for path, content in zip(paths, (_csv(cells), _latex(cells)), strict=True):
                (parcel.folder / path.name).write_bytes(content)
                lines.append(f"{hashlib.sha256(content).hexdigest()} {path.name}\n")
        parcel.file.write_text("".join(lines), encoding="utf-8")
    run.results[to.name] = str(to.path)


def _own_files(manifest: Path) -> Iterator[Path]:
    with suppress(FileNotFoundError):
        for line in manifest.read_text(encoding="utf-8", errors="replace").splitlines():
            digest, _, name = line.partition(" ")
            if (path := manifest.parent / Path(name).name).is_file() and hashlib.sha256(
                path.read_bytes()
            ).hexdigest() == digest:
                yield path


def _csv(cells: Cells) -> bytes:
    """With the mark that Excel needs to read UTF-8. Names stay text, even those that look like numbers or formulas."""

    def written(cell: str, is_name: bool) -> str:
        if not is_name and NUMBER.fullmatch(cell):
            return cell.replace(",", "")
        return cell.replace("-", "−") if not is_name and FIGURES.fullmatch(cell) else as_text(cell)

    text = io.StringIO()
    rows = ([written(cell, not (row and column)) for column, cell in enumerate(line)] for row, line in enumerate(cells))
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _latex(cells: Cells) -> bytes:
    """A tabular that needs no package."""

    def escaped(cell: str) -> str:
        return re.sub(r"(?<![\w-])-(?=\d)", "$-$", "".join(LATEX.get(letter, letter) for letter in cell))

    # The braces keep a name's [ or * from joining the line break before it.
    header, *body = (" & ".join([f"{{{escaped(row[0])}}}", *map(escaped, row[1:])]) + r" \\" for row in cells)
    start = rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}"
    return "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""]).encode()
