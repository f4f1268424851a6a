"""gwr:predictraster"""

from collections.abc import Iterable

from qgis.core import Qgis, QgsProcessingParameterMultipleLayers, QgsProcessingParameterRasterDestination

from .base import Definition, Tool
from .parameters import common as parameters
from .parameters.kinds import helped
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

    def definitions(self) -> Iterable[Definition]:
        return [
            parameters.saved_model(),
            helped(
                QgsProcessingParameterMultipleLayers(
                    "PREDICTORS", tr("Predictor rasters"), Qgis.ProcessingSourceType.Raster
                ),
                tr(
                    "Rasters and bands are matched to the model's fields by name. Those that are left are taken in the "
                    "fields' order, with the exposure last."
                ),
            ),
            *parameters.grid(),
            *parameters.date_order(),
            helped(
                QgsProcessingParameterRasterDestination("OUTPUT", tr("Prediction")),
                tr("A GeoTIFF of the predicted value, probability or count."),
            ),
            helped(
                QgsProcessingParameterRasterDestination("UNCERTAINTY", tr("Standard error"), optional=True),
                tr("A GeoTIFF of the prediction's standard error."),
            ),
        ]

    def execute(self, run: Run) -> None:
        from .inputs.predictors import read_predictors
        from .inputs.saved import read_model
        from .outputs.prediction_rasters import prediction_files, write_prediction_rasters

        model, schema, audit = read_model(run)
        predictors = read_predictors(run, model.recipe.sample, schema)
        time, files = schema.raster_time(run, model.recipe.sample), prediction_files(run)
        fit = model.final.fit(run.stage(tr("Fitting"), 0, 0.2))
        write_prediction_rasters(
            run,
            files,
            fit,
            predictors,
            schema.locator(run, fit.frame.sample),
            time,
            audit,
            run.stage(tr("Predicting"), 0.2, 1),
        )
