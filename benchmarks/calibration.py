"""How often the tests raise a false alarm, what they find, and how often intervals hold."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from gwr_toolbox.core import fit_global, fit_gwr, fit_learner, fit_mgwr, predict
from gwr_toolbox.core.results.mapwide import MapWide
from gwr_toolbox.core.results.significance import significance
from gwr_toolbox.core.support.task import Task
from gwr_toolbox.core.workflows.constancy import examine

from .data import generated
from .measure import row, table, timed
from .real import NOISES, PLACEBOS, Provoker, data_sets

SIZES = {fit_gwr: (3200, 20), fit_mgwr: (400, 20), fit_global: (3200, 60)}
"""The most rows, and the maps for each data set and kind."""
LARGE = ("Election", "Zillow", "Zillow, log", "Lucas, log")


def _verdicts(fit):
    """For each term: whether it is marked anywhere, and whether it is said to vary."""
    if not fit.core.local_bandwidths:
        return fit.p_values[0] < 0.05, np.zeros(len(fit.names), bool)
    task = Task(threads=1)
    chance = MapWide.of(fit.core, 0.05, task)
    varies = examine(fit.core, chance, 0.05, task).p_values
    marked = significance(fit.core, task, chance=chance).signs.any(0)
    return marked, np.array([varies.get(j, 1) < 0.05 for j in range(len(marked))])


def _rates(model, maps, data):
    provoke = Provoker(data)
    rates = np.full((len(PLACEBOS + NOISES), 2), np.nan)
    for index, kind in enumerate(provoke.kinds):
        provoked = (provoke(kind, seed) for seed in range(maps))
        rates[index] = np.mean([np.array(_verdicts(data.fit(model, threads=1)))[:, j] for data, j in provoked], axis=0)
    return rates


def placebos(folder, sets=data_sets, sizes=SIZES):
    """Each cell is the share of maps on which a term without effect is marked, and on which it is said to vary."""
    names = list(sets(folder))
    table("Model", "Data", *PLACEBOS, *NOISES)
    for model, (rows, maps) in sizes.items():
        samples = [data.sample(rows) for data in sets(folder).values()]

        def show(name, rates, model=model):
            shown = rates[:, :1] if model is fit_global else rates
            row(
                model.__name__,
                name,
                *("" if np.isnan(each[0]) else ", ".join(f"{100 * r:.0f}" for r in each) for each in shown),
            )

        with ProcessPoolExecutor() as pool:
            found = np.array(list(pool.map(partial(_rates, model, maps), samples[::-1])))[::-1]
        for name, rates in zip(names, found, strict=True):
            show(name, rates)
        show("all", np.ma.masked_invalid(found).mean(0).filled(np.nan))


def power(folder):
    """Real fields and clean noise, with the slope that classic errors mark at 90% of places."""
    table("Data", "Neighbors", "GWR, marked with robust errors", "Multiscale GWR")
    for name, neighbors in (("Georgia", 90), ("Election", 70), ("Zillow", 120), ("Lucas, log", 120)):
        data = data_sets(folder)[name].sample(1000)
        models = (
            partial(fit_gwr, bandwidth=neighbors),
            partial(fit_mgwr, bandwidths=[neighbors] * (data.X.shape[1] + 1)),
        )
        row(name, neighbors, *(f"{np.mean([_found(model, data, i) for i in range(12)]):.0%}" for model in models))


def _found(model, data, seed):
    j, noise = seed % data.X.shape[1] + 1, np.random.default_rng(seed).normal(size=len(data.y))
    null = model(data.coords, data.X, noise, errors="classic").core
    needed = significance(null, Task()).critical[j] * null.standard_errors[:, j] - null.coefficients[:, j]
    fit = model(data.coords, data.X, noise + np.nanquantile(needed, 0.9) * data.X[:, j - 1])
    return (significance(fit.core, Task()).signs[:, j] > 0).mean()


def intervals(folder):
    """Coverage of 95% intervals as each random quarter is held out, and what robust errors add to the fit's time."""
    table("Model", "Data", "Fifths by prediction", "Worst ninth of the map", "Time added")

    def groups(values, count):
        return values.argsort().argsort() * count // len(values)

    for model, names in ((fit_gwr, LARGE), (fit_global, LARGE), (fit_mgwr, LARGE[:1]), (fit_learner, LARGE[:1])):
        for name in names:
            data, given = data_sets(folder)[name], {"bandwidth": 200, "trees": 30} if model is fit_learner else {}
            quarters = np.random.default_rng(0).integers(4, size=len(data.y))
            (mean, covered), (east, north), seconds = np.zeros((2, len(data.y))), data.coords.T, np.zeros(2)
            for held in (quarters == quarter for quarter in range(4)):
                known = data.coords[~held], data.X[~held], data.y[~held]
                robust, fit = timed(model, *known, **given)
                seconds += robust, timed(model, *known, errors="classic")[0] if model is fit_gwr else 0
                found = predict(fit, data.coords[held], data.X[held])
                mean[held], covered[held] = found.mean, (found.low <= data.y[held]) & (data.y[held] <= found.high)
            fifths = [covered[groups(mean, 5) == i].mean() for i in range(5)]
            strips = [groups(east, 3) == i for i in range(3)]
            ninths = [covered[strip][groups(north[strip], 3) == i].mean() for strip in strips for i in range(3)]
            added = f"{seconds[0] / seconds[1] - 1:.0%}" if model is fit_gwr else ""
            row(model.__name__, name, f"{min(fifths):.0%} to {max(fifths):.0%}", f"{min(ninths):.0%}", added)


def _simulated(kind, seed):
    data = generated(300, fields=3, family=kind, seed=seed)
    fit = fit_gwr(*data, family=kind.replace("overdispersed", "poisson"), threads=1)
    (marked, varies), usual = _verdicts(fit), significance(fit.core, Task(), method="da-silva-fotheringham")
    return marked[3], usual.signs[:, 3].any(), varies[2], marked[1], varies[1]


def simulations(_):
    """300 rows and a searched bandwidth. The first slope varies, the second is constant, and the third is zero."""
    table(
        "Model type",
        "No effect: marked",
        "The same, by da Silva-Fotheringham",
        "Constant slope: said to vary",
        "Varying slope: marked",
        "Varying slope: said to vary",
    )
    with ProcessPoolExecutor() as pool:
        for kind in ("gaussian", "binomial", "poisson", "overdispersed"):
            found = list(pool.map(partial(_simulated, kind), range(100)))
            row(kind, *(f"{share:.0%}" for share in np.mean(found, axis=0)))
