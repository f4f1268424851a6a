"""What can be said about a sample before any slow work: errors first, then warnings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..families import FAMILIES
from ..families.base import listed
from ..spatial.neighborhoods import sites
from ..support.arrays import Floats, Indices, Mask
from ..support.linalg import Factor, product
from ..support.messages import Message, some
from .combinations import Uses, combination_problems
from .curves import knots_of
from .sample import Sample, Variable
from .settings import Settings
from .terms import Terms

MAX_ROWS = 5_000_000
MAX_LOCAL_TERMS = 64
MAX_TERMS = 256
MAX_VALUES = 200_000_000
"""Rows times terms."""
MAX_MAGNITUDE = 1e60
COLLINEAR = 1e-6
"""A term is redundant if the others leave less than this share of its variance."""
SMALL_SAMPLE = 100
NO_DATA_CODES = (-99, -999, -9999, -99999, -999999, -32768, 999, 9999, 99999, 999999)


def sample_problems(sample: Sample, settings: Settings) -> Iterator[Message]:
    n = len(sample)
    if n > MAX_ROWS:
        yield too_many_rows(n)
        return
    if n < 5:
        yield Message("Only {rows} {rows:feature is|features are} usable, which is too few for a regression.", rows=n)
        return
    columns = [(sample.dependent, sample.y), *zip((v.name for v in sample.variables), sample.X.T, strict=True)]
    others = [(name, getattr(sample, name)) for name in ("coords", "exposure", "times", "weights", "trials")]
    for name, values in [*columns, *others]:
        if values is not None and not np.abs(values).max() < MAX_MAGNITUDE:
            yield Message(
                "{field} has values that are missing or beyond ±{limit:g}. Remove those rows, or rescale it.",
                field=name,
                limit=MAX_MAGNITUDE,
            )
            return
    for name, values in [(sample.dependent, sample.y if sample.classes else sample.outcomes), *columns[1:]]:
        if np.ptp(values) <= max(1e-13 * np.abs(values).max(), 1 / MAX_MAGNITUDE):
            yield Message(
                "{field} has the same value in every usable feature, so it cannot be part of a model. "
                "Leave it out, or add features where it differs.",
                field=name,
            )
    for variable, values in zip(sample.variables, sample.X.T, strict=True):
        if variable.is_curved and (variable.levels or not knots_of(values)):
            yield Message(
                "{field} cannot have a curve, which needs numbers with at least three different values. Take it out "
                "of the curved fields.",
                field=variable.name,
            )
    yield from (unsupported := list(combination_problems(Uses.of(sample), settings)))
    if settings.family in FAMILIES and not unsupported:
        yield from sample.family(settings.family).problems(sample.y, sample.dependent)
        yield from _trial_problems(sample)
        yield from _logarithm_problems(sample)
    if settings.resist_outliers and 2 * (ties := int((sample.y == np.median(sample.y)).sum())) > n:
        yield Message(
            "{field} is {value:g} in {share:.0%} of the features, so a resistant fit (RESIST_OUTLIERS) would take all "
            "the others for outliers. Switch that off, or model whether it differs from {value:g} as binary.",
            field=sample.dependent,
            value=np.median(sample.y),
            share=ties / n,
        )
    yield from _neighborhood_problems(sample)
    yield from settings.problems(n)


def too_many_rows(rows: int) -> Message:
    return Message(
        "There are {rows:,} features, and the limit is {limit:,}. Take a random sample, or split the area.",
        rows=rows,
        limit=MAX_ROWS,
    )


def only_numbers(fields: list[str]) -> Message:
    return Message("Local statistics need numbers, and not categories or dates. Leave out {fields}.", fields=fields)


def _ids(sample: Sample, rows: Indices | Mask) -> list[int]:
    return some(np.sort((np.arange(len(sample)) if sample.ids is None else sample.ids)[rows]).tolist(), 5)


def _trial_problems(sample: Sample) -> Iterator[Message]:
    if sample.trials is None:
        return
    if (wrong := (sample.y < 0) | (sample.y != np.round(sample.y))).any():
        yield Message(
            "With trials, {field} must count cases in whole numbers, but it holds {values} in {ids:feature|features} "
            "{ids}. If it is a share, multiply it by the trials and round it.",
            field=sample.dependent,
            values=some(listed(sample.y[wrong]), 6),
            ids=_ids(sample, wrong),
        )
    elif (wrong := sample.y > sample.trials).any():
        yield Message(
            "{field} is more than the trials (TRIALS) in {ids:feature|features} {ids}. Correct those, or if one "
            "person can have several events, choose the count model type with an exposure.",
            field=sample.dependent,
            ids=_ids(sample, wrong),
        )


def _logarithm_problems(sample: Sample) -> Iterator[Message]:
    dependent = Variable(sample.dependent, is_logged=sample.log_y)
    for variable, values in zip((dependent, *sample.variables), (sample.y, *sample.X.T), strict=True):
        if variable.is_logged and (variable.levels or variable.origin is not None):
            yield Message(
                "{field} is a category or a date, so it has no logarithm. Take it out of the logarithms (LOG_FIELDS).",
                field=variable.name,
            )
        elif variable.is_logged and (wrong := values <= 0).any():
            yield Message(
                "{field} has no logarithm in {count:,} {count:feature|features} ({ids}), where it is not above zero. "
                "Set those to NULL to leave them out, or take it out of the logarithms (LOG_FIELDS).",
                field=variable.name,
                count=int(wrong.sum()),
                ids=_ids(sample, wrong),
            )


def _neighborhood_problems(sample: Sample) -> Iterator[Message]:
    if sample.pairs is not None:
        if (sample.pairs.costs < 0).any():
            yield Message("Distances must not be negative.")
        if not ((sample.pairs.costs > 0) & (sample.pairs.origins != sample.pairs.destinations)).any():
            yield Message("The distance table links no two usable features. Check its ids against the ID field.")
    elif not np.ptp(sample.coords, axis=0).any():
        yield Message("All features are in the same place. Check their geometry, or the coordinate fields.")
    if sample.times is not None and not np.ptp(sample.times):
        yield Message("All features have the same time. Clear the time field.")


def size_problems(terms: Terms, rows: int, most_local: int = MAX_LOCAL_TERMS) -> Iterator[Message]:
    if len(terms.local) > most_local or len(terms) > MAX_TERMS or rows * len(terms) > MAX_VALUES:
        yield Message(
            "The model has {terms} terms, {local} of them local, on {rows:,} features. The limits are "
            "{most} terms, {most_local} local ones and {values:,} values. Use fewer fields or categories.",
            terms=len(terms),
            local=len(terms.local),
            rows=rows,
            most=MAX_TERMS,
            most_local=most_local,
            values=MAX_VALUES,
        )
    elif rows < len(terms) + 4:
        yield Message(
            "{terms} terms need at least {needed} features, but only {rows} are usable. Use fewer fields.",
            terms=len(terms),
            needed=len(terms) + 4,
            rows=rows,
        )


def collinearity_problems(terms: Terms, design: Floats) -> Iterator[Message]:
    gram = product(design, design.T)
    factor = Factor.of(gram, COLLINEAR * gram[0, 0])
    for j in np.flatnonzero(factor.dropped):
        partners = np.flatnonzero(np.abs(factor.solve(gram[j])) > 1e-3)
        yield Message(
            "{field} is a combination of {others}, so their effects cannot be told apart. Leave one of them out.",
            field=terms.names[j],
            others=[terms.names[k] for k in partners if k] or [terms.names[0]],
        )


def panel_problems(sample: Sample, terms: Terms, design: Floats, y: Floats, sites: int) -> Iterator[Message]:
    """`design` and `y` are departures from the sites' means."""
    if len(sample) < sites + len(terms) + 3:
        yield Message(
            "The {rows:,} features belong to {sites:,} sites, so too few repeat for a panel. Choose a panel field "
            "(PANEL_FIELD) whose value is shared by all the rows of a site, or clear it.",
            rows=len(sample),
            sites=sites,
        )
        return
    if y.var() <= 1e-20 * sample.modeled_y.var():
        yield Message(
            "{field} never changes within a site, so a panel (PANEL_FIELD) has nothing to explain. Clear the panel.",
            field=sample.dependent,
        )
    if fixed := [terms.names[j] for j in np.flatnonzero((design * design).mean(1) <= COLLINEAR)]:
        yield Message(
            "{fields} never {fields:changes|change} within a site, so the levels of the panel (PANEL_FIELD) absorb "
            "{fields:it|them}. Leave {fields:it|them} out.",
            fields=some(fixed),
        )


def independent(sample: Sample) -> Sample:
    """Without the variables that are combinations of earlier ones."""
    terms = Terms.of(sample)
    design = terms.design(sample.X)
    dropped = Factor.of(product(design, design.T), COLLINEAR * len(sample)).dropped
    redundant = [terms.items[j].column for j in np.flatnonzero(dropped)]
    return sample.with_variables(np.array([column not in redundant for column in range(len(sample.variables))]))


def sample_warnings(sample: Sample, site: Indices) -> Iterator[Message]:
    if len(sample) < SMALL_SAMPLE:
        yield Message(
            "{rows} features are a small sample for a local model. Treat its patterns as tentative.",
            rows=len(sample),
        )
    # With a time field, a site is expected to come back at other times.
    stacks = np.bincount(site if sample.times is None else sites(np.column_stack([site, sample.times])))
    if stacks.max() > 1 and sample.panel is None:
        yield Message(
            "{rows:,} features share their location with others, up to {most:,} on one spot. That is fine for "
            "real repeats, but remove any duplicates or failed geocodes.",
            rows=int(stacks[stacks > 1].sum()),
            most=int(stacks.max()),
        )
    for variable in sample.variables:
        spellings = Counter(map(_plainly, variable.levels))
        if alike := [level for level in variable.levels if len(level) > 2 and spellings[_plainly(level)] > 1]:
            yield Message(
                "{field} has levels that differ only in case, accents or punctuation: {levels}. If they mean the same, "
                "spell them alike.",
                field=variable.name,
                levels=some(alike),
            )
    numeric = [(v.name, values) for v, values in zip(sample.variables, sample.X.T, strict=True) if not v.levels]
    for name, values in [*[(sample.dependent, sample.y)] * (not sample.classes), *numeric]:
        for rows in _strays(np.ascontiguousarray(values)):
            yield Message(
                "{field} is {value:g} in {ids:feature|features} {ids}, far from all its other values. If that is a "
                "code for missing data or a mistake, set it to NULL and run again.",
                field=name,
                value=values[rows[0]],
                ids=_ids(sample, rows),
            )


def _plainly(level: str) -> str:
    """Without spaces, accents and stops, except before a digit."""
    return re.sub(r"[\s.,;_\u0300-\u036f]+(?!\d)", "", unicodedata.normalize("NFKD", level).casefold())


def _strays(values: Floats) -> Iterator[Indices]:
    """The rows of a lowest or highest value that stands far apart from the rest."""
    for extreme in (values.min(), values.max()):
        rest = values[values != extreme]
        low, high = rest.min(), rest.max()
        gap = max(low - extreme, extreme - high)
        coded = extreme in NO_DATA_CODES and (gap > (high - low) / 2 or extreme < 0 <= low)
        if 2 * len(rest) > len(values) and low < high and (coded or gap > 10 * (high - low)):
            yield np.flatnonzero(values == extreme)
