"""The iterations of a model that is not least squares, in a batch of tiles."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..data.response import weighted
from ..spatial.tiles import Tile, runs, spans
from ..support.arrays import Floats, Indices
from ..support.linalg import product
from .newton import Maxima, maximize

if TYPE_CHECKING:
    from .local import Problem

KEPT_ROWS = 200_000


def linear_predictors(beta: Floats, predictors: Floats) -> Floats:
    """The linear predictor of every row under every window's coefficients: (places, rows)."""
    return product(np.vstack([beta, np.ones(beta.shape[1])]).T.astype(predictors.dtype), predictors)


def total(parts: Iterable[Floats]) -> Floats:
    return reduce(np.add, parts)


class _Run(NamedTuple):
    """Some of a tile's rows: few enough that the work on them stays in the processor's cache."""

    weights: Floats
    predictors: Floats
    y: Floats
    pairs: Floats


class Iterations:
    """Reweighted least squares in every window, from the widest bandwidth to the narrowest."""

    def __init__(self, problem: "Problem", batch: list[Tile], rough: bool) -> None:
        self.problem, self.batch, self.spans, self.rough = problem, batch, spans(batch), rough
        # Newton's error is about the square of its last step. Single precision never reaches the sums of
        # squares, which tell what a window can identify.
        self.tolerance = 0.05 if rough else 1e-5
        self.precision = np.float32 if rough else np.float64
        self.data = [problem.predictors.take(tile.near(-1), 1) for tile in batch]
        self.band = 0
        self.kept: dict[int, list[_Run]] = {}

    def _runs(self, index: int) -> Iterable[_Run]:
        """A tile's, at the current bandwidth. Those of a very wide one would fill the memory, so they are not kept."""
        if self.batch[index].lengths[self.band] > KEPT_ROWS:
            return self._weighed(index)
        if index not in self.kept:
            self.kept[index] = list(self._weighed(index))
        return self.kept[index]

    def _weighed(self, index: int) -> Iterator[_Run]:
        problem, tile = self.problem, self.batch[index]
        for run in runs(tile.lengths[self.band]):
            rows, predictors = tile.rows[run], self.data[index][:, run]
            values = weighted(tile.weights(self.band, run), problem.weight, rows), predictors, problem.response.y[rows]
            weights, rounded, y = (each.astype(self.precision, copy=False) for each in values)
            yield _Run(weights, rounded, y, problem.pairs.of(predictors).T)

    def solve(self, start: Floats | None) -> Maxima:
        """Its arrays have the bandwidths on their last axis but one, and its Hessian is X'WAX."""
        problem, count = self.problem, self.spans[-1].stop
        beta = np.repeat(problem.start[:, None], count, axis=1) if start is None else start
        penalized, found = np.zeros(count, bool), []
        for band in reversed(range(len(self.batch[0].lengths))):
            self.band, self.kept = band, {}
            # A window that is separated stays so when it shrinks, so its flag carries over.
            beta, penalized, converged, gram_beta, gram, floor = maximize(
                self._derivatives,
                self._gram(None),
                start=beta,
                penalized=penalized,
                penalty=problem.penalty,
                center=problem.start,
                overdispersion=problem.family.overdispersion,
                tolerance=self.tolerance,
            )
            # The last Hessian is good enough to rank by, if it is X'WAX at all.
            if not (self.rough and problem.family.is_canonical):
                gram_beta, gram = beta, problem.penalty.added_to(self._gram(beta), penalized)
            found.append((beta, penalized, converged, gram_beta, gram, floor))
        return Maxima(*(np.stack(each[::-1], -2) for each in zip(*found, strict=True)))

    def _gram(self, beta: Floats | None) -> Floats:
        """X'WAX, or without coefficients X'WX; with any shrinkage."""

        def weights(run: _Run, span: slice) -> Floats:
            if beta is None:
                return run.weights
            return self.problem.family.working(linear_predictors(beta[:, span], run.predictors), run.weights)

        sums = [
            total(product(weights(run, span), run.pairs) for run in self._runs(index))
            for index, span in enumerate(self.spans)
        ]
        return self.problem.shrunk(self.problem.pairs.gram(np.concatenate(sums).T))

    def _derivatives(self, beta: Floats, active: Indices) -> tuple[Floats, Floats]:
        problem, bounds = self.problem, active.searchsorted([0, *(span.stop for span in self.spans)]).tolist()
        extended = np.vstack([beta, np.ones(len(active))]).T.astype(self.precision, order="C")
        gradient, sums = np.zeros(beta.shape[::-1]), np.zeros((len(active), len(problem.pairs)))
        for index, (first, last) in enumerate(pairwise(bounds)):
            for w, predictors, y, pairs in self._runs(index) if first < last else ():
                weights = w if last - first == len(w) else w[active[first:last] - self.spans[index].start]
                score, curvature = problem.family.newton(y, product(extended[first:last], predictors), weights)
                gradient[first:last] += product(score, predictors[:-1].T)
                sums[first:last] += product(curvature, pairs)
        if problem.shrinkage is not None:
            gradient -= problem.shrinkage * (beta.T - problem.start)
        return gradient.T, problem.shrunk(problem.pairs.gram(sums.T))
