"""The tools through `processing.run` and `qgis_process`."""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from osgeo import gdal

from .data import SIDE, generated, save_csv
from .measure import alone, row, table, timed

CRS = "EPSG:32611"
gdal.UseExceptions()


def save_layer(path, coords, X, y):
    """The parameters that fit it."""
    names = save_csv(f"{path}.csv", coords, X, y)
    query = f'SELECT CAST(FID AS integer) AS id, y, {", ".join(names)} FROM "{Path(path).name}"'
    source = gdal.OpenEx(
        f"{path}.csv",
        gdal.OF_VECTOR,
        open_options=["X_POSSIBLE_NAMES=east", "Y_POSSIBLE_NAMES=north", "AUTODETECT_TYPE=YES"],
    )
    gdal.VectorTranslate(path, source, dstSRS=CRS, reproject=False, SQLStatement=query, layerName="rows")
    return {"INPUT": path, "DEPENDENT": "y", "EXPLANATORY": names}


def command_line(tool, **parameters):
    command = ["qgis_process", "--json", "run", f"gwr:{tool}", "-"]
    installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # so that only the first run compiles the plugin
    job = json.dumps({"inputs": parameters})
    subprocess.run(command, input=job, env=installed, text=True, capture_output=True, check=True)


@functools.cache
def _qgis():
    from qgis.core import QgsApplication

    application = QgsApplication([], False)
    application.initQgis()
    from processing.core.Processing import Processing

    import gwr_toolbox

    Processing.initialize()
    plugin = gwr_toolbox.classFactory(None)
    plugin.initProcessing()
    return application, plugin


def in_qgis(tool, **parameters):
    """Seconds, and the bandwidth if there is one."""
    _qgis()
    import processing

    seconds, results = timed(processing.run, f"gwr:{tool}", parameters)
    return seconds, results.get("BANDWIDTH")


def every_tool(_):
    """Seconds, with each tool's layer and report."""
    table(
        "Tool", "200 rows, `processing.run`", "200, `qgis_process`", "2,500, `processing.run`", "2,500, `qgis_process`"
    )
    with tempfile.TemporaryDirectory() as folder:
        output = {"OUTPUT": f"{folder}/out.gpkg"}
        layers = {
            n: save_layer(f"{folder}/{n}.gpkg", *generated(n, clustered=True, waves=2)) | output for n in (200, 2500)
        }
        for n, parameters in layers.items():
            in_qgis("gwr", **parameters, MODEL=f"{folder}/{n}.gwr")
        for tool in ("globalregression", "compareneighborhoods", "gwr", "mgwr", "learn", "predict", "validate"):
            cells = []
            for n, parameters in layers.items():
                given = parameters | ({"MODEL": f"{folder}/{n}.gwr"} if tool in ("predict", "validate") else {})
                cells += [in_qgis(tool, **given)[0], timed(command_line, tool, **given)[0]]
            row(f"`gwr:{tool}`", *cells)


def large_jobs(_):
    table("Through `processing.run`", "Seconds", "Peak GB")

    def job(name, tool, **parameters):
        (seconds, bandwidth), peak = alone(in_qgis, tool, **parameters)
        row(name, seconds, peak)
        return bandwidth

    with tempfile.TemporaryDirectory() as folder:
        output, bare = {"OUTPUT": f"{folder}/out.gpkg"}, {"REPORT": None, "SIGNIFICANCE": 1}
        rows = save_layer(f"{folder}/100k.gpkg", *generated(100_000, waves=3)) | output
        job("100,000 rows, defaults", "gwr", **rows)
        bandwidth = job("the same without map-wide significance or a report", "gwr", **rows, **bare)
        job("the same at a given bandwidth", "gwr", **rows, **bare, BANDWIDTH=bandwidth, MODEL=f"{folder}/m.gwr")
        rasters = {"RASTERS": f"{folder}/rasters", "CELL_SIZE": SIDE / 2000}
        job("the same with ten rasters of 4 million cells", "gwr", **rows, **bare, BANDWIDTH=bandwidth, **rasters)
        predictors = [f"{folder}/rasters/C_x{j}.tif" for j in range(1, 5)]
        job(
            "a prediction raster of 4 million cells",
            "predictraster",
            MODEL=f"{folder}/m.gwr",
            PREDICTORS=predictors,
            OUTPUT=f"{folder}/p.tif",
        )

        rows = save_layer(f"{folder}/20k.gpkg", *generated(20_000, waves=10)) | {"ID_FIELD": "id"}
        _save_streets(f"{folder}/streets.geojson")
        job(
            "200 neighbors for 20,000 features on 100,000 streets",
            "networkdistances",
            **rows,
            NETWORK=f"{folder}/streets.geojson",
            OUTPUT=f"{folder}/table.gpkg",
        )
        job("GWR on that table", "gwr", **rows, **output, DISTANCES=f"{folder}/table.gpkg")


def downscaling(_):
    """100,000 coarse cells to 10 million fine ones, with three predictors, the uncertainty and the report."""
    from scipy.ndimage import gaussian_filter, zoom

    table("Through `processing.run`", "Seconds", "Peak GB")
    random, side = np.random.default_rng(0), 3170
    with tempfile.TemporaryDirectory() as folder:
        fine = [gaussian_filter(random.normal(size=(side, side)), reach) * reach for reach in (3, 8, 20)]
        truth = sum(zoom(random.normal(1, size=(5, 5)), side / 5) * each for each in fine)
        coarse = truth.reshape(317, 10, 317, 10).mean((1, 3)) + random.normal(0, 0.1, (317, 317))
        paths = [_save_raster(f"{folder}/x{j}.tif", each) for j, each in enumerate([coarse, *fine])]
        outputs = {"OUTPUT": f"{folder}/fine.tif", "UNCERTAINTY": f"{folder}/error.tif"}
        (seconds, _), peak = alone(in_qgis, "downscale", COARSE=paths[0], PREDICTORS=paths[1:], **outputs)
        row("downscaling 100,000 cells to 10 million", seconds, peak)


def explaining(_):
    """From the click to the canvas's marks and the dock's charts, at random places."""
    table("Model of 100,000 rows", "Median click (s)", "Slowest (s)")
    for name, options in {"800 neighbors": {"BANDWIDTH": 800}, "20,000 neighbors": {"BANDWIDTH": 20_000}}.items():
        row(name, *alone(_clicks, options)[0])


def _clicks(options):
    from unittest.mock import Mock

    from qgis.gui import QgsMapCanvas
    from qgis.PyQt.QtCore import QPoint, Qt
    from qgis.PyQt.QtTest import QTest
    from qgis.PyQt.QtWidgets import QMainWindow

    application = _qgis()[0]
    import processing

    from gwr_toolbox.algorithms.recent import RECENT
    from gwr_toolbox.gwr_plugin.explaining.map_tool import ExplainTool

    RECENT.is_wanted, window, canvas = True, QMainWindow(), QgsMapCanvas()
    with tempfile.TemporaryDirectory() as folder:
        job = save_layer(f"{folder}/in.gpkg", *generated(100_000, waves=3)) | options
        result = processing.run("gwr:gwr", job | {"OUTPUT": "TEMPORARY_OUTPUT", "REPORT": None})["OUTPUT"]
    canvas.setLayers([result])
    canvas.setDestinationCrs(result.crs())
    canvas.resize(600, 600)
    canvas.show()
    canvas.setExtent(result.extent())
    canvas.waitWhileRendering()
    canvas.setMapTool(tool := ExplainTool(Mock(mapCanvas=lambda: canvas, mainWindow=lambda: window)))
    window.show()

    def click(x, y):
        QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(x, y))
        application.processEvents()
        assert tool.shown

    seconds = [timed(click, *at)[0] for at in np.random.default_rng(0).integers(100, 500, (10, 2)).tolist()]
    return float(np.median(seconds)), max(seconds)


def _save_raster(path, values):
    raster = gdal.GetDriverByName("GTiff").Create(path, *values.shape, 1, gdal.GDT_Float32)
    raster.SetProjection(CRS)
    raster.SetGeoTransform((0, SIDE / len(values), 0, SIDE, 0, -SIDE / len(values)))
    raster.WriteArray(values)
    return path


def _save_streets(path, side=225):
    corners = (np.indices((side, side)).T + np.random.default_rng(0).random((side, side, 2)) / 2) * SIDE / side
    lines = np.vstack(
        [np.stack([grid[:-1], grid[1:]], 2).reshape(-1, 2, 2) for grid in (corners, corners.swapaxes(0, 1))]
    )
    features = [
        {"type": "Feature", "properties": {}, "geometry": {"type": "LineString", "coordinates": line}}
        for line in lines.tolist()
    ]
    with open(path, "w") as file:
        json.dump(
            {"type": "FeatureCollection", "crs": {"type": "name", "properties": {"name": CRS}}, "features": features},
            file,
        )
