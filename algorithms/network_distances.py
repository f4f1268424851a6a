"""gwr:networkdistances"""

from collections.abc import Iterable

from qgis.core import Qgis

from ..core.support.messages import Message, some
from .base import Definition, Tool
from .parameters import common as parameters
from .parameters.kinds import advanced, field, real, source, switch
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

    def definitions(self) -> Iterable[Definition]:
        return [
            parameters.input_layer(),
            parameters.id_field(optional=False),
            source(
                "NETWORK",
                tr("Network"),
                tr("Roads, paths or rivers, in any CRS."),
                Qgis.ProcessingSourceType.VectorLine,
            ),
            field(
                "SPEED_FIELD",
                tr("Speed field (km/h)"),
                tr("With it, distances are minutes. A speed of zero closes a line."),
                of="NETWORK",
            ),
            *parameters.table_reach(),
            switch(
                "CONNECT_CROSSINGS",
                tr("Connect lines wherever they cross"),
                tr("For lines drawn without a vertex at each junction. It also joins a bridge to the road below it."),
            ),
            *advanced(
                real("DEFAULT_SPEED", tr("Default speed (km/h)"), tr("For lines whose speed is missing."), 50),
                real(
                    "TOLERANCE",
                    tr("Tolerance"),
                    tr("Vertices this close, in meters, are one junction."),
                    0,
                    maxValue=100,
                ),
            ),
            *parameters.coordinates(),
            *parameters.decimal_mark(),
            *parameters.table_outputs(),
        ]

    def execute(self, run: Run) -> None:
        from ..core.spatial.streets import build_streets
        from .inputs.identified import read_identified
        from .inputs.network import read_segments
        from .outputs.distance_tables import cut_off, write_distances

        found = read_identified(run, run.stage(tr("Reading"), 0, 0.03))
        lines = read_segments(run, found.selection.table.locator, run.task.part(0.03, 0.1))

        streets = build_streets(
            lines.starts,
            lines.ends,
            lines.rates,
            found.coords,
            run.stage(tr("Measuring"), 0.1, 0.15),
            tolerance=run.number("TOLERANCE") or 0.0,
            crossings=run.flag("CONNECT_CROSSINGS"),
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
                    crossings=run.label("CONNECT_CROSSINGS"),
                    tolerance=run.label("TOLERANCE"),
                )
            )
        write_distances(run, streets.graph, streets.nodes, found.coords, found.labels, run.task.part(0.15, 1))
