"""Seeded data, and the published examples that libpysal ships."""

import importlib.util
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = Path(importlib.util.find_spec("libpysal").origin).parent / "examples"
SAMPLE = str(ROOT / "resources" / "sample" / "georgia.gpkg")


def base(n=200, seed=0, noise=0.5):
    """Uniform points in a 10 km square, where the slope of x1 rises from 1 to 3 going east."""
    random = np.random.default_rng(seed)
    coords, X = random.random((n, 2)) * 10_000, random.normal(size=(n, 2))
    return coords, X, 1 + slope(coords) * X[:, 0] - X[:, 1] + random.normal(0, noise, n)


def slope(coords):
    return 1 + 2 * coords[:, 0] / 10_000


def clustered(n, seed=0):
    random = np.random.default_rng(seed)
    coords = random.random((6, 2))[random.integers(6, size=n)] * 10_000
    coords += random.normal(size=(n, 2)) * random.choice([60, 400, 1500], n)[:, None]
    return coords, *base(n, seed + 1)[1:]


def binary(n=300, seed=0):
    coords, X, _ = base(n, seed)
    chance = 1 / (1 + np.exp(-(slope(coords) - 1.5) * X[:, 0] + 0.5 * X[:, 1]))
    return coords, X, (np.random.default_rng(seed + 1000).random(n) < chance) * 1.0


def counts(n=200, seed=0, *, gamma=False, varying=False):
    """Also gives the population. x2 has no effect."""
    (coords, X, _), random = base(n, seed), np.random.default_rng(seed + 1000)
    population = np.exp(random.normal(9, 1, n))
    mean = population * np.exp(-6 + (slope(coords) / 2 - 1 if varying else 0.3) * X[:, 0])
    return coords, X, random.poisson(mean * (random.gamma(2, 0.5, n) if gamma else 1)) * 1.0, population


def table(path):
    return np.genfromtxt(EXAMPLES / path, delimiter=",", names=True, autostrip=True)


def columns(rows, *names):
    return np.column_stack([rows[name] for name in names])


def georgia(fields=("PctRural", "PctPov", "PctBlack")):
    rows = table("georgia/GData_utm.csv")
    return columns(rows, "X", "Y"), columns(rows, *fields), rows["PctBach"]


def tokyo():
    rows = table("tokyo/Tokyomortality.csv")
    X = columns(rows, "OCC_TEC", "OWNH", "POP65", "UNEMP")
    return columns(rows, "X_CENTROID", "Y_CENTROID"), X, rows["db2564"], rows["eb2564"]


def said(messages):
    return " ".join(map(str, messages))


def flagged(flags, text):
    """The rows with a flag that contains the text."""
    return np.any([rows for reason, rows in flags if text in str(reason)], axis=0)


def prevalence(n=300, seed=0, *, correlation=0.0):
    """Cases, and then the trials that they are out of. x2 has no effect."""
    (coords, X, _), random = base(n, seed), np.random.default_rng(seed + 1000)
    trials, chance = random.integers(5, 80, n) * 1.0, 1 / (1 + np.exp(1 - (slope(coords) - 1.5) / 2 * X[:, 0]))
    if correlation:
        chance = random.beta(chance * (1 / correlation - 1), (1 - chance) * (1 / correlation - 1))
    return coords, X, random.binomial(trials.astype(int), chance) * 1.0, trials


def amounts(n=300, seed=0, shape=4.0):
    coords, X, _ = base(n, seed)
    mean = np.exp(5 + (slope(coords) - 1) / 3 * X[:, 0] - 0.3 * X[:, 1])
    return coords, X, np.random.default_rng(seed + 1000).gamma(shape, mean / shape)


def panel(sites=60, years=6, seed=0):
    """Also gives each row's site. The levels go with x2, which has no effect. Some rows are missing."""
    (coords, lasting, _), random = base(sites, seed), np.random.default_rng(seed + 1000)
    site = np.repeat(np.arange(sites), years)
    site = site[(random.random(len(site)) < 0.85) | (np.arange(len(site)) % years < 2)]
    X = lasting[site] + random.normal(size=(len(site), 2))
    levels = 3 * lasting[:, 1] + random.normal(size=sites)
    return coords[site], X, levels[site] + slope(coords[site]) * X[:, 0] + random.normal(0, 0.5, len(site)), site


def case_weights(n, seed=0):
    return np.exp(np.random.default_rng(seed + 2000).normal(0, 0.7, n))


def changing_in_time(n, seed=0):
    """The slope of x1 changes in space alone, and that of x2 in time alone."""
    (coords, X, _), random = base(n, seed), np.random.default_rng(seed + 5)
    times = random.random(n) * 100
    slopes = np.column_stack([2 * np.sin(coords[:, 0] / 1000), 2 * np.sin(times / 8)])
    return coords, X, (slopes * X).sum(1) + random.normal(0, 0.5, n), times, slopes


def land_use(n=400, seed=0):
    coords, X, _ = base(n, seed)
    y = np.where(X[:, 0] > 0.4, "town", np.where(X[:, 1] * (coords[:, 1] - 5000) > 0, "forest", "crops"))
    return coords, X, np.where((coords[:, 0] < 3000) & (X[:, 0] < -0.5), "water", y)


def two_scales(rows=24, factor=5, seed=0):
    """A fine truth whose slope on the first of two predictors rises going east; those; and its coarse means."""
    from scipy.ndimage import gaussian_filter

    side, random = rows * factor, np.random.default_rng(seed)
    noises = [gaussian_filter(random.normal(size=(side, side)), width) for width in (2, 2, 12)]
    first, second, level = (each / each.std() for each in noises)
    truth = 20 + level + np.linspace(1, 3, side) * first - second
    return truth, [first, second], truth.reshape(rows, factor, rows, factor).mean((1, 3))
