"""What a learner should beat, scored on the same held-out rows."""

from dataclasses import dataclass, replace
from functools import partial

from ...results.accuracy import accuracy
from ...support.arrays import Floats
from ...support.messages import GwrError
from ...support.task import Task
from ..gwr import gwr
from .blend.fit import Blend
from .learned import Learned
from .learners import Learning
from .local import LocalLearner, held_out, held_out_globally


@dataclass(frozen=True)
class Rivals:
    local: dict[str, float]
    everywhere: dict[str, float]
    """The same learner fitted globally; for a blend, its boosting on the fields and the location."""
    linear: dict[str, float] | None
    """Linear GWR at its own best bandwidth; None if the terms do not allow it."""


def scores_of(fit: Learned, predicted: Floats) -> dict[str, float]:
    """Of predictions in the frame's order, on the scale that is modeled."""
    return accuracy(fit.frame.sample, fit.settings.family, fit.frame.sample.unlogged(predicted))


def compare_rivals(fit: "LocalLearner | Blend", task: Task) -> Rivals:
    scores = partial(scores_of, fit)
    own = scores(fit.held_out[fit.frame.order])
    if isinstance(fit, Blend):
        return Rivals(own, scores(fit.parts[2]), scores(fit.parts[0]))
    everywhere = scores(held_out_globally(fit.committee, task.part(0, 0.7)))
    try:
        settings = replace(fit.settings, bandwidth=None, min_bandwidth=None, max_bandwidth=None, errors="classic")
        bandwidth = gwr(fit.frame.sample.as_regression(), settings, task.part(0.7, 0.85)).bandwidth
    except GwrError:
        return Rivals(own, everywhere, None)
    learning = Learning(learner="linear", penalty=0.01)
    lines = replace(fit.committee, learning=learning, bandwidth=bandwidth, rare={}, _kept={})
    return Rivals(own, everywhere, scores(held_out(lines, task.part(0.85, 1))[0]))
