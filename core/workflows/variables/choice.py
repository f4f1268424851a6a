"""A selection of variables, in words and tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...data.study import Study
from ...support.messages import Message
from ...support.numerals import number, p_value
from ..analysis.base import Cell, Table, bandwidth_sentence, time_sentences
from ..columns import Column, as_text
from .search import Outcome, Roles, Tried

NEAR = 10.0
"""In AICc: a rival that is no further behind fits about as well."""


@dataclass(frozen=True)
class VariableChoice:
    outcome: Outcome

    @property
    def roles(self) -> Roles:
        return self.outcome.path[-1].roles

    def names(self, roles: Roles | None = None, *, varying: bool | None = None) -> list[str]:
        """In the order of the candidates. By default, of the chosen model."""
        chosen = sorted(self.roles if roles is None else roles)
        return [self.outcome.sample.variables[j].name for j, varies in chosen if varying in (None, varies)]

    def gap(self, tried: Tried) -> float:
        """Its AICc less the chosen model's."""
        chosen = self.outcome.path[-1]
        return tried.aicc + tried.shift - chosen.aicc - chosen.shift

    def findings(self, study: Study) -> Iterator[Message]:
        outcome = self.outcome
        yield Message(
            "Of {count} {count:candidate|candidates} to explain {dependent}, {chosen} {chosen:was|were} chosen, with "
            "{used:,} of {total:,} features.",
            count=len(study.sample.variables),
            dependent=study.sample.dependent,
            chosen=len(self.roles),
            used=len(study.sample),
            total=study.selection.filled,
        )
        if fields := self.names(varying=True):
            yield Message("The effect of {fields} varies from place to place.", fields=fields)
        if fields := self.names(varying=False):
            yield Message("{fields} {fields:needs|need} only one coefficient for the whole area.", fields=fields)
        if fields := [study.sample.variables[j].name for j in outcome.twins]:
            yield Message(
                "{fields} nearly {fields:repeats|repeat} what was chosen, so the data can hardly tell which has the "
                "effect.",
                fields=fields,
            )
        for j, twin in outcome.twins.items():
            if twin in outcome.required and outcome.evidence[j].effect < outcome.level:
                yield Message(
                    "{field} explains more than {required} does, and was kept out only because that is required.",
                    field=study.sample.variables[j].name,
                    required=study.sample.variables[twin].name,
                )
        yield bandwidth_sentence(study, outcome.fit)
        yield from time_sentences(study, outcome.fit)
        if any(self.gap(rival) < NEAR for rival in outcome.rivals):
            yield Message(
                "Some rivals fit about as well or better by AICc. That assumes independent, equal noise, so the tests "
                "decide; but what you know of the subject is a good reason to prefer one."
            )
        yield Message(
            "Significance after selection is optimistic, since the same data chose the fields. Say so when you report "
            "it, or confirm the model on other data."
        )

    def table(self) -> Table:
        outcome, roles, rows = self.outcome, dict(self.roles), []
        for j, (variable, found) in enumerate(zip(outcome.sample.variables, outcome.evidence, strict=True)):
            role: Cell = Message("left out") if j not in roles else Message("varies") if roles[j] else Message("global")
            if j in outcome.required:
                role = Message("{name} ({value})", name=role, value=Message("required"))
            elif j in outcome.twins:
                role = Message("left out, as a twin of {field}", field=outcome.sample.variables[outcome.twins[j]].name)
            variation = "–" if variable.is_global else p_value(found.variation)
            rows.append([variable.name, role, p_value(found.effect), variation])
        order = sorted(range(len(rows)), key=lambda j: (j not in roles, outcome.evidence[j].effect))
        header = [Message("Field"), Message("Choice"), Message("p-value of an effect"), Message("p-value of variation")]
        return header, [rows[j] for j in order]

    def models_table(self, models: list[Tried]) -> Table:
        header = [Message("Change"), Message("Bandwidth"), Message("Effective parameters")]
        header += [Message("AICc less the chosen model's"), Message("Share explained, leaving one out")]
        return header, [
            [
                each.change,
                number(each.bandwidth),
                f"{each.parameters:.1f}",
                f"{self.gap(each):+.1f}",
                f"{each.predicted:.3f}",
            ]
            for each in models
        ]

    def columns(self, say: Callable[[Message], str] = str) -> list[Column]:
        """A row for each model that was tried."""
        path, chosen = self.outcome.path, self.outcome.path[-1]
        models = [*path, *self.outcome.rivals]
        texts = {
            "KIND": [*["step"] * (len(path) - 1), "chosen", *["rival"] * len(self.outcome.rivals)],
            "CHANGE": [say(each.change) for each in models],
            "VARYING": [";".join(self.names(each.roles, varying=True)) for each in models],
            "GLOBAL": [";".join(self.names(each.roles, varying=False)) for each in models],
        }
        numbers = {
            "BANDWIDTH": [each.bandwidth for each in models],
            "PARAMETERS": [each.parameters for each in models],
            "AICC": [chosen.aicc + self.gap(each) for each in models],
            "DELTA_AICC": [self.gap(each) for each in models],
            "LOO_R2": [each.predicted for each in models],
        }
        return [
            Column("STEP", np.arange(1, len(models) + 1)),
            *(Column(name, np.array(list(map(as_text, values)), object)) for name, values in texts.items()),
            *(Column(name, np.array(values, float)) for name, values in numbers.items()),
        ]
