"""Before and after a fit: local statistics, the choice of variables, and models side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from ..support.messages import refuse
from ..support.task import Progress
from ..workflows import local_statistics as statistics
from ..workflows.analysis.base import Inference
from ..workflows.columns import Column, for_all_rows
from ..workflows.model_comparison import Entry, ModelComparison, check_rows
from ..workflows.variables.choice import VariableChoice
from ..workflows.variables.search import choose
from .applying import load_model, model_of
from .arguments import checked, record_of, task_of
from .fitting import Columns, ErrorsName, FamilyName, KernelName
from .manual import documented
from .optional import needing
from .reading import PythonStudy, positions_of, read_study
from .results import Fields, Model, page


@dataclass(frozen=True, repr=False)
class Statistics(Fields):
    """Print it for the findings, and call `to_frame` for the fields."""

    core: statistics.LocalStatistics
    study: PythonStudy

    @property
    def bandwidth(self) -> float:
        return self.core.bandwidth

    def __repr__(self) -> str:
        tables = [self.core.table(), *[self.core.pairs_table()] * bool(self.core.pairs)]
        return page(self.core.findings(self.study), tables, [*self.study.selection.warnings(), *self.core.warnings])

    def _columns(self) -> list[Column]:
        return for_all_rows(self.study.selection, self.core.columns(), self.core.flags)

    def _index(self) -> Any:
        return self.study.index


@dataclass(frozen=True, repr=False)
class Variables(Fields):
    """Print it for the findings, and call `to_frame` for the models that were tried."""

    core: VariableChoice
    study: PythonStudy

    @property
    def selected(self) -> list[str]:
        return self.core.names()

    @property
    def varying(self) -> list[str]:
        return self.core.names(varying=True)

    @property
    def global_terms(self) -> list[str]:
        """The rest of those selected, for the fitting functions' keyword."""
        return self.core.names(varying=False)

    def __repr__(self) -> str:
        found = self.core
        tables = [found.table(), *(found.models_table(each) for each in (found.outcome.path, found.outcome.rivals))]
        return page(found.findings(self.study), tables, self.study.selection.warnings())

    def _columns(self) -> list[Column]:
        return self.core.columns()

    def _index(self) -> Any:
        return None


@dataclass(frozen=True, repr=False)
class ComparedModels:
    """Print it, or call `to_frame` for its table as text."""

    core: ModelComparison

    @property
    def aicc(self) -> dict[str, float]:
        """NaN for a model whose AICc does not compare with the others'."""
        return dict(zip((each.name for each in self.core.entries), self.core.aiccs, strict=True))

    @property
    def leave_one_out(self) -> dict[str, float]:
        """The RMSE, in the unit of y."""
        return {each.name: each.error for each in self.core.entries}

    @property
    def moran(self) -> dict[str, float]:
        return {each.name: each.moran.value for each in self.core.entries}

    def to_frame(self) -> Any:
        header, rows = self.core.table()
        cells = [list(map(str, row[1:])) for row in rows]
        return needing("pandas").DataFrame(cells, [str(row[0]) for row in rows], list(map(str, header[1:])))

    def __repr__(self) -> str:
        return f"{page(self.core.findings(), [self.core.table()], ())}\n\n{self.core.note}"


@documented
def local_statistics(
    coords: Any,
    X: Any,
    *,
    weights: ArrayLike | None = None,
    kernel: KernelName = "bisquare",
    adaptive: bool = True,
    bandwidth: float | None = None,
    neighbor_limit: int | None = None,
    times: ArrayLike | None = None,
    time_scale: float | None = None,
    distances: Any = None,
    names: Sequence[str] | None = None,
    crs: Any = None,
    lonlat: bool = False,
    errors: ErrorsName = "robust",
    significance: Literal["map-wide", "da-silva-fotheringham", "uncorrected"] = "map-wide",
    alpha: float = 0.05,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Statistics:
    """Each column's local mean, standard deviation, skewness, median and interquartile range, and their correlations.

    Nothing is searched here: a bandwidth or time scale of None is set by a rule of thumb.
    """
    given = checked(locals())
    refuse((inference := record_of(Inference, given)).problems())
    study = read_study(given, all_alike=True)
    return Statistics(statistics.local_statistics(study.sample, study.settings, inference, task_of(given)), study)


@documented
def select_variables(
    coords: Any,
    X: Any,
    y: ArrayLike,
    *,
    required_terms: Columns = (),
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
    names: Sequence[str] | None = None,
    categorical: Columns = (),
    reference_levels: Mapping[str | int, Any] | None = None,
    event: Any = None,
    crs: Any = None,
    lonlat: bool = False,
    shrinkage: Literal["automatic", "never", "always"] = "automatic",
    resist_outliers: bool = False,
    alpha: float = 0.05,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Variables:
    """Which of X's columns to leave out, which to make global, and which to let vary."""
    given = checked(locals())
    refuse(record_of(Inference, given).problems())
    study = read_study(given)
    required = positions_of("required_terms", required_terms, [each.name for each in study.sample.variables])
    outcome = choose(study.sample, study.settings, required, given["alpha"], task_of(given))
    return Variables(VariableChoice(outcome), study)


@documented
def compare_models(models: Any, *, threads: int | None = None, progress: Progress | None = None) -> ComparedModels:
    """Models of the same rows in one table: coefficients, bandwidths, AICc, leave-one-out error and Moran's I."""
    task = task_of(checked(locals()))
    if isinstance(models, str | Path | Model):
        raise TypeError("models must be a list or a dict of several models")
    if not isinstance(models, Mapping):
        models = {f"{index}": each for index, each in enumerate(models, 1)}
    fits = {
        str(name): load_model(each, threads=threads) if isinstance(each, str | Path) else model_of(each)
        for name, each in models.items()
    }
    check_rows({name: fit.study.sample for name, fit in fits.items()})
    entries = [
        Entry.of(name, fit.core, fit.inference, task.step(index, len(fits)))
        for index, (name, fit) in enumerate(fits.items())
    ]
    return ComparedModels(ModelComparison(entries))
