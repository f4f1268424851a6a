"""Where data is kept: a file, or a table in a file or on a server."""

import re
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsDataSourceUri, QgsMapLayer, QgsProviderRegistry

SERVERS = ("postgres", "mssql", "oracle", "hana")
SQLITE = (".gpkg", ".sqlite", ".db")
CONTAINERS = (*SQLITE, ".gdb")
"""Formats to which a layer can be added without rewriting the others."""
WORKBOOKS = (".xlsx", ".ods")
COMPANIONS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx"),
    ".tab": (".dat", ".id", ".map", ".ind"),
    ".csv": (".csvt",),
    ".gml": (".xsd", ".gfs"),
}
"""The other files of a format that has several."""


@dataclass(frozen=True)
class Store:
    """What is empty is unknown, or means all: a store without a table or a query is its whole file."""

    path: Path | None = None
    """None on a server, or in memory."""
    table: str = ""
    database: str = ""
    schema: str = ""
    query: str = ""
    """Text that names the tables which are read."""

    @classmethod
    def of(cls, provider: str, source: str) -> "Store | None":
        """None for a layer in memory or from a web service."""
        if provider in SERVERS:
            uri = QgsDataSourceUri(source)
            return cls._of_table(None, uri.table(), uri.sql(), uri.database(), uri.schema())
        parts = QgsProviderRegistry.instance().decodeUri(provider, source)
        path, table = parts.get("path") or "", parts.get("layerName") or ""
        if path.upper().startswith("PG:"):  # GDAL's own way to PostGIS
            return cls._of_table(None, table.rpartition(".")[2], parts.get("subset") or "")
        if not path:
            return None
        return cls._of_table(Path(path), "" if parts.get("vsiPrefix") else table, parts.get("subset") or "")

    @classmethod
    def of_layer(cls, layer: QgsMapLayer) -> "Store | None":
        store = cls.of(layer.providerType(), layer.source())
        unnamed = store and store.suffix in (*CONTAINERS, *WORKBOOKS) and not store.table and not store.query
        if unnamed and layer.providerType() == "ogr" and layer.isValid():  # it is the first, or that of a number
            for inside in layer.dataProvider().subLayers():
                return cls(store.path, inside.split(layer.dataProvider().sublayerSeparator())[1])
        return store

    @classmethod
    def _of_table(cls, path: Path | None, table: str, condition: str, database: str = "", schema: str = "") -> "Store":
        query = " ".join(text for text in (table, condition) if names_table(text, "select"))
        return cls(path, table, database, schema, query)

    def __str__(self) -> str:
        return ": ".join(filter(None, (str(self.path or self.database), self.table)))

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    @property
    def files(self) -> list[Path]:
        """Whether or not they exist."""
        if self.path is None:
            return []
        return [self.path, *(self.path.with_suffix(each) for each in COMPANIONS.get(self.suffix, ()))]

    def beside(self, other: "Store") -> bool:
        """Whether they share a file or a database. Hosts are not compared, since one has many names."""
        if self.path is None and other.path is None:
            return bool(self.table and other.table) and _alike(self.database, other.database)
        return any(_same_file(one, another) for one in self.files for another in other.files)

    def overlaps(self, other: "Store") -> bool:
        """Whether writing here changes what `other` holds."""
        if not self.beside(other):
            return False
        if not self.table or not (other.table or other.query):
            return True
        same = self.table.casefold() == other.table.casefold() and _alike(self.schema, other.schema)
        return same or names_table(other.query, self.table)


def names_table(query: str, table: str) -> bool:
    """However it is quoted. A column of that name counts too, which errs on the safe side."""
    return bool(re.search(rf"(?<!\w){re.escape(table)}(?!\w)", query, re.IGNORECASE))


def _alike(one: str, other: str) -> bool:
    return not one or not other or one.casefold() == other.casefold()


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
