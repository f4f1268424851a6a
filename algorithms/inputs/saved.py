"""The saved model that a tool was given."""

from ...core.results.advice import event_notes
from ...core.support.messages import GwrError, Message
from ...core.workflows.storage import SavedModel, damaged, load_model
from ..needs import LEARNING, unmet_needs
from ..outputs.audit import Audit
from ..run import Run
from .schema import Schema


def read_model(run: Run) -> tuple[SavedModel, Schema, Audit]:
    path = run.tool.parameterAsFile(run.parameters, "MODEL", run.context)
    model = load_model(path)
    if model.recipe.learning and (problem := unmet_needs(LEARNING)):
        raise GwrError(Message("{problem}", problem=problem))
    run.inform(*event_notes(model.recipe.sample))
    try:
        return model, Schema(**model.context["schema"]), Audit(model.context["audit"])
    except (KeyError, TypeError):
        raise GwrError(damaged(path)) from None
