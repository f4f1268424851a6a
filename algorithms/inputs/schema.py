"""Reading new places as a model's own rows were read."""

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core.data.sample import Sample
from ...core.data.study import Schema
from ...core.support.arrays import Floats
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
    return None if sample.times is None else _moment(run, sample.times, dated=schema.dated)


def raster_day(run: Run, sample: Sample) -> float | None:
    """For the dates among a model's fields, which all take it."""
    dates = [days for each, days in zip(sample.variables, sample.X.T, strict=True) if each.origin is not None]
    if dates and sample.times is not None and run.given(RASTER_TIME):
        raise GwrError(
            Message(
                "This model has both a numeric time and a date, and {parameter} cannot be both. Apply it to features.",
                parameter=run.label(RASTER_TIME),
            )
        )
    return _moment(run, dates[0], dated=True) if dates else None


def _moment(run: Run, known: Floats, *, dated: bool) -> float:
    if not run.given(RASTER_TIME):
        middle = float(np.median(known))
        run.inform(Message("The rasters show {time}, the data's median.", time=date_text(middle) if dated else middle))
        return middle
    given = Field(run.label(RASTER_TIME), [run[RASTER_TIME]], np.zeros(1, int))
    time = float(read_times(run, given, Numbers([given]), dated)[0][0])
    if np.isnan(time):
        raise GwrError(Message("{field} is missing", field=given.name))
    return time
