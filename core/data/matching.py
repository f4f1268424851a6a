"""The one rule that matches a model's fields to fields, columns or raster bands.

Names come first. Order settles only what they leave open, and is then checked against the values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from ..support.arrays import Floats
from ..support.messages import Message
from .sample import Sample


@dataclass(frozen=True)
class Offer:
    """Something that a field could be read from."""

    label: Message | str
    names: Sequence[Sequence[str]]
    """In ranks, the surest first: a name of one rank beats any of the next, whichever offer has it."""

    @classmethod
    def named(cls, name: str) -> "Offer":
        return cls(f"“{name}”", [[name]])


@dataclass(frozen=True)
class Matching:
    wanted: Sequence[str]
    offers: Sequence[Offer]
    found: dict[int, int]
    """From positions in `wanted` to positions in `offers`."""
    by_order: tuple[int, ...] = ()

    @classmethod
    def by_name(cls, wanted: Sequence[str], offers: Sequence[Offer]) -> "Matching":
        """A field that several offers claim equally is left open."""
        found: dict[int, int] = {}
        undecided = set(range(len(wanted)))
        for rank in zip_longest(*(offer.names for offer in offers), fillvalue=()):
            for form in (str, _loosely):
                claims = _claims({j: wanted[j] for j in undecided}, rank, form, set(found.values()))
                contested = [offer for each in claims.values() for offer in each]
                found |= {j: each[0] for j, each in claims.items() if len(each) == 1 == contested.count(each[0])}
                undecided -= claims.keys()
        return cls(wanted, offers, found)

    def then_by_order(self, required: int) -> "Matching":
        """The offers that are left go to the fields that are left, if their number fits.

        Only the first `required` fields must have one.
        """
        fields = [j for j in range(len(self.wanted)) if j not in self.found]
        offers = [index for index in range(len(self.offers)) if index not in self.found.values()]
        if not sum(j < required for j in fields) <= len(offers) <= len(fields):
            return self
        paired = dict(zip(fields, offers, strict=False))
        return Matching(self.wanted, self.offers, self.found | paired, tuple(paired))

    def missing(self, required: int | None = None) -> list[str]:
        return [name for j, name in enumerate(self.wanted[:required]) if j not in self.found]

    def notes(self) -> Iterator[Message]:
        for j, index in sorted(self.found.items()):
            values = {"field": self.wanted[j], "source": self.offers[index].label}
            if j in self.by_order:
                yield Message("{field} is read from {source}, by its place in the list.", **values)
            else:
                yield Message("{field} is read from {source}, by name.", **values)

    def misfits(self, sample: Sample, values: Callable[[int], Floats]) -> Iterator[Message]:
        """Where order gave a variable values that are mostly unlike any that the model saw."""
        for j in (j for j in self.by_order if j < len(sample.variables)):
            new, seen = values(j), sample.X[:, j]
            new = new[np.isfinite(new)]
            unlike = ~np.isin(new, seen) if sample.variables[j].levels else (new < seen.min()) | (new > seen.max())
            if 2 * unlike.sum() > len(new):
                yield Message(
                    "By its place in the list, {source} stands for {field}. But {share:.0%} of its values are outside "
                    "the range that the model saw. Put the list in this order: {wanted}. If it is right as it is, "
                    "give each the name of its field.",
                    source=self.offers[self.found[j]].label,
                    field=self.wanted[j],
                    share=unlike.mean(),
                    wanted=list(self.wanted),
                )


def _claims(
    wanted: dict[int, str], rank: Sequence[Sequence[str]], form: Callable[[str], str], taken: set[int]
) -> dict[int, list[int]]:
    """For each field that has any, the free offers with its name."""
    owners: dict[str, list[int]] = {}
    for index, names in enumerate(rank):
        for name in set(map(form, names)) if index not in taken else ():
            owners.setdefault(name, []).append(index)
    return {j: owners[form(name)] for j, name in wanted.items() if form(name) in owners}


def _loosely(name: str) -> str:
    return name.strip().casefold()
