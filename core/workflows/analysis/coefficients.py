"""Tables of coefficients. Each row has one number format, and a term that is global appears once."""

from collections.abc import Iterable

import numpy as np

from ...results.fit import Fit
from ...results.significance import Significance
from ...support.arrays import Floats
from ...support.messages import Message
from ...support.numerals import aligned, p_value, percent
from ..columns import ratios_of
from .base import Cell, Table, term_names


def local_table(fit: Fit, found: Significance, *, standardized: bool = False) -> Table:
    """Beside the global model's."""
    header = [Message("Term"), Message("Global"), Message("SE"), Message("Minimum"), Message("Lower quartile")]
    header += [Message("Median"), Message("Upper quartile"), Message("Maximum")]
    names, units, rows = term_names(fit), _units(fit, standardized), []
    for j in fit.frame.terms.local[int(standardized) :].tolist():
        known, signs = fit.coefficients[np.isfinite(fit.coefficients[:, j]), j], found.signs[:, j]
        quartiles = np.percentile(known, [0, 25, 50, 75, 100]) if len(known) else [np.nan] * 5
        figures = np.array([fit.global_coefficients[j], fit.global_standard_errors[j], *quartiles]) * units[j]
        marked = map(percent, [(signs < 0).mean(), (signs > 0).mean()]) if fit.is_tested(j) else "––"
        rows.append([names[j], *aligned(figures), *marked])
    return [*header, Message("Significant −"), Message("Significant +")], rows


def global_table(fit: Fit, found: Significance, terms: Iterable[int], *, standardized: bool = False) -> Table:
    """Of terms that have one coefficient in this model. If `standardized`, that is a column more."""
    header: list[Cell] = [Message("Term"), Message("Coefficient"), Message("Standard error")]
    header += ["t" if fit.family.has_scale else "z", "p", *[Message("Standardized")] * standardized]
    header += [Message("Ratio"), Message("Lower end"), Message("Upper end")] * bool(fit.ratio_of)
    ratios = np.transpose([values[0] for values in ratios_of(fit, found).values()])
    names, units, rows = term_names(fit), _units(fit, standardized), []
    for j in terms:
        value = fit.coefficients[0, j] if fit.is_tested(j) else fit.global_coefficients[j]
        error = fit.standard_errors[0, j]
        row = [names[j], *aligned([value, error], 4), _rounded(value / error, 2), p_value(found.p_values[0, j])]
        row += [_rounded(value * units[j], 3)] * standardized
        if fit.ratio_of:
            row += aligned(ratios[j], 4) if fit.is_tested(j) and not fit.frame.terms.is_curved(j) else "–––"
        rows.append(row)
    return header, rows


def _units(fit: Fit, standardized: bool) -> Floats:
    return np.append(np.nan, fit.standardizers) if standardized else np.ones(len(fit.names))


def _rounded(value: float, decimals: int) -> str:
    return f"{value:.{decimals}f}" if np.isfinite(value) else "–"
