"""How often the tests raise a false alarm, on the test suite's kind of data."""

import numpy as np

from gwr_toolbox.core import fit_gwr, fit_mgwr
from gwr_toolbox.core.results.significance import significance
from gwr_toolbox.core.support.task import Task
from gwr_toolbox.core.workflows.variation import variation_p_values

from .data import generated
from .measure import row, table


def false_alarms(_):
    """300 rows and a searched bandwidth. The third field has no effect; the second has a constant one."""
    table(
        "Model", "Maps", "No effect, marked map-wide", "No effect, marked by da Silva-Fotheringham", "Real effect found"
    )
    for name, model, kind, maps in (
        ("GWR", fit_gwr, "gaussian", 400),
        ("GWR", fit_gwr, "binomial", 200),
        ("GWR", fit_gwr, "poisson", 200),
        ("GWR", fit_gwr, "overdispersed", 200),
        ("multiscale", fit_mgwr, "gaussian", 200),
    ):
        found = []
        for seed in range(maps):
            fit = model(
                *generated(300, fields=3, family=kind, seed=seed), family=kind.replace("overdispersed", "poisson")
            )
            ours, usual = (
                significance(fit.core, Task(), method=m).signs.any(0) for m in ("map-wide", "da-silva-fotheringham")
            )
            found.append((ours[3], usual[3], ours[1]))
        row(f"{name}, {kind}", maps, *(f"{share:.1%}" for share in np.mean(found, axis=0)))

    table("Variation test at 5%", "Maps", "Constant slope rejected", "First slope rejected")
    for name, strength in (("nothing varies", 0), ("the intercept and first slope vary", 1)):
        p = [
            variation_p_values(fit_gwr(*generated(200, fields=2, strength=strength, seed=seed)).core, Task())
            for seed in range(100)
        ]
        row(name, 100, *(f"{share:.0%}" for share in np.mean(np.array(p) <= 0.05, axis=0)[[2, 1]]))
