"""Several models of the same rows, in one table."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.layout import own_order
from ..data.response import weighted
from ..data.sample import Sample
from ..results.fit import Fit
from ..results.fitted import Fitted
from ..results.moran import Moran, moran, residual_moran
from ..results.significance import significance
from ..support.arrays import Floats
from ..support.messages import GwrError, Message
from ..support.numerals import aligned, number, p_value, percent
from ..support.task import Task
from .analysis.bandwidths import bandwidth_text
from .analysis.base import Cell, Inference, Table, term_names

KINDS = {
    "global": Message("Global"),
    "gwr": Message("GWR"),
    "mgwr": Message("Multiscale"),
    "learn": Message("Learner"),
}
NONE = "–"


@dataclass(frozen=True)
class Entry:
    name: str
    fit: Fitted
    moran: Moran
    marked: Floats
    """For each term, the share of the rows at which it is significant."""

    @classmethod
    def of(cls, name: str, fit: Fitted, inference: Inference, task: Task) -> "Entry":
        if isinstance(fit, Fit):
            signs = significance(fit, task, method=inference.significance, alpha=inference.alpha).signs
            return cls(name, fit, residual_moran(fit, task), (signs != 0).mean(0))
        errors = fit.frame.restore(fit.frame.sample.outcomes) - fit.left_out
        found = Moran.unknown(len(errors)) if fit.family.classes else moran(fit.frame, errors, fit.settings.seed, task)
        return cls(name, fit, found, np.zeros(0))

    @cached_property
    def error(self) -> float:
        """The leave-one-out RMSE, in the dependent field's own unit. Rows count equally in every model."""
        sample, predicted = self.fit.frame.sample, self.fit.left_out[self.fit.frame.order]
        errors = weighted(sample.outcomes - predicted, sample.trials).reshape(len(sample), -1)
        return float(np.sqrt((errors**2).sum(1).mean() / (2 if sample.classes else 1)))

    @property
    def likelihood(self) -> tuple[object, ...] | None:
        """What must be the same for AICc to compare. A learner has none, and a resistant fit one of its own."""
        sample, settings = self.fit.frame.sample, self.fit.settings
        if not isinstance(self.fit, Fit) or settings.resist_outliers:
            return None
        weights = None if sample.case_weights is None else np.sort(sample.case_weights).round(9).tobytes()
        return settings.family, sample.log_y, sample.trials is None, weights, self.fit.frame.level_count


@dataclass(frozen=True)
class ModelComparison:
    entries: list[Entry]

    @cached_property
    def aiccs(self) -> list[float]:
        """For the largest group that compares, on the scale of its first; NaN for the others."""
        kinds = [entry.likelihood for entry in self.entries]
        usual = max(kinds, key=lambda kind: kinds.count(kind) * (kind is not None))
        group = {index: fit for index, fit in self._fits.items() if usual and kinds[index] == usual}
        shifts = [fit.family.saturated(fit.frame.response) for fit in group.values()]
        found = {index: fit.aicc + shift - shifts[0] for (index, fit), shift in zip(group.items(), shifts, strict=True)}
        return [found.get(index, math.nan) if len(found) > 1 else math.nan for index in range(len(kinds))]

    def findings(self) -> Iterator[Message]:
        entries, sample = self.entries, self.entries[0].fit.frame.sample
        yield Message(
            "{count} models of {dependent} on the same {rows:,} features are compared.",
            count=len(entries),
            dependent=sample.dependent,
            rows=len(sample),
        )
        scored = [(aicc, each.name) for aicc, each in zip(self.aiccs, entries, strict=True) if not math.isnan(aicc)]
        if scored:
            (lowest, name), (second, _) = sorted(scored)[:2]
            yield Message("{name} has the lowest AICc, by {gap:.1f}.", name=name, gap=second - lowest)
        if apart := [each.name for aicc, each in zip(self.aiccs, entries, strict=True) if math.isnan(aicc)]:
            yield Message(
                "AICc is left out for {names}. It compares only regressions with the same model type, logarithm, "
                "weights and panel, and none that resists outliers.",
                names=apart,
            )
        ranked = sorted(entries, key=lambda each: each.error)
        listed = [Message("{name} ({value})", name=each.name, value=number(each.error)) for each in ranked]
        yield Message("From the lowest held-out error (RMSE) to the highest: {listed}.", listed=listed)

    def table(self) -> Table:
        rows = [*self._terms(), *self._bandwidths(), *self._figures()]
        return [Message("Model"), *(each.name for each in self.entries)], [
            row for row in rows if set(row[1:]) != {NONE}
        ]

    @property
    def note(self) -> Message:
        return Message(
            "A global coefficient has its standard error in parentheses, and * if it is significant. A local one is "
            "its median, with its quartiles in parentheses and then the share of features at which it is significant. "
            "A learner's error is from the groups that it held out."
        )

    @cached_property
    def _fits(self) -> dict[int, Fit]:
        """The regressions, by their places."""
        return {index: each.fit for index, each in enumerate(self.entries) if isinstance(each.fit, Fit)}

    @cached_property
    def _positions(self) -> dict[tuple[str, bool], tuple[Cell, dict[int, int]]]:
        """Each term's label, and its place in each model that has it. A logarithm or contrast is a term of its own."""
        found: dict[tuple[str, bool], tuple[Cell, dict[int, int]]] = {}
        for index, fit in self._fits.items():
            for j, label in enumerate(term_names(fit)):
                if (term := fit.frame.terms.items[j]).level is not None and term.column is not None:
                    reference = fit.frame.terms.variables[term.column].levels[fit.frame.terms.references[term.column]]
                    label = Message("{unit}, against {level}", unit=label, level=reference)
                found.setdefault((str(label), j > 0), (label, {}))[1][index] = j
        return found

    def _terms(self) -> Iterator[list[Cell]]:
        for label, positions in self._positions.values():
            figures = {index: _figures_of(self._fits[index], j) for index, j in positions.items()}
            texts, cells = iter(aligned(np.concatenate(list(figures.values())))), [label, *[NONE] * len(self.entries)]
            for index, values in figures.items():
                shown, marked = [next(texts) for _ in values], self.entries[index].marked[positions[index]]
                cells[index + 1] = (
                    f"{shown[0]}{'*' * bool(marked)} ({shown[1]})"
                    if len(shown) == 2
                    else f"{shown[1]} ({shown[0]}, {shown[2]}) {percent(marked)}"
                )
            yield cells

    def _bandwidths(self) -> Iterator[list[Cell]]:
        fits = [each.fit for each in self.entries]
        if not any(fit.is_multiscale for fit in self._fits.values()):
            yield [Message("Bandwidth"), *(_with_unit(fit, fit.bandwidth) for fit in fits)]
            return
        for label, positions in self._positions.values():
            own = {index: self._fits[index].bandwidths[j] for index, j in positions.items()}
            if any(map(math.isfinite, own.values())):
                cells = [_with_unit(fit, own[index]) if index in own else NONE for index, fit in enumerate(fits)]
                yield [Message("Bandwidth of {term}", term=label), *cells]

    def _figures(self) -> Iterator[list[Cell]]:
        entries, aiccs = self.entries, np.array(self.aiccs)
        fits = [self._fits.get(index) for index in range(len(entries))]

        def row(label: Cell, values: list[float] | Floats, form: str) -> list[Cell]:
            return [label, *(format(value, form) if math.isfinite(value) else NONE for value in values)]

        def summary(name: str) -> list[float]:
            return [getattr(fit.summary, name) if fit else math.nan for fit in fits]

        yield [Message("Kind"), *(KINDS[each.fit.kind] for each in entries)]
        yield [Message("Model type"), *(_type_of(each.fit) for each in entries)]
        yield row(Message("Features"), [len(each.fit.frame) for each in entries], ",")
        yield row(Message("Effective parameters"), summary("trace"), ".1f")
        is_plain = all(each.fit.family.identity_link for each in entries)
        yield row("R²" if is_plain else Message("Deviance explained"), summary("explained"), ".3f")
        yield row("AICc", aiccs, ",.1f")
        yield row(Message("AICc above the lowest"), aiccs - np.fmin.reduce(aiccs), ",.1f")
        yield [Message("Leave-one-out RMSE"), *aligned([each.error for each in entries], 4)]
        yield row(Message("Moran's I of the residuals"), [each.moran.value for each in entries], ".3f")
        yield [Message("p-value of Moran's I"), *(p_value(each.moran.p) for each in entries)]


def check_rows(samples: dict[str, Sample]) -> None:
    """Before any is fitted. They are the same if their outcomes agree, in the order of their ids or of their places."""
    if len(samples) < 2:
        raise GwrError(Message("Give at least two models to compare."))
    (first, one), *others = samples.items()
    for name, other in others:
        if len(one) != len(other):
            reason = Message("they have {first:,} and {second:,} features", first=len(one), second=len(other))
        elif not _same_rows(one, other):
            reason = Message("their features, or their values of {field}, differ", field=one.dependent)
        else:
            continue
        raise GwrError(
            Message(
                "{first} and {second} cannot be compared: {reason}. Fit them to the same dependent field and features. "
                "If a field of one has missing values, filter those features out of the layer first.",
                first=first,
                second=name,
                reason=reason,
            )
        )


def _same_rows(one: Sample, other: Sample) -> bool:
    def agree(first: Floats, second: Floats) -> bool:
        return np.array_equal(one.y[first], other.y[second])

    first, second = (own_order(each.coords, [each.y]) for each in (one, other))
    if np.array_equal(one.coords[first], other.coords[second]) and agree(first, second):
        return True
    first, second = (np.argsort(np.asarray(each.ids)) for each in (one, other))
    return agree(first, second)


def _figures_of(fit: Fit, term: int) -> Floats:
    """A global term's coefficient and standard error, or a local one's quartiles."""
    values = fit.coefficients[:, term]
    if math.isinf(fit.bandwidths[term]) and fit.is_tested(term):
        return np.array([values[0], fit.standard_errors[0, term]])
    known = values[np.isfinite(values)]
    return np.percentile(known, [25, 50, 75]) if len(known) else np.full(3, np.nan)


def _with_unit(fit: Fitted, bandwidth: float) -> Cell:
    return bandwidth_text(fit, bandwidth, Message("neighbors") if fit.settings.adaptive else Message("as a distance"))


def _type_of(fit: Fitted) -> Message:
    if not isinstance(fit, Fit):
        return Message("Classes") if fit.family.classes else fit.family.label
    return (
        Message("{family}, of the logarithm", family=fit.family.title) if fit.frame.sample.log_y else fit.family.title
    )
