"""What a user should be told about a finished local fit."""

from collections.abc import Iterator

import numpy as np

from ..bandwidth.ranges import Range
from ..data.checks import sample_warnings
from ..data.frame import Frame
from ..data.sample import Sample
from ..solvers.summary import FULL_LEVERAGE
from ..support.messages import Message, some
from .fit import ISOLATED, PENALIZED, UNCONVERGED, Estimates, Fit

CLEAR_GAIN = 10.0
"""A search finds a few points of AICc in pure noise, so a local model must gain more than that."""
SLIGHT_GAIN = 4.0
GROSS, GROSS_SHARE = 8.0, 0.25
"""Outliers lie this many typical errors off, and are named if they make up this share of the misfit."""
MANY_OUTLIERS = 0.15
NORMAL_QUARTILE = 1.15
"""Three in four normal errors are smaller than this many standard deviations."""


def is_global_enough(fit: Fit) -> bool:
    gain = fit.global_summary.aicc - fit.aicc
    few_more = fit.summary.trace - fit.frame.level_count < 3 * len(fit.names)
    return gain < SLIGHT_GAIN or (few_more and gain < CLEAR_GAIN)


def verdict(fit: Fit) -> Message:
    """On the local model against the global one."""
    scores = {"local": fit.aicc, "overall": fit.global_summary.aicc}
    if is_global_enough(fit):
        return Message(
            "The local model is no clear gain on the global one (AICc {local:.1f} against {overall:.1f}), so a "
            "global model is the honest report.",
            **scores,
        )
    if fit.family.has_scale and fit.summary.cv >= fit.global_summary.cv:
        return Message(
            "The local model's gain on the global one is in doubt: it fits better (AICc {local:.1f} against "
            "{overall:.1f}), but predicts left-out features no better.",
            **scores,
        )
    return Message(
        "The local model fits clearly better than the global one (AICc {local:.1f} against {overall:.1f}).", **scores
    )


def shrinkage_note(plain: Fit, shrunk: Fit, factor: float) -> Message:
    """`factor` takes the shrunk fit's error to the plain one's overdispersion."""
    return Message(
        "Shrinkage draws the local slopes toward the global model's, with the weight of {ridge:.3g} features. That "
        "makes the leave-one-out error {share:.0%} of what it is without. The strength was chosen by that error.",
        ridge=shrunk.ridge,
        share=factor * shrunk.summary.cv / plain.summary.cv,
    )


def fit_warnings(fit: Fit, estimates: Estimates) -> Iterator[Message]:
    frame, rows = fit.frame, len(fit.frame)
    yield from sample_warnings(frame.sample, frame.sites)
    if fit.range:
        yield from fit.range.notes
    if fit.local_bandwidths and is_global_enough(fit):
        yield verdict(fit)
    elif fit.range and not fit.is_multiscale and not frame.windows.binds(fit.bandwidth):
        yield from limit_warnings(fit.bandwidth, fit.range)
    yield from table_warnings(frame, max(fit.local_bandwidths, default=0.0))
    if fit.separating:
        yield Message(
            "{fields} {fields:separates|separate} the outcomes, as a level without events does, so there is no finite "
            "estimate and it is drawn toward zero. Merge rare levels, or leave the field out.",
            fields=list(fit.separating),
        )
    if lone := [term.name for term in frame.terms.items if term.level is not None and term.center * rows < 1.5]:
        yield Message(
            "Only one feature has {fields}, so that coefficient is just its residual. Merge rare levels.", fields=lone
        )
    marks = [found for found in (estimates.dropped, estimates.weak) if found is not None]
    alone = fit.influence[frame.order] >= FULL_LEVERAGE
    counts = np.any(marks, axis=0)[~alone].sum(0) if marks else np.zeros(len(fit.names), int)
    for term, count in zip(frame.terms.items, counts.tolist(), strict=True):
        if count and term.is_global:
            yield Message(
                "The local terms absorb {field}, so it has no coefficient of its own. Leave it out, or use a "
                "larger bandwidth.",
                field=term.name,
            )
        elif count:
            yield Message(
                "{field} is constant, or nearly a combination of other fields, in the windows of {count:,} of "
                "{rows:,} features. Its coefficient is NULL or unreliable there. List {variable} under Global fields "
                "(GLOBAL_FIELDS) to give it one coefficient for the whole area.",
                field=term.name,
                variable=term.name if term.column is None else frame.terms.variables[term.column].name,
                count=count,
                rows=rows,
            )
    for reason, flagged in fit.flags:
        if reason is PENALIZED:
            yield Message(
                "At {count:,} {count:feature|features} there are no events nearby, or a field separates the outcomes. "
                "The coefficients there are drawn toward the global model's to keep them finite; see STATUS.",
                count=int(flagged.sum()),
            )
        elif reason is UNCONVERGED and not fit.is_multiscale:  # which has its own words
            yield Message(
                "The fit did not converge at {count:,} {count:feature|features}, so the estimates there are "
                "provisional; see STATUS. Use a larger bandwidth, or leave out one of two similar fields.",
                count=int(flagged.sum()),
            )
        elif reason is ISOLATED and flagged.sum() > len(lone) and fit.local_bandwidths:
            yield Message(
                "{count:,} {count:feature has|features have} too few neighbors for a fit of {count:its|their} own; "
                "see STATUS. Use a larger bandwidth, or a number of neighbors instead of a distance band.",
                count=int(flagged.sum()),
            )
    yield from _outliers(fit)
    if fit.outliers.mean() > MANY_OUTLIERS:
        yield Message(
            "{share:.0%} of the features count as outliers, so the model itself may not suit {field}. Try its "
            "logarithm (LOG_FIELDS), or another model type.",
            share=fit.outliers.mean(),
            field=frame.sample.dependent,
        )
    yield from fit.family.doubts(fit.settings.dispersion, fit.summary.dispersion)


def _outliers(fit: Fit) -> Iterator[Message]:
    sizes, sample = np.abs(fit.own.stretched) / fit.sampling_root, fit.frame.sample
    # Most of a field can be one value that is fitted exactly, and the upper quartile is less often zero.
    typical = np.quantile(sizes, 0.75) / NORMAL_QUARTILE
    gross = np.flatnonzero(sizes > GROSS * typical)
    is_plain = fit.family.least_squares and not fit.settings.resist_outliers
    if is_plain and (sizes[gross] ** 2).sum() > GROSS_SHARE * (sizes**2).sum():
        yield Message(
            "{count:,} {count:feature misses|features miss} the model by more than {times:g} times the typical error, "
            "and {count:pulls|pull} the fits nearby; the worst: {ids}. Check for mistakes, resist outliers "
            "(RESIST_OUTLIERS), or model the logarithm of {field} (LOG_FIELDS).",
            count=len(gross),
            times=GROSS,
            ids=np.asarray(sample.ids)[gross[np.argsort(-sizes[gross])[:5]]].tolist(),
            field=sample.dependent,
        )


def fit_notes(fit: Fit) -> Iterator[Message]:
    yield from fit.family.notes(fit.settings.dispersion)
    if fit.global_family.name != fit.family.name:
        yield Message(
            "The global model beside it is a {overall}, as in Global regression. Its AICc is shifted by a constant, "
            "to compare with the local model's.",
            overall=fit.global_family.title,
        )
    if fit.settings.resist_outliers:
        yield Message(
            "Outliers were resisted: {count:,} {count:feature has|features have} no weight, and {more:,} more less "
            "than half; see OUTLIER_W. R² and AICc are weighted, so they do not compare with a plain fit's.",
            count=int(fit.outliers.sum()),
            more=int((fit.resistance < 0.5).sum() - fit.outliers.sum()),
        )
    if fit.interpolated:
        yield Message(
            "The windows are wide, so the fits at {count:,} features were interpolated. Exact fits at sampled places "
            "differ from them by at most {gap:.3f} standard errors.",
            count=fit.interpolated,
            gap=fit.largest_gap,
        )
    if curved := [variable.name for variable in fit.frame.terms.variables if variable.is_curved]:
        yield Message("One smooth curve for the whole area was fitted to {fields}.", fields=curved)
    yield from event_notes(fit.frame.sample)
    for column, level in fit.frame.terms.references.items():
        variable = fit.frame.terms.variables[column]
        yield Message(
            "The levels of {field} are compared with its reference level, “{level}”.",
            field=variable.name,
            level=variable.levels[level],
        )


def event_notes(sample: Sample) -> Iterator[Message]:
    if sample.classes:
        yield Message(
            "The model gives a probability for each class of {field}: {classes}.",
            field=sample.dependent,
            classes=some(sample.classes, 20),
        )
    if sample.event is not None:
        yield Message(
            "The model gives the probability that {field} is “{event}”.", field=sample.dependent, event=sample.event
        )


def table_warnings(frame: Frame, bandwidth: float) -> Iterator[Message]:
    if frame.windows.binds(bandwidth):
        yield Message(
            "A bandwidth of {bandwidth:g} is as far as the distance table reaches, or farther, so the table limits "
            "the windows. Build it with more neighbors or a larger limit.",
            bandwidth=bandwidth,
        )


def limit_warnings(bandwidth: float, searched: Range) -> Iterator[Message]:
    if bandwidth >= searched.high:
        yield Message(
            "The best bandwidth, {bandwidth:g}, is the upper limit of the search: relationships vary only "
            "broadly, or the maximum is too low.",
            bandwidth=bandwidth,
        )
    elif searched.is_at_floor(bandwidth):
        yield Message(
            "The best bandwidth, {bandwidth:g}, is the lower limit of the search: relationships vary at a finer "
            "scale than it allows, or an important variable is missing.",
            bandwidth=bandwidth,
        )
