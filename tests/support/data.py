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
