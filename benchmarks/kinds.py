"""Weights, trials, amounts, logarithms, outliers, panels and time scales: what they cost, and whether they hold."""

import numpy as np

from gwr_toolbox.core import fit_global, fit_gwr, fit_mgwr

from .calibration import placebos
from .data import generated
from .measure import median_time, row, table, timed, times
from .real import data_sets, special_sets


def _pairs(n):
    """Each kind's rows and options, and its plain counterpart's."""
    (coords, X, y), random = generated(n, waves=2, seed=7), np.random.default_rng(7)
    plain, trials, site = (coords, X, y), random.integers(5, 60, n), np.arange(n) // 5
    cases = random.binomial(trials, 1 / (1 + np.exp(-y)))
    binary, counts = (generated(n, waves=2, seed=7, family=family) for family in ("binomial", "poisson"))
    on_sites = generated(n, waves=2, seed=7, repeats=5)
    return {
        "weights": (plain, {"weights": random.lognormal(0, 0.5, n)}, plain, {}),
        "trials": ((coords, X, cases), {"family": "binomial", "trials": trials}, binary, {"family": "binomial"}),
        "Gamma": ((coords, X, np.exp(y)), {"family": "gamma"}, counts, {"family": "poisson"}),
        "logarithms": ((coords, np.exp(X), np.exp(y)), {"log_y": True, "log_terms": range(4)}, plain, {}),
        "outliers": ((coords, X, y + 20 * (random.random(n) < 0.05)), {"resist_outliers": True}, plain, {}),
        "panel": (on_sites, {"panel": site}, on_sites, {}),
        "no field": ((coords, None, y), {}, plain, {}),
    }


def kinds(_):
    """Each one's time over its plain counterpart's, with default settings."""
    columns = {
        "Global, 50,000": (fit_global, 50_000, {}),
        "GWR, 500": (fit_gwr, 500, {}),
        "GWR, 10,000": (fit_gwr, 10_000, {}),
        "The same at 200 neighbors": (fit_gwr, 10_000, {"bandwidth": 200}),
        "Multiscale, 1,000": (fit_mgwr, 1000, {}),
    }
    table("Kind", *columns)
    for name in _pairs(100):
        cells = []
        for model, n, given in columns.values():
            rows, options, plain_rows, plain = _pairs(n)[name]
            clock = median_time if n < 1000 or model is fit_global else timed
            cells.append(
                times(clock(model, *rows, **options, **given)[0] / clock(model, *plain_rows, **plain, **given)[0])
            )
        row(name, *cells)
    rows, when = generated(1000, waves=2, seed=7), np.random.default_rng(7).random(1000)
    rows = *rows[:2], rows[2] + np.sin(8 * when) * rows[1][:, 2]
    own, fit = timed(fit_mgwr, *rows, times=when)
    common = timed(fit_gwr, *rows, times=when, errors="classic")[0]
    common += timed(fit_mgwr, *rows, times=when, time_scale=fit.time_scale)[0]
    row("a time scale for each term", "", "", "", "", times(own / common))


def outliers(folder):
    """One row in 20 is moved by ten standard deviations of y. How far that moves the slopes, in standard errors."""
    table("Data", "Model", "Plain: median, 95th percentile", "Resistant")
    for name in ("Georgia", "Election", "Zillow, log", "Lucas, log"):
        data = data_sets(folder)[name].sample(1000)
        wrong = data.y + 10 * data.y.std() * (np.random.default_rng(0).permutation(len(data.y)) < len(data.y) / 20)
        for model in (fit_global, fit_gwr, fit_mgwr):
            cells = []
            for resists in (False, True):
                clean, spoiled = (model(data.coords, data.X, y, resist_outliers=resists) for y in (data.y, wrong))
                moved = (np.abs(spoiled.coefficients - clean.coefficients) / clean.standard_errors)[:, 1:]
                cells.append(", ".join(f"{each:.2f}" for each in np.nanquantile(moved, [0.5, 0.95])))
            row(name, model.__name__, *cells)


def special_placebos(folder):
    placebos(folder, special_sets, {fit_gwr: (1000, 20), fit_mgwr: (300, 8), fit_global: (1000, 60)})
