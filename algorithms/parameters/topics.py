"""The order of a long dialog. QGIS has one group for all advanced parameters, so their labels name their topics."""

from collections.abc import Iterable

from ...core.support.messages import Message
from . import data, inference, learning, outputs, windows
from .kinds import Parameter
from .outputs import Declaration

TOPICS: list[tuple[Message, tuple[Parameter, ...]]] = [
    (
        Message("Model"),
        (data.PANEL_FIELD, data.RESIST_OUTLIERS, data.EVENT_LEVEL, data.DISPERSION, inference.SHRINKAGE),
    ),
    (Message("Terms"), (data.GLOBAL_FIELDS, data.CURVED_FIELDS, data.REFERENCE_LEVELS, data.LOCAL_CATEGORIES)),
    (Message("Learner"), (*learning.OPTIONS, learning.SCHEDULER)),
    (Message("Search"), (*windows.SEARCHING, windows.MIN_BANDWIDTH, windows.MAX_BANDWIDTH)),
    (
        Message("Windows"),
        (windows.TIME_SCALE, windows.TIME_SCALES, windows.NEIGHBOR_LIMIT, windows.DISTANCES, windows.ID_FIELD),
    ),
    (
        Message("Tests"),
        (inference.STANDARD_ERRORS, inference.SIGNIFICANCE, inference.ALPHA, inference.TEST_VARIATION, inference.SEED),
    ),
    (Message("Reading"), data.READING),
    (Message("Prediction"), data.PREDICTION),
    (
        Message("Outputs"),
        (inference.STANDARDIZE, outputs.GRAY_OUT, outputs.LAYOUT, *outputs.GRID, outputs.MASK_BY_INPUT),
    ),
]


def by_topic(definitions: Iterable[Declaration]) -> list[Declaration]:
    """The others keep their order, and come first."""
    places = {each.name: topic for topic, members in TOPICS for each in members}
    given = list(definitions)
    advanced = {each.name: each for each in given if isinstance(each, Parameter) and each.advanced}
    others = [each for each in given if not (isinstance(each, Parameter) and each.advanced)]
    return [*others, *(advanced[name].but(topic=places[name]) for name in sorted(advanced, key=list(places).index))]
