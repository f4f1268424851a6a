"""Why a model gives what it gives at one place. Only that place's windows are visited, so it is quick."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..data.checks import independent
from ..data.layout import View
from ..data.sample import Rows
from ..data.settings import Settings
from ..results.fit import Fit
from ..spatial.kernels import TAIL
from ..spatial.tiles import Reach
from ..support.arrays import TINY, Floats, Indices
from ..support.linalg import Factor, dot, product
from ..support.messages import GwrError, Message
from ..support.numerals import aligned, number
from ..support.task import Task
from .analysis.base import Cell, Table, term_names
from .analysis.meaning import link_unit
from .columns import Column, term_field
from .recipe import Recipe

SWAYING_ROWS = 5
LEAST_WEIGHT = 1e-6
"""Kernels that never reach zero are listed down to this."""
LINEAR_STAND_IN = Message("A learner has no coefficients, so this explains linear GWR with the learner's windows.")


@dataclass(frozen=True)
class Relationship:
    """One slope in its window. Arrays follow `rows`, which are in the frame's order."""

    term: int
    rows: Indices
    weights: Floats
    x: Floats
    """In the term's own unit."""
    partial: Floats
    """The dependent values, on the model's scale, less what the other terms explain. They are centered."""
    sway: Floats
    """What each row adds to the slope, in standard errors."""


@dataclass(frozen=True)
class Explanation:
    fit: Fit
    row: int
    """The nearest, in the frame's order. The place has its values."""
    is_at_row: bool
    weights: dict[int, Floats]
    """For each local term, those of all the rows. In a GWR they are one array."""
    coefficients: Floats
    standard_errors: Floats
    link: float
    """The linear predictor, with any offset."""
    relationships: list[Relationship]
    warnings: list[Message]

    @property
    def window(self) -> Floats:
        """The weights of the narrowest."""
        return self.weights[min(self.weights, key=lambda term: self.fit.bandwidths[term])]

    @property
    def rows(self) -> Indices:
        """Those with weight for any term, the heaviest first."""
        rows = np.flatnonzero(np.any([each > LEAST_WEIGHT for each in self.weights.values()], axis=0))
        return rows[np.argsort(-self.window[rows], kind="stable")]

    @property
    def predicted(self) -> float:
        return float(self.fit.frame.sample.unlogged(self.fit.family.mean(np.array([self.link])))[0])

    @property
    def sway(self) -> Floats:
        """(local slopes, all the rows)."""
        found = np.zeros((len(self.relationships), len(self.fit.frame)))
        for values, each in zip(found, self.relationships, strict=True):
            values[each.rows] = each.sway
        return found

    @property
    def swaying(self) -> Indices:
        most = np.abs(self.sway).max(0, initial=0.0)
        rows = np.flatnonzero(most)
        return rows[np.argsort(-most[rows])[:SWAYING_ROWS]]

    def parts(self) -> list[tuple[Cell, float]]:
        """They add up to `link`: the level here for typical values, then each field's departure from those."""
        frame, terms = self.fit.frame, self.fit.frame.terms
        own = terms.design(frame.sample.X[[self.row]])[1:, 0] * [term.scale for term in terms.items[1:]]
        columns = np.array([term.column for term in terms.items[1:]], int)
        added = np.bincount(columns, np.nan_to_num(self.coefficients[1:]) * own, len(terms.variables))
        parts: list[tuple[Cell, float]] = [
            (each.name, value) for each, value in zip(terms.variables, added, strict=True)
        ]
        if frame.sample.exposure is not None:
            parts.append((Message("Exposure, which makes it a count"), float(np.log(frame.sample.exposure[self.row]))))
        return [(Message("Level here"), self.link - sum(value for _, value in parts)), *parts]

    def findings(self) -> Iterator[Message]:
        sample, window = self.fit.frame.sample, self.window
        values = {
            "id": int(np.asarray(sample.ids)[self.row]),
            "field": sample.dependent,
            "value": number(self.predicted),
        }
        if self.is_at_row:
            observed = number(sample.outcomes[self.row])
            yield Message(
                "At feature {id} the model gives {value} for {field}, which is {observed}.", observed=observed, **values
            )
        else:
            yield Message(
                "With the values of the nearest feature, {id}, the model gives {value} for {field} here.", **values
            )
        yield Message(
            "The window holds {count:,} features, which are worth about {worth:,.0f} of equal weight.",
            count=int((window > LEAST_WEIGHT).sum()),
            worth=window.sum() ** 2 / ((window**2).sum() + TINY),
        )
        if self.fit.is_multiscale:
            yield Message("That is the narrowest window. Each term has its own.")
        parts = self.parts()[1 : 1 + len(sample.variables)]
        if parts and (largest := max(parts, key=lambda part: abs(part[1])))[1]:
            yield Message(
                "Against typical values, {field} makes the most difference here: {value} in {unit}.",
                field=largest[0],
                value="+" * bool(largest[1] > 0) + number(largest[1], 3),
                unit=link_unit(self.fit),
            )

    def table(self) -> Table:
        fit = self.fit
        figures = np.transpose(
            [self.coefficients, self.standard_errors, fit.global_coefficients, fit.global_standard_errors]
        )
        header = [Message("Term"), Message("Here"), Message("SE"), Message("Global"), Message("SE")]
        return header, [[name, *aligned(row)] for name, row in zip(term_names(fit), figures, strict=True)]

    def parts_table(self) -> Table:
        names, values = zip(*self.parts(), (Message("Sum"), self.link), strict=True)
        return [Message("Part"), link_unit(self.fit)], list(zip(names, aligned(values), strict=True))

    def sway_table(self) -> Table:
        sample, sway, names, rows = self.fit.frame.sample, self.sway, term_names(self.fit), []
        for row, observed in zip(self.swaying, aligned(sample.outcomes[self.swaying]), strict=True):
            slope = self.relationships[index := np.abs(sway[:, row]).argmax()]
            weight, feature = self.weights[slope.term][row], np.asarray(sample.ids)[row]
            rows.append([str(feature), f"{weight:.2f}", observed, names[slope.term], f"{sway[index, row]:+.2f}"])
        return [Message("Feature"), Message("Weight"), sample.dependent, Message("Slope"), Message("Sway, in SE")], rows

    def columns(self) -> list[Column]:
        """Of `rows`."""
        fit, rows, sample = self.fit, self.rows, self.fit.frame.sample
        own = self.weights.items() if fit.is_multiscale else ()
        return [
            Column("INPUT_ID", np.asarray(sample.ids)[rows]),
            Column("WEIGHT", self.window[rows]),
            *(Column(term_field("WEIGHT", fit.names, j), weights[rows], j) for j, weights in own),
            Column("OBSERVED", sample.y[rows]),
            Column("RESIDUAL", fit.residuals[fit.frame.order[rows]]),
            *(
                Column(term_field("SWAY", fit.names, each.term), sway[rows], each.term)
                for each, sway in zip(self.relationships, self.sway, strict=True)
            ),
        ]


def linear_recipe(recipe: Recipe, settled: Settings) -> Recipe:
    """What is explained of a model: itself without any search, or for a learner `LINEAR_STAND_IN`."""
    if recipe.kind != "learn":
        return replace(recipe, settings=settled)
    sample = recipe.sample.as_regression()
    if classes := recipe.sample.classes:
        sample = replace(sample, dependent=f"{sample.dependent} = {classes[int(recipe.sample.y[sample.y.argmax()])]}")
    return Recipe("gwr", independent(sample), settled)


def nearest_row(fit: Fit, coords: Floats, time: float | None = None, *, residual: float | None = None) -> int:
    """In the frame's order. Of the rows on one spot, that with this residual or time, or else the latest."""
    sample = fit.frame.sample
    distances2 = ((sample.coords - coords) ** 2).sum(1)
    rows, dates = np.flatnonzero(distances2 == distances2.min()), sample.dates
    if residual is not None and len(rows) > 1:
        return int(rows[np.abs(fit.residuals[fit.frame.order[rows]] - residual).argmin()])
    if dates is None:
        return int(rows[0])
    return int(rows[dates[rows].argmax() if time is None else np.abs(dates[rows] - time).argmin()])


def explain(fit: Fit, row: int, task: Task, coords: Floats | None = None) -> Explanation:
    """At a row, or with its values at other `coords`. A distance table knows only its own rows."""
    frame, own = fit.frame, fit.frame.order[row]
    is_at_row = coords is None or bool(frame.pairs) or np.allclose(coords, frame.sample.coords[row], 1e-12, 1e-3)
    warnings = []
    if is_at_row:
        point, coefficients, errors = frame.points[row], fit.coefficients[own], fit.standard_errors[own]
        link = fit.link[own] + fit.offset[row]
    else:
        values = {
            name: each[[row]]
            for name in ("X", "exposure", "times", "panel")
            if (each := getattr(frame.sample, name)) is not None
        }
        place = Rows(coords=np.array([coords]), **values)
        found = fit.predict(place, task)
        if np.isnan(found.mean[0]):
            raise GwrError(Message("No feature is within the bandwidth of this place. Check its coordinates and CRS."))
        warnings = [Message("This place is flagged: {reason}.", reason=reason) for reason, _ in found.flags]
        point, coefficients = place.points(fit.settings.time_scale)[0], np.asarray(found.coefficients)[0]
        errors = found.coefficient_errors()[0] if found.coefficient_errors else coefficients * np.nan
        link = math.log(found.mean[0]) if frame.sample.log_y else fit.family.link(found.mean[0])
    local = frame.terms.local.tolist()
    views = dict(zip(local, fit.views, strict=True))
    windows = {(fit.bandwidths[j], view.stretch): view for j, view in views.items()}
    found_weights = {key: _weights(view, key[0], row, point) for key, view in windows.items()}
    weights = {j: found_weights[fit.bandwidths[j], view.stretch] for j, view in views.items()}
    groups = [[j] for j in local[1:]] if fit.is_multiscale else [local]
    relationships = [each for terms in groups for each in _relationships(fit, terms, weights[terms[0]], errors)]
    return Explanation(fit, row, is_at_row, weights, coefficients, errors, float(link), relationships, warnings)


def _weights(view: View, bandwidth: float, row: int, point: Floats) -> Floats:
    layout, windows = view.layout, view.layout.windows
    if math.isinf(bandwidth):
        return np.ones(len(layout))
    reach, near = (
        Reach(windows.kernel, windows.adaptive, np.array([bandwidth]), windows.limit, TAIL),
        windows.neighborhood,
    )
    blocks = near.blocks_at(reach, np.array([row])) if layout.pairs else near.blocks(reach, view.points(point[None]))
    (tile,), found = next(blocks), np.zeros(len(layout))
    found[tile.near()] = tile.weights()[0]
    return view.outward(found)


def _relationships(fit: Fit, terms: list[int], window: Floats, errors: Floats) -> Iterator[Relationship]:
    """Of terms that are fitted together, as weighted least squares about each row's own fit."""
    frame, rows = fit.frame, np.flatnonzero(window > TAIL)
    if not len(rows):
        return
    own, units, root = frame.order[rows], np.diag(frame.terms.to_original), fit.own.root[rows]
    x, slopes = frame.design[:, rows], np.nan_to_num(fit.coefficients[own].T) / units[:, None]
    if fit.is_multiscale:
        x[terms] -= np.average(frame.design[terms], 1, frame.response.weight)[:, None]
        target = dot(x[terms], slopes[terms])
    else:
        target = fit.link[own] - dot(x[frame.terms.globals], slopes[frame.terms.globals])
    x, target, weight = x[terms], target + fit.own.pearson[rows] / root, window[rows] * root**2
    through = Factor.of(product(x * weight, x.T)).inverse() @ (x * weight)
    beta = through @ target
    residuals = target - beta @ x
    changes = through * residuals / np.maximum(1 - dot(through, x), 1e-9)
    for i, j in enumerate(terms):
        if j:
            partial, term = residuals + beta[i] * x[i], frame.terms.items[j]
            values = frame.design[j, rows] * term.scale + term.center * (not frame.panel)
            sway = np.nan_to_num(changes[i] * units[j] / errors[j])
            yield Relationship(
                j, rows, weight / weight.max(), values, partial - np.average(partial, weights=weight), sway
            )
