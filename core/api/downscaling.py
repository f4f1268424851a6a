"""Downscaling arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Floats
from ..support.messages import GwrError, Message
from ..support.task import Progress, Task
from ..workflows.downscaling import Cells, Coarsened, Downscaler
from .arguments import checked, task_of
from .fitting import KernelName, fit_gwr
from .manual import documented
from .results import Regression

BLOCK_CELLS = 250_000


@dataclass(frozen=True)
class Downscaled:
    """Both arrays have the predictors' shape."""

    values: Floats
    standard_errors: Floats
    fit: Regression
    """Of the coarse cells. Its coordinates count them: the column, then the row."""


@documented
def downscale(
    coarse: ArrayLike,
    predictors: Any,
    *,
    kernel: KernelName = "bisquare",
    adaptive: bool = True,
    bandwidth: float | None = None,
    keep_positive: bool = True,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Downscaled:
    """A coarse grid at the resolution of finer predictors, with each coarse cell's mean kept."""
    given = checked(locals())
    named = predictors if isinstance(predictors, Mapping) else {f"x{j}": each for j, each in enumerate(predictors, 1)}
    grid, fine, task = _grid(coarse), [_grid(each) for each in named.values()], task_of(given)
    if len({each.shape for each in fine}) != 1:
        raise GwrError(Message("predictors must be one or more arrays of the same shape."))
    shape, flat = fine[0].shape, [each.ravel() for each in fine]

    def blocks(part: Task) -> Iterator[Cells]:
        for start in range(0, fine[0].size, BLOCK_CELLS):
            part.report(start / fine[0].size)
            cells = np.arange(start, min(start + BLOCK_CELLS, fine[0].size))
            at = (np.array(np.unravel_index(cells, shape)) + 0.5) * np.divide(grid.shape, shape)[:, None]
            yield Cells(at, np.array([each[cells] for each in flat]))

    found, fitting = Coarsened.of(grid, blocks, task.part(0, 0.1)), task.part(0.1, 0.6)
    used, options = found.used, {name: given[name] for name in ("kernel", "adaptive", "bandwidth", "threads")}
    coords = np.column_stack(np.unravel_index(used, grid.shape)[::-1]) + 0.5
    columns = dict(zip(named, found.X[:, used], strict=True))
    fit = fit_gwr(coords, columns, grid.ravel()[used], **options, progress=fitting.report)
    downscaler = Downscaler.of(fit.core, found, blocks, task.part(0.6, 0.8), keep_positive=given["keep_positive"])
    values, errors = np.vstack([downscaler(cells) for cells in blocks(task.part(0.8, 1))]).T
    return Downscaled(values.reshape(shape), errors.reshape(shape), fit)


def _grid(values: Any) -> Floats:
    grid = np.ma.filled(np.ma.asarray(values, float), np.nan)
    if grid.ndim != 2:
        raise GwrError(Message("coarse and each of the predictors must have rows and columns."))
    return grid
