"""Counts, of events or of cases out of trials, that may vary more than chance alone allows."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message
from .base import Family, Outcomes

NEVER, ALWAYS = "poisson", "negative-binomial"
"""The `dispersion` settings beside "automatic". Their words are those of counts, and they serve trials too."""
OVERDISPERSED = 3.84
"""The likelihood ratio above which the automatic setting allows for overdispersion."""
NOTABLE_DISPERSION = 1.5
NEAR = 2.0
"""In log overdispersion: where a new estimate is looked for first."""

Likelihood = Callable[[float], float]
"""Takes the overdispersion to -2 log-likelihood."""


class Dispersible(Family):
    overdispersion_range: ClassVar[tuple[float, float]]

    @abstractmethod
    def likelihood(self, outcomes: Outcomes, mean: Floats) -> Likelihood: ...

    @abstractmethod
    def with_overdispersion(self, overdispersion: float) -> Family: ...

    def settled(self, choice: str) -> str:
        return ALWAYS if self.overdispersion else NEVER

    def suited(self, outcomes: Outcomes, mean: Floats, choice: str, *, refit: bool = True) -> Family:
        if choice == NEVER:
            return self.with_overdispersion(0.0)
        likelihood = self.likelihood(outcomes, mean)
        best = self._best(likelihood, 1e-3) if refit else self.overdispersion
        design_effect = 1.0 if outcomes.weight is None else (outcomes.weight**2).mean()
        is_shown = likelihood(0.0) - likelihood(best) > OVERDISPERSED * design_effect
        return self.with_overdispersion(best if is_shown or choice == ALWAYS else 0.0)

    def refitted(self, outcomes: Outcomes, mean: Floats, *, rough: bool = False) -> Family:
        if not self.overdispersion:
            return self
        return self.with_overdispersion(self._best(self.likelihood(outcomes, mean), 2e-3 if rough else 1e-6))

    def comparable_deviance(self, outcomes: Outcomes, mean: Floats, deviance: float) -> float:
        return self.likelihood(outcomes, mean)(self.overdispersion) if self.overdispersion else deviance

    def saturated(self, outcomes: Outcomes) -> float:
        return 0.0 if self.overdispersion else self.likelihood(outcomes, outcomes.y.clip(*self.mean_range))(0.0)

    def doubts(self, choice: str, dispersion: float) -> Iterator[Message]:
        if choice == NEVER and dispersion > NOTABLE_DISPERSION:
            yield Message(
                "The counts vary {times:.1f} times as much as {family} allows, so the local model follows noise, and "
                "classic standard errors are too small. Set the dispersion to automatic.",
                times=dispersion,
                family=self.title,
            )

    def _best(self, likelihood: Likelihood, tolerance: float) -> float:
        from scipy.optimize import minimize_scalar

        def best_within(low: float, high: float) -> float:
            options = {"xatol": tolerance}
            return minimize_scalar(
                lambda t: likelihood(math.exp(t)), bounds=(low, high), method="bounded", options=options
            ).x

        whole = np.log(self.overdispersion_range)
        if self.overdispersion:  # it seldom moves far, and each try is a pass over the rows
            low, high = (math.log(self.overdispersion) + np.array([-NEAR, NEAR])).clip(*whole)
            if low + 0.1 < (found := best_within(low, high)) < high - 0.1:
                return math.exp(found)
        return math.exp(best_within(*whole))
