"""Local summary statistics: each field by itself, and each pair's correlation with its significance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..bandwidth.time_scale import even_time_scale
from ..data.checks import only_numbers, sample_warnings
from ..data.frame import Frame
from ..data.sample import Sample, Variable
from ..data.settings import Settings
from ..data.study import Study
from ..families.gaussian import Gaussian
from ..models.gwr import fit_frame, whole
from ..results.advice import table_warnings
from ..results.local_moments import LocalMoments, local_moments
from ..results.mapwide import MapWide
from ..results.significance import significance
from ..solvers.baseline import Baseline
from ..spatial.neighborhoods import typical_rows
from ..support.arrays import Floats
from ..support.messages import Flags, GwrError, Message, raised, refuse, some
from ..support.numerals import aligned, number, percent
from ..support.task import Task
from .analysis.base import Cell, Inference, Table, time_scale_sentence
from .columns import Column

MAX_FIELDS = 20
FEWEST_ROWS, ROWS_PER_ROOT, MOST_ROWS = 50, 4, 1000
"""The default window holds so many rows for the root of their number, within these limits."""
PERFECT = 1 - 1e-12


@dataclass(frozen=True)
class LocalStatistics:
    """Its sample's dependent field is simply the first of the fields."""

    frame: Frame
    settings: Settings
    """With the bandwidth and any time scale."""
    inference: Inference
    moments: LocalMoments
    p_values: Floats
    """(rows, pairs)."""
    is_default: bool
    """Whether the bandwidth is."""

    @property
    def bandwidth(self) -> float:
        return self.settings.bandwidth or 0.0

    @property
    def names(self) -> list[str]:
        return _names(self.frame.sample)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.names, 2))

    @property
    def signs(self) -> Floats:
        return np.sign(np.nan_to_num(self.moments.correlation)).astype(np.int8) * (self.p_values < self.inference.alpha)

    @property
    def flags(self) -> Flags:
        flat = zip(self.names, np.isnan(self.moments.skewness).T, strict=True)
        return raised((Message("{field} does not vary here", field=name), rows) for name, rows in flat)

    @property
    def warnings(self) -> list[Message]:
        return [*sample_warnings(self.frame.sample, self.frame.sites), *table_warnings(self.frame, self.bandwidth)]

    def columns(self) -> list[Column]:
        found, columns = self.moments, []
        own = {"MEAN": found.mean, "SD": found.deviation, "SKEW": found.skewness}
        own |= {"MEDIAN": found.median, "IQR": found.quartile_range}
        for j, name in enumerate(self.names):
            columns += [Column(f"{key}_{name}", values[:, j], j + 1) for key, values in own.items()]
        shared = {"COR": found.correlation, "P": self.p_values, "SIG": self.signs}
        for j, (first, second) in enumerate(self.pairs):
            known = ~np.isnan(found.correlation[:, j])
            columns += [Column(f"{key}_{first}_{second}", each[:, j], j + 1, known) for key, each in shared.items()]
        return [*columns, Column("NEIGHBORS", found.neighbors)]

    def findings(self, study: Study) -> Iterator[Message]:
        yield Message(
            "{fields} {fields:was|were} summarized around each of {used:,} of {total:,} features, with a bandwidth of "
            "{bandwidth} {unit}.",
            fields=self.names,
            used=len(self.frame),
            total=study.selection.filled,
            bandwidth=number(self.bandwidth, 6),
            unit=study.unit,
        )
        if self.is_default:
            yield Message("That is a rule of thumb. A smaller bandwidth shows more detail, and more noise.")
        if self.settings.time_scale is not None:
            yield time_scale_sentence(study, self.settings.time_scale)
        lows, highs = (self.signs < 0).any(0), (self.signs > 0).any(0)
        pairs = np.array([pair_name(*pair) for pair in self.pairs], object)
        for sentence, chosen in (
            (Message("Significantly positive in some places and negative in others"), lows & highs),
            (Message("Positive wherever it is significant"), highs & ~lows),
            (Message("Negative wherever it is significant"), lows & ~highs),
            (Message("Significant nowhere"), ~lows & ~highs),
        ):
            if chosen.any():
                yield Message(
                    "{finding}: the correlation of {pairs}.", finding=sentence, pairs=some(pairs[chosen].tolist())
                )

    def table(self) -> Table:
        """Each field's statistics: their median over the map, and their range."""
        found = self.moments
        every = found.mean, found.deviation, found.skewness, found.median, found.quartile_range
        header = [Message("Field"), Message("Mean"), Message("Standard deviation"), Message("Skewness")]
        rows: list[list[Cell]] = [
            [name, *(spread(values[:, j]) for values in every)] for j, name in enumerate(self.names)
        ]
        return [*header, Message("Median"), Message("Interquartile range")], rows

    def pairs_table(self) -> Table:
        rows: list[list[Cell]] = []
        for pair, overall, values, signs in zip(
            self.pairs, _correlations(self.frame.sample), self.moments.correlation.T, self.signs.T, strict=True
        ):
            figures = [f"{each:.2f}".replace("nan", "–") for each in (overall, *_range(values))]
            rows.append([pair_name(*pair), *figures, percent((signs < 0).mean()), percent((signs > 0).mean())])
        header = [Message("Correlation"), Message("Global"), Message("Minimum"), Message("Median"), Message("Maximum")]
        return [*header, Message("Significant −"), Message("Significant +")], rows


def pair_name(first: str, second: str) -> Message:
    return Message("{first} with {second}", first=first, second=second)


def spread(values: Floats) -> Message:
    low, middle, high = aligned(_range(values))
    return Message("{middle} ({low} to {high})", middle=middle, low=low, high=high)


def local_statistics(sample: Sample, settings: Settings, inference: Inference, task: Task) -> LocalStatistics:
    refuse(_problems(sample))
    if sample.times is not None and settings.time_scale is None:
        settings = replace(settings, time_scale=even_time_scale(sample))
    frame, is_default = Frame.of(sample, settings, linear=False), settings.bandwidth is None
    settings = replace(settings, bandwidth=whole(settings.bandwidth or _default_bandwidth(frame), settings))
    values, share = _values(frame.sample), 1 / (1 + len(sample.variables))
    moments = local_moments(frame, values, frame.response.weight, settings.bandwidth or 0, task.part(0, share))
    p_values = _p_values(frame, replace(settings, shrinkage="never"), inference, task.part(share, 1))
    p_values = np.where(np.isnan(moments.correlation), np.nan, np.nan_to_num(p_values, nan=1.0))
    return LocalStatistics(frame, settings, inference, moments, p_values, is_default)


def _problems(sample: Sample) -> Iterator[Message]:
    if len(sample.variables) >= MAX_FIELDS:
        yield Message("Local statistics take at most {limit} fields at a time.", limit=MAX_FIELDS)
    if other := [each.name for each in sample.variables if each.levels or each.origin is not None]:
        yield only_numbers(other)


def _default_bandwidth(frame: Frame) -> float:
    """Every kernel and neighborhood gets about as many effective rows."""
    windows, near = frame.windows, frame.windows.neighborhood
    rows = min(max(ROWS_PER_ROOT * math.sqrt(len(frame)), FEWEST_ROWS), MOST_ROWS) / windows.kernel.width
    count = max(int(min(rows, near.widest(True))), 2)
    if windows.adaptive:
        return count
    distances = near.nearest(count, typical_rows(len(frame)))[0]
    radius = np.median(np.where(np.isfinite(distances), distances, 0).max(1))
    return float(f"{radius or near.widest(False) / 20:.2g}")


def _p_values(frame: Frame, settings: Settings, inference: Inference, task: Task) -> Floats:
    """A correlation is zero where the slope of one field on the other is, and GWR can test that on real data."""
    sample, names, values = frame.sample, _names(frame.sample), _values(frame.sample)
    pairs, chances = list(combinations(range(len(names)), 2)), {}
    tails = (((values - values.mean(0)) / values.std(0)) ** 4).mean(0).round(9)
    found = np.zeros((len(frame), len(pairs)))
    for index in np.flatnonzero(np.abs(_correlations(sample)) < PERFECT).tolist():
        # The field with the lighter tails explains, so that the order in which they were listed does not matter.
        x, y = sorted(pairs[index], key=lambda j: (tails[j], names[j]))
        pair = replace(sample, X=values[:, [x]], y=values[:, y], variables=(Variable(names[x]),), dependent=names[y])
        part = task.step(index, len(pairs)).doing(pair_name(*(names[j] for j in pairs[index])))
        try:
            fit = fit_frame(Baseline.of(frame.of_same_rows(pair), Gaussian()), settings, part.part(0, 0.6))
        except GwrError:  # the windows are too small to leave any error
            found[:, index] = np.nan
            continue
        if x not in chances and inference.significance == "map-wide":
            chances[x] = MapWide.of(fit, inference.alpha, part.part(0.6, 1))
        tested = significance(fit, part, method=inference.significance, alpha=inference.alpha, chance=chances.get(x))
        found[:, index] = tested.p_values[:, 1]
    return found


def _names(sample: Sample) -> list[str]:
    return [sample.dependent, *(each.name for each in sample.variables)]


def _values(sample: Sample) -> Floats:
    return np.column_stack([sample.y, sample.X])


def _correlations(sample: Sample) -> Floats:
    """Of each pair, over all the rows."""
    covariance = np.atleast_2d(np.cov(_values(sample).T, aweights=sample.case_weights))
    deviations = np.sqrt(np.diag(covariance))
    return (covariance / deviations / deviations[:, None])[np.triu_indices(len(deviations), 1)]


def _range(values: Floats) -> Floats:
    known = values[np.isfinite(values)]
    return np.percentile(known, [0, 50, 100]) if len(known) else np.full(3, np.nan)
