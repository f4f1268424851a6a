"""The plugin beside other plugins, on other threads, and in a QGIS that lacks what it needs."""

import ast
import json
import subprocess
import sys
import threading

import pytest
from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProject,
)
from qgis.PyQt.QtCore import QCoreApplication, Qt

from gwr_toolbox.gwr_plugin.provider import TOOLS
from support import data
from support.layers import GEORGIA, in_background, points, read, run


class Parent(QgsProcessingAlgorithm):
    def name(self):
        return "parent"

    displayName = name

    def createInstance(self):
        return Parent()

    def initAlgorithm(self, configuration=None):
        pass

    def processAlgorithm(self, parameters, context, feedback):
        import processing

        assert threading.current_thread() is not threading.main_thread()
        return processing.run("gwr:gwr", parameters, context=context, feedback=feedback, is_child_algorithm=True)


def test_a_child_algorithm_touches_the_project_on_the_main_thread_only(tmp_path):
    project, threads = QgsProject.instance(), []
    outputs = {"OUTPUT": str(tmp_path / "out.gpkg"), "REPORT": str(tmp_path / "r.html")}
    run("gwr", GEORGIA, OUTPUT=outputs["OUTPUT"], load=True)
    (loaded,) = project.mapLayers().values()

    def note(*_):
        threads.append(threading.current_thread())

    signals = (project.layoutManager().layoutAdded, loaded.rendererChanged, loaded.dataSourceChanged)
    connections = [signal.connect(note, Qt.ConnectionType.DirectConnection) for signal in signals]
    in_background(Parent(), {**GEORGIA, "EXPLANATORY": ["PctPov"], **outputs})
    QCoreApplication.processEvents()
    for signal, connection in zip(signals, connections, strict=True):
        signal.disconnect(connection)
    (layout,) = project.layoutManager().printLayouts()
    assert layout.thread() == project.thread()
    assert set(threads) == {threading.main_thread()}
    assert "C_PctRural" not in read(loaded)


SESSION = """
import json, os, sys, warnings
from qgis.core import *
application = QgsApplication([], False)
application.initQgis()
{before}
import gwr_toolbox
plugin = gwr_toolbox.classFactory(None)
plugin.initGui()
def run(name, **parameters):
    tool = application.processingRegistry().createAlgorithmById(name)
    try:
        return tool.run(parameters, QgsProcessingContext(), QgsProcessingFeedback(), catchExceptions=False)[0]
    except QgsProcessingException as error:
        return str(error)
print(json.dumps({answer}), flush=True)
os._exit(0)
"""


def in_a_new_qgis(before, answer):
    code = SESSION.format(before=before, answer=answer)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1]), done.stderr


def test_no_switch_is_thrown_for_the_whole_process(tmp_path):
    outputs = {"OUTPUT": f"{tmp_path}/a.gpkg", "RASTERS": str(tmp_path), "CELL_SIZE": 20_000}
    before = "from osgeo import gdal, ogr, osr; import numpy, matplotlib; settings = dict(matplotlib.rcParams)"
    switches = "[each.GetUseExceptions() for each in (gdal, ogr, osr)], numpy.geterr()['divide']"
    runs = f"[run('gwr:gwr', **{GEORGIA | outputs})['BANDWIDTH'] for _ in range(2)]"
    found, printed = in_a_new_qgis(before, f"[{runs}, {switches}, settings == dict(matplotlib.rcParams)]")
    assert found == [[92, 92], [0, 0, 0], "warn", True]
    assert "Warning:" not in printed


@pytest.mark.parametrize(
    ("before", "need"),
    [
        ("sys.version_info = (3, 9, 5)", "needs Python 3.10 or later, and this QGIS has 3.9. Install QGIS 3.44"),
        ("import numpy; numpy.__version__ = '1.21.5'", "numpy 1.24 or later, and this QGIS has 1.21.5"),
        ("sys.modules['numpy'] = None", "pip install --upgrade numpy"),
        ("sys.modules['scipy'] = None", "Linux: install python3-scipy"),
    ],
)
def test_the_plugin_loads_and_says_what_it_needs(before, need):
    tools = "sorted(each.name() for each in plugin.provider.algorithms())"
    answer = f"[{tools}, plugin.provider.warningMessage(), run('gwr:gwr', **{GEORGIA}), run('gwr:predict')]"
    (names, *messages), _ = in_a_new_qgis(before, answer)
    assert names == sorted(TOOLS)
    assert all(need in message for message in messages)


def test_what_loads_first_is_python_3_9():
    for name in (
        "__init__",
        "algorithms/needs",
        "algorithms/text",
        "algorithms/about",
        "core/__init__",
        "core/support/version",
    ):
        ast.parse((data.ROOT / f"{name}.py").read_text(), feature_version=(3, 9))
    for path in (data.ROOT / "gwr_plugin").glob("*.py"):
        text = path.read_text()
        ast.parse(text, feature_version=(3, 9))
        assert " | None" not in text or "from __future__ import annotations" in text


def test_an_old_scikit_learn_stops_only_what_needs_it(monkeypatch, tmp_path):
    model = run("learn", points(), LEARNER=2, BANDWIDTH=60, MODEL=str(tmp_path / "m.gwr")).MODEL
    monkeypatch.setattr("sklearn.__version__", "1.2.1")
    for tool in ("learn", "predict"):
        with pytest.raises(QgsProcessingException, match=r"scikit-learn 1\.3 or later, and this QGIS has 1\.2\.1"):
            run(tool, points(), MODEL=model)
    assert run("gwr", points()).BANDWIDTH


def test_the_readme_and_the_package_ask_for_the_same_versions():
    from gwr_toolbox.algorithms import needs

    readme, package = ((data.ROOT / name).read_text().lower() for name in ("README.md", "pyproject.toml"))
    for need in (*needs.LOADING, *needs.RUNNING, *needs.LEARNING):
        version = "{}.{}".format(*need.oldest)
        assert f"{need.package} {version}" in " ".join(readme.split())
        assert need in needs.RUNNING[1:] or f"{need.package}>={version}" in package
