"""The outputs that fitting tools share: predictions, rasters and the saved model."""

from dataclasses import dataclass

from qgis.core import QgsApplication, QgsProcessing, QgsProcessingOutputLayerDefinition

from ...core.data.terms import Terms
from ...core.results.fitted import Fitted
from ...core.support.messages import GwrError, Message, tally
from ...core.support.task import Task
from ...core.workflows.analysis.base import Analysis
from ...core.workflows.analysis.local import LocalAnalysis
from ...core.workflows.columns import prediction_columns
from ...core.workflows.recipe import Recipe
from ...core.workflows.scoring import Scored, score
from ...core.workflows.storage import SavedModel, load_model, save_model
from ..inputs.grid import Grid, layer_grid
from ..inputs.masks import Outline, read_outline
from ..inputs.places import NewRows, read_places
from ..inputs.predictors import NO_RASTERS
from ..inputs.schema import raster_time
from ..inputs.study import LayerStudy, MappedStudy
from ..parameters import data, inference, outputs
from ..parameters.kinds import Parameter
from ..run import Run
from ..text import tr
from .audit import Audit
from .colors import Scale
from .fits import class_styles, held_out_style, ratio_style
from .layers import write_features
from .raster_files import check_folder
from .rasters import write_coefficient_rasters
from .styles import Style, apply_styles


@dataclass(frozen=True)
class Products:
    """What was asked for. It is read before the fit, so that a mistake in it costs no time."""

    places: NewRows | None
    grid: Grid | None = None
    outline: Outline | None = None
    time: float | None = None

    @classmethod
    def read(cls, run: Run, study: LayerStudy, task: Task) -> "Products":
        predicts = run.given(data.PREDICTION_INPUT)
        if study.sample.pairs and run.given(outputs.RASTERS):
            raise GwrError(NO_RASTERS)
        if predicts and not run.given(outputs.PREDICTION_OUTPUT) and QgsApplication.platform() == "desktop":
            # The dialog skips this output by default, but whoever picks places wants to see the result.
            run.parameters[outputs.PREDICTION_OUTPUT.name] = QgsProcessingOutputLayerDefinition(
                QgsProcessing.TEMPORARY_OUTPUT, run.context.project()
            )
        if predicts != bool(run.destination(outputs.PREDICTION_OUTPUT)):
            raise GwrError(
                Message(
                    "To predict, give both {places} and {output}.",
                    places=run.label(data.PREDICTION_INPUT),
                    output=run.label(outputs.PREDICTION_OUTPUT),
                )
            )
        places = read_places(run, data.PREDICTION_INPUT, study.sample, study.schema, task) if predicts else None
        if not (folder := run.destination(outputs.RASTERS)):
            return cls(places)
        check_folder(folder, Terms.of(study.sample).names)
        grid = layer_grid(run, study.table, study.selection.used)
        outline = read_outline(run, grid, task.local(), study.table)
        return cls(places, grid, outline, raster_time(run, study.schema, study.sample))

    def write(self, run: Run, study: LayerStudy, recipe: Recipe, analysis: Analysis, audit: Audit, task: Task) -> None:
        fit = analysis.fit
        run.results["FEATURES_USED"] = len(study.sample)
        if fit.settings.time_scale is not None:
            run.results["TIME_SCALE"] = float(fit.settings.time_scale)
        write_model(run, study, recipe, fit, audit)
        if self.places:
            part = task.part(0, 0.5 if self.grid else 1)
            write_predictions(run, outputs.PREDICTION_OUTPUT, fit, self.places, audit, part)
        if self.grid and isinstance(analysis, LocalAnalysis):
            folder, locator = run.destinations[outputs.RASTERS.name], study.table.locator
            part = task.part(0.5 if self.places else 0, 1)
            write_coefficient_rasters(run, folder, analysis, self.grid, self.outline, locator, self.time, audit, part)


def write_model(run: Run, study: MappedStudy, recipe: Recipe, fit: Fitted, audit: Audit) -> None:
    if to := run.destination(outputs.MODEL):
        model = SavedModel.of(recipe, fit, study.schema, audit.record)
        with run.delivery.staging():
            save_model(file := run.delivery.parcel(to.label, to.path).file, model)
        load_model(file)
        run.results["MODEL"] = to.uri


def write_predictions(
    run: Run, output: Parameter, fit: Fitted, places: NewRows, audit: Audit, task: Task
) -> Scored | None:
    """And gives their scores, if the places have outcomes."""
    prediction, family = fit.predict(places.rows, task.part(0, 0.6), run[inference.ALPHA]), fit.family
    if prediction.flags:
        run.warn(Message("Some predictions are flagged in STATUS: {reasons}.", reasons=tally(prediction.flags)))
    columns = prediction_columns(fit, prediction, places.rows.trials)
    styles = (
        class_styles(family.classes)
        if family.classes
        else [
            Style(
                tr("Prediction"),
                "PROB" if family.is_binary or family.takes_trials else "PREDICTED",
                Scale.amount(prediction.mean),
            ),
            Style(tr("Standard error"), "PRED_SE", Scale.amount(prediction.standard_error)),
        ]
    )
    if scored := score(fit, places.rows, places.observed, prediction.mean):
        run.inform(*scored.findings(fit.frame.sample.dependent))
        columns += scored.columns
        styles += [held_out_style(), *[ratio_style()] * ("COD" in scored.scores)]
    written = write_features(run, output, places.table, places.selection, columns, prediction.flags, task.part(0.6, 1))
    apply_styles(run, written, styles, audit)
    return scored
