"""Warnings and errors as data, so that the caller decides how to translate and show them."""

from collections.abc import Callable, Iterable

from .arrays import Mask


class Message:
    """An English template and its values. Values may be messages or lists themselves."""

    def __init__(self, template: str, **values: object) -> None:
        self.template = template
        self.values = values

    def render(self, translate: Callable[[str], str] = str) -> str:
        def shown(value: object) -> object:
            if isinstance(value, Message):
                return value.render(translate)
            if isinstance(value, list | tuple):
                return ", ".join(str(shown(item)) for item in value)
            return value

        return translate(self.template).format(**{k: shown(v) for k, v in self.values.items()})

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"Message({self.render()!r})"


Flags = list[tuple[Message, Mask]]
"""Short reasons to distrust a result, each with the rows that it concerns."""


def raised(flags: Iterable[tuple[Message, Mask]]) -> Flags:
    return [(reason, rows) for reason, rows in flags if rows.any()]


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
