"""A multiscale fit in the making: its components under the current windows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...data.frame import Frame
from ...data.layout import View
from ...data.settings import Settings
from ...results.fit import Estimates, Fit
from ...solvers.baseline import Baseline
from ...solvers.newton import MAX_STEP
from ...solvers.penalty import SEPARATION
from ...support.arrays import Floats
from ...support.messages import Message
from ...support.task import Task
from ..assembly import assemble
from ..resistance import resisted
from .backfit import Step, backfit
from .inference import respond, spot_check
from .smoothers import Additive, Sketch
from .surfaces import MultiscaleSurfaces

MAX_SCORING_ROUNDS = 60
ROUGH, TOLERANCE = 2e-3, 1e-7


@dataclass(frozen=True)
class Scale:
    """A term's windows."""

    bandwidth: float
    stretch: float = 1.0
    """Its time scale over the frame's."""


class State:
    """The components of the linear predictor, as the fit improves them."""

    def __init__(self, baseline: Baseline, settings: Settings) -> None:
        self.settings, self.family = settings, baseline.family
        self._start_at(baseline)
        self.scales: list[Scale] = []
        self.sketches: list[Sketch] = []
        self._views: dict[float, View] = {}
        self.probed = False
        """Whether the probes that give the standard errors converged."""

    def _start_at(self, baseline: Baseline) -> None:
        self.baseline, self.frame = baseline, baseline.frame
        self.means = np.average(self.frame.design, 1, self.frame.response.weight)
        self.means[0] = 0.0
        self.centered = self.frame.design - self.means[:, None]
        self.beta = baseline.beta.copy()
        self.beta[0] += self.means @ baseline.beta
        # A linear model's level is kept apart, so that tolerances are relative to what varies.
        self.level = self.beta[0] * self.family.least_squares
        self.beta[0] -= self.level
        self.components = self._components(self.beta[:, None])

    def start_from(self, fit: Fit) -> None:
        self._start_at(Baseline.of(fit.frame, self.baseline.family))
        beta = np.linalg.solve(self.frame.terms.to_original, fit.coefficients[self.frame.order].T)
        beta[0] = 0.0 if self.frame.panel else beta[0] + self.means @ beta - self.level
        self.components = self._components(np.where(np.isnan(beta).any(0), self.beta[:, None], beta))
        self.family, self.scales = fit.family, [Scale(fit.bandwidth)] * len(self.frame.terms.local)

    def view(self, stretch: float) -> View:
        if stretch not in self._views:
            self._views[stretch] = View.of(self.frame, stretch)
        return self._views[stretch]

    def use(self, scales: list[Scale], task: Task) -> None:
        known = dict(zip(self.scales, self.sketches, strict=False))
        for scale in set(scales) - set(known):
            known[scale] = Sketch.of(self.view(scale.stretch), scale.bandwidth, task)
        self.scales, self.sketches = scales, [known[scale] for scale in scales]

    def resist(self, task: Task) -> None:
        """Takes on the weights against outliers that belong to its windows."""
        earlier: list[Floats] = []

        def fitted(frame: Frame, part: Task) -> Floats:
            self._start_at(Baseline.of(frame, self.family))
            self.components = earlier.pop() if earlier else self.components
            self.converge(self.sketches, ROUGH, part)
            earlier.append(self.components)
            return self._mean()

        frame = resisted(self.frame, fitted, min(scale.bandwidth for scale in self.scales), task)
        self._start_at(Baseline.of(frame, self.family))
        self.components = earlier.pop() if earlier else self.components

    def finish(self, task: Task) -> bool:
        self.converge(self.sketches, ROUGH, task.part(0, 0.2))
        return self.converge(self._exact(task.part(0.2, 0.2)), TOLERANCE, task.part(0.2, 1))

    def infer(self, task: Task, *, converged: bool) -> tuple[Fit, Estimates, list[Message]]:
        frame, (model, target) = self.frame, self.working()
        responses = respond(model, self.sketches, self.settings.seed, task.part(0, 0.6))
        self.probed = responses.converged
        partials = target - self.components.sum(0) + self.components
        partials[0] += self.level
        model = replace(model, prior=model.prior + self.level * (np.arange(len(model.prior)) == 0))
        own, views = [scale.bandwidth for scale in self.scales], [self.view(scale.stretch) for scale in self.scales]
        surfaces = MultiscaleSurfaces(
            frame,
            model,
            self.means,
            own,
            views,
            partials,
            responses,
            not self.family.least_squares,
            _sketches=self.sketches,
        )
        estimates, traces = surfaces.at(None, frame.predictors, task.part(0.6, 0.8))
        surfaces = replace(surfaces, variances=estimates.variances)
        estimates = replace(estimates, unconverged=np.full(len(frame), not (converged and self.probed)))
        bandwidths = np.full(len(frame.terms), math.inf)
        bandwidths[frame.terms.local] = own
        settings = self.settings
        if settings.time_scales:
            settings = replace(settings, time_scales=tuple(view.stretch * (settings.time_scale or 0) for view in views))
        fit = assemble(
            "mgwr",
            settings,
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
        return replace(fit, term_traces=tuple(traces.tolist()), own_views=tuple(views)), estimates, notes

    def _components(self, beta: Floats) -> Floats:
        parts, terms = beta * self.centered, self.frame.terms
        return np.vstack([parts[terms.local], parts[terms.globals].sum(0)])[..., None]

    def _mean(self) -> Floats:
        return self.family.mean(self.components.sum(0)[:, 0] + self.frame.response.offset + self.level)

    def working(self) -> tuple[Additive, Floats]:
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

    def _exact(self, task: Task) -> list[Step]:
        return [
            sketch if sketch.exact else partial(self.view(scale.stretch).sums, scale.bandwidth, task=task)
            for sketch, scale in zip(self.sketches, self.scales, strict=True)
        ]

    def converge(self, smoothers: Sequence[Step], tolerance: float, task: Task) -> bool:
        """Backfit, and for binary and count models reweight and repeat (local scoring)."""
        change, settings = 1.0 if tolerance == ROUGH else ROUGH, self.settings
        for count in range(MAX_SCORING_ROUNDS):
            model, target = self.working()
            inner = tolerance if self.family.least_squares else max(tolerance, change / 100)
            part = task if self.family.least_squares else task.round(count)
            found, converged = backfit(model.steps(list(smoothers), target), self.components, inner, part)
            step = found - self.components
            if self.family.least_squares:
                self.components = found
                return converged
            moves = np.abs(step.sum(0))
            change = float(np.sqrt((model.weight * moves**2).sum() / model.weight.sum()))
            # Far from the solution a full step can overshoot, and late ones can swing back and forth.
            self.components = self.components + step * MAX_STEP / np.maximum(moves, MAX_STEP) / (1 + (count > 15))
            response, mean, family = self.frame.response, self._mean(), self.family
            may_switch = tolerance == ROUGH  # the last rounds only settle the family that the first ones chose
            self.family = (
                family.suited(response, mean, settings.dispersion) if may_switch else family.refitted(response, mean)
            )
            if change < 10 * tolerance:
                return converged
        return False
