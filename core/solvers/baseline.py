"""The global model: the case of equal weights, and the start of every local one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.frame import Frame
from ..data.response import Response, weighted
from ..families import Family
from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import Factor, dot, product
from ..support.messages import GwrError, Message
from .newton import maximize
from .penalty import SEPARATION
from .summary import Summary, held_out, summarize

SEPARATED = 20
"""Under separation a term keeps a few times the penalty's information; any other has far more."""
MAX_ROUNDS = 20


@dataclass(frozen=True)
class Baseline:
    """Arrays are in the frame's order, and `beta` and `inverse` in its scaled units."""

    frame: Frame
    family: Family
    beta: Floats
    inverse: Floats
    mean: Floats
    penalized: bool
    converged: bool

    @classmethod
    def of(cls, frame: Frame, family: Family) -> "Baseline":
        """The family keeps its overdispersion; see `with_own_overdispersion`."""
        baseline = cls(frame, family, *_regress(frame.design, frame.response, family))
        y = frame.response.y
        if family.has_scale and ((y - baseline.mean) ** 2).mean() <= 1e-20 * y.var():
            raise GwrError(
                Message(
                    "{field} is an exact combination of the explanatory fields, so nothing is left to "
                    "model. Leave out the fields that it was computed from.",
                    field=frame.sample.dependent,
                )
            )
        return baseline

    def with_own_overdispersion(self) -> "Baseline":
        """Refitted until its overdispersion is the best about its own means."""
        model = self
        for _ in range(MAX_ROUNDS):
            family = model.family.refitted(self.frame.response, model.mean)
            if abs(family.overdispersion - model.family.overdispersion) <= 1e-5 * family.overdispersion:
                return model
            model = Baseline.of(self.frame, family)
        return replace(model, converged=False)

    def suited(self, choice: str) -> "Baseline":
        """Under the family that its own residuals call for, with this `dispersion` setting."""
        family = self.family.suited(self.frame.response, self.mean, choice)
        return self if family == self.family else Baseline.of(self.frame, family).with_own_overdispersion()

    @cached_property
    def separated(self) -> Mask:
        """The terms that separate the outcomes: the penalty is much of what is known about them."""
        variances = np.append(0.0, np.diag(self.inverse)[1:])  # a dropped term has none
        information = np.divide(1, variances, out=np.full(len(variances), np.inf), where=variances > 0)
        return (information <= max(SEPARATED * SEPARATION.precision, information.min())) & self.penalized

    def error_factor(self, old: Family, new: Family) -> float:
        """What takes a leave-one-out error under one overdispersion to about what it would be under another."""
        if old == new:
            return 1.0
        before, after = (self.frame.response.deviance(family, self.mean).sum() for family in (old, new))
        return float(after / before)

    def shrinkage(self, rows: float) -> Floats:
        """For each local term, the information that so many typical rows have; none for the intercept."""
        typical = self.frame.response.working_weight(self.family, self.mean).mean()
        return rows * typical * (self.frame.terms.local > 0)

    def variances(self, functions: Floats) -> Floats:
        """Of linear functions of the scaled coefficients, (terms, functions), per unit of scale."""
        return dot(product(functions.T, self.inverse).T, functions)

    @cached_property
    def influence(self) -> Floats:
        response = self.frame.response
        own = response.working_weight(self.family, self.mean) * self.variances(self.frame.predictors)
        return own if response.absorbed is None else own + response.absorbed

    @cached_property
    def held_out(self) -> Floats:
        return held_out(self.frame.response.deviance(self.family, self.mean), self.influence, 0.0)

    @cached_property
    def summary(self) -> Summary:
        response = self.frame.response
        null = _regress(self.frame.design[:1], response, self.family)[2]
        null_deviance = float(response.deviance(self.family, null).sum())
        return summarize(self.family, response, self.mean, self.influence, null_deviance=null_deviance, fallback=0.0)

    @property
    def coefficients(self) -> Floats:
        return self.frame.terms.to_original @ self.beta


def _regress(design: Floats, response: Response, family: Family) -> tuple[Floats, Floats, Floats, bool, bool]:
    """The fields of `Baseline` after its family."""
    y, offset, weight = response.y, response.offset, weighted(np.ones(len(response)), response.weights(family))

    def derivatives(beta: Floats, _: Indices) -> tuple[Floats, Floats]:
        score, curvature = family.newton(y, dot(beta, design) + offset, weight)
        return (design * score).sum(1)[:, None], product(design * curvature, design.T)[..., None]

    beta = np.zeros(len(design))
    beta[0] = family.link((weight * y).sum() / (weight * np.exp(offset)).sum())
    heavy = design * weight
    gram = product(heavy, design.T)
    if family.least_squares:
        factor = Factor.of(gram)
        for _ in range(2):  # the second pass wins back the digits that normal equations lose
            beta += factor.solve((heavy * (y - dot(beta, design))).sum(1))
        return beta, factor.inverse(), dot(beta, design), False, True
    found = maximize(
        derivatives,
        gram[..., None],
        start=beta[:, None],
        penalized=np.zeros(1, bool),
        penalty=SEPARATION,
        center=beta,
        overdispersion=family.overdispersion,
        tolerance=1e-8,
    )
    mean, penalized = family.mean(dot(found.beta, design) + offset), found.penalized[0]
    information = SEPARATION.added_to(product(design * response.working_weight(family, mean), design.T), penalized)
    return found.beta[:, 0], Factor.of(information, 0.0).inverse(), mean, bool(penalized), bool(found.converged[0])
