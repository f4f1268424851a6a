"""The shape of a column's values."""

from .arrays import TINY, Floats

SKEWED = 1.0
"""A positive amount with more skewness than this may do better as its logarithm."""


def skewness(values: Floats) -> float:
    """SciPy's is slow to import, and warns of values that are nearly alike."""
    scaled = (values - values.mean()) / (values.std() + TINY)
    return float((scaled * scaled * scaled).mean())
