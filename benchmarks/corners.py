"""Choices that leave the fastest path, each against the plain case in the same run. All have the default inference."""

import tempfile
from pathlib import Path

import numpy as np

from gwr_toolbox.core import fit_gwr, fit_learner, fit_mgwr, load_model, predict
from gwr_toolbox.core.spatial import windows

from .data import generated, sales
from .measure import median_time, row, table, timed, times

ROWS = 10_000
SEED = 11


def _stacked(n, **data):
    coords, X, y = generated(n, seed=SEED, **data)
    coords[: n // 3] = coords[0]
    return coords, X, y


def growth(_):
    def made(family="gaussian", **data):
        return lambda n: generated(n, seed=SEED, family=family, **data)

    binary, counts = {"family": "binomial"}, {"family": "poisson"}
    cases = {
        "binary, little local variation": (made("binomial", strength=0.02), binary, None),
        "counts, no local variation": (made("poisson", strength=0), counts, None),
        "overdispersed counts, little variation, clustered": (
            made("overdispersed", strength=0.02, clustered=True),
            counts,
            None,
        ),
        "continuous, little local variation": (made(strength=0.02), {}, None),
        "binary, half the rows as neighbors": (made("binomial"), binary, 2),
        "counts, clustered, half the rows as neighbors": (made("poisson", clustered=True), counts, 2),
        "continuous, half the rows as neighbors": (made(), {}, 2),
        "Gaussian kernel, a tenth of the rows as neighbors": (made(), {"kernel": "gaussian"}, 10),
        "continuous, a third of the rows on one spot": (_stacked, {}, None),
        "binary, a third of the rows on one spot": (lambda n: _stacked(n, family="binomial"), binary, None),
    }
    table("Case", "10,000 rows (s)", "100,000 rows (s)", "Ratio")
    fit_gwr(*generated(300))
    for name, (rows, options, share) in cases.items():
        small, large = (
            timed(fit_gwr, *rows(n), **options, bandwidth=share and n // share)[0] for n in (ROWS, 10 * ROWS)
        )
        row(name, small, large, times(large / small))


def options(_):
    """10,000 rows: the time over the plain fit's."""
    table("Choice", "Even", "Clustered")
    random, columns = np.random.default_rng(SEED), []
    when, level = random.random(ROWS) * 10, random.integers(100, size=ROWS)
    for clustered in (False, True):
        coords, X, y = generated(ROWS, clustered=clustered, seed=SEED)
        plain = median_time(fit_gwr, coords, X, y)[0]
        cases = {
            "searching the time scale": (X, y + 0.5 * np.sin(when / 2) * X[:, 2], {"times": when}),
            **{f"{kernel} kernel": (X, y, {"kernel": kernel}) for kernel in ("gaussian", "exponential")},
            "a category of 100 levels": (np.column_stack([X, level]), y + 0.3 * np.sin(level), {"categorical": [4]}),
        }
        columns.append([times(timed(fit_gwr, coords, *rows, **given)[0] / plain) for *rows, given in cases.values()])
    for cells in zip(cases, *columns, strict=True):
        row(*cells)


def reopening(folder):
    table("Model", "Fit (s)", "Opening it and predicting ten places (s)", "Share", "File (MB)")
    cases = {
        "continuous, 10,000 sales": (fit_gwr, sales(folder, ROWS), {}),
        "continuous, 100,000 rows": (fit_gwr, generated(10 * ROWS, waves=3, seed=SEED), {}),
        "counts, 10,000 rows": (fit_gwr, generated(ROWS, family="overdispersed", seed=SEED), {"family": "poisson"}),
        "multiscale, 2,000 sales": (fit_mgwr, sales(folder, 2000), {}),
        "forests, 5,000 rows": (fit_learner, generated(5000, waves=3, seed=SEED), {}),
    }
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.gwr")

        def applied(coords, X, _):
            return predict(load_model(path), coords[:10] + 10, X[:10])

        for name, (model, rows, given) in cases.items():
            fitting, fit = timed(model, *rows, **given)
            fit.save(path)
            opening = median_time(applied, *rows)[0]
            row(name, fitting, opening, f"{opening / fitting:.0%}", path.stat().st_size / 1e6)


def interpolation(folder):
    """Against the same fit with every window exact, in classic standard errors."""
    coords, X, y = sales(folder, ROWS)
    binary, counts = {"family": "binomial"}, {"family": "poisson"}
    cases = {
        "sales above the median, 3,000 neighbors": ((coords, X, y > np.median(y)), binary | {"bandwidth": 3000}),
        "sales, Gaussian kernel, 2,000 neighbors": ((coords, X, y), {"kernel": "gaussian", "bandwidth": 2000}),
        "40,000 clustered rows, 15,000 neighbors": (
            generated(40_000, clustered=True, seed=SEED),
            {"bandwidth": 15_000},
        ),
        "the same with little variation": (
            generated(40_000, clustered=True, strength=0.05, seed=SEED),
            {"bandwidth": 15_000},
        ),
        "20,000 counts, a band of 4 km": (
            generated(20_000, family="poisson", seed=SEED),
            counts | {"bandwidth": 4000, "adaptive": False},
        ),
    }
    table("Case", "Rows interpolated", "Largest gap at the checks", "Largest gap at any row", "Mean gap")
    for name, (rows, given) in cases.items():
        fit, usual = fit_gwr(*rows, **given, errors="classic").core, windows.EXACT_ROWS
        windows.EXACT_ROWS = np.inf
        exact, windows.EXACT_ROWS = fit_gwr(*rows, **given, errors="classic"), usual
        gaps = np.abs(fit.coefficients - exact.coefficients) / exact.standard_errors
        row(name, fit.interpolated, *(f"{each:.3f}" for each in (fit.largest_gap, gaps.max(), gaps.mean())))
