"""Fitting from plain arrays."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from numpy.typing import ArrayLike

from ..data.checks import new_row_problems
from ..data.sample import Sample, rows_of
from ..data.settings import Settings
from ..models.global_model import global_regression
from ..models.gwr import gwr
from ..models.learning.fit import Learned, learn
from ..models.learning.learners import Learning
from ..models.multiscale.fit import mgwr
from ..results.fit import Fit
from ..results.prediction import Prediction
from ..support.messages import refuse
from ..support.task import Task
from ..workflows.recipe import predict_rows

_DATA = ("exposure", "times", "distances", "names", "global_terms")
_RUN = ("progress", "threads", "executor")


def fit_gwr(coords: ArrayLike, X: ArrayLike, y: ArrayLike, **options: Any) -> Fit:
    """One regression per row, with one bandwidth. X has no intercept column.

    Options are the fields of `Settings`, the keywords of `Sample.of`, and `progress` and `threads`.
    """
    sample, task = _prepare(coords, X, y, options)
    return gwr(sample, Settings(**options), task)


def fit_mgwr(coords: ArrayLike, X: ArrayLike, y: ArrayLike, **options: Any) -> Fit:
    """Multiscale GWR, with one bandwidth per term. Options are as in `fit_gwr`."""
    sample, task = _prepare(coords, X, y, options)
    bandwidths = tuple(() if (given := options.pop("bandwidths", None)) is None else given)
    return mgwr(sample, Settings(bandwidths=bandwidths, **options), task)


def fit_global(coords: ArrayLike, X: ArrayLike, y: ArrayLike, **options: Any) -> Fit:
    """One regression for the whole area. Options are as in `fit_gwr`."""
    sample, task = _prepare(coords, X, y, options)
    return global_regression(sample, Settings(**options), task)


def fit_learner(coords: ArrayLike, X: ArrayLike, y: ArrayLike, **options: Any) -> Learned:
    """Local machine learning. Options are as in `fit_gwr`, with the fields of `Learning`."""
    sample, task = _prepare(coords, X, y, options)
    learning = Learning(**_take(options, [field.name for field in fields(Learning)]))
    return learn(sample, Settings(**options), learning, task)


def predict(fit: Fit | Learned, coords: ArrayLike, X: ArrayLike, *, alpha: float = 0.05, **options: Any) -> Prediction:
    """A fit at new places. Options are `exposure` and `times`, and `progress` and `threads`."""
    task = Task(**_take(options, _RUN))
    rows = rows_of(coords, X, **options)
    refuse(new_row_problems(rows, fit.frame.sample))
    return predict_rows(fit, rows, task, alpha)


def _prepare(coords: ArrayLike, X: ArrayLike, y: ArrayLike, options: dict[str, Any]) -> tuple[Sample, Task]:
    """Takes the options that describe the data and the run, and leaves the settings."""
    return Sample.of(coords, X, y, **_take(options, _DATA)), Task(**_take(options, _RUN))


def _take(options: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}
