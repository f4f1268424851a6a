"""From a run to a paper: the figure, colors, the project, the layout and tables, and a place explained."""

import csv
import io
import re

import numpy as np
import pytest
from matplotlib.image import imread
from numpy.testing import assert_allclose
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsLayoutExporter,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPicture,
    QgsProcessingException,
    QgsProject,
)

from support import data
from support.layers import GEORGIA, ORIGIN, Log, colors, layer, points, read, run


def items(layout, kind):
    return [item for item in layout.items() if isinstance(item, kind)]


def layouts():
    return QgsProject.instance().layoutManager().printLayouts()


def test_the_figure_is_fit_for_a_journal(tmp_path):
    made = {kind: tmp_path / f"figure.{kind}" for kind in ("pdf", "svg", "png")}
    for path in made.values():
        assert str(path) == run("gwr", GEORGIA, BANDWIDTH=90, FIGURE=str(path)).FIGURE
    assert b"/Type3" not in made["pdf"].read_bytes()
    drawing = made["svg"].read_text()
    assert drawing.count("<path") > 4 * 159
    assert "PctBach per unit of PctRural" in drawing
    assert imread(made["png"]).shape[1] == pytest.approx(180 / 25.4 * 300, abs=1)
    with pytest.raises(QgsProcessingException, match=r"must end in \.pdf"):
        run("gwr", GEORGIA, FIGURE=str(tmp_path / "figure.docx"))


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326"])
def test_polygons_are_drawn_with_their_holes(crs, tmp_path):
    def ring(x, y, half):
        corners = np.array([x, y]) + half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
        return "(" + ", ".join(f"{a} {b}" for a, b in corners) + ")"

    def inked(hole):
        shapes = [f"Polygon({ring(x, y, 0.5)}{f', {ring(x, y, 0.35)}' * hole})" for x in range(8) for y in range(8)]
        made = layer([None, *shapes], {"v": np.arange(65.0)}, crs=crs, kind="Polygon")
        path = run("localstatistics", INPUT=made, FIELDS=["v"], FIGURE=str(tmp_path / "f.png")).FIGURE
        return (imread(path)[..., :3].min(2) < 0.9).mean()

    assert inked(False) > 0.45
    assert inked(True) / inked(False) == pytest.approx(0.51, abs=0.06)


def test_colors_are_honest_and_legends_have_units():
    shown = run("mgwr", points(data.base(400)), BANDWIDTHS="400,60,400").OUTPUT

    def style(title):
        assert shown.styleManager().setCurrentStyle(title)
        return [item.label() for item in shown.renderer().legendSymbolItems()], set(colors(shown))

    labels, used = style("Coefficient: x2")
    assert len(used) == 1
    assert labels[:2] == ["Coefficient of x2", "y per unit of x2"]
    assert re.fullmatch(r"Global: -[01][.\d]*", labels[2])
    assert len(style("Coefficient: x1")[1]) >= 5
    assert "Not significant" not in style("Coefficient: x1, without the mask")[0]
    assert len(style("Residual clusters")[1]) == len(set(read(shown)["LISA"]))
    assert style("VIF: x1")[1] == {"#fddbc7"}


def test_a_mask_does_not_magnify_what_it_leaves():
    shown = run("gwr", GEORGIA).OUTPUT
    assert shown.styleManager().setCurrentStyle("Coefficient: PctPov")
    assert len(set(colors(shown))) <= 3


def test_the_project_is_tidy_and_the_layout_has_real_maps(tmp_path):
    project, job = QgsProject.instance(), GEORGIA | {"BANDWIDTH": 90, "REPORT": "TEMPORARY_OUTPUT"}
    found = run("gwr", job, RASTERS=str(tmp_path), CELL_SIZE=30_000, load=True)
    result, group = project.layerTreeRoot().children()
    assert result.name() == "GWR: PctBach ~ PctRural + PctPov + PctBlack"
    assert "PctBach" in found.REPORT
    assert (group.isExpanded(), group.isMutuallyExclusive()) == (False, True)
    assert [node.name() for node in group.children() if node.isVisible()] == ["C_PctRural"]

    (layout,) = layouts()
    maps, legends = items(layout, QgsLayoutItemMap), items(layout, QgsLayoutItemLegend)
    assert {legend.linkedMap() for legend in legends} == set(maps)
    assert len({each.layerStyleOverrides()[result.layerId()] for each in maps}) == 4
    assert {each.mode() for each in items(layout, QgsLayoutItemPicture)} == {Qgis.PictureFormat.SVG}


def test_a_rerun_replaces_the_layout_unless_it_was_edited_and_it_survives_saving(tmp_path):
    project, job = (
        QgsProject.instance(),
        GEORGIA | {"REPORT": str(tmp_path / "r.html"), "OUTPUT": str(tmp_path / "o.gpkg")},
    )

    def page():
        image = QgsLayoutExporter(layouts()[0]).renderPageToImage(0, dpi=40)
        return np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)

    run("gwr", job, BANDWIDTH=90, load=True)
    before = page()
    assert project.write(str(tmp_path / "p.qgz"))
    project.clear()
    assert project.read(str(tmp_path / "p.qgz"))
    assert (page() != before).mean() < 1e-4

    run("gwr", job, BANDWIDTH=70, EXPLANATORY=["PctRural"], load=True)
    (layout,) = layouts()
    assert len(items(layout, QgsLayoutItemMap)) == 2
    items(layout, QgsLayoutItemMap)[0].moveContent(0.01, 0)
    for bandwidth in (60, 50):
        run("gwr", job, BANDWIDTH=bandwidth, load=True)
    assert len(layouts()) == 2
    assert layout in layouts()


def test_tables_paste(tmp_path):
    odd, (coords, X, y) = "=a_b & 50%", data.base(300)
    job = points((coords, X, y), **{odd: np.random.default_rng(0).normal(size=300) * 1e4}, kind=["u", "v", "w"] * 100)
    job |= {"EXPLANATORY": ["x1", odd], "GLOBAL_FIELDS": ["x2"], "CATEGORICAL": ["kind"], "STANDARDIZE": True}
    fields = read(run("gwr", job, TABLES=str(tmp_path), REPORT=str(tmp_path / "r.html"), LAYOUT=False).OUTPUT)
    tables = {path.stem: list(csv.reader(io.StringIO(path.read_text("utf-8-sig")))) for path in tmp_path.glob("*.csv")}
    assert tables.keys() == {"coefficients", "standardized", "global_terms", "diagnostics", "terms"}
    assert all(cell for table in tables.values() for row in table for cell in row)
    assert [row[0] for row in tables["coefficients"]] == ["Term", "Intercept", "x1", f"'{odd}"]
    for row in tables["coefficients"][1:]:
        assert len({re.sub(r"\d(?=\d*(e|$))", "0", cell.partition(".")[2]) for cell in row[1:8]}) == 1
    assert_allclose(np.array(tables["global_terms"][1][1:3], float), [fields["C_x2"][0], fields["SE_x2"][0]], atol=1e-3)
    assert float(tables["standardized"][1][5]) == pytest.approx(np.median(fields["Z_x1"]), abs=1e-3)
    assert r"{=a\_b \& 50\%} & " in (tmp_path / "coefficients.tex").read_text()
    assert "Methods, for a paper" in (tmp_path / "r.html").read_text()

    run("globalregression", job, STANDARDIZE=False, TABLES=str(tmp_path))
    run("gwr", job, STANDARDIZE=False, TABLES=str(tmp_path))
    kept = tables.keys() - {"standardized"} | {"coefficients_2", "diagnostics_2", "tests"}
    assert {path.stem for path in tmp_path.glob("*.tex")} == kept


@pytest.mark.parametrize("tool", ["gwr", "mgwr", "globalregression"])
def test_a_place_is_explained(tool, tmp_path):
    model, (coords, *_) = str(tmp_path / "m.gwr"), data.base()
    fitted, (x, y) = read(run(tool, points(), MODEL=model).OUTPUT), coords[9] + ORIGIN
    found = run("explainplace", MODEL=model, PLACE=f"{x},{y} [EPSG:32633]", REPORT=str(tmp_path / "r.html"))
    assert pytest.approx(fitted["PREDICTED"][9]) == found.PREDICTED
    assert read(found.OUTPUT)["WEIGHT"].max() == 1
    assert (tmp_path / "r.html").read_text().count("<img") == 2
    assert not layouts()
    assert (
        "beyond the reach" in run("explainplace", MODEL=model, PLACE="16,47 [EPSG:4326]").warnings
        or tool == "globalregression"
    )


def test_a_long_fit_says_what_it_is_doing_and_help_is_a_file():
    log = Log()
    log.setProgressText = (said := []).append
    run("mgwr", points(), log=log)
    assert {"Searching for the bandwidth", "Round 1: the bandwidth of x1", "Testing which slopes vary"} <= set(said)
    assert QgsApplication.processingRegistry().algorithmById("gwr:gwr").helpUrl().startswith("file://")
