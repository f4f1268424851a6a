"""Downscaling: GWR on the coarse cells, applied to the fine ones, with each coarse cell's mean kept.

Fine cells come in blocks, three times over, so that no more than one block is ever held.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..results.fit import Fit
from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import dot
from ..support.messages import GwrError, Message
from ..support.task import Task

LEAST_COVER = 0.5
"""A coarse cell is fitted if its fine cells have values in this share of a typical one's."""
BLUR = (1 / 8, 3 / 4, 1 / 8)
"""A cell's mean of a bilinear surface, from the values at its own center and the two beside it."""
SHARPENINGS = 12


@dataclass(frozen=True)
class Cells:
    """Fine cells. Any of their values may be NaN."""

    at: Floats
    """Their centers in the coarse grid, in which the first cell spans 0 to 1: (row and column, cells)."""
    X: Floats
    """(predictors, cells)."""

    def within(self, coarse: Floats) -> tuple[Mask, Indices]:
        """Those that have all their values and a coarse one, and the flat number of each one's coarse cell."""
        kept = np.isfinite(self.X).all(0) & ((self.at >= 0) & (self.at.T < coarse.shape).T).all(0)
        owners = np.ravel_multi_index(tuple(self.at[:, kept].astype(int)), coarse.shape)
        known = np.isfinite(coarse.ravel()[owners])
        kept[kept] = known
        return kept, owners[known]


Blocks = Callable[[Task], Iterator[Cells]]


@dataclass(frozen=True)
class Coarsened:
    """Arrays over the coarse cells, flat."""

    coarse: Floats
    """(rows, columns)."""
    counts: Floats
    X: Floats
    """The predictors' means: (predictors, cells)."""

    @classmethod
    def of(cls, coarse: Floats, blocks: Blocks, task: Task) -> "Coarsened":
        counts, *totals = _totals(coarse, blocks, lambda cells: np.vstack([np.ones(cells.at.shape[1]), cells.X]), task)
        if not counts.any():
            raise GwrError(
                Message("No cell has a coarse value and all the predictors. Check that they overlap, and their CRS.")
            )
        if np.median(counts[counts > 0]) < 2:
            raise GwrError(
                Message(
                    "The output's cells are no finer than the coarse ones. Put the finest predictor first, or give a "
                    "smaller cell size."
                )
            )
        return cls(coarse, counts, np.array(totals) / np.where(counts, counts, np.nan))

    @property
    def used(self) -> Indices:
        return np.flatnonzero(self.counts >= LEAST_COVER * np.median(self.counts[self.counts > 0]))


@dataclass(frozen=True)
class Downscaler:
    """Its surfaces are on the coarse grid, and are read between the cells' centers bilinearly."""

    coarse: Floats
    surfaces: Floats
    """The level, which holds the residuals, and then each slope."""
    doubts: Floats
    """The standard error of a coarse cell that is left out, and then of each slope."""
    means: Floats
    """Of the predictors, flat."""
    least: float
    """No fine value is lower."""
    gains: Floats | None = None
    """For each coarse cell, the factor and the shift that restore its mean."""

    @classmethod
    def of(cls, fit: Fit, found: Coarsened, blocks: Blocks, task: Task, *, keep_positive: bool) -> "Downscaler":
        coarse, used = found.coarse, found.used
        own = fit.predict(fit.frame.sample, task.part(0, 0.2)).standard_error
        slopes = np.where(np.isnan(fit.coefficients), fit.global_coefficients, fit.coefficients)[:, 1:].T
        errors = np.where(np.isnan(fit.standard_errors), fit.global_standard_errors, fit.standard_errors)[:, 1:].T
        slopes, doubts = (
            _filled(each, used, coarse.shape) for each in (slopes, np.vstack([fit.frame.restore(own), errors]))
        )
        covered = np.flatnonzero(found.counts)
        wanted = coarse.ravel() - dot(_blurred(slopes).reshape(len(slopes), -1), found.X)
        level = _sharpened(_filled(wanted[None, covered], covered, coarse.shape))
        least = 0.0 if keep_positive and coarse.ravel()[covered].min() >= 0 else -np.inf
        rough = cls(coarse, np.concatenate([level, slopes]), doubts, found.X, least)
        means = _totals(coarse, blocks, lambda cells: rough._rough(cells)[None], task.part(0.2, 1))[0]
        means /= np.where(found.counts, found.counts, np.nan)
        # A shift down could take a value below the least, and a factor cannot.
        is_scaled = (least == 0) & (means > coarse.ravel())
        factors = np.divide(coarse.ravel(), means, out=np.ones(len(means)), where=is_scaled)
        return replace(rough, gains=np.stack([factors, coarse.ravel() - factors * means]))

    def __call__(self, cells: Cells) -> Floats:
        """The values and their standard errors, NaN where there are none: (cells, 2)."""
        found, (kept, owners) = np.full((cells.at.shape[1], 2), np.nan), cells.within(self.coarse)
        inside = Cells(cells.at[:, kept], cells.X[:, kept])
        factors, shifts = np.asarray(self.gains)[:, owners]
        doubts = _between(self.doubts, inside.at)
        doubts[1:] *= inside.X - self.means[:, owners]
        found[kept] = np.column_stack(
            [np.maximum(self._rough(inside) * factors + shifts, self.least), np.linalg.norm(doubts, axis=0)]
        )
        return found

    def _rough(self, cells: Cells) -> Floats:
        level, *slopes = _between(self.surfaces, cells.at)
        return np.maximum(level + dot(np.array(slopes), cells.X), self.least)


def _totals(coarse: Floats, blocks: Blocks, values: Callable[[Cells], Floats], task: Task) -> Floats:
    """Over each coarse cell's fine ones."""
    totals = np.zeros((0, coarse.size))
    for cells in blocks(task):
        kept, owners = cells.within(coarse)
        found = values(Cells(cells.at[:, kept], cells.X[:, kept]))
        totals = totals if len(totals) else np.zeros((len(found), coarse.size))
        if len(owners):
            first, last = owners.min(), owners.max() + 1
            totals[:, first:last] += [np.bincount(owners - first, each) for each in found]
    return totals


def _filled(values: Floats, cells: Indices, shape: tuple[int, ...]) -> Floats:
    """As grids, in which every other cell has the nearest one's."""
    positions = np.full(shape, -1)
    positions.flat[cells] = np.arange(len(cells))
    nearest = ndimage.distance_transform_edt(positions < 0, return_distances=False, return_indices=True)
    return values[:, positions[tuple(nearest)]]


def _blurred(grids: Floats) -> Floats:
    return ndimage.correlate1d(ndimage.correlate1d(grids, BLUR, 1, mode="nearest"), BLUR, 2, mode="nearest")


def _sharpened(means: Floats) -> Floats:
    """Values at the centers whose bilinear surface has these means, so that no steps are needed between cells."""
    centers = means.copy()
    for _ in range(SHARPENINGS):
        centers += 1.5 * (means - _blurred(centers))
    return centers


def _between(grids: Floats, at: Floats) -> Floats:
    return np.array([ndimage.map_coordinates(grid, at - 0.5, order=1, mode="nearest") for grid in grids])
