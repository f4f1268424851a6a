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
        options = {key: value[kept] if key == "exposure" else value for key, value in self.options.items()}
        return Data(self.coords[kept], self.X[kept], self.y[kept], options)

    def fit(self, model, **more):
        return model(self.coords, self.X, self.y, **self.options, **more)


def _layer(path, y, fields, exposure=None, **options):
    import geopandas

    rows = geopandas.read_file(path, layer=0)
    if exposure:
        options["exposure"] = rows[exposure].to_numpy(float)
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
            folder / "tokyo/tokyo.gpkg", "db2564", "OCC_TEC OWNH POP65 UNEMP", "eb2564", family="poisson"
        ),
        "Clearwater, binary": _layer(
            folder / "clearwater/clearwater.gpkg",
            "Landslid",
            "Elev Slope SinAspct CosAspct AbsSouth DistStrm",
            family="binomial",
        ),
        "Election, binary": replace(election, y=1.0 * (election.y > 50), options={"family": "binomial"}),
    }


class Provoker:
    """Gives the data with terms that have no effect, and says which those are."""

    def __init__(self, data):
        self.data = data
        distances = cdist(data.coords, data.coords)
        correlations = 0.9 * np.exp(-distances / np.median(np.sort(distances, axis=1)[:, 20]))
        self.root = np.linalg.cholesky(correlations + 0.1 * np.eye(len(distances)))

    @property
    def kinds(self):
        return PLACEBOS if self.data.options else PLACEBOS + NOISES

    def __call__(self, kind, seed):
        data, random = self.data, np.random.default_rng([seed, (PLACEBOS + NOISES).index(kind)])
        values = random.normal(size=len(data.y))
        if kind.startswith(("smooth", "correlated")):
            values = self.root @ values
        if kind in PLACEBOS:
            X = np.column_stack([data.X, np.exp(values) if "skewed" in kind else values])
            return replace(data, X=X), X.shape[1]
        term = seed % data.X.shape[1]
        if kind == "unequal noise":
            east, follows = (each.argsort().argsort() / len(each) for each in (data.coords[:, 0], data.X[:, term]))
            values = random.standard_t(4, len(data.y)) * 4**east * 3**follows
        return replace(data, y=values), term + 1
