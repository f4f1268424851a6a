"""How a model's rows were read, so that new places can be read in the same way."""

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core.data.sample import Sample
from ...core.support.messages import GwrError, Message
from ..run import Run
from .dates import date_text
from .locations import Locator
from .numbers import Numbers
from .rows import read_times
from .values import Field


@dataclass(frozen=True, kw_only=True)
class Schema:
    """Part of a saved model. A field that the model does not have is an empty name."""

    crs: str
    """Well-known text."""
    exposure: str
    time: str
    dated: bool
    """Whether times are days since 1970."""
    x: str
    y: str

    def locator(self, run: Run, sample: Sample) -> Locator:
        """A model keeps the kind of distance that it was fitted with."""
        crs = QgsCoordinateReferenceSystem.fromWkt(self.crs)
        return Locator(crs, run.context.transformContext(), on_globe=sample.coords.shape[1] == 3)

    def raster_time(self, run: Run, sample: Sample) -> float | None:
        if sample.times is None:
            return None
        if not run.given("RASTER_TIME"):
            middle = float(np.median(sample.times))
            run.inform(
                Message("The rasters show {time}, the data's median.", time=date_text(middle) if self.dated else middle)
            )
            return middle
        given = Field(run.label("RASTER_TIME"), [run.text("RASTER_TIME")], np.zeros(1, int))
        time = float(read_times(run, given, Numbers([given]), self.dated)[0][0])
        if np.isnan(time):
            raise GwrError(Message("{field} is missing", field=given.name))
        return time
