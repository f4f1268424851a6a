"""A checked sample in the form that the engine works on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..spatial.rings import Ring, rings_within
from ..support.arrays import Floats, Indices, Mask
from ..support.messages import refuse
from .checks import MAX_LOCAL_TERMS, collinearity_problems, panel_problems, sample_problems, size_problems
from .layout import Layout
from .panel import Panel
from .response import Response, weighted
from .sample import Sample
from .settings import Settings
from .terms import Terms

FEWEST_SITES = 5
"""In a typical period of a panel."""


@dataclass(frozen=True)
class Frame(Layout):
    """Rows in spatial order, and terms centered and scaled."""

    sample: Sample
    """In the frame's order."""
    terms: Terms
    design: Floats
    """(terms, rows). In a panel, all but the intercept are departures from the site's means."""
    response: Response
    panel: Panel | None

    @classmethod
    def of(
        cls, sample: Sample, settings: Settings, most_local: int = MAX_LOCAL_TERMS, *, linear: bool = True
    ) -> "Frame":
        """Only a `linear` model needs terms that are independent of each other."""
        refuse(sample_problems(sample, settings))
        layout = Layout.around(sample, sample.tie_breakers, settings, sample.pairs)
        order = layout.order
        ids = order if sample.ids is None else sample.ids[order]
        sample = replace(replace(sample, pairs=None).take(order), ids=ids, pairs=layout.pairs)
        terms = Terms.of(sample)
        refuse(size_problems(terms, len(sample), most_local))
        design, response, panel = _modeled(sample, terms, terms.design(sample.X), None)
        if panel:
            refuse(panel_problems(sample, terms, design, response.y, len(panel)))
        if linear:
            refuse(collinearity_problems(terms, design))
        located = order, layout.points, sample.coords, layout.pairs, layout.windows
        return cls(*located, sample, terms, design, response, panel)

    def of_same_rows(self, sample: Sample) -> "Frame":
        """For a sample that differs from its own only in the fields. It shares the work on the places."""
        terms = Terms.of(sample)
        design, response, panel = _modeled(sample, terms, terms.design(sample.X), None)
        return replace(self, sample=sample, terms=terms, design=design, response=response, panel=panel)

    def resisting(self, resistance: Floats | None) -> "Frame":
        """With these weights against outliers, in place of any that it has."""
        whole = self.terms.design(self.sample.X) if self.panel else self.design
        design, response, panel = _modeled(self.sample, self.terms, whole, resistance)
        return replace(self, design=design, response=response, panel=panel)

    @cached_property
    def predictors(self) -> Floats:
        """What the coefficients multiply to give the rows' fitted values. A site's level replaces the intercept."""
        return np.vstack([np.zeros(len(self)), self.design[1:]]) if self.panel else self.design

    @cached_property
    def periods(self) -> Indices | None:
        """In a panel with a field such as the year, which sites share and none repeats: its values, numbered."""
        for values in self.sample.X.T if self.panel else ():
            distinct, periods = np.unique(values, return_inverse=True)
            visits = np.unique(np.asarray(self.sample.panel) * len(distinct) + periods)
            if len(visits) > 0.9 * len(self) and len(distinct) * FEWEST_SITES <= len(self):
                return periods
        return None

    @cached_property
    def rings(self) -> list[Ring]:
        return super().rings if self.periods is None else list(rings_within(self.periods, self.points))

    @property
    def level_count(self) -> int:
        """The parameters that a panel's sites take."""
        return len(self.panel) if self.panel else 0

    def cluster_sums(self, values: Floats) -> Floats:
        """For each row, over those whose noise may go with its own in any way: itself, or in a panel its site."""
        return self.panel.sums(values) if self.panel else values

    def within(self, values: Floats) -> Floats:
        """More columns, made like the design's."""
        return self.panel.within(values) if self.panel else values

    def outside(self, design: Floats, margin: float = 0.0) -> Mask:
        """Where the terms of new places lie beyond those of all rows, by `margin` of their range: (places, terms)."""
        low, high = self._extremes
        beyond = (design.T < low - margin * (high - low)) | (design.T > high + margin * (high - low))
        return beyond & [not term.knots for term in self.terms.items]

    @cached_property
    def _extremes(self) -> tuple[Floats, Floats]:
        return self.design.min(1), self.design.max(1)


def _modeled(
    sample: Sample, terms: Terms, design: Floats, resistance: Floats | None
) -> tuple[Floats, Response, Panel | None]:
    case_weight, y = sample.case_weights, sample.modeled_y
    weight = case_weight if resistance is None else weighted(resistance, case_weight)
    response = Response(y, sample.offset, weight, case_weight, resistance, sample.trials)
    if sample.panel is None:
        return design, response, None
    values = np.vstack([design, y])
    panel = Panel.of(sample.panel.astype(int), len(sample.site_names), weight, values)
    values[1:] -= panel.means[1:, panel.sites]
    effect = panel.design_effect(values[[*terms.globals, *terms.local[1:]]], values[-1], len(terms.local) - 1)
    absorbed = panel.weight * panel.level_variances
    return values[:-1], replace(response, y=values[-1], absorbed=absorbed, design_effect=effect), panel
