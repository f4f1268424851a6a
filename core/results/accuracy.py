"""Measures of held-out predictions."""

import numpy as np

from ..families import Family
from ..support.arrays import Floats


def accuracy(family: Family, y: Floats, predicted: Floats) -> dict[str, float]:
    misses = y - predicted
    common = {"RMSE": float(np.sqrt((misses**2).mean())), "MAE": float(np.abs(misses).mean())}
    return common | family.accuracy(y, predicted)
