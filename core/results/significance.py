"""Which coefficients differ from zero, given that a map is many tests."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats, Indices
from ..support.task import Task
from .errors import critical_t, p_values
from .fit import Fit
from .mapwide import MapWide

METHODS = ("map-wide", "da-silva-fotheringham", "uncorrected")
TIMIDITY = 4.0
"""A logistic slope's squared t falls short of its likelihood ratio by the factor 1 + this·p(1 - p)·t²/Σw."""


@dataclass(frozen=True)
class Significance:
    method: str
    alpha: float
    critical: Floats
    """For each term, the |t| that `method` asks for at a typical place."""
    conventional: Floats
    """The same for da Silva and Fotheringham's."""
    p_values: Floats
    """(rows, terms), corrected by `method`: below alpha exactly where the sign is not 0."""
    signs: Indices
    """(rows, terms): -1, 0 or 1."""


def significance(
    fit: Fit, task: Task, *, method: str = METHODS[0], alpha: float = 0.05, chance: MapWide | None = None
) -> Significance:
    """`chance` is worked out if it is needed and not given."""
    terms = fit.frame.terms
    tests = np.array(fit.term_traces or [fit.summary.trace / len(terms)] * len(terms)).clip(1.0)
    tests[terms.globals] = 1.0
    shortfall = _shortfall(fit, tests)
    t = fit.t_values * np.sqrt(1 + shortfall * fit.t_values**2)
    dof, usual_dof = fit.dof, fit.dof
    if fit.settings.errors == "classic":  # as its authors have it
        usual_dof = np.where(np.isinf(fit.bandwidths), dof[:1], len(fit.frame) - 1)
    levels = np.full(len(terms), alpha)
    if method == "da-silva-fotheringham":
        dof, levels = usual_dof, alpha / tests
        p = np.minimum(p_values(t, dof) * tests, 1.0)
    else:
        p = p_values(t, dof)
    if method == "map-wide" and fit.local_bandwidths:
        chance = chance or MapWide.of(fit, alpha, task)
        for j in terms.local.tolist():
            p[:, j], levels[j] = chance.corrected(p[:, j], j), chance.level(j)

    def critical(level: Floats, dof: Floats) -> Floats:
        root = critical_t(level / 2, np.median(dof, axis=0))
        return root * np.sqrt(2 / (1 + np.sqrt(1 + 4 * shortfall * root**2)))

    return Significance(
        method,
        alpha,
        critical=critical(levels, dof),
        conventional=critical(alpha / tests, usual_dof),
        p_values=p,
        signs=(np.sign(np.nan_to_num(t)) * (p < alpha)).astype(np.int8),
    )


def _shortfall(fit: Fit, tests: Floats) -> Floats:
    """For each term. A binary model's standard error grows with its estimate, which hides effects in small windows."""
    shortfall, slopes = np.zeros(len(tests)), fit.frame.terms.local[1:]
    if fit.family.is_binary and fit.settings.errors == "robust":
        shortfall[slopes] = TIMIDITY * (fit.fitted * (1 - fit.fitted)).mean() * tests[slopes] / len(fit.frame)
    return shortfall
