"""gwr:networkdistances"""

from collections.abc import Iterable

from ..core.support.messages import Message, some
from .base import Tool
from .parameters import data, outputs, windows
from .parameters.network import CONNECT_CROSSINGS, DEFAULT_SPEED, NETWORK, SPEED_FIELD, TOLERANCE
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

FAR_FROM_LINES = 1000.0


class NetworkDistances(Tool):
    NAME = "networkdistances"
    GROUP = "distances"

    def displayName(self) -> str:
        return tr("Build a distance table along a network")

    def keywords(self) -> str:
        return tr("network,roads,streets,travel time,shortest path,origin,destination,matrix")

    def shortHelpString(self) -> str:
        return tr(
            "Measures the shortest length, in meters, or travel time, in minutes, from each feature to its nearest "
            "others along lines. Give the table to a local model, so that a river without "
            "bridges keeps places apart.\n\n"
            "Features are snapped to the nearest line, and the way to it costs nothing. Lines are two-way, and meet "
            "where they share a vertex."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            data.INPUT,
            windows.TABLE_ID,
            NETWORK,
            SPEED_FIELD,
            *windows.TABLE_REACH,
            CONNECT_CROSSINGS,
            DEFAULT_SPEED,
            TOLERANCE,
            *data.COORDINATES,
            *outputs.table_outputs(),
        ]

    def execute(self, run: Run) -> None:
        from ..core.spatial.streets import build_streets
        from .inputs.identified import read_identified
        from .inputs.network import read_segments
        from .outputs.distance_tables import cut_off, write_distances

        found = read_identified(run, run.stage(tr("Reading"), 0, 0.03))
        lines = read_segments(run, found.table.locator, run.task.part(0.03, 0.1))

        streets = build_streets(
            lines.starts,
            lines.ends,
            lines.rates,
            found.coords,
            run.stage(tr("Measuring"), 0.1, 0.15),
            tolerance=run[TOLERANCE],
            crossings=run[CONNECT_CROSSINGS],
        )
        if (far := streets.gaps > FAR_FROM_LINES).any():
            run.warn(
                Message(
                    "{count:,} {count:feature is|features are} far from any line, up to {gap:,.0f} meters: {ids}. "
                    "Check that the network covers {count:it|them}, and both layers' CRS.",
                    count=int(far.sum()),
                    gap=streets.gaps.max(),
                    ids=some(found.labels[far].tolist()),
                )
            )
        if (apart := cut_off(run, streets.graph, streets.nodes)).any():
            run.warn(
                Message(
                    "{count:,} {count:feature is|features are} cut off from the main network: {ids}. If lines cross "
                    "without sharing a vertex, turn on {crossings}; if they stop short of each other, raise "
                    "{tolerance}.",
                    count=int(apart.sum()),
                    ids=some(found.labels[apart].tolist()),
                    crossings=run.label(CONNECT_CROSSINGS),
                    tolerance=run.label(TOLERANCE),
                )
            )
        write_distances(run, streets.graph, streets.nodes, found.coords, found.labels, run.task.part(0.15, 1))
