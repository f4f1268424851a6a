"""The choices that define a fit."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ..families import FAMILIES
from ..spatial.kernels import KERNELS
from ..support.messages import Message

CHOICES: dict[str, Collection[str]] = {
    "family": FAMILIES,
    "kernel": KERNELS,
    "search": ("automatic", "golden", "intervals"),
    "criterion": ("aicc", "cv", "aic", "bic"),
    "dispersion": ("automatic", "poisson", "negative-binomial"),
    "shrinkage": ("automatic", "never", "always"),
    "errors": ("robust", "classic"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A bandwidth is a number of neighbors if `adaptive`, and a distance otherwise."""

    family: str = "gaussian"
    dispersion: str = "automatic"
    kernel: str = "bisquare"
    adaptive: bool = True
    neighbor_limit: int | None = None
    bandwidth: float | None = None
    """None means search."""
    bandwidths: tuple[float | None, ...] = ()
    """For a multiscale model, one per local term, intercept first; None means search."""
    search: str = "automatic"
    criterion: str = "aicc"
    min_bandwidth: float | None = None
    max_bandwidth: float | None = None
    step: float | None = None
    time_scale: float | None = None
    """Distance per unit of time. None means search, if the rows have times."""
    time_scales: tuple[float | None, ...] = ()
    """For a multiscale model, like `bandwidths`; a single one is for every term. Without any, all have `time_scale`."""
    resist_outliers: bool = False
    shrinkage: str = "automatic"
    ridge: float | None = None
    """Its strength, in rows' worth of information about each standardized slope. None leaves it to `shrinkage`."""
    errors: str = "robust"
    seed: int = 0

    def problems(self, rows: int) -> Iterator[Message]:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                yield Message("{name} must be one of {choices}.", name=name, choices=list(choices))
        sizes = [self.bandwidth, *self.bandwidths, self.min_bandwidth, self.max_bandwidth]
        for value in dict.fromkeys([*sizes, self.step]):
            if value is not None and not 1e-100 < value < 1e100:
                yield Message(
                    "A bandwidth, its limits and its step must be positive, not {value:g}. "
                    "Leave a value empty to have it chosen for you.",
                    value=value,
                )
        for value in dict.fromkeys([self.bandwidth, *self.bandwidths, self.min_bandwidth]):
            if self.adaptive and value is not None and value > 0 and not 2 <= value < rows + 1:
                yield Message(
                    "{value:g} neighbors is not possible with {rows} usable features. Give a number "
                    "from 2 to {rows}, or choose a distance band if you meant a distance.",
                    value=value,
                    rows=rows,
                )
        if (self.min_bandwidth or 0) > (self.max_bandwidth or math.inf):
            yield Message("The minimum bandwidth is above the maximum. Swap them, or leave one empty.")
        if self.adaptive and self.max_bandwidth is not None and 0 < self.max_bandwidth < 2:
            yield Message("The maximum bandwidth must be at least 2 neighbors.")
        if self.neighbor_limit is not None and self.neighbor_limit < 2:
            yield Message("The neighbor limit must be at least 2. Leave it empty for no limit.")
        if any(scale is not None and not 0 <= scale < 1e100 for scale in (self.time_scale, *self.time_scales)):
            yield Message("The time scale must be zero or more. Leave it empty to have it searched.")
