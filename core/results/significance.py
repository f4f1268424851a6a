"""Which coefficients differ from zero, given that a map is many tests."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from ..support.arrays import Floats, Indices
from ..support.task import Task
from .fit import Fit

METHODS = ("map-wide", "da-silva-fotheringham", "uncorrected")
DRAWS = 199
CHEAP_ROWS = 10_000
"""Smaller samples get up to five times the draws, for a steadier critical value."""


@dataclass(frozen=True)
class Significance:
    method: str
    alpha: float
    critical: Floats
    """For each term, the |t| that `method` asks for."""
    conventional: Floats
    """For each term, da Silva and Fotheringham's critical t."""
    signs: Indices
    """(rows, terms): -1, 0 or 1."""


def significance(fit: Fit, task: Task, *, method: str = METHODS[0], alpha: float = 0.05) -> Significance:
    terms = fit.frame.terms
    single = float(fit.errors.critical(alpha / 2))
    tests = np.array(fit.term_traces or [fit.summary.trace / len(terms)] * len(terms)).clip(1.0)
    conventional = -stdtrit(len(fit.frame) - 1, alpha / tests / 2)
    conventional[terms.globals] = single
    critical = conventional if method == "da-silva-fotheringham" else np.full(len(terms), single)
    if method == "map-wide":
        # A searched bandwidth has already favored chance patterns, so the level is halved.
        level = alpha / 2 if fit.range else alpha
        rounds = max(math.ceil(2 / level / (DRAWS + 1)), min(5, CHEAP_ROWS // len(fit.frame)))
        noises = (fit.errors.noise(len(fit.frame), DRAWS, fit.settings.seed + i) for i in range(rounds))
        maxima = np.vstack([fit.surfaces.null_maxima(noise, task.step(i, rounds)) for i, noise in enumerate(noises)])
        rank = min(math.ceil((1 - level) * (len(maxima) + 1) - 1e-9), len(maxima))
        z = np.sort(maxima, axis=0)[rank - 1]
        # If the scale is estimated, this carries the tail probability over to the t distribution.
        critical = np.maximum(fit.errors.critical(ndtr(-z)), single)
    t = np.nan_to_num(fit.t_values)
    return Significance(method, alpha, critical, conventional, (np.sign(t) * (np.abs(t) > critical)).astype(np.int8))
