"""A model's predictions at every cell of its predictor rasters."""

from collections import Counter

import numpy as np

from ...core.results.fitted import Fitted
from ...core.results.prediction import beyond_reach
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message, tally
from ...core.support.task import Task
from ..inputs.grid import Grid
from ..inputs.locations import Locator
from ..inputs.predictors import Predictors
from ..parameters.outputs import PREDICTION_RASTER, UNCERTAINTY
from ..run import Run
from ..text import say
from .audit import Audit
from .colors import Scale
from .destinations import Destination
from .rasters import RASTER, Raster, cell_points, write_rasters


def prediction_files(run: Run) -> list[Destination]:
    files = [to for each in (PREDICTION_RASTER, UNCERTAINTY) if (to := run.destination(each))]
    for to in files:
        if to.path.suffix.lower() not in (".tif", ".tiff"):
            raise GwrError(Message("{output} is a GeoTIFF, so its name must end in .tif.", output=to.label))
    return files


def write_prediction_rasters(
    run: Run,
    files: list[Destination],
    fit: Fitted,
    predictors: Predictors,
    locator: Locator,
    audit: Audit,
    task: Task,
) -> None:
    flagged: Counter[str] = Counter()

    def values(block: Grid, part: Task) -> Floats:
        coords, valid = cell_points(block, locator)
        cells, complete = predictors.read(block, coords)
        valid &= complete
        valid[valid] = ~beyond_reach(fit.frame, fit.radii, cells.only(valid).points(fit.settings.time_scale), part)
        found = np.full((len(cells), 2), np.nan)
        if valid.any():
            prediction = fit.predict(cells.only(valid), part)
            found[valid] = np.column_stack([prediction.mean, prediction.standard_error])
            flagged.update({say(reason): int(marked.sum()) for reason, marked in prediction.flags})
        return found[:, : len(files)]

    write_rasters(run, [Raster(to.label, to.path, Scale.amount) for to in files], predictors.grid, values, audit, task)
    for to in files:
        run.give_layer(to, to.uri, RASTER)
    if flagged:
        run.warn(Message("Some cells' predictions are in doubt: {reasons}.", reasons=tally(flagged.items())))
