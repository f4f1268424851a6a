"""Measures of held-out predictions."""

import numpy as np

from ..data.response import weighted
from ..data.sample import Sample
from ..support.arrays import Floats
from .ratios import ratio_study


def accuracy(sample: Sample, family: str, predicted: Floats, *, ratios: bool = False) -> dict[str, float]:
    """Of `predicted` against the sample's outcomes. Rows count by their case weights and their trials."""
    weights = weighted(weighted(np.ones(len(sample)), sample.case_weights), sample.trials)
    outcomes, kind = sample.outcomes, sample.family(family)
    own = kind.accuracy(outcomes, predicted, weights)
    if kind.classes:
        return {"RMSE": own["BRIER"] ** 0.5, **own}
    squared, absolute = np.average(np.abs(outcomes - predicted) ** [[2], [1]], 1, weights)
    found = {"RMSE": float(np.sqrt(squared)), "MAE": float(absolute), **own}
    if ratios and (positive := outcomes > 0).any():
        found |= ratio_study(outcomes[positive], predicted[positive], weights[positive])
    return found


def is_amount(sample: Sample, family: str) -> bool:
    """Whether a model's dependent field is one that a ratio study suits."""
    return sample.family(family).has_scale and sample.y.min() > 0
