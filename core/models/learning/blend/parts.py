"""The parts of a blend, and what each predicts."""

from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np

from ....families import Family
from ....support.arrays import Floats
from ....support.linalg import dot
from ....support.messages import Message
from ....support.task import Task
from ..learners import Learning
from .lines import Lines
from .surroundings import Around

PARTS = (
    Message("Linear GWR"),
    Message("Nearest features"),
    Message("Boosting on fields and location"),
    Message("Boosting on all of these"),
)
NEAREST_PART = 2
"""Which of the numbers of nearest rows is a part by itself."""
STAGES, RATES, LEAVES = (1.6, 0.7), (1.5, 1.0), (15, 10)
"""For the two boosters: times the learner's trees and learning rate, and the fewest rows in a leaf."""


@dataclass(frozen=True)
class Inputs:
    """All that the parts know of some places, which are on the last axis."""

    fields: Floats
    """The scaled terms, without the intercept."""
    design: Floats
    """As `Lines` has them."""
    points: Floats
    around: Around

    def take(self, places: np.ndarray) -> "Inputs":
        return Inputs(self.fields[:, places], self.design[:, places], self.points[:, places], self.around.take(places))

    @property
    def links(self) -> Floats:
        """The local regression's, then the global one's with each mean of the nearest residuals."""
        overall = dot(self.around.overall, self.design)
        return np.vstack([dot(self.around.local, self.design), overall + self.around.means[1]])

    def features(self, booster: int) -> Floats:
        east, north = self.points[0], self.points[min(1, len(self.points) - 1)]
        plain = [self.fields, self.points, east + north, east - north]  # trees cut only along axes
        return np.vstack([*plain, self.links, *self.around.means] if booster else plain).T


@dataclass(frozen=True)
class Booster:
    model: Any
    index: int
    """0 sees the fields and the location. 1 sees the surroundings too, and works on the scale of `Lines`."""
    stages: int

    @classmethod
    def fit(
        cls,
        index: int,
        inputs: Inputs,
        y: Floats,
        weight: Floats | None,
        family: Family,
        learning: Learning,
        task: Task,
    ) -> "Booster":
        from sklearn import ensemble

        kind = ensemble.HistGradientBoostingClassifier if family.is_binary else ensemble.HistGradientBoostingRegressor
        stages, done = max(round(STAGES[index] * learning.trees), 1), count()

        def report(*_: Any, **__: Any) -> int:
            """As a score that always rises, since that is the only call that a fit makes at every stage."""
            task.report((stage := next(done)) / stages)
            return stage

        model = kind(
            max_iter=stages,
            learning_rate=min(RATES[index] * learning.learning_rate, 1.0),
            max_depth=learning.max_depth,
            min_samples_leaf=max(min(LEAVES[index], len(y) // 30), learning.min_leaf),
            early_stopping=True,
            validation_fraction=None,
            scoring=report,
            random_state=0,
        )
        model.fit(inputs.features(index), y, sample_weight=weight)
        model.scoring = model._scorer = None  # so that it lets go of the task, and can be pickled
        return cls(model, index, stages)

    def staged(self, inputs: Inputs) -> Any:
        """Its predictions after each stage."""
        features = inputs.features(self.index)
        if hasattr(self.model, "predict_proba"):
            return (chances[:, 1] for chances in self.model.staged_predict_proba(features))
        return self.model.staged_predict(features)

    def predict(self, inputs: Inputs) -> Floats:
        return next(islice(self.staged(inputs), self.stages - 1, None))

    def losses(self, inputs: Inputs, y: Floats, weight: Floats) -> Floats:
        """After each stage."""
        return np.array([(weight * (predicted - y) ** 2).sum() for predicted in self.staged(inputs)])


def predict_parts(lines: Lines, family: Family, folds: list[tuple[Booster, Booster]], inputs: Inputs) -> Floats:
    """(parts, places), with the boosters of these folds averaged."""
    plain, whole = (np.mean([pair[index].predict(inputs) for pair in folds], axis=0) for index in range(2))
    gwr, nearest = lines.unlogged(family.mean(inputs.links[[0, 1 + NEAREST_PART]]))
    return lines.with_trend(np.stack([gwr, nearest, plain, lines.unlogged(whole)]), inputs.design)
