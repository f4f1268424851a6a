"""The analysis of a global regression."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...data.study import Study
from ...results.assumptions import HIGH_VIF, Assumptions, check_assumptions, verdicts
from ...results.fit import Fit
from ...results.moran import Moran
from ...results.significance import Significance, significance
from ...results.suggestions import suggestions
from ...support.arrays import Floats
from ...support.messages import Message
from ...support.task import Task
from ..columns import Column, coefficient_columns, fitted_columns, moran_columns, smoothed_columns
from ..constancy import Constancy, examine
from .base import Analysis, Inference, Table, curve_sentences, model_sentence
from .coefficients import global_table
from .meaning import meaning_sentences


@dataclass(frozen=True)
class GlobalAnalysis(Analysis):
    fit: Fit
    significance: Significance
    assumptions: Assumptions
    constancy: Constancy

    @property
    def warnings(self) -> list[Message]:
        return [*self.fit.warnings, *verdicts(self.fit, self.assumptions, self.inference.alpha)]

    @property
    def moran(self) -> Moran:
        return self.assumptions.moran

    @property
    def p_values(self) -> Floats:
        return self.significance.p_values

    def columns(self) -> list[Column]:
        fit, alpha = self.fit, self.inference.alpha
        return [
            *smoothed_columns(fit, alpha, Task()),
            *coefficient_columns(fit, self.significance, standardize=self.inference.standardize),
            *fitted_columns(fit),
            *moran_columns(self.moran, alpha),
        ]

    def findings(self, study: Study) -> Iterator[Message]:
        fit, found, alpha = self.fit, self.assumptions, self.inference.alpha
        yield model_sentence(study)
        if fit.family.identity_link:
            yield Message("The model explains {share:.0%} of the variation.", share=fit.summary.explained)
        else:
            yield Message("The model explains {share:.0%} of the deviance.", share=fit.summary.explained)
        straight = [j for j in range(1, len(fit.names)) if not fit.frame.terms.is_curved(j)]
        if significant := [fit.names[j] for j in straight if self.p_values[0, j] < alpha]:
            yield Message("Significant at {percent:g}%: {fields}.", percent=100 * alpha, fields=significant)
        yield from curve_sentences(self.constancy)
        yield from meaning_sentences(study, fit)
        yield from fit.notes
        yield from suggestions(fit)
        if found.moran.clustered(alpha):
            yield Message(
                "A spatial model is called for, since the residuals cluster in space. Try geographically weighted "
                "regression."
            )
        elif found.moran.is_known and found.is_unequal(alpha):
            yield Message(
                "The residuals do not cluster in space, but their variance is unequal. A local model may help, if "
                "slopes vary."
            )
        elif found.moran.is_known:
            yield Message("The residuals show no spatial pattern, so they do not call for a spatial model.")

    def tables(self) -> dict[str, Table]:
        terms = range(len(self.fit.names))
        header, rows = global_table(self.fit, self.significance, terms, standardized=self.inference.standardize)
        vifs = ["–", *(f"{vif:,.2f}" + " !" * bool(vif > HIGH_VIF) for vif in self.assumptions.vif)]
        return {"coefficients": ([*header, "VIF"], [[*row, vif] for row, vif in zip(rows, vifs, strict=True)])}


def analyze_global(fit: Fit, inference: Inference, task: Task) -> GlobalAnalysis:
    return GlobalAnalysis(
        fit,
        inference,
        significance(fit, task, alpha=inference.alpha),
        check_assumptions(fit, task.part(0, 0.5)),
        examine(fit, None, inference.alpha, task.part(0.5, 1)),
    )
