"""Predictions at new places, against the outcomes that some of those have."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.response import weighted
from ..data.sample import Rows
from ..results.accuracy import accuracy, is_amount
from ..results.fitted import Fitted
from ..support.arrays import Floats
from ..support.messages import Message
from ..support.numerals import number
from .analysis.held_out import MEASURES
from .columns import Column, ratio_column, residual_columns


@dataclass(frozen=True)
class Scored:
    count: int
    scores: dict[str, float]
    columns: list[Column]

    def findings(self, dependent: str) -> Iterator[Message]:
        listed = [
            Message("{first} {second}", first=MEASURES[name][0], second=number(value))
            for name, value in self.scores.items()
        ]
        yield Message(
            "Against {field} in {count:,} {count:feature|features}, the predictions score: {listed}.",
            field=dependent,
            count=self.count,
            listed=listed,
        )


def score(fit: Fitted, rows: Rows, observed: Floats | None, mean: Floats) -> Scored | None:
    """`observed` is coded as the model's own y, and NaN where it is not known. None if nothing can be scored."""
    own, family = fit.frame.sample, fit.family
    if observed is None or (family.takes_trials and rows.trials is None):
        return None
    predicted = weighted(mean, rows.trials)
    known = np.isfinite(observed) & np.isfinite(predicted.reshape(len(rows), -1)[:, 0]) & _possible(fit, rows, observed)
    if not known.any():
        return None
    observed, ratios = np.where(known, observed, np.nan), is_amount(own, fit.settings.family)
    arrays: dict[str, Any] = (
        dict.fromkeys(own.arrays) | vars(replace(rows, links=None).only(known)) | {"y": observed[known]}
    )
    sample = replace(own, pairs=None, **arrays)
    columns = residual_columns(own, observed, predicted) + ([ratio_column(observed, predicted)] if ratios else [])
    return Scored(int(known.sum()), accuracy(sample, fit.settings.family, mean[known], ratios=ratios), columns)


def _possible(fit: Fitted, rows: Rows, observed: Floats) -> np.ndarray:
    """Whether each is a value that the model's type can have."""
    if rows.trials is not None:
        return (observed >= 0) & (observed <= rows.trials) & (rows.trials > 0)
    if fit.family.is_binary:
        return np.isin(observed, (0, 1))
    if fit.family.identity_link and not fit.frame.sample.log_y:
        return np.ones(len(observed), bool)
    return observed > 0 if fit.family.has_scale else observed >= 0
