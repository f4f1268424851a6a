"""Where a criterion's curve could still dip, between the bandwidths that were tried."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats

WIDE_GAP, NARROW_GAP = 0.3, 0.002
"""In log bandwidth: the curve's bend cannot be judged across the first, and the second is never split."""
BEND_MARGIN = 1.5
PIECES = 12
"""Of each gap."""


@dataclass(frozen=True)
class Curve:
    """An entry for each trial, by ascending bandwidth. The values are finite."""

    bandwidths: Floats
    values: Floats
    errors: Floats
    """How much too high each may be. Zero unless the trial is rough."""
    traces: Floats
    jagged: float
    """How far it may wander between two trials, per root of trace times log distance."""
    is_cheap: bool
    """Whether trials cost so little that it may go by how jagged it is seen to be."""
    whole: bool
    """Whether only whole numbers are bandwidths."""

    @property
    def at(self) -> Floats:
        return np.log(self.bandwidths)

    def doubts(self, tolerance: float, tries: int, spread: float) -> list[float]:
        """At most so many bandwidths where it could be below its best by more than the tolerance.

        The most promising come first. They stand apart by about `spread` of the whole stretch that is in doubt.
        """
        best, gaps = int(self.values.argmin()), np.diff(self.at)
        t, wide = np.linspace(0, 1, PIECES + 1)[:, None], gaps > WIDE_GAP
        bends = self._bends()
        bends = np.maximum(np.maximum(bends[:-1], bends[1:]), 2 * self.traces[1:] * wide)
        sag = bends * gaps**2 / 2 * t * (1 - t)
        jagged = max(self.jagged, self._jaggedness_seen() * self.is_cheap)
        wander = 2 * jagged * np.sqrt(self.traces[1:] * gaps * t * (1 - t))
        expected, error = _between(self.values, t) - sag, _between(self.errors, t)
        lowest = expected - (BEND_MARGIN - 1) * sag - wander - error
        doubtful = (lowest < self.values[best] - tolerance) & (gaps > NARROW_GAP)
        # However flat the curve, the best is not left with nothing near it.
        beside = [i for i in (best - 1, best) if 0 <= i < len(gaps) and wide[i]]
        doubtful[PIECES // 2, beside] = True
        # Away from the best, one bold try settles more of a wide gap than several timid ones.
        bold = wide & ~np.isin(np.arange(len(gaps)), beside)
        points = np.exp(_between(self.at, np.where(bold, t.clip(1 / 3, 2 / 3), t)))
        points[0], points[-1] = self.bandwidths[:-1], self.bandwidths[1:]
        points = points.round() if self.whole else points
        doubtful &= ~np.isin(points, self.bandwidths[self.errors == 0])
        # Trials closer than this would settle nothing more.
        enough = min((tolerance / jagged) ** 2 / self.traces[best], (tolerance / self.traces[best]) ** 0.5)
        apart = max(spread * (doubtful * gaps).sum() / PIECES, min(enough, WIDE_GAP / 2))
        left = points[doubtful][np.argsort((expected - wander)[doubtful], kind="stable")]
        chosen: list[float] = []
        while len(left) and len(chosen) < tries:
            chosen.append(float(left[0]))
            left = left[np.abs(np.log(left / left[0])) > apart]
        return chosen

    @property
    def _turns(self) -> Floats:
        """The change of slope at each trial but the first and last."""
        return np.diff(np.diff(self.values) / np.diff(self.at))

    def _jaggedness_seen(self) -> float:
        """Outliers make the curve jump. It shows where a close trial stands above the line between its neighbors."""
        before, after = np.diff(self.at)[:-1], np.diff(self.at)[1:]
        close = (self.errors[:-2] + self.errors[1:-1] + self.errors[2:] == 0) & (before + after < WIDE_GAP)
        bumps = -self._turns * np.sqrt(before * after / (before + after) / self.traces[1:-1])
        return float(bumps[close].max(initial=0.0))

    def _bends(self) -> Floats:
        """The second derivative at each trial; none at the ends."""
        return np.pad(np.maximum(2 * self._turns / (self.at[2:] - self.at[:-2]), 0.0), 1)


def _between(values: Floats, t: Floats) -> Floats:
    """(fractions, gaps)."""
    return values[:-1] + np.diff(values) * t
