"""What a local learner should beat, scored with the same groups held out."""

from dataclasses import dataclass, replace

from ...results.accuracy import accuracy
from ...support.arrays import Floats
from ...support.messages import GwrError
from ...support.task import Task
from ..gwr import gwr
from .fit import Learned, held_out, held_out_globally
from .learners import Learning


@dataclass(frozen=True)
class Rivals:
    local: dict[str, float]
    everywhere: dict[str, float]
    """The same learner, fitted globally."""
    linear: dict[str, float] | None
    """Linear GWR at its own best bandwidth; None if the terms do not allow it."""


def compare_rivals(fit: Learned, task: Task) -> Rivals:
    committee, sample = fit.committee, fit.frame.sample

    def scores(predicted: Floats) -> dict[str, float]:
        return accuracy(sample, fit.settings.family, sample.unlogged(predicted))

    everywhere = held_out_globally(committee, task.part(0, 0.7))
    try:
        settings = replace(fit.settings, bandwidth=None, min_bandwidth=None, max_bandwidth=None)
        bandwidth = gwr(fit.frame.sample, settings, task.part(0.7, 0.85)).bandwidth
    except GwrError:
        linear = None
    else:
        lines = replace(
            committee, learning=Learning(learner="linear", penalty=0.01), bandwidth=bandwidth, rare={}, _kept={}
        )
        linear = scores(held_out(lines, task.part(0.85, 1))[0])
    return Rivals(scores(fit.held_out[fit.frame.order]), scores(everywhere), linear)
