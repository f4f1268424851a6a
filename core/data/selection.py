"""Which of the caller's rows a model uses, and why it leaves out each of the others."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..support.arrays import Floats, Indices, Mask
from ..support.messages import Flags, GwrError, Message, raised, tally

NO_LOCATION, BLANK = Message("no location"), Message("blank row")


@dataclass(frozen=True)
class Selection:
    source: str
    """What messages call the rows."""
    used: Indices
    excluded: Flags
    """Over all the rows, without the blank ones."""
    blank: Mask
    """Rows with nothing in them, which spreadsheets leave below their data."""

    def __len__(self) -> int:
        return len(self.blank)

    @property
    def filled(self) -> int:
        return int((~self.blank).sum())

    def warnings(self) -> Iterator[Message]:
        if self.excluded:
            yield Message(
                "{count:,} of the {total:,} features of {layer} cannot be used: {reasons}.",
                count=self.filled - len(self.used),
                total=self.filled,
                layer=self.source,
                reasons=tally(self.excluded),
            )

    def spread(self, values: np.ndarray, fill: float = np.nan) -> np.ndarray:
        """From the used rows to all of them."""
        if len(self.used) == len(self):
            return values
        spread = np.full((len(self), *values.shape[1:]), fill, np.result_type(values, fill))
        spread[self.used] = values
        return spread

    def with_flags(self, flags: Flags) -> Flags:
        """Every reason, over all the rows."""
        return raised([*self.excluded, (BLANK, self.blank), *((why, self.spread(rows, False)) for why, rows in flags)])


@dataclass
class Sieve:
    """Values pass through it on their way into a model, and it notes the rows that lack one."""

    excluded: Flags = field(default_factory=list)

    def located(self, coords: Floats) -> Floats:
        self.excluded.append((NO_LOCATION, ~np.isfinite(coords).all(1)))
        return coords

    def present(self, name: str, values: Floats) -> Floats:
        self.excluded.append((Message("{field} is missing", field=name), ~np.isfinite(values)))
        return values

    def positive(self, name: str, values: Floats) -> Floats:
        self.excluded.append((Message("{field} is not above zero", field=name), values <= 0))
        return values

    def select(self, source: str, blank: Mask) -> Selection:
        excluded = raised({str(reason): (reason, rows & ~blank) for reason, rows in self.excluded}.values())
        used = np.flatnonzero(~np.any([blank, *(rows for _, rows in excluded)], axis=0))
        if not len(used):
            raise GwrError(
                Message("No feature of {layer} can be used: {reasons}.", layer=source, reasons=tally(excluded))
            )
        return Selection(source, used, excluded, blank)
