"""Makes the checkout importable as gwr_toolbox, whatever its folder is called, here and in subprocesses."""

import atexit
import gc
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import QgsProcessingContext, QgsVectorLayer
from qgis.PyQt import sip

gdal.UseExceptions()  # for the tests' own calls; the plugin must not rely on it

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
    # Layers must be freed before QGIS exits, and it keeps the frames of any test in which a tool raised.
    gc.collect()
    for each in gc.get_objects():
        if type(each) in (QgsVectorLayer, QgsProcessingContext) and not sip.isdeleted(each) and sip.ispyowned(each):
            sip.delete(each)
