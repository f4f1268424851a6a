"""The analysis of a GWR or a multiscale GWR."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...bandwidth.interval import Interval
from ...data.study import Study
from ...results.advice import verdict
from ...results.diagnostics import WindowDiagnostics, describe_windows
from ...results.fit import Fit
from ...results.mapwide import MapWide
from ...results.moran import Moran, residual_moran
from ...results.significance import Significance, significance
from ...results.suggestions import suggestions
from ...support.arrays import Floats, Mask
from ...support.messages import Flags, Message
from ...support.numerals import number, p_value, percent
from ...support.task import Task
from ..columns import Column, coefficient_columns, fitted_columns, moran_columns, smoothed_columns, term_columns
from ..constancy import Constancy, examine
from ..variation import bandwidth_intervals, variation_p_values
from .bandwidths import interval_text, spans_data
from .base import (
    Analysis,
    Cell,
    Inference,
    Table,
    bandwidth_sentence,
    curve_sentences,
    model_sentence,
    term_names,
    time_sentences,
)
from .coefficients import global_table, local_table
from .meaning import meaning_sentences

FLAT, FLAT_IF_WIDE = 1.0, 2.0
"""In standard errors: the range of a coefficient that does not vary, and of one whose bandwidth spans the data."""
NOTABLE_MORAN = 0.05
"""In a large sample, even a clustering too faint to matter is significant."""


@dataclass(frozen=True)
class LocalAnalysis(Analysis):
    fit: Fit
    windows: WindowDiagnostics
    significance: Significance
    moran: Moran
    intervals: dict[int, Interval]
    """For each term whose bandwidth was searched, its 95% interval."""
    constancy: Constancy
    shuffled: Floats | None
    """For each local term, the p-value of the usual test of variation."""
    smoothed: list[Column]

    @property
    def interval(self) -> Interval | None:
        """Of a GWR's one bandwidth."""
        return None if self.fit.is_multiscale else self.intervals.get(0)

    @property
    def p_values(self) -> Floats:
        return self.significance.p_values

    @property
    def flags(self) -> Flags:
        return [*self.fit.flags, *self.windows.flags]

    @property
    def warnings(self) -> list[Message]:
        found = [*self.fit.warnings, *self.windows.warnings]
        clustered = self.moran.clustered(self.significance.alpha) and self.moran.value > NOTABLE_MORAN
        if clustered and self.fit.settings.errors == "classic":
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
        return [
            *self.smoothed,
            *coefficient_columns(fit, self.significance, standardize=self.inference.standardize),
            *fitted_columns(fit),
            Column("LOCAL_R2" if fit.family.identity_link else "LOCAL_DEV", windows.explained),
            Column("COND", windows.condition),
            *term_columns("VIF", fit.names, fit.frame.terms.local[1:].tolist(), windows.vif),
            Column("NEIGHBORS", windows.neighbors),
            *moran_columns(self.moran, self.significance.alpha),
        ]

    def findings(self, study: Study) -> Iterator[Message]:
        yield model_sentence(study)
        yield from self._variation()
        yield from curve_sentences(self.constancy)
        yield verdict(self.fit)
        yield self._against_global()
        yield self._bandwidths(study)
        yield from self._scale_sentences()
        yield from time_sentences(study, self.fit)
        yield from self._effects()
        if self.shuffled is not None:
            tested = zip([term_names(self.fit)[j] for j in self.fit.frame.terms.local], self.shuffled, strict=True)
            listed = [Message("{name} ({value})", name=name, value=p_value(p)) for name, p in tested]
            yield Message("By shuffling, the p-values of variation are: {fields}.", fields=listed)
        yield from meaning_sentences(study, self.fit)
        yield from self.fit.notes
        yield from suggestions(self.fit)

    def tables(self) -> dict[str, Table]:
        fit, found, standardize = self.fit, self.significance, self.inference.standardize
        tables = {"coefficients": local_table(fit, found)}
        if standardize and len(fit.frame.terms.local) > 1:
            tables["standardized"] = local_table(fit, found, standardized=True)
        if len(wide := fit.frame.terms.globals):
            tables["global_terms"] = global_table(fit, found, wide.tolist(), standardized=standardize)
        return tables

    def is_flat(self, term: int) -> bool:
        """Whether a coefficient is as good as global, so that a map of it would show only noise."""
        allowed = FLAT_IF_WIDE if spans_data(self.fit, self.fit.bandwidths[term]) else FLAT
        return self.spread(term, np.ones(len(self.fit.frame), bool)) < allowed

    def spread(self, term: int, rows: Mask) -> float:
        """The range of the middle 96% of a coefficient at these rows, in its typical standard errors there."""
        values, errors = self.fit.coefficients[rows, term], self.fit.standard_errors[rows, term]
        if not (known := np.isfinite(errors)).any():
            return np.nan
        return float(np.ptp(np.percentile(values[known], [2, 98])) / np.median(errors[known]))

    def _bandwidths(self, study: Study) -> Message:
        fit, names = self.fit, term_names(self.fit)
        if fit.is_multiscale:
            listed = [
                Message("{first} {second}", first=names[j], second=self._own_bandwidth(j))
                for j in fit.frame.terms.local
                if fit.is_tested(j) or len(fit.frame.terms.local) == 1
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

    def _own_bandwidth(self, term: int) -> Cell:
        text = number(self.fit.bandwidths[term])
        if term not in self.intervals:
            return text
        return Message("{name} ({value})", name=text, value=interval_text(self.intervals[term]))

    def _scale_sentences(self) -> Iterator[Message]:
        fit = self.fit
        if fit.is_multiscale and self.intervals:
            yield Message("In parentheses are the bandwidths' 95% intervals.")
        wide = [fit.names[j] for j in fit.frame.terms.local[1:] if spans_data(fit, fit.bandwidths[j])]
        if fit.is_multiscale and wide:
            yield Message(
                "The bandwidth of {fields} spans the data, so {fields:it is|they are} as good as global.", fields=wide
            )

    def _variation(self) -> Iterator[Message]:
        terms, varying = self.fit.frame.terms, self.constancy.varying
        tested = dict.fromkeys(terms.variables[terms.items[j].column or 0].name for j in terms.local[1:])
        if varying:
            yield Message("The effect of {fields} varies from place to place.", fields=varying)
        if steady := [name for name in tested if name not in varying]:
            yield Message(
                "The effect of {fields} is not shown to vary, so the pattern on {fields:its map|their maps} may be "
                "chance or a curve.",
                fields=steady,
            )

    def _against_global(self) -> Message:
        local, overall = self.fit.summary, self.fit.global_summary
        shares = {"local": local.explained, "overall": overall.explained}
        if self.fit.family.identity_link:
            fitted = Message(
                "The local model explains {local:.0%} of the variation, and the global model {overall:.0%}.", **shares
            )
        else:
            fitted = Message(
                "The local model explains {local:.0%} of the deviance, and the global model {overall:.0%}.", **shares
            )
        held_out = Message(
            "With each feature left out of its own fit, that is {local:.0%} against {overall:.0%}.",
            local=local.predicted,
            overall=overall.predicted,
        )
        return Message("{first} {second}", first=fitted, second=held_out)

    def _effects(self) -> Iterator[Message]:
        """Terms are grouped by what can be said of them, to keep to a few sentences."""
        every, signs_of = self.fit.frame.terms, self.significance.signs.T
        terms = [(term, signs_of[j]) for j, term in enumerate(every.items) if j and not every.is_curved(j)]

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
    chance = MapWide.of(fit, inference.alpha, usual.part(0, 0.3).doing(Message("Simulating maps of pure noise")))
    return LocalAnalysis(
        fit,
        inference,
        describe_windows(fit, usual.part(0.3, 0.5)),
        significance(fit, usual, method=inference.significance, alpha=inference.alpha, chance=chance),
        residual_moran(fit, usual.part(0.5, 0.55)),
        bandwidth_intervals(fit, usual.part(0.55, 0.85)),
        examine(fit, chance, inference.alpha, usual.part(0.85, 1).doing(Message("Testing which slopes vary"))),
        variation_p_values(fit, test.doing(Message("Shuffling the locations"))) if inference.test_variation else None,
        smoothed_columns(fit, inference.alpha, task.part(1, 1)),
    )
