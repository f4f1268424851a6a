"""Measures of held-out predictions."""

import numpy as np

from ..data.response import weighted
from ..data.sample import Sample
from ..support.arrays import Floats


def accuracy(sample: Sample, family: str, predicted: Floats) -> dict[str, float]:
    """Of `predicted` against the sample's outcomes. Rows count by their case weights and their trials."""
    weights = weighted(weighted(np.ones(len(sample)), sample.case_weights), sample.trials)
    squared, absolute = np.average(np.abs(sample.outcomes - predicted) ** [[2], [1]], 1, weights)
    own = sample.family(family).accuracy(sample.outcomes, predicted, weights)
    return {"RMSE": float(np.sqrt(squared)), "MAE": float(absolute), **own}
