"""Fitting any learner."""

from collections.abc import Iterator

from ...data.checks import MAX_TERMS
from ...data.frame import Frame
from ...data.sample import Sample
from ...data.settings import Settings
from ...support.messages import Message, refuse
from ...support.task import Task
from .blend.fit import blend
from .learned import Learned
from .learners import Learning, require_scikit_learn
from .local import learn_locally

MAX_ROWS = 1_000_000


def learn(sample: Sample, settings: Settings, learning: Learning, task: Task) -> Learned:
    require_scikit_learn()
    refuse([*_problems(sample, settings, learning), *learning.problems()])
    frame = Frame.of(sample, settings, MAX_TERMS, linear=False)
    return (blend if learning.is_blend else learn_locally)(frame, settings, learning, task)


def _problems(sample: Sample, settings: Settings, learning: Learning) -> Iterator[Message]:
    if settings.family not in ("gaussian", "binomial"):
        yield Message("Learners model a continuous or a binary field. For counts, use GWR or model a rate.")
    if not sample.variables:
        yield Message("A learner needs an explanatory field. To smooth a field by itself, use GWR without any.")
    if learning.is_blend and sample.classes:
        yield Message(
            "{field} has {count} classes, and the blend (LEARNER) takes two. Choose another learner, or set one class "
            "against the rest as the event (EVENT_LEVEL).",
            field=sample.dependent,
            count=len(sample.classes),
        )
    if len(sample) > MAX_ROWS:
        yield Message("A learner takes at most {limit:,} features. Take a random sample.", limit=MAX_ROWS)
