"""Which way a line may be traveled, from the usual codes of road data."""

from collections.abc import Sequence

import numpy as np

from ..support.arrays import Indices
from ..support.messages import GwrError, Message, some

CODES = {
    **dict.fromkeys(["yes", "true", "1", "f", "ft", "forward"], 1),
    **dict.fromkeys(["-1", "reverse", "t", "tf", "backward"], -1),
    **dict.fromkeys(["", "no", "false", "0", "b", "both", "nan", "null", "reversible", "alternating"], 0),
}
"""Those of OpenStreetMap, of Geofabrik's extracts, and of Esri's networks."""


def directions_of(field: str, labels: Sequence[str], forward: str = "", backward: str = "") -> Indices:
    """1 for only as it was drawn, -1 for only against that, and 0 for both ways. With own codes, any other is 0."""
    own = {code.casefold(): way for code, way in ((forward, 1), (backward, -1)) if code}
    if not own and (unknown := sorted({text for text in labels if text.casefold() not in CODES})):
        raise GwrError(
            Message(
                "{field} holds {values}, which is no usual code for a direction. Code them as 1, -1 and 0, or tell "
                "the tool which values mean forward (VALUE_FORWARD) and backward (VALUE_BACKWARD).",
                field=field,
                values=some(unknown),
            )
        )
    if own and not own.keys() & set(map(str.casefold, labels)):
        raise GwrError(
            Message(
                "No line has {codes} in {field}, whose values are: {values}.",
                codes=list(filter(None, [forward, backward])),
                field=field,
                values=some(sorted(set(labels))),
            )
        )
    return np.array([(own or CODES).get(text.casefold(), 0) for text in labels], int)
