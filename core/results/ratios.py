"""The assessors' ratio study: predictions over observed values (IAAO 2013)."""

import numpy as np

from ..support.arrays import TINY, Floats

RATIO_SCORES = ("MEDIAN_RATIO", "COD", "PRD", "PRB")


def ratio_study(observed: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
    """`observed` must be positive. Empty if the typical prediction is not."""
    ratios = predicted / observed
    median = _median(ratios, weights)
    if median <= 0:
        return {}
    gaps, value = ratios / median - 1, (observed + predicted.clip(0) / median) / 2
    doublings = np.log2(value) - np.average(np.log2(value), weights=weights)
    found = (
        median,
        100 * np.average(np.abs(gaps), weights=weights),
        np.average(ratios, weights=weights) * (weights * observed).sum() / (weights * predicted).sum(),
        (weights * gaps * doublings).sum() / ((weights * doublings**2).sum() + TINY),
    )
    return dict(zip(RATIO_SCORES, map(float, found), strict=True))


def _median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    return float(np.interp(weights.sum() / 2, weights[order].cumsum() - weights[order] / 2, values[order]))
