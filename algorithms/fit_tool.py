"""What the four fitting tools share: read, fit, test, and write every output."""

from typing import TYPE_CHECKING, Any, ClassVar

from ..core.models.learning.learners import Learning
from .base import Tool
from .parameters.outputs import OUTPUT
from .recent import RECENT, Explainable
from .run import Run
from .text import say, tr

if TYPE_CHECKING:
    from .outputs.fits import Presentation


class FitTool(Tool):
    GROUP = "fit"
    HAS_TOPICS = True
    KIND: ClassVar[str]
    STAGES: ClassVar[tuple[float, float, float, float, float]]
    """The progress at which reading, fitting, testing, the layer and the other outputs end. The report is last."""

    def present(self, run: Run, study: Any, analysis: Any) -> "Presentation":
        """The styles and the report. It also gives the tool's own results."""
        raise NotImplementedError

    def execute(self, run: Run) -> None:
        self.fit(run)

    def fit(self, run: Run, learning: Learning | None = None) -> None:
        from ..core.results.fit import Fit
        from ..core.workflows.analysis.paragraph import Paragraph
        from ..core.workflows.recipe import Recipe, analyze
        from .inputs.study import read_inference, read_study
        from .outputs.audit import audit_of
        from .outputs.layers import write_features
        from .outputs.names import model_name
        from .outputs.products import Products
        from .outputs.styles import apply_styles

        read, fitted, tested, written, produced = self.STAGES
        study = read_study(run, run.stage(tr("Reading"), 0, 0.9 * read), takes_classes=learning is not None)
        products = Products.read(run, study, run.task.part(0.9 * read, read))
        recipe = Recipe(self.KIND, study.sample, study.settings, learning)
        asked, run.model, run.model_layer = read_inference(run), model_name(recipe), OUTPUT.name

        fit = recipe.fit(run.stage(tr("Fitting"), read, fitted))
        analysis = analyze(fit, asked, run.stage(tr("Testing"), fitted, tested))
        run.warn(*analysis.warnings)

        audit, task = audit_of(run, study, recipe, asked, fit), run.stage(tr("Writing"), tested, written)
        layer = write_features(run, OUTPUT, study.table, study.selection, analysis.columns(), analysis.flags, task)
        styles, report = self.present(run, study, analysis)
        apply_styles(run, layer, styles, audit)
        products.write(run, study, recipe, analysis, audit, run.task.part(written, produced))
        report.methods(*Paragraph(study, fit, asked, learning).text(say))
        if isinstance(fit, Fit):
            RECENT.keep(audit.record["config_hash"], Explainable(fit, study.locator))
        report.save(audit, run.stage(tr("Drawing the report"), produced, 1))
