"""How each coefficient is shown: the same in a layer's styles, in rasters, in the report and in the figure."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.support.arrays import Mask
from ...core.support.numerals import number
from ...core.workflows.analysis.base import term_names
from ...core.workflows.analysis.local import LocalAnalysis
from ...core.workflows.analysis.meaning import coefficient_unit
from ...core.workflows.columns import MAX_LOG_RATIO
from ..text import say, tr
from .colors import Scale

LEAST_SPREAD = 2.0


@dataclass(frozen=True)
class Shown:
    analysis: LocalAnalysis
    term: int
    is_masked: bool = True

    @property
    def name(self) -> str:
        return say(term_names(self.analysis.fit)[self.term])

    @property
    def unit(self) -> str:
        return say(coefficient_unit(self.analysis.fit, self.term))

    @property
    def style(self) -> str:
        field = self.analysis.fit.names[self.term]
        title = tr("Coefficient: {field}").format(field=field) if self.term else tr("Intercept")
        if self.is_masked or replace(self, is_masked=True).grayed is None:
            return title
        return tr("{style}, without the mask").format(style=title)

    @property
    def grayed(self) -> Mask | None:
        """Where it is not significant. One that does not vary has one color all over."""
        if not self.is_masked or self.analysis.is_flat(self.term) or not self.analysis.fit.is_tested(self.term):
            return None
        return (self.analysis.significance.signs[:, self.term] == 0) & np.isfinite(
            self.analysis.fit.coefficients[:, self.term]
        )

    def scale(self, *, ratio: bool = False) -> Scale:
        values = self.analysis.fit.coefficients[:, self.term]
        if not self.analysis.is_flat(self.term):
            # The classes are spent on what is shown, unless that would magnify differences within its error.
            if (grayed := self.grayed) is not None and self.analysis.spread(self.term, ~grayed) > LEAST_SPREAD:
                values = values[~grayed]
            return Scale.ratio(values) if ratio else Scale.signed(values)
        middle, is_marked = (
            float(np.nanmedian(values)),
            self.analysis.significance.signs[:, self.term].astype(bool).mean() > 0.5,
        )
        label = tr("Global: {value}") if is_marked else tr("Global: {value}, not significant")
        value = np.exp(np.clip(middle, -MAX_LOG_RATIO, MAX_LOG_RATIO)) if ratio else middle
        return Scale.flat(middle, label.format(value=number(value, 3)), is_marked=bool(is_marked))
