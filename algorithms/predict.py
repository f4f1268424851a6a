"""gwr:predict"""

from collections.abc import Iterable

from .base import Tool
from .parameters import data, inference, outputs
from .parameters.kinds import results
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

PREDICTIONS = outputs.PREDICTION_OUTPUT.but(name="OUTPUT", optional=False)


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

    def definitions(self) -> Iterable[Declaration]:
        return [
            data.SAVED_MODEL,
            data.INPUT,
            data.PREDICTION_FIELDS.but(of="INPUT", advanced=False),
            inference.ALPHA,
            *data.READING,
            PREDICTIONS,
            *results(FEATURES_USED=tr("Features used")),
        ]

    def execute(self, run: Run) -> None:
        from .inputs.places import read_places
        from .inputs.saved import read_model
        from .outputs.audit import Audit
        from .outputs.products import write_predictions

        model = read_model(run)
        places = read_places(run, data.INPUT, model.recipe.sample, model.schema, run.stage(tr("Reading"), 0, 0.1))
        fit = model.fit(run.stage(tr("Fitting"), 0.1, 0.4))
        write_predictions(run, PREDICTIONS, fit, places, Audit(model.audit), run.stage(tr("Predicting"), 0.4, 1))
        run.results["FEATURES_USED"] = len(places.rows)
