"""Results as named fields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..data.selection import Selection
from ..families import Family
from ..results.fit import Fit
from ..results.fitted import Fitted
from ..results.moran import Moran
from ..results.prediction import Prediction
from ..support.arrays import Floats, Indices
from ..support.messages import Flags, Message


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
        words = say(reason)
        # A reason may start with a field's name, which a spreadsheet must not take for a formula.
        text[marked] += f"; '{words}" if words.startswith(("=", "+", "-", "@")) else f"; {words}"
    return Column("STATUS", np.array([each[2:] or "ok" for each in text], object))


def term_field(prefix: str, names: list[str], term: int) -> str:
    """C_x and SE_x for a variable x, but INTERCEPT and SE_INTERCEPT."""
    if term:
        return f"{prefix}_{names[term]}"
    return "INTERCEPT" if prefix == "C" else f"{prefix}_INTERCEPT"


def term_columns(prefix: str, names: list[str], terms: Iterable[int], values: Floats) -> list[Column]:
    return [Column(term_field(prefix, names, j), values[:, i], j) for i, j in enumerate(terms)]


def coefficient_columns(fit: Fit, p_values: Floats, signs: Indices) -> list[Column]:
    by_term = {"C": fit.coefficients, "SE": fit.standard_errors, "T": fit.t_values, "P": p_values, "SIG": signs}
    known = ~np.isnan(fit.coefficients)
    return [
        Column(term_field(prefix, fit.names, j), values[:, j], j, known[:, j])
        for j in range(len(fit.names))
        for prefix, values in by_term.items()
    ]


def fitted_columns(fit: Fit) -> list[Column]:
    plain = fit.family.identity_link
    return [
        *mean_columns(fit.fitted, fit.family),
        Column("RESIDUAL", fit.residuals),
        Column("STD_RESID", fit.standardized_residuals),
        Column("INFLUENCE", fit.influence),
        Column("COOKS_D", fit.cooks_distance) if plain else Column("DEV_RESID", fit.deviance_residuals),
    ]


def mean_columns(mean: Floats, family: Family) -> list[Column]:
    if not family.is_binary:
        return [Column("PREDICTED", mean)]
    return [Column("PROB", mean), Column("PREDICTED", (mean >= 0.5).astype(int), known=~np.isnan(mean))]


def moran_columns(moran: Moran, alpha: float) -> list[Column]:
    return [Column("LISA_I", moran.local), Column("LISA_P", moran.local_p), Column("LISA", moran.clusters(alpha))]


def prediction_columns(fit: Fitted, prediction: Prediction) -> list[Column]:
    names, coefficients = fit.frame.terms.names, prediction.coefficients
    return [
        *([] if coefficients is None else term_columns("C", names, range(len(names)), coefficients)),
        *mean_columns(prediction.mean, fit.family),
        Column("PRED_SE", prediction.standard_error),
        Column("PRED_LOW", prediction.low),
        Column("PRED_HIGH", prediction.high),
    ]


def residual_columns(residuals: Floats) -> list[Column]:
    """For held-out errors, which are standardized by their root mean square."""
    return [Column("RESIDUAL", residuals), Column("STD_RESID", residuals / (np.sqrt(np.nanmean(residuals**2)) or 1.0))]
