"""Public data sets with their usual models, and what is added to them to provoke false alarms.

docs/performance.md says where the files come from.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

PLACEBOS = ("independent", "skewed", "smooth", "smooth, skewed")
NOISES = ("independent noise", "correlated noise", "unequal noise")


@dataclass(frozen=True)
class Data:
    coords: np.ndarray
    X: np.ndarray
    y: np.ndarray
    options: dict = field(default_factory=dict)

    def sample(self, rows):
        kept = np.sort(np.random.default_rng(0).permutation(len(self.y))[:rows])
        options = {key: value[kept] if np.ndim(value) else value for key, value in self.options.items()}
        return Data(self.coords[kept], self.X[kept], self.y[kept], options)

    def fit(self, model, **more):
        return model(self.coords, self.X, self.y, **self.options, **more)


def _layer(path, y, fields, family=None, **columns):
    import geopandas

    rows = geopandas.read_file(path, layer=0)
    options = {key: rows[name].to_numpy(float) for key, name in columns.items()} | (
        {"family": family} if family else {}
    )
    X = rows[fields.split()].to_numpy(float)
    return Data(rows.get_coordinates().to_numpy(), X, rows[y].to_numpy(float), options)


@cache
def data_sets(folder):
    folder = Path(folder)
    sales = np.loadtxt(folder / "zillow/zillow_10k.csv", delimiter=",", skiprows=1)
    zillow = Data(sales[:, :2], sales[:, 3:], sales[:, 2])
    lucas = _layer(folder / "lucas_county/lucas_county.gpkg", "price", "age TLA lotsize rooms")
    election = _layer(folder / "election/us_election_2020.gpkg", "pct_dem", "pct_bach sex_ratio log_pop_den")
    return {
        "Georgia": _layer(folder / "georgia/georgia.gpkg", "PctBach", "PctRural PctPov PctBlack"),
        "Election": election,
        "Zillow": zillow,
        "Zillow, log": replace(zillow, y=np.log(zillow.y)),
        "Lucas, log": replace(lucas, y=np.log(lucas.y)),
        "Tokyo, counts": _layer(
            folder / "tokyo/tokyo.gpkg", "db2564", "OCC_TEC OWNH POP65 UNEMP", "poisson", exposure="eb2564"
        ),
        "Clearwater, binary": _layer(
            folder / "clearwater/clearwater.gpkg",
            "Landslid",
            "Elev Slope SinAspct CosAspct AbsSouth DistStrm",
            family="binomial",
        ),
        "Election, binary": replace(election, y=1.0 * (election.y > 50), options={"family": "binomial"}),
    }


@cache
def special_sets(folder):
    """The same data under the other kinds of model, and a panel."""
    usual, path = data_sets(folder), Path(folder) / "election/us_election_2020.gpkg"
    weighted = _layer(path, "pct_dem", "pct_bach sex_ratio log_pop_den", weights="total_pop")
    people = weighted.options["weights"]
    return {
        "Election, weighted by population": weighted,
        "Election, the same and binary": replace(
            weighted, y=1.0 * (weighted.y > 50), options={"family": "binomial", "weights": people}
        ),
        "Election, as trials": replace(
            weighted, y=np.round(weighted.y * people / 100), options={"family": "binomial", "trials": people}
        ),
        "Zillow, Gamma": replace(usual["Zillow"], options={"family": "gamma"}),
        "Lucas, log, resistant": replace(usual["Lucas, log"], options={"resist_outliers": True}),
        "State incomes, panel": _incomes(),
    }


def untuned_sets(folder):
    """For the blend, none of whose constants was chosen with these."""
    import geopandas
    import libpysal

    folder = Path(folder)
    flats = geopandas.read_file(libpysal.examples.get_path("prenzlauer.zip")).to_crs(32633)
    fields = flats[["accommodat", "review_sco", "bedrooms", "bathrooms", "beds"]].to_numpy(float)
    sales = np.loadtxt(folder / "zillow/zillow_50k.csv", delimiter=",", skiprows=1)
    return {
        "Georgia": data_sets(folder)["Georgia"],
        "Baltimore sales": _layer(libpysal.examples.get_path("baltim.shp"), "PRICE", "NROOM NBATH AGE LOTSZ SQFT GAR"),
        "Berlin flats, log": Data(flats.get_coordinates().to_numpy(), fields, np.log(flats["price"].to_numpy(float))),
        "County turnout": _layer(
            folder / "election/us_election_2020.gpkg", "turn_out", "median_income pct_65_over gini"
        ),
        "Zillow 50,000, log": Data(sales[:, :2], sales[:, 3:], np.log(sales[:, 2])),
    }


def _incomes():
    """Each state's log income against the nation's, in every other year from 1971, on the year."""
    import geopandas
    import libpysal
    import pandas as pd

    states = geopandas.read_file(libpysal.examples.get_path("us48.shp")).set_crs(4326).to_crs(5070)
    table = pd.read_csv(libpysal.examples.get_path("usjoin.csv"), index_col="Name").loc[states["STATE_NAME"]]
    logs = np.log(table[[str(year) for year in range(1971, 2010, 2)]].to_numpy(float))
    site, year = np.indices(logs.shape).reshape(2, -1)
    return Data(
        states.centroid.get_coordinates().to_numpy()[site],
        year[:, None],
        (logs - logs.mean(0)).ravel(),
        {"panel": site},
    )


class Provoker:
    """Gives the data with terms that have no effect, and says which those are. In a panel they drift over time."""

    def __init__(self, data):
        self.data = data
        self.sites = data.options.get("panel")
        coords = data.coords if self.sites is None else data.coords[np.unique(self.sites, return_index=True)[1]]
        distances = cdist(coords, coords)
        correlations = 0.9 * np.exp(
            -distances / np.median(np.sort(distances, axis=1)[:, 20 if self.sites is None else 3])
        )
        self.root = np.linalg.cholesky(correlations + 0.1 * np.eye(len(distances)))

    @property
    def kinds(self):
        return PLACEBOS if self.data.options else PLACEBOS + NOISES

    def __call__(self, kind, seed):
        data, random = self.data, np.random.default_rng([seed, (PLACEBOS + NOISES).index(kind)])
        values = random.normal(size=len(data.y) if self.sites is None else (len(self.root), 20))
        if kind.startswith(("smooth", "correlated")):
            values = self.root @ values
        if self.sites is not None:
            values = values.cumsum(1)[np.unique(self.sites, return_inverse=True)[1], data.X[:, 0]] / 3
        if kind in PLACEBOS:
            X = np.column_stack([data.X, np.exp(values) if "skewed" in kind else values])
            return replace(data, X=X), X.shape[1]
        term = seed % data.X.shape[1]
        if kind == "unequal noise":
            east, follows = (each.argsort().argsort() / len(each) for each in (data.coords[:, 0], data.X[:, term]))
            values = random.standard_t(4, len(data.y)) * 4**east * 3**follows
        return replace(data, y=values), term + 1
