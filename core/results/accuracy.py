"""Scores of held-out predictions."""

import numpy as np

from ..families.base import FAMILIES
from ..support.arrays import Floats

SUREST = 1e-6
"""Probabilities are kept this far from 0 and 1, so that one miss cannot make the log loss infinite."""


def accuracy(family: str, y: Floats, predicted: Floats) -> dict[str, float]:
    misses = y - predicted
    scores = {"RMSE": np.sqrt((misses**2).mean()), "MAE": np.abs(misses).mean()}
    if family == "gaussian":
        scores["R2"] = 1 - (misses**2).mean() / y.var()
    elif family == "poisson":
        scores["DEVIANCE"] = FAMILIES[family].deviance(y, predicted).sum()
    else:
        scores["LOG_LOSS"] = FAMILIES[family].deviance(y, predicted.clip(SUREST, 1 - SUREST)).mean() / 2
        scores["BRIER"] = (misses**2).mean()
        absent, present = np.sort(predicted[y == 0]), predicted[y == 1]
        below = (absent.searchsorted(present) + absent.searchsorted(present, "right")).sum() / 2
        scores["AUC"] = below / (len(absent) * len(present)) if len(absent) and len(present) else np.nan
    return {name: float(score) for name, score in scores.items()}
