"""Using a fitted model."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..data.selection import Selection
from ..support.messages import GwrError, Message, refuse
from ..support.task import Progress
from ..workflows import storage, validation
from ..workflows.analysis.base import Inference
from ..workflows.scoring import score
from .arguments import checked, task_of
from .manual import documented
from .new_rows import read_moment, read_outcomes, read_rows
from .reading import SOURCE, PythonStudy
from .results import CrossValidation, Learner, Model, Predictions, Regression


@documented
def predict(
    fit: Model,
    coords: Any,
    X: Any = None,
    *,
    exposure: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    panel: ArrayLike | None = None,
    times: ArrayLike | None = None,
    prediction_time: Any = None,
    distances: Any = None,
    y: ArrayLike | None = None,
    crs: Any = None,
    lonlat: bool = False,
    alpha: float = 0.05,
    threads: int | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> Predictions:
    """Predictions at new places, with intervals.

    A data frame's columns are matched by name, and it may hold others. Plain
    coordinates are taken to be in the model's CRS. Trials are optional, and
    without panel every site is new.
    """
    given = checked(locals())
    refuse(Inference(alpha=given["alpha"]).problems())
    rows, selection, index = read_rows(model_of(fit).study, given)
    observed = read_outcomes(fit.study, given, len(selection))
    found = fit.core.predict(rows, task_of(given), given["alpha"])
    scored = score(fit.core, rows, None if observed is None else observed[selection.used], found.mean)
    return Predictions.of(fit.core, found, rows.trials, scored, selection, index)


@documented
def validate(
    fit: Model,
    *,
    by: Literal["blocks", "sites", "rows", "latest"] = "blocks",
    since: Any = None,
    folds: int = 5,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> CrossValidation:
    """How well a model predicts rows that it has not seen. Whatever it searched is searched again in each fold."""
    given = checked(locals())
    if by not in validation.FOLDS_BY:
        raise GwrError(Message("{name} must be one of {choices}.", name="by", choices=validation.FOLDS_BY))
    if since is not None and by != "latest":
        raise GwrError(Message("{name} has no meaning without {partner}.", name="since", partner='by="latest"'))
    recipe, start = model_of(fit).recipe, None if since is None else read_moment("since", since, fit.study)
    found = validation.validate(recipe, task_of(given), by=by, count=given["folds"], seed=given["seed"], since=start)
    return CrossValidation(found, fit.study)


@documented
def load_model(path: str | Path, *, threads: int | None = None, progress: Progress | None = None) -> Any:
    """A saved model, with the results that it stored.

    It has only the rows that were used. Its `to_frame` is on their pandas index, positions or feature ids.
    """
    given, saved = checked(locals()), storage.load_model(path)
    recipe, rows = saved.recipe, len(saved.recipe.sample)
    index = recipe.sample.ids if saved.labels is None else saved.labels
    selection = Selection(SOURCE, np.arange(rows), [], np.zeros(rows, bool))
    study = PythonStudy(selection, recipe.sample, recipe.settings, saved.schema, index)
    kind: Any = Learner if recipe.learning else Regression
    return kind(saved.fit(task_of(given)), recipe, study, saved.inference, given["threads"])


def model_of(fit: Any) -> Model:
    if not isinstance(fit, Model):
        raise TypeError(f"fit must be what a fitting function or load_model gave, not {type(fit).__name__}")
    return fit
