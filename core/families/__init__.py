"""Families: the link, variance and deviance of each model type.

A new one is a file with a subclass of `Family`, and a line below. QGIS imports this package when it starts,
so its files import SciPy only inside functions.
"""

from .base import Family
from .binomial import Binomial
from .counts import Poisson
from .gamma import Gamma
from .gaussian import Gaussian

# In the order of the tools' model types, so it only ever grows at the end.
FAMILIES: dict[str, Family] = {
    "gaussian": Gaussian(),
    "binomial": Binomial(),
    "poisson": Poisson(),
    "gamma": Gamma(),
}
