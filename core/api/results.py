"""What Python's callers get. Arrays have a row for each one that was given, with NaN where it was left out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numpy as np

from ..data.levels import label
from ..data.selection import Selection
from ..families import Family
from ..models.learning.blend.parts import PARTS
from ..models.learning.learned import Learned
from ..results.fit import Fit
from ..results.fitted import Fitted
from ..results.prediction import Prediction
from ..solvers.summary import Summary
from ..support.arrays import Floats
from ..support.messages import Flags, GwrError, Message, raised
from ..support.task import Task
from ..workflows.analysis.base import Analysis, Inference, Table
from ..workflows.analysis.local import LocalAnalysis
from ..workflows.analysis.overall import GlobalAnalysis
from ..workflows.analysis.paragraph import Paragraph
from ..workflows.audit import audit_record
from ..workflows.columns import Column, for_all_rows, prediction_columns
from ..workflows.comparison import Comparison
from ..workflows.recipe import KINDS, Recipe, analyze
from ..workflows.scoring import Scored
from ..workflows.storage import SavedModel, save_model
from ..workflows.validation import Validation
from .optional import needing
from .reading import PythonStudy

F = TypeVar("F", bound=Fitted)


class Fields:
    """Results with an entry for each row."""

    def _columns(self) -> list[Column]:
        raise NotImplementedError

    def _index(self) -> Any:
        raise NotImplementedError

    def to_dict(self) -> dict[str, np.ndarray]:
        """The fields that the tool writes, under its names. A missing value is NaN, or None in text."""

        def filled(column: Column) -> np.ndarray:
            is_text = column.values.dtype.kind in "OU"
            if column.known is None or column.known.all():
                return column.values.astype(object) if is_text else np.array(column.values)
            values = column.values.astype(object if is_text else float)
            values[~column.known] = None
            return values

        return {column.name: filled(column) for column in self._columns()}

    def to_frame(self) -> Any:
        """The same as a pandas DataFrame, on the input's index."""
        return needing("pandas").DataFrame(self.to_dict(), index=self._index())


@dataclass(frozen=True, repr=False)
class Model(Fields, Generic[F]):
    """A fitted model. Print it for the findings, and call `to_frame` for the fields."""

    core: F
    """The engine's own record, over the rows that were used."""
    recipe: Recipe
    study: PythonStudy
    inference: Inference = field(default_factory=Inference)
    threads: int | None = None

    @property
    def bandwidth(self) -> float:
        """The narrowest, in neighbors or meters; infinite in a global model."""
        return self.core.bandwidth

    @property
    def time_scale(self) -> float | None:
        return self.core.settings.time_scale

    @property
    def family(self) -> Family:
        """As fitted: its `name` can be `negative-binomial` or `beta-binomial`."""
        return self.core.family

    @property
    def flags(self) -> Flags:
        """Short reasons to distrust a row, or why it was left out, each with a mask of the rows."""
        return self.study.selection.with_flags(self.core.flags)

    @property
    def notes(self) -> tuple[Message, ...]:
        return self.core.notes

    @property
    def warnings(self) -> tuple[Message, ...]:
        """Those of the fit. Printing it adds those of the tests."""
        return (*self.study.selection.warnings(), *self.core.warnings)

    @cached_property
    def analysis(self) -> Analysis:
        """The tests and diagnostics, which are worked out when they are first needed."""
        return analyze(self.core, self.inference, Task(threads=self.threads))

    @property
    def audit(self) -> dict[str, Any]:
        """The record of how it was made."""
        tool, crs = KINDS[self.recipe.kind].tool, self.study.schema.crs or "not set"
        return audit_record(tool, self.study, self.recipe, self.inference, self.core, crs)

    @property
    def methods(self) -> str:
        """A paragraph for a paper, and then its references."""
        text, references = Paragraph(self.study, self.core, self.inference, self.recipe.learning).text()
        return "\n".join([text, "", *references])

    def save(self, path: str | Path) -> None:
        """The file that the tools write and read. It holds the rows, so share it only as you would the data."""
        if self.recipe.learning and self.recipe.learning.estimator is not None:
            raise GwrError(Message("A model with an estimator of your own cannot be saved in this format. Pickle it."))
        recipe, labels = self.recipe, self.study.labels
        if recipe.sample.pairs and recipe.sample.keys is None:  # for the tools' tables
            keys = np.array([label(each) for each in (self.study.selection.used if labels is None else labels)])
            recipe = replace(recipe, sample=replace(recipe.sample, keys=keys))
        save_model(path, SavedModel.of(recipe, self.core, self.study.schema, self.audit, labels))

    def __repr__(self) -> str:
        sample = self.study.sample
        return f"<{self.recipe.kind} of {sample.dependent} on {len(sample):,} rows; print it for the findings>"

    def __str__(self) -> str:
        warnings = [*self.study.selection.warnings(), *self.analysis.warnings]
        return page(self.analysis.findings(self.study), self.analysis.tables().values(), warnings)

    def _columns(self) -> list[Column]:
        return for_all_rows(self.study.selection, self.analysis.columns(), self.analysis.flags)

    def _index(self) -> Any:
        return self.study.index

    def _spread(self, values: Floats) -> Floats:
        return self.study.selection.spread(values)


class Regression(Model[Fit]):
    """A global, local or multiscale regression. Matrices are rows by terms, in the order of `names`."""

    @property
    def names(self) -> list[str]:
        """The terms: the intercept, then each column or its levels."""
        return self.core.names

    @property
    def bandwidths(self) -> tuple[float, ...]:
        """One for each term; infinite for a global one."""
        return self.core.bandwidths

    @property
    def aicc(self) -> float:
        return self.core.aicc

    @property
    def summary(self) -> Summary:
        return self.core.summary

    @property
    def global_summary(self) -> Summary:
        return self.core.global_summary

    @property
    def coefficients(self) -> Floats:
        return self._spread(self.core.coefficients)

    @property
    def standard_errors(self) -> Floats:
        return self._spread(self.core.standard_errors)

    @property
    def t_values(self) -> Floats:
        return self._spread(self.core.t_values)

    @property
    def p_values(self) -> Floats:
        """Corrected as `significance` says."""
        return self._spread(np.array(self._tests.p_values))

    @property
    def moran(self) -> tuple[float, float]:
        """Moran's I of the residuals, and its p-value."""
        return self._tests.moran.value, self._tests.moran.p

    @property
    def bandwidth_interval(self) -> tuple[float, float] | None:
        """The 95% interval of a GWR's bandwidth, if it was searched by anything but cross-validation."""
        return getattr(self._tests, "interval", None)

    @property
    def bandwidth_intervals(self) -> dict[str, tuple[float, float]]:
        """The same by term, also in a multiscale model."""
        return {self.names[j]: interval for j, interval in getattr(self._tests, "intervals", {}).items()}

    @property
    def variation(self) -> dict[str, float]:
        """For each local slope, the p-value against its being the same everywhere."""
        return {self.names[j]: p for j, p in self._tests.constancy.p_values.items()}

    @property
    def varying_fields(self) -> list[str]:
        return self._tests.constancy.varying

    @property
    def curved_fields(self) -> list[str]:
        """Those whose effect is not a straight line, and that `curved_terms` could fit."""
        return self._tests.constancy.curved

    @property
    def ridge(self) -> float:
        """The strength of the shrinkage, in rows; 0 if there is none."""
        return self.core.ridge

    @property
    def _tests(self) -> "LocalAnalysis | GlobalAnalysis":
        return cast("LocalAnalysis | GlobalAnalysis", self.analysis)

    @property
    def fitted(self) -> Floats:
        """In the unit of y, also if its logarithm was modeled. With trials, the probability."""
        return self._spread(self.core.mean)

    @property
    def outlier_weights(self) -> Floats:
        """From 1 down to 0 for a row that `resist_outliers` set aside."""
        return self._spread(self.core.resistance)

    @property
    def time_scales(self) -> tuple[float | None, ...]:
        """In a multiscale model, each local term's; empty if they all have `time_scale`."""
        return self.core.settings.time_scales

    @property
    def residuals(self) -> Floats:
        return self._spread(self.core.residuals)

    @property
    def influence(self) -> Floats:
        return self._spread(self.core.influence)


class Learner(Model[Learned]):
    """Local machine learning."""

    @property
    def classes(self) -> tuple[str, ...]:
        """If there are more than two: the columns of `held_out`, and of a prediction's `mean`."""
        return self.core.family.classes

    @property
    def shares(self) -> dict[str, float]:
        """In a blend, each part's."""
        return dict(zip(map(str, PARTS), getattr(self.core, "shares", np.zeros(0)).tolist(), strict=False))

    @property
    def held_out(self) -> Floats:
        """Each row's prediction by a model that never saw it."""
        return self._spread(self.core.mean)

    @property
    def importance(self) -> Floats:
        """Rows by columns of X, as shares that add up to one."""
        return self._spread(self.core.importance)


@dataclass(frozen=True, repr=False)
class Predictions(Fields):
    """On the scale of y. The interval is for a new observation, but in a binary or count model for the mean.

    With more than two classes, `mean` has a probability for each, and there is no interval.
    """

    mean: Floats
    standard_error: Floats
    low: Floats
    high: Floats
    coefficients: Floats | None
    coefficient_errors: Floats | None
    """On a grid, these two are what the tools write as coefficient rasters. None for a learner."""
    flags: Flags
    scores: dict[str, float]
    """Against the places' own outcomes, as validation's; empty if they have none."""
    _fields: tuple[Selection, list[Column], Flags, Any] = field(repr=False)

    @classmethod
    def of(
        cls,
        fit: Fitted,
        found: Prediction,
        trials: Floats | None,
        scored: Scored | None,
        selection: Selection,
        index: Any,
    ) -> "Predictions":
        errors = found.coefficient_errors() if found.coefficient_errors else None
        arrays = (found.mean, found.standard_error, found.low, found.high, found.coefficients, errors)
        values: list[Any] = [None if each is None else selection.spread(each) for each in arrays]
        columns = prediction_columns(fit, found, trials) + (scored.columns if scored else [])
        values += [selection.with_flags(found.flags), scored.scores if scored else {}]
        values.append((selection, columns, found.flags, index))
        return cls(*values)

    def __repr__(self) -> str:
        return f"<predictions at {len(self.mean):,} places; call to_frame for the fields>"

    def _columns(self) -> list[Column]:
        return for_all_rows(*self._fields[:3])

    def _index(self) -> Any:
        return self._fields[3]


@dataclass(frozen=True, repr=False)
class CrossValidation(Fields):
    """Print it for the findings, and call `to_frame` for each row's fold and errors."""

    core: Validation
    study: PythonStudy

    @property
    def scores(self) -> dict[str, float]:
        """Under the names of the tool's results, such as RMSE, R2, AUC or COD."""
        return self.core.scores

    @property
    def global_scores(self) -> dict[str, float]:
        """The same for the global model, on the same folds."""
        return self.core.global_scores

    @property
    def predicted(self) -> Floats:
        return self._selection.spread(self.core.predicted)

    @property
    def _selection(self) -> Selection:
        whole = self.study.selection
        earlier = np.isin(np.arange(len(whole)), np.delete(whole.used, self.core.tested))
        excluded = raised([*whole.excluded, (Message("before the latest period"), earlier)])
        return replace(whole, used=whole.used[self.core.tested], excluded=excluded)

    def __repr__(self) -> str:
        return page(self.core.findings(), [self.core.contest.table()], self.core.warnings)

    def _columns(self) -> list[Column]:
        return for_all_rows(self._selection, self.core.columns(), self.core.flags)

    def _index(self) -> Any:
        return self.study.index


@dataclass(frozen=True, repr=False)
class NeighborhoodComparison:
    """The best fit with a number of neighbors, the best with a distance band, and the one that is recommended."""

    adaptive: Regression
    fixed: Regression
    core: Comparison

    @property
    def chosen(self) -> Regression:
        return self.fixed if self.core.chosen is self.core.fixed else self.adaptive

    @property
    def density_cv(self) -> float:
        """The coefficient of variation of nearest-neighbor distances: about 0.52 for random points."""
        return self.core.density_cv

    def __repr__(self) -> str:
        study = self.adaptive.study
        return page(self.core.findings(study), [self.core.table(study)], self.chosen.warnings)


def page(findings: Iterable[Message], tables: Iterable[Table], warnings: Iterable[Message]) -> str:
    parts = (map(str, findings), *map(_lines, tables), (f"Warning: {each}" for each in warnings))
    return "\n\n".join(filter(None, ("\n".join(part) for part in parts)))


def _lines(table: Table) -> list[str]:
    header, rows = table
    count = len(header) - (header[-1] == "")  # a column without a title only explains
    cells = [[str(cell) for cell in row[:count]] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells]
