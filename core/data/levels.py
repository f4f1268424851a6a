"""Labels as the levels of a category, or as the two outcomes of a binary model."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..families.binomial import needs_two_outcomes
from ..support.arrays import Floats
from ..support.messages import GwrError, Message, some
from .sample import Sample

NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null"}
MAX_LEVELS = 100


def label(value: object) -> str:
    """A value as the text by which ids and categories compare, so that 7, 7.0 and "7" are one."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int | float):
        return str(int(value)) if isinstance(value, int) or value.is_integer() else repr(value)
    text = "" if value is None else str(value).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def levels_of(labels: Iterable[str]) -> tuple[str, ...]:
    """Without the words for a missing value, unless one is a code like all the others, as Namibia's NA is."""
    distinct = set(labels)
    levels = {text for text in distinct if text.lower() not in NO_LABEL}
    shapes = {_shape(text) for text in levels}
    codes = {text for text in distinct if text.isalpha() and len(text) <= 3 and shapes == {_shape(text)}}
    return tuple(sorted(levels | codes))


def _shape(text: str) -> tuple[str, ...]:
    return tuple("A" if letter.isupper() else "a" if letter.islower() else letter for letter in text)


def checked_levels(field: str, labels: Iterable[str], reference: str | None = None) -> tuple[str, ...]:
    levels = levels_of(labels)
    if len(levels) > MAX_LEVELS:
        raise GwrError(
            Message(
                "{field} has {count:,} different values, and a category may have {limit}. If it is an ID, leave it "
                "out; otherwise group its values.",
                field=field,
                count=len(levels),
                limit=MAX_LEVELS,
            )
        )
    if reference and reference not in levels:
        raise GwrError(_no_level(field, reference, levels))
    return levels


def codes_of(labels: Iterable[str], levels: Sequence[str]) -> Floats:
    """Positions among the levels, NaN for a missing value, and -1 for any other label."""
    known = {level: float(position) for position, level in enumerate(levels)}
    return np.array([known.get(text, np.nan if text.lower() in NO_LABEL else -1.0) for text in labels])


def binary_outcome(field: str, labels: Sequence[str], event: str | None) -> tuple[Floats, str]:
    """1 where the label is the event's and 0 at any other; and that label. Letter case does not count.

    By default the event is the later of two in the alphabet, as in R.
    """
    spellings = {text.casefold(): text for text in reversed(levels_of(labels))}
    if event is None and len(spellings) != 2:
        raise GwrError(needs_two_outcomes(field, sorted(spellings.values())))
    chosen = max(spellings) if event is None else event.casefold()
    if chosen not in spellings:
        raise GwrError(_no_level(field, event, sorted(spellings.values())))
    outcomes = {text: float(text == chosen) for text in spellings}
    return np.array([outcomes.get(text.casefold(), np.nan) for text in labels]), spellings[chosen]


def class_outcomes(field: str, labels: Sequence[str], classes: tuple[str, ...] = ()) -> tuple[Floats, tuple[str, ...]]:
    """Indices into the classes, by default those that occur; NaN for any other label. Letter case does not count."""
    spellings = {text.casefold(): text for text in reversed(classes or checked_levels(field, labels))}
    classes = classes or tuple(sorted(spellings.values(), key=lambda text: (len(text) * text.isdigit(), text)))
    codes = {text.casefold(): float(code) for code, text in enumerate(classes)}
    return np.array([codes.get(text.casefold(), np.nan) for text in labels]), classes


def outcomes_like(sample: Sample, labels: Sequence[str]) -> Floats:
    """New labels, coded as a model of labels has its own."""
    if sample.classes:
        return class_outcomes(sample.dependent, labels, sample.classes)[0]
    known = dict.fromkeys(map(str.casefold, sample.non_events), 0.0) | {str(sample.event).casefold(): 1.0}
    return np.array([known.get(text.casefold(), np.nan) for text in labels])


def non_events(labels: Iterable[str], event: str) -> tuple[str, ...]:
    return tuple(text for text in levels_of(labels) if text.casefold() != event.casefold())


def has_many_classes(labels: Iterable[str]) -> bool:
    return len({text.casefold() for text in levels_of(labels)}) > 2


def _no_level(field: str, level: str | None, levels: Sequence[str]) -> Message:
    return Message(
        "{field} has no level “{level}”. Its levels are: {levels}.",
        field=field,
        level=level,
        levels=some(levels, MAX_LEVELS),
    )
