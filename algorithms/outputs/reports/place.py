"""The report on one place."""

from dataclasses import replace
from functools import partial

from ....core.support.messages import Message
from ....core.workflows.explanation import Explanation
from ...inputs.locations import Locator
from ...run import Run
from ...text import tr
from ..charts.figures import WIDTH
from ..charts.maps import MAX_MAPS, Map, small_maps
from ..charts.relationships import relationship_panels
from ..charts.shapes import Shapes
from ..colors import WEIGHTS
from ..names import formula
from .document import Report
from .shared import term_labels


def place_report(run: Run, found: Explanation, locator: Locator, notes: list[Message]) -> Report:
    sample = found.fit.frame.sample
    report = Report(run, formula(sample))
    report.opening([*notes, *found.findings()])
    weights = Map(tr("Weight"), found.window, WEIGHTS, found.window <= 0)
    shapes = Shapes.dots(locator.positions(sample.coords), Locator(locator.base, locator.context))
    report.chart(tr("The window"), partial(small_maps, shapes, [replace(weights, gray_label="0")]))

    report.heading(tr("Here and overall"))
    report.table("coefficients", *found.table())
    if found.relationships:
        draw = partial(relationship_panels, found, term_labels(found.fit), WIDTH, 3, MAX_MAPS)
        report.chart(tr("Each field's relationship"), draw, relationships_caption())
    report.heading(tr("The prediction, by term"))
    report.table("parts", *found.parts_table())
    report.note(parts_note())
    if len(found.swaying):
        report.heading(tr("The features that sway it most"))
        report.table("sway", *found.sway_table())
        report.note(sway_note())
    return report


def relationships_caption() -> str:
    return tr("Upward is what the other terms leave of the dependent field. A larger dot has more weight.")


def parts_note() -> str:
    return tr("The level is for fields at their overall means. Each field adds its slope here times its gap from that.")


def sway_note() -> str:
    return tr("The slope would be lower by so many standard errors without that feature.")
