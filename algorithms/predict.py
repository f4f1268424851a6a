"""gwr:predict"""

from collections.abc import Iterable

from .base import Definition, Tool
from .parameters import common as parameters
from .parameters.kinds import results, sink
from .run import Run
from .text import tr


class Predict(Tool):
    NAME = "predict"
    GROUP = "apply"

    def displayName(self) -> str:
        return tr("Apply a saved model to features")

    def keywords(self) -> str:
        return tr("predict,prediction,forecast,interval,scenario,model")

    def shortHelpString(self) -> str:
        return tr(
            "Predicts at points or polygons in any CRS, with standard errors and intervals on the scale of the "
            "dependent field.\n\n"
            "STATUS flags places beyond the reach of the data, values outside a field's local range, and categories "
            "that the model has not seen."
        )

    def definitions(self) -> Iterable[Definition]:
        return [
            parameters.saved_model(),
            parameters.input_layer(),
            parameters.prediction_fields("INPUT"),
            *parameters.alpha(),
            *parameters.coordinates(),
            *parameters.decimal_mark(),
            *parameters.date_order(),
            sink(
                "OUTPUT",
                tr("Predictions"),
                tr("The places to predict at, with predictions, standard errors and intervals."),
            ),
            *results(FEATURES_USED=tr("Features used")),
        ]

    def execute(self, run: Run) -> None:
        from .inputs.places import read_places
        from .inputs.saved import read_model
        from .outputs.products import write_predictions

        model, schema, audit = read_model(run)
        places = read_places(run, "INPUT", model.recipe.sample, schema, run.stage(tr("Reading"), 0, 0.1))
        fit = model.final.fit(run.stage(tr("Fitting"), 0.1, 0.4))
        write_predictions(run, "OUTPUT", fit, places, audit, run.stage(tr("Predicting"), 0.4, 1))
        run.results["FEATURES_USED"] = len(places.rows)
