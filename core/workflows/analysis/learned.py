"""The analysis of a learner."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...data.study import Study
from ...models.learning.blend.fit import Blend
from ...models.learning.blend.parts import PARTS
from ...models.learning.learned import Learned
from ...models.learning.local import LocalLearner
from ...models.learning.rivals import Rivals, compare_rivals, scores_of
from ...support.messages import Message
from ...support.numerals import number
from ...support.task import Task
from ..columns import Column, mean_columns, residual_columns, term_columns
from .base import Analysis, Cell, Inference, Table, bandwidth_sentence, model_sentence, time_sentences
from .held_out import Contest
from .meaning import role_sentences


@dataclass(frozen=True)
class LearnerAnalysis(Analysis):
    fit: Learned
    rivals: Rivals

    @property
    def contest(self) -> Contest:
        own, everywhere = Message("Local learner"), Message("Global learner")
        if isinstance(self.fit, Blend):
            own, everywhere = Message("Blend"), PARTS[2]
        entries = [(own, self.rivals.local), (everywhere, self.rivals.everywhere)]
        return Contest(entries + ([(Message("Linear GWR"), self.rivals.linear)] if self.rivals.linear else []))

    def columns(self) -> list[Column]:
        fit = self.fit
        names = ["", *(variable.name for variable in fit.frame.terms.variables)]
        return [
            *mean_columns(fit.mean, fit.family),
            *residual_columns(fit.frame.sample, fit.observed, fit.mean),
            Column("LOCAL_ACC" if fit.family.classes else "LOCAL_R2", fit.explained),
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
        if isinstance(self.fit, Blend):
            shares = zip(PARTS, self.fit.shares, strict=True)
            listed = [Message("{name} ({value})", name=name, value=f"{share:.0%}") for name, share in shares]
            yield Message("The shares of the blend's parts are: {listed}.", listed=listed)

    def parts_table(self) -> Table | None:
        """What each part of a blend adds."""
        if not isinstance(fit := self.fit, Blend):
            return None
        rows: list[list[Cell]] = []
        for index, (name, share) in enumerate(zip(PARTS, fit.shares, strict=True)):
            alone, without = (scores_of(fit, each)["RMSE"] for each in (fit.parts[index], fit.without(index)))
            added = without / self.rivals.local["RMSE"] - 1
            rows.append([name, f"{share:.0%}", number(alone), number(without), f"{added:+.1%}"])
        header = [
            Message("Part"),
            Message("Share"),
            Message("RMSE alone"),
            Message("RMSE without it"),
            Message("Change"),
        ]
        return header, rows

    def tables(self) -> dict[str, Table]:
        parts = self.parts_table()
        return {"accuracy": self.contest.table()} | ({"parts": parts} if parts else {})


def analyze_learner(fit: "LocalLearner | Blend", inference: Inference, task: Task) -> LearnerAnalysis:
    return LearnerAnalysis(fit, inference, compare_rivals(fit, task))
