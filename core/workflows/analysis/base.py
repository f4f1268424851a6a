"""What every analysis gives, and the sentences that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...data.study import Study
from ...results.fit import Fit
from ...results.fitted import Fitted
from ...results.significance import METHODS
from ...support.messages import Flags, Message, out_of_range
from ...support.numerals import number
from ..columns import Column
from ..constancy import Constancy

Cell = Message | str
Table = tuple[Sequence[Cell], Sequence[Sequence[Cell]]]
"""A header and rows."""
ALPHAS = (0.001, 0.5)


@dataclass(frozen=True, kw_only=True)
class Inference:
    """The choices that affect what is said of a fit, but not the fit."""

    significance: str = METHODS[0]
    alpha: float = 0.05
    test_variation: bool = False
    standardize: bool = False

    def problems(self) -> Iterator[Message]:
        if self.significance not in METHODS:
            yield Message("{name} must be one of {choices}.", name="significance", choices=METHODS)
        if not ALPHAS[0] <= self.alpha <= ALPHAS[1]:
            yield out_of_range("alpha", self.alpha, *ALPHAS)


@dataclass(frozen=True)
class Analysis(ABC):
    fit: Fitted
    inference: Inference

    @property
    def flags(self) -> Flags:
        return self.fit.flags

    @property
    def warnings(self) -> list[Message]:
        return list(self.fit.warnings)

    @abstractmethod
    def columns(self) -> list[Column]:
        """The fields that it adds to the rows."""

    @abstractmethod
    def findings(self, study: Study) -> Iterator[Message]: ...

    @abstractmethod
    def tables(self) -> dict[str, Table]:
        """The report's main ones, by the names of their files."""


def model_sentence(study: Study) -> Message:
    if not study.sample.variables:
        return Message(
            "{dependent} was smoothed without any explanatory field, with {used:,} of {total:,} features.",
            dependent=study.sample.dependent,
            used=len(study.sample),
            total=study.selection.filled,
        )
    return Message(
        "{dependent} was modeled on {fields}, with {used:,} of {total:,} features.",
        dependent=study.sample.dependent,
        fields=[variable.name for variable in study.sample.variables],
        used=len(study.sample),
        total=study.selection.filled,
    )


def bandwidth_sentence(study: Study, fit: Fitted) -> Message:
    return Message("The bandwidth is {bandwidth} {unit}.", bandwidth=number(fit.bandwidth, 6), unit=study.unit)


def time_sentences(study: Study, fit: Fitted) -> Iterator[Message]:
    if (scale := fit.settings.time_scale) is None:
        return
    if isinstance(fit, Fit) and len(set(scales := fit.settings.time_scales)) > 1:
        names = [term_names(fit)[j] for j in fit.frame.terms.local]
        yield Message(
            "Each term has its own time scale, in {unit} per {period}: {scales}. The larger it is, the faster the term "
            "changes in time for its change in space.",
            unit=study.distance_unit,
            period=Message("day") if study.schema.dated else Message("unit of {field}", field=study.schema.time),
            scales=[
                Message("{first} {second}", first=a, second=number(b or 0)) for a, b in zip(names, scales, strict=True)
            ],
        )
        return
    yield time_scale_sentence(study, next(iter(fit.settings.time_scales), scale) or 0.0)


def time_scale_sentence(study: Study, scale: float) -> Message:
    values = {
        "unit": study.distance_unit,
        "field": study.schema.time,
        "one": number(scale),
        "year": number(365.25 * scale),
    }
    if study.schema.dated:
        return Message("One day apart counts as {one} {unit} apart, and one year as {year} {unit}.", **values)
    return Message("One unit of {field} apart counts as {one} {unit} apart.", **values)


def term_names(fit: Fit) -> list[Cell]:
    terms = fit.frame.terms
    logged = [terms.variables[term.column or 0].is_logged for term in terms.items[1:]]
    return [Message("Intercept"), *("ln " * log + name for log, name in zip(logged, fit.names[1:], strict=True))]


def curve_sentences(found: Constancy) -> Iterator[Message]:
    if found.curved:
        yield Message(
            "The effect of {fields} is curved, not a straight line. List {fields:it|them} under Curved fields "
            "(CURVED_FIELDS) to fit one curve for the whole area.",
            fields=found.curved,
        )
