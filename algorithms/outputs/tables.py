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
MANIFEST = ".gwr-tables"
"""The hash and name of each file that the last run wrote, since a CSV file has no place for a signature."""
NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?")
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
    """They replace an earlier run's. A file that is the user's, or was edited, stays, and ours gets a number."""
    ours = list(_own_files(to.path))
    parcel, lines = run.delivery.parcel(to.label, to.path / MANIFEST, ours), []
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


def _own_files(folder: Path) -> Iterator[Path]:
    with suppress(FileNotFoundError):
        for line in (folder / MANIFEST).read_text(encoding="utf-8", errors="replace").splitlines():
            digest, _, name = line.partition(" ")
            if (path := folder / Path(name).name).is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest:
                yield path


def _csv(cells: Cells) -> bytes:
    """With the mark that Excel needs to read UTF-8. Names stay text, even those that look like numbers or formulas."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            cell.replace(",", "") if row and column and NUMBER.fullmatch(cell) else as_text(cell)
            for column, cell in enumerate(line)
        ]
        for row, line in enumerate(cells)
    )
    return text.getvalue().encode("utf-8-sig")


def _latex(cells: Cells) -> bytes:
    """A tabular that needs no package."""

    def escaped(cell: str) -> str:
        return re.sub(r"(?<![\w-])-(?=\d)", "$-$", "".join(LATEX.get(letter, letter) for letter in cell))

    # The braces keep a name's [ or * from joining the line break before it.
    header, *body = (" & ".join([f"{{{escaped(row[0])}}}", *map(escaped, row[1:])]) + r" \\" for row in cells)
    start = rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}"
    return "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""]).encode()
