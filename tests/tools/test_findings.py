"""The options and results that say which conclusions hold."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gwr_toolbox.core import fit_gwr
from support import data
from support.layers import points, read, run


def curved():
    coords, X, y = data.base(400)
    return coords, X, y + X[:, 1] ** 2


@pytest.mark.parametrize("tool", ["gwr", "mgwr", "globalregression"])
def test_the_curved_fields_that_a_run_names_can_be_given_to_the_next(tool, tmp_path):
    first, report = run(tool, points(curved())), tmp_path / "report.html"
    assert first.CURVED_FIELDS == "x2"
    assert tool == "globalregression" or first.VARYING_FIELDS == "x1"
    second = run(tool, points(curved()), CURVED_FIELDS=first.CURVED_FIELDS, REPORT=str(report))
    assert second.CURVED_FIELDS == ""
    assert second.AICC < first.AICC - 50
    assert np.ptp(read(second.OUTPUT)["C_x2_bend1"]) < 1e-9
    for words in ("Fitted curves", "Leave-one-out R²"):
        assert words in Path(report).read_text("utf-8")


def test_errors_and_shrinkage_reach_the_fit():
    found = read(run("gwr", points(curved()), STANDARD_ERRORS=1, SHRINKAGE=2, BANDWIDTH=40).OUTPUT)
    expected = fit_gwr(*curved(), errors="classic", shrinkage="always", bandwidth=40).to_dict()
    for name in ("C_x1", "SE_x1", "P_x1"):
        assert_allclose(found[name], expected[name], rtol=1e-5, atol=1e-12)
