"""The example models, and the tools as parts of models."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingModelAlgorithm

from support import data
from support.layers import GEORGIA, ORIGIN, colors, read, read_raster, run, write_raster

pytestmark = pytest.mark.usefixtures("plugin")


def example(name):
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(data.ROOT / "resources" / "models" / f"{name}.model3"))
    assert model.validate() == (True, [])
    return model


def test_global_regression_then_the_comparison_then_gwr(tmp_path):
    reports = {name: str(tmp_path / f"{name}.html") for name in ("global_report", "comparison_report", "local_report")}
    inputs = {"layer": data.SAMPLE, "dependent": "PctBach", "explanatory": GEORGIA["EXPLANATORY"]}
    found = run(example("global_to_gwr"), inputs, **reports, local_results=str(tmp_path / "out.gpkg"))
    direct = run("gwr", GEORGIA, NEIGHBORHOOD=1)
    assert read(found.local_results)["C_PctPov"] == pytest.approx(read(direct.OUTPUT)["C_PctPov"])
    assert len(set(colors(found.local_results))) > 4
    assert len(list(tmp_path.glob("*.html"))) == 3


def test_rasters_to_samples_to_a_probability_raster(tmp_path):
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, 60, 60))
    chance = 1 / (1 + np.exp(-np.linspace(-2, 2, 60) * first - second))
    outcome, *bands = (
        write_raster(tmp_path / f"{index}.tif", values, *ORIGIN, 100)
        for index, values in enumerate([random.random((60, 60)) < chance, first, second])
    )
    stack = str(tmp_path / "stack.vrt")
    gdal.BuildVRT(stack, bands, separate=True)
    inputs = {"outcome": outcome, "predictors": stack, "scenario": stack}
    found = run(
        example("rasters_to_probability"), inputs, local_results="TEMPORARY_OUTPUT", probability=str(tmp_path / "p.tif")
    )
    assert np.corrcoef(read_raster(found.probability)[1], chance.ravel())[0, 1] > 0.95


def test_candidates_to_three_compared_models(tmp_path):
    inputs = {"layer": data.SAMPLE, "dependent": "PctBach", "candidates": ["PctRural", "PctEld", "PctFB", "PctPov"]}
    outputs = {name: str(tmp_path / f"{name}.html") for name in ("selection_report", "comparison_report")}
    outputs |= dict.fromkeys(["local_results", "multiscale_results"], "TEMPORARY_OUTPUT")
    found = run(example("candidates_to_comparison"), inputs | outputs, tables=str(tmp_path))
    assert "C_PctRural" in read(found.multiscale_results)
    assert "C_PctEld" not in read(found.local_results)
    assert (tmp_path / "comparison.csv").read_text("utf-8-sig").startswith("Model,Global,GWR,Multiscale")
