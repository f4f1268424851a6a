"""Each term chooses its windows against its partial residual, until none moves."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...bandwidth.ladder import Ladder
from ...bandwidth.ranges import Range, search_range
from ...bandwidth.search import Search
from ...bandwidth.trials import Evaluator
from ...data.frame import Frame
from ...data.layout import View
from ...data.response import Response
from ...families.gaussian import Gaussian
from ...solvers.local import Problem
from ...spatial.lists import Lists
from ...support.arrays import Floats
from ...support.messages import Message
from ...support.task import Task
from .smoothers import Additive
from .state import ROUGH, Scale, State

MAX_ROUNDS = 15
TIME_ROUND = 1
"""The round in which time scales are chosen, once the bandwidths are roughly right."""
SLOWEST, FASTEST, STEP = -10.0, 6.0, 2.0
"""Powers of two, times the model's common time scale."""
OWN_SCALE_PRICE = 6.0
"""In AICc: what a term must gain by a time scale of its own."""


@dataclass
class TermSearch:
    state: State
    bandwidths: list[float | None]
    stretches: list[float | None]
    """Both as given. None is searched."""
    _ranges: dict[float, Range] = field(default_factory=dict)
    lists: Lists = field(default_factory=Lists)
    """Under the model's common time scale."""

    def range(self, stretch: float) -> Range:
        if stretch not in self._ranges:  # each smoother has one term
            self._ranges[stretch] = search_range(self.state.view(stretch).layout, self.state.settings, 1)
        return self._ranges[stretch]

    def run(self, task: Task) -> bool:
        """Whether they settled."""
        state, count = self.state, len(self.bandwidths)
        traces, seen = np.zeros(count), []
        for done in range(MAX_ROUNDS):
            part, (model, target), scales = task.round(done), state.working(), []
            for term, current in enumerate(state.scales):
                residual = target - state.components.sum(0) + state.components[term]
                others = float(traces.sum() - traces[term]) + state.frame.level_count
                each, step = _Term(self, model, term, residual[:, 0], others), part.step(term, count + 1)
                name = state.frame.terms.names[state.frame.terms.local[term]]
                step = step.doing(Message("Round {round}: the bandwidth of {term}", round=done + 1, term=name))
                stretch = self.stretches[term]
                if stretch is None:
                    stretch = each.best_stretch(step) if done == TIME_ROUND else current.stretch
                keep = current.bandwidth if done and stretch == current.stretch else None
                if keep and done > TIME_ROUND:
                    each.search(stretch).start_near(keep, step.local())
                best = each.search(stretch).run(step, keep=keep)
                scales.append(Scale(best.bandwidth, stretch))
                traces[term] = best.trace
            if scales in seen:  # the same as last time, or a cycle among near ties
                return True
            seen.append(scales)
            state.use(scales, part.part(1, 1))
            state.converge(state.sketches, ROUGH, part.step(count, count + 1))
        return False


@dataclass
class _Term:
    whole: TermSearch
    model: Additive
    term: int
    residual: Floats
    others: float
    """The trace of the rest of the model."""
    _searches: dict[float, Search] = field(default_factory=dict)

    def search(self, stretch: float) -> Search:
        if stretch not in self._searches:
            self._searches[stretch] = self._new_search(stretch)
        return self._searches[stretch]

    def best_stretch(self, task: Task) -> float:
        """From the best of a few, it walks on for as long as that pays."""

        def objective(power: float, part: Task) -> float:
            search = self.search(2**power)
            return search.objective(search.run(part)) + OWN_SCALE_PRICE * (power != 0)

        ladder = Ladder(objective, SLOWEST, FASTEST, task, math.ceil((FASTEST - SLOWEST) / STEP) + 1)
        best, last = ladder.best_after(0.0, -2 * STEP, -4 * STEP, STEP), 0.0
        while best != last:
            best, last = ladder.best_after(best - STEP, best + STEP), best
        return 2**best

    def _new_search(self, stretch: float) -> Search:
        state, given = self.whole.state, self.whole.bandwidths[self.term]
        bounds = Range(given, given) if given else self.whole.range(stretch)
        evaluator = term_evaluator(state.frame, state.view(stretch), self.model, self.term, self.residual)
        evaluator = replace(
            evaluator, part_of=(state.family, self.others), lists=self.whole.lists if stretch == 1 else Lists()
        )
        return Search(evaluator, evaluator.problem.windows, state.settings, bounds, state.family, thorough=False)


def term_evaluator(frame: Frame, view: View, model: Additive, term: int, residual: Floats) -> Evaluator:
    """Of one local term against its partial residual."""
    rows, whole = len(residual), frame.response
    prices: dict[str, Any] = {"case_weight": whole.case_weight, "design_effect": whole.design_effect}
    response = replace(Response(residual, np.zeros(rows), model.weight[:, 0]), **prices).take(view.rows)
    x, prior = view.inward(model.x[term]).T, model.prior[[term]]
    problem = Problem(view.layout.windows, Gaussian(), x, np.zeros((0, rows)), response, prior, np.zeros(0))
    problem = replace(problem, shrinkage=model.shrinkage[[term]])
    return Evaluator(problem, response.deviance(Gaussian(), prior * x[0]))
