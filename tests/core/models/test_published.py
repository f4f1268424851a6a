"""Against GWR4's runs, as libpysal ships them, and mgwr's published figures."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gwr_toolbox.core import fit_gwr, fit_mgwr
from gwr_toolbox.core.results.diagnostics import describe_windows
from gwr_toolbox.core.support.task import Task
from gwr_toolbox.core.workflows.variation import bandwidth_intervals
from support import data

RUNS = ["BS_F", "BS_NN", "GS_F", "GS_NN"]


def gwr4(place, run):
    summary = (data.EXAMPLES / place / f"{place}_{run}_summary.txt").read_text()
    window = {
        "kernel": "bisquare" if "BS" in run else "gaussian",
        "adaptive": "NN" in run,
        "bandwidth": float(re.search(r"Bandwidth size:\s+(\S+)", summary)[1]),
    }
    rows = data.table(f"{place}/{place}_{run}_listwise.csv")
    by_term = {
        key: data.columns(rows, *(n for n in rows.dtype.names if n.startswith(key))) for key in ("est_", "se_", "t_")
    }
    return window, rows, by_term, float(re.findall(r"AICc:\s+(\S+)", summary)[-1])


@pytest.mark.parametrize("run", RUNS)
def test_georgia(run):
    window, rows, by_term, aicc = gwr4("georgia", run)
    fit = fit_gwr(*data.georgia(), **window, errors="classic")
    for ours, theirs in [
        (fit.coefficients, by_term["est_"]),
        (fit.standard_errors, by_term["se_"]),
        (fit.t_values, by_term["t_"]),
        (fit.fitted, rows["yhat"]),
        (fit.core.standardized_residuals, rows["std_residual"]),
        (fit.influence, rows["influence"]),
        (fit.core.cooks_distance, rows["CooksD"]),
        (describe_windows(fit.core, Task()).explained, rows["localR2"]),
        (fit.aicc, aicc),
    ]:
        assert_allclose(ours, theirs, rtol=0, atol=1e-6)


@pytest.mark.parametrize("run", [*RUNS, "BS_NN_OFF"])
def test_tokyo(run):
    window, rows, by_term, aicc = gwr4("tokyo", run)
    *sample, exposure = data.tokyo()
    fit = fit_gwr(
        *sample,
        family="poisson",
        dispersion="poisson",
        exposure=exposure if "OFF" in run else None,
        **window,
        errors="classic",
    )
    assert_allclose(fit.coefficients, by_term["est_"], rtol=0, atol=1e-6)
    assert_allclose(fit.standard_errors, by_term["se_"], rtol=1e-4)
    assert_allclose(fit.influence, rows["Ginfluence"], atol=1e-5)
    assert fit.aicc == pytest.approx(aicc, abs=1e-4)
    if "OFF" in run:
        assert fit.global_summary.aicc == pytest.approx(399.515955)
        assert fit.summary.explained == pytest.approx(0.675868, abs=1e-6)
        assert_allclose(describe_windows(fit.core, Task()).explained, rows["localpdev"], atol=1e-5)


def test_the_search_finds_georgias_true_minimum():
    fit = fit_gwr(*data.georgia())
    assert (fit.bandwidth, fit.aicc) == (93, pytest.approx(896.349995))
    assert bandwidth_intervals(fit.core, Task())[0] == (62, 139)


def test_multiscale_georgia():
    coords, X, y = data.georgia(("PctFB", "PctBlack", "PctRural"))
    X, y = (X - X.mean(0)) / X.std(0), (y - y.mean()) / y.std()
    fit = fit_mgwr(coords, X, y, bandwidths=[92, 101, 136, 158], errors="classic")
    assert fit.aicc == pytest.approx(297.120138, abs=1e-3)
    assert_allclose(fit.coefficients[0], [-0.197249, 0.294556, -0.045278, -0.331243], atol=1e-4)
    assert_allclose(fit.standard_errors[0], [0.076652, 0.109369, 0.069890, 0.061637], atol=2e-5)
    assert fit_mgwr(coords, X, y).aicc < 297.120138 + 2
    assert np.sum(fit.core.term_traces) == pytest.approx(fit.summary.trace)
