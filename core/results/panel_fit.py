"""A panel's fit. The slopes come from departures from the sites' means, and this puts the sites' levels back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from ..data.frame import Frame
from ..data.panel import Panel
from ..data.sample import Rows
from ..support.arrays import Floats, Mask
from ..support.linalg import dot, product
from ..support.messages import Message, raised
from ..support.task import Task
from .fit import Fit
from .intervals import Intervals
from .prediction import Prediction

NEW_SITE = Message("new site: its level is that of the sites around it")
ALL_OUTLIERS = Message("its site's rows disagree, so its level is in doubt")
ONLY_ROW = Message("the only row of its site")


@dataclass(frozen=True, kw_only=True)
class PanelFit(Fit):
    """Its intercept is the site's level, which has no standard error. `fitted` and `y` are within the site."""

    @property
    def panel(self) -> Panel:
        return cast(Panel, self.frame.panel)

    @property
    def offset(self) -> Floats:
        return self.panel.means[-1, self.panel.sites]

    @property
    def mean(self) -> Floats:
        return self.frame.sample.unlogged(self.fitted + self.frame.restore(self.offset))

    def _predict(self, rows: Rows, task: Task, alpha: float) -> Prediction:
        means, variances, new = self._site_means(rows, self.bandwidth, task.part(0, 0.2))
        design = self.frame.terms.design(rows.X) - means[:-1]
        found = self._predict_from(rows, design, means[-1], variances, task.part(0.2, 1), alpha)
        error, low, high = found.standard_error.copy(), found.low.copy(), found.high.copy()
        if new.any():
            mean = found.mean[new]
            margins = self._new_site_intervals.at(rows.coords[new], mean, alpha, task.threads)
            error[new], low[new], high[new] = margins.standard_error, mean + margins.low, mean + margins.high
        errors = found.coefficient_errors
        return Prediction(
            mean=found.mean,
            standard_error=error,
            low=low,
            high=high,
            coefficients=with_levels(self.frame, np.asarray(found.coefficients), means),
            coefficient_errors=errors and (lambda: untested_level(errors())),
            flags=[*raised([(NEW_SITE, new)]), *found.flags],
        )

    def _predict_globally(self, rows: Rows, task: Task) -> Floats:
        means = self._site_means(rows, np.inf, task)[0]
        return dot(self._baseline.beta, self.frame.terms.design(rows.X) - means[:-1]) + means[-1]

    def coefficients_at(self, points: Floats, task: Task) -> tuple[Floats, Floats]:
        coefficients, errors = super().coefficients_at(points, task.part(0, 0.8))
        known = np.isfinite(coefficients[:, 1:]).all(1)
        means = np.full((len(self.panel.means), len(points)), np.nan)
        if known.any():
            means[:, known] = _averages(self._window_sums(points[known], self.bandwidth, task.part(0.8, 1)))
        return with_levels(self.frame, coefficients, means), untested_level(errors)

    def _site_means(self, rows: Rows, bandwidth: float, task: Task) -> tuple[Floats, Floats, Mask]:
        """Like `Panel.means`, with the variance of the last, and which sites are new. Those take their window's."""
        sites = np.full(len(rows), -1) if rows.panel is None else rows.panel.astype(int)
        totals, means = self.panel.totals[sites] * (sites >= 0) * self._has_level[sites], self.panel.means[:, sites]
        if (new := totals == 0).any():
            means[:, new] = _averages(self._window_sums(self.places(rows)[new], bandwidth, task))
        return means, 1 / np.where(new, np.inf, totals), new

    @cached_property
    def _has_level(self) -> Mask:
        return _with_rows(self.panel, ~self.outliers[self.frame.order])

    def _window_sums(self, points: Floats | None, bandwidth: float, task: Task) -> Floats:
        """Of the sites' means. The first is the intercept's, and so the window's weight."""
        values = self.panel.means[:, self.panel.sites] * self.panel.weight
        if np.isinf(bandwidth):
            return np.repeat(values.sum(1, keepdims=True), len(self.frame if points is None else points), axis=1)
        return self.frame.windows.sums(bandwidth, values, task, points)

    @cached_property
    def _new_site_intervals(self) -> Intervals:
        """From one row of each site, predicted as if that site were new."""
        frame, panel = self.frame, self.panel
        kept = np.flatnonzero(~self.outliers[frame.order])
        rows = np.sort(kept[np.unique(panel.sites[kept], return_index=True)[1]])
        own, totals = panel.means[:, panel.sites[rows]], panel.totals[panel.sites[rows]]
        others = _averages(self._window_sums(None, self.bandwidth, Task())[:, rows] - own * totals)
        slopes = np.nan_to_num(self.coefficients[frame.order[rows], 1:]) / np.diag(frame.terms.to_original)[1:]
        gaps = own[-1] - others[-1] - dot(slopes.T, (own - others)[1:-1])
        fitted = self.fitted[frame.order[rows]]
        return Intervals(frame.points[rows], fitted + own[-1] - gaps, frame.response.y[rows] - fitted + gaps)


def with_levels(frame: Frame, coefficients: Floats, means: Floats) -> Floats:
    """The intercept becomes the site's y where all the terms are zero."""
    raw = product(np.linalg.inv(frame.terms.to_original).T, means[:-1])
    return np.column_stack([means[-1] - dot(coefficients.T[1:], raw[1:]), coefficients[:, 1:]])


def untested_level(errors: Floats) -> Floats:
    return errors * [np.nan, *[1.0] * (errors.shape[-1] - 1)]


def as_panel(fit: Fit, panel: Panel) -> PanelFit:
    frame, single = fit.frame, fit.frame.restore(np.bincount(panel.sites)[panel.sites] == 1)
    lost = frame.restore(~_with_rows(panel, ~fit.outliers[frame.order])[panel.sites])
    own, overall = panel.means[:, frame.restore(panel.sites)], product(panel.means, panel.totals[:, None])
    return replace(
        PanelFit(**vars(fit)),
        coefficients=with_levels(frame, fit.coefficients, own),
        standard_errors=untested_level(fit.standard_errors),
        global_coefficients=with_levels(frame, fit.global_coefficients[None], _averages(overall))[0],
        global_standard_errors=untested_level(fit.global_standard_errors),
        flags=raised([(ONLY_ROW, single), (ALL_OUTLIERS, lost), *fit.flags]),
    )


def _with_rows(panel: Panel, rows: Mask) -> Mask:
    """The sites that have any of these."""
    return np.bincount(panel.sites, rows, len(panel.totals)) > 0


def _averages(sums: Floats) -> Floats:
    return sums / np.where(sums[0] > 1e-9, sums[0], np.nan)
