"""gwr:networkdistances"""

from collections.abc import Iterable

from ..core.support.messages import Message, some
from .base import Tool
from .parameters import data, network, outputs, windows
from .parameters.network import CONNECT_CROSSINGS, TOLERANCE
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

FAR_FROM_LINES = 1000.0
NEW_PLACES = data.PREDICTION_INPUT.but(
    advanced=False, help=Message("With it, the table is from these places to the input's features, for prediction.")
)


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
            "Features are snapped to the nearest line, and the way to it costs nothing. Lines meet where they share a "
            "vertex, and are two-way unless a one-way field says otherwise. To apply a saved model, run it again with "
            "the places to predict at."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [
            data.INPUT,
            windows.TABLE_ID,
            network.NETWORK,
            network.SPEED_FIELD,
            network.DIRECTION_FIELD,
            NEW_PLACES,
            data.PREDICTION_ID_FIELD,
            *windows.TABLE_REACH,
            CONNECT_CROSSINGS,
            network.DEFAULT_SPEED,
            network.VALUE_FORWARD,
            network.VALUE_BACKWARD,
            TOLERANCE,
            *data.COORDINATES,
            *outputs.table_outputs(),
        ]

    def execute(self, run: Run) -> None:
        import numpy as np

        from ..core.spatial.streets import build_streets
        from .inputs.identified import read_identified, read_origins
        from .inputs.network import read_segments
        from .outputs.distance_tables import cut_off, write_distances

        found = read_identified(run, run.stage(tr("Reading"), 0, 0.03))
        origins = read_origins(run, found, run.task.local()) if run.given(NEW_PLACES) else None
        every = [found, *filter(None, [origins])]
        labels = np.concatenate([each.labels for each in every])
        lines = read_segments(run, found.table.locator, run.task.part(0.03, 0.1))

        streets = build_streets(
            lines,
            np.vstack([each.coords for each in every]),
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
                    ids=some(labels[far].tolist()),
                )
            )
        if (apart := cut_off(run, streets.graph, streets.nodes)).any():
            run.warn(
                Message(
                    "{count:,} {count:feature is|features are} cut off from the main network: {ids}. If lines cross "
                    "without sharing a vertex, turn on {crossings}; if they stop short of each other, raise "
                    "{tolerance}.",
                    count=int(apart.sum()),
                    ids=some(labels[apart].tolist()),
                    crossings=run.label(CONNECT_CROSSINGS),
                    tolerance=run.label(TOLERANCE),
                )
            )
        write_distances(run, streets.graph, streets.nodes, found, run.task.part(0.15, 1), origins)
