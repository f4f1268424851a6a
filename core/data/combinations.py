"""Options that do not go together. None of this needs the data, so a tool can refuse before it reads any."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..families import FAMILIES
from ..support.messages import Message
from .sample import Sample
from .settings import Settings


@dataclass(frozen=True, kw_only=True)
class Uses:
    """What a job has, beside its settings."""

    fields: bool
    exposure: bool
    trials: bool
    event: bool
    log_y: bool
    panel: bool
    times: bool
    distances: bool

    @classmethod
    def of(cls, sample: Sample) -> "Uses":
        arrays = {name: getattr(sample, name) is not None for name in ("exposure", "trials", "event", "panel", "times")}
        return cls(fields=bool(sample.variables), log_y=sample.log_y, distances=sample.pairs is not None, **arrays)


def combination_problems(uses: Uses, settings: Settings) -> Iterator[Message]:
    if uses.distances and uses.times:
        yield Message("A distance table cannot be combined with a time field. Clear one of them.")
    if uses.panel and uses.times:
        yield Message(
            "A panel (PANEL_FIELD) cannot be combined with a time field (TIME_FIELD). Clear the time field, and list "
            "the date among the explanatory, global or categorical fields."
        )
    if uses.panel and not uses.fields:
        yield Message("A panel (PANEL_FIELD) needs an explanatory field that changes within a site.")
    if uses.trials and uses.event:
        yield Message("With trials (TRIALS) the dependent field counts cases, so clear the event (EVENT_LEVEL).")
    if settings.time_scale == 0 and settings.time_scales:
        yield Message("Terms cannot have time scales of their own if the time scale is 0. Clear one of the two.")
    if not (family := FAMILIES.get(settings.family)):
        return
    if uses.exposure and not family.takes_exposure:
        yield Message("Only a count model takes an exposure. Choose the count model type, or clear the exposure.")
    if uses.trials and not family.is_binary:
        yield Message(
            "Only a binary model takes trials (TRIALS). Choose the binary model type (MODEL_TYPE), or clear the trials."
        )
    if family.least_squares:
        return
    if uses.log_y:
        yield Message(
            "The model type “{family}” (MODEL_TYPE) already works on a log scale. Take the dependent field out of the "
            "logarithms (LOG_FIELDS), or choose the continuous model type.",
            family=family.label,
        )
    if settings.resist_outliers:
        yield Message(
            "Only a continuous model can resist outliers (RESIST_OUTLIERS), and the model type (MODEL_TYPE) is "
            "“{family}”. Switch that off, or choose the continuous model type.",
            family=family.label,
        )
    if uses.panel:
        yield Message(
            "Only a continuous model can be a panel (PANEL_FIELD), and the model type (MODEL_TYPE) is “{family}”. "
            "Model a rate or a logarithm as continuous, or list up to 100 sites under the categorical fields.",
            family=family.label,
        )
