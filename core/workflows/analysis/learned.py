"""The analysis of a learner."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...data.study import Study
from ...models.learning.fit import Learned
from ...models.learning.rivals import Rivals, compare_rivals
from ...support.messages import Message
from ...support.task import Task
from ..columns import Column, mean_columns, residual_columns, term_columns
from .base import Analysis, Inference, Table, bandwidth_sentence, model_sentence, time_sentences
from .held_out import Contest
from .meaning import role_sentences


@dataclass(frozen=True)
class LearnerAnalysis(Analysis):
    fit: Learned
    rivals: Rivals

    @property
    def contest(self) -> Contest:
        entries = [(Message("Local learner"), self.rivals.local), (Message("Global learner"), self.rivals.everywhere)]
        return Contest(entries + ([(Message("Linear GWR"), self.rivals.linear)] if self.rivals.linear else []))

    def columns(self) -> list[Column]:
        fit = self.fit
        names = ["", *(variable.name for variable in fit.frame.terms.variables)]
        return [
            *mean_columns(fit.mean, fit.family),
            *residual_columns(fit.observed, fit.mean, log_y=fit.frame.sample.log_y),
            Column("LOCAL_R2", fit.explained),
            Column("LOCAL_RMSE", fit.errors),
            *term_columns("IMP", names, range(1, len(names)), fit.importance),
            Column("NEIGHBORS", fit.neighbors),
        ]

    def findings(self, study: Study) -> Iterator[Message]:
        yield model_sentence(study)
        yield from role_sentences(study)
        yield bandwidth_sentence(study, self.fit)
        yield from time_sentences(study, self.fit)
        yield from self.fit.notes
        yield self.contest.ranking()

    def table(self) -> Table:
        return self.contest.table()


def analyze_learner(fit: Learned, inference: Inference, task: Task) -> LearnerAnalysis:
    return LearnerAnalysis(fit, inference, compare_rivals(fit, task))
