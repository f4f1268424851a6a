"""A geographically weighted learner: its held-out results, and its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_matrix
from scipy.special import ndtri

from ...data.checks import MAX_TERMS, sample_warnings
from ...data.frame import Frame
from ...data.response import weighted
from ...data.sample import Rows, Sample
from ...data.settings import Settings
from ...families import FAMILIES
from ...families.gaussian import Gaussian
from ...results.advice import event_notes, limit_warnings, table_warnings
from ...results.diagnostics import LocalFit, unvarying_flag
from ...results.fitted import Fitted
from ...results.intervals import Intervals, Margins
from ...results.prediction import FAR, Prediction, beyond_reach
from ...spatial.neighborhoods import Space, spatial_order
from ...spatial.tiles import Tile, gather, neighbors_of, radii_of
from ...spatial.windows import Windows, columns_of
from ...support.arrays import Floats, Indices
from ...support.messages import Message, raised, refuse
from ...support.task import Task
from ..gwr import whole
from .bandwidth import HeldOutTrial, search_bandwidth
from .committee import Committee, form_groups, members_of, run_jobs, typical_size
from .learners import Learning, require_scikit_learn

MAX_ROWS = 1_000_000
FEW = 5
FOLDS = 5
MAX_VOTERS = 200


@dataclass(frozen=True, kw_only=True)
class Learned(Fitted):
    committee: Committee
    held_out: Floats
    """Each row's prediction by models that never saw it, on the scale that is modeled."""
    importance: Floats
    """(rows, variables)."""
    explained: Floats
    """Local R² of the held-out predictions."""
    errors: Floats
    """Their local root mean squared error."""
    neighbors: Indices
    trail: tuple[HeldOutTrial, ...]

    @property
    def bandwidth(self) -> float:
        return self.committee.bandwidth

    @property
    def mean(self) -> Floats:
        """`held_out`, as a prediction would give it."""
        return self.frame.sample.unlogged(self.held_out)

    def settled(self) -> Settings:
        return replace(self.settings, bandwidth=self.bandwidth)

    def _predict_globally(self, rows: Rows, task: Task) -> Floats:
        return self.committee.ask_everywhere(self.frame.terms.design(rows.X)[1:].T, task)

    def _predict(self, rows: Rows, task: Task, alpha: float) -> Prediction:
        frame, committee, points = self.frame, self.committee, rows.points(self.settings.time_scale)
        far = beyond_reach(frame, self.radii, points, task)
        design = frame.terms.design(rows.X)
        X, votes, mean = design[1:].T, self._votes(points, task), np.zeros(len(rows))
        voters = {m: slice(*votes.indptr[m : m + 2]) for m in np.flatnonzero(np.diff(votes.indptr)).tolist()}
        for model, outcome in committee.ask(_Questions(X, votes.indices, voters), task):
            mean[votes.indices[voters[model]]] += votes.data[voters[model]] * outcome.predictions
        if weight := committee.learning.global_weight:
            mean = (mean + weight * committee.ask_everywhere(X, task.part(1, 1))) / (1 + weight)
        margins, limits = self._margins(points, mean, alpha, task), (0, 1) if committee.binary else (-np.inf, np.inf)
        outside = zip(frame.terms.names, frame.outside(design).T, strict=True)
        flags = [(FAR, far), *((Message("{field} is outside its range", field=name), marks) for name, marks in outside)]
        return Prediction(
            mean=mean,
            standard_error=margins.standard_error,
            low=(mean + margins.low).clip(*limits),
            high=(mean + margins.high).clip(*limits),
            flags=[*raised(flags), *frame.terms.unseen_flags(rows.X)],
        )

    def _margins(self, points: Floats, mean: Floats, alpha: float, task: Task) -> Margins:
        frame = self.frame
        if self.settings.errors == "robust" and not self.committee.binary:
            return self._intervals.at(points, mean, alpha, task.threads)
        error = self.errors[frame.order[frame.windows.neighborhood.nearest_to(1, points)[1][:, 0]]]
        return Margins(error, ndtri(alpha / 2) * error, -ndtri(alpha / 2) * error)

    @cached_property
    def _intervals(self) -> Intervals:
        held_out = self.held_out[self.frame.order]
        return Intervals(self.frame.points, held_out, self.frame.response.y - held_out)

    def _votes(self, points: Floats, task: Task) -> csc_matrix:
        """Each model's share in each place's prediction: (places, models)."""
        committee, windows = self.committee, self.frame.windows
        order = spatial_order(self.frame.points[committee.anchors])
        anchors, shape = Space(self.frame.points[committee.anchors[order]]), (len(points), len(order))
        # The nearest model's tiny vote decides wherever no other has one.
        votes = csc_matrix(
            (np.full(len(points), 1e-12), (np.arange(len(points)), anchors.tree.query(points)[1])), shape
        )
        if committee.learning.strategy == "ensemble" and len(order) > 1:
            bandwidth = self.bandwidth
            if windows.adaptive:
                bandwidth = min(max(round(bandwidth * len(order) / len(self.frame)) + 1, 4), len(order))
            votes += Windows(anchors, windows.kernel, windows.adaptive, MAX_VOTERS).matrix(
                bandwidth, task.local(), points, coarse=True
            )
        return votes.multiply(1 / votes.sum(1)).tocsc()[:, np.argsort(order)]


class _Questions(dict[int, Floats]):
    """Each model's rows of X, gathered only when its turn comes."""

    def __init__(self, X: Floats, places: Indices, voters: dict[int, slice]) -> None:
        super().__init__(dict.fromkeys(voters, X))
        self.places, self.voters = places, voters

    def __getitem__(self, model: int) -> Floats:
        return super().__getitem__(model)[self.places[self.voters[model]]]


def learn(sample: Sample, settings: Settings, learning: Learning, task: Task) -> Learned:
    require_scikit_learn()
    refuse([*_problems(sample, settings), *learning.problems()])
    warnings: list[Message] = []
    frame = Frame.of(sample, settings, MAX_TERMS, linear=False)
    trail: list[HeldOutTrial] = []
    bounds = None
    if settings.bandwidth is None:
        trail, bounds = search_bandwidth(frame, settings, learning, task.part(0, 0.5))
        bandwidth, task = min(trail, key=lambda trial: trial.error).bandwidth, task.part(0.5, 1)
        warnings += () if frame.windows.binds(bandwidth) else limit_warnings(bandwidth, bounds)
    else:
        bandwidth = whole(settings.bandwidth, settings)
    rows = typical_size(frame.windows, bandwidth, task.local())
    size = learning.group_size or round(max(rows / 12, min(rows / 5, 8), 1))
    anchors, owners = form_groups(frame.windows, bandwidth, size, task.local())
    binary = FAMILIES[settings.family].is_binary
    committee = Committee(frame, learning, binary, settings.seed, bandwidth, anchors, members_of(owners, len(anchors)))

    mean, importance = held_out(committee, task.part(0, 0.7 if learning.global_weight else 0.98), keep=True)
    if weight := learning.global_weight:
        mean = (mean + weight * held_out_globally(committee, task.part(0.7, 0.98))) / (1 + weight)
    columns = np.array([term.column for term in frame.terms.items[1:]])
    by_variable = importance @ (columns[:, None] == np.arange(len(sample.variables)))
    found = {name: frame.restore(values) for name, values in _describe(committee, mean, task.part(0.98, 1)).items()}
    rare = frame.restore(np.array([committee.rare[model] for model in range(len(anchors))])[owners])
    importance = frame.restore(by_variable[owners])
    flags = raised(
        [
            (Message("one class nearby") if binary else Message("no other features nearby"), rare == 0),
            (
                Message("very few of one class nearby") if binary else Message("very few features nearby"),
                (rare > 0) & (rare < FEW),
            ),
            (Message("no field helps here"), np.isnan(importance).any(1) & (rare > 0)),
            unvarying_flag(frame, found["explained"]),
        ]
    )
    return Learned(
        kind="learn",
        settings=settings,
        family=FAMILIES[settings.family],
        frame=frame,
        committee=committee,
        held_out=frame.restore(mean),
        importance=importance,
        flags=flags,
        trail=tuple(trail),
        range=bounds,
        notes=(*event_notes(sample), _sharing_note(len(frame), len(anchors))),
        warnings=(
            *sample_warnings(frame.sample, frame.sites),
            *warnings,
            *table_warnings(frame, bandwidth),
            *_thin_warning(rare),
        ),
        **found,
    )


def held_out(committee: Committee, task: Task, *, keep: bool = False) -> tuple[Floats, Floats]:
    """Every row's prediction by its group's model, in the frame's order, and each model's importances."""
    mean, importance = np.empty(len(committee.frame)), np.empty((len(committee.anchors), committee.X.shape[1]))
    questions = {model: committee.X[rows] for model, rows in enumerate(committee.members)}
    for model, outcome in committee.ask(questions, task, keep=keep):
        mean[committee.members[model]], importance[model] = outcome.predictions, outcome.importance
    return mean, importance


def held_out_globally(committee: Committee, task: Task) -> Floats:
    """The same learner fitted everywhere at once, with whole groups held out in folds."""
    n, folds = len(committee.frame), min(FOLDS, len(committee.members))
    tests = [np.concatenate(committee.members[fold::folds]) for fold in range(folds)]
    jobs = (committee.everywhere(np.setdiff1d(np.arange(n), rows), committee.X[rows]) for rows in tests)
    mean = np.empty(n)
    for rows, outcome in zip(tests, run_jobs(jobs, folds, task), strict=True):
        mean[rows] = outcome.predictions
    return mean


def _describe(committee: Committee, mean: Floats, task: Task) -> dict[str, np.ndarray]:
    frame = committee.frame
    local_fit = LocalFit(frame.response, Gaussian(), mean)
    squares = columns_of(
        weighted(np.stack([(frame.response.y - mean) ** 2, np.ones(len(frame))]), frame.response.weight)
    )

    def work(batch: list[Tile]) -> dict[str, np.ndarray]:
        return {
            "explained": local_fit(batch),
            "errors": np.sqrt(np.divide(*gather(batch, squares)[:, 0]).clip(0)),
            "neighbors": neighbors_of(batch),
            "radii": radii_of(batch),
        }

    return frame.windows.collect(committee.bandwidth, work, task, interior=True)


def _problems(sample: Sample, settings: Settings) -> Iterator[Message]:
    if settings.family not in ("gaussian", "binomial"):
        yield Message("Learners model a continuous or a binary field. For counts, use GWR or model a rate.")
    if not sample.variables:
        yield Message("A learner needs an explanatory field. To smooth a field by itself, use GWR without any.")
    if len(sample) > MAX_ROWS:
        yield Message("A learner takes at most {limit:,} features. Take a random sample.", limit=MAX_ROWS)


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
