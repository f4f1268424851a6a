"""Searches: which bandwidth is best."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..data.settings import Settings
from ..families import Family
from ..spatial.windows import Groups, Windows
from ..support.messages import GwrError, Message
from ..support.task import Task
from .doubts import Curve
from .ranges import Range
from .trials import Evaluator, Trial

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
MAX_REFINEMENTS = 16
ROWS_PER_POINT = 4000
"""The search aims to end within one point of AICc for so many rows, and at least within half a point."""
MARGINS = {True: 0.8, False: 1.6}
"""The share of that aim that a thorough search, and any other, allows itself."""
NOISE_PRICE, FEWEST_PARAMETERS = 0.4, 25.0
"""Parameters that fit only noise cost about 0.65 of AICc each. Fewer than 25 cannot show it."""
ROUGH_ERRORS = 4
"""How many of its standard errors a trial with shared windows may be too high by."""
SURROUNDINGS = 1.13 ** np.arange(-3, 4)
SUPERSEDED = 0.16
"""In log bandwidth."""
PASSES = {True: (8, 0.1, 0.4), False: (3, 0.16, 0.8)}
"""By whether trials are quick: the most trials in a pass, how far apart, and the share of the tolerance that
they are chosen with. Finding the neighbors costs as much as four quick ones, so their passes do some work ahead."""
JAGGED = {"boxcar": 2.5, "band": 0.05, "cheap": 10.0, "least squares": 3.2, "iterated": 1.5}
"""How far the curve may wander between two trials, per root of trace times log distance."""
CHEAP_PAIRS = 300_000


@dataclass
class Search:
    """The trials seen so far, and the ways of choosing the next."""

    evaluate: Evaluator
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
    _scanned: float = math.inf
    """The scan's best objective, if that was rough. Close trials show how much too high it was."""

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

    def run(self, task: Task, keep: float | None = None, rival: float = math.inf) -> Trial:
        """The best trial, or that of `keep` if nothing is clearly better. Far above a `rival`, a rough one will do."""
        if self.settings.search == "automatic":
            self.scan(task.part(0, 0.35))
            if self.objective(self.best) - self.best.trace - 10 * self.tolerance <= rival:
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

    def start_near(self, bandwidth: float, task: Task) -> None:
        """Where a like search ended. If the best lies among its surroundings, they take the place of the scan."""
        if self.settings.search != "automatic":
            return
        around = self.rounded((bandwidth * SURROUNDINGS).clip(self.range.low, self.range.high))
        self.closely(around, bandwidth, task)
        if self.best.bandwidth in {around[0], around[-1]} - {self.range.low, self.range.high}:
            self.trials.clear()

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
            self.rough.update(some if groups and not groups.are_stacks else ())
            ladder[:] = [bandwidth for bandwidth in ladder if bandwidth not in some]

        resolution = max(SCAN_RESOLUTION, SCAN_WINDOWS / self.size)
        groups = None
        while ladder and (groups := self.windows.groups(ladder[-rungs:][0], resolution, least)):
            if groups.are_stacks:
                break
            take(ladder[-rungs:], groups)
        if not self.evaluate.is_quick and len(ladder) > 2 and self._only_noise_below():
            # Narrow windows are slow, so first see from one whether anything hides there.
            take(ladder[1:2], self.windows.groups(ladder[1], SCAN_RESOLUTION / 2))
            if self._only_noise_below():
                return
        take(ladder[:], groups)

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
        self._scanned = self.objective(self.best) if center in self.rough else math.inf
        for count in range(MAX_REFINEMENTS):
            if not (wanted := self._doubts()):
                break
            self.closely(wanted, center, task.round(count))
            self._forget_rough(wanted)

    def _forget_rough(self, tried: list[float]) -> None:
        """Beside a close trial, a rough one would only make the curve look bent."""
        for bandwidth in [b for b in self.rough if np.abs(np.log(np.divide(tried, b))).min() < SUPERSEDED]:
            self.rough.remove(bandwidth)
            del self.trials[bandwidth]

    def closely(self, bandwidths: list[float], center: float, task: Task) -> None:
        """Try with groups that suit `center`. Keeping them fixed makes their error cancel."""
        resolution = max(FINE_RESOLUTION, FINE_PAIRS / self.size / (1 if self.thorough else 4))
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
        values = np.array([self.objective(trial) for trial in trail])
        if len(trail) < 2 or np.isinf(values).all():
            return sorted({best.bandwidth} & self.rough)
        traces = np.array([max(trial.trace, 1.0) for trial in trail])
        values = np.where(np.isinf(values), values[np.isfinite(values)].max() + traces, values)
        errors = ROUGH_ERRORS * np.sqrt(traces / SCAN_RESOLUTION) * [trial.bandwidth in self.rough for trial in trail]
        # Rows that share windows lose much where the surfaces are steep, so the next wider rung may well be as good.
        if (wider := trail.index(best) + 1) < len(trail) and errors[wider]:
            least = min(values[wider], values[wider - 1] + errors[wider] / 4)
            values[wider] = max(least, values[wider] - 2 * max(self._scanned - values[wider - 1], 0.0))
        curve = Curve(
            bandwidths=np.array([trial.bandwidth for trial in trail]),
            values=values,
            errors=errors,
            traces=traces,
            jagged=self._jaggedness(best.bandwidth),
            is_cheap=self._is_cheap(best.bandwidth),
            whole=self.settings.adaptive,
        )
        tries, spread, foresight = PASSES[self.evaluate.is_quick]
        if not curve.doubts(self.tolerance, 1, spread):
            return sorted({best.bandwidth} & self.rough)
        return sorted(curve.doubts(self.tolerance * foresight, tries, spread))

    def _is_cheap(self, bandwidth: float) -> bool:
        pairs = self.size * bandwidth * self.windows.kernel.width
        return self.thorough and self.windows.adaptive and pairs < CHEAP_PAIRS

    def _jaggedness(self, bandwidth: float) -> float:
        if self.windows.kernel.degree == 0:  # each row enters a boxcar with a jump
            return JAGGED["boxcar"]
        if not self.windows.adaptive:
            return JAGGED["band"]
        # The radii grow in random steps. Outliers magnify that, so allow more where trials are cheap.
        kind = "cheap" if self._is_cheap(bandwidth) else "least squares"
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
