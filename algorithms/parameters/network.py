"""The lines that distances are measured along."""

from qgis.core import Qgis

from ...core.support.messages import Message
from .kinds import Field, Layer, Real, Switch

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
