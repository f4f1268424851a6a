"""Searches: which bandwidth is best."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..data.settings import Settings
from ..families import Family
from ..spatial.windows import Groups, Windows
from ..support.messages import GwrError, Message
from ..support.task import Task
from .ranges import Range
from .trials import Trial

GOLDEN = (math.sqrt(5) - 1) / 2
MAX_GOLDEN_STEPS = 60
MAX_INTERVALS = 1000

# The numbers below trade time against the chance of missing the best bandwidth. They were tuned against
# exhaustive searches, and never affect the fit at the bandwidth that is chosen.
SCAN_RATIO = 1.6
"""From one bandwidth of the scan to the next."""
SCAN_RESOLUTION = 16
FINE_RESOLUTION = 256
"""Windows fitted per window's width: wider bandwidths are tried with rows sharing windows."""
SCAN_WINDOWS = 2e4
FINE_PAIRS = 4e6
"""Small samples can afford a finer resolution: at least these over their number of rows."""
EXHAUSTIVE_ROWS = 256
MAX_REFINEMENTS = 12
ROWS_PER_POINT = 4000
"""The search aims to end within one point of AICc for so many rows, and at least within half a point."""
MARGINS = {True: 0.6, False: 1.2}
"""The share of that aim that a thorough search, and any other, allows itself."""
NOISE_PRICE, FEWEST_PARAMETERS = 0.4, 25.0
"""Parameters that fit only noise cost about 0.65 of AICc each. Fewer than 25 cannot show it."""
ROUGH_ERRORS = 4
"""How many of its standard errors a trial with shared windows may be too high by."""
WIDE_GAP, NARROW_GAP = 0.3, 0.002
"""In log bandwidth: the curve's bend cannot be judged across the first, and the second is never split."""
BEND_MARGIN = 1.5
TRIALS_PER_PASS = 6
"""Finding the neighbors costs a pass as much as about this many least-squares fits."""
JAGGED = {"boxcar": 2.5, "band": 0.05, "cheap": 10.0, "least squares": 3.2, "iterated": 1.5}
"""How far the curve may wander between two trials, per root of trace times log distance."""
CHEAP_PAIRS = 300_000

Evaluate = Callable[[Sequence[float], Groups | None, Task], list[Trial]]


@dataclass
class Search:
    """The trials seen so far, and the ways of choosing the next."""

    evaluate: Evaluate
    windows: Windows
    settings: Settings
    range: Range
    family: Family
    thorough: bool = True
    """False for a search that is one of many, and whose small misses do not matter."""
    trials: dict[float, Trial] = field(default_factory=dict)
    rough: set[float] = field(default_factory=set)
    """Bandwidths whose trials are only good for finding where to look."""
    _center: float | None = None

    @property
    def size(self) -> int:
        return self.windows.neighborhood.size

    @property
    def tolerance(self) -> float:
        """What the search may miss the true minimum by, less a margin."""
        return MARGINS[self.thorough] * max(0.5, self.size / ROWS_PER_POINT)

    @property
    def best(self) -> Trial:
        """Among equal trials the widest wins, since it is the simplest model."""
        return min(self.trials.values(), key=lambda trial: (self.objective(trial), -trial.bandwidth))

    @property
    def trail(self) -> tuple[Trial, ...]:
        return tuple(self.trials[bandwidth] for bandwidth in sorted(self.trials))

    def objective(self, trial: Trial) -> float:
        """The criterion on the scale of AICc, so that one tolerance serves them all."""
        value = getattr(trial, self.settings.criterion)
        if self.settings.criterion == "cv":
            value = self.size * (math.log(max(value, 1e-300)) if self.family.has_scale else value)
        return math.inf if math.isnan(value) else value

    def run(self, task: Task, keep: float | None = None) -> Trial:
        """The best trial, or that of `keep` if nothing is clearly better."""
        if self.settings.search == "automatic":
            self.scan(task.part(0, 0.35))
            self.refine(task.part(0.35, 1))
        elif self.settings.search == "golden":
            self._golden(task)
        else:
            self._try(self._intervals(), None, task)
        if math.isinf(self.objective(self.best)):
            raise GwrError(
                Message(
                    "Every bandwidth from {low:g} to {high:g} fits the data exactly, which tells nothing. "
                    "Allow larger bandwidths, or use fewer explanatory fields.",
                    low=self.range.low,
                    high=self.range.high,
                )
            )
        best = self.best
        if keep is None or keep == best.bandwidth:
            return best
        if keep in self.rough or keep not in self.trials:
            self.closely([keep], self._center or best.bandwidth, task.part(1, 1))
        kept = self.trials[keep]
        return kept if self.objective(kept) < self.objective(best) + self.tolerance / 4 else best

    def scan(self, task: Task) -> None:
        """A geometric ladder, from the global model down."""
        if self.trials:
            return
        low, high = self.range.low, self.range.high
        ladder = self.rounded(np.geomspace(low, high, math.ceil(math.log(high / low, SCAN_RATIO)) + 1))
        # A least-squares fit is so cheap that groups only pay at larger sizes, and for two rungs at a time.
        least, rungs = (12, 2) if self.family.least_squares else (4, 1)
        total = len(ladder)

        def take(some: list[float], groups: Groups | None) -> None:
            done = total - len(ladder)
            self._try(some, groups, task.part(done / total, (done + len(some)) / total))
            ladder[:] = [bandwidth for bandwidth in ladder if bandwidth not in some]

        resolution = max(SCAN_RESOLUTION, SCAN_WINDOWS / self.size)
        while ladder and (groups := self.windows.groups(ladder[-rungs:][0], resolution, least)):
            take(some := ladder[-rungs:], groups)
            self.rough.update(some)
        if not self.family.least_squares and len(ladder) > 2 and self._only_noise_below():
            # Narrow windows are slow to iterate, so first see from one whether anything hides there.
            take(ladder[1:2], None)
            if self._only_noise_below():
                return
        take(ladder[:], None)

    def _only_noise_below(self) -> bool:
        """Whether the last two steps down bought parameters that fit only noise."""
        narrowest = self.trail[:3]
        return len(narrowest) == 3 and all(
            self.objective(narrow) - self.objective(wide)
            > NOISE_PRICE * max(narrow.trace - wide.trace, FEWEST_PARAMETERS)
            for narrow, wide in itertools.pairwise(narrowest)
        )

    def refine(self, task: Task) -> None:
        """Look closer wherever the curve could still dip below the best by more than the tolerance."""
        if self.settings.adaptive and self.size <= EXHAUSTIVE_ROWS and self.thorough:
            every = self.rounded(np.arange(self.range.low, self.range.high + 1))
            self._try([b for b in every if b in self.rough or b not in self.trials], None, task)
            return
        self._center = center = self.best.bandwidth
        for count in range(MAX_REFINEMENTS):
            if not (wanted := self._doubts()):
                break
            self.closely(wanted, center, task.round(count))

    def closely(self, bandwidths: list[float], center: float, task: Task) -> None:
        """Try with groups that suit `center`. Keeping them fixed makes their error cancel."""
        resolution = max(FINE_RESOLUTION, FINE_PAIRS / self.size)
        far_below = [b for b in bandwidths if b < center / 4]
        for some, reference in ((far_below, min(bandwidths)), (bandwidths[len(far_below) :], center)):
            if some:
                self._try(some, self.windows.groups(reference, resolution), task)

    def rounded(self, bandwidths: Iterable[float]) -> list[float]:
        if self.settings.adaptive:
            return sorted({float(round(bandwidth)) for bandwidth in bandwidths})
        return sorted({float(bandwidth) for bandwidth in bandwidths})

    def _try(self, bandwidths: list[float], groups: Groups | None, task: Task) -> None:
        if bandwidths:
            self.trials.update(zip(bandwidths, self.evaluate(bandwidths, groups, task), strict=True))
            self.rough.difference_update(bandwidths)

    def _doubts(self) -> list[float]:
        """The bandwidths to try next."""
        trail, best = self.trail, self.best
        if math.isinf(self.objective(best)):
            return []
        at = [math.log(trial.bandwidth) for trial in trail]
        objectives = [self.objective(trial) for trial in trail]
        target = self.objective(best) - self.tolerance
        jagged = self._jaggedness(best.bandwidth)
        lows = [
            objective - ROUGH_ERRORS * math.sqrt(trial.trace / SCAN_RESOLUTION) * (trial.bandwidth in self.rough)
            for objective, trial in zip(objectives, trail, strict=True)
        ]
        wanted, position, to_cut = {best.bandwidth} & self.rough, trail.index(best), []
        for i, (left, right) in enumerate(itertools.pairwise(trail)):
            gap, beside_best = at[i + 1] - at[i], position in (i, i + 1)
            bend = max(_bend(at, objectives, i), _bend(at, objectives, i + 1), 2 * right.trace * (gap > WIDE_GAP))
            dip = _dip(lows[i], lows[i + 1], BEND_MARGIN * bend * gap**2 / 2)
            doubtful = dip - jagged * math.sqrt(right.trace * gap) < target
            if doubtful or beside_best:
                wanted |= {left.bandwidth, right.bandwidth} & self.rough
            if (doubtful and gap > NARROW_GAP) or (beside_best and gap > WIDE_GAP):
                to_cut.append(i)
        cuts = min(max(TRIALS_PER_PASS // max(len(to_cut), 1) + 1, 2), 4) if self.family.least_squares else 2
        for i in to_cut:
            wanted |= set(self.rounded(np.exp(np.linspace(at[i], at[i + 1], cuts + 1)[1:-1]))) - self.trials.keys()
        return sorted(wanted)

    def _jaggedness(self, bandwidth: float) -> float:
        if self.windows.kernel.degree == 0:  # each row enters a boxcar with a jump
            return JAGGED["boxcar"]
        if not self.windows.adaptive:
            return JAGGED["band"]
        # The radii grow in random steps. Outliers magnify that, so allow more where trials are cheap.
        kind = "cheap" if self.thorough and self.size * bandwidth < CHEAP_PAIRS else "least squares"
        return JAGGED[kind if self.family.least_squares else "iterated"] / math.sqrt(
            bandwidth * self.windows.kernel.width
        )

    def _golden(self, task: Task) -> None:
        low, high = self.range.low, self.range.high
        for count in range(MAX_GOLDEN_STEPS):
            inner = self.rounded([high - GOLDEN * (high - low), low + GOLDEN * (high - low)])
            narrow = high - low <= (4 if self.settings.adaptive else 1e-3 * high)
            wanted = self.rounded(np.linspace(low, high, 5)) if narrow else inner
            known = np.array([*self.trials, -1.0])
            # One of the two points is the last round's, but for rounding.
            wanted = [b if narrow else _snapped(b, known, (high - low) / 50) for b in wanted]
            self._try([b for b in wanted if b not in self.trials], None, task.step(min(count, 15), 16))
            if narrow:
                break
            if self.objective(self.trials[wanted[0]]) < self.objective(self.trials[wanted[-1]]):
                high = wanted[-1]
            else:
                low = wanted[0]

    def _intervals(self) -> list[float]:
        low, high = self.range.low, self.range.high
        step = self.settings.step or (high - low) / 20 or 1.0
        count = math.floor((high - low) / step + 1e-9) + 1
        if count > MAX_INTERVALS:
            raise GwrError(
                Message(
                    "Steps of {step:g} from {low:g} to {high:g} make {count:,} bandwidths, and the limit is "
                    "{limit:,}. Take a larger step or a narrower range.",
                    step=step,
                    low=low,
                    high=high,
                    count=count,
                    limit=MAX_INTERVALS,
                )
            )
        return self.rounded(low + step * np.arange(count))


def _snapped(bandwidth: float, known: np.ndarray, within: float) -> float:
    nearest = float(known[np.abs(known - bandwidth).argmin()])
    return nearest if abs(nearest - bandwidth) <= within else bandwidth


def _bend(at: list[float], objectives: list[float], i: int) -> float:
    """The curve's second derivative at point i."""
    if not 0 < i < len(at) - 1 or math.isinf(sum(objectives[i - 1 : i + 2])):
        return 0.0
    before = (objectives[i] - objectives[i - 1]) / (at[i] - at[i - 1])
    after = (objectives[i + 1] - objectives[i]) / (at[i + 1] - at[i])
    return 2 * (after - before) / (at[i + 1] - at[i - 1])


def _dip(left: float, right: float, sag: float) -> float:
    """The least of left + (right - left)·t - sag·t·(1 - t) for t from 0 to 1."""
    rise = abs(right - left)
    return min(left, right) - ((sag - rise) ** 2 / (4 * sag) if sag > rise else 0.0)
