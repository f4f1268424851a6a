"""The global model: the case of equal weights, and the start of every local one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.frame import Frame
from ..families.base import Dispersion, Family, NegativeBinomial
from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import Factor, dot, product
from ..support.messages import GwrError, Message
from .newton import PRIOR, maximize, with_prior
from .summary import Summary, held_out, summarize

STARVED = 20
"""Under separation a term keeps a few times the prior's information; any other has far more."""


@dataclass(frozen=True)
class Baseline:
    """Arrays are in the frame's order, and `beta` and `inverse` in its scaled units."""

    frame: Frame
    family: Family
    beta: Floats
    inverse: Floats
    mean: Floats
    penalized: bool

    @classmethod
    def of(cls, frame: Frame, family: Family) -> "Baseline":
        """A negative binomial keeps its α; see `with_own_alpha`."""
        baseline = cls(frame, family, *_regress(frame.design, frame, family))
        y = frame.sample.y
        if family.linear and family.misfit(y, baseline.mean) <= 1e-20 * len(y) * y.var():
            raise GwrError(
                Message(
                    "{field} is an exact combination of the explanatory fields, so nothing is left to "
                    "model. Leave out the fields that it was computed from.",
                    field=frame.sample.dependent,
                )
            )
        return baseline

    def with_own_alpha(self) -> "Baseline":
        """The negative binomial whose α is the best about this model's own means."""
        model = self
        for _ in range(20):
            alpha = Dispersion.of(self.frame.sample.y, model.mean).alpha
            if abs(alpha - model.family.alpha) <= 1e-5 * alpha:
                break
            model = Baseline.of(self.frame, NegativeBinomial(alpha))
        return model

    @cached_property
    def starved(self) -> Mask:
        """The terms that separate the outcomes: the prior is much of what is known about them."""
        information = np.append(np.inf, 1 / np.diag(self.inverse)[1:])
        return (information <= max(STARVED * PRIOR, information.min())) & self.penalized

    @cached_property
    def influence(self) -> Floats:
        design = self.frame.design
        return self.family.weight(self.mean) * dot(product(design.T, self.inverse).T, design)

    @cached_property
    def held_out(self) -> Floats:
        return held_out(self.family.deviance(self.frame.sample.y, self.mean), self.influence, 0.0)

    @cached_property
    def summary(self) -> Summary:
        y, null = self.frame.sample.y, _regress(self.frame.design[:1], self.frame, self.family)[2]
        null_deviance = float(self.family.deviance(y, null).sum())
        return summarize(self.family, y, self.mean, self.influence, null_deviance=null_deviance, fallback=0.0)

    @property
    def coefficients(self) -> Floats:
        return self.frame.terms.to_original @ self.beta

    @property
    def standard_errors(self) -> Floats:
        units, scale = self.frame.terms.to_original, self.summary.sigma2 if self.family.linear else 1.0
        return np.sqrt(scale * ((units @ self.inverse) * units).sum(1))


def _regress(design: Floats, frame: Frame, family: Family) -> tuple[Floats, Floats, Floats, bool]:
    y, offset = frame.sample.y, frame.offset

    def derivatives(beta: Floats, _: Indices) -> tuple[Floats, Floats]:
        slope, curvature = family.newton(y, dot(beta, design) + offset, np.ones(len(y)), np.float64)
        return (design * slope).sum(1)[:, None], product(design * curvature, design.T)[..., None]

    beta = np.zeros(len(design))
    beta[0] = family.link(y.sum() / np.exp(offset).sum())
    gram, penalized = product(design, design.T), np.zeros(1, bool)
    if family.linear:
        factor = Factor.of(gram)
        for _ in range(2):  # the second pass wins back the digits that normal equations lose
            beta += factor.solve((design * (y - dot(beta, design))).sum(1))
        return beta, factor.inverse(), dot(beta, design), False
    found, penalized, *_ = maximize(
        derivatives,
        gram[..., None],
        start=beta[:, None],
        penalized=penalized,
        prior_mean=beta,
        alpha=family.alpha,
        tolerance=1e-8,
    )
    mean = family.mean(dot(found, design) + offset)
    information = with_prior(product(design * family.weight(mean), design.T), penalized[0])
    return found[:, 0], Factor.of(information, 0.0).inverse(), mean, bool(penalized[0])
