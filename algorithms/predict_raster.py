"""gwr:predictraster"""

from collections.abc import Iterable

from ..core.support.messages import GwrError
from .base import Tool
from .parameters import data, outputs, rasters
from .parameters.outputs import Declaration
from .run import Run
from .text import tr


class PredictRaster(Tool):
    NAME = "predictraster"
    GROUP = "apply"

    def displayName(self) -> str:
        return tr("Apply a saved model to rasters")

    def keywords(self) -> str:
        return tr("predict,probability,surface,raster,scenario,suitability,uncertainty,model")

    def shortHelpString(self) -> str:
        return tr(
            "Predicts at every cell from one raster per explanatory field, and maps the uncertainty. A binary model "
            "gives a probability.\n\n"
            "The rasters may differ in CRS and cell size: they are resampled to the first one's grid, bilinearly, or "
            "by nearest neighbor for a category. Cells far from the model's data are NoData."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            data.SAVED_MODEL,
            rasters.PREDICTORS,
            *outputs.GRID,
            data.DATE_ORDER,
            outputs.PREDICTION_RASTER,
            outputs.UNCERTAINTY,
        ]

    def execute(self, run: Run) -> None:
        from .inputs.predictors import NO_RASTERS, read_predictors
        from .inputs.saved import read_model
        from .inputs.schema import model_locator
        from .outputs.audit import Audit
        from .outputs.names import model_name
        from .outputs.prediction_rasters import prediction_files, write_prediction_rasters

        model = read_model(run)
        run.model = model_name(model.recipe)
        sample, schema = model.recipe.sample, model.schema
        if sample.pairs:
            raise GwrError(NO_RASTERS)
        predictors, locator = read_predictors(run, sample, schema), model_locator(run, schema, sample)
        files = prediction_files(run)
        fit = model.fit(run.stage(tr("Fitting"), 0, 0.2))
        task = run.stage(tr("Predicting"), 0.2, 1)
        write_prediction_rasters(run, files, fit, predictors, locator, Audit(model.audit), task)
