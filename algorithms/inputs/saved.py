"""The saved model that a tool was given."""

from ...core.results.advice import event_notes
from ...core.support.messages import GwrError, Message
from ...core.workflows.storage import SavedModel, load_model
from ..needs import LEARNING, unmet_needs
from ..parameters.data import SAVED_MODEL
from ..run import Run


def open_model(path: str) -> SavedModel:
    model = load_model(path)
    if model.recipe.learning and (problem := unmet_needs(LEARNING)):
        raise GwrError(Message("{problem}", problem=problem))
    return model


def read_model(run: Run) -> SavedModel:
    model = open_model(run[SAVED_MODEL])
    if not model.schema.crs and model.recipe.sample.coords.shape[1] != 2:
        raise GwrError(Message("This model's places do not have two coordinates, so it can be applied only in Python."))
    run.inform(*event_notes(model.recipe.sample))
    return model
