"""The analysis of a global regression."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...data.study import Study
from ...results.assumptions import HIGH_VIF, Assumptions, check_assumptions, verdicts
from ...results.fit import Fit
from ...results.moran import Moran
from ...results.significance import Significance, significance
from ...results.suggestions import suggestions
from ...support.arrays import Floats
from ...support.messages import Message
from ...support.numerals import number, p_value
from ...support.task import Task
from ..columns import Column, coefficient_columns, fitted_columns, moran_columns, ratios_of, smoothed_columns
from ..constancy import Constancy, examine
from .base import Analysis, Cell, Inference, Table, curve_sentences, model_sentence, term_names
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
            *coefficient_columns(fit, self.significance),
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

    def table(self) -> Table:
        fit, found = self.fit, self.assumptions
        header: list[Cell] = [Message("Term"), Message("Coefficient"), Message("Standard error")]
        vifs = ["", *(number(vif, 3) + " !" * bool(vif > HIGH_VIF) for vif in found.vif)]
        header += ["t" if fit.family.has_scale else "z", "p", "VIF"]
        rows: list[list[Cell]] = [
            [name, number(value, 7), number(error), f"{value / error:.2f}".replace("nan", "–"), p_value(p), vif]
            for name, value, error, p, vif in zip(
                term_names(fit),
                fit.global_coefficients,
                fit.global_standard_errors,
                self.p_values[0],
                vifs,
                strict=True,
            )
        ]
        if fit.ratio_of:
            header += [Message("Ratio"), Message("Lower end"), Message("Upper end")]
            ratios = np.transpose([values[0] for values in ratios_of(fit, self.significance).values()])
            for j, (row, figures) in enumerate(zip(rows, ratios, strict=True)):
                row += map(number, figures) if fit.is_tested(j) and not fit.frame.terms.is_curved(j) else "–––"
        return header, rows


def analyze_global(fit: Fit, inference: Inference, task: Task) -> GlobalAnalysis:
    return GlobalAnalysis(
        fit,
        inference,
        significance(fit, task, alpha=inference.alpha),
        check_assumptions(fit, task.part(0, 0.5)),
        examine(fit, None, inference.alpha, task.part(0.5, 1)),
    )
