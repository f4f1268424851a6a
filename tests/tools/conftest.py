import pytest
from qgis.core import QgsProject


@pytest.fixture(autouse=True)
def _in_a_new_project(plugin, monkeypatch):
    # Loading results needs a real desktop or none at all, and pytest-qgis offers a stand-in.
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    yield
    QgsProject.instance().clear()
