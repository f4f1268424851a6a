"""The blend against the boosting that an analyst would use instead, and a valuation of later sales."""

from pathlib import Path

import numpy as np

from gwr_toolbox.core import fit_learner, predict

from .measure import row, table, timed, times
from .real import data_sets, untuned_sets

SPLITS = 3


def blend(folder):
    """Held-out RMSE on random quarters, over that of boosting on the fields and the coordinates."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    table("Data", "Rows", "RMSE over the booster's", "On each split", "Time over the booster's", "95% intervals cover")
    tuned = {name: data_sets(folder)[name] for name in ("Election", "Zillow", "Lucas, log")}
    for name, data in (tuned | untuned_sets(folder)).items():
        found, features = [], np.hstack([data.X, data.coords])
        for seed in range(SPLITS if len(data.y) < 20_000 else 1):
            held = np.random.default_rng(seed).random(len(data.y)) < 0.25
            booster = HistGradientBoostingRegressor(max_iter=600, learning_rate=0.05, random_state=0)
            theirs = timed(booster.fit, features[~held], data.y[~held])[0]
            ours, fit = timed(fit_learner, data.coords[~held], data.X[~held], data.y[~held], learner="blend")
            new, y = predict(fit, data.coords[held], data.X[held]), data.y[held]
            errors = [np.mean((each - y) ** 2) for each in (new.mean, booster.predict(features[held]))]
            found.append([*errors, ours, theirs, np.mean((new.low <= y) & (y <= new.high))])
        mean, each = np.mean(found, axis=0), ", ".join(f"{(a / b) ** 0.5:.2f}" for a, b, *_ in found)
        row(name, len(data.y), f"{(mean[0] / mean[1]) ** 0.5:.3f}", each, times(mean[2] / mean[3]), f"{mean[4]:.0%}")


def valuation(folder):
    """The tutorial's recipe for house sales, on Lucas County's sales from April 1998 on."""
    import geopandas

    sales = geopandas.read_file(Path(folder) / "lucas_county/lucas_county.gpkg")
    known, later = sales[sales["sale_date"] < "1998-04-01"], sales[sales["sale_date"] >= "1998-04-01"]
    table("Fields", "Median ratio", "COD", "PRD", "PRB")
    usual = ["age", "TLA", "lotsize", "rooms", "wall", "garage"]
    for fields in (usual, [*usual, "beds", "baths", "halfbaths", "garagesqft", "stories"]):
        fit = fit_learner(known.geometry, known[[*fields, "sale_date"]], known["price"], learner="blend", log_y=True)
        scores = predict(fit, later.geometry, later).scores
        row(", ".join(fields), *(scores[name] for name in ("MEDIAN_RATIO", "COD", "PRD", "PRB")))
