"""A learner fitted around each small group of rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csc_matrix

from ...data.frame import Frame
from ...data.sample import Rows
from ...data.settings import Settings
from ...families import FAMILIES
from ...results.advice import limit_warnings
from ...spatial.neighborhoods import Space, spatial_order
from ...spatial.windows import Windows
from ...support.arrays import Floats, Indices
from ...support.messages import Message, raised
from ...support.task import Task
from ..gwr import SEARCHING, whole
from .bandwidth import search_bandwidth
from .committee import Committee, form_groups, members_of, run_jobs, typical_size
from .learned import HeldOutTrial, Learned, describe
from .learners import Learning

FEW = 5
FOLDS = 5
MAX_VOTERS = 200
TIE_BREAK = 1e-12
"""The nearest model's tiny vote decides wherever no other has one."""


@dataclass(frozen=True, kw_only=True)
class LocalLearner(Learned):
    committee: Committee
    owners: Indices
    """Each row's model, in the frame's order."""

    @property
    def bandwidth(self) -> float:
        return self.committee.bandwidth

    def _predict_globally(self, rows: Rows, task: Task) -> Floats:
        return self.committee.ask_everywhere(self.frame.terms.design(rows.X)[1:].T, task)

    def _means(self, rows: Rows, task: Task) -> Floats:
        committee, X = self.committee, self.frame.terms.design(rows.X)[1:].T
        votes = (self._votes_by_table if self.frame.pairs else self._votes)(self.places(rows), task)
        votes, mean = votes.multiply(1 / votes.sum(1)).tocsc(), np.zeros((len(rows), *self.held_out.shape[1:]))
        voters = {m: slice(*votes.indptr[m : m + 2]) for m in np.flatnonzero(np.diff(votes.indptr)).tolist()}
        for model, outcome in committee.ask(_Questions(X, votes.indices, voters), task):
            mean[votes.indices[voters[model]]] += (votes.data[voters[model]] * outcome.predictions.T).T
        if weight := committee.learning.global_weight:
            mean = (mean + weight * committee.ask_everywhere(X, task.part(1, 1))) / (1 + weight)
        return mean

    def _votes(self, points: Floats, task: Task) -> csc_matrix:
        """Each model's say in each place's prediction: (places, models)."""
        committee, windows = self.committee, self.frame.windows
        order = spatial_order(self.frame.points[committee.anchors])
        anchors = Space(self.frame.points[committee.anchors[order]])
        votes = _one_each(anchors.tree.query(points)[1], len(order), TIE_BREAK)
        if committee.learning.strategy == "ensemble" and len(order) > 1:
            bandwidth = self.bandwidth
            if windows.adaptive:
                bandwidth = min(max(round(bandwidth * len(order) / len(self.frame)) + 1, 4), len(order))
            votes += Windows(anchors, windows.kernel, windows.adaptive, MAX_VOTERS).matrix(
                bandwidth, task.local(), points, coarse=True
            )
        return votes.tocsc()[:, np.argsort(order)]

    def _votes_by_table(self, places: Floats, task: Task) -> csc_matrix:
        """A table may not list the anchors, so each model has the weights of its group's rows."""
        windows, models = self.frame.windows, len(self.committee.anchors)
        votes = _one_each(self.owners[windows.neighborhood.nearest_to(1, places)[1][:, 0]], models, TIE_BREAK)
        if self.committee.learning.strategy == "ensemble":
            votes += windows.matrix(self.bandwidth, task.local(), places, coarse=True) @ _one_each(
                self.owners, models, 1.0
            )
        return votes


def _one_each(columns: Indices, count: int, value: float) -> csc_matrix:
    return csc_matrix((np.full(len(columns), value), (np.arange(len(columns)), columns)), (len(columns), count))


class _Questions(dict[int, Floats]):
    """Each model's rows of X, gathered only when its turn comes."""

    def __init__(self, X: Floats, places: Indices, voters: dict[int, slice]) -> None:
        super().__init__(dict.fromkeys(voters, X))
        self.places, self.voters = places, voters

    def __getitem__(self, model: int) -> Floats:
        return super().__getitem__(model)[self.places[self.voters[model]]]


def learn_locally(frame: Frame, settings: Settings, learning: Learning, task: Task) -> LocalLearner:
    warnings: list[Message] = []
    trail: list[HeldOutTrial] = []
    bounds = None
    if settings.bandwidth is None:
        trail, bounds = search_bandwidth(frame, settings, learning, task.part(0, 0.5).doing(SEARCHING))
        bandwidth, task = min(trail, key=lambda trial: trial.error).bandwidth, task.part(0.5, 1)
        warnings += () if frame.windows.binds(bandwidth) else limit_warnings(bandwidth, bounds)
    else:
        bandwidth = whole(settings.bandwidth, settings)
    rows = typical_size(frame.windows, bandwidth, task.local())
    size = learning.group_size or round(max(rows / 12, min(rows / 5, 8), 1))
    anchors, owners = form_groups(frame.windows, bandwidth, size, task.local())
    binary = FAMILIES[settings.family].is_binary
    committee = Committee(frame, learning, binary, settings.seed, bandwidth, anchors, members_of(owners, len(anchors)))

    task = task.doing(Message("Fitting the local learners"))
    mean, importance = held_out(committee, task.part(0, 0.7 if learning.global_weight else 0.98), keep=True)
    if weight := learning.global_weight:
        mean = (mean + weight * held_out_globally(committee, task.part(0.7, 0.98))) / (1 + weight)
    columns = np.array([term.column for term in frame.terms.items[1:]])
    by_variable = importance @ (columns[:, None] == np.arange(len(frame.terms.variables)))
    rare = frame.restore(np.array([committee.rare[model] for model in range(len(anchors))])[owners])
    importance, found = (
        frame.restore(by_variable[owners]),
        describe(frame, settings, bandwidth, mean, task.part(0.98, 1)),
    )
    flags = [
        (Message("one class nearby") if binary else Message("no other features nearby"), rare == 0),
        (
            Message("very few of one class nearby") if binary else Message("very few features nearby"),
            (rare > 0) & (rare < FEW),
        ),
        (Message("no field helps here"), np.isnan(importance).any(1) & (rare > 0)),
    ]
    own: dict[str, Any] = {
        "importance": importance,
        "flags": [*raised(flags), *found["flags"]],
        "notes": (*found["notes"], _sharing_note(len(frame), len(anchors))),
        "warnings": (*found["warnings"], *warnings, *_thin_warning(rare)),
    }
    return LocalLearner(**found | own, committee=committee, owners=owners, trail=tuple(trail), range=bounds)


def held_out(committee: Committee, task: Task, *, keep: bool = False) -> tuple[Floats, Floats]:
    """Every row's prediction by its group's model, in the frame's order, and each model's importances."""
    mean, importance = (
        np.empty(committee.frame.response.y.shape),
        np.empty((len(committee.anchors), committee.X.shape[1])),
    )
    questions = {model: committee.X[rows] for model, rows in enumerate(committee.members)}
    for model, outcome in committee.ask(questions, task, keep=keep):
        mean[committee.members[model]], importance[model] = outcome.predictions, outcome.importance
    return mean, importance


def held_out_globally(committee: Committee, task: Task) -> Floats:
    """The same learner fitted everywhere at once, with whole groups held out in folds."""
    n, folds = len(committee.frame), min(FOLDS, len(committee.members))
    tests = [np.concatenate(committee.members[fold::folds]) for fold in range(folds)]
    jobs = (committee.everywhere(np.setdiff1d(np.arange(n), rows), committee.X[rows]) for rows in tests)
    mean = np.empty(committee.frame.response.y.shape)
    for rows, outcome in zip(tests, run_jobs(jobs, folds, task), strict=True):
        mean[rows] = outcome.predictions
    return mean


def _sharing_note(rows: int, models: int) -> Message:
    if models == rows:
        return Message("Each feature has a model of its own, fitted without it.")
    return Message(
        "Groups of about {size:.0f} nearby features share one of {models:,} models, each fitted without its group.",
        size=rows / models,
        models=models,
    )


def _thin_warning(rare: Indices) -> Iterator[Message]:
    if count := int((rare < FEW).sum()):
        yield Message(
            "At {count:,} {count:feature|features} the window has fewer than {few} features, or of one class, "
            "to learn from; see STATUS.",
            count=count,
            few=FEW,
        )
