"""Numbers, dates, categories and outcomes as people write them, and tables as they save them."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal, ogr
from qgis.core import QgsProcessingException, QgsRasterLayer
from qgis.PyQt.QtCore import QDate, QLocale

from gwr_toolbox.algorithms.inputs.dates import date_text, read_dates
from gwr_toolbox.algorithms.inputs.values import Field
from gwr_toolbox.core import GwrError
from gwr_toolbox.core.support.messages import Message
from support import data
from support.layers import CRS, ORIGIN, layer, points, read, run, write_raster

COORDS, X, Y = data.base()
DATES = [QDate(2000, 1, 1).addDays(int(day)) for day in np.random.default_rng(1).integers(2000, size=200)]
SPACE_TIME = {"TIME_FIELD": "when", "TIME_SCALE": 4, "BANDWIDTH": 60}


def slopes(parameters, **more):
    return read(run("gwr", {"BANDWIDTH": 60, **parameters}, **more).OUTPUT)["C_x1"]


def written(form, dates=DATES, language="en_US"):
    return [QLocale(language).toString(date, form) for date in dates]


def days(*values, order=None):
    found = read_dates(Field("when", list(values), np.arange(len(values))), order)
    return found and found.days


@pytest.mark.parametrize(
    "form",
    [
        *("yyyyMMdd'T000000'", "dd-MMM-yyyy", "yyyy/M/d", "dd/MM/yyyy", "MM/dd/yyyy", "dd.MM.yyyy", "yyyyMMdd"),
        *("M/d/yy", "d-MMM-yy", "ddMMMyyyy", "MMMM d, yyyy", "ddd, dd MMM yyyy '00:00:00 GMT'", "yyyy.MM.dd"),
        *("M/d/yyyy '12:00:00 AM'", "yyyyMMdd'000000'", "yyyy年M月d日", "yyyy-MM-dd '01:00:00+01'", "d. M. yyyy"),
    ],
)
def test_dates_give_the_result_of_real_ones(form):
    found = run("gwr", points(when=written(form)), **SPACE_TIME)
    assert_allclose(read(found.OUTPUT)["C_x1"], slopes(points(when=DATES), **SPACE_TIME))
    assert re.search(r"when is read as dates, so “.+” is 200\d-\d\d-[123]\d", found.log)


@pytest.mark.parametrize("form", ["yyyy-MM", "yyyyMM", "MM/yyyy", "MMM yyyy", "MMM-yy", "yyyy'M'MM", "yyyy/M"])
def test_months_are_their_first_days(form):
    assert [date_text(day) for day in days(*written(form))] == written("yyyy-MM-'01'")


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("2024Q3", "2024-07-01"),
        ("Q4 2023", "2023-10-01"),
        ("5 de marzo de 2024", "2024-03-05"),
        ("Sept 3rd, 2024", "2024-09-03"),
        ("25/12/2024 6:30 pm", "2024-12-25T18:30"),
        ("2024/12/25 18:30:15.1234567Z", "2024-12-25T18:30:15.123456"),
        ("20241225T1830-0500", "2024-12-25T23:30"),
        (202412251830, "2024-12-25T18:30"),
        (20241225.0, "2024-12-25"),
    ],
)
def test_single_forms(text, iso):
    assert_allclose(days(text, None, "NA"), [*days(iso), np.nan, np.nan], rtol=1e-13)


@pytest.mark.parametrize("values", [(2023, 2024), (20240105, 20241301), (198001, 198013), (2024.1, 2024.5), (100001,)])
def test_other_numbers_stay_numbers(values):
    assert days(*values) is None


def test_whole_numbers_that_are_all_dates_are_dates():
    found = run("gwr", points(when=[int(text) for text in written("yyyyMMdd")]), **SPACE_TIME)
    assert_allclose(read(found.OUTPUT)["C_x1"], slopes(points(when=DATES), **SPACE_TIME))
    assert "when is read as dates" in found.log


def test_an_unclear_order_names_both_readings_and_the_cure_works():
    dates = [QDate(2000 + i % 7, 1 + i % 11, 1 + i % 12) for i in range(13, 213)]
    with pytest.raises(QgsProcessingException, match=r"2006-03-02 with the day first, 2006-02-03 .*DATE_ORDER"):
        run("gwr", points(when=written("dd/MM/yyyy", dates)), **SPACE_TIME)
    for order, form in enumerate(["dd/MM/yyyy", "MM/dd/yy", "yy.MM.dd"], 1):
        found = slopes(points(when=written(form, dates)), **SPACE_TIME, DATE_ORDER=order)
        assert_allclose(found, slopes(points(when=dates), **SPACE_TIME))
    with pytest.raises(GwrError, match="“12/25/2024” in feature 1, which is no date or number like the others"):
        days("25/12/2024", "12/25/2024")


def test_a_model_of_numeric_times_keeps_reading_them_as_numbers(tmp_path):
    numbers = [int(text) for text in written("yyyyMMdd")]
    training = points(when=[20009999, *numbers[1:]])
    fit = run("gwr", training, **SPACE_TIME | {"TIME_SCALE": 0.1}, MODEL=str(tmp_path / "m.gwr"))
    found = run("predict", points(when=numbers), MODEL=fit.MODEL)
    assert_allclose(read(found.OUTPUT)["PREDICTED"][1:], read(fit.OUTPUT)["PREDICTED"][1:])
    with pytest.raises(QgsProcessingException, match="time is a number, but when holds dates"):
        run("predict", points(when=DATES), MODEL=fit.MODEL)


@pytest.mark.parametrize("form", ["{}%", "{} %", "%{}", "comma"])
def test_a_column_of_percentages(form):
    values = X[:, 0].round(4)
    texts = [f"{v}%".replace(".", ",") if form == "comma" else form.format(v) for v in values]
    values[:2], texts[:2] = [0, np.nan], ["0", "n/a"]
    found = run("gwr", points(x1=texts), BANDWIDTH=60)
    assert_allclose(read(found.OUTPUT)["C_x1"], slopes(points(x1=values)))
    assert "x1 is read in percent" in found.log
    assert ("decimal comma" in found.log) == (form == "comma")


def test_percentages_among_shares_are_refused():
    with pytest.raises(QgsProcessingException, match=r"“8\.2%” in feature 1, but other values have no %"):
        run("gwr", points(x1=["8.2%", "0.07"] * 100))


PEOPLE = np.exp(X[:, 0] + 6.3).round().astype(int)
GROUPED = [f"{count:,}".replace(",", ".") for count in PEOPLE]


def test_points_among_whole_numbers_have_two_readings_and_both_can_be_chosen():
    with pytest.raises(QgsProcessingException, match=r"“(\d)\.(\d{3})” .* could mean \1\.\d+ or \1\2\. .*DECIMAL_MARK"):
        run("gwr", points(x1=GROUPED, x2=[repr(value) for value in X[:, 1].tolist()]))
    assert_allclose(slopes(points(x1=GROUPED), DECIMAL_MARK=2), slopes(points(x1=PEOPLE)))
    as_decimals = points(x1=[float(text) for text in GROUPED])
    assert_allclose(slopes(points(x1=GROUPED), DECIMAL_MARK=1), slopes(as_decimals))
    assert "add it again with this field as text" in run("gwr", as_decimals, BANDWIDTH=60).warnings


@pytest.mark.parametrize("first", ["1.500", "0", "2.5", "0.125"])
def test_three_decimals_throughout_are_decimals(first):
    texts = [first, *(f"{value + 6:.3f}" for value in X[1:, 0])]
    found = run("gwr", points(x1=texts), BANDWIDTH=60)
    assert_allclose(read(found.OUTPUT)["C_x1"], slopes(points(x1=[float(text) for text in texts])))
    assert "DECIMAL_MARK" not in found.warnings


@pytest.mark.parametrize("tool", ["gwr", "mgwr", "globalregression", "learn"])
def test_a_binary_outcome_of_two_words(tool, tmp_path):
    rows, quick = data.binary(200), {"MODEL_TYPE": 1, "BANDWIDTH": 150, "BANDWIDTHS": "150,150,150", "LEARNER": 2}
    words = ["Non-Functional" if each else "Functional" for each in rows[2]]
    words[5] = words[5].upper() + " "
    found = run(tool, points(rows, y=words), **quick, REPORT=str(tmp_path / "r.html"), MODEL=str(tmp_path / "m.gwr"))
    chances = read(run(tool, points(rows), **quick).OUTPUT)["PROB"]
    assert_allclose(read(found.OUTPUT)["PROB"], chances)
    assert "probability that y is “Non-Functional”" in (tmp_path / "r.html").read_text()
    assert "probability that y is “Non-Functional”" in run("predict", points(rows), MODEL=found.MODEL).log
    other = run(tool, points(rows, y=words), **quick, EVENT_LEVEL="functional")
    assert_allclose(read(other.OUTPUT)["PROB"], 1 - chances, atol=2e-3)
    assert other.CONFIG_HASH != found.CONFIG_HASH


def test_the_advice_on_outcomes_works():
    rows = data.binary(200)
    chances = read(run("globalregression", points(rows), MODEL_TYPE=1).OUTPUT)["PROB"]
    three = ["ill" if each else ["well", "cured"][i % 2] for i, each in enumerate(rows[2])]
    for values, listed, event in ((2 - rows[2], "1, 2", "1"), (three, "cured, ill, well", "ill")):
        with pytest.raises(QgsProcessingException, match=f"holds {listed}. .*EVENT_LEVEL"):
            run("globalregression", points(rows, y=values), MODEL_TYPE=1)
        found = run("globalregression", points(rows, y=values), MODEL_TYPE=1, EVENT_LEVEL=event)
        assert_allclose(read(found.OUTPUT)["PROB"], chances)
    found = run("globalregression", points(rows, y=rows[2] == 0), MODEL_TYPE=1, EVENT_LEVEL="false")
    assert_allclose(read(found.OUTPUT)["PROB"], chances)
    with pytest.raises(QgsProcessingException, match="no level “sick”"):
        run("globalregression", points(rows, y=three), MODEL_TYPE=1, EVENT_LEVEL="sick")
    with pytest.raises(QgsProcessingException, match="choose the binary model type") as error:
        run("globalregression", points(y=["up", "down"] * 100))
    assert "CATEGORICAL" not in str(error.value)


@pytest.mark.parametrize(
    ("codes", "used"),
    [("NA ZA BW", 200), ("na za bw", 200), ("NAN SUV LAX", 200), ("NA wood tin", 133), ("NA 1 2", 133)],
)
def test_na_among_codes_is_a_level(codes, used, tmp_path):
    parameters = points(land=np.resize(codes.split(), 200))
    found = run("globalregression", parameters, CATEGORICAL="land", MODEL=str(tmp_path / "m.gwr"))
    assert found.FEATURES_USED == run("predict", parameters, MODEL=found.MODEL).FEATURES_USED == used


TABLE = np.column_stack([COORDS + ORIGIN, Y, X]).tolist()
LOCATED = {**points(), "X_FIELD": "east", "Y_FIELD": "north", "FIELDS_CRS": CRS}
HEADER = ["east", "north", "y", "x1", "x2"]


def test_two_fields_that_differ_only_in_case(tmp_path):
    lines = ["XCoord,north,y,x1,x2,XCOORD", *(",".join(map(repr, [*row, 7])) for row in TABLE)]
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    found = slopes({**LOCATED, "INPUT": str(tmp_path / "rows.csv")}, X_FIELD="XCoord", OUTPUT=str(tmp_path / "o.gpkg"))
    assert_allclose(found, slopes(points()))


def workbook(path, **sheets):
    """Each sheet is a header and rows."""
    dataset = gdal.GetDriverByName("XLSX").Create(str(path), 0, 0, 0, gdal.GDT_Unknown)
    for name, (header, *rows) in sheets.items():
        sheet = dataset.CreateLayer(name, geom_type=ogr.wkbNone)
        kind = ogr.OFTString if isinstance(rows[0][0], str) else ogr.OFTReal
        sheet.CreateFields([ogr.FieldDefn(each, kind) for each in header])
        for row in rows:
            feature = ogr.Feature(sheet.GetLayerDefn())
            for index, value in enumerate(row):
                feature.SetField(index, value)
            sheet.CreateFeature(feature)
    return str(path)


def following_the_advice(path, advice):
    with pytest.raises(QgsProcessingException, match=advice) as error:
        run("gwr", LOCATED, INPUT=path)
    return slopes(LOCATED, INPUT=re.search(r"give the input as (.+?)(, or|\.$)", str(error.value))[1])


def test_data_on_another_sheet(tmp_path):
    notes = [["About", "Year"], [1, 2024]]
    path = workbook(tmp_path / "b.xlsx", Notes=notes, Codes=notes, **{"The data": [HEADER, *TABLE]})
    assert_allclose(following_the_advice(path, "also has “Codes”, “The data”"), slopes(points()))


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_header_that_is_taken_for_data(suffix, tmp_path):
    rows = [[*HEADER, "2020"], *([*map(repr, row), "1"] for row in TABLE)]
    if suffix == "csv":
        (tmp_path / "b.csv").write_text("\n".join(map(",".join, rows)))
    else:
        workbook(tmp_path / "b.xlsx", Data=rows)
    assert_allclose(following_the_advice(str(tmp_path / f"b.{suffix}"), "make row 1 the header"), slopes(points()))


def test_blank_rows_are_no_cause_for_alarm(tmp_path):
    lines = [HEADER + ["id"], *([*map(repr, row), str(i)] for i, row in enumerate(TABLE[:38])), *[[""] * 6] * 961]
    (tmp_path / "b.csv").write_text("\n".join(map(",".join, lines)))
    found = run("globalregression", LOCATED, INPUT=str(tmp_path / "b.csv"))
    assert "cannot be used" not in found.warnings
    assert "with 38 of 38 features" in found.log
    assert_array_equal(read(found.OUTPUT)["STATUS"], ["ok"] * 38 + ["blank row"] * 961)
    road = layer(["LineString(500000 5000000,510000 5010000)"], {"id": [1]}, kind="LineString")
    assert run("networkdistances", LOCATED, INPUT=str(tmp_path / "b.csv"), ID_FIELD="id", NETWORK=road).PAIRS


def test_a_raster_as_the_input_says_what_to_use(tmp_path):
    path = write_raster(tmp_path / "dem.tif", np.eye(5), *ORIGIN, 100)
    for given in (path, QgsRasterLayer(path, "dem")):
        with pytest.raises(QgsProcessingException, match=r"dem is a raster.*Raster pixels to points"):
            run("gwr", points(), INPUT=given)


def test_counted_messages_have_a_singular():
    message = "{count:,} {count:feature is|features are} near {ids:row|rows} {ids}"
    assert str(Message(message, count=1, ids=[7])) == "1 feature is near row 7"
    assert str(Message(message, count=1000, ids=[7, 8])) == "1,000 features are near rows 7, 8"
    with pytest.raises(QgsProcessingException, match="Only 1 feature is usable"):
        run("gwr", points((COORDS[:1], X[:1], Y[:1])))
