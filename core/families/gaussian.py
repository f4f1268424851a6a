"""Continuous outcomes: least squares."""

import math

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message
from .base import Family


class Gaussian(Family):
    name = "gaussian"
    label = Message("Continuous (Gaussian)")
    title = Message("least squares (Gaussian)")
    has_scale = identity_link = least_squares = True
    mean_range = (-math.inf, math.inf)

    def link(self, mean: float) -> float:
        return mean

    def mean(self, eta: Floats) -> Floats:
        return eta

    def mean_derivative(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def working_weight(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def score(self, y: Floats, mean: Floats) -> Floats:
        return y - mean

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return (y - mean) ** 2

    def accuracy(self, y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
        left, whole = ((weights * (y - mean) ** 2).sum() for mean in (predicted, np.average(y, weights=weights)))
        return {"R2": float(1 - left / whole) if whole else math.nan}
