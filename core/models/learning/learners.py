"""The estimators that a window can fit, and the job of fitting one."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...support.arrays import Floats
from ...support.messages import GwrError, Message, out_of_range

LEARNERS = ("forest", "boosting", "linear", "blend")
STRATEGIES = ("ensemble", "nearest")
LIMITS = {
    **dict.fromkeys(["trees", "max_depth", "min_leaf", "group_size"], (1, 2**31)),
    **dict.fromkeys(["max_features", "learning_rate"], (0.001, 1)),
    **dict.fromkeys(["penalty", "global_weight"], (0, 1e100)),
}

THREADED_ROWS = 8000

Check = Callable[[], None]
"""Raises if the run was canceled."""


@dataclass(frozen=True, kw_only=True)
class Learning:
    learner: str = LEARNERS[0]
    estimator: Any = None
    """Any scikit-learn estimator whose `fit` takes `sample_weight`; it replaces `learner`."""
    trees: int = 100
    max_depth: int | None = None
    """By default unlimited in a forest, and 3 in boosting."""
    min_leaf: int = 1
    max_features: float | None = None
    """The share of terms tried at a split; by default all, or the square root in a binary forest."""
    learning_rate: float = 0.1
    penalty: float = 1.0
    group_size: int | None = None
    """Rows that share a model. 1 gives each row its own, and None suits it to the bandwidth."""
    strategy: str = STRATEGIES[0]
    global_weight: float = 0.0

    @property
    def is_blend(self) -> bool:
        return self.learner == "blend" and self.estimator is None

    def problems(self) -> Iterator[Message]:
        for name, choices in (("learner", LEARNERS), ("strategy", STRATEGIES)):
            if getattr(self, name) not in choices:
                yield Message("{name} must be one of {choices}.", name=name, choices=choices)
        for name, (low, high) in LIMITS.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                yield out_of_range(name, value, low, high)

    def build(self, binary: bool, seed: int) -> Any:
        from sklearn import base, ensemble, linear_model

        if self.estimator is not None:
            model = base.clone(self.estimator)
            return model.set_params(**{key: seed for key in model.get_params() if key.endswith("random_state")})
        if self.learner == "linear":
            if binary:
                return linear_model.LogisticRegression(C=1 / max(self.penalty, 1e-8), max_iter=1000)
            return linear_model.Ridge(alpha=max(self.penalty, 1e-8))
        tree: dict[str, Any] = {"min_samples_leaf": self.min_leaf, "max_features": self.max_features}
        if self.learner == "boosting":
            kind = ensemble.GradientBoostingClassifier if binary else ensemble.GradientBoostingRegressor
            return kind(
                n_estimators=self.trees,
                learning_rate=self.learning_rate,
                max_depth=self.max_depth or 3,
                random_state=seed,
                **tree,
            )
        tree["max_features"] = self.max_features or ("sqrt" if binary else None)
        return Forest(self.trees, seed, {**tree, "max_depth": self.max_depth})


def require_scikit_learn() -> None:
    """For Python's callers. The tools check first, and say how to install it into QGIS."""
    try:
        from sklearn import __version__ as found
    except ImportError:
        found = "0.0"
    if tuple(map(int, re.findall(r"\d+", found)[:2])) < (1, 3):
        raise GwrError(Message("Learners need scikit-learn 1.3 or later: pip install --upgrade scikit-learn"))


def calm_threads(rows: int) -> AbstractContextManager:
    """For boosting on this thread. On few rows its own threads gain nothing, and stall if the cores are busy."""
    from threadpoolctl import threadpool_limits  # it comes with scikit-learn

    return threadpool_limits(1 if rows < THREADED_ROWS else None, user_api="openmp")


class Forest:
    """A random forest of scikit-learn's trees, whose bootstrap draws rows by their weight.

    On windows of a few hundred rows scikit-learn's own forest spends most of its time copying and
    checking settings for each tree. For columns of 0 and 1, squared error splits exactly as Gini impurity
    does, so one kind of tree serves every task.
    """

    def __init__(self, count: int, seed: int, options: dict[str, Any]) -> None:
        self.count, self.seed, self.options = count, seed, options
        self.trees: list[Any] = []

    def fit(self, X: Floats, y: Floats, sample_weight: Floats, monitor: Callable[[], None]) -> None:
        from sklearn.tree import DecisionTreeRegressor

        X, state = np.ascontiguousarray(X, np.float32), np.random.RandomState(self.seed)
        random, chances = np.random.default_rng(self.seed), sample_weight / sample_weight.sum()
        tree = DecisionTreeRegressor(random_state=state, **self.options)
        for _ in range(self.count):
            monitor()
            draws = random.multinomial(len(y), chances).astype(float)
            self.trees.append(tree.fit(X, y, sample_weight=draws, check_input=False).tree_)

    def predict(self, X: Floats) -> Floats:
        X = np.ascontiguousarray(X, np.float32)
        means = sum(tree.predict(X).reshape(len(X), -1) for tree in self.trees) / self.count
        return means[:, 0] if means.shape[1] == 1 else means

    @property
    def feature_importances_(self) -> Floats:
        return np.mean([tree.compute_feature_importances() for tree in self.trees], axis=0)


@dataclass(frozen=True)
class Trained:
    model: Any
    """None where the rows allow only a constant."""
    constant: Floats
    """Its shape is a prediction's."""

    def predict(self, X: Floats) -> Floats:
        if self.model is None or not len(X):
            return np.broadcast_to(self.constant, (len(X), *self.constant.shape))
        if not hasattr(self.model, "predict_proba"):
            return self.model.predict(X)
        if not self.constant.shape:
            return self.model.predict_proba(X)[:, 1]
        chances = np.zeros((len(X), len(self.constant)))  # a window may lack some of the classes
        chances[:, self.model.classes_] = self.model.predict_proba(X)
        return chances


@dataclass(frozen=True)
class Outcome:
    predictions: Floats
    importance: Floats
    trained: Trained | None


@dataclass(frozen=True, kw_only=True)
class Job:
    """One window's rows and the places that it is asked about: all that a remote worker needs."""

    learning: Learning
    binary: bool
    """Whether y is 0 or 1: in one column, or in one for each class."""
    seed: int
    X: Floats
    y: Floats
    weights: Floats
    overall: Floats
    """The mean of y, which a window with nothing to learn from leans on."""
    queries: Floats
    keep: bool = False

    def run(self, check: Check = lambda: None) -> Outcome:
        from sklearn import config_context

        if not len(self.y) or not np.ptp(self.y, axis=0).any():
            # One more row, at the overall share, keeps a probability away from 0 and 1.
            prior = float(self.binary or not len(self.y))
            mean = (self.weights @ self.y + prior * self.overall) / (self.weights.sum() + prior)
            trained, importance = Trained(None, np.asarray(mean)), np.full(self.X.shape[1], np.nan)
            return Outcome(trained.predict(self.queries), importance, trained)
        with config_context(assume_finite=True, skip_parameter_validation=self.learning.estimator is None):
            model = self.learning.build(self.binary, self.seed)
            staged = self.learning.estimator is None and self.learning.learner != "linear"
            y = self.y.argmax(1) if self.y.ndim > 1 and hasattr(model, "predict_proba") else self.y
            model.fit(self.X, y, sample_weight=self.weights, **{"monitor": lambda *_: check()} if staged else {})
            trained = Trained(model, self.overall)
            return Outcome(trained.predict(self.queries), self._importance(trained), trained if self.keep else None)

    def _importance(self, trained: Trained) -> Floats:
        """Shares that add up to one."""
        with np.errstate(invalid="ignore"):  # a model without a single split has none
            values = getattr(trained.model, "feature_importances_", None)
            if values is None and hasattr(trained.model, "coef_"):
                values = np.abs(np.atleast_2d(trained.model.coef_)).sum(0) * self.X.std(0)
            if values is None:
                values = self._shuffled_losses(trained)
            return values / values.sum()

    def _shuffled_losses(self, trained: Trained) -> Floats:
        shuffled = self.X[np.random.default_rng(self.seed).permutation(len(self.X))]
        swaps = [np.zeros(self.X.shape[1], bool), *np.eye(self.X.shape[1], dtype=bool)]
        losses = [(self.weights @ (trained.predict(np.where(s, shuffled, self.X)) - self.y) ** 2).sum() for s in swaps]
        return np.maximum(np.array(losses[1:]) - losses[0], 0.0)
