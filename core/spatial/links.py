"""A distance table from new places to a model's rows."""

import numpy as np
from scipy.spatial import cKDTree

from ..support.arrays import Floats, Indices
from ..support.messages import GwrError, Message
from .distance_table import Pairs

SAME_PLACE = 1e-3
TOO_FAR = 4.0
"""Ways are seldom this many times as long as straight lines, at most places."""


def linked(links: Pairs, places: Floats, twins: Indices, own: Pairs, rows: Floats) -> Pairs:
    """Checked, and with the way from a row to itself, which tables leave out.

    `twins` is the row with each place's id, or -1, and `own` is the model's table.
    """
    is_own = (twins >= 0) & (np.linalg.norm(places - rows[twins], axis=1) < SAME_PLACE)
    is_own[links.origins[twins[links.origins] == links.destinations]] = False
    added = np.flatnonzero(is_own)
    links = Pairs(
        np.append(links.origins, added),
        np.append(links.destinations, twins[added]),
        np.pad(links.costs, (0, len(added))),
    )
    # Ids such as 1, 2, 3 match any table, so only the places can tell a wrong one.
    located = places[np.isfinite(places).all(1)]
    others = own.origins != own.destinations
    usual = _first_steps(Pairs(own.origins[others], own.destinations[others], own.costs[others]), rows, rows)
    if len(located) and _first_steps(links, places, rows) > TOO_FAR * max(
        usual, np.median(cKDTree(rows).query(located)[0])
    ):
        raise GwrError(
            Message(
                "The distances lead from most places to features that are far from them, so they seem to be from "
                "other places, or to use other ids. Build them with the model's own layer as the input, and these "
                "places as those to predict at."
            )
        )
    return links


def _first_steps(pairs: Pairs, starts: Floats, ends: Floats) -> float:
    """The typical straight line from an origin to its cheapest destination."""
    by_cost = np.argsort(pairs.costs, kind="stable")
    first = by_cost[np.unique(pairs.origins[by_cost], return_index=True)[1]]
    lengths = np.linalg.norm(starts[pairs.origins[first]] - ends[pairs.destinations[first]], axis=1)
    return float(np.median(known)) if len(known := lengths[np.isfinite(lengths)]) else 0.0
