"""gwr:contiguitydistances"""

from collections.abc import Iterable

from qgis.core import Qgis

from ..core.support.messages import GwrError, Message, some
from .base import Tool
from .parameters import outputs, windows
from .parameters.kinds import Choice, Layer, Real
from .parameters.outputs import Declaration
from .run import Run
from .text import tr

INPUT = Layer(
    "INPUT",
    Message("Input layer"),
    Message("Polygons that touch their neighbors."),
    Qgis.ProcessingSourceType.VectorPolygon,
)
CONTIGUITY = Choice(
    "CONTIGUITY",
    Message("Contiguity"),
    Message("Queen needs a shared point, and rook a shared edge."),
    {"queen": Message("Queen"), "rook": Message("Rook")},
)
TOLERANCE = Real(
    "TOLERANCE", Message("Tolerance"), Message("Polygons this close, in the layer's units, touch."), 0, advanced=True
)


class ContiguityDistances(Tool):
    NAME = "contiguitydistances"
    GROUP = "distances"

    def displayName(self) -> str:
        return tr("Build a distance table from polygon contiguity")

    def keywords(self) -> str:
        return tr("contiguity,queen,rook,adjacency,polygons,weights,islands")

    def shortHelpString(self) -> str:
        return tr(
            "Counts the steps from each polygon to its nearest others, where one step leads to a polygon that it "
            "touches. Give the table to a local model, so that large and small areas count alike.\n\n"
            "Islands, which no steps reach, are reported."
        )

    def definitions(self) -> Iterable[Declaration]:
        return [INPUT, windows.TABLE_ID, CONTIGUITY, *windows.TABLE_REACH, TOLERANCE, *outputs.table_outputs()]

    def execute(self, run: Run) -> None:
        import numpy as np

        from ..core.spatial.graphs import undirected_graph
        from .inputs.adjacency import touching
        from .inputs.identified import read_identified
        from .outputs.distance_tables import cut_off, write_distances

        found = read_identified(run, run.stage(tr("Reading"), 0, 0.05))

        rook, nodes = run[CONTIGUITY] == "rook", np.arange(len(found.labels))
        pairs = touching(
            found.table,
            found.selection.used,
            run.stage(tr("Measuring"), 0.05, 0.4),
            rook=rook,
            tolerance=run[TOLERANCE],
        )
        if not len(pairs):
            raise GwrError(
                Message(
                    "No two features touch. Use a layer of polygons, or raise {tolerance}.",
                    tolerance=run.label(TOLERANCE),
                )
            )
        graph = undirected_graph(pairs[:, 0], pairs[:, 1], np.ones(len(pairs)), len(nodes))
        if (apart := cut_off(run, graph, nodes)).any():
            run.warn(
                Message(
                    "{count:,} {count:polygon is an island|polygons are islands}, with no steps to the main group: "
                    "{ids}. Raise {tolerance} to bridge small gaps, or add rows to the table for ferries and bridges.",
                    count=int(apart.sum()),
                    ids=some(found.labels[apart].tolist()),
                    tolerance=run.label(TOLERANCE),
                )
            )
        write_distances(run, graph, nodes, found, run.task.part(0.4, 1))
