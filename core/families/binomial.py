"""Two outcomes: logistic regression."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message, some
from .base import Family, clipped_exp, listed

MAX_LOGIT = 30.0
"""So that a probability is never exactly 0 or 1, and the deviance is finite."""
SUREST = 1e-6
"""Held-out probabilities are kept this far from 0 and 1, so that one miss cannot make the log loss infinite."""


class Binomial(Family):
    name = "binomial"
    label = Message("Binary (logistic)")
    title = Message("logistic regression (binomial)")
    ratio_of = Message("the odds")
    is_binary = True
    mean_range = (1e-15, 1 - 1e-15)

    def link(self, mean: float) -> float:
        return math.log(mean / (1 - mean))

    def mean(self, eta: Floats) -> Floats:
        from scipy.special import expit

        return expit(np.clip(eta, -MAX_LOGIT, MAX_LOGIT))

    def mean_derivative(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    variance = working_weight = mean_derivative  # the link is canonical

    def score(self, y: Floats, mean: Floats) -> Floats:
        return y - mean

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return -2 * np.log(np.where(y > 0, mean, 1 - mean))

    def problems(self, y: Floats, field: str) -> Iterator[Message]:
        if not np.isin(y, (0, 1)).all():
            yield needs_two_outcomes(field, listed(y))

    def newton(self, y: Floats, eta: Floats, w: Floats) -> tuple[Floats, Floats]:
        """With μ = odds/(1 + odds): w(y - μ), and wμ/(1 + odds)."""
        odds = clipped_exp(eta)
        total = odds + 1.0
        mean = np.divide(odds, total, out=odds)
        curvature = np.divide(mean, total, out=total)
        score = np.subtract(y, mean, out=mean)
        return np.multiply(score, w, out=score), np.multiply(curvature, w, out=curvature)

    def working(self, eta: Floats, w: Floats) -> Floats:
        return self.newton(np.zeros((), eta.dtype), eta, w)[1]

    def accuracy(self, y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
        """A row counts as y of an event and 1 - y of none, which serves trials too."""
        events, others, bounded = weights * y, weights * (1 - y), predicted.clip(SUREST, 1 - SUREST)
        ranks = np.unique(predicted, return_inverse=True)[1]
        tied = np.bincount(ranks, others)
        beaten, pairs = (tied.cumsum() - tied / 2)[ranks], events.sum() * others.sum()
        return {
            "LOG_LOSS": float(-(events * np.log(bounded) + others * np.log1p(-bounded)).sum() / weights.sum()),
            "BRIER": float((events * (1 - predicted) ** 2 + others * predicted**2).sum() / weights.sum()),
            "AUC": float((events * beaten).sum() / pairs) if pairs else math.nan,
        }


def needs_two_outcomes(field: str, values: Sequence[str]) -> Message:
    return Message(
        "A binary model needs 0 and 1, or two words, in {field}, but it holds {values}. To model one of these against "
        "the rest, give it as the event (EVENT_LEVEL). If it counts cases, give the trials (TRIALS) too.",
        field=field,
        values=some(values, 6),
    )
