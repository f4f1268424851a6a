"""Cases out of trials: binomial, and the beta-binomial that takes its place where they vary more.

y is each row's share of cases. Its trials enter as a weight, which `Response` gives.
"""

from collections.abc import Iterator

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message
from .base import Family, Outcomes
from .binomial import Binomial
from .dispersion import Dispersible, Likelihood


class Proportion(Dispersible, Binomial):
    is_binary = False
    takes_trials = True
    overdispersion_range = (1e-9, 0.99)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        from scipy.special import xlogy

        return np.maximum(2 * (xlogy(y, y / mean) + xlogy(1 - y, (1 - y) / (1 - mean))), 0.0)

    def problems(self, y: Floats, field: str) -> Iterator[Message]:
        yield from ()  # they depend on the trials

    def with_overdispersion(self, overdispersion: float) -> Family:
        return BetaBinomial(overdispersion) if overdispersion else Proportion()

    def likelihood(self, outcomes: Outcomes, mean: Floats) -> Likelihood:
        """Without the binomial coefficients, which no model changes."""
        from scipy.special import gammaln

        trials = np.asarray(outcomes.trials)
        weight = np.ones(len(trials)) if outcomes.weight is None else outcomes.weight
        totals, positions = np.unique(trials, return_inverse=True)
        repeats = np.bincount(positions, weight)
        parts = [(outcomes.y * trials, mean), ((1 - outcomes.y) * trials, 1 - mean)]

        def at(correlation: float) -> float:
            if correlation == 0:
                return -2 * float(np.sum(weight * sum(count * np.log(share) for count, share in parts)))
            size = 1 / correlation - 1
            each = sum(gammaln(count + share * size) - gammaln(share * size) for count, share in parts)
            return -2 * float(np.sum(weight * each) - (repeats * (gammaln(totals + size) - gammaln(size))).sum())

        return at


class BetaBinomial(Proportion):
    """A row's m trials have the correlation ρ, and count as m/(1 + (m - 1)ρ) independent ones (Williams 1982)."""

    name = "beta-binomial"
    title = Message("beta-binomial regression")

    def notes(self, choice: str) -> Iterator[Message]:
        if choice == "automatic":
            yield Message(
                "The cases vary more than the binomial allows, so an overdispersed model was fitted (ρ = {rho:.3g}).",
                rho=self.overdispersion,
            )
