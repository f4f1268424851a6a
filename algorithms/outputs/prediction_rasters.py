"""A model's predictions at every cell of its predictor rasters."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ...core.results.fitted import Fitted
from ...core.results.prediction import beyond_reach
from ...core.support.arrays import Floats, Mask
from ...core.support.messages import GwrError, Message, tally
from ...core.support.task import Task
from ...core.workflows.downscaling import Downscaler
from ..inputs.grid import Grid
from ..inputs.locations import Locator
from ..inputs.masks import Outline, read_outline
from ..inputs.predictors import Predictors
from ..inputs.scales import TwoScales
from ..parameters.outputs import PREDICTION_RASTER, UNCERTAINTY
from ..run import Run
from ..text import say
from .audit import Audit
from .colors import Scale, class_codes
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
    rasters, classes = [Raster(to.label, to.path, Scale.amount) for to in files], fit.family.classes
    if classes:
        bands = ("PREDICTED", *(f"PROB_{name}" for name in classes))
        rasters[0] = replace(rasters[0], scale=lambda _: Scale.classes(classes), bands=bands)
        coded = [f"{code:g} = {name}" for code, name in zip(class_codes(classes), classes, strict=True)]
        run.inform(Message("The first band is the likeliest class: {classes}.", classes=coded))

    def values(block: Grid, valid: Mask, part: Task) -> Floats:
        coords, exists = cell_points(block, locator)
        cells, complete = predictors.read(block, coords)
        valid &= exists & complete
        valid[valid] = ~beyond_reach(fit.frame, fit.radii, fit.places(cells.only(valid)), part)
        found = np.full((len(cells), len(classes) + 2), np.nan)
        if valid.any():
            prediction = fit.predict(cells.only(valid), part)
            likeliest = [class_codes(classes)[prediction.mean.argmax(1)]] if classes else []
            found[valid] = np.column_stack([*likeliest, prediction.mean, prediction.standard_error])
            flagged.update({say(reason): int(marked.sum()) for reason, marked in prediction.flags})
        return found

    outline = read_outline(run, predictors.grid, task.local())
    write_rasters(run, rasters, predictors.grid, outline, values, audit, task)
    _give(run, files)
    if flagged:
        run.warn(Message("Some cells' predictions are in doubt: {reasons}.", reasons=tally(flagged.items())))


def write_downscaled(
    run: Run,
    files: list[Destination],
    scales: TwoScales,
    downscaler: Downscaler,
    outline: Outline | None,
    audit: Audit,
    task: Task,
) -> None:
    def values(block: Grid, _: Mask, part: Task) -> Floats:
        part.report(1.0)
        return downscaler(scales.cells(block))

    write_rasters(
        run, [Raster(to.label, to.path, Scale.amount) for to in files], scales.grid, outline, values, audit, task
    )
    _give(run, files)


def _give(run: Run, files: list[Destination]) -> None:
    for to in files:
        run.give_layer(to, to.uri, RASTER)
