"""Ratios to the peers, measured in the same run."""

import tempfile

import numpy as np

from gwr_toolbox.core import fit_gwr, fit_learner, fit_mgwr, predict

from . import peers
from .data import SIDE, generated, sales
from .measure import median_time, row, table, timed, times
from .tools import command_line, save_layer

SEED = 11
PATIENCE = 60
"""A peer that could take hours is stopped at this multiple of our time."""


def continuous(folder):
    header = (
        "Ours (s)",
        "FastGWR (s)",
        "mgwr (s)",
        "pygwmodel (s)",
        "Against FastGWR",
        "Against the fastest",
        "AICc, ours less the best",
    )
    table("Rows", *header)
    for n in (1000, 5000, 10_000):
        rows = sales(folder, n)
        ours, fit = median_time(fit_gwr, *rows, errors="classic")
        seconds, aiccs = zip(*(peer(*rows) for peer in (peers.fastgwr, peers.mgwr, peers.pygwmodel)), strict=True)
        row(n, ours, *seconds, times(seconds[0] / ours), times(min(seconds) / ours), f"{fit.aicc - min(aiccs):+.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        job = save_layer(f"{scratch}/in.gpkg", *rows) | {"OUTPUT": f"{scratch}/out.gpkg"}
        for name, (ours, _) in {
            "10,000, with the default robust errors": median_time(fit_gwr, *rows),
            "10,000, all of `qgis_process`": median_time(command_line, "gwr", **job, REPORT=f"{scratch}/out.html"),
        }.items():
            row(name, ours, *seconds, times(seconds[0] / ours), times(min(seconds) / ours), "")


def generalized(_):
    table("Model", "Rows", "Ours (s)", "mgwr (s)", "Ratio")
    for kind in ("binomial", "poisson", "overdispersed"):
        rows, family = generated(2000, family=kind, seed=SEED), kind.replace("overdispersed", "poisson")
        ours = median_time(fit_gwr, *rows, errors="classic", family=family)[0]
        row(kind, 2000, ours, *_against(ours, *peers.mgwr(*rows, family, patience=PATIENCE * ours)))


def multiscale(folder):
    table("Rows", "Ours (s)", "FastGWR (s)", "Ratio", "AICc, ours less theirs", "pygwmodel (s)", "Ratio")
    for n in (1000, 2000):
        coords, X, y = sales(folder, n)
        standardized = (y - y.mean()) / y.std()  # as FastGWR has it
        ours, fit = timed(fit_mgwr, coords, X, standardized, errors="classic")
        theirs, aicc = peers.fastgwr(coords, X, y, multiscale=True, patience=PATIENCE * ours)
        other = n == 1000 and peers.pygwmodel(coords, X, standardized, multiscale=True, patience=PATIENCE * ours)
        gain = "" if aicc is None else f"{fit.aicc - aicc:+.1f}"
        row(n, ours, *_against(ours, theirs, aicc), gain, *(_against(ours, *other) if other else ("", "")))


def space_time(_):
    """The bandwidth is searched, at a given time scale. pygwmodel's search fails with a bisquare kernel."""
    table("Rows", "Ours (s)", "pygwmodel (s)", "Ratio")
    for n in (1000, 3000):
        (coords, X, y), when = generated(n, seed=5), np.random.default_rng(5).random(n) * SIDE
        rows = coords, X, y + 0.5 * np.sin(5 * when / SIDE) * X[:, 2]
        ours = median_time(fit_gwr, *rows, errors="classic", kernel="gaussian", times=when, time_scale=1)[0]
        row(n, ours, *_against(ours, *peers.pygwmodel(*rows, times=when, patience=PATIENCE * ours)))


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
