"""Positive amounts, whose spread grows with their mean: Gamma, with a log link."""

import math
from collections.abc import Iterator

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message, some
from .base import LogLink, clipped_exp, listed


class Gamma(LogLink):
    name = "gamma"
    label = Message("Positive amounts (Gamma)")
    title = Message("Gamma regression with a log link")
    ratio_of = Message("the mean")
    has_scale = True
    is_canonical = False
    mean_range = (1e-100, math.inf)

    def variance(self, mean: Floats) -> Floats:
        return mean * mean

    def working_weight(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def score(self, y: Floats, mean: Floats) -> Floats:
        return y / mean - 1

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        ratio = y / mean
        return np.maximum(2 * (ratio - 1 - np.log(ratio)), 0.0)

    def problems(self, y: Floats, field: str) -> Iterator[Message]:
        if (y <= 0).any():
            yield Message(
                "A model of positive amounts needs values above zero in {field}, but it holds {values}. Leave those "
                "features out with a filter, or choose the continuous or the count model type.",
                field=field,
                values=some(listed(y[y <= 0]), 6),
            )

    def newton(self, y: Floats, eta: Floats, w: Floats) -> tuple[Floats, Floats]:
        """w(y/μ - 1), and the observed curvature wy/μ, which converges faster."""
        curvature = clipped_exp(np.negative(eta, out=eta))
        curvature *= y
        curvature *= w
        return curvature - w, curvature

    def working(self, eta: Floats, w: Floats) -> Floats:
        return w

    def null_deviance(self, y: Floats, exposure: Floats, levels: Floats, weights: Floats) -> Floats:
        return 2 * (weights.sum(1) * np.log(levels) - (weights * np.log(y)).sum(1))

    def noise_quantile(self, chance: float, error: Floats, dof: Floats) -> Floats:
        from scipy.special import gammaincinv

        shape = error**-2.0
        return np.log(np.maximum(gammaincinv(shape, chance), 1e-300) / shape)
