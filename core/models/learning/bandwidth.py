"""Choosing a learner's bandwidth by its error on the same held-out rows each time."""

import math

import numpy as np

from ...bandwidth.ladder import Ladder
from ...bandwidth.ranges import Range, search_range
from ...data.frame import Frame
from ...data.settings import Settings
from ...families import FAMILIES
from ...spatial.neighborhoods import typical_rows
from ...support.task import Task
from .committee import Committee
from .learned import HeldOutTrial
from .learners import Learning

TEST_GROUPS = 60
TEST_GROUP_SIZE = 8
FEWEST, MOST = 30, 4000
"""The default range, in rows per window."""


def search_bandwidth(
    frame: Frame, settings: Settings, learning: Learning, task: Task
) -> tuple[list[HeldOutTrial], Range]:
    """Doubles the bandwidth until the error has risen twice, then looks on each side of the best."""
    bounds, y = learning_range(frame, settings), frame.response.y
    size = max(min(learning.group_size or TEST_GROUP_SIZE, TEST_GROUP_SIZE, len(frame) // 20), 1)
    anchors = typical_rows(len(frame), min(TEST_GROUPS * TEST_GROUP_SIZE // max(size, 2), len(frame) // size))
    members = [np.unique(rows) for rows in frame.windows.neighborhood.nearest(size, anchors)[1]]
    rungs = np.geomspace(bounds.low, bounds.high, math.ceil(math.log2(bounds.high / bounds.low)) + 1)
    binary = FAMILIES[settings.family].is_binary

    def error(bandwidth: float, part: Task) -> float:
        committee = Committee(frame, learning, binary, settings.seed, bandwidth, anchors, members)
        answers = dict(committee.ask({model: committee.X[rows] for model, rows in enumerate(members)}, part))
        rows, weight = np.concatenate([members[model] for model in answers]), frame.response.weight
        misses = np.concatenate([outcome.predictions for outcome in answers.values()]) - y[rows]
        squares = misses**2 if misses.ndim == 1 else (misses**2).sum(1) / 2
        return float(np.sqrt(np.average(squares, weights=None if weight is None else weight[rows])))

    def rounded(bandwidth: float) -> float:
        return float(round(bandwidth) if settings.adaptive else bandwidth)

    ladder = Ladder(error, bounds.low, bounds.high, task, len(rungs) + 2)
    for bandwidth in rungs:
        best = ladder.best_after(rounded(bandwidth))
        if sum(tried > best for tried in ladder.costs) >= 2:
            break
    ladder.best_after(rounded(best * 2**-0.5), rounded(best * 2**0.5))
    return [HeldOutTrial(*pair) for pair in sorted(ladder.costs.items())], bounds


def learning_range(frame: Frame, settings: Settings, most: int = MOST) -> Range:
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
    return Range(low, high or max(min(radius(most), allowed.high), low))
