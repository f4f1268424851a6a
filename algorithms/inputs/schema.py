"""Reading new places as a model's own rows were read."""

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core.data.sample import Sample
from ...core.data.study import Schema
from ...core.support.messages import GwrError, Message
from ..parameters.outputs import RASTER_TIME
from ..run import Run
from .dates import date_text
from .locations import Locator
from .numbers import Numbers
from .rows import read_times
from .values import Field


def model_locator(run: Run, schema: Schema, sample: Sample) -> Locator:
    """A model keeps the kind of distance that it was fitted with."""
    crs = QgsCoordinateReferenceSystem.fromWkt(schema.crs)
    return Locator(crs, run.context.transformContext(), on_globe=sample.coords.shape[1] == 3)


def raster_time(run: Run, schema: Schema, sample: Sample) -> float | None:
    if sample.times is None:
        return None
    if not run.given(RASTER_TIME):
        middle = float(np.median(sample.times))
        shown = date_text(middle) if schema.dated else middle
        run.inform(Message("The rasters show {time}, the data's median.", time=shown))
        return middle
    given = Field(run.label(RASTER_TIME), [run[RASTER_TIME]], np.zeros(1, int))
    time = float(read_times(run, given, Numbers([given]), schema.dated)[0][0])
    if np.isnan(time):
        raise GwrError(Message("{field} is missing", field=given.name))
    return time
