"""Checks, before the slow work, that every output can be written and harms nothing."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from osgeo import gdal
from qgis.core import Qgis

from ...core.support.messages import Message, refuse
from ..gdal_errors import GdalError, gdal_errors, rows_of
from ..parameters.outputs import FIGURE, FIGURE_KINDS
from ..run import Run
from ..stores import WORKBOOKS, Store, names_table
from .delivery.files import try_adding, try_replacing
from .delivery.servers import Server
from .delivery.sinks import layer_names
from .delivery.sql import sql
from .delivery.sqlite import CATALOGS, has_table, is_container
from .destinations import Destination

REWRITTEN_WHOLE = (*WORKBOOKS, ".kml", ".kmz", ".gml", ".zip")
"""Formats that can hold several layers, of which GDAL cannot replace one and leave the others as they are."""


def check_destinations(run: Run) -> None:
    refuse(_problems(run))


def _problems(run: Run) -> Iterator[Message]:
    outputs = []
    for definition in run.tool.destinationParameterDefinitions():
        if to := run.destination(run.declared[definition.name()]):
            outputs += [(to, definition.type() == "folderDestination")] if not to.in_memory else []
        elif not definition.flags() & Qgis.ProcessingParameterFlag.Optional:
            yield Message("{problem}", problem=run.tool.invalidSinkError({}, definition.name()))
    if (figure := run.destination(FIGURE)) and figure.path.suffix[1:].lower() not in FIGURE_KINDS:
        yield Message("The name of {output} must end in .pdf, .svg or .png.", output=figure.label)
    for index, (to, is_folder) in enumerate(outputs):
        others = [other for other, _ in outputs if other is not to]
        try:
            harms = list(_harms(run, to, others[:index]))
            yield from harms or _obstacles(to, others, is_folder=is_folder)
        except OSError as error:
            yield unwritable(to, error)


def unwritable(to: Destination, error: OSError) -> Message:
    return Message(
        "{output} cannot be written to {path} ({reason}). Choose a folder that exists and that you may write to. If "
        "the file is in use, remove its layer from the project and close it in other programs.",
        output=to.label,
        path=error.filename2 or str(to.store),
        reason=error.strerror or error,
    )


def _harms(run: Run, to: Destination, earlier: list[Destination]) -> Iterator[Message]:
    # A plain path to the input's own file is more likely a slip than a wish for one more layer in it.
    claimed = to.store if to.names_table else replace(to.store, table="")
    near = [(name, origin) for name, origin in run.inputs.origins if claimed.beside(origin)]
    views = _views(to) if near and claimed.table else {}
    hit = [
        (run.label(run.declared[name]), origin) for name, origin in near if claimed.overlaps(_through(views, origin))
    ]
    hit += [(other.label, other.store) for other in earlier if to.store.overlaps(other.store)]
    for label, store in dict(reversed(hit)).items():
        yield Message(
            "{output} would overwrite {other}, which is {path}. Choose another file or table.",
            output=to.label,
            other=label,
            path=str(store),
        )
    for name, store in run.inputs.edited if not hit else ():
        if to.store.overlaps(store):
            yield Message(
                "{output} would replace the layer {layer}, which has unsaved edits. Save or discard them, or choose "
                "another place.",
                output=to.label,
                layer=name,
            )


def _views(to: Destination) -> dict[str, str]:
    """Each view's query."""
    rows: list = []
    if to.provider == "postgres":
        rows = Server(to.provider, to.uri).execute(
            "SELECT viewname, definition FROM pg_views WHERE schemaname NOT IN ('pg_catalog', 'information_schema') "
            "UNION SELECT matviewname, definition FROM pg_matviews"
        )
    elif to.in_sqlite:
        with gdal_errors():
            dataset = gdal.OpenEx(str(to.store.path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
            rows = rows_of(dataset, "SELECT name, sql FROM sqlite_master WHERE type = 'view'")
    return {name: query or "" for name, query in rows}


def _through(views: dict[str, str], origin: Store) -> Store:
    """With the queries of the views that it reads, and of those that they read."""
    for name, query in views.items():
        if name.casefold() == origin.table.casefold() or names_table(origin.query, name):
            rest = {other: text for other, text in views.items() if other != name}
            return _through(rest, replace(origin, query=f"{origin.query} {query}"))
    return origin


def _obstacles(to: Destination, others: list[Destination], *, is_folder: bool) -> Iterator[Message]:
    store, path = to.store, to.store.path
    if path is None:
        server = Server(to.provider, to.uri)
        if not server.is_postgres and not to.appends and server.has(store.table):
            yield Message(
                "{output} names the table {table}, which exists and cannot be replaced safely in this kind of "
                "database. Drop it first, or choose a new name.",
                output=to.label,
                table=store.table,
            )
    elif is_folder:
        try_adding(next(each for each in (path, *path.absolute().parents) if each.exists()))
    elif to.provider != "vsi":
        try_adding(path.resolve().parent)
        if to.in_sqlite and is_container(path):
            yield from _container_problems(to)
        elif path.is_dir() and store.suffix != ".gdb":
            path.open("r+b").close()  # for the system's own words
        else:
            try_replacing(store.files)
        if to.provider == "ogr" and not to.appends:
            yield from _bystanders(to, others)


def _container_problems(to: Destination) -> Iterator[Message]:
    # Through GDAL: closing a file that Python opened would release the locks that SQLite holds on it for QGIS.
    with gdal_errors():
        dataset = gdal.OpenEx(str(to.store.path), gdal.OF_VECTOR | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR)
        catalogs = [each for each in CATALOGS if has_table(dataset, each)]
        kinds = rows_of(dataset, sql("SELECT type FROM sqlite_master WHERE lower(name) = lower({})", to.store.table))
        replaceable = not kinds or (kinds == [["table"]] and dataset.GetLayerByName(to.store.table) is not None)
        for each in catalogs[:1]:  # it changes nothing, but fails if another program or QGIS holds the lock
            dataset.ExecuteSQL(sql("DELETE FROM {:name} WHERE 0", each))
        del dataset
    if not catalogs:
        yield Message("{path} is a database without spatial tables. Choose a GeoPackage.", path=to.store.path)
    elif not replaceable:
        yield Message(
            "Writing {output} to {path} would destroy {lost}. Choose another name.",
            output=to.label,
            path=to.store.path,
            lost=to.store.table,
        )


def _bystanders(to: Destination, others: list[Destination]) -> Iterator[Message]:
    """What would go with the file, and is no earlier version of this output."""
    path, *companions = to.store.files
    lost = [each.name for each in companions if each.exists()] if not path.exists() else []
    if path.is_file() and to.store.suffix in REWRITTEN_WHOLE:
        ours = {(each.store.table or path.name.partition(".")[0]).casefold() for each in (to, *others)}
        with suppress(GdalError):  # what is no such file has no layers to lose
            names = layer_names(path)
            lost = [name for name in names if name.casefold() not in ours] if to.names_table or names[1:] else []
    if path.suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            lost += [name for name in archive.namelist() if Path(name).stem != Path(path.stem).stem]
    if lost:
        yield Message(
            "Writing {output} to {path} would destroy {lost}. Choose another name.",
            output=to.label,
            path=path,
            lost=lost,
        )
