"""The last few fits, for the map tool to explain without fitting them again."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..core.results.fit import Fit
    from .inputs.locations import Locator

KEPT_FITS = 2


@dataclass(frozen=True)
class Explainable:
    fit: "Fit"
    locator: "Locator"
    is_stand_in: bool = False
    """For a learner."""


class Recent(dict[str, Explainable]):
    """By the hash in a result's audit record. Nothing is kept unless the map tool is there to want it."""

    is_wanted = False

    def keep(self, config_hash: str, found: Explainable) -> None:
        if not self.is_wanted:
            return
        none: Any = None  # a multiscale model's surfaces can take a gigabyte, and its own rows do not need them
        self.pop(config_hash, None)
        self[config_hash] = replace(found, fit=replace(found.fit, surfaces=none))
        for old in list(self)[:-KEPT_FITS]:
            self.pop(old, None)


RECENT = Recent()
