"""The lines that distances are measured along."""

from qgis.core import Qgis

from ...core.support.messages import Message
from .kinds import Field, Layer, Real, Switch, Text

NETWORK = Layer(
    "NETWORK",
    Message("Network"),
    Message("Roads, paths or rivers, in any CRS."),
    Qgis.ProcessingSourceType.VectorLine,
)
SPEED_FIELD = Field(
    "SPEED_FIELD",
    Message("Speed field (km/h)"),
    Message("With it, distances are minutes. A speed of zero closes a line."),
    of="NETWORK",
)
DIRECTION_FIELD = Field(
    "DIRECTION_FIELD",
    Message("One-way field"),
    Message(
        "A line with yes, 1, F or FT goes only as it was drawn, and one with -1, T or TF only against that. With no, "
        "0, B or nothing it goes both ways."
    ),
    of="NETWORK",
)
VALUE_FORWARD = Text(
    "VALUE_FORWARD",
    Message("Value for forward"),
    Message("For a one-way field with codes of its own. Any value but this and the next then means both ways."),
    advanced=True,
)
VALUE_BACKWARD = Text(
    "VALUE_BACKWARD", Message("Value for backward"), Message("Against the way that the line was drawn."), advanced=True
)
CONNECT_CROSSINGS = Switch(
    "CONNECT_CROSSINGS",
    Message("Connect lines wherever they cross"),
    Message("For lines drawn without a vertex at each junction. It also joins a bridge to the road below it."),
)
DEFAULT_SPEED = Real(
    "DEFAULT_SPEED", Message("Default speed (km/h)"), Message("For lines whose speed is missing."), 50, advanced=True
)
TOLERANCE = Real(
    "TOLERANCE",
    Message("Tolerance"),
    Message("Vertices this close, in meters, are one junction."),
    0,
    most=100,
    advanced=True,
)
