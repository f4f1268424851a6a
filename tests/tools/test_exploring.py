"""Local statistics, selection and comparison, through the tools."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import QgsProcessingException

from gwr_toolbox import core
from support import data
from support.layers import GEORGIA, colors, contents, points, read, run

COORDS, X, Y = data.base(400)


def test_local_statistics_are_pythons_with_styles_and_a_report(tmp_path):
    job = {"INPUT": points((COORDS, X, Y))["INPUT"], "FIELDS": ["y", "X1", "x2"], "LAYOUT": False}
    found = run("localstatistics", job, OUTPUT=str(tmp_path / "out.gpkg"), REPORT=str(tmp_path / "r.html"), load=True)
    expected, fields = core.local_statistics(COORDS, {"y": Y, "x1": X[:, 0], "x2": X[:, 1]}), read(found.OUTPUT)
    assert expected.bandwidth == found.BANDWIDTH
    for name, values in list(expected.to_dict().items())[:-1]:
        assert_allclose(fields[name], values, atol=1e-6)
    assert "Local correlations" in (tmp_path / "r.html").read_text()
    shown = run("localstatistics", job).OUTPUT
    assert shown.styleManager().currentStyle() == "Correlation: y with x1"
    assert shown.styleManager().setCurrentStyle("Median: x2")
    assert len(set(colors(shown))) == 5


def test_one_field_on_a_distance_table_and_words_are_named(tmp_path):
    table = run("contiguitydistances", INPUT=data.SAMPLE, ID_FIELD="AreaKey").OUTPUT
    job = {"INPUT": data.SAMPLE, "FIELDS": ["PctPov"], "DISTANCES": table, "ID_FIELD": "AreaKey", "LAYOUT": False}
    fields = read(run("localstatistics", job, NEIGHBORHOOD=1, REPORT=str(tmp_path / "r.html")).OUTPUT)
    assert np.corrcoef(fields["MEAN_PctPov"], fields["PctPov"])[0, 1] > 0.5
    with pytest.raises(QgsProcessingException, match="kind"):
        run("localstatistics", points(kind=["u", "v"] * 100), FIELDS=["y", "kind"])


def test_selection_feeds_the_fitting_tools(tmp_path):
    random = np.random.default_rng(3)
    kind, size, idle = random.choice(["a", "b", "c"], 400), np.exp(random.normal(size=400)), random.random((3, 400))
    more = {"kind": kind, "sort": kind[::-1], "size": size, "idle": idle[0], "logged": idle[1], "kept": idle[2]}
    job = points((COORDS, X, np.exp(Y + (kind == "a") + np.log(size))), **more)
    lists = {
        "EXPLANATORY": ["x1", "x2", "idle"],
        "CATEGORICAL": ["kind", "sort"],
        "LOG_FIELDS": ["y", "size", "logged"],
    }
    found = run("selectvariables", job | lists, REQUIRED_FIELDS=["KEPT"], REPORT=str(tmp_path / "r.html"), LAYOUT=False)
    assert (found.SELECTED, found.GLOBAL_FIELDS) == ("x1;x2;kept;size;kind", "x2;kept;size;kind")
    chosen = {name: getattr(found, name) for name in ("GLOBAL_FIELDS", "CATEGORICAL", "LOG_FIELDS")}
    assert pytest.approx(found.AICC) == run("gwr", job | chosen, EXPLANATORY=found.SELECTED).AICC
    tried = read(found.OUTPUT)
    assert list(tried["VARYING"][tried["KIND"] == "chosen"]) == ["x1"]
    assert all(words in (tmp_path / "r.html").read_text() for words in ("The path", "Near rivals", "optimistic"))


def test_a_comparison_as_a_report_and_tables_that_harm_nothing(tmp_path):
    models = [str(tmp_path / f"{name}.gwr") for name in ("=plain", "local_50%", "multi")]
    fits = [
        run(tool, GEORGIA, MODEL=path) for tool, path in zip(("globalregression", "gwr", "mgwr"), models, strict=True)
    ]
    lows, widths, highs = (
        np.array(getattr(fits[2], f"BANDWIDTHS{end}").split(","), float) for end in ("_LOW", "", "_HIGH")
    )
    assert ((lows <= widths) & (widths <= highs) & (lows < highs)).all()

    folder = tmp_path / "tables"
    job = {"MODELS": models, "TABLES": str(folder), "REPORT": str(tmp_path / "r.html")}
    assert str(folder) == run("comparemodels", job).TABLES
    with (folder / "comparison.csv").open(encoding="utf-8-sig") as file:
        rows = {row[0]: row[1:] for row in csv.reader(file)}
    assert rows["Model"] == ["'=plain", "local_50%", "multi"]
    assert_allclose(np.array(rows["AICc"], float), [fit.AICC for fit in fits], atol=0.05)
    assert r"local\_50\%" in (folder / "comparison.tex").read_text()

    before = contents(folder)
    run("comparemodels", job)
    assert contents(folder) == before
    (folder / "comparison.csv").write_text("my edits")
    run("comparemodels", job)
    assert (folder / "comparison.csv").read_text() == "my edits"
    assert (folder / "comparison_2.csv").read_bytes() == before["comparison.csv"]

    with pytest.raises(QgsProcessingException, match="would overwrite"):
        run("comparemodels", job, REPORT=models[0])
    run("gwr", points(), MODEL=models[2])
    with pytest.raises(QgsProcessingException, match="159 and 200 features"):
        run("comparemodels", job)
