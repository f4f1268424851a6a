"""gwr:comparemodels"""

from collections.abc import Iterable
from pathlib import Path

from ..core.support.messages import Message
from .base import Tool
from .parameters import outputs
from .parameters.kinds import FilesToRead
from .parameters.outputs import Declaration
from .run import Run
from .text import say, tr

MODELS = FilesToRead(
    "MODELS",
    Message("Saved models"),
    Message("Two or more, of the same dependent field and features. The table calls each by its file's name."),
)


class CompareModels(Tool):
    NAME = "comparemodels"
    GROUP = "apply"

    def displayName(self) -> str:
        return tr("Compare saved models")

    def keywords(self) -> str:
        return tr("compare,table,paper,aicc,coefficients,latex,model")

    def shortHelpString(self) -> str:
        return tr(
            "Sets saved models side by side in one table for a paper: coefficients, bandwidths, AICc where it "
            "compares, the leave-one-out error, and Moran's I of the residuals."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [MODELS, outputs.REPORT, outputs.TABLES]

    def execute(self, run: Run) -> None:
        from ..core.workflows.audit import sealed
        from ..core.workflows.model_comparison import KINDS, Entry, ModelComparison, check_rows
        from .inputs.saved import open_model
        from .outputs.audit import Audit
        from .outputs.reports.choices import models_report

        models = [open_model(path) for path in run[MODELS]]
        stems, kinds = [Path(path).stem for path in run[MODELS]], [say(KINDS[each.recipe.kind]) for each in models]
        # In the modeler every temporary file has the same name.
        names = [kind if stems.count(stem) > 1 else stem for stem, kind in zip(stems, kinds, strict=True)]
        names = [f"{name} {index}" if names.count(name) > 1 else name for index, name in enumerate(names, 1)]
        check_rows({name: model.recipe.sample for name, model in zip(names, models, strict=True)})

        task, entries = run.stage(tr("Fitting"), 0, 0.95), []
        for index, (name, model) in enumerate(zip(names, models, strict=True)):
            part = task.step(index, len(models))
            entries.append(Entry.of(name, model.fit(part.part(0, 0.7)), model.inference, part.part(0.7, 1)))
        hashes = {name: model.audit.get("config_hash") for name, model in zip(names, models, strict=True)}
        audit = Audit(sealed({"tool": f"gwr:{self.NAME}", "models": hashes}, {}))
        models_report(run, ModelComparison(entries)).save(audit, run.stage(tr("Writing"), 0.95, 1))
