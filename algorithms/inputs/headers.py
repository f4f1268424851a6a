"""Finding fields by name, and saying why a table lacks them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from osgeo import gdal

from ...core.data.matching import Matching, Offer
from ...core.support.messages import Message, some
from ...core.support.task import Task
from ..gdal_errors import GdalError, gdal_errors
from .sources import Source
from .values import label

SHEETS = (".xlsx", ".ods", ".xls", ".gpkg", ".sqlite", ".gdb")
TOP_ROWS = 20
"""How far down a header is looked for."""


def find_field(source: Source, name: str) -> str | None:
    return _among(source.fields.names(), name)


def _among(names: list[str], name: str) -> str | None:
    found = Matching.by_name([name], [Offer.named(each) for each in names]).found
    return names[found[0]] if found else None


def field_problems(source: Source, wanted: Iterable[str]) -> Iterator[Message]:
    if missing := [name for name in dict.fromkeys(wanted) if find_field(source, name) is None]:
        yield Message(
            "{layer} has no field named {missing}. Its fields are: {found}.",
            layer=source.name,
            missing=[f"“{name}”" for name in missing],
            found=some([f"“{name}”" for name in source.fields.names()], 60),
        )
        yield from islice(_cures(source, missing[0]), 1)


def _cures(source: Source, name: str) -> Iterator[Message]:
    """The likeliest first."""
    sheets = _other_sheets(source)
    unnamed = [re.fullmatch(r"field_?\d+", each, re.IGNORECASE) for each in source.fields.names()]
    for row, feature in enumerate(islice(source.features(Task()), TOP_ROWS)):
        if _among([label(value) for value in feature.attributes()], name):
            if row == 0 and all(unnamed) and source.store and source.provider == "ogr":
                switch = "YES" if source.store.suffix in (".csv", ".tsv") else "FORCE"
                yield Message(
                    "The field names were taken for data. To make row 1 the header, give the input as "
                    "{source}|option:HEADERS={switch}, or add it with that option in the Data Source Manager.",
                    source=source.uri,
                    switch=switch,
                )
            yield Message("The field names are not in the first row. Delete the rows above them.")
    if sheets:
        yield Message(
            "The file also has {sheets}. Add the one with the data to the project, or give the input as "
            "{path}|layername={sheet}.",
            sheets=some([f"“{sheet}”" for sheet in sheets], 20),
            path=source.store.path,
            sheet=next((sheet for sheet, names in sheets.items() if _among(names, name)), next(iter(sheets))),
        )
    if any(unnamed) or len(source.fields) < 2:
        yield Message(
            "If it is a text file or a spreadsheet, put the field names in its first row, and check its separator."
        )


def _other_sheets(source: Source) -> dict[str, list[str]]:
    """With their fields. None are named if the user chose this one."""
    if not source.store or source.store.suffix not in SHEETS or "|layer" in source.uri:
        return {}
    with suppress(GdalError), gdal_errors():
        dataset = gdal.OpenEx(str(source.store.path), gdal.OF_VECTOR)
        layers = [dataset.GetLayer(index) for index in range(1, dataset.GetLayerCount())]
        sheets = {layer.GetName(): [each.GetName() for each in layer.schema] for layer in layers}
        return {name: fields for name, fields in sheets.items() if name != "layer_styles"}
    return {}
