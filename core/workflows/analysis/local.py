"""The analysis of a GWR or a multiscale GWR."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...data.study import Study
from ...results.diagnostics import WindowDiagnostics, describe_windows
from ...results.fit import Fit
from ...results.moran import Moran, moran
from ...results.significance import Significance, significance
from ...support.arrays import Floats
from ...support.messages import Flags, Message
from ...support.numerals import number, percent
from ...support.task import Task
from ..columns import Column, coefficient_columns, fitted_columns, moran_columns, term_columns
from ..variation import bandwidth_interval, variation_p_values
from .base import Analysis, Cell, Inference, Table, bandwidth_sentence, model_sentence, term_names, time_sentences

NOTABLE_MORAN = 0.05
"""In a large sample, even a clustering too faint to matter is significant."""


@dataclass(frozen=True)
class LocalAnalysis(Analysis):
    fit: Fit
    windows: WindowDiagnostics
    significance: Significance
    moran: Moran
    interval: tuple[float, float] | None
    """The searched bandwidth's 95% interval."""
    variation: Floats | None
    """For each local term, the p-value of the test that it varies."""

    @property
    def flags(self) -> Flags:
        return [*self.fit.flags, *self.windows.flags]

    @property
    def warnings(self) -> list[Message]:
        found = [*self.fit.warnings, *self.windows.warnings]
        if self.moran.clustered(self.significance.alpha) and self.moran.value > NOTABLE_MORAN:
            found.append(
                Message(
                    "The residuals still cluster in space (Moran's I = {moran:.3f}), so an important variable may "
                    "be missing, and the standard errors are too small.",
                    moran=self.moran.value,
                )
            )
        return found

    def columns(self) -> list[Column]:
        fit, windows = self.fit, self.windows
        columns = coefficient_columns(fit, self.significance.signs)
        if self.inference.standardize:
            columns += term_columns("Z", fit.names, range(1, len(fit.names)), fit.standardized_coefficients)
        return [
            *columns,
            *fitted_columns(fit),
            Column("LOCAL_R2" if fit.family.identity_link else "LOCAL_DEV", windows.explained),
            Column("COND", windows.condition),
            *term_columns("VIF", fit.names, fit.frame.terms.local[1:].tolist(), windows.vif),
            Column("NEIGHBORS", windows.neighbors),
            *moran_columns(self.moran, self.significance.alpha),
        ]

    def findings(self, study: Study) -> Iterator[Message]:
        yield model_sentence(study)
        yield self._bandwidths(study)
        yield from time_sentences(study, self.fit)
        yield self._against_global()
        yield from self._effects()
        yield from self.fit.notes

    def table(self) -> Table:
        fit, signs = self.fit, self.significance.signs
        header = [Message("Term"), Message("Global"), Message("SE"), Message("Minimum"), Message("Lower quartile")]
        header += [Message("Median"), Message("Upper quartile"), Message("Maximum")]
        rows: list[list[Cell]] = []
        for j, name in enumerate(term_names(fit)):
            known = fit.coefficients[np.isfinite(fit.coefficients[:, j]), j]
            quartiles = np.percentile(known, [0, 25, 50, 75, 100]) if len(known) else [np.nan] * 5
            figures = [fit.global_coefficients[j], fit.global_standard_errors[j], *quartiles]
            shares = (signs[:, j] < 0).mean(), (signs[:, j] > 0).mean()
            rows.append([name, *(number(value, 3) for value in figures), *map(percent, shares)])
        return [*header, Message("Significant −"), Message("Significant +")], rows

    def _bandwidths(self, study: Study) -> Message:
        fit, names = self.fit, term_names(self.fit)
        if fit.is_multiscale:
            listed = [
                Message("{first} {second}", first=names[j], second=number(fit.bandwidths[j]))
                for j in fit.frame.terms.local
            ]
            return Message(
                "Each term has its own bandwidth, in {unit}: {bandwidths}.", unit=study.unit, bandwidths=listed
            )
        if not self.interval:
            return bandwidth_sentence(study, fit)
        return Message(
            "The search chose a bandwidth of {bandwidth} {unit} (95% interval: {low} to {high}).",
            bandwidth=number(fit.bandwidth, 6),
            unit=study.unit,
            low=number(self.interval[0]),
            high=number(self.interval[1]),
        )

    def _against_global(self) -> Message:
        fit, gap = self.fit, self.fit.global_summary.aicc - self.fit.aicc
        shares = {"local": fit.summary.explained, "overall": fit.global_summary.explained}
        if fit.family.identity_link:
            share = Message(
                "The local model explains {local:.0%} of the variation, and the global model {overall:.0%}.", **shares
            )
        else:
            share = Message(
                "The local model explains {local:.0%} of the deviance, and the global model {overall:.0%}.", **shares
            )
        if gap > 0:
            verdict = Message("By AICc, the local model is {gap:,.1f} better.", gap=gap)
        else:
            verdict = Message("By AICc, the local model is {gap:,.1f} worse.", gap=-gap)
        return Message("{first} {second}", first=share, second=verdict)

    def _effects(self) -> Iterator[Message]:
        """Terms are grouped by what can be said of them, to keep to a few sentences."""
        terms = list(zip(self.fit.frame.terms.items[1:], self.significance.signs.T[1:], strict=True))

        def marked(sign: int) -> list[Message]:
            shares = [(term, (signs == sign).mean()) for term, signs in terms]
            return [
                Message(
                    "{name} ({value})", name=term.name, value=Message("global") if term.is_global else percent(share)
                )
                for term, share in shares
                if share
            ]

        if fields := marked(1):
            yield Message("Significantly positive, at this share of the features: {fields}.", fields=fields)
        if fields := marked(-1):
            yield Message("Significantly negative, at this share of the features: {fields}.", fields=fields)
        if nowhere := [term.name for term, signs in terms if not signs.any()]:
            yield Message("Significant nowhere: {fields}.", fields=nowhere)


def analyze_local(fit: Fit, inference: Inference, task: Task) -> LocalAnalysis:
    usual, test = (task.part(0, 0.2), task.part(0.2, 1)) if inference.test_variation else (task, task)
    return LocalAnalysis(
        fit,
        inference,
        describe_windows(fit, usual.part(0, 0.25)),
        significance(fit, usual.part(0.25, 0.6), method=inference.significance, alpha=inference.alpha),
        moran(fit.frame, fit.deviance_residuals, fit.settings.seed, usual.part(0.6, 0.65)),
        bandwidth_interval(fit, usual.part(0.65, 1)),
        variation_p_values(fit, test) if inference.test_variation else None,
    )
