"""Stepwise selection by robust tests. AICc assumes clean noise, and on real data would take nearly every field."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...bandwidth.time_scale import even_time_scale
from ...data.checks import MAX_LOCAL_TERMS, collinearity_problems
from ...data.frame import Frame
from ...data.sample import Sample
from ...data.settings import Settings
from ...models.gwr import fit_frame, search_time_scale
from ...results.advice import CLEAR_GAIN
from ...results.fit import Fit
from ...solvers.baseline import Baseline
from ...support.arrays import Floats
from ...support.linalg import Factor, product
from ...support.messages import GwrError, Message, refuse
from ...support.task import Task
from .evidence import Evidence, weigh

MAX_CANDIDATES = 40
TWIN_VIF = 10.0
"""A field is a twin of the chosen ones if its variance inflation among them would be more."""
ROWS_PER_TERM = 5
ALIKE = 0.5
"""The squared correlation from which one field is tried in place of another, as a rival."""
STEPS_PER_CANDIDATE = 3
SLACK = 3.0
"""A choice is taken back only at so many times the p-value that made it, or close calls would go to and fro."""
GREAT_GAIN, GREAT_GAIN_PER_ROW = 20.0, 0.05
"""In AICc: about a twentieth of the misfit, which even correlated noise seldom gives. It decides close tests."""

Roles = frozenset[tuple[int, bool]]
"""The columns in a model, each with whether it varies."""


@dataclass(frozen=True)
class Tried:
    """A model that was fitted."""

    roles: Roles
    change: Message
    """From the model before it, or for a rival from the chosen one."""
    bandwidth: float
    parameters: float
    aicc: float
    """With `shift`, it compares across overdispersions."""
    shift: float
    predicted: float
    """The leave-one-out share explained."""


@dataclass(frozen=True)
class Outcome:
    sample: Sample
    """With all the candidates, in the frame's order."""
    required: frozenset[int]
    fit: Fit
    """Of the chosen model, with classic errors."""
    path: list[Tried]
    """It ends in the chosen model."""
    rivals: list[Tried]
    evidence: list[Evidence]
    twins: dict[int, int]
    """Each candidate that nearly repeats the chosen ones, and the one that it is most like."""
    level: float
    """What a p-value had to be under."""


def choose(sample: Sample, settings: Settings, required: list[int], alpha: float, task: Task) -> Outcome:
    if not 0 < len(sample.variables) <= MAX_CANDIDATES:
        raise GwrError(
            Message(
                "Give from 1 to {limit} candidate fields, not {count}.",
                limit=MAX_CANDIDATES,
                count=len(sample.variables),
            )
        )
    roles, settings = frozenset((column, False) for column in required), replace(settings, errors="classic")
    path = []
    if sample.times is not None and settings.time_scale is None:
        # The scale depends on the fields, so they are first chosen under a neutral one.
        first = _Stepwise.of(sample, replace(settings, time_scale=even_time_scale(sample)), required, alpha)
        roles = first.run(roles, Message("Start"), task.part(0, 0.2))
        scale = search_time_scale(subset(sample, roles), settings, task.part(0.2, 0.8))[0]
        settings, path, task = replace(settings, time_scale=scale), first.path, task.part(0.8, 1)
    steps = _Stepwise.of(sample, settings, required, alpha)
    roles = steps.run(roles, Message("Search the time scale") if path else Message("Start"), task.part(0, 0.85))
    steps.try_rivals(roles, task.part(0.85, 1))
    twins = {j: twin for j in steps.others(roles) if (twin := steps.twin(j, roles)) is not None}
    found = path + steps.path, steps.rivals, steps.evidence, twins, steps.level
    return Outcome(steps.every.sample, steps.required, steps.fit, *found)


def subset(sample: Sample, roles: Roles) -> Sample:
    varies = dict(roles)
    variables = tuple(replace(each, is_global=not varies.get(j)) for j, each in enumerate(sample.variables))
    return replace(sample, variables=variables).with_variables(np.isin(np.arange(len(variables)), list(varies)))


@dataclass
class _Stepwise:
    every: Frame
    settings: Settings
    required: frozenset[int]
    alpha: float
    path: list[Tried] = field(default_factory=list)
    rivals: list[Tried] = field(default_factory=list)
    seen: set[Roles] = field(default_factory=set)
    fit: Fit = field(init=False)
    evidence: list[Evidence] = field(init=False)

    @classmethod
    def of(cls, sample: Sample, settings: Settings, required: list[int], alpha: float) -> "_Stepwise":
        every = Frame.of(sample, settings, MAX_LOCAL_TERMS, linear=False)
        insisted = every.of_same_rows(subset(every.sample, frozenset((column, False) for column in required)))
        refuse(collinearity_problems(insisted.terms, insisted.design))
        return cls(every, settings, frozenset(required), alpha)

    @property
    def level(self) -> float:
        return self.alpha / max(len(self.every.terms.variables) - len(self.required), 1)

    def run(self, roles: Roles, change: Message, task: Task) -> Roles:
        """No model is visited twice, so it ends."""
        steps = STEPS_PER_CANDIDATE * len(self.every.terms.variables)
        self._move_to(*self._fitted(roles, change, task.part(0, 0.05)), task.part(0.05, 0.07))
        for count in range(steps):
            part = task.part(1 - 0.93 * 0.85**count, 1 - 0.93 * 0.85 ** (count + 1))
            for wanted, words, needed in self._moves(roles):
                if wanted in self.seen:
                    continue
                fit, tried = self._fitted(wanted, words, part.part(0, 0.7))
                if self.path[-1].aicc + self.path[-1].shift - tried.aicc - tried.shift > needed:
                    roles = wanted
                    self._move_to(fit, tried, part.part(0.7, 1))
                    break
            else:
                break
        return roles

    def _moves(self, roles: Roles) -> Iterator[tuple[Roles, Message, float]]:
        """The most pressing first, each with the fall in AICc that it needs."""
        evidence, level, great = self.evidence, self.level, GREAT_GAIN + GREAT_GAIN_PER_ROW * len(self.every)
        for column, varies in sorted(roles, key=lambda role: (-evidence[role[0]].effect, role)):
            if evidence[column].effect >= SLACK * level and column not in self.required:
                yield *self._without(roles, column, varies), -great
        if rising := [j for j, varies in roles if not varies and self._varies(j, roles)]:
            yield *self._turned(roles, rising), -math.inf
        wanted = sorted((j for j in self.others(roles) if evidence[j].effect < self.alpha), key=self._rank)
        twins = {j: self.twin(j, roles) for j in wanted}
        free = [j for j in wanted if twins[j] is None and self._has_room(roles, j)]
        yield from ((*self._with(roles, j), -math.inf) for j in free if evidence[j].effect < level)
        yield from ((*self._with(roles, j, SLACK + len(roles)), great) for j in free if evidence[j].gain > great / 2)
        # Only now, since a missing field is noise that hides variation.
        for column, varies in sorted(roles, key=lambda role: (-evidence[role[0]].variation, role)):
            is_close = evidence[column].variation < self.alpha
            if varies and not self._varies(column, roles, SLACK):
                yield *self._turned(roles, [column]), -CLEAR_GAIN if is_close else -great
            elif is_close and not varies:
                yield *self._turned(roles, [column]), CLEAR_GAIN
        for column, twin in twins.items():
            if twin is not None and twin not in self.required and self._may_replace(roles, twin, column):
                yield *self._swapped(roles, twin, column), 0.0

    def try_rivals(self, roles: Roles, task: Task) -> None:
        """The closest calls, at the chosen bandwidth: a field more, a field less, another role, and a look-alike."""
        evidence, free = self.evidence, sorted(role for role in roles if role[0] not in self.required)
        spare = [j for j in self.others(roles) if self.twin(j, roles) is None and self._has_room(roles, j)]
        moves = [self._with(roles, j) for j in sorted(spare, key=lambda j: evidence[j].effect)[:2]]
        moves += [self._without(roles, *role) for role in sorted(free, key=lambda role: evidence[role[0]].gain)[:1]]
        may_vary = [j for j, _ in sorted(roles) if not self.every.terms.variables[j].is_global]
        may_vary.sort(key=lambda j: abs(np.log(evidence[j].variation / self.alpha * (SLACK + len(roles)) + 1e-99)))
        moves += [self._turned(roles, [j]) for j in may_vary[:1]]
        likeness = [(self._explained(j, [i]), i, j) for i, _ in free for j in self.others(roles)]
        alike = [(i, j) for share, i, j in sorted(likeness, reverse=True) if share > ALIKE]
        moves += [self._swapped(roles, i, j) for i, j in alike if self._may_replace(roles, i, j)][:2]
        self.settings = replace(self.settings, bandwidth=self.fit.bandwidth, ridge=self.fit.ridge)
        for index, (wanted, words) in enumerate(moves):
            try:
                self.rivals.append(self._fitted(wanted, words, task.step(index, len(moves)))[1])
            except GwrError:  # it needs a wider bandwidth than the chosen model's
                continue

    def others(self, roles: Roles) -> list[int]:
        return [column for column in range(len(self.every.terms.variables)) if column not in dict(roles)]

    def twin(self, column: int, roles: Roles) -> int | None:
        chosen = sorted(dict(roles))
        if not chosen or self._explained(column, chosen) <= 1 - 1 / TWIN_VIF:
            return None
        return max(chosen, key=lambda other: self._explained(column, [other]))

    def _explained(self, column: int, by: list[int]) -> float:
        """The greatest share of the variance of any combination of its terms."""
        own, others = (np.flatnonzero(np.isin(self._columns, each)) for each in ([column], by))
        floor, covariance = 1e-9, self._covariance
        shared = Factor.of(covariance[np.ix_(others, others)], floor).forward(covariance[np.ix_(others, own)])
        shared = Factor.of(covariance[np.ix_(own, own)], floor).forward(shared.T)
        return float(np.linalg.eigvalsh(shared @ shared.T)[-1])

    @cached_property
    def _columns(self) -> Floats:
        return np.array([term.column for term in self.every.terms.items[1:]])

    @cached_property
    def _covariance(self) -> Floats:
        centered = self.every.design[1:] - self.every.design[1:].mean(1, keepdims=True)
        return product(centered, centered.T) / len(self.every)

    def _rank(self, column: int) -> tuple[float, int]:
        """Rounded, so that of exact twins the one that was listed first wins."""
        return -float(f"{self.evidence[column].gain:.6g}"), column

    def _varies(self, column: int, roles: Roles, slack: float = 1.0) -> bool:
        return self.evidence[column].variation < slack * self.alpha / (SLACK + len(roles))

    def _has_room(self, roles: Roles, column: int) -> bool:
        terms = 1 + np.isin(self._columns, [*dict(roles), column]).sum()
        return bool(ROWS_PER_TERM * terms <= len(self.every) - self.every.level_count)

    def _may_replace(self, roles: Roles, old: int, new: int) -> bool:
        return self.twin(new, frozenset(role for role in roles if role[0] != old)) is None

    def _with(self, roles: Roles, column: int, slack: float = 1.0) -> tuple[Roles, Message]:
        varies, name = self._varies(column, roles, slack), self._name(column)
        words = Message("Add {field}, varying", field=name) if varies else Message("Add {field}, global", field=name)
        return roles | {(column, varies)}, words

    def _without(self, roles: Roles, column: int, varies: bool) -> tuple[Roles, Message]:
        return roles - {(column, varies)}, Message("Remove {field}", field=self._name(column))

    def _swapped(self, roles: Roles, old: int, new: int) -> tuple[Roles, Message]:
        varies = dict(roles)[old]
        role = new, varies and not self.every.terms.variables[new].is_global
        words = Message("Take {new} in place of {old}", new=self._name(new), old=self._name(old))
        return roles - {(old, varies)} | {role}, words

    def _turned(self, roles: Roles, columns: list[int]) -> tuple[Roles, Message]:
        """These all vary, or are all global, and take the other role."""
        names = [self._name(column) for column in sorted(columns)]
        varied = dict(roles)[columns[0]]
        words = Message("Make {fields} global", fields=names) if varied else Message("Let {fields} vary", fields=names)
        return frozenset((column, varies != (column in columns)) for column, varies in roles), words

    def _name(self, column: int) -> str:
        return self.every.terms.variables[column].name

    def _fitted(self, roles: Roles, change: Message, task: Task) -> tuple[Fit, Tried]:
        self.seen.add(roles)
        task = task.doing(change)
        frame = self.every.of_same_rows(subset(self.every.sample, roles))
        fit = fit_frame(Baseline.of(frame, frame.sample.family(self.settings.family)), self.settings, task)
        shift, summary = fit.family.saturated(fit.frame.response), fit.summary
        return fit, Tried(roles, change, fit.bandwidth, summary.trace, fit.aicc, shift, summary.predicted)

    def _move_to(self, fit: Fit, tried: Tried, task: Task) -> None:
        self.fit, self.evidence = fit, weigh(self.every, fit, list(dict(tried.roles)), task)
        self.path.append(tried)
