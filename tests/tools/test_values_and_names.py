"""Reading single values, and making names, with no layer around them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import NULL
from qgis.PyQt.QtCore import QDate

from gwr_toolbox.algorithms.inputs.numbers import NotNumbers, Numbers
from gwr_toolbox.algorithms.inputs.values import Field, label
from gwr_toolbox.algorithms.outputs.names import distinct, file_stems


def numbers(*values):
    field = Field("x", list(values), np.arange(len(values)))
    return Numbers([field])(field)


@pytest.mark.parametrize(
    "text", ["-1234.5", "−1,234.50", "-1.234,5", " -1 234,5 ", "-1'234.5", "-1.2345E3", "($1,234.50)", "-1234,50 €"]
)
def test_one_number_in_many_spellings(text):
    assert_allclose(numbers(text, NULL, "n/a", "#DIV/0!", "inf"), [-1234.5, *[np.nan] * 4])


@pytest.mark.parametrize("text", ["1_000", "12,34.5", "1.2.3", "<5", "5 kg", "0x1F", "1e"])
def test_what_is_no_number(text):
    with pytest.raises(NotNumbers):
        numbers("1", text)


def test_labels():
    assert {label(each) for each in (7, 7.0, "7", " 7.0 ")} == {"7"}
    assert [label(each) for each in (NULL, None, "07", 0.5, QDate(2024, 1, 5))] == ["", "", "07", "0.5", "2024-01-05"]


@pytest.mark.parametrize("seed", range(30))
def test_names_are_distinct_short_and_unchanged_where_they_can_be(seed):
    random = np.random.default_rng(seed)
    wanted = [("".join(random.choice(list("aAé_1"), random.integers(1, 13))), str(tag % 4)) for tag in range(40)]
    names = distinct([("unique", "9"), *wanted], 10, {"a"})
    assert len({"a", *(name.lower() for name in names)}) == 42
    assert max(len(name.encode()) for name in names) <= 10
    assert names[0] == "unique"


def test_file_stems_stay_in_their_folder():
    assert file_stems(["../x", "a:b", "A_b", "人口 1"]) == ["___x", "a_b", "A_b_2", "人口 1"]
