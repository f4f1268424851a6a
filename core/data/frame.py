"""A checked sample in the form that the engine works on."""

from dataclasses import dataclass, replace
from functools import cached_property

from ..support.arrays import Floats, Mask
from ..support.messages import refuse
from .checks import MAX_LOCAL_TERMS, collinearity_problems, sample_problems, size_problems
from .layout import Layout
from .response import Response
from .sample import Sample
from .settings import Settings
from .terms import Terms


@dataclass(frozen=True)
class Frame(Layout):
    """Rows in spatial order, and terms centered and scaled."""

    sample: Sample
    """In the frame's order."""
    terms: Terms
    design: Floats
    """(terms, rows)."""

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
        design = terms.design(sample.X)
        if linear:
            refuse(collinearity_problems(terms, design))
        return cls(order, layout.points, sample.coords, layout.pairs, layout.windows, sample, terms, design)

    @cached_property
    def response(self) -> Response:
        return Response(self.sample.y, self.sample.offset)

    def outside(self, design: Floats, margin: float = 0.0) -> Mask:
        """Where the terms of new places lie beyond those of all rows, by `margin` of their range: (places, terms)."""
        low, high = self._extremes
        beyond = (design.T < low - margin * (high - low)) | (design.T > high + margin * (high - low))
        return beyond & [not term.knots for term in self.terms.items]

    @cached_property
    def _extremes(self) -> tuple[Floats, Floats]:
        return self.design.min(1), self.design.max(1)
