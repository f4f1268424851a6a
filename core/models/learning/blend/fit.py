"""Fitting a blend: every part predicts each fold from the others, and those predictions decide the parts' shares."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....bandwidth.ranges import Range
from ....data.frame import Frame
from ....data.response import weighted
from ....data.sample import Rows
from ....data.settings import Settings
from ....families import Family
from ....solvers.baseline import Baseline
from ....spatial.neighborhoods import typical_rows
from ....support.arrays import TINY, Floats, Indices
from ....support.messages import GwrError, Message
from ....support.task import Task
from ...gwr import new_search, whole
from ..bandwidth import learning_range
from ..learned import Learned, describe
from ..learners import Learning, calm_threads
from .lines import Lines
from .parts import Booster, Inputs, predict_parts
from .surroundings import Surroundings, local_problem, survey

FOLDS, FEWEST_SPOTS = 5, 25
MOST_ROWS = 1000
"""In a searched window. The boosters see to any wider pattern."""
USUAL_SHARES = np.array([0.1, 0.1, 0.4, 0.4])
TRUSTED_ROWS = 100
"""The shares that fit best and the usual ones count equally where the errors rest on so many rows."""
SHUFFLED_VALUES = 30_000
"""Importances come from at most so many rows times fields."""
PLACES_AT_ONCE = 100_000


@dataclass(frozen=True, kw_only=True)
class Blend(Learned):
    lines: Lines
    surroundings: Surroundings
    boosters: list[tuple[Booster, Booster]]
    """Each fold's."""
    parts: Floats
    """Each one's held-out predictions, in the frame's order."""
    scales: Floats
    """For each part, what makes up for a logarithm's predicting medians."""
    shares: Floats

    @property
    def bandwidth(self) -> float:
        return self.surroundings.bandwidth

    def without(self, part: int) -> Floats:
        """The held-out predictions of the best blend of the other parts."""
        others = np.arange(len(self.parts)) != part
        return _shares(self.frame, self.parts[others], USUAL_SHARES[others]) @ self.parts[others]

    def _means(self, rows: Rows, task: Task) -> Floats:
        return self.shares @ self._parts(rows, task)

    def _predict_globally(self, rows: Rows, task: Task) -> Floats:
        return self._parts(rows, task)[2]

    def _parts(self, rows: Rows, task: Task) -> Floats:
        points, places = rows.points(self.settings.time_scale), self.places(rows)
        fields, design, found = self.frame.terms.design(rows.X)[1:], self.lines.design(rows), []
        runs = [slice(start, start + PLACES_AT_ONCE) for start in range(0, len(rows), PLACES_AT_ONCE)]
        for index, run in enumerate(runs):
            around = self.surroundings.at(places[run], task.step(index, len(runs)))
            inputs = Inputs(fields[:, run], design[:, run], points[run].T, around)
            with calm_threads(len(points[run])):
                found.append(predict_parts(self.lines, self.family, self.boosters, inputs))
        return np.hstack(found) * self.scales


def blend(frame: Frame, settings: Settings, learning: Learning, task: Task) -> Blend:
    family = frame.sample.family(settings.family)
    folds, depth = _folds(frame, family)
    lines = Lines.of(frame, family)
    baseline, response = Baseline.of(lines.frame, family), lines.frame.response
    bandwidth, bounds = _bandwidth(baseline, settings, task.part(0, 0.1))
    baselines = [
        Baseline.of(
            replace(lines.frame, response=replace(response, weight=weighted(1.0 * kept, response.weight))), family
        )
        for kept in folds != np.arange(FOLDS)[:, None]
    ]
    surroundings, found = survey(baseline, baselines, bandwidth, depth, task.part(0.1, 0.25))
    inputs = [Inputs(frame.design[1:], lines.frame.design, frame.points.T, around) for around in found]
    with calm_threads(len(frame)):
        held = _HeldOut(lines, family, folds, inputs, learning, task.part(0.25, 0.9).doing(Message("Boosting")))
        parts, y, weight = held.parts(), frame.response.y, frame.response.weight
        scales = np.ones((len(parts), 1))
        if lines.is_log:
            scales = np.average(y, weights=weight) / np.average(parts, 1, weight)[:, None]
        shares = _shares(frame, parts * scales, USUAL_SHARES)
        changes = held.changes(shares * scales[:, 0], settings.seed)
    mean = shares @ (parts * scales)
    return Blend(
        **describe(frame, settings, bandwidth, mean, task.part(0.95, 1), changes=changes),
        range=bounds,
        lines=lines,
        surroundings=surroundings,
        boosters=held.boosters,
        parts=parts * scales,
        scales=scales,
        shares=shares,
    )


@dataclass
class _HeldOut:
    """Each fold, predicted by parts that never saw its outcomes."""

    lines: Lines
    family: Family
    folds: Indices
    inputs: list[Inputs]
    """At all the rows, as each fold's training rows see them."""
    learning: Learning
    task: Task

    @cached_property
    def boosters(self) -> list[tuple[Booster, Booster]]:
        return list(
            zip(self._boosted(0, self.task.part(0, 0.6)), self._boosted(1, self.task.part(0.6, 1)), strict=True)
        )

    def _boosted(self, index: int, task: Task) -> list[Booster]:
        """All stopped at the stage where they miss their held-out rows least."""
        response, boosters, losses = self.lines.frame.response, [], []
        y, weight = response.y if index else self.lines.unlogged(response.y), response.weight
        for fold, inputs in enumerate(self.inputs):
            train, test, part = self.folds != fold, self.folds == fold, task.step(fold, FOLDS)
            own = None if weight is None else weight[train]
            boosters.append(Booster.fit(index, inputs.take(train), y[train], own, self.family, self.learning, part))
            losses.append(boosters[-1].losses(inputs.take(test), y[test], weighted(np.ones(len(y)), weight)[test]))
        return [replace(booster, stages=int(np.argmin(sum(losses))) + 1) for booster in boosters]

    def parts(self) -> Floats:
        found = np.empty((len(USUAL_SHARES), len(self.folds)))
        for fold, inputs in enumerate(self.inputs):
            found[:, self.folds == fold] = self._predict(fold, inputs.take(self.folds == fold))
        return found

    def changes(self, shares: Floats, seed: int) -> Floats:
        """At some rows, the squared change in the prediction when each variable is another row's: (variables, rows)."""
        frame, count = self.lines.frame, len(self.lines.frame.sample.variables)
        some = typical_rows(len(frame), min(len(frame), SHUFFLED_VALUES // (count + 1)))
        found, others = np.zeros((count, len(frame))), np.random.default_rng(seed).permutation(len(frame))
        # The first copy of each row stays as it is.
        swapped = np.array([term.column for term in frame.terms.items], float)[:, None] == np.arange(-1, count)
        for fold, inputs in enumerate(self.inputs):
            rows = some[self.folds[some] == fold]
            own, other = (inputs.take(np.tile(each, count + 1)) for each in (rows, others[rows]))
            marks = np.repeat(swapped, len(rows), axis=1)
            fields = np.where(marks[1 : len(own.fields) + 1], other.fields, own.fields)
            shuffled = replace(own, fields=fields, design=np.where(marks, other.design, own.design))
            means = (shares @ self._predict(fold, shuffled)).reshape(count + 1, -1)
            found[:, rows] = (means[1:] - means[0]) ** 2
            self.task.report()
        return found

    def _predict(self, fold: int, inputs: Inputs) -> Floats:
        return predict_parts(self.lines, self.family, self.boosters[fold : fold + 1], inputs)


def _folds(frame: Frame, family: Family) -> tuple[Indices, int]:
    """Spots take turns along the frame's order, so a held-out one keeps its neighbors. Also a typical spot's rows."""
    spots = frame.sites
    folds = (np.argsort(np.argsort(np.unique(spots, return_index=True)[1])) % FOLDS)[spots]
    if spots.max() + 1 < FEWEST_SPOTS:
        raise GwrError(
            Message(
                "A blend needs features on at least {count} different spots. Use another learner.", count=FEWEST_SPOTS
            )
        )
    if not all(np.ptp(frame.response.y[folds != fold]) for fold in range(FOLDS)):
        raise GwrError(
            Message("{field} differs in too few places for a blend. Use another learner.", field=frame.sample.dependent)
        )
    return folds, int(np.median(np.bincount(spots)[spots]))


def _bandwidth(baseline: Baseline, settings: Settings, task: Task) -> tuple[float, Range | None]:
    """The local regression's. One scan is enough for a part of a blend."""
    if settings.bandwidth is not None:
        return whole(settings.bandwidth, settings), None
    bounds = learning_range(baseline.frame, settings, MOST_ROWS)
    limited = replace(settings, min_bandwidth=bounds.low, max_bandwidth=bounds.high)
    search = new_search(baseline, local_problem(baseline), limited)
    search.scan(task)
    return search.best.bandwidth, bounds


def _shares(frame: Frame, parts: Floats, usual: Floats) -> Floats:
    """Those with the least squared error, drawn toward the usual ones as far as a few rows make up that error."""
    from scipy.optimize import nnls

    errors = (parts - frame.response.y) * np.sqrt(weighted(np.ones(len(frame)), frame.response.weight))
    errors /= np.linalg.norm(errors) + TINY
    best = nnls(np.vstack([errors.T, np.ones(len(parts))]), np.append(np.zeros(len(frame)), 1.0))[0]
    squares = (best @ errors) ** 2
    rows = squares.sum() ** 2 / ((squares**2).sum() + TINY)
    return (rows * best / best.sum() + TRUSTED_ROWS * usual / usual.sum()) / (rows + TRUSTED_ROWS)
