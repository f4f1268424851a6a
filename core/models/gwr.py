"""Geographically weighted regression: choose the bandwidth, then fit."""

import math
from dataclasses import replace
from functools import partial

from ..bandwidth.ranges import search_range
from ..bandwidth.search import Search
from ..bandwidth.time_scale import best_time_scale
from ..bandwidth.trials import Evaluator
from ..data.checks import sample_problems
from ..data.frame import Frame
from ..data.sample import Sample
from ..data.settings import Settings
from ..families.gaussian import Gaussian
from ..results.advice import fit_notes, fit_warnings, shrinkage_note
from ..results.fit import Fit
from ..solvers.baseline import Baseline
from ..solvers.global_terms import settle
from ..solvers.local import Problem
from ..support.arrays import Floats
from ..support.linalg import dot
from ..support.messages import GwrError, Message, refuse
from ..support.numerals import number
from ..support.task import Task
from . import shrinkage
from .assembly import assemble
from .gwr_surfaces import GwrSurfaces
from .resistance import PILOT_ROUNDS, resisted, resisted_at_first, resisted_globally

SEARCHING = Message("Searching for the bandwidth")
ALIKE = 2.2
"""Time scales within this ratio take about the same number of neighbors."""


def gwr(sample: Sample, settings: Settings, task: Task) -> Fit:
    return fit_frame(Baseline.of(Frame.of(sample, settings), sample.family(settings.family)), settings, task)


def fit_frame(baseline: Baseline, settings: Settings, task: Task) -> Fit:
    if settings.resist_outliers and settings.bandwidth is None:
        baseline, task = _without_outliers(baseline, settings, task.part(0, 0.3)), task.part(0.3, 1)
    first = 0.1 if settings.shrinkage == "always" else 0.95
    fit = _fit(baseline, settings, task.part(0, first))
    if shrinkage.is_wanted(settings, fit.summary.cv, [trial.cv for trial in fit.trail]):
        fit = _shrunk(Baseline.of(fit.frame, fit.family), fit, task.part(first, 1))
    task.report(1.0)
    return fit


def _without_outliers(baseline: Baseline, settings: Settings, task: Task) -> Baseline:
    """Under the weights to search with: a first search goes by the global model's, and its fit improves on them."""
    start = Baseline.of(resisted_at_first(baseline.frame, task.part(0, 0.1)), baseline.family)
    search = new_search(start, Problem.of(start, settings.ridge), replace(settings, search="automatic"))
    bandwidth = replace(search, thorough=False).run(task.part(0.1, 0.7)).bandwidth
    return _resisted(start, settings, bandwidth, task.part(0.7, 1), PILOT_ROUNDS)


def _resisted(baseline: Baseline, settings: Settings, bandwidth: float, task: Task, *rounds: int) -> Baseline:
    fitted = partial(_fitted_values, bandwidth, settings.ridge)
    return Baseline.of(resisted(baseline.frame, fitted, bandwidth, task, *rounds), baseline.family)


def _fitted_values(bandwidth: float, ridge: float | None, frame: Frame, task: Task) -> Floats:
    problem = settle(Problem.of(Baseline.of(frame, Gaussian()), ridge), bandwidth, task.part(0, 0.5)).problem
    beta = problem.coefficients(bandwidth, None, task.part(0.5, 1))
    return dot(beta.T, frame.predictors[frame.terms.local]) + problem.offset


def _shrunk(baseline: Baseline, plain: Fit, task: Task) -> Fit:
    """The ridge, and the bandwidth unless it was given, are chosen together by the leave-one-out error."""
    settings = replace(plain.settings, criterion="cv")
    ridge = shrinkage.best_ridge(
        lambda rows: new_search(baseline, Problem.of(baseline, rows), _searchable(settings)),
        task.part(0, 0.8).doing(Message("Choosing the shrinkage")),
    )
    fit = _fit(baseline, replace(settings, ridge=ridge), task.part(0.8, 1))
    return replace(fit, notes=(shrinkage_note(plain, fit, baseline.error_factor(fit.family, plain.family)), *fit.notes))


def _fit(baseline: Baseline, settings: Settings, task: Task) -> Fit:
    frame, search = baseline.frame, None
    if settings.bandwidth is None:
        (search, problem), start = prepare_search(baseline, settings, task.part(0, 0.2)), None
    else:
        problem, start = _prepare_fit(baseline, settings, whole(settings.bandwidth, settings), task.part(0, 0.2))
    # The fit can outdate its search: it may call for the other family, or move the global terms.
    for stage, last in ((task.part(0.2, 0.8), False), (task.part(0.8, 0.9), True)):
        bandwidth = (
            search.run(stage.part(0, 0.5 if settings.resist_outliers else 0.7).doing(SEARCHING)).bandwidth
            if search
            else whole(settings.bandwidth or 0, settings)
        )
        stage = stage.doing(Message("Fitting at a bandwidth of {bandwidth}", bandwidth=number(bandwidth)))
        if settings.resist_outliers:
            baseline = _resisted(baseline, settings, bandwidth, stage.part(0.5, 0.7))
            frame, problem = baseline.frame, Problem.of(baseline, settings.ridge)
        start = search.evaluate.start(bandwidth) if search else start
        surfaces = GwrSurfaces(frame, settle(problem, bandwidth, stage.part(0.7, 0.85), start), bandwidth)
        estimates = surfaces.estimate(None, frame.predictors, stage.part(0.85, 1))
        problem = surfaces.shared.problem
        family, response = problem.family, problem.response
        wanted = family.suited(response, family.mean(estimates.link + response.offset), settings.dispersion)
        moved = search and len(problem.global_x) and not family.least_squares
        if last or (wanted.name == family.name and not moved):
            break
        problem = replace(problem, family=wanted)
        search = search and new_search(baseline, problem, settings)

    bandwidths = tuple(math.inf if term.is_global else bandwidth for term in frame.terms.items)
    fit = assemble("gwr", settings, baseline, family, surfaces, estimates, bandwidths, task.part(0.9, 1))
    if math.isnan(fit.summary.dof):
        raise GwrError(
            Message(
                "At a bandwidth of {bandwidth:g} every feature is fitted by itself alone. Use a larger one.",
                bandwidth=bandwidth,
            )
        )
    if search:
        factor = baseline.error_factor(search.family, family)
        fit = replace(fit, trail=tuple(replace(each, cv=each.cv * factor) for each in search.trail), range=search.range)
    return replace(fit, notes=tuple(fit_notes(fit)), warnings=tuple(fit_warnings(fit, estimates)))


def new_search(baseline: Baseline, problem: Problem, settings: Settings) -> Search:
    evaluator = Evaluator(problem, baseline.held_out, dispersion=settings.dispersion)
    bounds = search_range(baseline.frame, settings, len(problem.x))
    return Search(evaluator, problem.windows, settings, bounds, problem.family)


def prepare_search(baseline: Baseline, settings: Settings, task: Task) -> tuple[Search, Problem]:
    """The search, under the family that a first scan of the counts calls for."""
    problem = Problem.of(baseline, settings.ridge)
    if problem.family.overdispersion:  # settled already
        return new_search(baseline, problem, settings), problem
    # Under overdispersion Poisson's own best bandwidth is so narrow that it hides the dispersion.
    family = problem.family.suited(problem.response, baseline.mean, settings.dispersion)
    if not family.overdispersion:
        return new_search(baseline, problem, settings), problem
    pilot = new_search(baseline, replace(problem, family=family), replace(settings, criterion="aicc"))
    pilot.scan(task)
    problem = replace(problem, family=pilot.best.suited or problem.family)
    search = new_search(baseline, problem, settings)
    if problem.family.overdispersion and (settings.search, settings.criterion) == ("automatic", "aicc"):
        factor = baseline.error_factor(family, problem.family)
        search.trials = {each.bandwidth: replace(each, cv=each.cv * factor) for each in pilot.trail}
        search.rough = set(pilot.trials)
    return search, problem


def _prepare_fit(baseline: Baseline, settings: Settings, bandwidth: float, task: Task) -> tuple[Problem, Floats | None]:
    """Where the global model is overdispersed: under the family that a rough local fit calls for, and that fit."""
    problem = Problem.of(baseline, settings.ridge)
    if not problem.family.suited(problem.response, baseline.mean, settings.dispersion).overdispersion:
        return problem, None
    beta = problem.coefficients(bandwidth, None, task).T
    mean = problem.family.mean(dot(beta, problem.x) + problem.offset)
    return replace(problem, family=problem.family.suited(problem.response, mean, settings.dispersion)), beta


def search_time_scale(sample: Sample, settings: Settings, task: Task) -> tuple[float, list[Message]]:
    refuse(sample_problems(sample, settings))
    settings = _searchable(settings)
    bandwidths: dict[float, float] = {}
    least = math.inf

    def objective(scale: float, part: Task) -> float:
        nonlocal least
        part = part.doing(Message("Trying a time scale of {scale}", scale=number(scale)))
        frame = Frame.of(sample, replace(settings, time_scale=scale))
        if settings.resist_outliers:  # with the same weights at every scale, so that the criteria compare
            frame = resisted_globally(frame, part.local())
        baseline = Baseline.of(frame, sample.family(settings.family))
        search, problem = prepare_search(baseline, settings, part.part(0, 0.3))
        search = replace(search, thorough=False)
        shift = 0.0 if settings.criterion == "cv" else problem.family.saturated(frame.response)
        alike = min(bandwidths, key=lambda tried: abs(math.log(tried / scale)), default=math.inf)
        if settings.adaptive and not search.trials and 1 / ALIKE < alike / scale < ALIKE:
            search.start_near(bandwidths[alike], part.part(0.3, 0.7))
        best = search.run(part.part(0.3, 1), rival=least - shift)
        bandwidths[scale], least = best.bandwidth, min(least, search.objective(best) + shift)
        return search.objective(best) + shift

    return best_time_scale(sample, objective, task)


def _searchable(settings: Settings) -> Settings:
    """A given bandwidth becomes the only one that a search tries."""
    if settings.bandwidth is None:
        return settings
    only = whole(settings.bandwidth, settings)
    return replace(settings, min_bandwidth=only, max_bandwidth=only, search="automatic")


def whole(bandwidth: float, settings: Settings) -> float:
    """A number of neighbors is rounded down, as GWR4 does."""
    return float(math.floor(bandwidth) if settings.adaptive else bandwidth)
