"""The fitting tools' fields, styles, reports and records."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qgis.core import QgsApplication, QgsLayoutItemPicture, QgsProcessingException, QgsProject

from gwr_toolbox.core import fit_gwr, fit_mgwr
from gwr_toolbox.core.data.settings import CHOICES
from support import data, oracle
from support.layers import GEORGIA, ORIGIN, colors, layer, opened, points, read, run

SHARED = """INTERCEPT SE_INTERCEPT T_INTERCEPT SIG_INTERCEPT C_x1 SE_x1 T_x1 SIG_x1
    PREDICTED RESIDUAL STD_RESID INFLUENCE COND NEIGHBORS STATUS"""


def test_georgia_gives_the_published_figures():
    found = run("gwr", GEORGIA, X_FIELD="X", Y_FIELD="Y")
    assert (found.BANDWIDTH, found.FEATURES_USED, found.BANDWIDTH_LOW, found.BANDWIDTH_HIGH) == (93, 159, 62, 139)
    assert (found.AICC, found.GLOBAL_AICC) == pytest.approx((896.349995, 908.319245))
    assert found.OUTPUT.wkbType() == opened(data.SAMPLE).wkbType()
    for text in (
        "159 of 159 features",
        "PctRural",
        "93 neighbors",
        "Adjusted R²",
        "Sigma² MLE",
        "Effective degrees",
        "93: 896.35",
    ):
        assert text in found.log


@pytest.mark.parametrize("tool", ["gwr", "mgwr"])
@pytest.mark.parametrize(
    ("kind", "own"), [(0, "LOCAL_R2 COOKS_D"), (1, "DEV_RESID LOCAL_DEV PROB"), (2, "DEV_RESID LOCAL_DEV")]
)
def test_each_model_type_has_its_fields_and_cores_values(tool, kind, own, tmp_path):
    *rows, population = data.counts(gamma=True)
    rows = [data.base(), data.binary(200), rows][kind]
    parameters = points(rows, people=population, **{"y": rows[2] > 0} if kind == 1 else {})
    found = run(
        tool,
        parameters,
        MODEL_TYPE=kind,
        EXPOSURE="people" if kind == 2 else None,
        STANDARDIZE=True,
        REPORT=str(tmp_path / "r.html"),
    )
    fit = {"gwr": fit_gwr, "mgwr": fit_mgwr}[tool](
        *rows, family=list(CHOICES["family"])[kind], exposure=population if kind == 2 else None
    )
    fields = read(found.OUTPUT)
    assert set(f"{SHARED} {own}".split()) <= set(fields)
    assert_allclose(fields["C_x2"], fit.coefficients[:, 2], atol=1e-5)
    assert_allclose(fields["PROB" if kind == 1 else "PREDICTED"], fit.fitted, rtol=1e-5, atol=1e-6)
    assert_allclose(fields["Z_x1"], fields["C_x1"] * rows[1][:, 0].std() / (rows[2].std() if kind == 0 else 1))
    assert found.DEVIANCE_EXPLAINED == pytest.approx(fit.summary.explained)
    assert ("negative binomial" in found.log) == (kind == 2)
    assert ("by the outcome" in (tmp_path / "r.html").read_text()) == (kind == 1)


@pytest.mark.parametrize("kernel", range(6))
def test_kernels_are_in_their_public_order(kernel):
    name = ["bisquare", "gaussian", "gaussian-arcgis", "exponential", "tricube", "boxcar"][kernel]
    found = run("gwr", points(), KERNEL=kernel, NEIGHBORHOOD=1, BANDWIDTH=3000, NEIGHBOR_LIMIT=45, STANDARD_ERRORS=1)
    expected = oracle.gwr(*data.base(), kernel=name, adaptive=False, bandwidth=3000, neighbor_limit=45)
    assert_allclose(read(found.OUTPUT)["SE_x1"], expected.standard_errors[:, 1])


def test_search_options_and_the_variation_test():
    found = run(
        "gwr", points(), SEARCH=2, CRITERION=3, MIN_BANDWIDTH=30, MAX_BANDWIDTH=130, STEP=50, TEST_VARIATION=True
    )
    assert re.findall(r"^  (\d+): ", found.log, re.MULTILINE) == ["30", "80", "130"]
    assert re.search(r"x1: .*by shuffling 0.0050", found.log)


def test_multiscale_bandwidths_can_be_fed_back():
    found = run("mgwr", points(), NEIGHBORHOOD=1)
    assert found.AICC == pytest.approx(run("mgwr", points(), NEIGHBORHOOD=1, BANDWIDTHS=found.BANDWIDTHS).AICC)
    assert run("mgwr", points(), BANDWIDTHS="80, ,120").BANDWIDTHS.split(",")[::2] == ["80", "120"]


@pytest.mark.parametrize("name", [None, "out.gpkg", "out.shp", "out.geojson"])
def test_the_layer_opens_styled_on_residuals_with_its_record(name, tmp_path):
    y = data.base()[2].tolist()
    y[3] = None
    found = run("gwr", points(y=y), OUTPUT=str(tmp_path / name) if name else "TEMPORARY_OUTPUT")
    residuals, drawn = read(found.OUTPUT)["STD_RESID"], colors(found.OUTPUT)
    classes = np.where(np.isnan(residuals), 7, np.digitize(residuals, [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5]))
    assert len({*zip(classes, drawn, strict=True)}) == len(set(classes)) == len(set(drawn)) >= 6
    reopened = opened(found.OUTPUT)
    if name and name != "out.gpkg":
        reopened.loadDefaultMetadata()  # as the desktop does for a sidecar file
    assert json.loads(reopened.metadata().abstract())["config_hash"] == found.CONFIG_HASH


def test_named_styles_gray_what_is_not_significant(tmp_path):
    found = run("gwr", GEORGIA, OUTPUT=str(tmp_path / "out.gpkg"), load=True)
    (loaded,) = QgsProject.instance().mapLayers().values()
    names = {
        "Standardized residuals",
        "Intercept",
        "Local R²",
        "Condition number",
        "Residual clusters",
        "Intercept, without the mask",
        *(f"Coefficient: {x}{mask}" for x in GEORGIA["EXPLANATORY"] for mask in ("", ", without the mask")),
        *(f"VIF: {x}" for x in GEORGIA["EXPLANATORY"]),
    }
    assert set(loaded.styleManager().styles()) == names == set(opened(found.OUTPUT).listStylesInDatabase()[2])
    loaded.styleManager().setCurrentStyle("Coefficient: PctPov")
    assert_array_equal(colors(loaded) == "#c4c4c4", read(loaded)["SIG_PctPov"] == 0)


def test_the_report_is_self_contained_and_its_charts_join_the_project_once(tmp_path):
    for _ in range(2):
        found = run("gwr", GEORGIA, REPORT=str(tmp_path / "report.html"))
    page = (tmp_path / "report.html").read_text()
    assert (
        page.index("What was found")
        < page.index("Global and local")
        < page.index("Diagnostics")
        < page.index(found.CONFIG_HASH)
    )
    assert re.findall(r'(?:src|href)="(\w+):', page) == ["data"] * 4
    (layout,) = QgsProject.instance().layoutManager().printLayouts()
    pictures = [item for item in layout.items() if isinstance(item, QgsLayoutItemPicture)]
    assert len(pictures) == 4
    assert not any(picture.isMissingImage() for picture in pictures)


def test_twenty_variables_and_many_rows_make_a_report(tmp_path):
    (coords, _, y), X = data.base(3500), np.random.default_rng(1).normal(size=(3500, 21))
    names = [f"v{j}" for j in range(21)]
    made = layer(coords + ORIGIN, {"y": y, **dict(zip(names, X.T, strict=True))})
    run("globalregression", INPUT=made, DEPENDENT="y", EXPLANATORY=names, REPORT=str(tmp_path / "r.html"))
    assert "Only the first 19 fields" in (tmp_path / "r.html").read_text()


def test_the_hash_follows_what_affects_the_result_and_nothing_else(tmp_path):
    coords, X, y = data.base()
    same = run("gwr", points()).CONFIG_HASH
    assert (
        run("gwr", points((coords[::-1], X[::-1], y[::-1])), OUTPUT=str(tmp_path / "a.gpkg"), KERNEL=0).CONFIG_HASH
        == same
    )
    changes = [
        {"KERNEL": 4},
        {"SEED": 1},
        {"ALPHA": 0.1},
        {"BANDWIDTH": 50},
        {"SIGNIFICANCE": 1},
        {"GLOBAL_FIELDS": "x2"},
        {"NEIGHBOR_LIMIT": 90},
    ]
    changes += [points(y=y + 1e-9), points((coords + 1, X, y))]
    assert len({same, *(run("gwr", points(), **change).CONFIG_HASH for change in changes)}) == len(changes) + 1


@pytest.mark.parametrize("tool", ["gwr", "mgwr", "globalregression"])
def test_categories_become_global_indicators(tool):
    wall = np.resize(["brick", "wood", "brick", "stone"], 200)
    y = data.base()[2] + 2 * (wall == "wood") - (wall == "stone")
    found = run(tool, points(y=y, wall=wall), CATEGORICAL="wall")
    fields = read(found.OUTPUT)
    assert "reference level, “brick”" in found.log
    assert_allclose(fields["C_wall_wood"], 2, atol=0.3)
    assert np.ptp(fields["C_wall_stone"]) == 0
    other = read(run(tool, points(y=y, wall=wall), CATEGORICAL="wall", REFERENCE_LEVELS="wood").OUTPUT)
    assert_allclose(other["C_wall_brick"], -fields["C_wall_wood"], atol=1e-4)


def test_categories_can_vary_and_an_id_is_refused():
    codes = np.arange(200) % 2 * 10
    assert (
        np.ptp(read(run("gwr", points(code=codes), CATEGORICAL="code", LOCAL_CATEGORIES=True).OUTPUT)["C_code_10"]) > 0
    )
    with pytest.raises(QgsProcessingException, match="id has 200 different values"):
        run("gwr", points(id=np.arange(200)), CATEGORICAL="id")


def test_global_fields_cure_a_field_that_is_constant_in_windows():
    parameters = points(east=(data.base()[0][:, 0] > 5000) * 1)
    broken = run("gwr", parameters, EXPLANATORY="x1;x2;east")
    assert "GLOBAL_FIELDS" in broken.warnings
    assert all(
        "east" in status
        for status, value in zip(*map(read(broken.OUTPUT).get, ("STATUS", "C_east")), strict=True)
        if np.isnan(value)
    )
    assert set(read(run("gwr", parameters, GLOBAL_FIELDS="east").OUTPUT)["STATUS"]) == {"ok"}


def test_global_regression_says_whether_a_spatial_model_is_needed(tmp_path):
    found = run("globalregression", GEORGIA, REPORT=str(tmp_path / "r.html"))
    assert (found.R2, found.F) == pytest.approx((0.485273, 48.7102), rel=1e-5)
    assert "A spatial model is called for" in found.log
    assert "not normal" in found.warnings
    assert "Q-Q plot" in (tmp_path / "r.html").read_text()
    assert len(set(colors(found.OUTPUT))) > 4


def test_the_comparisons_results_reproduce_its_choice(tmp_path):
    found = run("compareneighborhoods", GEORGIA, REPORT=str(tmp_path / "r.html"))
    assert (found.NEIGHBORHOOD, found.DENSITY_CV < 0.6) == (1, True)
    assert run("gwr", GEORGIA, NEIGHBORHOOD=found.NEIGHBORHOOD, BANDWIDTH=found.BANDWIDTH).AICC == found.FIXED_AICC
    assert "Swing in sparse areas" in (tmp_path / "r.html").read_text()


def test_every_tool_and_parameter_has_help():
    tools = QgsApplication.processingRegistry().providerById("gwr").algorithms()
    assert len(tools) == 15
    for tool in tools:
        assert tool.shortHelpString()
        assert len(tool.tags()) > 5
        assert not tool.icon().isNull()
        assert all(parameter.help() for parameter in tool.parameterDefinitions())
