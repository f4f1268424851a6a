"""Choosing each term's bandwidth, and fitting the model that they make."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ...bandwidth.interval import Interval, akaike_interval
from ...bandwidth.ranges import search_range
from ...bandwidth.search import Search
from ...data.frame import Frame
from ...data.sample import Sample
from ...data.settings import Settings
from ...data.terms import Terms
from ...results.advice import fit_notes, fit_warnings, shrinkage_note
from ...results.fit import Fit
from ...solvers.baseline import Baseline
from ...support.messages import GwrError, Message
from ...support.task import Task
from .. import shrinkage
from ..gwr import fit_frame, whole
from .search import TermSearch, term_evaluator
from .state import Scale, State
from .surfaces import MultiscaleSurfaces

MAX_ROWS = 250_000
MAX_VALUES = 2_000_000
"""Rows times local terms."""


def mgwr(sample: Sample, settings: Settings, task: Task) -> Fit:
    frame = Frame.of(sample, settings)
    if len(frame) > MAX_ROWS or len(frame) * len(frame.terms.local) > MAX_VALUES:
        raise GwrError(
            Message(
                "A multiscale model takes at most {rows:,} features, and {values:,} features times local terms. "
                "Take a random sample, use fewer fields, or use GWR.",
                rows=MAX_ROWS,
                values=MAX_VALUES,
            )
        )
    baseline, first = (
        Baseline.of(frame, sample.family(settings.family)),
        0.5 if settings.shrinkage == "always" else 0.95,
    )
    plain, errors = _fit(baseline, settings, task.part(0, first))
    if not shrinkage.is_wanted(settings, plain.summary.cv, errors):
        return plain
    # The ridge that is best for GWR is far quicker to find.
    ridge = _start(baseline, replace(settings, shrinkage="always"), task.part(first, first)).ridge
    fit = _fit(baseline, replace(settings, ridge=ridge), task.part(first, 1))[0]
    return replace(fit, notes=(shrinkage_note(plain, fit, baseline.error_factor(fit.family, plain.family)), *fit.notes))


def _start(baseline: Baseline, settings: Settings, task: Task) -> Fit:
    return fit_frame(baseline, replace(settings, search="automatic", errors="classic"), task)


def _fit(baseline: Baseline, settings: Settings, task: Task) -> tuple[Fit, list[float]]:
    """And the leave-one-out errors of the single bandwidths that were tried."""
    terms, state, common = baseline.frame.terms, State(baseline, settings), settings.time_scale or 1.0
    given = given_bandwidths(terms, settings)
    stretches = [scale and scale / common for scale in given_time_scales(terms, settings)]
    search = TermSearch(state, given, stretches if settings.time_scales else [1.0] * len(given))
    start, settled = None, True
    if None in (*given, *search.stretches):
        start = _start(baseline, replace(settings, shrinkage="never"), task.part(0, 0.1))
        state.start_from(start)
        settled = search.run(task.part(0.1, 0.5))
    else:
        state.use(
            [Scale(one or 0, other or 0) for one, other in zip(given, search.stretches, strict=True)], task.part(0, 0.1)
        )
    if settings.resist_outliers:
        state.resist(task.part(0.5, 0.55))
    converged = state.finish(task.part(0.55, 0.65).doing(Message("Backfitting")))
    fit, estimates, notes = state.infer(
        task.part(0.65, 1).doing(Message("Working out the standard errors")), converged=converged
    )
    errors = [trial.cv * baseline.error_factor(start.family, fit.family) for trial in start.trail] if start else []
    if math.isnan(fit.summary.dof):
        raise GwrError(Message("These bandwidths fit the data exactly, which tells nothing. Use larger ones."))
    fit = replace(fit, range=search.range(1.0) if None in given else None)
    converged = converged and state.probed
    warnings = _warnings(fit, search, settled, converged)
    notes = [*fit_notes(fit), *notes, *[Message("Backfitting converged.")] * converged]
    return replace(fit, notes=tuple(notes), warnings=(*fit_warnings(fit, estimates), *warnings)), errors


def term_interval(fit: Fit, surfaces: MultiscaleSurfaces, index: int, task: Task) -> Interval | None:
    """Of a local term's bandwidth, if it was searched, with the other terms held as they are."""
    frame, view = fit.frame, surfaces.views[index]
    if given_bandwidths(frame.terms, fit.settings)[index] is not None:
        return None
    evaluator = term_evaluator(frame, view, surfaces.model, index, surfaces.partials[index, :, 0])
    evaluator = replace(evaluator, part_of=(fit.family, fit.summary.trace - fit.term_traces[frame.terms.local[index]]))
    bounds = search_range(view.layout, fit.settings, 1)
    search = partial(Search, evaluator, view.layout.windows, fit.settings, bounds, fit.family)
    (first := search()).scan(task.part(0, 0.5))
    return akaike_interval(first.trail, surfaces.bandwidths[index], fit.settings, search, task.part(0.5, 1))


def given_bandwidths(terms: Terms, settings: Settings) -> list[float | None]:
    return [value and whole(value, settings) for value in _by_term(terms, settings.bandwidths, Message("bandwidths"))]


def given_time_scales(terms: Terms, settings: Settings) -> list[float | None]:
    listed = settings.time_scales
    return _by_term(terms, listed * len(terms.local) if len(listed) == 1 else listed, Message("time scales"))


def _by_term(terms: Terms, listed: Sequence[float | None], what: Message) -> list[float | None]:
    """One entry per local term, from a list by local term or by variable."""
    local = [terms.items[j] for j in terms.local]
    if len(listed) == len(terms.variables) + 1 != len(local):
        listed = [listed[0 if term.column is None else term.column + 1] for term in local]
    if listed and len(listed) != len(local):
        raise GwrError(
            Message(
                "The list of {what} has {given} {given:entry|entries}, but the model needs {needed}, for {terms}. "
                "Leave an entry blank to have it searched.",
                what=what,
                given=len(listed),
                needed=len(local),
                terms=[term.name for term in local],
            )
        )
    return list(listed) or [None] * len(local)


def _warnings(fit: Fit, search: TermSearch, settled: bool, converged: bool) -> Iterator[Message]:
    if not converged:
        yield Message(
            "Backfitting did not converge, so the coefficients are provisional. Leave out one of two similar "
            "fields, make it global, or raise the minimum bandwidth."
        )
    if not settled:
        yield Message("The bandwidths were still moving when the search ended. Several sets fit about equally well.")
    if narrow := [
        fit.names[j]
        for j, given, scale in zip(fit.frame.terms.local, search.bandwidths, search.state.scales, strict=True)
        if given is None and search.range(scale.stretch).is_at_floor(scale.bandwidth)
    ]:
        yield Message(
            "The bandwidth of {fields} is the lower limit of the search: {fields:it varies|they vary} at a finer scale "
            "than that allows, or an important variable is missing.",
            fields=narrow,
        )
