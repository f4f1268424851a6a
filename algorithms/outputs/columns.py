"""The fields that each kind of result adds to a layer."""

import numpy as np

from ...core.models.learning.fit import Learned
from ...core.results.fit import Fit
from ...core.results.moran import Moran
from ...core.results.prediction import Prediction
from ...core.support.arrays import Floats, Indices, Mask
from ...core.workflows.analysis import Analysis
from ...core.workflows.recipe import Recipe
from ...core.workflows.validation import Validation
from .layers import Column, status_column


def term_field(prefix: str, names: list[str], term: int) -> str:
    """C_x and SE_x for a variable x, but INTERCEPT and SE_INTERCEPT."""
    if term:
        return f"{prefix}_{names[term]}"
    return "INTERCEPT" if prefix == "C" else f"{prefix}_INTERCEPT"


def local_columns(analysis: Analysis, *, standardize: bool) -> list[Column]:
    fit, windows = analysis.fit, analysis.windows
    columns = coefficient_columns(fit, analysis.significance.signs)
    if standardize:
        columns += _per_term("Z", fit.names, range(1, len(fit.names)), fit.standardized_coefficients)
    return [
        *columns,
        *fitted_columns(fit),
        Column("LOCAL_R2" if fit.family.linear else "LOCAL_DEV", windows.explained),
        Column("COND", windows.condition),
        *_per_term("VIF", fit.names, fit.frame.terms.local[1:].tolist(), windows.vif),
        Column("NEIGHBORS", windows.neighbors),
        *moran_columns(analysis.moran, analysis.significance.alpha),
    ]


def global_columns(fit: Fit, significant: Mask) -> list[Column]:
    signs = (np.sign(fit.global_coefficients) * significant).astype(int)
    return [*coefficient_columns(fit, np.broadcast_to(signs, fit.coefficients.shape)), *fitted_columns(fit)]


def coefficient_columns(fit: Fit, signs: Indices) -> list[Column]:
    by_term = {"C": fit.coefficients, "SE": fit.standard_errors, "T": fit.t_values, "SIG": signs}
    known = ~np.isnan(fit.coefficients)
    return [
        Column(term_field(prefix, fit.names, j), values[:, j], j, known[:, j])
        for j in range(len(fit.names))
        for prefix, values in by_term.items()
    ]


def fitted_columns(fit: Fit) -> list[Column]:
    return [
        *mean_columns(fit.fitted, fit.settings.family),
        Column("RESIDUAL", fit.residuals),
        Column("STD_RESID", fit.standardized_residuals),
        Column("INFLUENCE", fit.influence),
        Column("COOKS_D", fit.cooks_distance) if fit.family.linear else Column("DEV_RESID", fit.deviance_residuals),
    ]


def mean_columns(mean: Floats, family: str) -> list[Column]:
    if family != "binomial":
        return [Column("PREDICTED", mean)]
    return [Column("PROB", mean), Column("PREDICTED", (mean >= 0.5).astype(int), known=~np.isnan(mean))]


def moran_columns(moran: Moran, alpha: float) -> list[Column]:
    return [Column("LISA_I", moran.local), Column("LISA_P", moran.local_p), Column("LISA", moran.clusters(alpha))]


def prediction_columns(fit: Fit | Learned, prediction: Prediction) -> list[Column]:
    names, coefficients = fit.frame.terms.names, prediction.coefficients
    return [
        *([] if coefficients is None else _per_term("C", names, range(len(names)), coefficients)),
        *mean_columns(prediction.mean, fit.settings.family),
        Column("PRED_SE", prediction.standard_error),
        Column("PRED_LOW", prediction.low),
        Column("PRED_HIGH", prediction.high),
    ]


def learned_columns(fit: Learned) -> list[Column]:
    names = ["", *(variable.name for variable in fit.frame.terms.variables)]
    return [
        *mean_columns(fit.held_out, fit.settings.family),
        *residual_columns(fit.y - fit.held_out),
        Column("LOCAL_R2", fit.explained),
        Column("LOCAL_RMSE", fit.errors),
        *_per_term("IMP", names, range(1, len(names)), fit.importance),
        Column("NEIGHBORS", fit.neighbors),
    ]


def validation_columns(recipe: Recipe, found: Validation) -> list[Column]:
    sample = recipe.sample
    return [
        Column("INPUT_ID", np.arange(len(sample)) if sample.ids is None else sample.ids),
        Column("FOLD", found.folds + 1),
        Column("OBSERVED", sample.y),
        *mean_columns(found.predicted, recipe.settings.family),
        *residual_columns(sample.y - found.predicted),
        Column("GLOB_PRED", found.global_predicted),
        Column("GLOB_RESID", sample.y - found.global_predicted),
        status_column(found.flags, len(sample)),
    ]


def residual_columns(residuals: Floats) -> list[Column]:
    """For held-out errors, which are standardized by their root mean square."""
    return [Column("RESIDUAL", residuals), Column("STD_RESID", residuals / (np.sqrt(np.nanmean(residuals**2)) or 1.0))]


def _per_term(prefix: str, names: list[str], terms: range | list[int], values: Floats) -> list[Column]:
    return [Column(term_field(prefix, names, j), values[:, i], j) for i, j in enumerate(terms)]
