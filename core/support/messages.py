"""Warnings and errors as data, so that the caller decides how to translate and show them."""

from collections.abc import Callable, Iterable, Sequence
from string import Formatter
from typing import Any

import numpy as np

from .arrays import Mask


class _Wording(Formatter):
    def __init__(self, translate: Callable[[str], str]) -> None:
        self.translate = translate

    def format_field(self, value: Any, format_spec: str) -> str:
        many = isinstance(value, list | tuple)
        if "|" in format_spec:
            return format_spec.split("|")[(len(value) if many else value) != 1]
        if many:
            return ", ".join(self.format_field(item, "") for item in value)
        return value.render(self.translate) if isinstance(value, Message) else format(value, format_spec)


class Message:
    """An English template and its values. Values may be messages or lists themselves.

    `{count:feature is|features are}` takes the first form if the number, or the list's length, is one.
    """

    def __init__(self, template: str, **values: object) -> None:
        self.template = template
        self.values = values

    @classmethod
    def of(cls, template: str, values: dict[str, Any]) -> "Message":
        """One that was stored, and so is in the catalog already."""
        return cls(template, **values)

    def render(self, translate: Callable[[str], str] = str) -> str:
        return _Wording(translate).format(translate(self.template), **self.values)

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"Message({self.render()!r})"


def some(items: Sequence[Any], most: int = 10) -> list[Any]:
    """The first few, for a message."""
    return [*items[:most], *["…"] * (len(items) > most)]


Flags = list[tuple[Message, Mask]]
"""Short reasons to distrust a result, each with the rows that it concerns."""


def raised(flags: Iterable[tuple[Message, Mask]]) -> Flags:
    return [(reason, rows) for reason, rows in flags if rows.any()]


def out_of_range(name: str, value: float, low: float, high: float) -> Message:
    return Message(
        "{name} must be from {low:.10g} to {high:.10g}, not {value:.10g}.", name=name, value=value, low=low, high=high
    )


def tally(flags: Iterable[tuple[Message | str, Any]]) -> list[Message]:
    """Each reason with its number of rows, from a mask or a count."""
    return [Message("{reason} ({count:,})", reason=reason, count=int(np.sum(rows))) for reason, rows in flags]


class GwrError(ValueError):
    """Input that cannot be used. Each problem names its cause and a cure."""

    def __init__(self, *problems: Message) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def refuse(problems: Iterable[Message]) -> None:
    """Raise all the problems at once, if there are any, so that one edit can fix them."""
    if found := list(problems):
        raise GwrError(*found)


class Canceled(Exception):
    """The progress callback asked to stop."""
