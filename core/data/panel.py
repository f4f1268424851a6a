"""A panel: every site has its own level, so slopes rest only on what changes within a site."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import TINY, Floats, Indices
from ..support.linalg import Factor, dot, product

DOUBT = 5.0
"""Over the root of the comparisons behind it: what chance can add to a design effect, at three standard errors."""


@dataclass(frozen=True)
class Panel:
    sites: Indices
    """Each row's."""
    weight: Floats
    """Each row's."""
    totals: Floats
    """The weight of each site; 0 for one that has no rows here."""
    means: Floats
    """At each site, of every scaled term and last of y: (terms + 1, sites)."""

    @classmethod
    def of(cls, sites: Indices, count: int, weight: Floats | None, values: Floats) -> "Panel":
        weight = np.ones(len(sites)) if weight is None else weight
        totals = np.bincount(sites, weight, count)
        return cls(sites, weight, totals, _sums(sites, values * weight, count) / (totals + TINY))

    def __len__(self) -> int:
        return int(np.count_nonzero(self.totals))

    @property
    def level_variances(self) -> Floats:
        """For each row, of its site's mean under unit noise."""
        return 1 / self.totals[self.sites]

    def sums(self, values: Floats) -> Floats:
        """For each row, over its site. Rows are on the last axis."""
        return _sums(self.sites, np.atleast_2d(values), 0)[:, self.sites].reshape(values.shape)

    def within(self, values: Floats) -> Floats:
        return values - self.sums(values * self.weight) * self.level_variances

    def design_effect(self, design: Floats, y: Floats, local: int) -> float:
        """How much more the sites' own slopes differ than independent noise would make them; 1 if that is in doubt.

        Trends within sites do that. Each site is set against the next one on the map, so that smooth variation does
        not count. `design` and `y` are departures from the sites' means, and the last `local` terms are the local ones.
        """
        root = np.sqrt(self.weight)
        x = Factor.of(product(design * self.weight, design.T), 0.0).forward(design * root)
        left = y * root - dot(dot(x.T, (y * root)[:, None]), x)
        order = self.sites[np.sort(np.unique(self.sites, return_index=True)[1])]
        scores, known = (
            _sums(self.sites, x[len(x) - local :] * each, 0)[:, order] for each in (left, x[len(x) - local :])
        )
        both = known[:, 1:] + known[:, :-1] + TINY
        gaps = (scores[:, 1:] * known[:, :-1] - scores[:, :-1] * known[:, 1:]) / both
        noise = (left**2).sum() / max(len(y) - len(self) - len(x), 1)
        ratio = (gaps**2).sum() / (noise * (known[:, 1:] * known[:, :-1] / both).sum() + TINY)
        return float(ratio) if ratio > 1 + DOUBT / np.sqrt(gaps.size + 1) else 1.0


def _sums(sites: Indices, values: Floats, count: int) -> Floats:
    return np.array([np.bincount(sites, each, count) for each in values]).reshape(
        len(values), max(count, sites.max() + 1)
    )
