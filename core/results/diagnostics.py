"""What each window looks like: its size, its fit and its collinearity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..data.frame import Frame
from ..data.layout import View
from ..data.response import Response, weighted
from ..families import Family
from ..solvers.products import Products
from ..spatial.survey import Survey, relative_gap
from ..spatial.tiles import Tile, gather, neighbors_of, spans
from ..spatial.windows import Found, columns_of
from ..support.arrays import Floats, Indices
from ..support.linalg import Factor
from ..support.messages import Flags, Message, raised
from ..support.numerals import percent
from ..support.task import Task
from .fit import Fit

ALLOWED_GAP = 0.002
"""Of an interpolated figure."""
HIGH_VIF, HIGH_VIF_SHARE = 10.0, 0.1
"""A field is named if its local VIF is this high at this share of the rows."""


@dataclass(frozen=True)
class WindowDiagnostics:
    """In the caller's row order. A multiscale model is described at its narrowest bandwidth, but for its VIFs."""

    neighbors: Indices
    explained: Floats
    """Local R², or the local share of deviance explained."""
    condition: Floats
    vif: Floats
    """(rows, local terms after the intercept)."""
    flags: Flags
    warnings: tuple[Message, ...]


class LocalFit:
    """The share of each window's variation that the rows' own fitted values explain."""

    def __init__(self, response: Response, family: Family, mean: Floats) -> None:
        self.family, self.y, self.exposure = family, response.y, np.exp(response.offset)
        self.weight = response.weights(family)
        y = self.y - np.average(self.y, weights=self.weight) * family.least_squares
        self.floor = 1e-11 * np.average(y * y, weights=self.weight) if family.least_squares else 1e-9
        parts = np.stack([family.deviance(self.y, mean), self.exposure, y, y * y])
        self.columns = columns_of(weighted(parts, self.weight))

    def __call__(self, batch: list[Tile]) -> Floats:
        deviance, exposure, total, squares = gather(batch, self.columns)[:, 0]
        level = total / exposure
        if self.family.least_squares:
            null = squares - total * level
        else:
            level = level.clip(*self.family.mean_range)
            null = np.concatenate(
                [self._null(tile, level[span]) for tile, span in zip(batch, spans(batch), strict=True)]
            )
        varies = null > self.floor * (exposure if self.family.least_squares else 1.0)
        return np.where(varies, 1 - deviance / np.where(varies, null, 1.0), np.nan)

    def _null(self, tile: Tile, level: Floats) -> Floats:
        rows = tile.near()
        return self.family.null_deviance(
            self.y[rows], self.exposure[rows], level, weighted(tile.weights(), self.weight, rows)
        )


def unvarying_flag(frame: Frame, explained: Floats) -> tuple[Message, np.ndarray]:
    return Message("{field} does not vary here", field=frame.sample.dependent), np.isnan(explained)


def describe_windows(fit: Fit, task: Task) -> WindowDiagnostics:
    frame, local = fit.frame, fit.frame.terms.local
    uncenter = np.linalg.inv(frame.terms.to_original[np.ix_(local, local)])

    def of_windows(pairs: Products, local_fit: LocalFit, batch: list[Tile]) -> Found:
        sums = gather(batch, pairs)[:, 0].T
        return {"sums": sums, "neighbors": neighbors_of(batch), "explained": local_fit(batch)}

    def of_rows(pairs: Products, found: Found) -> Found:
        gram = pairs.gram(found["sums"].T)
        factor = Factor.of(gram)
        singular = factor.dropped.any(0)
        raw = uncenter.T @ np.ascontiguousarray(gram.transpose(2, 0, 1)) @ uncenter
        raw[singular] = np.eye(len(local))
        lengths = np.sqrt(np.einsum("kii->ki", raw))
        eigenvalues = np.linalg.eigvalsh(raw / lengths[:, None] / lengths[..., None])
        centered = np.einsum("iik->ik", gram) - gram[0] ** 2 / gram[0, 0]
        vif = centered * np.einsum("iik->ik", factor.inverse())
        return {
            "neighbors": np.rint(found["neighbors"]).astype(int),
            "explained": found["explained"],
            "condition": np.where(singular, np.nan, np.sqrt(eigenvalues[:, -1] / eigenvalues[:, 0].clip(1e-16))),
            "vif": np.where(factor.dropped, np.nan, vif)[1:].T,
        }

    def described(bandwidth: float, view: View, part: Task) -> list[np.ndarray]:
        response, mean = frame.response.take(view.rows), view.inward(fit.fitted[frame.order])
        pairs = Products(view.inward(frame.design[local].T).T, weight=response.weight)
        found = Survey(
            view.layout.windows,
            bandwidth,
            partial(of_windows, pairs, LocalFit(response, fit.family, mean)),
            lambda _, found: of_rows(pairs, found),
            lambda *both: relative_gap(*(of_rows(pairs, each) for each in both)),
            ALLOWED_GAP,
            interior=fit.family.least_squares,
            numbers=4 * len(local) ** 2,
        ).run(part)
        return [frame.restore(view.outward(values)) for values in found.values()]

    # Each term's VIF is from its own window.
    own = [(bandwidth, view.stretch) for bandwidth, view in zip(fit.local_bandwidths, fit.views, strict=True)]
    windows = list(dict.fromkeys([min(own), *own[1:]]))
    found = (described(key[0], fit.views[own.index(key)], task.step(i, len(windows))) for i, key in enumerate(windows))
    neighbors, explained, condition, vif = next(found)
    for key, (*_, wider) in zip(windows[1:], found, strict=True):
        vif = np.where([each == key for each in own[1:]], wider, vif)
    unknown = np.isnan(fit.coefficients[:, local])
    vif[unknown[:, 1:]] = np.nan
    singular = (Message("collinear window"), np.isnan(condition) & ~unknown.any(1) & (not fit.is_multiscale))
    flags = raised([unvarying_flag(frame, explained), singular])
    return WindowDiagnostics(neighbors, explained, condition, vif, flags, tuple(_warnings(fit, neighbors, vif)))


def _warnings(fit: Fit, neighbors: Indices, vif: Floats) -> Iterator[Message]:
    windows, terms = fit.frame.windows, 1 if fit.is_multiscale else len(fit.frame.terms.local)
    rows = np.minimum(neighbors * windows.kernel.width, windows.limit or np.inf)
    if thin := int((rows < 2 * terms).sum()):
        yield Message(
            "At {count:,} {count:feature|features} the window holds fewer than two rows per term, so the coefficients "
            "are unstable. Use a larger bandwidth, or a number of neighbors instead of a distance band.",
            count=thin,
        )
    shares = zip(fit.frame.terms.local[1:], (vif > HIGH_VIF).mean(0), strict=True)
    if alike := [
        Message("{name} ({value})", name=fit.names[j], value=percent(share))
        for j, share in shares
        if share > HIGH_VIF_SHARE
    ]:
        yield Message(
            "These fields nearly repeat others within the window (a VIF above {limit:g}), at this share of the "
            "features: {fields}. Their slopes are uncertain there. Leave one out, or list it under Global fields "
            "(GLOBAL_FIELDS).",
            limit=HIGH_VIF,
            fields=alike,
        )
