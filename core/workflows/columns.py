"""Results as named fields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..data.response import weighted
from ..data.sample import Sample
from ..data.selection import Selection
from ..families import Family
from ..results.fit import Fit
from ..results.fitted import Fitted
from ..results.moran import Moran
from ..results.prediction import Prediction
from ..results.significance import Significance
from ..results.smoothing import smoothed
from ..support.arrays import Floats
from ..support.messages import Flags, Message
from ..support.task import Task

MAX_LOG_RATIO = 80.0
"""So that a ratio fits any format's numbers."""


@dataclass(frozen=True)
class Column:
    name: str
    values: np.ndarray
    """NaN is missing."""
    term: int = 0
    """Tells names apart when a format cuts them short."""
    known: np.ndarray | None = None
    """Where whole numbers or text have a value; by default, everywhere."""


def for_all_rows(
    selection: Selection, columns: list[Column], flags: Flags, say: Callable[[Message], str] = str
) -> list[Column]:
    """Columns of the used rows, spread to all of them, and STATUS."""

    def spread(column: Column) -> Column:
        values = np.zeros(len(selection), column.values.dtype)
        values[selection.used] = column.values
        known = selection.spread(np.ones(len(selection.used), bool) if column.known is None else column.known, False)
        return Column(column.name, values, column.term, known)

    whole = columns if len(selection.used) == len(selection) else map(spread, columns)
    return [*whole, status_column(selection.with_flags(flags), len(selection), say)]


def status_column(flags: Flags, rows: int, say: Callable[[Message], str] = str) -> Column:
    text = np.full(rows, "", object)
    for reason, marked in flags:
        text[marked] += f"; {as_text(say(reason))}"
    return Column("STATUS", np.array([each[2:] or "ok" for each in text], object))


def as_text(words: str) -> str:
    """They may start with a field's name, which a spreadsheet must not take for a formula."""
    return f"'{words}" if words.lstrip().startswith(("=", "+", "-", "@")) else words


def term_field(prefix: str, names: list[str], term: int) -> str:
    """C_x and SE_x for a variable x, but INTERCEPT and SE_INTERCEPT."""
    if term:
        return f"{prefix}_{names[term]}"
    return "INTERCEPT" if prefix == "C" else f"{prefix}_INTERCEPT"


def term_columns(prefix: str, names: list[str], terms: Iterable[int], values: Floats) -> list[Column]:
    return [Column(term_field(prefix, names, j), values[:, i], j) for i, j in enumerate(terms)]


def coefficient_columns(fit: Fit, found: Significance, *, standardize: bool) -> list[Column]:
    by_term = {"C": fit.coefficients, "SE": fit.standard_errors, "T": fit.t_values}
    by_term |= {"P": found.p_values, "SIG": found.signs}
    ratios = ratios_of(fit, found) if fit.ratio_of else {}
    known, columns = ~np.isnan(fit.coefficients), []
    for j in range(len(fit.names)):
        wanted = by_term if fit.frame.terms.is_curved(j) else by_term | ratios
        wanted = wanted if fit.is_tested(j) else {"C": fit.coefficients}
        columns += [Column(term_field(key, fit.names, j), each[:, j], j, known[:, j]) for key, each in wanted.items()]
    if standardize:
        columns += term_columns("Z", fit.names, range(1, len(fit.names)), fit.standardized_coefficients)
    return columns


def ratios_of(fit: Fit, found: Significance) -> dict[str, Floats]:
    """With intervals that leave out 1 exactly where the coefficient is significant."""
    margins = found.margins(fit.standard_errors)
    logs = {"RATIO": fit.coefficients, "LOW": fit.coefficients - margins, "HIGH": fit.coefficients + margins}
    return {name: np.exp(values.clip(-MAX_LOG_RATIO, MAX_LOG_RATIO)) for name, values in logs.items()}


def smoothed_columns(fit: Fit, alpha: float, task: Task) -> list[Column]:
    """Only a model without fields has them."""
    if len(fit.names) > 1:
        return []
    return [
        Column(*each) for each in zip(("SMOOTH", "SMOOTH_LO", "SMOOTH_HI"), smoothed(fit, alpha, task), strict=True)
    ]


def fitted_columns(fit: Fit) -> list[Column]:
    plain = fit.family.identity_link
    return [
        *mean_columns(fit.mean, fit.family, fit.trials),
        Column("RESIDUAL", fit.residuals),
        Column("STD_RESID", fit.standardized_residuals),
        Column("INFLUENCE", fit.influence),
        Column("COOKS_D", fit.cooks_distance) if plain else Column("DEV_RESID", fit.deviance_residuals),
        *([Column("OUTLIER_W", fit.resistance.round(6))] if fit.settings.resist_outliers else []),
    ]


def mean_columns(mean: Floats, family: Family, trials: Floats | None = None) -> list[Column]:
    if family.classes:
        known, likeliest = ~np.isnan(mean[:, 0]), np.array(family.classes, object)[mean.argmax(1)]
        chances = [Column(f"PROB_{name}", mean[:, j], j + 1) for j, name in enumerate(family.classes)]
        return [Column("PREDICTED", likeliest, known=known), Column("PROB", mean.max(1)), *chances]
    if family.is_binary:
        return [Column("PROB", mean), Column("PREDICTED", (mean >= 0.5).astype(int), known=~np.isnan(mean))]
    if family.takes_trials:
        return [Column("PROB", mean), *([] if trials is None else [Column("PREDICTED", weighted(mean, trials))])]
    return [Column("PREDICTED", mean)]


def moran_columns(moran: Moran, alpha: float) -> list[Column]:
    if not moran.is_known:
        return []
    return [Column("LISA_I", moran.local), Column("LISA_P", moran.local_p), Column("LISA", moran.clusters(alpha))]


def prediction_columns(fit: Fitted, prediction: Prediction, trials: Floats | None) -> list[Column]:
    if fit.family.classes:
        return mean_columns(prediction.mean, fit.family)
    names, coefficients = fit.frame.terms.names, prediction.coefficients
    return [
        *([] if coefficients is None else term_columns("C", names, range(len(names)), coefficients)),
        *mean_columns(prediction.mean, fit.family, trials),
        Column("PRED_SE", prediction.standard_error),
        Column("PRED_LOW", prediction.low),
        Column("PRED_HIGH", prediction.high),
    ]


def residual_columns(sample: Sample, observed: Floats, predicted: Floats) -> list[Column]:
    """For held-out errors of a model of `sample`. They are standardized by their root mean square, as modeled."""
    if sample.classes:  # what the probability of the observed class lacks
        own = predicted[np.arange(len(observed)), np.nan_to_num(observed).astype(int)]
        residuals = errors = np.where(np.isnan(observed), np.nan, 1 - own)
    else:
        residuals = errors = observed - predicted
    if sample.log_y:
        errors = np.log(np.where(observed > 0, observed, np.nan) / predicted)
    return [Column("RESIDUAL", residuals), Column("STD_RESID", errors / (np.sqrt(np.nanmean(errors**2)) or 1))]


def ratio_column(observed: Floats, predicted: Floats) -> Column:
    return Column("RATIO", predicted / np.where(observed > 0, observed, np.nan))
