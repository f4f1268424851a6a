"""gwr:explainplace"""

from collections.abc import Iterable
from typing import cast

from qgis.core import Qgis, QgsProcessingParameterPoint

from ..core.support.messages import GwrError, Message
from .base import Tool
from .parameters import data, outputs
from .parameters.kinds import Other, Sink, results
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

PLACE = Other(
    "PLACE",
    Message("Place"),
    Message("It takes the values of the nearest feature. Coordinates without a CRS are in the model's."),
    QgsProcessingParameterPoint,
)
WHEN = data.PREDICTION_TIME.but(
    label=Message("Date"), help=Message("Of several features on one spot, the nearest in time. By default, the latest.")
)
OUTPUT = Sink(
    "OUTPUT",
    Message("Window"),
    Message("A point for each feature in the place's window, with its weight and its sway on each slope."),
    Qgis.ProcessingSourceType.VectorPoint,
)


class ExplainPlace(Tool):
    NAME = "explainplace"
    GROUP = "apply"

    def displayName(self) -> str:
        return tr("Explain a place")

    def keywords(self) -> str:
        return tr("explain,why,window,weights,influence,outliers,contribution,model")

    def shortHelpString(self) -> str:
        return tr(
            "Shows why a saved model gives what it gives at one place: the features in its window with their weights, "
            "the local against the global relationship for each field, the features that sway it most, and the "
            "prediction split into terms.\n\n"
            "The button on the GWR Toolbox toolbar does the same for a click on a result layer."
        )

    def definitions(self) -> Iterable[Declaration]:
        figures = results(PREDICTED=tr("Prediction"))
        return [data.SAVED_MODEL, PLACE, WHEN, data.DATE_ORDER, OUTPUT, outputs.REPORT, outputs.TABLES, *figures]

    def execute(self, run: Run) -> None:
        import numpy as np

        from ..core.results.fit import Fit
        from ..core.workflows.explanation import LINEAR_STAND_IN, explain, linear_recipe, nearest_row
        from .inputs.saved import read_model
        from .inputs.schema import given_time, model_locator
        from .outputs.audit import Audit
        from .outputs.colors import WEIGHTS
        from .outputs.layers import write_table
        from .outputs.names import model_name
        from .outputs.reports.place import place_report
        from .outputs.styles import Style, apply_styles

        model = read_model(run)
        run.model = model_name(model.recipe)
        sample, audit, task = model.recipe.sample, Audit(model.audit), run.stage(tr("Fitting"), 0, 0.8)
        locator, time = model_locator(run, model.schema, sample), given_time(run, WHEN, model.schema, sample)
        point = self.parameterAsPoint(run.parameters, PLACE.name, run.context, locator.crs)
        (coords,) = locator.coords(np.array([[point.x(), point.y()]]))
        if not run.given(PLACE) or np.isnan(coords).any():
            raise GwrError(
                Message("{parameter} must be a point, such as 12.5,41.9 [EPSG:4326].", parameter=run.label(PLACE))
            )

        fit = cast(
            Fit, linear_recipe(model.recipe, model.settled).fit(task) if model.recipe.learning else model.fit(task)
        )
        found = explain(fit, nearest_row(fit, coords, time), run.task.part(0.8, 0.85), coords)
        run.warn(*found.warnings)

        points = locator.positions(fit.frame.sample.coords[found.rows]), locator.base
        written = write_table(run, OUTPUT, found.columns(), run.stage(tr("Writing"), 0.85, 0.9), points)
        apply_styles(run, written, [Style(tr("Weight"), "WEIGHT", WEIGHTS)], audit)
        notes = [LINEAR_STAND_IN] * bool(model.recipe.learning)
        place_report(run, found, locator, notes).save(audit, run.task.part(0.9, 1))
        run.give(PREDICTED=found.predicted)
