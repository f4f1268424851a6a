"""Local statistics against pygwmodel, and how often and how fast selection finds the truth."""

from pathlib import Path

import numpy as np

from gwr_toolbox.core import fit_gwr, local_statistics, select_variables

from . import peers
from .data import sales
from .measure import median_time, row, table, timed, times
from .real import PLACEBOS, Provoker, data_sets

PREDICTORS = "total_pop log_pop_den sex_ratio pct_black pct_hisp pct_bach median_income pct_65_over pct_age_18_29 gini"
PREDICTORS += " pct_manuf pct_3rd_party turn_out pct_fb pct_uninsured"
RUNS = 30


def statistics(folder):
    """Four fields with 200 neighbors. Only ours includes the tests of the correlations."""
    table(
        "Rows", "Ours (s)", "pygwmodel (s)", "Ratio", "Largest relative gap in moments and correlations", "Same medians"
    )
    for n in (1000, 10_000):
        coords, X, y = sales(folder, n)
        X = np.column_stack([y, X[:, :3]])
        ours, found = median_time(local_statistics, coords, X, bandwidth=200)
        (theirs, expected), found = peers.gwss(coords, X, 200), found.to_dict()
        names = [name for name in expected if name.startswith(("MEAN", "SD", "SKEW", "COR"))]
        gap = max(np.nanmax(np.abs(found[name] - expected[name])) / np.abs(expected[name]).max() for name in names)
        # GWmodel takes the value just before ours in the whole column's order, even from outside the window.
        ranked = np.sort(y)
        before = ranked[np.maximum(ranked.searchsorted(found["MEDIAN_x1"]) - 1, 0)]
        same = (expected["MEDIAN_x1"] == before) | (expected["MEDIAN_x1"] == found["MEDIAN_x1"])
        row(n, ours, theirs, times(theirs / ours), f"{gap:.0e}", f"{same.mean():.1%}")


def correlations(folder):
    """The share of 40 maps on which a real field is marked as correlated with a random one."""
    table("Data", *PLACEBOS)
    for name in ("Georgia", "Election", "Zillow", "Lucas, log"):
        data = data_sets(folder)[name].sample(2000)
        provoker, cells = Provoker(data), []
        for kind in PLACEBOS:
            pairs = (np.column_stack([data.y, provoker(kind, seed)[0].X[:, -1]]) for seed in range(40))
            cells.append(np.mean([np.any(local_statistics(data.coords, X).to_dict()["SIG_x1_x2"]) for X in pairs]))
        row(name, *(f"{each:.0%}" for each in cells))


def _counties(folder):
    import geopandas

    rows = geopandas.read_file(Path(folder) / "election/us_election_2020.gpkg", layer="points")
    X = rows[PREDICTORS.split()].to_numpy(float)
    return rows.get_coordinates().to_numpy(), (X - X.mean(0)) / X.std(0), rows["pct_dem"].to_numpy()


def _planted(coords, X, seed, kind, residuals=None):
    """Three random columns act: one globally, one with a trend, and one with a wave that averages zero."""
    random = np.random.default_rng(seed)
    true, (east, north) = random.permutation(15)[:3], ((coords - coords.mean(0)) / coords.std(0)).T
    slopes = np.column_stack([np.full(len(X), 0.5), 0.6 + 0.4 * east, 0.7 * np.sin(1.5 * north)])
    eta = (slopes * X[:, true]).sum(1) + 0.5 * np.cos(east)
    draws = {
        "continuous": lambda: eta + random.normal(size=len(X)),
        "real noise": lambda: eta + residuals / residuals.std(),
        "binomial": lambda: 1.0 * (random.random(len(X)) < 1 / (1 + np.exp(-1.5 * eta))),
        "poisson": lambda: 1.0 * random.poisson(np.exp(1 + 0.5 * eta.clip(-6, 6))),
    }
    return draws[kind](), [f"x{j + 1}" for j in true]


def selection(folder):
    """The election's 15 predictors, with an outcome that three of them make."""
    coords, X, _ = _counties(folder)
    table("Outcome", "Rows", "Exactly those three", "And which of them vary", "One missed", "Another taken")
    for kind, n in (
        ("continuous", 3108),
        ("continuous", 1000),
        ("real noise", 3108),
        ("binomial", 3108),
        ("poisson", 3108),
    ):
        found, options = [], {"family": kind} if kind in ("binomial", "poisson") else {}
        for seed in range(RUNS // (1 + 2 * bool(options))):
            rows = np.sort(np.random.default_rng(seed).permutation(len(X))[:n])
            noise = _real_noise(folder, coords, seed) if kind == "real noise" else None
            y, true = _planted(coords[rows], X[rows], seed, kind, noise)
            chosen = select_variables(coords[rows], X[rows], y, **options)
            taken, same = set(chosen.selected), set(chosen.selected) == set(true)
            found.append(
                [same, same and chosen.global_terms == true[:1], not taken >= set(true), not taken <= set(true)]
            )
        row(kind, n, *(f"{each:.0%}" for each in np.mean(found, axis=0)))


def _real_noise(folder, coords, seed):
    """Unequal and correlated in space: a smooth random field, times the size of the election's own residuals."""
    data = data_sets(folder)["Election"]
    sizes = np.abs(data.y - data.X @ np.linalg.lstsq(data.X, data.y, rcond=None)[0]) ** 0.5
    return Provoker(data)("smooth", seed)[0].X[:, -1] * sizes


def selection_time(folder):
    """20 candidates, over one search and fit of the chosen model with every field local."""
    (coords, X, votes), random = _counties(folder), np.random.default_rng(0)
    X = np.column_stack([X, random.normal(size=(len(X), 5))])
    table("Outcome", "Chosen", "Seconds", "Over one search and fit")
    cases = {kind: _planted(coords, X, 0, kind)[0] for kind in ("continuous", "binomial", "poisson")}
    for kind, y in (cases | {"the real votes": votes}).items():
        options = {"family": kind} if kind in ("binomial", "poisson") else {}
        seconds, chosen = timed(select_variables, coords, X, y, **options)
        once = median_time(fit_gwr, coords, X[:, [int(name[1:]) - 1 for name in chosen.selected]], y, **options)[0]
        row(kind, len(chosen.selected), seconds, times(seconds / once))
