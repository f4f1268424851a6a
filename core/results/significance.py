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
    levels: Floats
    """For each term, what a single place's p-value must be under."""
    dof: Floats
    shortfall: Floats
    """For each term; see `TIMIDITY`."""
    conventional: Floats
    """For each term, the |t| that da Silva and Fotheringham's method asks for at a typical place."""
    p_values: Floats
    """(rows, terms), corrected by `method`: below alpha exactly where the sign is not 0."""
    signs: Indices
    """(rows, terms): -1, 0 or 1."""

    @property
    def critical(self) -> Floats:
        """For each term, the |t| that `method` asks for at a typical place."""
        return _critical(self.levels, np.median(self.dof, axis=0), self.shortfall)

    def margins(self, standard_errors: Floats) -> Floats:
        """Half the width of intervals that leave out zero exactly where the sign is not 0."""
        return standard_errors * _critical(self.levels, self.dof, self.shortfall)


def significance(
    fit: Fit, task: Task, *, method: str = METHODS[0], alpha: float = 0.05, chance: MapWide | None = None
) -> Significance:
    """`chance` is worked out if it is needed and not given."""
    terms, tests = fit.frame.terms, _tests(fit)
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
    return Significance(
        method,
        alpha,
        levels,
        dof,
        shortfall,
        conventional=_critical(alpha / tests, np.median(usual_dof, axis=0), shortfall),
        p_values=p,
        signs=(np.sign(np.nan_to_num(t)) * (p < alpha)).astype(np.int8),
    )


def _critical(levels: Floats, dof: Floats, shortfall: Floats) -> Floats:
    root = critical_t(levels / 2, dof)
    return root * np.sqrt(2 / (1 + np.sqrt(1 + 4 * shortfall * root**2)))


def _tests(fit: Fit) -> Floats:
    """For each term, about how many independent windows the map has."""
    frame = fit.frame
    each = (fit.summary.trace - frame.level_count) / (len(frame.terms) - bool(frame.panel))
    return np.where(np.isinf(fit.bandwidths), 1.0, np.maximum(fit.term_traces or each, 1.0))


def _shortfall(fit: Fit, tests: Floats) -> Floats:
    """For each term. A binary model's standard error grows with its estimate, which hides effects in small windows."""
    applies = np.isfinite(fit.bandwidths) & (np.arange(len(tests)) > 0)
    if not fit.family.is_binary or fit.settings.errors == "classic":
        return np.zeros(len(tests))
    return applies * TIMIDITY * (fit.fitted * (1 - fit.fitted)).mean() * tests / len(fit.frame)
