"""A model without fields: the smoothed mean, rate or prevalence, with an interval for each place by itself."""

import numpy as np

from ..spatial.tiles import Tile, gather
from ..spatial.windows import columns_of
from ..support.arrays import TINY, Floats
from ..support.task import Task
from .errors import critical_t
from .fit import Fit

FEW_CASES = 3


def smoothed(fit: Fit, alpha: float, task: Task) -> Floats:
    """The value, and the two ends of its interval: (3, rows)."""
    level, errors, family = fit.coefficients[:, 0], fit.standard_errors[:, 0], fit.family
    critical = critical_t(alpha / 2, fit.dof[:, 0])
    if family.has_scale:
        return fit.frame.sample.unlogged(family.mean(level + np.outer([0, -1, 1], critical * errors)))
    # Wilson's score interval, which stays sensible where there are no cases. So few cannot show any dispersion.
    mean, is_share = family.mean(level), not family.takes_exposure
    widths = critical**2 * errors**2 / fit.link_variances
    known = fit.frame.restore(fit.own.root**2)
    size = _effective_size(fit, known / (mean * (1 - mean * is_share)), task)
    has_cases = size * np.minimum(mean, 1 - mean if is_share else mean) >= FEW_CASES
    k = np.where(has_cases, widths, critical_t(alpha / 2, np.inf) ** 2) / size
    half = np.sqrt(k * mean * (1 - mean * is_share) + k * k / 4)
    return np.vstack([mean, (mean + k / 2 + np.outer([-1, 1], half)).clip(0) / (1 + k * is_share)])


def _effective_size(fit: Fit, sizes: Floats, task: Task) -> Floats:
    """Each window's trials or exposure, from the rows' own: (Σwn)²/Σw²n."""
    if not fit.local_bandwidths:
        return sizes.sum(keepdims=True)
    view = fit.views[0]
    columns = columns_of(view.inward(sizes[fit.frame.order])[None])

    def work(batch: list[Tile]) -> dict[str, Floats]:
        return {"size": gather(batch, columns)[0, 0] ** 2 / (gather(batch, columns, 2)[0, 0] + TINY)}

    return fit.frame.restore(
        view.outward(view.layout.windows.collect(fit.bandwidth, work, task, interior=True)["size"])
    )
