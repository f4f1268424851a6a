"""Files beside an output that the user did not name: its style, its metadata and its default report.

QGIS finds a style by the file's stem alone, so `a.shp` and `a.csv` share `a.qml`.
"""

import re
from itertools import count
from pathlib import Path

from qgis.core import QgsRasterFileWriter, QgsVectorFileWriter

from ...core.support.messages import Message
from ..run import Run
from ..stores import Store
from .delivery.files import Parcel
from .delivery.signatures import is_signed, signed
from .names import file_stems

SIDECARS = (".qml", ".qmd")


def add_sidecars(run: Run, parcel: Parcel, texts: dict[str, str]) -> None:
    """`texts` are by suffix. They take the place of those of an earlier run, and of nothing else."""
    ours, kept = own_sidecars(parcel.path), []
    parcel.stale += ours
    for suffix, text in texts.items():
        path = parcel.path.with_suffix(suffix)
        if path in ours or not (path.exists() or _has_namesake(run, parcel.path)):
            with run.delivery.staging():
                (parcel.folder / path.name).write_bytes(signed(text.encode(), parcel.path.name))
        else:
            kept.append(path.name)
    if kept:
        run.inform(
            Message(
                "Not written, since {files:that name belongs|those names belong} to your own files or to another "
                "layer: {files}. For {output} to open with its style later, give it a name of its own.",
                files=kept,
                output=parcel.path.name,
            )
        )


def own_sidecars(path: Path) -> list[Path]:
    return [each for suffix in SIDECARS if is_signed(each := path.with_suffix(suffix), path.name)]


def _has_namesake(run: Run, path: Path) -> bool:
    """Whether another layer would take a new style as its own."""
    known = {*QgsVectorFileWriter.supportedFormatExtensions(), *QgsRasterFileWriter.supportedFormatExtensions()}
    formats = [path.with_suffix(f".{each}") for each in (*known, "vrt", "asc", "txt", "tsv", "xls") if each.isalnum()]
    layers = [store.path for _, store in run.inputs.origins if store.path]
    layers += [each.path for each in run.destinations.values() if each.provider == "ogr"]
    layers += [each for each in formats if each.exists()]
    own = [each.resolve() for each in Store(path).files]
    return own[0].with_suffix("") in {each.resolve().with_suffix("") for each in layers if each.resolve() not in own}


def report_owner(layer: Store) -> str:
    return f"{layer.path.name}|{layer.table.casefold()}"


def own_reports(layer: Store) -> list[Path]:
    """The default reports of earlier runs that wrote this layer."""
    pattern = re.compile(rf"{re.escape(_report_stem(layer))}(_\d+)?\.html")
    alike = sorted(path for path in layer.path.parent.glob("*_report*.html") if pattern.fullmatch(path.name))
    return [path for path in alike if is_signed(path, report_owner(layer))]


def default_report(layer: Store) -> Path:
    stem = _report_stem(layer)
    paths = (layer.path.with_name(f"{stem}_{number}.html" if number > 1 else f"{stem}.html") for number in count(1))
    return next(iter(own_reports(layer)), None) or next(path for path in paths if not path.exists())


def _report_stem(layer: Store) -> str:
    named = layer.table and layer.table != layer.path.stem
    return f"{file_stems([layer.table])[0] if named else layer.path.stem}_report"
