"""A space-time model beyond its period: windows then hold only earlier rows, so the trend must be carried forward."""

import numpy as np

from ..data.frame import Frame
from ..data.layout import View
from ..support.arrays import Floats
from ..support.task import Task
from .linearized import Residuals


def drift(
    frame: Frame, view: View, bandwidth: float, own: Residuals, points: Floats, times: Floats, task: Task
) -> Floats:
    """What to add to the linear predictor: the trend within the windows, times how far each lags behind its place."""
    known = np.asarray(frame.sample.times)
    moments = np.stack([np.ones(len(known)), known - known.mean()]) * own.root**2

    def ahead(places: Floats | None, when: Floats, part: Task) -> Floats:
        weight, total = view.sums(bandwidth, moments.T, part, places).T
        return when - known.mean() - total / np.maximum(weight, 1e-300)

    lead = ahead(None, known, task.part(0, 0.5)) * own.root
    # If no window spans any time, the rows hold no trend to carry.
    trend = (lead * own.pearson).sum() / max((lead * lead).sum(), 1e-6 * known.var() * moments[0].sum())
    return trend * ahead(points, times, task.part(0.5, 1))
