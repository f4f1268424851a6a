"""Local models, each fitted around an anchor row and without the group of rows nearest to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from operator import methodcaller

import numpy as np
from scipy.sparse import csr_matrix

from ...data.frame import Frame
from ...data.response import weighted
from ...spatial.kernels import KERNELS
from ...spatial.neighborhoods import Space, typical_rows
from ...spatial.windows import Windows
from ...support.arrays import Floats, Indices
from ...support.task import Task
from .learners import Job, Learning, Outcome, Trained

CENTRAL = 0.4
"""A row joins an anchor only where its bisquare weight is this high: within 0.6 of the radius."""
MAX_KEPT_ROWS = 4_000_000
"""Models stay in memory while their rows times their trees are below this; others are refitted."""
WINDOWS_AT_ONCE = 256
GLOBAL = -1
"""The number under which the global model is kept."""


def window_weights(windows: Windows, bandwidth: float, rows: Indices, task: Task) -> csr_matrix:
    """The weights around these rows."""
    if isinstance(windows.neighborhood, Space):
        return windows.matrix(bandwidth, task, windows.neighborhood.points[rows], coarse=True)
    return windows.matrix(bandwidth, task, coarse=True)[rows]


def typical_size(windows: Windows, bandwidth: float, task: Task) -> float:
    """The median number of rows that count in a window."""
    if windows.adaptive:
        count = bandwidth
    else:
        flat = replace(windows, kernel=KERNELS["boxcar"])
        rows = typical_rows(windows.neighborhood.size, 50)
        count = float(np.median(np.diff(window_weights(flat, bandwidth, rows, task).indptr)))
    return min(count * windows.kernel.width, windows.limit or np.inf, windows.neighborhood.size)


def form_groups(windows: Windows, bandwidth: float, size: int, task: Task) -> tuple[Indices, Indices]:
    """Anchor rows, and for every row the position of its anchor among them."""
    n = windows.neighborhood.size
    if size == 1:
        return np.arange(n), np.arange(n)
    graded = Windows(windows.neighborhood, KERNELS["bisquare"], windows.adaptive)
    radius = bandwidth * windows.kernel.width ** (1 if windows.adaptive else 0.5)
    radius = min(radius, n, 8 * size) if windows.adaptive else radius
    anchors, owners, best = np.zeros(0, int), np.full(n, -1), np.zeros(n)
    while len(free := np.flatnonzero(best < CENTRAL)):
        step = size if not len(anchors) else 3
        new = free[min(step, len(free)) // 2 :: step]
        for start in range(0, len(new), WINDOWS_AT_ONCE * 16):
            weights = window_weights(graded, radius, new[start : start + WINDOWS_AT_ONCE * 16], task)
            closest, weight = (np.asarray(part).ravel() for part in (weights.argmax(0), weights.max(0).toarray()))
            owners[weight > best], best = len(anchors) + start + closest[weight > best], np.maximum(best, weight)
        owners[new], best[new] = len(anchors) + np.arange(len(new)), 2.0
        anchors = np.append(anchors, new)
    return anchors, owners


def members_of(owners: Indices, count: int) -> list[Indices]:
    order = np.argsort(owners, kind="stable")
    return np.split(order, owners[order].searchsorted(np.arange(1, count)))


@dataclass
class Committee:
    frame: Frame
    learning: Learning
    binary: bool
    seed: int
    bandwidth: float
    anchors: Indices
    members: list[Indices]
    rare: dict[int, int] = field(default_factory=dict)
    """For each model fitted so far, its number of rows; with classes, those outside the commonest."""
    _kept: dict[int, Trained] = field(default_factory=dict)

    @property
    def X(self) -> Floats:
        return self.frame.design[1:].T

    @property
    def overall(self) -> Floats:
        return np.asarray(np.average(self.frame.response.y, 0, self.frame.response.weight))

    def ask(self, questions: dict[int, Floats], task: Task, *, keep: bool = False) -> Iterator[tuple[int, Outcome]]:
        """Each listed model's answers about its rows of terms. Seeds make a refit the same model."""
        for model in sorted(questions.keys() & self._kept.keys()):
            task.report()
            yield model, Outcome(self._kept[model].predict(questions[model]), np.zeros(0), None)
        missing = sorted(questions.keys() - self._kept.keys())
        outcomes = run_jobs(self._jobs(missing, questions, keep and not task.executor, task), len(missing), task)
        for model, outcome in zip(missing, outcomes, strict=True):
            if outcome.trained:
                self._kept[model] = outcome.trained
            yield model, outcome

    def _jobs(self, models: list[int], questions: dict[int, Floats], keep: bool, task: Task) -> Iterator[Job]:
        windows, y, budget = self.frame.windows, self.frame.response.y, MAX_KEPT_ROWS * keep
        bandwidth, overall = self.bandwidth, self.overall
        if windows.adaptive:  # the group is left out, so the window grows to make up for it
            bandwidth = min(bandwidth + round(np.mean([len(rows) for rows in self.members])), len(y))
        step = WINDOWS_AT_ONCE if isinstance(windows.neighborhood, Space) else len(y)
        for start in range(0, len(models), step):
            some = models[start : start + step]
            weights = window_weights(windows, bandwidth, self.anchors[some], task.local())
            weights.sort_indices()
            for model, first, last in zip(some, weights.indptr, weights.indptr[1:], strict=False):
                kept = ~np.isin(weights.indices[first:last], self.members[model]) & (weights.data[first:last] > 1e-12)
                rows = weights.indices[first:last][kept]
                self.rare[model] = len(rows) - (_commonest(y[rows]) if self.binary else 0)
                budget -= len(rows) * self.learning.trees
                yield Job(
                    learning=self.learning,
                    binary=self.binary,
                    seed=(self.seed + 7919 * int(self.anchors[model])) % 2**32,
                    X=self.X[rows],
                    y=y[rows],
                    weights=weighted(weights.data[first:last][kept], self.frame.response.weight, rows),
                    overall=overall,
                    queries=questions[model],
                    keep=budget > 0,
                )

    def ask_everywhere(self, queries: Floats, task: Task) -> Floats:
        """The answers of the same learner fitted to all the rows."""
        if GLOBAL in self._kept:
            return self._kept[GLOBAL].predict(queries)
        job = self.everywhere(np.arange(len(self.frame)), queries, keep=not task.executor)
        (outcome,) = run_jobs([job], 1, task)
        if outcome.trained:
            self._kept[GLOBAL] = outcome.trained
        return outcome.predictions

    def everywhere(self, rows: Indices, queries: Floats, *, keep: bool = False) -> Job:
        """The same learner on these rows without a kernel."""
        y = self.frame.response.y[rows]
        return Job(
            learning=self.learning,
            binary=self.binary,
            seed=self.seed % 2**32,
            X=self.X[rows],
            y=y,
            weights=weighted(np.ones(len(y)), self.frame.response.weight, rows),
            overall=self.overall,
            queries=queries,
            keep=keep,
        )


def _commonest(y: Floats) -> int:
    """The rows of that class."""
    return int(y.sum(0).max() if y.ndim > 1 else max(y.sum(), len(y) - y.sum()))


def run_jobs(jobs: Iterable[Job], count: int, task: Task) -> Iterator[Outcome]:
    # A remote worker cannot reach the task, so only local threads can stop in the middle of a fit.
    work = methodcaller("run") if task.executor else partial(Job.run, check=task.report)
    for index, outcome in enumerate(task.distribute(work, jobs)):
        task.report((index + 1) / count)
        yield outcome
