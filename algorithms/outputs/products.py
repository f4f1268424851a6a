"""The outputs that fitting tools share: predictions, rasters and the saved model."""

from dataclasses import asdict, dataclass

from qgis.core import QgsApplication, QgsProcessing, QgsProcessingOutputLayerDefinition

from ...core.data.terms import Terms
from ...core.models.learning.fit import Learned
from ...core.models.learning.learners import Learning
from ...core.results.fit import Fit
from ...core.spatial.distance_table import NEEDS_DISTANCES
from ...core.support.messages import GwrError, Message, tally
from ...core.support.task import Task
from ...core.workflows.recipe import Recipe, predict_rows, settled
from ...core.workflows.storage import SavedModel, load_model, save_model
from ..inputs.grid import Grid, layer_grid
from ..inputs.places import Places, read_places
from ..inputs.study import Study
from ..run import Run
from ..text import tr
from .audit import Audit
from .colors import Scale
from .columns import prediction_columns
from .layers import write_features
from .raster_files import check_folder
from .rasters import write_coefficient_rasters
from .styles import Style, apply_styles


@dataclass(frozen=True)
class Products:
    """What was asked for. It is read before the fit, so that a mistake in it costs no time."""

    places: Places | None
    grid: Grid | None
    time: float | None

    @classmethod
    def read(cls, run: Run, study: Study, task: Task) -> "Products":
        predicts = run.given("PREDICTION_INPUT")
        if study.sample.pairs and (predicts or run.given("RASTERS") or run.given("MODEL")):
            raise GwrError(NEEDS_DISTANCES)
        if predicts and not run.given("PREDICTION_OUTPUT") and QgsApplication.platform() == "desktop":
            # The dialog skips this output by default, but whoever picks places wants to see the result.
            run.parameters["PREDICTION_OUTPUT"] = QgsProcessingOutputLayerDefinition(
                QgsProcessing.TEMPORARY_OUTPUT, run.context.project()
            )
        if predicts != bool(run.destination("PREDICTION_OUTPUT")):
            raise GwrError(
                Message(
                    "To predict, give both {places} and {output}.",
                    places=run.label("PREDICTION_INPUT"),
                    output=run.label("PREDICTION_OUTPUT"),
                )
            )
        places = read_places(run, "PREDICTION_INPUT", study.sample, study.schema, task) if predicts else None
        if not (folder := run.destination("RASTERS")):
            return cls(places, None, None)
        check_folder(folder, Terms.of(study.sample).names)
        return cls(places, layer_grid(run, study.selection), study.schema.raster_time(run, study.sample))

    def write(
        self, run: Run, study: Study, fit: Fit | Learned, audit: Audit, task: Task, learning: Learning | None = None
    ) -> None:
        run.results["FEATURES_USED"] = len(study.sample)
        if fit.settings.time_scale is not None:
            run.results["TIME_SCALE"] = float(fit.settings.time_scale)
        if to := run.destination("MODEL"):
            recipe = Recipe(fit.kind, study.sample, study.settings, learning)
            model = SavedModel(recipe, settled(fit), {"schema": asdict(study.schema), "audit": audit.record})
            with run.delivery.staging():
                save_model(file := run.delivery.parcel(to.label, to.path).file, model)
            load_model(file)
            run.results["MODEL"] = to.uri
        if self.places:
            write_predictions(run, "PREDICTION_OUTPUT", fit, self.places, audit, task.part(0, 0.5 if self.grid else 1))
        if self.grid and isinstance(fit, Fit):
            folder, locator = run.destinations["RASTERS"], study.selection.table.locator
            part = task.part(0.5 if self.places else 0, 1)
            write_coefficient_rasters(run, folder, fit, self.grid, locator, self.time, audit, part)


def write_predictions(run: Run, name: str, fit: Fit | Learned, places: Places, audit: Audit, task: Task) -> None:
    prediction = predict_rows(fit, places.rows, task.part(0, 0.6), run.number("ALPHA") or 0.05)
    if prediction.flags:
        run.warn(Message("Some predictions are flagged in STATUS: {reasons}.", reasons=tally(prediction.flags)))
    written = write_features(
        run, name, places.selection, prediction_columns(fit, prediction), prediction.flags, task.part(0.6, 1)
    )
    styles = [
        Style(
            tr("Prediction"),
            "PROB" if fit.settings.family == "binomial" else "PREDICTED",
            Scale.amount(prediction.mean),
        ),
        Style(tr("Standard error"), "PRED_SE", Scale.amount(prediction.standard_error)),
    ]
    apply_styles(run, written, styles, audit)
