"""What every learner gives: held-out results, and predictions with intervals from those."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from ...data.checks import sample_warnings
from ...data.frame import Frame
from ...data.response import weighted
from ...data.sample import Rows
from ...data.settings import Settings
from ...families.gaussian import Gaussian
from ...results.advice import event_notes, table_warnings
from ...results.diagnostics import LocalFit, unvarying_flag
from ...results.fitted import Fitted
from ...results.intervals import Intervals, Margins
from ...results.prediction import Prediction, reach_flags
from ...spatial.tiles import Tile, gather, neighbors_of, radii_of
from ...spatial.windows import columns_of
from ...support.arrays import TINY, Floats, Indices
from ...support.messages import Message, raised
from ...support.task import Task


@dataclass(frozen=True)
class HeldOutTrial:
    bandwidth: float
    error: float
    """Root mean squared; for a binary model its square is the Brier score."""


@dataclass(frozen=True, kw_only=True)
class Learned(Fitted):
    """With more than two classes, a prediction is a row of probabilities."""

    held_out: Floats
    """Each row's prediction by models that never saw it, on the scale that is modeled."""
    importance: Floats
    """(rows, variables)."""
    explained: Floats
    """Local R² of the held-out predictions; for classes, the share that is right."""
    errors: Floats
    """Their local root mean squared error."""
    neighbors: Indices
    trail: tuple[HeldOutTrial, ...] = ()

    @property
    def mean(self) -> Floats:
        """`held_out`, as a prediction would give it."""
        return self.frame.sample.unlogged(self.held_out)

    @property
    def left_out(self) -> Floats:
        return self.mean

    def settled(self) -> Settings:
        return replace(self.settings, bandwidth=self.bandwidth)

    @abstractmethod
    def _means(self, rows: Rows, task: Task) -> Floats: ...

    def _predict(self, rows: Rows, task: Task, alpha: float) -> Prediction:
        frame, mean = self.frame, self._means(rows, task)
        outside = zip(frame.terms.names, frame.outside(frame.terms.design(rows.X)).T, strict=True)
        flags = [
            *reach_flags(frame, self.radii, self.bandwidth, self.places(rows), task),
            *raised((Message("{field} is outside its range", field=name), marks) for name, marks in outside),
            *frame.terms.unseen_flags(rows.X),
        ]
        if self.family.classes:
            none = np.full(len(mean), np.nan)
            return Prediction(mean=mean, standard_error=1 - mean.max(1), low=none, high=none, flags=flags)
        margins, limits = self._margins(rows, mean, alpha, task), (0, 1) if self.family.is_binary else (-np.inf, np.inf)
        low, high = (mean + margins.low).clip(*limits), (mean + margins.high).clip(*limits)
        return Prediction(mean=mean, standard_error=margins.standard_error, low=low, high=high, flags=flags)

    def _margins(self, rows: Rows, mean: Floats, alpha: float, task: Task) -> Margins:
        frame = self.frame
        if self.settings.errors == "robust" and not self.family.is_binary:
            return self._intervals.at(rows.points(self.settings.time_scale), mean, alpha, task.threads)
        error = self.errors[frame.order[frame.windows.neighborhood.nearest_to(1, self.places(rows))[1][:, 0]]]
        return Margins(error, ndtri(alpha / 2) * error, -ndtri(alpha / 2) * error)

    @cached_property
    def _intervals(self) -> Intervals:
        held_out = self.held_out[self.frame.order]
        return Intervals(self.frame.points, held_out, self.frame.response.y - held_out)


def describe(
    frame: Frame, settings: Settings, bandwidth: float, mean: Floats, task: Task, changes: Floats | None = None
) -> dict[str, Any]:
    """The fields of `Learned` that follow from held-out means in the frame's order.

    Among them is the importance, if there are `changes`, (variables, rows), whose local shares it is.
    """
    response, family = frame.response, frame.sample.family(settings.family)
    squares = ((response.y - mean) ** 2).reshape(len(frame), -1).sum(1) / (2 if family.classes else 1)
    is_right = mean.argmax(1) == response.y.argmax(1) if family.classes else np.zeros(len(frame))
    values = weighted(
        np.vstack([np.ones(len(frame)), squares, is_right, *([] if changes is None else changes)]), response.weight
    )
    columns, local_fit = columns_of(values), None if family.classes else LocalFit(response, Gaussian(), mean)
    overall = values[3:].mean(1, keepdims=True)  # as one more row, for a window that has none with changes

    def work(batch: list[Tile]) -> dict[str, np.ndarray]:
        sums = gather(batch, columns)[:, 0]
        shares = (sums[3:] + overall).clip(0)
        return {
            "explained": local_fit(batch) if local_fit else (sums[2] / sums[0]).clip(0, 1),
            "errors": np.sqrt((sums[1] / sums[0]).clip(0)),
            "neighbors": neighbors_of(batch),
            "radii": radii_of(batch),
            "importance": (shares / (shares.sum(0) + TINY)).T,
        }

    found = {
        name: frame.restore(each) for name, each in frame.windows.collect(bandwidth, work, task, interior=True).items()
    }
    return found | {
        "kind": "learn",
        "settings": settings,
        "family": family,
        "frame": frame,
        "held_out": frame.restore(mean),
        "flags": raised([unvarying_flag(frame, found["explained"])]),
        "notes": tuple(event_notes(frame.sample)),
        "warnings": (*sample_warnings(frame.sample, frame.sites), *table_warnings(frame, bandwidth)),
    }
