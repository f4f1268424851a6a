"""Tables on a database server, and rows added to a table in any database."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack its exceptions
    QgsDataSourceUri,
    QgsFeatureSink,
    QgsFeatureStore,
    QgsProviderConnectionException,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from ....core.support.task import Task
from .sql import sql

SWAP = "DROP TABLE IF EXISTS {:name}; ALTER TABLE {:name} RENAME TO {:name}"


class Server:
    """Its errors are `OSError`s, like those of files."""

    def __init__(self, provider: str, uri: str) -> None:
        self.uri, self.is_postgres = QgsDataSourceUri(uri), provider == "postgres"
        with _as_os_errors():
            self._connection = QgsProviderRegistry.instance().providerMetadata(provider).createConnection(uri, {})

    def execute(self, query: str) -> list[list[str]]:
        with _as_os_errors():
            return self._connection.executeSql(query)

    def has(self, table: str) -> bool:
        with _as_os_errors():
            return self._connection.tableExists(self.uri.schema(), table)

    def drop(self, table: str) -> None:
        with _as_os_errors():
            self._connection.dropVectorTable(self.uri.schema(), table)


class ServerTable:
    """PostgreSQL gets a table under another name, which replaces the old one in one transaction.

    QGIS cannot do that on other servers, so there the table must be new, and is dropped if the run fails.
    """

    REVERSIBLE: ClassVar[bool] = False

    def __init__(self, label: str, server: Server) -> None:
        self.label, self._server, self._placed = label, server, False
        self._schema, self._name = server.uri.schema(), server.uri.table()
        self._staged = f"gwr_{uuid.uuid4().hex[:12]}" if server.is_postgres else self._name

    @property
    def staged_uri(self) -> str:
        uri = QgsDataSourceUri(self._server.uri)
        uri.setTable(self._staged)
        return uri.uri(False)

    def count(self) -> int:
        return int(self._server.execute(sql("SELECT count(*) FROM {:name}", (self._schema, self._staged)))[0][0])

    @contextmanager
    def prepared(self, task: Task) -> Iterator[Callable[[], None]]:
        yield self._place

    def _place(self) -> None:
        if self._staged != self._name:
            old, new = (self._schema, self._name), (self._schema, self._staged)
            self._server.execute(sql(SWAP, old, new, self._name))
        self._placed = True

    def discard(self) -> None:
        if not self._placed:
            with suppress(OSError):  # it may never have been made
                self._server.drop(self._staged)


class AddedRows:
    """They wait in memory, since a provider adds what it gets in one call in one transaction."""

    REVERSIBLE: ClassVar[bool] = False

    def __init__(self, label: str, layer: QgsVectorLayer) -> None:
        self.label, self._layer, self.rows = label, layer, QgsFeatureStore()

    @contextmanager
    def prepared(self, task: Task) -> Iterator[Callable[[], None]]:
        yield self._add

    def _add(self) -> None:
        provider = self._layer.dataProvider()
        flags: Any = QgsFeatureSink.Flag.FastInsert | QgsFeatureSink.Flag.RollBackOnErrors
        if not provider.addFeatures(self.rows.features(), flags)[0]:
            raise OSError(provider.lastError())


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except QgsProviderConnectionException as error:
        raise OSError(str(error)) from None
