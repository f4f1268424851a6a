"""One place of a model, explained."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..results.fit import Fit
from ..support.messages import GwrError, Message
from ..support.task import Progress
from ..workflows.columns import Column
from ..workflows.explanation import LINEAR_STAND_IN, Explanation, explain, linear_recipe, nearest_row
from .applying import model_of
from .arguments import checked, task_of
from .manual import documented
from .new_rows import read_moment
from .places import Located, Metric
from .results import Fields, Model, page


@dataclass(frozen=True, repr=False)
class ExplainedPlace(Fields):
    """Print it for the findings, and call `to_frame` for the window's rows. INPUT_ID is a row's position."""

    core: Explanation
    notes: tuple[Message, ...]

    @property
    def predicted(self) -> float:
        return self.core.predicted

    @property
    def coefficients(self) -> dict[str, float]:
        return dict(zip(self.core.fit.names, self.core.coefficients.tolist(), strict=True))

    @property
    def parts(self) -> dict[str, float]:
        """They add up to the prediction, on the scale that is modeled."""
        return {str(name): value for name, value in self.core.parts()}

    def __repr__(self) -> str:
        found = self.core
        return page(
            [*self.notes, *found.findings()], [found.table(), found.parts_table(), found.sway_table()], found.warnings
        )

    def _columns(self) -> list[Column]:
        return self.core.columns()

    def _index(self) -> Any:
        return None


@documented
def explain_place(
    fit: Model,
    place: Any,
    *,
    prediction_time: Any = None,
    crs: Any = None,
    lonlat: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> ExplainedPlace:
    """A place's window, its local against the global slopes, the rows that sway them, and its prediction by term.

    The place takes the values of the nearest row, or of several on one spot the nearest to prediction_time.
    """
    given, study = checked(locals()), model_of(fit).study
    given_place = [place.centroid.coords[0]] if hasattr(place, "geom_type") and not hasattr(place, "crs") else place
    given_place = given_place if hasattr(given_place, "crs") else np.atleast_2d(given_place)
    metric = Metric(study.schema.crs, study.sample.coords.shape[1] == 3)
    coords, task = metric.coords(Located.of(given_place, crs, lonlat=lonlat)), task_of(given)
    if coords.shape != study.sample.coords[:1].shape or not np.isfinite(coords).all():
        raise GwrError(Message("place must be one point, with as many coordinates as the model's own."))
    linear: Any = fit.core if isinstance(fit.core, Fit) else linear_recipe(fit.recipe, fit.core.settled()).fit(task)
    time = None if prediction_time is None else read_moment("prediction_time", prediction_time, study)
    found = explain(linear, nearest_row(linear, coords[0], time), task, coords[0])
    return ExplainedPlace(found, () if linear is fit.core else (LINEAR_STAND_IN,))
