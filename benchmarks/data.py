"""Generated data, and any file in FastGWR's layout."""

from pathlib import Path

import numpy as np

SIDE = 10_000.0


def generated(n, *, fields=4, family="gaussian", clustered=False, strength=1.0, waves=1.0, repeats=1, seed=0):
    """The intercept and the first slope are waves across a 10 km square. `family` may be `overdispersed`."""
    random = np.random.default_rng(seed)
    coords = random.random((n, 2)) * SIDE
    if clustered:
        towns = random.random((20, 2))[random.integers(20, size=n)] * SIDE
        coords = towns + random.normal(size=(n, 2)) * random.choice([100, 400, 1500], n)[:, None]
    coords = coords[np.arange(n) // repeats * repeats]
    X, (east, north) = random.normal(size=(n, fields)), coords.T / SIDE * 6 * waves
    eta = 0.7 * strength * (np.sin(east) + np.cos(north) * X[:, 0]) + 0.3 * X[:, 1]
    if family == "gaussian":
        return coords, X, eta + random.normal(0, 0.5, n)
    if family == "binomial":
        return coords, X, 1.0 * (random.random(n) < 1 / (1 + np.exp(-1.5 * eta)))
    extra = random.gamma(2, 0.5, n) if family == "overdispersed" else 1
    return coords, X, 1.0 * random.poisson(np.exp(1 + 0.7 * eta) * extra)


def sales(folder, n):
    """zillow_1k.csv and its like from the FastGWR repository; without a folder, clustered generated data."""
    if not folder:
        return generated(n, clustered=True, waves=3)
    rows = np.loadtxt(Path(folder) / f"zillow_{n // 1000}k.csv", delimiter=",", skiprows=1)
    return rows[:, :2], rows[:, 3:], rows[:, 2]


def save_csv(path, coords, X, y):
    names = [f"x{j + 1}" for j in range(X.shape[1])]
    np.savetxt(
        path,
        np.column_stack([coords, y, X]),
        "%.17g",
        ",",
        header=",".join(["east", "north", "y", *names]),
        comments="",
    )
    return names
