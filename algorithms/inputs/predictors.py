"""Predictor rasters, matched to a model's fields."""

from dataclasses import dataclass

import numpy as np

from ...core.data.matching import Matching
from ...core.data.sample import Sample, Variable
from ...core.data.study import Schema
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message, refuse
from ..run import Run
from .bands import Band, bands_of
from .grid import Grid, read_grid

CHECKED_CELLS = 200
"""Along each side, to see whether a raster that was matched by order is like its field."""


@dataclass(frozen=True)
class Predictors:
    grid: Grid
    variables: list[Variable]
    """The model's, and last its exposure if there is a raster for that."""
    bands: list[Band]

    def read(self, block: Grid) -> Floats:
        return np.column_stack(
            [band.read(block, variable) for band, variable in zip(self.bands, self.variables, strict=True)]
        )


def read_predictors(run: Run, sample: Sample, schema: Schema) -> Predictors:
    rasters = run.inputs.rasters.get("PREDICTORS", [])
    offered = [band for raster in rasters for band in bands_of(raster)]
    variables = [*sample.variables, *([Variable(schema.exposure)] if schema.exposure else [])]
    names, required = [variable.name for variable in variables], len(sample.variables)
    matching = Matching.by_name(names, [band.offer for band in offered]).then_by_order(required)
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
    grid = read_grid(run, rasters[0].crs, rasters[0].extent, rasters[0].cell)
    coarse = grid.thinned(CHECKED_CELLS)
    refuse(matching.misfits(sample, lambda j: bands[j].read(coarse, variables[j], nearest=True)))
    return Predictors(grid, variables[: len(bands)], bands)
