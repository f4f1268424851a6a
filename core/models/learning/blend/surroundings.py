"""What the rows around a place say of it: a local regression, and the nearest rows' values.

A row's own surroundings leave out every row of its site, so its outcome is never among its inputs.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....data.frame import Frame
from ....solvers.baseline import Baseline
from ....solvers.local import Problem
from ....spatial.kernels import KERNELS
from ....spatial.tiles import Tile, gather
from ....spatial.windows import Windows, columns_of
from ....support.arrays import Floats, Indices
from ....support.linalg import dot
from ....support.task import Task

RIDGE = 3.0
"""In rows. It keeps a narrow window's slopes from predicting wildly."""
NEAREST = (3, 6, 12, 24, 64)
PRIOR_ROWS = 0.3
"""The nearest rows' means are drawn toward no effect with this weight."""


@dataclass(frozen=True)
class Around:
    """At some places, which are on the last axis."""

    overall: Floats
    """The global regression's coefficients."""
    local: Floats
    means: Floats
    """On the link scale, over each number of `NEAREST` rows: of y, and of the global and the local residuals."""

    def take(self, places: np.ndarray) -> "Around":
        return Around(self.overall, self.local[:, places], self.means[..., places])


@dataclass(frozen=True)
class Surroundings:
    """From all the rows."""

    baseline: Baseline
    bandwidth: float
    counts: Floats
    values: Floats
    """Weights, and what they weigh: (2, kinds, rows)."""

    def at(self, places: Floats, task: Task) -> Around:
        (local,) = _coefficients([self.baseline], self.bandwidth, places, task.part(0, 0.6))
        (means,) = _means(self.values[None], self.baseline.frame, self.counts, places, task.part(0.6, 1))
        return Around(self.baseline.beta, local, means)


def survey(
    whole: Baseline, folds: list[Baseline], bandwidth: float, depth: int, task: Task
) -> tuple[Surroundings, list[Around]]:
    """And what each fold finds at every row, from those with a weight in it. `depth` is a typical spot's rows."""
    frame, every = whole.frame, [whole, *folds]
    local = _coefficients(every, bandwidth, None, task.part(0, 0.6))
    values = np.stack([_values(baseline, beta) for baseline, beta in zip(every, local, strict=True)])
    counts = np.clip(np.multiply(NEAREST, depth), 2, max(len(frame) - depth, 2))
    means = _means(values[1:], frame, counts + depth, None, task.part(0.6, 1))
    found = [Around(baseline.beta, *each) for baseline, *each in zip(folds, local[1:], means, strict=True)]
    return Surroundings(whole, bandwidth, counts, values[0]), found


def local_problem(baseline: Baseline) -> Problem:
    return Problem.of(baseline, RIDGE)


def _values(baseline: Baseline, local: Floats) -> Floats:
    frame, family, response = baseline.frame, baseline.family, baseline.frame.response
    level = np.full(len(frame), np.average(response.y, weights=response.weight))
    means = np.stack([level, baseline.mean, family.mean(dot(local, frame.design))])
    return np.stack([response.working_weight(family, means), response.score(family, means)])


def _coefficients(baselines: list[Baseline], bandwidth: float, places: Floats | None, task: Task) -> Floats:
    """(baselines, terms, places), in one pass. Global terms keep the global model's."""
    problems, frame = [local_problem(baseline) for baseline in baselines], baselines[0].frame
    sites = frame.sites if places is None else None

    def work(batch: list[Tile]) -> dict[str, Floats]:
        batch = _apart(batch, sites)
        return {"beta": np.stack([each.solve(batch, rough=True).beta[:, 0].T for each in problems], axis=1)}

    local = frame.windows.collect(bandwidth, work, task, places=places, numbers=problems[0].numbers)["beta"]
    beta = np.repeat(np.array([baseline.beta for baseline in baselines])[..., None], len(local), axis=2)
    beta[:, frame.terms.local] = local.transpose(1, 2, 0)
    return beta


def _means(values: Floats, frame: Frame, counts: Floats, places: Floats | None, task: Task) -> Floats:
    """From (baselines, 2, kinds, rows) to (baselines, kinds, counts, places)."""
    *shape, rows = values.shape
    columns, prior = columns_of(values.reshape(-1, rows)), PRIOR_ROWS * values[:, 0].mean(2)
    windows = Windows(frame.windows.neighborhood, KERNELS["bisquare"], adaptive=True)
    sites = frame.sites if places is None else None

    def work(batch: list[Tile]) -> Floats:
        return gather(_apart(batch, sites), columns)

    means = np.empty((shape[0], shape[2], len(counts), rows if places is None else len(places)), np.float32)
    for visited, sums in windows.sweep(counts, work, task, places=places, numbers=values[..., 0].size * len(counts)):
        weights, totals = sums.reshape(*shape, len(counts), -1).swapaxes(0, 1)
        means[..., visited] = totals / (weights + prior[..., None, None])
    return means


def _apart(batch: list[Tile], sites: Indices | None) -> list[Tile]:
    """With each place's own site out of reach, at any time. New places have no `sites`."""
    if sites is None:
        return batch
    return [
        replace(tile, distances2=np.where(sites[tile.places, None] == sites[tile.rows], np.inf, tile.distances2))
        for tile in batch
    ]
