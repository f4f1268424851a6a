"""Predictor rasters, matched to a model's fields."""

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsRectangle

from ...core.data.matching import Matching
from ...core.data.sample import Rows, Sample, Variable
from ...core.data.study import Schema
from ...core.support.arrays import Floats, Mask
from ...core.support.messages import GwrError, Message, refuse
from ..run import Run
from .bands import Band, bands_of
from .grid import Grid, read_grid
from .schema import model_locator, raster_day, raster_time

NO_RASTERS = Message(
    "A distance table has no distances to a raster's cells, so this model makes no rasters. Predict at points, with "
    "the distances from them (PREDICTION_DISTANCES)."
)
CHECKED_CELLS = 200
"""Along each side, to see whether a raster that was matched by order is like its field."""


@dataclass(frozen=True)
class Predictors:
    grid: Grid
    sample: Sample
    bands: list[Band]
    """For the model's variables but its dates, and last for its exposure if there is a raster for that."""
    time: float | None
    day: float | None
    """The value of any date among the variables."""

    def read(self, block: Grid, coords: Floats) -> tuple[Rows, Mask]:
        """The cells, which are at `coords`, and which of them have all their values."""
        variables, bands, count = self.sample.variables, iter(self.bands), len(coords)
        X = np.empty((count, len(variables)))
        for column, variable in zip(X.T, variables, strict=True):
            column[:] = next(bands).read(block, variable) if variable.origin is None else self.day
        exposure = next((band.read(block, Variable("")) for band in bands), None)
        valid = np.isfinite(X).all(1) & (X[:, [each.is_logged for each in variables]] > 0).all(1)
        if exposure is not None:
            valid &= np.isfinite(exposure) & (exposure > 0)
        times = None if self.time is None else np.full(count, self.time)
        return Rows(coords=coords, X=X, exposure=exposure, times=times), valid


def read_predictors(run: Run, sample: Sample, schema: Schema) -> Predictors:
    rasters = run.inputs.rasters.get("PREDICTORS", [])
    offered = [band for raster in rasters for band in bands_of(raster)]
    mapped = sample.with_variables(np.array([each.origin is None for each in sample.variables], bool))
    names, required = (
        [*(each.name for each in mapped.variables), *filter(None, [schema.exposure])],
        len(mapped.variables),
    )
    matching = Matching.by_name(names, [band.offer for band in offered])
    # Without any field to map, a raster is there for its grid.
    matching = matching.then_by_order(required) if required else matching
    if matching.missing(required):
        raise GwrError(
            Message(
                "The rasters have {count} {count:band|bands}, but the model takes these, by name or in order: "
                "{needed}. No single one is named {missing}.",
                count=len(offered),
                needed=names,
                missing=matching.missing(required),
            )
        )
    run.inform(*matching.notes())
    if matching.missing():
        run.warn(
            Message(
                "There is no raster for {field}, so the prediction is a rate per unit of it.", field=schema.exposure
            )
        )
    bands = [offered[index] for _, index in sorted(matching.found.items())]
    if rasters:
        grid = read_grid(run, rasters[0].crs, rasters[0].extent, rasters[0].cell)
    else:
        locator = model_locator(run, schema, sample)
        xy = locator.positions(sample.coords)
        grid = read_grid(run, locator.base, QgsRectangle(*xy.min(0), *xy.max(0)), None)
    coarse = grid.thinned(CHECKED_CELLS)
    refuse(matching.misfits(mapped, lambda j: bands[j].read(coarse, mapped.variables[j], nearest=True)))
    day, time = raster_day(run, sample), raster_time(run, schema, sample)
    return Predictors(grid, sample, bands, time, time if day is None else day)
