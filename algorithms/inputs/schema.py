"""Reading new places as a model's own rows were read."""

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core.data.sample import Sample
from ...core.data.study import NO_TIME, Schema
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message
from ..parameters.kinds import Parameter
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
    """For the date among a model's fields."""
    dates = zip(sample.variables, sample.timed, strict=True)
    if others := [each.name for each, is_timed in dates if each.origin is not None and not is_timed]:
        raise GwrError(
            Message(
                "A raster shows one time, and this model also needs the date {fields}. Apply it to features, or fit it "
                "with that date as a number.",
                fields=others,
            )
        )
    return _moment(run, np.asarray(sample.dates), dated=True) if sample.times is None and sample.timed.any() else None


def given_time(run: Run, parameter: Parameter[str], schema: Schema, sample: Sample) -> float | None:
    """As the model counts its time, or else its dates."""
    if not run.given(parameter):
        return None
    if sample.dates is None:
        raise GwrError(Message("{parameter} cannot be used.", parameter=run.label(parameter)), NO_TIME)
    name = schema.time or sample.variables[int(sample.timed.argmax())].name
    run.inform(Message("{parameter} stands for {field}.", parameter=run.label(parameter), field=name))
    return _read_time(run, parameter, dated=schema.dated or sample.times is None)


def _moment(run: Run, known: Floats, *, dated: bool) -> float:
    if run.given(RASTER_TIME):
        return _read_time(run, RASTER_TIME, dated=dated)
    middle = float(np.median(known))
    run.inform(Message("The rasters show {time}, the data's median.", time=date_text(middle) if dated else middle))
    return middle


def _read_time(run: Run, parameter: Parameter[str], *, dated: bool) -> float:
    given = Field(run.label(parameter), [run[parameter]], np.zeros(1, int))
    time = float(read_times(run, given, Numbers([given]), dated)[0][0])
    if np.isnan(time):
        raise GwrError(Message("{field} is missing", field=given.name))
    return time
