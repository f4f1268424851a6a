"""Counts: Poisson, and the negative binomial that takes its place where they vary more."""

import math
from collections.abc import Iterator

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message, some
from .base import MAX_LINK, Family, clipped_exp, listed

OVERDISPERSED = 3.84
"""The likelihood ratio to Poisson above which counts are taken as negative binomial."""
OVERDISPERSION_RANGE = (1e-8, 1e3)
NOTABLE_DISPERSION = 1.5


class Poisson(Family):
    name = "poisson"
    label = Message("Count (Poisson or negative binomial)")
    takes_exposure = True

    def link(self, mean: float) -> float:
        return math.log(mean)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.clip(eta, -MAX_LINK, MAX_LINK))

    def mean_derivative(self, mean: Floats) -> Floats:
        return mean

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

    def newton(self, y: Floats, eta: Floats, w: Floats, precision: type) -> tuple[Floats, Floats]:
        mean = clipped_exp(eta, precision)
        score = y - mean
        return np.multiply(score, w, out=score), np.multiply(mean, w, out=mean)

    def working(self, eta: Floats, w: Floats, precision: type) -> Floats:
        return np.multiply(clipped_exp(eta, precision), w, out=eta)

    def may_switch(self, choice: str) -> bool:
        return choice != "poisson"

    def suited(self, y: Floats, mean: Floats, choice: str, *, refit: bool = True) -> Family:
        if choice == "poisson":
            return Poisson()
        likelihood = _Likelihood(y, mean)
        best = likelihood.best() if refit else self.overdispersion
        ratio = likelihood(0.0) - likelihood(best)
        return Poisson() if choice == "automatic" and ratio <= OVERDISPERSED else NegativeBinomial(best)

    def saturated(self, y: Floats) -> float:
        return _Likelihood(y, np.maximum(y, 1e-300))(0.0)

    def doubts(self, choice: str, dispersion: float) -> Iterator[Message]:
        if choice == "poisson" and dispersion > NOTABLE_DISPERSION:
            yield Message(
                "The counts vary {times:.1f} times as much as Poisson allows, so the standard errors are too small. "
                "Set the dispersion to automatic.",
                times=dispersion,
            )


class NegativeBinomial(Poisson):
    name = "negative-binomial"

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        from scipy.special import xlogy

        size = 1 / self.overdispersion
        gap = (y + size) * np.log1p((y - mean) / (mean + size))
        return np.maximum(2 * (xlogy(y, y / mean) - gap), 0.0)

    def newton(self, y: Floats, eta: Floats, w: Floats, precision: type) -> tuple[Floats, Floats]:
        """w(y - μ)/(1 + αμ), and the observed curvature wμ(1 + αy)/(1 + αμ)², which converges faster."""
        mean = clipped_exp(eta, precision)
        spread = self.overdispersion * mean + 1.0
        damped = w / spread
        score = y - mean
        mean /= spread
        mean *= damped
        mean *= 1 + self.overdispersion * y
        return np.multiply(score, damped, out=score), mean

    def working(self, eta: Floats, w: Floats, precision: type) -> Floats:
        mean = clipped_exp(eta, precision)
        return mean / (1 + self.overdispersion * mean) * w

    def refitted(self, y: Floats, mean: Floats, *, rough: bool = False) -> Family:
        return NegativeBinomial(_Likelihood(y, mean).best(2e-3 if rough else 1e-6))

    def comparable_deviance(self, y: Floats, mean: Floats, deviance: float) -> float:
        return _Likelihood(y, mean)(self.overdispersion)

    def saturated(self, y: Floats) -> float:
        return 0.0

    def notes(self, choice: str) -> Iterator[Message]:
        if choice == "automatic":
            yield Message(
                "The counts vary more than Poisson allows, so a negative binomial model was fitted (α = {alpha:.3g}).",
                alpha=self.overdispersion,
            )


class _Likelihood:
    """-2 log-likelihood of counts about given means, as a function of the overdispersion α."""

    def __init__(self, y: Floats, mean: Floats) -> None:
        self.y, self.mean = y, mean
        self.values, self.repeats = np.unique(y[y > 0], return_counts=True)
        self.events = float((y * np.log(mean)).sum())

    def __call__(self, overdispersion: float) -> float:
        from scipy.special import betaln, gammaln

        if overdispersion == 0:
            per_value, per_row = -gammaln(self.values + 1), self.mean
        else:
            per_value = self.values * math.log(overdispersion) - np.log(self.values)
            per_value -= betaln(self.values, 1 / overdispersion)
            per_row = (self.y + 1 / overdispersion) * np.log1p(overdispersion * self.mean)
        return -2 * float(self.events + (self.repeats * per_value).sum() - per_row.sum())

    def best(self, tolerance: float = 1e-6) -> float:
        from scipy.optimize import minimize_scalar

        bounds, options = np.log(OVERDISPERSION_RANGE), {"xatol": tolerance}
        return math.exp(
            minimize_scalar(lambda t: self(math.exp(t)), bounds=bounds, method="bounded", options=options).x
        )
