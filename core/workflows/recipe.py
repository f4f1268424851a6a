"""A recipe: all that it takes to fit a model again and get the same one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..data.checks import independent
from ..data.sample import Sample
from ..data.settings import Settings
from ..models.global_model import global_regression
from ..models.gwr import gwr, search_time_scale
from ..models.learning.fit import learn
from ..models.learning.learners import Learning
from ..models.multiscale.fit import mgwr
from ..results.fitted import Fitted
from ..support.messages import Message
from ..support.task import Task
from .analysis.base import Analysis, Inference
from .analysis.learned import analyze_learner
from .analysis.local import analyze_local
from .analysis.overall import analyze_global


@dataclass(frozen=True)
class Kind:
    """A kind of model."""

    tool: str
    """The one that fits it."""
    fit: Callable[..., Fitted]
    """Takes a sample, settings, a learner's options if it has any, and a task."""
    analyze: Callable[[Any, Inference, Task], Analysis]
    time_share: float = 0.0
    """Of the work, if the time scale is searched."""


KINDS = {
    "global": Kind("globalregression", global_regression, analyze_global),
    "gwr": Kind("gwr", gwr, analyze_local, 0.8),
    "mgwr": Kind("mgwr", mgwr, analyze_local, 0.2),
    "learn": Kind("learn", learn, analyze_learner, 0.05),
}


@dataclass(frozen=True)
class Recipe:
    kind: str
    sample: Sample
    settings: Settings
    learning: Learning | None = None

    def fit(self, task: Task) -> Fitted:
        kind, settings = KINDS[self.kind], self.settings
        warnings: list[Message] = []
        if self.sample.times is not None and settings.time_scale is None:
            if settings.time_scales and None not in settings.time_scales:
                settings = replace(settings, time_scale=max(filter(None, settings.time_scales), default=1.0))
            else:
                settings, warnings = self._with_time_scale(task.part(0, kind.time_share))
                task = task.part(kind.time_share, 1)
        fit = kind.fit(self.sample, settings, *filter(None, [self.learning]), task)
        return replace(fit, warnings=(*fit.warnings, *warnings))

    def _with_time_scale(self, task: Task) -> tuple[Settings, list[Message]]:
        """Every kind takes the balance of space and time that is best for GWR, which is far quicker to find.

        From there, the terms of a multiscale model look for their own, unless all their bandwidths are given.
        """
        settings = self.settings
        scale, warnings = search_time_scale(
            independent(self.sample.as_regression()) if self.learning else self.sample, settings, task
        )
        if self.kind == "mgwr" and not settings.time_scales and None in (settings.bandwidths or [None]):
            settings = replace(settings, time_scales=(None,))
        return replace(settings, time_scale=scale), warnings


def analyze(fit: Fitted, inference: Inference, task: Task) -> Analysis:
    return KINDS[fit.kind].analyze(fit, inference, task)
