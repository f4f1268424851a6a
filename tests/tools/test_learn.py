"""The learning tool, on this computer and on a cluster on loopback."""

import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
from distributed import LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from qgis.core import QgsProcessingException

from gwr_toolbox.core.models.learning import cluster
from support import data
from support.layers import Log, at, colors, points, read, run

QUICK = {"BANDWIDTH": 60, "TREES": 10}
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.mark.parametrize("learner", [0, 1, 2])
@pytest.mark.parametrize("kind", [0, 1])
def test_outputs_and_a_saved_model(learner, kind, tmp_path):
    places = points(data.base(40, seed=1))["INPUT"]
    outputs = {
        "MODEL": str(tmp_path / "m.gwr"),
        "REPORT": str(tmp_path / "r.html"),
        "PREDICTION_OUTPUT": "TEMPORARY_OUTPUT",
    }
    found = run(
        "learn",
        points(data.binary(200) if kind else None),
        TREES=10,
        LEARNER=learner,
        MODEL_TYPE=kind,
        PREDICTION_INPUT=places,
        GLOBAL_WEIGHT=0.5,
        **outputs,
    )
    fields, name = read(found.OUTPUT), "PROB" if kind else "PREDICTED"
    assert found.RMSE == pytest.approx(np.sqrt(np.mean((fields["y"] - fields[name]) ** 2)))
    assert_allclose(fields["IMP_x1"] + fields["IMP_x2"], 1)
    assert all(
        text in (tmp_path / "r.html").read_text() for text in ("Global learner", "Linear GWR", "nearby features share")
    )
    assert_array_equal(
        read(run("predict", MODEL=found.MODEL, INPUT=places).OUTPUT)[name], read(found.PREDICTION_OUTPUT)[name]
    )
    found.OUTPUT.styleManager().setCurrentStyle("Importance: x1")
    assert len(set(colors(found.OUTPUT))) > 2


def test_without_scikit_learn_the_tool_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(QgsProcessingException, match=r"(?s)Windows.*macOS.*Linux"):
        run("learn", points())
    assert run("gwr", points()).BANDWIDTH


@pytest.fixture
def workers():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    ) as local:
        yield local


def test_a_cluster_gives_the_same_results_even_if_a_worker_dies(workers):
    expected, parameters = (
        read(run("learn", points(), **QUICK).OUTPUT),
        {**points(), **QUICK, "SCHEDULER": workers.scheduler_address},
    )
    victim = workers.workers[0].process.process
    found = run("learn", parameters, log=at(15, lambda _: os.kill(victim.pid, signal.SIGKILL)))
    assert_array_equal(read(found.OUTPUT)["PREDICTED"], expected["PREDICTED"])
    assert workers.scheduler.n_tasks > 20
    with pytest.raises(QgsProcessingException, match="Canceled"):
        run("learn", parameters, log=at(15, Log.cancel))


def test_a_cluster_without_workers_ends_the_wait(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 1.0)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        pytest.raises(QgsProcessingException, match="has no workers"),
    ):
        run("learn", points(), **QUICK, SCHEDULER=empty.scheduler_address)


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and never listening
        with pytest.raises(QgsProcessingException, match="No Dask scheduler answers"):
            run("learn", points(), SCHEDULER=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


def test_a_worker_without_the_package_is_named(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as own:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", own.scheduler_address, "--no-nanny"]
        with subprocess.Popen([*command, "--host", "127.0.0.1", "--no-dashboard"], cwd="/") as worker:
            try:
                own.wait_for_workers(1, timeout=60)
                with pytest.raises(QgsProcessingException, match="lacks the Python package gwr_toolbox"):
                    run("learn", points(), **QUICK, SCHEDULER=own.scheduler_address)
            finally:
                worker.kill()


def test_a_local_file_error_is_not_blamed_on_the_cluster(workers, tmp_path):
    (folder := tmp_path / "results").mkdir()
    log = at(20, lambda _: (folder.rmdir(), folder.touch()))
    with pytest.raises(QgsProcessingException, match=r"^“Saved model” \(MODEL\) could not be written"):
        run("learn", points(), **QUICK, SCHEDULER=workers.scheduler_address, MODEL=str(folder / "m.gwr"), log=log)
