"""Applying a fit to new places."""

from dataclasses import dataclass

import numpy as np

from ..data.frame import Frame
from ..data.sample import Rows
from ..spatial.distance_table import NEEDS_DISTANCES
from ..spatial.neighborhoods import Space
from ..support.arrays import Floats, Mask
from ..support.messages import Flags, GwrError, Message, raised
from ..support.task import Task
from .fit import Fit
from .significance import critical_value

FAR = Message("beyond the reach of the data")
NEAR_SHARE = 0.05
"""Of the data's extent: however wide the windows, a gap this large is in doubt."""


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """On the response scale. For a continuous model the interval is for a new observation, and
    for the others it is for the probability or the expected count."""

    mean: Floats
    standard_error: Floats
    low: Floats
    high: Floats
    flags: Flags
    coefficients: Floats | None = None


def predict_fit(fit: Fit, rows: Rows, task: Task, alpha: float = 0.05) -> Prediction:
    terms, family, points = fit.frame.terms, fit.family, rows.points(fit.settings.time_scale)
    far = beyond_reach(fit.frame, fit.radii, points, task)
    estimates = fit.model.estimate(points, terms.design(rows.X), task)
    link = estimates.link + rows.offset
    error = np.sqrt(fit.scale * (estimates.link_variances + family.linear))
    margin, mean = critical_value(fit, alpha) * error, family.mean(link)
    return Prediction(
        mean=mean,
        standard_error=error * family.rate(mean),
        low=family.mean(link - margin),
        high=family.mean(link + margin),
        coefficients=estimates.coefficients,
        flags=[*raised([(FAR, far)]), *estimates.flags(terms.names), *terms.unseen_flags(rows.X)],
    )


def coefficient_surfaces(fit: Fit, points: Floats, task: Task) -> tuple[Floats, Floats]:
    """Coefficients and their standard errors, NaN beyond the reach of the data."""
    coefficients, errors = np.full((2, len(points), len(fit.names)), np.nan)
    near = ~beyond_reach(fit.frame, fit.radii, points, task)
    if near.any():
        estimates = fit.model.estimate(points[near], None, task)
        coefficients[near], errors[near] = estimates.coefficients, np.sqrt(fit.scale * estimates.variances)
    return coefficients, errors


def space_of(frame: Frame) -> Space:
    if not isinstance(frame.windows.neighborhood, Space):
        raise GwrError(NEEDS_DISTANCES)
    return frame.windows.neighborhood


def beyond_reach(frame: Frame, radii: Floats, points: Floats, task: Task) -> Mask:
    """Places outside the window of their nearest row, or in a gap that is large for the area.

    `radii` are the rows' own, in the caller's order.
    """
    space, windows = space_of(frame), frame.windows
    gaps, nearest = space.tree.query(points, workers=task.threads)
    # A number of neighbors has no fixed reach, and small ones leave chance holes between rows.
    far = gaps > radii[frame.order[nearest]] * windows.kernel.width**0.5 * (2 if windows.adaptive else 1)
    doubtful = np.flatnonzero(~far & (gaps > NEAR_SHARE * space.diagonal))
    rows, repeats = np.unique(nearest[doubtful], return_inverse=True)
    spacing = space.nearest(min(9, len(frame)), rows)[0][:, -1]
    far[doubtful] = gaps[doubtful] > 2 * spacing[repeats]
    return far
