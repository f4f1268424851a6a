"""Fitting from Python. Each keyword is described once, in `manual.py`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Literal

from numpy.typing import ArrayLike

from ..models.learning.learners import Learning
from ..support.messages import refuse
from ..support.task import Progress
from ..workflows import comparison
from ..workflows.analysis.base import Inference
from ..workflows.recipe import Recipe
from .arguments import checked, record_of, task_of
from .manual import documented
from .reading import read_study
from .results import Learner, NeighborhoodComparison, Regression

Columns = Sequence[str | int]
FamilyName = Literal["gaussian", "binomial", "poisson", "gamma"]
ErrorsName = Literal["robust", "classic"]
KernelName = Literal["bisquare", "gaussian", "gaussian-arcgis", "exponential", "tricube", "boxcar"]


@documented
def fit_gwr(
    coords: Any,
    X: Any,
    y: ArrayLike,
    *,
    family: FamilyName = "gaussian",
    exposure: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    panel: ArrayLike | None = None,
    dispersion: Literal["automatic", "poisson", "negative-binomial"] = "automatic",
    kernel: KernelName = "bisquare",
    adaptive: bool = True,
    bandwidth: float | None = None,
    search: Literal["automatic", "golden", "intervals"] = "automatic",
    criterion: Literal["aicc", "cv", "aic", "bic"] = "aicc",
    step: float | None = None,
    min_bandwidth: float | None = None,
    max_bandwidth: float | None = None,
    neighbor_limit: int | None = None,
    times: ArrayLike | None = None,
    time_scale: float | None = None,
    distances: Any = None,
    global_terms: Columns = (),
    curved_terms: Columns = (),
    log_terms: Columns = (),
    log_y: bool = False,
    local_categories: bool = False,
    names: Sequence[str] | None = None,
    categorical: Columns = (),
    reference_levels: Mapping[str | int, Any] | None = None,
    event: Any = None,
    crs: Any = None,
    lonlat: bool = False,
    shrinkage: Literal["automatic", "never", "always"] = "automatic",
    resist_outliers: bool = False,
    errors: ErrorsName = "robust",
    significance: Literal["map-wide", "da-silva-fotheringham", "uncorrected"] = "map-wide",
    standardize: bool = False,
    test_variation: bool = False,
    alpha: float = 0.05,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Regression:
    """Geographically weighted regression: one regression at every row, with one bandwidth."""
    return Regression(*_fit("gwr", locals()))


@documented
def fit_mgwr(
    coords: Any,
    X: Any,
    y: ArrayLike,
    *,
    family: FamilyName = "gaussian",
    exposure: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    panel: ArrayLike | None = None,
    dispersion: Literal["automatic", "poisson", "negative-binomial"] = "automatic",
    kernel: KernelName = "bisquare",
    adaptive: bool = True,
    bandwidths: Sequence[float | None] | None = None,
    time_scales: Sequence[float | None] | None = None,
    search: Literal["automatic", "golden", "intervals"] = "automatic",
    criterion: Literal["aicc", "cv", "aic", "bic"] = "aicc",
    step: float | None = None,
    min_bandwidth: float | None = None,
    max_bandwidth: float | None = None,
    neighbor_limit: int | None = None,
    times: ArrayLike | None = None,
    time_scale: float | None = None,
    distances: Any = None,
    global_terms: Columns = (),
    curved_terms: Columns = (),
    log_terms: Columns = (),
    log_y: bool = False,
    local_categories: bool = False,
    names: Sequence[str] | None = None,
    categorical: Columns = (),
    reference_levels: Mapping[str | int, Any] | None = None,
    event: Any = None,
    crs: Any = None,
    lonlat: bool = False,
    shrinkage: Literal["automatic", "never", "always"] = "automatic",
    resist_outliers: bool = False,
    errors: ErrorsName = "robust",
    significance: Literal["map-wide", "da-silva-fotheringham", "uncorrected"] = "map-wide",
    standardize: bool = False,
    alpha: float = 0.05,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Regression:
    """Multiscale GWR: a bandwidth for each term."""
    return Regression(*_fit("mgwr", locals()))


@documented
def fit_global(
    coords: Any,
    X: Any,
    y: ArrayLike,
    *,
    family: FamilyName = "gaussian",
    exposure: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    panel: ArrayLike | None = None,
    dispersion: Literal["automatic", "poisson", "negative-binomial"] = "automatic",
    global_terms: Columns = (),
    curved_terms: Columns = (),
    log_terms: Columns = (),
    log_y: bool = False,
    names: Sequence[str] | None = None,
    categorical: Columns = (),
    reference_levels: Mapping[str | int, Any] | None = None,
    event: Any = None,
    crs: Any = None,
    lonlat: bool = False,
    resist_outliers: bool = False,
    errors: ErrorsName = "robust",
    standardize: bool = False,
    alpha: float = 0.05,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Regression:
    """One regression for the whole area, with tests of its assumptions."""
    return Regression(*_fit("global", locals()))


@documented
def fit_learner(
    coords: Any,
    X: Any,
    y: ArrayLike,
    *,
    family: Literal["gaussian", "binomial"] = "gaussian",
    weights: ArrayLike | None = None,
    log_terms: Columns = (),
    log_y: bool = False,
    learner: Literal["forest", "boosting", "linear", "blend"] = "forest",
    estimator: Any = None,
    trees: int = 100,
    max_depth: int | None = None,
    min_leaf: int = 1,
    max_features: float | None = None,
    learning_rate: float = 0.1,
    penalty: float = 1.0,
    group_size: int | None = None,
    strategy: Literal["ensemble", "nearest"] = "ensemble",
    global_weight: float = 0.0,
    kernel: KernelName = "bisquare",
    adaptive: bool = True,
    bandwidth: float | None = None,
    min_bandwidth: float | None = None,
    max_bandwidth: float | None = None,
    neighbor_limit: int | None = None,
    times: ArrayLike | None = None,
    time_scale: float | None = None,
    distances: Any = None,
    names: Sequence[str] | None = None,
    categorical: Columns = (),
    reference_levels: Mapping[str | int, Any] | None = None,
    event: Any = None,
    crs: Any = None,
    lonlat: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> Learner:
    """Local machine learning, with held-out predictions and importances. It needs scikit-learn."""
    return Learner(*_fit("learn", locals()))


@documented
def compare_neighborhoods(
    coords: Any,
    X: Any,
    y: ArrayLike,
    *,
    family: FamilyName = "gaussian",
    exposure: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    panel: ArrayLike | None = None,
    dispersion: Literal["automatic", "poisson", "negative-binomial"] = "automatic",
    kernel: KernelName = "bisquare",
    global_terms: Columns = (),
    curved_terms: Columns = (),
    log_terms: Columns = (),
    log_y: bool = False,
    local_categories: bool = False,
    names: Sequence[str] | None = None,
    categorical: Columns = (),
    reference_levels: Mapping[str | int, Any] | None = None,
    event: Any = None,
    crs: Any = None,
    lonlat: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> NeighborhoodComparison:
    """Searches both a number of neighbors and a distance band, and recommends one."""
    given = checked(locals())
    study = read_study(given)
    found = comparison.compare_neighborhoods(study.sample, study.settings, task_of(given))
    adaptive, fixed = (
        Regression(
            fit, Recipe("gwr", study.sample, fit.settings), replace(study, settings=fit.settings), threads=threads
        )
        for fit in (found.adaptive.fit, found.fixed.fit)
    )
    return NeighborhoodComparison(adaptive, fixed, found)


def _fit(kind: str, arguments: dict[str, Any]) -> tuple[Any, ...]:
    """The fields of a `Model`."""
    given = checked(arguments)
    inference, learning = record_of(Inference, given), record_of(Learning, given) if "learner" in given else None
    refuse(inference.problems())
    study = read_study(given)
    recipe = Recipe(kind, study.sample, study.settings, learning)
    return recipe.fit(task_of(given)), recipe, study, inference, given["threads"]
