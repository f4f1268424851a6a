"""Geographically weighted regression: choose the bandwidth, then fit."""

import math
from dataclasses import replace

from ..bandwidth.ranges import search_range
from ..bandwidth.scoring import Scorer
from ..bandwidth.search import Search
from ..bandwidth.time_scale import best_time_scale
from ..data.checks import sample_problems
from ..data.frame import Frame
from ..data.sample import Sample
from ..data.settings import Settings
from ..families.base import FAMILIES, Dispersion
from ..results.advice import fit_notes, fit_warnings
from ..results.fit import Fit, assemble
from ..solvers.baseline import Baseline
from ..solvers.global_terms import settle
from ..solvers.local import Problem
from ..support.messages import GwrError, Message, refuse
from ..support.task import Task
from .surfaces import Surfaces


def gwr(sample: Sample, settings: Settings, task: Task) -> Fit:
    warnings: list[Message] = []
    if sample.times is not None and settings.time_scale is None:
        scale, warnings = search_time_scale(sample, settings, task.part(0, 0.8))
        settings, task = replace(settings, time_scale=scale), task.part(0.8, 1)
    baseline = Baseline.of(Frame.of(sample, settings), FAMILIES[settings.family])
    fit = fit_frame(baseline, settings, task)
    return replace(fit, warnings=(*fit.warnings, *warnings))


def fit_frame(baseline: Baseline, settings: Settings, task: Task) -> Fit:
    frame, search = baseline.frame, None
    problem = Problem.of(baseline)
    if settings.bandwidth is None:
        search, problem = prepare_search(baseline, settings, task.part(0, 0.2))
    # The fit can outdate its search: it may call for the other family, or move the global terms.
    for stage, last in ((task.part(0.2, 0.9), False), (task.part(0.9, 1), True)):
        bandwidth = search.run(stage.part(0, 0.7)).bandwidth if search else whole(settings.bandwidth or 0, settings)
        model = Surfaces(frame, settle(problem, bandwidth, stage.part(0.7, 0.85)), bandwidth)
        estimates = model.estimate(None, frame.design, stage.part(0.85, 1))
        problem = model.shared.problem
        family = wanted = problem.family
        if _weighs_dispersion(settings):
            wanted = Dispersion.of(problem.y, family.mean(estimates.link + frame.offset)).family(settings.dispersion)
        moved = search and len(problem.fixed) and not family.linear
        if last or (wanted.name == family.name and not moved):
            break
        problem = replace(problem, family=wanted)
        search = search and new_search(baseline, problem, settings)

    bandwidths = tuple(math.inf if term.is_global else bandwidth for term in frame.terms.items)
    fit = assemble("gwr", settings, baseline, family, model, estimates, bandwidths)
    if math.isnan(fit.summary.dof):
        raise GwrError(
            Message(
                "At a bandwidth of {bandwidth:g} every feature is fitted by itself alone. Use a larger one.",
                bandwidth=bandwidth,
            )
        )
    if search:
        fit = replace(fit, trail=search.trail, range=search.range)
    task.report(1.0)
    return replace(fit, notes=tuple(fit_notes(fit)), warnings=tuple(fit_warnings(fit, estimates)))


def new_search(baseline: Baseline, problem: Problem, settings: Settings) -> Search:
    scorer = Scorer(problem, baseline.held_out)
    bounds = search_range(baseline.frame, settings, len(problem.x))
    return Search(scorer, problem.windows, settings, bounds, problem.family.linear)


def prepare_search(baseline: Baseline, settings: Settings, task: Task) -> tuple[Search, Problem]:
    """The search, under the family that a first scan of the counts calls for."""
    problem = Problem.of(baseline)
    if not _weighs_dispersion(settings):
        return new_search(baseline, problem, settings), problem
    # Under overdispersion Poisson's own best bandwidth is so narrow that it hides the dispersion.
    family = Dispersion.of(problem.y, baseline.mean).family(settings.dispersion)
    if not family.alpha:
        return new_search(baseline, problem, settings), problem
    pilot = new_search(baseline, replace(problem, family=family), replace(settings, criterion="aicc"))
    pilot.scan(task)
    if pilot.best.dispersion:
        problem = replace(problem, family=pilot.best.dispersion.family(settings.dispersion))
    search = new_search(baseline, problem, settings)
    if problem.family.alpha and (settings.search, settings.criterion) == ("automatic", "aicc"):
        search.scores, search.rough = pilot.scores, set(pilot.scores)
    return search, problem


def search_time_scale(sample: Sample, settings: Settings, task: Task) -> tuple[float, list[Message]]:
    refuse(sample_problems(sample, settings))
    if settings.bandwidth is not None:
        only = whole(settings.bandwidth, settings)
        settings = replace(settings, min_bandwidth=only, max_bandwidth=only, search="automatic")

    def merit(scale: float, part: Task) -> float:
        baseline = Baseline.of(Frame.of(sample, replace(settings, time_scale=scale)), FAMILIES[settings.family])
        search, problem = prepare_search(baseline, settings, part.part(0, 0.3))
        found = search.merit(replace(search, thorough=False).run(part.part(0.3, 1)))
        return found if settings.criterion == "cv" else found + problem.family.saturated(sample.y)

    return best_time_scale(sample, merit, task)


def whole(bandwidth: float, settings: Settings) -> float:
    """A number of neighbors is rounded down, as GWR4 does."""
    return float(math.floor(bandwidth) if settings.adaptive else bandwidth)


def _weighs_dispersion(settings: Settings) -> bool:
    return settings.family == "poisson" and settings.dispersion != "poisson"
