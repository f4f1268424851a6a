"""A call's arguments as new rows for a model."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from ..data.levels import outcomes_like
from ..data.matching import Matching, Offer
from ..data.sample import Rows, Sample
from ..data.selection import Selection, Sieve
from ..data.study import NO_TIME, Schema, Study
from ..spatial.distance_table import NEEDS_DISTANCES, UNLINKED, Pairs
from ..spatial.links import linked
from ..support.arrays import Floats
from ..support.messages import GwrError, Message, refuse
from .places import Located, Metric
from .reading import EXTRAS, YES_AND_NO, pairs_of, sieved_rows, size_problems
from .values import Values, columns_of, index_of


def read_rows(study: Study, given: dict[str, Any]) -> tuple[Rows, Selection, Any]:
    """The places to predict at, which of them are usable, and their index."""
    sample, schema = study.sample, study.schema
    places = Located.of(given["coords"], given.get("crs"), lonlat=given.get("lonlat", False))
    offered, named = columns_of(given["X"])
    extras = {name: Values.of(given[name], name) for name in EXTRAS if given.get(name) is not None}
    fixed, links = _at_one_time(study, given, len(places.xy)), _links(study, given.get("distances"), len(places.xy))
    extras |= {"times": fixed.pop("times")} if schema.time and fixed else {}
    refuse(_extra_problems(extras, schema))
    whole, sample = sample, sample.with_variables(np.array([each.name not in fixed for each in sample.variables], bool))
    offers = [Offer.named(each.name) if named else Offer(each.name, []) for each in offered]
    matching = Matching.by_name(_names(sample), offers)
    # If both sides have names of their own, a column with another name is another variable.
    if not named or _names(sample) == [f"x{j + 1}" for j in range(len(sample.variables))]:
        matching = matching.then_by_order(len(sample.variables))
    if missing := matching.missing():
        raise GwrError(
            Message(
                "X lacks {missing}. The model takes these columns, by name, or in order from an array: {needed}.",
                missing=missing,
                needed=_names(sample),
            )
        )
    found = fixed | {sample.variables[j].name: offered[index] for j, index in matching.found.items()}
    columns = [found[name] for name in _names(whole)]
    refuse(size_problems(len(places.xy), columns, extras))
    if "exposure" in extras and (extras["exposure"].numbers() < 0).any():
        raise GwrError(Message("exposure must not be negative."))
    sieve = Sieve()
    coords = sieve.located(Metric(schema.crs, sample.coords.shape[1] == 3).coords(places))
    if coords.shape[1] != sample.coords.shape[1]:
        raise GwrError(
            Message(
                "coords must have {count} {count:column|columns}, as the model's own do.", count=sample.coords.shape[1]
            )
        )
    if links and sample.pairs:
        selection = study.selection
        twins = (
            selection.spread(np.arange(len(sample)), -1) if len(coords) == len(selection) else np.full(len(coords), -1)
        )
        links = linked(links, coords, twins, sample.pairs, sample.coords)
        sieve.excluded.append((UNLINKED, ~links.reached(len(coords))))
    rows, selection, dated = sieved_rows(
        sieve, coords, whole.variables, columns, extras, sample.site_names, is_new=True
    )
    if dated != schema.dated:
        raise GwrError(Message("times must be dates if the model's own were, and numbers if they were not."))
    if named and len(matching.by_order) > 1:
        refuse(matching.misfits(sample, lambda j: rows.X[:, _names(whole).index(sample.variables[j].name)]))
    if links:
        rows = replace(rows, links=links.between(selection.used, len(coords), np.arange(len(whole)), len(whole)))
    return rows, selection, index_of(**{name: given.get(name) for name in ("X", "coords", *EXTRAS)})


def read_outcomes(study: Study, given: dict[str, Any], count: int) -> Floats | None:
    """Coded as the model's own, and NaN where one is not known."""
    sample, (offered, named) = study.sample, columns_of(given["X"])
    own = Matching.by_name([sample.dependent], [Offer.named(each.name) for each in offered if named]).found
    if given.get("y") is not None:
        y = Values.of(given["y"], "y")
        refuse(size_problems(count, [], {"y": y}))
    elif own:
        y = offered[own[0]]
    else:
        return None
    if sample.classes or sample.event is not None:
        return outcomes_like(sample, y.labels())
    if y.is_words:
        return np.array([float(YES_AND_NO.get(text.lower(), "nan")) for text in y.labels()])
    try:
        return y.numbers()
    except GwrError:
        if given.get("y") is not None:
            raise
        return None  # nobody asked for the scores


def read_moment(name: str, given: Any, study: Study) -> float:
    """As the model counts its time, or else its dates."""
    if study.sample.dates is None:
        raise GwrError(NO_TIME)
    (value,), dated = Values.of([given], name).times()
    if dated != (study.schema.dated or study.sample.times is None) or np.isnan(value):
        raise GwrError(Message("{name} must be a date if the model has dates, and a number if not.", name=name))
    return float(value)


def _at_one_time(study: Study, given: dict[str, Any], count: int) -> dict[str, Values]:
    """By keyword for the times, and by name for a variable that is the time."""
    if given.get("prediction_time") is None:
        return {}
    read_moment("prediction_time", given["prediction_time"], study)
    dates = [each.name for each in compress(study.sample.variables, study.sample.timed)]
    values = np.repeat(Values.of([given["prediction_time"]], "").raw, count)
    return {name: Values(name, values) for name in [*dates, *["times"] * (study.sample.times is not None)]}


def _links(study: Study, distances: Any, count: int) -> Pairs | None:
    if (distances is None) != (study.sample.pairs is None):
        unwanted = Message("The model was fitted without {name}, so leave that out.", name="distances")
        raise GwrError(NEEDS_DISTANCES if distances is None else unwanted)
    pairs = pairs_of(distances, count, len(study.selection))
    if pairs and (pairs.costs < 0).any():
        raise GwrError(Message("Distances must not be negative."))
    return pairs and pairs.between(np.arange(count), count, study.selection.used, len(study.selection))


def _names(sample: Sample) -> list[str]:
    return [variable.name for variable in sample.variables]


def _extra_problems(extras: dict[str, Values], schema: Schema) -> Iterator[Message]:
    """No column of X stands in for one of them: a series keeps its name when its unit is changed."""
    for keyword, role in EXTRAS.items():
        field = getattr(schema, role)
        if field and keyword not in extras and keyword in ("exposure", "times"):
            yield Message("The model was fitted with {name} ({field}), so give that too.", name=keyword, field=field)
        if keyword in extras and not field:
            yield Message("The model was fitted without {name}, so leave that out.", name=keyword)
