"""The report of a downscaling: its GWR's, led by the rasters."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from ....core.support.messages import Message
from ....core.workflows.analysis.local import LocalAnalysis
from ....core.workflows.downscaling import Downscaler
from ...inputs.scales import TwoScales
from ...inputs.study import MappedStudy
from ...run import Run
from ...text import tr
from ..charts.maps import images
from .document import Report
from .local import add_model, start_report

SHOWN_CELLS = 450


def downscaling_report(
    run: Run, study: MappedStudy, analysis: LocalAnalysis, scales: TwoScales, downscaler: Downscaler
) -> Report:
    report = start_report(run, study, analysis, _sentences(scales, downscaler))
    report.chart(tr("Before and after"), partial(_before_and_after, scales, downscaler))
    add_model(report, study, analysis)
    return report


def _sentences(scales: TwoScales, downscaler: Downscaler) -> Iterator[Message]:
    yield Message(
        "{field} was downscaled to {columns:,} by {rows:,} cells, and each coarse cell keeps its mean. Below, the "
        "features are the coarse cells.",
        field=scales.name,
        columns=scales.grid.columns,
        rows=scales.grid.rows,
    )
    if downscaler.least == 0:
        yield Message("No coarse cell is below zero, so no fine one is (KEEP_POSITIVE).")


def _before_and_after(scales: TwoScales, downscaler: Downscaler) -> Figure:
    grid = scales.grid.thinned(SHOWN_CELLS)
    cells = scales.cells(grid)
    after, (kept, owners) = downscaler(cells)[:, 0], cells.within(scales.coarse)
    before = after.copy()
    before[kept] = scales.coarse.ravel()[owners]
    shown = {tr("Coarse raster"): before, tr("Downscaled"): after}
    return images({title: values.reshape(grid.rows, -1) for title, values in shown.items()}, grid.height / grid.width)
