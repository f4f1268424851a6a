"""A recipe: all that it takes to fit a model again and get the same one."""

import math
from dataclasses import dataclass, replace

from ..data.sample import Rows, Sample
from ..data.settings import Settings
from ..models.global_model import global_regression
from ..models.gwr import gwr
from ..models.learning.fit import Learned, learn
from ..models.learning.learners import Learning
from ..models.multiscale.fit import mgwr
from ..results.fit import Fit
from ..results.prediction import Prediction, predict_fit
from ..support.task import Task

LINEAR_KINDS = {"gwr": gwr, "mgwr": mgwr, "global": global_regression}


@dataclass(frozen=True)
class Recipe:
    kind: str
    """`gwr`, `mgwr`, `global` or `learn`."""
    sample: Sample
    settings: Settings
    learning: Learning | None = None

    def fit(self, task: Task) -> Fit | Learned:
        if self.learning:
            return learn(self.sample, self.settings, self.learning, task)
        return LINEAR_KINDS[self.kind](self.sample, self.settings, task)


def settled(fit: Fit | Learned) -> Settings:
    """Settings that give this fit without any search."""
    if isinstance(fit, Learned):
        return replace(fit.settings, bandwidth=fit.bandwidth)
    dispersion = fit.family.name if fit.settings.family == "poisson" else fit.settings.dispersion
    settings = replace(fit.settings, dispersion=dispersion)
    if fit.kind == "mgwr":
        return replace(settings, bandwidths=tuple(b for b in fit.bandwidths if math.isfinite(b)))
    return replace(settings, bandwidth=fit.bandwidth) if fit.kind == "gwr" else settings


def predict_rows(fit: Fit | Learned, rows: Rows, task: Task, alpha: float = 0.05) -> Prediction:
    return fit.predict(rows, task, alpha) if isinstance(fit, Learned) else predict_fit(fit, rows, task, alpha)
