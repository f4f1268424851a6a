"""A family that the plugin does not have, written as it would be added: to show that one file is enough."""

import math

import numpy as np

from gwr_toolbox.core.families import Family
from gwr_toolbox.core.support.messages import Message


class Gamma(Family):
    name = "gamma"
    label = Message("Positive amounts")
    has_scale = True

    def link(self, mean):
        return math.log(mean)

    def mean(self, eta):
        return np.exp(np.clip(eta, -60, 60))

    def mean_derivative(self, mean):
        return mean

    def variance(self, mean):
        return mean * mean

    def deviance(self, y, mean):
        return 2 * ((y - mean) / mean - np.log(y / mean))
