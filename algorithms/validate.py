"""gwr:validate"""

from collections.abc import Iterable

from qgis.core import Qgis

from .base import Definition, Tool
from .parameters import common as parameters
from .parameters.kinds import advanced, choice, integer, sink
from .run import Run
from .text import tr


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
            "part in choosing it."
        )

    def definitions(self) -> Iterable[Definition]:
        return [
            parameters.saved_model(),
            choice(
                "FOLDS_BY",
                tr("Hold out"),
                tr(
                    "Spatial blocks test prediction into areas without data. Sites keep all rows on one spot together. "
                    "Rows are held out at random."
                ),
                [tr("Spatial blocks"), tr("Sites"), tr("Rows")],
            ),
            *advanced(
                integer(
                    "FOLDS",
                    tr("Number of folds"),
                    tr("The model is fitted once for each."),
                    5,
                    minValue=2,
                    maxValue=100,
                )
            ),
            *parameters.seed(),
            sink(
                "OUTPUT",
                tr("Held-out errors"),
                tr("A point for each training row, with its fold and both models' errors."),
                Qgis.ProcessingSourceType.VectorPoint,
            ),
            *parameters.report(),
            *parameters.accuracy_figures(),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.validation import FOLDS_BY, validate
        from .inputs.saved import read_model
        from .outputs.columns import validation_columns
        from .outputs.fits import held_out_style, report_accuracy
        from .outputs.layers import write_table
        from .outputs.reports.held_out import validation_report
        from .outputs.styles import apply_styles

        model, schema, audit = read_model(run)
        recipe, locator, by = model.recipe, schema.locator(run, model.recipe.sample), run.choice("FOLDS_BY", FOLDS_BY)

        found = validate(
            recipe,
            run.stage(tr("Fitting"), 0, 0.9),
            by=by,
            count=run.integer("FOLDS") or 5,
            seed=run.integer("SEED") or 0,
        )
        run.warn(*found.warnings)

        points = locator.positions(recipe.sample.coords), locator.base
        written = write_table(
            run, "OUTPUT", validation_columns(recipe, found), run.stage(tr("Writing"), 0.9, 0.97), points
        )
        apply_styles(run, written, [held_out_style()], audit)
        validation_report(run, recipe, found, by, audit).save(run.task.part(0.97, 1))
        report_accuracy(run, found.scores, found.global_scores)
