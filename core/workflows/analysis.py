"""A local fit with the inference and diagnostics that a report needs."""

from dataclasses import dataclass

from ..results.diagnostics import WindowDiagnostics, describe_windows
from ..results.fit import Fit
from ..results.moran import Moran, moran
from ..results.significance import Significance, significance
from ..support.arrays import Floats
from ..support.messages import Flags, Message
from ..support.task import Task
from .variation import bandwidth_interval, variation_p_values

NOTABLE_MORAN = 0.05
"""In a large sample, even a clustering too faint to matter is significant."""


@dataclass(frozen=True)
class Analysis:
    fit: Fit
    windows: WindowDiagnostics
    significance: Significance
    moran: Moran
    interval: tuple[float, float] | None
    """The searched bandwidth's 95% interval."""
    variation: Floats | None
    """For each local term, the p-value of the test that it varies."""

    @property
    def flags(self) -> Flags:
        return [*self.fit.flags, *self.windows.flags]

    @property
    def warnings(self) -> list[Message]:
        found = [*self.fit.warnings, *self.windows.warnings]
        if self.moran.clustered(self.significance.alpha) and self.moran.value > NOTABLE_MORAN:
            found.append(
                Message(
                    "The residuals still cluster in space (Moran's I = {moran:.3f}), so an important variable may "
                    "be missing, and the standard errors are too small.",
                    moran=self.moran.value,
                )
            )
        return found


def analyze(fit: Fit, task: Task, *, method: str, alpha: float, test_variation: bool = False) -> Analysis:
    usual, test = (task.part(0, 0.2), task.part(0.2, 1)) if test_variation else (task, task)
    return Analysis(
        fit,
        describe_windows(fit, usual.part(0, 0.25)),
        significance(fit, usual.part(0.25, 0.6), method=method, alpha=alpha),
        moran(fit.frame, fit.deviance_residuals, fit.settings.seed, usual.part(0.6, 0.65)),
        bandwidth_interval(fit, usual.part(0.65, 1)),
        variation_p_values(fit, test) if test_variation else None,
    )
