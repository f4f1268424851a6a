"""Counts: Poisson, and the negative binomial that takes its place where they vary more."""

import math
from collections.abc import Iterator

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message, some
from .base import Family, LogLink, Outcomes, clipped_exp, listed
from .dispersion import Dispersible, Likelihood


class Poisson(Dispersible, LogLink):
    name = "poisson"
    label = Message("Count (Poisson or negative binomial)")
    title = Message("Poisson regression")
    ratio_of = Message("the rate")
    takes_exposure = True
    overdispersion_range = (1e-8, 1e3)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 + self.overdispersion * mean)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        from scipy.special import xlogy

        return np.maximum(2 * (xlogy(y, y / mean) - (y - mean)), 0.0)

    def problems(self, y: Floats, field: str) -> Iterator[Message]:
        if (wrong := (y < 0) | (y != np.round(y))).any():
            yield Message(
                "A count model needs whole numbers of 0 or more in {field}, but it holds {values}. For a "
                "rate, give the count here and its denominator as the exposure.",
                field=field,
                values=some(listed(y[wrong]), 6),
            )

    def newton(self, y: Floats, eta: Floats, w: Floats) -> tuple[Floats, Floats]:
        mean = clipped_exp(eta)
        score = y - mean
        return np.multiply(score, w, out=score), np.multiply(mean, w, out=mean)

    def working(self, eta: Floats, w: Floats) -> Floats:
        return np.multiply(clipped_exp(eta), w, out=eta)

    def with_overdispersion(self, overdispersion: float) -> Family:
        return NegativeBinomial(overdispersion) if overdispersion else Poisson()

    def likelihood(self, outcomes: Outcomes, mean: Floats) -> Likelihood:
        from scipy.special import betaln, gammaln

        y = outcomes.y
        weight = np.ones(len(y)) if outcomes.weight is None else outcomes.weight
        values, positions = np.unique(y[y > 0], return_inverse=True)
        repeats, events = np.bincount(positions, weight[y > 0]), (weight * y * np.log(mean)).sum()

        def at(alpha: float) -> float:
            if alpha == 0:
                per_value, per_row = -gammaln(values + 1), mean
            else:
                per_value = values * math.log(alpha) - np.log(values) - betaln(values, 1 / alpha)
                per_row = (y + 1 / alpha) * np.log1p(alpha * mean)
            return -2 * float(events + (repeats * per_value).sum() - (weight * per_row).sum())

        return at


class NegativeBinomial(Poisson):
    """V = μ + αμ²."""

    name = "negative-binomial"
    title = Message("negative binomial regression")
    is_canonical = False

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        from scipy.special import xlogy

        size = 1 / self.overdispersion
        gap = (y + size) * np.log1p((y - mean) / (mean + size))
        return np.maximum(2 * (xlogy(y, y / mean) - gap), 0.0)

    def newton(self, y: Floats, eta: Floats, w: Floats) -> tuple[Floats, Floats]:
        """w(y - μ)/(1 + αμ), and the observed curvature wμ(1 + αy)/(1 + αμ)², which converges faster."""
        mean = clipped_exp(eta)
        spread = self.overdispersion * mean + 1.0
        damped = w / spread
        score = y - mean
        mean /= spread
        mean *= damped
        mean *= 1 + self.overdispersion * y
        return np.multiply(score, damped, out=score), mean

    def working(self, eta: Floats, w: Floats) -> Floats:
        mean = clipped_exp(eta)
        return mean / (1 + self.overdispersion * mean) * w

    def notes(self, choice: str) -> Iterator[Message]:
        if choice == "automatic":
            yield Message(
                "The counts vary more than Poisson allows, so a negative binomial model was fitted (α = {alpha:.3g}).",
                alpha=self.overdispersion,
            )
