"""A number of neighbors against a distance band."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..bandwidth.ranges import search_range
from ..data.layout import Layout
from ..data.sample import Sample
from ..data.settings import Settings
from ..data.study import Study
from ..models.gwr import gwr
from ..results.diagnostics import describe_windows
from ..results.fit import Fit
from ..support.arrays import Floats
from ..support.messages import Message
from ..support.numerals import number
from ..support.task import Task
from .analysis.base import Cell, Table, model_sentence
from .variation import ScaleProfile, scale_profile

UNEVEN = 0.6
AICC_MARGIN = 2.0
SPARSE_SHARE = 0.2


@dataclass(frozen=True)
class Candidate:
    fit: Fit
    sizes: tuple[float, float, float]
    """The least, median and greatest number of rows in a window."""
    swing: float
    """How far the standardized slopes of the sparsest fifth stray from the map's medians (RMS)."""
    profile: ScaleProfile


@dataclass(frozen=True)
class Comparison:
    density_cv: float
    adaptive: Candidate
    fixed: Candidate
    chosen: Candidate
    reason: Message

    def findings(self, study: Study) -> Iterator[Message]:
        fit = self.chosen.fit
        unit = replace(study, settings=fit.settings).unit
        yield model_sentence(study)
        yield self.reason
        yield Message(
            "The best bandwidth of that kind is {bandwidth} {unit}.", bandwidth=number(fit.bandwidth, 6), unit=unit
        )
        yield from fit.notes

    def table(self, study: Study) -> Table:
        """Its last column explains the row."""
        both, overall = (self.adaptive, self.fixed), self.chosen.fit.global_summary.aicc
        units = Message("neighbors"), study.distance_unit
        sizes = [[number(each.sizes[rank]) for each in both] for rank in range(3)]
        bandwidths = [
            Message("{first} {second}", first=number(each.fit.bandwidth), second=unit)
            for each, unit in zip(both, units, strict=True)
        ]
        swing = Message(
            "How far standardized slopes stray from their medians in the sparsest fifth of the features. Lower is "
            "steadier."
        )
        rows: list[list[Cell]] = [
            [Message("Bandwidth"), *bandwidths, ""],
            [
                "AICc",
                *(f"{each.fit.aicc:,.2f}" for each in both),
                Message("The global model has {aicc:,.2f}.", aicc=overall),
            ],
            [Message("Minimum sample size"), *sizes[0], Message("Features in the emptiest window.")],
            [Message("Median sample size"), *sizes[1], Message("Features within a typical window.")],
            [Message("Maximum sample size"), *sizes[2], Message("Features in the fullest window.")],
            [Message("Swing in sparse areas"), *(number(each.swing, 3) for each in both), swing],
        ]
        return [Message("Figure"), Message("Number of neighbors"), Message("Distance band"), ""], rows


def spacing(layout: Layout, rank: int = 1) -> Floats:
    """Each row's distance to its `rank`-th nearest other row, in the caller's order."""
    rows = np.arange(len(layout))
    return layout.restore(layout.windows.neighborhood.nearest(min(rank + 1, len(layout)), rows)[0][:, -1])


def density_cv(layout: Layout) -> float:
    """The coefficient of variation of nearest-neighbor distances: about 0.52 for random points."""
    gaps = spacing(layout)[layout.order]
    gaps = gaps[np.isfinite(gaps)]
    return float(gaps.std() / gaps.mean()) if gaps.any() else 0.0


def compare_neighborhoods(sample: Sample, settings: Settings, task: Task) -> Comparison:
    adaptive = _candidate(sample, replace(settings, adaptive=True), task.part(0, 0.5))
    fixed = _candidate(sample, replace(settings, adaptive=False), task.part(0.5, 1))
    # One fit may have found overdispersion where the other did not; their AICc must be of one kind.
    if adaptive.fit.family.name != fixed.fit.family.name:
        return compare_neighborhoods(sample, replace(settings, dispersion="negative-binomial"), task.part(1, 1))
    unevenness, gap = density_cv(adaptive.fit.frame), fixed.fit.aicc - adaptive.fit.aicc
    if unevenness > UNEVEN:
        reason = Message(
            "Use a number of neighbors: the density is strongly uneven (variation {cv:.2f}, above {limit}), so "
            "one distance would give some places too few features and others too many.",
            cv=unevenness,
            limit=UNEVEN,
        )
    elif gap > AICC_MARGIN:
        reason = Message(
            "Use a number of neighbors: the density is fairly even (variation {cv:.2f}), but the distance band's "
            "AICc is {gap:.1f} worse.",
            cv=unevenness,
            gap=gap,
        )
    else:
        reason = Message(
            "Use a distance band: the density is fairly even (variation {cv:.2f}), it fits about as well or better, "
            "and one distance is easier to interpret.",
            cv=unevenness,
        )
        return Comparison(unevenness, adaptive, fixed, fixed, reason)
    return Comparison(unevenness, adaptive, fixed, adaptive, reason)


def _candidate(sample: Sample, settings: Settings, task: Task) -> Candidate:
    fit = gwr(sample, settings, task.part(0, 0.7))
    least, median, most = np.percentile(describe_windows(fit, task.part(0.7, 0.8)).neighbors, [0, 50, 100]).tolist()
    sparse = np.argsort(-spacing(fit.frame, 8), kind="stable")[: math.ceil(SPARSE_SHARE * len(sample))]
    slopes = np.ma.masked_invalid(fit.standardized_coefficients)
    strays = (slopes[sparse] - np.ma.median(slopes, axis=0)).compressed()
    swing = float(np.sqrt((strays**2).mean())) if len(strays) else math.nan
    bounds = search_range(fit.frame, settings, len(fit.frame.terms.local))
    profile = scale_profile(fit, bounds.low, bounds.high, task.part(0.8, 1))
    return Candidate(fit, (least, median, most), swing, profile)
