"""A result layer's model, fitted again from the layer itself. It is the map tool's helper, and in no toolbox."""

from collections.abc import Iterable
from typing import Any

from ..core.support.messages import GwrError, Message
from .base import Tool
from .parameters import data, windows
from .parameters.kinds import Text
from .parameters.outputs import Declaration
from .recent import RECENT, Explainable
from .run import Run
from .text import tr

RECORD = Text("RECORD", Message("Audit record"), Message("Audit record"))
NOT_IN_LAYER = Message(
    "This layer does not hold all that its model was fitted to. It may be filtered or edited, have renamed fields, or "
    "rest on a distance table. Run the model again, or use the tool Explain a place with its saved model."
)


class Reopen(Tool):
    NAME = "reopen"
    GROUP = "apply"

    def displayName(self) -> str:
        return tr("Explain a place")

    def keywords(self) -> str:
        return ""

    def definitions(self) -> Iterable[Declaration]:
        return [*data.REGRESSION, *data.GLOBAL_TERMS, windows.TIME_FIELD, *data.READING, RECORD]

    def execute(self, run: Run) -> None:
        import json

        from ..core.data.checks import MAX_TERMS
        from ..core.data.frame import Frame
        from ..core.workflows.audit import digest
        from ..core.workflows.explanation import linear_recipe
        from ..core.workflows.recipe import Recipe
        from ..core.workflows.storage import settings_of
        from .inputs.study import read_study

        record = json.loads(run[RECORD])
        kind, settings = kind_of(record), settings_of(record["settings"] | record["settled"])
        try:
            study = read_study(run, run.task.part(0, 0.4), takes_classes=kind == "learn")
        except GwrError as error:
            raise GwrError(NOT_IN_LAYER, *error.problems) from None
        if digest(Frame.of(study.sample, settings, MAX_TERMS, linear=False).sample) != record["data_sha256"]:
            raise GwrError(NOT_IN_LAYER)
        fit: Any = linear_recipe(Recipe(str(kind), study.sample, settings), settings).fit(run.task.part(0.4, 1))
        RECENT.keep(record["config_hash"], Explainable(fit, study.locator, kind == "learn"))


def kind_of(record: dict[str, Any]) -> str | None:
    from ..core.workflows.recipe import KINDS

    return next((name for name, kind in KINDS.items() if record.get("tool") == f"gwr:{kind.tool}"), None)


def parameters_of(record: dict[str, Any]) -> dict[str, Any]:
    """Those that read the same rows again."""
    import json

    if "settled" not in record or record.get("distance") == "table":
        raise GwrError(NOT_IN_LAYER)
    same = "dependent explanatory global_fields curved_fields log_fields exposure trials weight panel_field time_field"
    levels = record["reference_levels"]
    return {name.upper(): record.get(name) for name in [*same.split(), "x_field", "y_field"]} | {
        "FIELDS_CRS": record["crs"] if "x_field" in record and record["crs"] != "not set" else None,
        "MODEL_TYPE": list(data.MODEL_TYPE.options).index(record["settings"]["family"]),
        "EVENT_LEVEL": record.get("event"),
        "CATEGORICAL": list(levels),
        "REFERENCE_LEVELS": ";".join(levels.values()),
        "LOCAL_CATEGORIES": True,  # those that were not are among the global fields
        "RECORD": json.dumps(record),
    }
