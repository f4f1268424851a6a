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
        return tr("predict,prediction,forecast,interval,scenario,model,valuation,ratio study")

    def shortHelpString(self) -> str:
        return tr(
            "Predicts at points or polygons in any CRS, with standard errors and intervals on the scale of the "
            "dependent field.\n\n"
            "STATUS flags places beyond the reach of the data, values outside a field's local range, and categories "
            "that the model has not seen. If the layer has the dependent field, the predictions are scored against "
            "it, for an amount with the assessors' ratio study."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            data.SAVED_MODEL,
            data.INPUT,
            data.PREDICTION_FIELDS.but(of="INPUT", advanced=False),
            data.PREDICTION_TIME.but(advanced=False),
            data.PREDICTION_DISTANCES,
            data.PREDICTION_ID_FIELD.but(of="INPUT"),
            inference.ALPHA,
            *data.READING,
            PREDICTIONS,
            *results(FEATURES_USED=tr("Features used")),
            *outputs.accuracy_figures(ratios=True, rival=False),
        ]

    def execute(self, run: Run) -> None:
        from .inputs.places import read_places
        from .inputs.saved import read_model
        from .outputs.audit import Audit
        from .outputs.names import model_name
        from .outputs.products import write_predictions

        model = read_model(run)
        run.model = model_name(model.recipe)
        places = read_places(run, data.INPUT, model.recipe.sample, model.schema, run.stage(tr("Reading"), 0, 0.1))
        fit = model.fit(run.stage(tr("Fitting"), 0.1, 0.4))
        task = run.stage(tr("Predicting"), 0.4, 1)
        if scored := write_predictions(run, PREDICTIONS, fit, places, Audit(model.audit), task):
            run.give(**scored.scores)
        run.results["FEATURES_USED"] = len(places.rows)
