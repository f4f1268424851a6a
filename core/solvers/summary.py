"""Figures for a whole model."""

import math
from dataclasses import dataclass

import numpy as np

from ..data.response import Response, weighted
from ..families import Family
from ..support.arrays import Floats

FULL_LEVERAGE = 1 - 1e-9
"""A row with this influence is fitted by itself alone."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    rows: int
    trace: float
    """Effective number of parameters."""
    dof: float
    """Effective residual degrees of freedom."""
    rss: float
    deviance: float
    null_deviance: float
    aic: float
    aicc: float
    bic: float
    cv: float
    null_cv: float
    """What `cv` is set against."""
    dispersion: float
    """Pearson's chi-squared over `dof`."""

    @property
    def sigma2(self) -> float:
        return self.rss / self.dof

    @property
    def sigma2_mle(self) -> float:
        return self.rss / self.rows

    @property
    def explained(self) -> float:
        """R², or the share of deviance explained."""
        return 1 - self.deviance / self.null_deviance

    @property
    def predicted(self) -> float:
        """The same for rows that are each left out of their own fit."""
        return 1 - self.cv / self.null_cv

    @property
    def adjusted(self) -> float:
        return 1 - (1 - self.explained) * (self.rows - 1) / self.dof


def held_out(deviance: Floats, influence: Floats, fallback: Floats | float) -> Floats:
    """Each row's term of the cross-validation score."""
    return np.where(influence < FULL_LEVERAGE, deviance / np.maximum(1 - influence, 1e-12) ** 2, fallback)


def summarize(
    family: Family,
    response: Response,
    mean: Floats,
    influence: Floats,
    *,
    null_deviance: float,
    fallback: Floats | float,
    dof: float | None = None,
) -> Summary:
    y, n, trace, deviance = response.y, len(response), float(influence.sum()), response.deviance(family, mean)
    dof = n - trace if dof is None else dof
    comparable = family.comparable_deviance(response, mean, float(deviance.sum()))
    dof = dof if dof > 1e-6 else math.nan
    return Summary(
        rows=n,
        trace=trace,
        dof=dof,
        rss=float(weighted((y - mean) ** 2, response.weight).sum()),
        deviance=float(deviance.sum()),
        null_deviance=null_deviance,
        cv=float(held_out(deviance, influence, fallback).mean()),
        null_cv=null_deviance / n if response.absorbed is None else _within_cv(family, response, response.absorbed),
        dispersion=float((response.pearson(family, mean) ** 2).sum()) / dof,
        **family.criteria(comparable, float(response.priced(influence).sum()), n),
    )


def _within_cv(family: Family, response: Response, absorbed: Floats) -> float:
    """A site's level loses much with one of its rows, so a panel's null model is left out in the same way."""
    return float(held_out(response.deviance(family, np.zeros(len(response))), absorbed, 0.0).mean())
