"""How a model's rows were read, so that new places can be read in the same way."""

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core.messages import GwrError, Message
from ...core.sample import Sample
from ..run import Run
from .locations import Locator
from .values import Field, Numbers, date_text, days, holds_dates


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

    def locator(self, run: Run) -> Locator:
        return Locator(QgsCoordinateReferenceSystem.fromWkt(self.crs), run.context.transformContext())

    def check_time_kind(self, name: str, dated: bool) -> None:
        if dated and not self.dated:
            raise GwrError(Message("The model's time is a number, but {field} holds dates.", field=name))
        if self.dated and not dated:
            raise GwrError(
                Message("The model's time is a date, so {field} must hold dates such as 2024-12-31.", field=name)
            )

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
        self.check_time_kind(given.name, holds_dates(given))
        time = float((days(given) if self.dated else Numbers([given])(given))[0])
        if np.isnan(time):
            raise GwrError(Message("{field} is missing", field=given.name))
        return time
