"""gwr:validate"""

from collections.abc import Iterable

from qgis.core import Qgis

from ..core.support.messages import GwrError, Message
from .base import Tool
from .parameters import data, inference, outputs
from .parameters.kinds import Choice, Integer, Sink, Text
from .parameters.outputs import Declaration
from .run import Run
from .text import say, tr

FOLDS_BY = Choice(
    "FOLDS_BY",
    Message("Hold out"),
    Message(
        "Spatial blocks test prediction into areas without data. Sites keep all rows on one spot together. "
        "Rows are held out at random. The latest period tests prediction ahead in time, as a valuation needs."
    ),
    {
        "blocks": Message("Spatial blocks"),
        "sites": Message("Sites"),
        "rows": Message("Rows"),
        "latest": Message("The latest period"),
    },
)
OUTPUT = Sink(
    "OUTPUT",
    Message("Held-out errors"),
    Message("A point for each row that was held out, with its fold and both models' errors."),
    Qgis.ProcessingSourceType.VectorPoint,
)
FOLDS = Integer(
    "FOLDS",
    Message("Number of folds"),
    Message("The model is fitted once for each. The latest period is by default the last of so many equal parts."),
    5,
    least=2,
    most=100,
    advanced=True,
)
SINCE = Text(
    "SINCE",
    Message("Start of the latest period"),
    Message("A date, as 2024-12-31, or a number if the model's time is one."),
    advanced=True,
)


class Validate(Tool):
    NAME = "validate"
    GROUP = "apply"

    def displayName(self) -> str:
        return tr("Cross-validate a saved model")

    def keywords(self) -> str:
        return tr("cross-validation,accuracy,rmse,auc,blocks,holdout,overfitting,model")

    def shortHelpString(self) -> str:
        return tr(
            "Measures how well a saved model predicts features that it has not seen, beside the global model on the "
            "same folds.\n\n"
            "A bandwidth that was searched is searched again inside each fold, so that the held-out features play no "
            "part in choosing it. For an amount, such as a price, it adds the assessors' ratio study."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            data.SAVED_MODEL,
            FOLDS_BY,
            FOLDS,
            SINCE,
            data.DATE_ORDER,
            inference.SEED,
            OUTPUT,
            *outputs.REPORTING,
            *outputs.accuracy_figures(ratios=True, rival=True),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.columns import status_column
        from ..core.workflows.validation import validate
        from .inputs.locations import Locator
        from .inputs.saved import read_model
        from .inputs.schema import given_time, model_locator
        from .outputs.audit import Audit
        from .outputs.fits import held_out_style, ratio_style, report_accuracy
        from .outputs.layers import write_table
        from .outputs.names import model_name
        from .outputs.reports.held_out import validation_report
        from .outputs.styles import apply_styles

        model = read_model(run)
        run.model = model_name(model.recipe)
        sample, audit = model.recipe.sample, Audit(model.audit)
        locator = model_locator(run, model.schema, sample)

        if run.given(SINCE) and run[FOLDS_BY] != "latest":
            raise GwrError(
                Message("{parameter} needs the latest period to be held out (FOLDS_BY).", parameter=run.label(SINCE))
            )
        task, since = run.stage(tr("Fitting"), 0, 0.9), given_time(run, SINCE, model.schema, sample)
        found = validate(model.recipe, task, by=run[FOLDS_BY], count=run[FOLDS], seed=run[inference.SEED], since=since)
        run.warn(*found.warnings)

        columns, xy = (
            [*found.columns(), status_column(found.flags, len(found.tested), say)],
            locator.positions(found.sample.coords),
        )
        written = write_table(run, OUTPUT, columns, run.stage(tr("Writing"), 0.9, 0.97), (xy, locator.base))
        apply_styles(run, written, [held_out_style(), *[ratio_style()] * ("COD" in found.scores)], audit)
        validation_report(run, found, xy, Locator(locator.base, locator.context)).save(audit, run.task.part(0.97, 1))
        report_accuracy(run, found.scores, found.global_scores)
