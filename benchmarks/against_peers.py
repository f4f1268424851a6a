"""Ratios to the peers, measured in the same run."""

import tempfile

import numpy as np

from gwr_toolbox.core import fit_gwr, fit_learner, fit_mgwr, predict

from . import peers
from .data import generated, sales
from .measure import median_time, row, table, timed, times
from .tools import command_line, save_layer

PATIENCE = 45
"""A peer that could take hours is stopped at this multiple of our time."""


def continuous(folder):
    table("Rows", "Ours (s)", "FastGWR (s)", "mgwr (s)", "Against the faster", "AICc, ours less the better")
    for n in (1000, 5000, 10_000):
        rows = sales(folder, n)
        ours, fit = median_time(fit_gwr, *rows, errors="classic")
        (fast, fast_aicc), (slow, slow_aicc) = peers.fastgwr(*rows), peers.mgwr(*rows)
        row(n, ours, fast, slow, times(min(fast, slow) / ours), f"{fit.aicc - min(fast_aicc, slow_aicc):+.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        whole, _ = median_time(
            command_line, "gwr", **save_layer(f"{scratch}/in.gpkg", *rows), OUTPUT=f"{scratch}/out.gpkg"
        )
    row("10,000, all of `qgis_process`", whole, fast, "", times(fast / whole), "")


def generalized(_):
    table("Model", "Rows", "Ours (s)", "mgwr (s)", "Ratio")
    for n, kinds in ((2000, ("binomial", "poisson", "overdispersed")), (10_000, ("binomial", "poisson"))):
        for kind in kinds:
            rows, family = generated(n, family=kind, seed=1), kind.replace("overdispersed", "poisson")
            ours = median_time(fit_gwr, *rows, errors="classic", family=family)[0]
            theirs, aicc = peers.mgwr(*rows, family, patience=PATIENCE * ours)
            row(kind, n, ours, *_against(ours, theirs, aicc))


def multiscale(folder):
    table("Rows", "Ours (s)", "FastGWR (s)", "Ratio", "AICc, ours less theirs")
    for n in (1000, 2000, 5000):
        coords, X, y = sales(folder, n)
        ours, fit = timed(fit_mgwr, coords, X, (y - y.mean()) / y.std(), errors="classic")  # FastGWR standardizes y
        theirs, aicc = peers.fastgwr(coords, X, y, multiscale=True, patience=PATIENCE * ours)
        row(n, ours, *_against(ours, theirs, aicc), "" if aicc is None else f"{fit.aicc - aicc:+.1f}")


def _against(ours, theirs, aicc):
    return (f"stopped at {theirs:.0f}", f"over {PATIENCE}×") if aicc is None else (theirs, times(theirs / ours))


def learning(folder):
    """600 training rows, 500 test rows, 100 neighbors, 100 trees."""

    def ours(train, test, binary, **options):
        fit = fit_learner(*train, bandwidth=100, family="binomial" if binary else "gaussian", **options)
        return fit.held_out, predict(fit, *test[:2]).mean

    def rmse(a, b):
        return float(np.sqrt(np.nanmean((a - b) ** 2)))

    (coords, X, y), curved = sales(folder, 2000), generated(1500, seed=2)
    sets = {
        "sales": (coords, X, np.log(y) if folder else y),
        "curved": (*curved[:2], curved[2] + curved[1][:, 2] ** 2 / 2),
        "binary": generated(1500, family="binomial", clustered=True, seed=3),
    }
    table(
        "Data",
        "Ours (s)",
        "gwlearn (s)",
        "Ratio",
        "RMSE at new places",
        "RMSE at held-out training rows",
        "One model per row: gap to gwlearn over gap between seeds",
    )
    for name, rows in sets.items():
        order, binary = np.random.default_rng(0).permutation(len(rows[2])), name == "binary"
        train, test = ([values[part] for values in rows] for part in (order[:600], order[600:1100]))
        seconds, (own, new) = timed(ours, train, test, binary)
        theirs, their_own, their_new = peers.gwlearn(train, test, 100, binary=binary)
        single = [ours(train, test, binary, group_size=1, seed=seed)[0] for seed in (0, 1)]
        errors = [
            f"{rmse(a, y) / rmse(b, y) - 1:+.1%}" for a, b, y in ((new, their_new, test[2]), (own, their_own, train[2]))
        ]
        row(name, seconds, theirs, times(theirs / seconds), *errors, rmse(single[0], their_own) / rmse(*single))
