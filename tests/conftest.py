"""Makes the checkout importable as gwr_toolbox, whatever its folder is called, here and in subprocesses."""

import atexit
import gc
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

PLUGINS = Path(tempfile.mkdtemp(prefix="gwr-plugins-"))
atexit.register(shutil.rmtree, PLUGINS)
(PLUGINS / "gwr_toolbox").symlink_to(Path(__file__).resolve().parent.parent)
sys.path.insert(0, str(PLUGINS))
os.environ["PYTHONPATH"] = os.pathsep.join([str(PLUGINS), os.environ.get("PYTHONPATH", "")])
os.environ["QGIS_PLUGINPATH"] = str(PLUGINS)


@pytest.fixture(scope="session")
def plugin(qgis_processing):
    import gwr_toolbox

    loaded = gwr_toolbox.classFactory(None)
    loaded.initGui()
    yield loaded
    loaded.unload()
    gc.collect()  # QGIS objects must be freed before QGIS exits
