"""A real server. Set GWR_TEST_POSTGIS to a connection such as "dbname=scratch host=127.0.0.1 port=5433 user=me"."""

import os
import uuid

import pytest
from numpy.testing import assert_allclose
from qgis.core import QgsProcessingException, QgsProject, QgsProviderRegistry, QgsVectorLayer

from support import data
from support.layers import Log, appending, at, colors, points, read, run

CONNECTION = os.environ.get("GWR_TEST_POSTGIS")
pytestmark = pytest.mark.skipif(not CONNECTION, reason="no PostGIS server was named")


class Schema:
    def __init__(self):
        self.name = f"gwr test {uuid.uuid4().hex[:8]}"
        self.server = QgsProviderRegistry.instance().providerMetadata("postgres").createConnection(CONNECTION, {})

    def uri(self, table):
        return f'{CONNECTION} table="{self.name}"."{table}" (geom)'

    def output(self, table):
        return f"postgres://{self.uri(table)}"

    def layer(self, table, key=""):
        return QgsVectorLayer(f"{key} {self.uri(table)}", table, "postgres")

    def tables(self):
        rows = self.server.executeSql(f"SELECT tablename FROM pg_tables WHERE schemaname = '{self.name}'")
        return {name for (name,) in rows}


@pytest.fixture
def schema():
    made = Schema()
    made.server.createSchema(made.name)
    run("native:extractbyexpression", points(), EXPRESSION="true", OUTPUT=made.output("sales"))
    yield made
    made.server.dropSchema(made.name, True)


def test_the_input_is_refused_however_it_is_reached(schema):
    schema.server.executeSql(f'CREATE VIEW "{schema.name}".recent AS SELECT * FROM "{schema.name}".sales')
    subquery = f'{CONNECTION} key=\'id\' table="(SELECT * FROM \\"{schema.name}\\".sales)" (geom)'
    queried = QgsVectorLayer(subquery, "queried", "postgres")
    for source in (schema.layer("sales"), schema.layer("recent", "key='id'"), queried):
        for output in (schema.output("sales"), f"postgis:{schema.uri('sales')}"):
            with pytest.raises(QgsProcessingException, match="would overwrite"):
                run("gwr", points(), INPUT=source, OUTPUT=output)
    assert_allclose(read(schema.layer("sales"))["y"], data.base()[2])


def test_a_result_is_replaced_whole_or_not_at_all(schema):
    parameters = {**points(), "INPUT": schema.layer("sales"), "OUTPUT": schema.output("It's done")}
    slopes = read(run("gwr", parameters, BANDWIDTH=150).OUTPUT)["C_x1"]
    for percent in (76, 80, 98.5):
        with pytest.raises(QgsProcessingException, match="Canceled"):
            run("gwr", parameters, BANDWIDTH=60, log=at(percent, Log.cancel))
    schema.server.executeSql(f'CREATE VIEW "{schema.name}".kept AS SELECT * FROM "{schema.name}"."It\'s done"')
    with pytest.raises(QgsProcessingException, match="other objects depend"):
        run("gwr", parameters, BANDWIDTH=60)
    assert_allclose(read(schema.layer("It's done"))["C_x1"], slopes)
    assert schema.tables() == {"sales", "It's done"}
    schema.server.executeSql(f'DROP VIEW "{schema.name}".kept')
    run("gwr", parameters, BANDWIDTH=60, load=True)
    (found,) = QgsProject.instance().mapLayers().values()
    assert_allclose(read(found)["C_x1"], read(run("gwr", points(), BANDWIDTH=60).OUTPUT)["C_x1"])
    assert len(set(colors(found))) > 4


def test_appending(schema):
    with pytest.raises(QgsProcessingException, match="Canceled"):
        run("gwr", points(), OUTPUT=appending(schema.output("sales")), log=at(90, Log.cancel))
    run("gwr", points(), OUTPUT=appending(schema.output("sales")))
    assert len(read(schema.layer("sales"))["y"]) == 400
