"""Whether a slope differs between large regions. Narrow windows are too noisy to show that one by one."""

import numpy as np
from scipy.special import fdtrc

from ..data.frame import Frame
from ..spatial.neighborhoods import halving_bounds
from ..support.arrays import TINY, Floats, Indices
from ..support.task import Task
from .correlogram import correlated
from .linearized import Linearized

REGIONS = (4, 16, 64)
FEWEST_ROWS = 12


def regional_p_value(
    frame: Frame,
    model: Linearized,
    rows: Indices,
    target: Floats,
    doubts: Floats,
    task: Task,
    counts: tuple[int, ...] = REGIONS,
) -> float:
    """Cochran's Q on the slopes of k-d cells, corrected for trying several sizes.

    `model` has a single column. Only `rows` count, with this `target`. `doubts`, (rows, sources), is how much each of
    some independent errors that all regions share would move it.
    """
    x, around = model.x[0, rows], correlated(frame, model, task)[0, rows]
    found = []
    for count in (count for count in counts if count * FEWEST_ROWS <= len(rows)):
        bounds = halving_bounds(len(rows), -(-len(rows) // count))
        starts, sizes = bounds[:-1], np.diff(bounds)
        information, total, pairs = np.add.reduceat([x * x, x * target, x * around], starts, 1)
        known = information > 1e-6 * information.mean()
        information += TINY
        slopes = total / information
        # About the common slope, so that a region whose slope rests on one row cannot seem sure of it.
        left = target - x * total.sum() / information.sum()
        scores = np.bincount(rows, x * left, len(frame))
        own = (scores * frame.cluster_sums(scores))[rows]
        noise = np.maximum(np.add.reduceat(left**2, starts) / sizes, np.add.reduceat(own, starts) / information)
        clustering = 1 + np.maximum(pairs / information, 0.0)
        shared = np.add.reduceat(x[:, None] * doubts, starts)[known] / information[known, None]
        covariance = np.diag((noise * clustering / information)[known] + TINY) + shared @ shared.T
        if known.sum() > 1:
            precision = np.linalg.inv(covariance)
            gaps = slopes[known] - (precision @ slopes[known]).sum() / precision.sum()
            found.append(fdtrc(len(gaps) - 1, (sizes / clustering).sum(), gaps @ precision @ gaps / (len(gaps) - 1)))
    return min(float(np.min(found)) * len(found), 1.0) if found else 1.0
