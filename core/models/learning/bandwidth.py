"""Choosing a learner's bandwidth by its error on the same held-out rows each time."""

import math
from dataclasses import dataclass

import numpy as np

from ...bandwidth.ranges import Range, search_range, typical_rows
from ...data.frame import Frame
from ...data.settings import Settings
from ...support.task import Task
from .committee import Committee
from .learners import Learning

TEST_GROUPS = 60
TEST_GROUP_SIZE = 8
FEWEST, MOST = 30, 4000
"""The default range, in rows per window."""


@dataclass(frozen=True)
class Trial:
    bandwidth: float
    error: float
    """Root mean squared; for a binary model its square is the Brier score."""


def search_bandwidth(frame: Frame, settings: Settings, learning: Learning, task: Task) -> tuple[list[Trial], Range]:
    """Doubles the bandwidth until the error has risen twice, then looks on each side of the best."""
    bounds, y = _range(frame, settings), frame.sample.y
    size = max(min(learning.group_size or TEST_GROUP_SIZE, TEST_GROUP_SIZE, len(frame) // 20), 1)
    anchors = typical_rows(len(frame), min(TEST_GROUPS * TEST_GROUP_SIZE // max(size, 2), len(frame) // size))
    members = [np.unique(rows) for rows in frame.windows.neighborhood.nearest(size, anchors)[1]]
    ladder = np.geomspace(bounds.low, bounds.high, math.ceil(math.log2(bounds.high / bounds.low)) + 1)
    errors: dict[float, float] = {}

    def best_after(bandwidth: float) -> float:
        bandwidth = float(round(bandwidth) if settings.adaptive else bandwidth)
        if bounds.low <= bandwidth <= bounds.high and bandwidth not in errors:
            committee = Committee(
                frame, learning, settings.family == "binomial", settings.seed, bandwidth, anchors, members
            )
            questions = {model: committee.X[rows] for model, rows in enumerate(members)}
            answers = committee.ask(questions, task.step(len(errors), len(ladder) + 2))
            misses = np.concatenate([outcome.predictions - y[members[model]] for model, outcome in answers])
            errors[bandwidth] = float(np.sqrt((misses**2).mean()))
        return min(errors, key=errors.__getitem__)

    for bandwidth in ladder:
        best = best_after(bandwidth)
        if sum(tried > best for tried in errors) >= 2:
            break
    for factor in (2**-0.5, 2**0.5):
        best_after(best * factor)
    return [Trial(*pair) for pair in sorted(errors.items())], bounds


def _range(frame: Frame, settings: Settings) -> Range:
    def radius(rows: int) -> float:
        count = max(min(round(rows / frame.windows.kernel.width), len(frame)), 2)
        if settings.adaptive:
            return count
        distances = frame.windows.neighborhood.nearest(count, typical_rows(len(frame), 50))[0]
        return float(np.median(distances[:, -1]))

    allowed = search_range(frame, settings, 1)
    low = settings.min_bandwidth and allowed.low
    high = settings.max_bandwidth and allowed.high
    low = low or min(max(radius(FEWEST), allowed.low), allowed.high)
    return Range(low, high or max(min(radius(MOST), allowed.high), low))
