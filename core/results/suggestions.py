"""Other models that the data call for."""

from collections.abc import Iterator

import numpy as np

from ..support.arrays import TINY, Floats
from ..support.linalg import Factor, dot, product
from ..support.messages import Message
from ..support.moments import SKEWED, skewness
from .fit import Fit

DEPENDENT_GAIN, FIELD_GAIN, CLEAR_GAIN = 0.1, 0.03, 10.0
"""What a logarithm must gain in the global model's -2 log-likelihood: the first two for each row, the last in all."""
REPEATS = 2
"""Rows per site, on average, from which they look like a panel."""


def suggestions(fit: Fit) -> Iterator[Message]:
    frame = fit.frame
    if fields := list(_better_as_logarithms(fit)):
        yield Message(
            "{fields} {fields:is|are} positive and skewed, and the global model fits better with {fields:its "
            "logarithm|their logarithms}. List {fields:it|them} under Logarithms (LOG_FIELDS).",
            fields=fields,
        )
    sites = int(frame.sites.max()) + 1
    if fit.family.least_squares and not frame.panel and len(frame.terms) > 1 and len(frame) >= REPEATS * sites:
        yield Message(
            "The features repeat at {sites:,} sites. If those are the same units at different times, give the field "
            "that identifies them as the panel field (PANEL_FIELD), so that lasting differences between sites are "
            "not taken for effects.",
            sites=sites,
        )
        if frame.sample.times is not None:
            yield Message("A panel takes its date as a field, and not as the time field.")


def _better_as_logarithms(fit: Fit) -> Iterator[str]:
    frame, sample, root = fit.frame, fit.frame.sample, fit.own.root
    design = frame.design * root
    target = (frame.response.y if fit.family.least_squares else fit.link[frame.order]) * root
    if not fit.family.least_squares:
        target = target + fit.own.pearson
    left = _residuals(design, target)

    def is_clear(other: Floats, each: float, stretch: float = 0.0) -> bool:
        gain = np.log((left**2).sum() + TINY) - np.log((other**2).sum() + TINY) - stretch
        return gain > max(each, CLEAR_GAIN / len(frame))

    if fit.family.least_squares and not sample.log_y and sample.y.min() > 0 and skewness(sample.y) > SKEWED:
        logs = np.log(sample.y)
        logged = _residuals(design, scaled := frame.within(logs) * root)
        if is_clear(logged, DEPENDENT_GAIN, 2 * np.average(logs, weights=root**2)):
            target, left = scaled, logged
            yield sample.dependent
    for j, term in enumerate(frame.terms.items[1:], 1):
        variable, values = sample.variables[term.column or 0], sample.X[:, term.column]
        is_plain = not (variable.levels or variable.is_curved or variable.is_logged) and variable.origin is None
        if is_plain and values.min() > 0 and skewness(values) > SKEWED:
            logs, other = np.log(values), design.copy()
            other[j] = frame.within((logs - logs.mean()) / logs.std()) * root
            if is_clear(_residuals(other, target), FIELD_GAIN):
                yield variable.name


def _residuals(design: Floats, target: Floats) -> Floats:
    return target - dot(Factor.of(product(design, design.T)).solve(dot(design.T, target[:, None])), design)
