"""Choosing each term's bandwidth, and fitting the model that they make."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...bandwidth.ranges import Range, search_range
from ...bandwidth.search import Search
from ...bandwidth.trials import Evaluator
from ...data.frame import Frame
from ...data.response import Response
from ...data.sample import Sample
from ...data.settings import Settings
from ...data.terms import Terms
from ...families import FAMILIES
from ...families.gaussian import Gaussian
from ...results.advice import fit_notes, fit_warnings, shrinkage_note
from ...results.fit import Estimates, Fit
from ...solvers.baseline import Baseline
from ...solvers.local import Problem
from ...solvers.newton import MAX_STEP
from ...solvers.penalty import SEPARATION
from ...support.arrays import Floats
from ...support.messages import GwrError, Message
from ...support.task import Task
from .. import shrinkage
from ..assembly import assemble
from ..gwr import fit_frame, whole
from .backfit import Step, backfit
from .inference import respond, spot_check
from .smoothers import Additive, Sketch
from .surfaces import MultiscaleSurfaces

MAX_ROWS = 250_000
MAX_VALUES = 2_000_000
"""Rows times local terms."""
MAX_SEARCH_ROUNDS = 15
MAX_SCORING_ROUNDS = 60
ROUGH, TOLERANCE = 2e-3, 1e-7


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
    baseline, first = Baseline.of(frame, FAMILIES[settings.family]), 0.5 if settings.shrinkage == "always" else 0.95
    plain, errors = _fit(baseline, settings, task.part(0, first))
    if not shrinkage.is_wanted(settings, plain.summary.cv, errors):
        return plain
    # The ridge that is best for GWR is far quicker to find.
    ridge = _start(baseline, replace(settings, shrinkage="always"), task.part(first, first)).ridge
    fit = _fit(baseline, replace(settings, ridge=ridge), task.part(first, 1))[0]
    return replace(fit, notes=(shrinkage_note(plain, fit), *fit.notes))


def _start(baseline: Baseline, settings: Settings, task: Task) -> Fit:
    return fit_frame(baseline, replace(settings, search="automatic", errors="classic"), task)


def _fit(baseline: Baseline, settings: Settings, task: Task) -> tuple[Fit, list[float]]:
    """And the leave-one-out errors of the single bandwidths that were tried."""
    given, state = given_bandwidths(baseline.frame.terms, settings), _State(baseline, settings)
    searched = search_range(baseline.frame, settings, 1) if None in given else None  # each smoother has one term
    settled, errors = True, []
    if searched:
        start = _start(baseline, replace(settings, shrinkage="never"), task.part(0, 0.1))
        errors = [trial.cv for trial in start.trail]
        state.start_from(start)
        settled = state.search(given, searched, task.part(0.1, 0.5))
    else:
        state.use([bandwidth or 0.0 for bandwidth in given], task.part(0, 0.1))
    converged = state.finish(task.part(0.5, 0.65))
    fit, estimates, notes = state.infer(task.part(0.65, 1), converged=converged)
    if math.isnan(fit.summary.dof):
        raise GwrError(Message("These bandwidths fit the data exactly, which tells nothing. Use larger ones."))
    fit = replace(fit, range=searched)
    converged = converged and state.probed
    warnings = _warnings(fit, given, settled, converged)
    notes = [*fit_notes(fit), *notes, *[Message("Backfitting converged.")] * converged]
    return replace(fit, notes=tuple(notes), warnings=(*fit_warnings(fit, estimates), *warnings)), errors


class _State:
    """The components of the linear predictor, as the fit improves them."""

    def __init__(self, baseline: Baseline, settings: Settings) -> None:
        self.baseline, self.settings, self.family = baseline, settings, baseline.family
        self.frame = frame = baseline.frame
        self.means = np.append(0.0, frame.design[1:].mean(1))
        self.centered = frame.design - self.means[:, None]
        self.beta = baseline.beta.copy()
        self.beta[0] += self.means @ baseline.beta
        # A linear model's level is kept apart, so that tolerances are relative to what varies.
        self.level = self.beta[0] * self.family.least_squares
        self.beta[0] -= self.level
        self.components = self._components(self.beta[:, None])
        self.bandwidths: list[float] = []
        self.sketches: list[Sketch] = []
        self.probed = False
        """Whether the probes that give the standard errors converged."""

    def start_from(self, fit: Fit) -> None:
        beta = np.linalg.solve(self.frame.terms.to_original, fit.coefficients[self.frame.order].T)
        beta[0] += self.means @ beta - self.level
        self.components = self._components(np.where(np.isnan(beta).any(0), self.beta[:, None], beta))
        self.family, self.bandwidths = fit.family, [fit.bandwidth] * len(self.frame.terms.local)

    def use(self, bandwidths: list[float], task: Task) -> None:
        known = dict(zip(self.bandwidths, self.sketches, strict=False))
        for bandwidth in set(bandwidths) - set(known):
            known[bandwidth] = Sketch.of(self.frame.windows, bandwidth, task)
        self.bandwidths, self.sketches = bandwidths, [known[bandwidth] for bandwidth in bandwidths]

    def search(self, given: list[float | None], bounds: Range, task: Task) -> bool:
        """Let each term choose against its partial residual, refit, and repeat until none moves."""
        traces, seen = np.zeros(len(given)), []
        for count in range(MAX_SEARCH_ROUNDS):
            part, (model, target) = task.round(count), self._working()
            bandwidths, components = [], self.components.copy()
            for term, (wanted, current) in enumerate(zip(given, self.bandwidths, strict=True)):
                residual = target - components.sum(0) + components[term]
                limits = Range(wanted, wanted) if wanted else bounds
                search = self._term_search(model, term, residual, limits, float(traces.sum() - traces[term]))
                best = search.run(part.step(term, len(given) + 1), keep=current if count else None)
                bandwidths.append(best.bandwidth)
                traces[term] = best.trace
            if bandwidths in seen:  # the same as last time, or a cycle among near ties
                return True
            seen.append(bandwidths)
            self.use(bandwidths, part.part(1, 1))
            self._converge(list(self.sketches), ROUGH, part.step(len(given), len(given) + 1))
        return False

    def finish(self, task: Task) -> bool:
        self._converge(list(self.sketches), ROUGH, task.part(0, 0.2))
        return self._converge(self._exact(task.part(0.2, 0.2)), TOLERANCE, task.part(0.2, 1))

    def infer(self, task: Task, *, converged: bool) -> tuple[Fit, Estimates, list[Message]]:
        frame, (model, target) = self.frame, self._working()
        responses = respond(model, self.sketches, self.settings.seed, task.part(0, 0.6))
        self.probed = responses.converged
        partials = target - self.components.sum(0) + self.components
        partials[0] += self.level
        model = replace(model, prior=model.prior + self.level * (np.arange(len(model.prior)) == 0))
        surfaces = MultiscaleSurfaces(
            frame,
            model,
            self.means,
            self.bandwidths,
            partials,
            responses,
            not self.family.least_squares,
            self.sketches,
        )
        estimates, traces = surfaces.at(None, frame.design, task.part(0.6, 0.8))
        surfaces = replace(surfaces, variances=estimates.variances)
        estimates = replace(estimates, unconverged=np.full(len(frame), not (converged and self.probed)))
        bandwidths = np.full(len(frame.terms), math.inf)
        bandwidths[frame.terms.local] = self.bandwidths
        fit = assemble(
            "mgwr",
            self.settings,
            self.baseline,
            self.family,
            surfaces,
            estimates,
            tuple(bandwidths.tolist()),
            task.part(0.8, 0.9),
        )
        notes = []
        if not responses.exact:
            local = frame.terms.local
            units = surfaces.units[local][:, [*local, *frame.terms.globals]]
            checked = spot_check(model, self.sketches, units, task.part(0.9, 1))
            errors = [
                abs(math.sqrt(estimates.variances[row, local[term]] / exact) - 1)
                for row, term, exact in checked
                if exact
            ]
            notes.append(
                Message(
                    "Standard errors come from {probes} seeded random probes. Against {count} worked out directly, "
                    "they are off by {typical:.1%} on average and {worst:.1%} at most.",
                    probes=responses.partials.shape[2],
                    count=len(errors),
                    typical=float(np.mean(errors)),
                    worst=max(errors),
                )
            )
        return replace(fit, term_traces=tuple(traces.tolist())), estimates, notes

    def _components(self, beta: Floats) -> Floats:
        parts, terms = beta * self.centered, self.frame.terms
        return np.vstack([parts[terms.local], parts[terms.globals].sum(0)])[..., None]

    def _mean(self) -> Floats:
        return self.family.mean(self.components.sum(0)[:, 0] + self.frame.response.offset + self.level)

    def _working(self) -> tuple[Additive, Floats]:
        """The weighted least-squares model at the current fit, and its working response."""
        terms, mean = self.frame.terms, self._mean()
        weight = np.maximum(self.frame.response.working_weight(self.family, mean), 1e-8)[:, None]
        target = self.components.sum(0) + self.frame.response.score(self.family, mean)[:, None] / weight
        least = 1e-9 if self.family.least_squares else SEPARATION.precision / (1 + self.family.overdispersion)
        x, global_x = self.centered[terms.local, :, None], self.centered[terms.globals].T
        return Additive(
            x,
            global_x,
            weight,
            self.beta[terms.local],
            least,
            SEPARATION.precision * self.baseline.separated[terms.globals],
            self.baseline.shrinkage(self.settings.ridge or 0.0),
        ), target

    def _term_search(self, model: Additive, term: int, residual: Floats, bounds: Range, others: float) -> Search:
        x, y, weight, rows = model.x[term].T, residual[:, 0], model.weight[:, 0], len(self.frame)
        response, prior = Response(y, np.zeros(rows), weight), model.prior[[term]]
        problem = Problem(self.frame.windows, Gaussian(), x, np.zeros((0, rows)), response, prior, np.zeros(0))
        problem = replace(problem, shrinkage=model.shrinkage[[term]])
        evaluator = Evaluator(problem, response.deviance(Gaussian(), prior * x[0]), part_of=(self.family, others))
        return Search(evaluator, problem.windows, self.settings, bounds, self.family, thorough=False)

    def _exact(self, task: Task) -> list[Step]:
        def afresh(bandwidth: float, values: Floats) -> Floats:
            return self.frame.windows.sums(bandwidth, values.T, task).T

        pairs = zip(self.sketches, self.bandwidths, strict=True)
        return [sketch if sketch.exact else partial(afresh, bandwidth) for sketch, bandwidth in pairs]

    def _converge(self, smoothers: list[Step], tolerance: float, task: Task) -> bool:
        """Backfit, and for binary and count models reweight and repeat (local scoring)."""
        change, settings = 1.0 if tolerance == ROUGH else ROUGH, self.settings
        for count in range(MAX_SCORING_ROUNDS):
            model, target = self._working()
            inner = tolerance if self.family.least_squares else max(tolerance, change / 100)
            part = task if self.family.least_squares else task.round(count)
            found, converged = backfit(model.steps(smoothers, target), self.components, inner, part)
            step = found - self.components
            if self.family.least_squares:
                self.components = found
                return converged
            moves = np.abs(step.sum(0))
            change = float(np.sqrt((model.weight * moves**2).sum() / model.weight.sum()))
            # Far from the solution a full step can overshoot, and late ones can swing back and forth.
            self.components = self.components + step * MAX_STEP / np.maximum(moves, MAX_STEP) / (1 + (count > 15))
            y, mean = self.frame.response.y, self._mean()
            may_switch = tolerance == ROUGH  # the last rounds only settle the family that the first ones chose
            self.family = (
                self.family.suited(y, mean, settings.dispersion) if may_switch else self.family.refitted(y, mean)
            )
            if change < 10 * tolerance:
                return converged
        return False


def given_bandwidths(terms: Terms, settings: Settings) -> list[float | None]:
    """One entry per local term, from a list by local term or by variable."""
    listed = list(settings.bandwidths)
    local = [terms.items[j] for j in terms.local]
    if len(listed) == len(terms.variables) + 1 != len(local):
        listed = [listed[0 if term.column is None else term.column + 1] for term in local]
    if listed and len(listed) != len(local):
        raise GwrError(
            Message(
                "{given} {given:bandwidth was|bandwidths were} given, but the model needs {needed}, for {terms}. Leave "
                "an entry blank to have it searched.",
                given=len(listed),
                needed=len(local),
                terms=[term.name for term in local],
            )
        )
    return [value and whole(value, settings) for value in listed] or [None] * len(local)


def _warnings(fit: Fit, given: list[float | None], settled: bool, converged: bool) -> Iterator[Message]:
    if not converged:
        yield Message(
            "Backfitting did not converge, so the coefficients are provisional. Leave out one of two similar "
            "fields, make it global, or raise the minimum bandwidth."
        )
    if not settled:
        yield Message("The bandwidths were still moving when the search ended. Several sets fit about equally well.")
    searched = [j for j, bandwidth in zip(fit.frame.terms.local, given, strict=True) if bandwidth is None]
    if fit.range and (narrow := [fit.names[j] for j in searched if fit.range.is_at_floor(fit.bandwidths[j])]):
        yield Message(
            "The bandwidth of {fields} is the lower limit of the search: {fields:it varies|they vary} at a finer scale "
            "than that allows, or an important variable is missing.",
            fields=narrow,
        )
