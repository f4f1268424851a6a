"""Run inside the real QGIS desktop by `test_desktop.py`. It acts as a user would, and writes down what it sees."""

import json
import os
import time
import traceback
from pathlib import Path

import processing
import qgis.utils
from processing.core.ProcessingResults import resultsList
from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsPointXY, QgsProject, QgsVectorLayer
from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDialogButtonBox, QDockWidget, QToolBar

FOLDER, SAMPLE = Path(os.environ["GWR_TEST_FOLDER"]), os.environ["GWR_TEST_SAMPLE"]
iface, project, seen = qgis.utils.iface, QgsProject.instance(), {}


def wait(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        QTest.qWait(20)


def click(tool, layer, county):
    """Near a corner of it, where another county's center may be nearer."""
    canvas, shape = iface.mapCanvas(), next(layer.getFeatures(f"AreaKey = {county}")).geometry()
    wait(lambda: layer in canvas.layers())
    canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(layer, shape.boundingBox().buffered(150_000)))
    corner = QgsPointXY(shape.buffer(-3000, 2).vertexAt(0))
    pixel = canvas.getCoordinateTransform().transform(tool.toMapCoordinates(layer, corner))
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(round(pixel.x()), round(pixel.y())))
    wait(lambda: not QgsApplication.taskManager().countActiveTasks() and not tool._reopening)
    return tool.shown and {"slope": tool.shown.coefficients[1], "marks": len(tool.overlay.bands)}


def use():
    iface.mainWindow().resize(1400, 900)
    assert qgis.utils.loadPlugin("gwr_toolbox")
    assert qgis.utils.startPlugin("gwr_toolbox")
    project.addMapLayer(QgsVectorLayer(SAMPLE, "georgia"))

    dialog = processing.createAlgorithmDialog("gwr:gwr")
    dialog.show()
    seen["offered"] = [box.currentField() for box in dialog.findChildren(QgsFieldComboBox) if box.currentField()]
    seen["has_help"] = dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Help).isVisible()
    job = {"DEPENDENT": "PctBach", "EXPLANATORY": ["PctRural", "PctPov"], "GLOBAL_FIELDS": ["PctBlack"]}
    outputs = {"OUTPUT": str(FOLDER / "out.gpkg"), "RASTERS": str(FOLDER), "CELL_SIZE": 20_000}
    dialog.setParameters({"INPUT": "georgia", **job, **outputs, "REPORT": "TEMPORARY_OUTPUT"})
    QTest.mouseClick(dialog.runButton(), Qt.MouseButton.LeftButton)
    wait(resultsList.getResults)
    dialog.close()
    seen["tree"] = [node.name() for node in project.layerTreeRoot().children()]
    seen["report"] = resultsList.getResults()[-1].name
    seen["layouts"] = [layout.name() for layout in project.layoutManager().printLayouts()]

    (result,) = project.mapLayersByName(seen["tree"][0])
    seen["expected"] = next(result.getFeatures("AreaKey = 13121"))["C_PctRural"]
    toolbar = iface.mainWindow().findChild(QToolBar, "GwrToolbox")
    QTest.mouseClick(toolbar.widgetForAction(toolbar.actions()[0]), Qt.MouseButton.LeftButton)
    tool, dock = iface.mapCanvas().mapTool(), iface.mainWindow().findChild(QDockWidget, "GwrExplainPlace")
    seen["fresh"], seen["text"] = click(tool, result, 13121), dock.widget().toPlainText()
    QTest.qWait(500)
    iface.mainWindow().grab().save(str(FOLDER / "desktop.png"))

    from gwr_toolbox.algorithms.recent import RECENT

    project.clear()
    RECENT.clear()  # as on another day
    project.addMapLayer(result := QgsVectorLayer(outputs["OUTPUT"], "again"))
    seen["reopened"] = click(tool, result, 13121)
    RECENT.clear()
    result.setSubsetString("AreaKey > 13005")
    seen["filtered"], seen["refusal"] = click(tool, result, 13121), dock.widget().toPlainText()

    qgis.utils.unloadPlugin("gwr_toolbox")
    wait(lambda: not iface.mainWindow().findChild(QToolBar, "GwrToolbox"))
    seen["left"] = [iface.mapCanvas().mapTool() is tool, bool(tool.overlay.bands)]


def main():
    try:
        use()
    except Exception:
        seen["error"] = traceback.format_exc()
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    os._exit(0)


QTimer.singleShot(0, main)
