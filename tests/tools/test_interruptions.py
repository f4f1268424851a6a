"""A run that is canceled, fails or is killed leaves what was there before."""

import gc
import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingException, QgsProcessingUtils
from qgis.PyQt.QtCore import Qt

from gwr_toolbox.algorithms.inputs import spool
from gwr_toolbox.algorithms.run import Run
from support import data
from support.layers import ORIGIN, Log, appending, at, contents, layer, points, read, run, save, table_in, write_raster

FITTERS = ["gwr", "mgwr", "globalregression", "learn"]
TOOLS = [*FITTERS, "compareneighborhoods", "predict", "predictraster", "validate"]
TOOLS += ["networkdistances", "contiguitydistances"]


def squares():
    shapes = [f"Polygon(({x} {y},{x + 1} {y},{x + 1} {y + 1},{x} {y + 1},{x} {y}))" for x in range(6) for y in range(6)]
    return layer(shapes, {"id": range(36)}, kind="Polygon")


def job(tool, folder, inputs, seed):
    """Parameters that ask for every output. Each seed gives other results."""
    rows = data.base(60, seed)
    parameters = points(rows, id=range(60)) | {"OUTPUT": str(folder / "out.gpkg"), "REPORT": str(folder / "r.html")}
    parameters |= {"LAYOUT": False, "LEARNER": 2, "BANDWIDTH": 40, "BANDWIDTHS": "40,40,40", "FOLDS": 2}
    if tool in FITTERS:
        outputs = {"MODEL": "m.gwr", "PREDICTION_OUTPUT": "new.shp", "RASTERS": "rasters"}
        more = {name: str(folder / file) for name, file in outputs.items()}
        return parameters | more | {"PREDICTION_INPUT": parameters["INPUT"], "CELL_SIZE": 2000}
    if tool.endswith("distances"):
        road = layer(["LineString(500000 5000000,510000 5010000)"], {"id": [1]}, kind="LineString")
        more = {"INPUT": squares()} if tool == "contiguitydistances" else {"NETWORK": road}
        return parameters | more | {"ID_FIELD": "id", "NEIGHBORS": 5 + seed}
    parameters["MODEL"] = run("gwr", points(rows), BANDWIDTH=40, MODEL=str(inputs / f"{seed}.gwr")).MODEL
    if tool == "predictraster":
        rasters = [write_raster(inputs / f"{name}.tif", np.eye(5), *ORIGIN + 5000, 100) for name in ("x1", "x2")]
        parameters |= {"PREDICTORS": rasters, "OUTPUT": str(folder / "p.tif"), "UNCERTAINTY": str(folder / "u.tif")}
    return parameters


def watched():
    """A log, and the progress at which each stage of its run began."""
    log, marks = Log(), set()
    log.progressChanged.connect(marks.add, Qt.ConnectionType.DirectConnection)
    return log, marks


@pytest.mark.parametrize("tool", TOOLS)
def test_cancel_at_every_stage_leaves_the_folder_as_it_was(tool, tmp_path, tmp_path_factory):
    inputs, (log, marks) = tmp_path_factory.mktemp("inputs"), watched()
    first, second = (job(tool, tmp_path, inputs, seed) for seed in (0, 1))
    with pytest.raises(QgsProcessingException, match="Canceled"):
        run(tool, first, log=at(98.5, Log.cancel))
    assert not contents(tmp_path)
    run(tool, first, log=log)
    before = contents(tmp_path)
    # One moment in each fifteenth of the run, and all those at which outputs are being put in place.
    for percent in {mark // 7 if mark < 98 else mark: mark for mark in sorted(marks) if mark < 99.5}.values():
        with pytest.raises(QgsProcessingException, match="Canceled"):
            run(tool, second, log=at(percent, Log.cancel))
        assert contents(tmp_path) == before, percent
    run(tool, second)
    assert contents(tmp_path) != before
    assert contents(tmp_path).keys() == before.keys()


@pytest.mark.parametrize("name", ["out.shp", "out.csv", "out.xlsx", "out.gdb", "out.sqlite"])
@pytest.mark.parametrize("append", [False, True])
def test_cancel_while_writing_keeps_the_earlier_layer(name, append, tmp_path):
    parameters = points(data.base(1500))
    output = run("globalregression", points(), OUTPUT=str(tmp_path / name)).OUTPUT
    before, output = contents(tmp_path), appending(output) if append else output
    for percent in (55, 70, 98.5):
        with pytest.raises(QgsProcessingException, match="Canceled"):
            run(
                "globalregression",
                parameters,
                OUTPUT=output,
                log=at(percent, Log.cancel),
            )
        assert contents(tmp_path) == before


@pytest.mark.parametrize("links", [True, False])
def test_a_failure_at_any_step_of_the_swap_is_taken_back(links, tmp_path, tmp_path_factory, monkeypatch):
    first, second = (job("gwr", tmp_path, tmp_path_factory.mktemp("inputs"), seed) for seed in (0, 1))
    run("gwr", first, REPORT=None)
    before, replace, calls = contents(tmp_path), os.replace, []

    def failing(source, target):
        if str(source).endswith(".part") and str(target).startswith(str(tmp_path)):
            calls.append(target)
            if len(calls) == step:
                raise OSError(5, "Input/output error")
        replace(source, target)

    def no_link(*_):
        raise OSError(1, "Operation not permitted")

    monkeypatch.setattr(os, "replace", failing)
    monkeypatch.setattr(os, "link", os.link if links else no_link)
    step = -2
    while step := step + 3:
        calls.clear()
        try:
            run("gwr", second, REPORT=None, EXPLANATORY="x1")
        except QgsProcessingException as error:
            assert "Input/output error" in str(error)
            assert contents(tmp_path) == before
        else:
            break
    assert step > 12


KILLED = """
import gc
import json, os, signal, sys
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback
application = QgsApplication([], False)
application.initQgis()
from gwr_toolbox.algorithms.gwr import Gwr

from gwr_toolbox.algorithms.outputs.delivery import sqlite

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

feedback = QgsProcessingFeedback()
feedback.progressChanged.connect(lambda done: done >= float(sys.argv[2]) and die())
sqlite._save_metadata = die  # the last thing before the transaction is committed
Gwr().run(json.loads(sys.argv[1]), QgsProcessingContext(), feedback)
"""


@pytest.mark.parametrize("percent", [78, 90, 101])
def test_a_killed_run_leaves_what_was_there(percent, tmp_path, tmp_path_factory):
    inputs = tmp_path_factory.mktemp("inputs")
    parameters = {**job("gwr", tmp_path, inputs, 0), "REPORT": None}
    others = save(points(), tmp_path / "out.gpkg", "wells")
    earlier = run("gwr", parameters).OUTPUT
    before, slopes = contents(tmp_path), read(earlier)["C_x1"]
    source = save(points(data.base(15_000)), inputs / "in.gpkg")
    parameters |= {"INPUT": source, "PREDICTION_INPUT": source}
    command = [sys.executable, "-c", KILLED, json.dumps(parameters), str(percent)]
    assert subprocess.run(command, env=os.environ | {"TMPDIR": str(inputs)}).returncode == -signal.SIGKILL
    assert_allclose(read(earlier)["C_x1"], slopes)
    assert len(read(others)["y"]) == 200
    # In the last moments, copies wait beside the files under hidden names, and SQLite has begun its journal.
    after = contents(tmp_path)
    assert after.items() >= before.items()
    assert all(percent > 98 and name.endswith((".part", "-journal")) for name in after.keys() - before.keys())


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=300k", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("only root on Linux can make a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


FORMATS = ["gpkg", "xlsx", "parquet", "fgb", "shp", "csv", "geojson", "gdb"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_is_an_error_and_keeps_the_earlier_result(suffix, small_disk):
    output = run("globalregression", points(data.base(20)), OUTPUT=str(small_disk / f"out.{suffix}")).OUTPUT
    before = contents(small_disk)
    with pytest.raises(QgsProcessingException, match=r"could not be written.*disk is not full"):
        run("globalregression", points(data.base(6000)), OUTPUT=output)
    assert contents(small_disk) == before


def test_a_full_disk_keeps_a_shared_geopackage_and_rasters_whole(small_disk):
    save(points(), small_disk / "all.gpkg", "wells")
    before = contents(small_disk)
    for outputs in (
        {"OUTPUT": table_in(small_disk / "all.gpkg", "res"), "MODEL": str(small_disk / "m.gwr")},
        {"RASTERS": str(small_disk / "new" / "rasters")},
    ):
        with pytest.raises(QgsProcessingException, match="could not be written"):
            run("gwr", points(data.base(3000)), BANDWIDTH=60, **outputs)
        assert contents(small_disk) == before


@pytest.mark.parametrize("output", [*FORMATS, "rasters", "nothing"])
def test_a_full_temporary_folder_is_named(output, small_disk, tmp_path, monkeypatch):
    if output == "nothing":
        monkeypatch.setattr(spool, "MEMORY_BYTES", 0)
    (folder := tmp_path / "results").mkdir()
    context, tool = QgsProcessingContext(), QgsApplication.processingRegistry().createAlgorithmById("gwr:gwr")
    context.setTemporaryFolder(str(small_disk))
    parameters = {**points(data.base(6000 if output == "nothing" else 2000)), "BANDWIDTH": 60, "REPORT": None}
    parameters |= {"OUTPUT": str(folder / f"out.{output}")} if output in FORMATS else {"OUTPUT": "memory:"}
    parameters |= {"RASTERS": str(folder)} if output == "rasters" else {}
    try:
        with pytest.raises(QgsProcessingException, match=f"temporary folder {small_disk}"):
            tool.run(parameters, context, Log(), catchExceptions=False)
    finally:  # QGIS goes on using the last folder that it was given
        context.setTemporaryFolder(str(tmp_path))
        QgsProcessingUtils.tempFolder(context)
    assert not contents(folder)
    assert not [path for path in small_disk.rglob("*") if path.is_file()]


@pytest.mark.parametrize("percent", [3, 80, 98.5])
def test_a_failed_run_keeps_no_file_open(percent, tmp_path):
    source, output = (save(points(data.base(1500)), tmp_path / name) for name in ("in.shp", "out.gpkg"))
    gc.collect()
    before = {each.path for each in psutil.Process().open_files()}
    gc.disable()  # freed by a later collection, QGIS's objects could die on any thread
    try:
        with pytest.raises(QgsProcessingException, match="Canceled"):
            run("gwr", points(), INPUT=source, OUTPUT=output, RASTERS=str(tmp_path), log=at(percent, Log.cancel))
        assert not [each for each in gc.get_objects() if isinstance(each, Run)]
    finally:
        gc.enable()
    assert not {each.path for each in psutil.Process().open_files() if each.path.endswith((".gpkg", ".tif"))} - before
