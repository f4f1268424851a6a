"""A multiscale model at any places: each term smooths its own partial residual."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields

import numpy as np

from ...data.frame import Frame
from ...data.layout import View
from ...results.fit import FAR_OUTSIDE, Estimates
from ...results.linearized import FILTERED_CAUTION, Linearized, Reaction, Residuals
from ...spatial.tiles import Tile, gather, places_of, radii_of, spans
from ...spatial.windows import columns_of
from ...support.arrays import Floats, Indices
from ...support.linalg import product
from ...support.noise import Noise
from ...support.task import Task
from ..gwr_surfaces import WEAK
from .backfit import backfit
from .inference import Responses, unexplained
from .smoothers import Additive, Sketch

NUMBERS_AT_ONCE = 8_000_000
COLUMNS_AT_ONCE = 4
"""Backfitting remembers many copies of each."""


@dataclass(frozen=True)
class _Smoothed:
    """One term's coefficient at the places: its value, then its response to each column of noise."""

    term: int
    columns: Floats
    prior_variance: Floats
    found: dict[str, np.ndarray]


@dataclass(frozen=True)
class MultiscaleSurfaces:
    frame: Frame
    model: Additive
    means: Floats
    """What the frame's terms were centered on once more."""
    bandwidths: list[float]
    views: list[View]
    partials: Floats
    """(components, rows, 1)."""
    responses: Responses
    penalizes: bool
    variances: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """Of the coefficients at the model's own rows, once they are known."""
    _sketches: list[Sketch] = field(default_factory=list)

    def sketches(self, task: Task) -> list[Sketch]:
        """Made again for a model that was opened from a file."""
        if not self._sketches:
            self._sketches.extend(
                [Sketch.of(*each, task.local()) for each in zip(self.views, self.bandwidths, strict=True)]
            )
        return self._sketches

    @property
    def units(self) -> Floats:
        """From coefficients of the centered terms to the variables' own units."""
        shift = np.eye(len(self.means))
        shift[0] -= self.means
        return self.frame.terms.to_original @ shift

    def estimate(self, points: Floats, design: Floats | None, task: Task) -> Estimates:
        step = NUMBERS_AT_ONCE // self.responses.partials.shape[2]
        runs = [slice(start, start + step) for start in range(0, len(points), step)]
        parts = [
            self.at(points[run], None if design is None else design[:, run], task.step(index, len(runs)))[0]
            for index, run in enumerate(runs)
        ]
        columns = {each.name: [getattr(part, each.name) for part in parts] for each in fields(Estimates)}
        return Estimates(**{name: np.concatenate(found) for name, found in columns.items() if found[0] is not None})

    def at(self, points: Floats | None, design: Floats | None, task: Task) -> tuple[Estimates, Floats]:
        """With no points, at the model's own rows, and then with each term's effective parameters."""
        terms, units, own = self.frame.terms, self.units, points is None
        shape = (len(self.frame) if points is None else len(points), len(terms))
        design = np.zeros(shape[::-1]) if design is None else design
        coefficients, variances = np.empty((2, *shape))
        weak = np.zeros(shape, bool)
        outside, penalized = self.frame.outside(design, FAR_OUTSIDE), np.zeros(shape[0], bool)
        radii, traces, extra = np.full(shape[0], np.inf), np.zeros(len(terms)), np.zeros((2, shape[0]))
        intercept, link = np.zeros((2, shape[0], 1 + self.responses.partials.shape[2]))
        for each in self._smooth(self.responses.partials, points, None if own else design, task):
            j, x = each.term, design[each.term] - self.means[each.term]
            coefficients[:, j] = each.columns[:, 0] * units[j, j]
            variances[:, j] = (_squares(each.columns[:, 1:]) + each.prior_variance) * units[j, j] ** 2
            intercept += units[0, j] * each.columns
            link += x[:, None] * each.columns
            extra += [units[0, j] ** 2 * each.prior_variance, x * x * each.prior_variance]
            if own:
                reply = self.responses.own(np.broadcast_to(each.columns[:, 1:], link[:, 1:].shape))
                traces[j] = (x * reply * np.sqrt(self.model.weight[:, 0])).sum()
            if each.found:
                radii, penalized = np.minimum(radii, each.found["radii"]), penalized | each.found["penalized"]
                weak[:, j], outside[:, j] = each.found["weak"], each.found["outside"]
        coefficients[:, 0], variances[:, 0] = intercept[:, 0], _squares(intercept[:, 1:]) + extra[0]
        estimates = Estimates(
            coefficients=coefficients,
            variances=variances,
            link=link[:, 0].copy(),
            link_variances=_squares(link[:, 1:]) + extra[1],
            radii=radii,
            leverage=self.responses.own(link[:, 1:]) / np.sqrt(self.model.weight[:, 0]) if own else np.zeros(0),
            weak=weak,
            outside=outside,
            penalized=penalized,
        )
        return estimates, traces

    def null_maxima(self, noise: Noise, task: Task) -> Floats:
        partials, units, draws = self.responses.partials, self.units, noise.draws
        intercept, maxima = np.zeros((len(self.frame), draws)), np.zeros((draws, len(units)))
        errors = np.sqrt(self.variances)
        mix = noise[np.arange(partials.shape[2])]
        for each in self._smooth(np.array([product(part, mix) for part in partials]), None, None, task):
            j, moves = each.term, each.columns[:, 1:]
            intercept += units[0, j] * moves
            if each.found:
                maxima[:, j] = (np.abs(moves) * units[j, j] / errors[:, [j]]).max(0)
        maxima[:, 0] = (np.abs(intercept) / errors[:, :1]).max(0)
        return maxima

    def linearized(self, estimates: Estimates, residuals: Residuals, task: Task) -> list[Linearized]:
        """Each term by itself, on what the others leave of it."""
        terms, x = self.frame.terms, unexplained(self.model, self.sketches(task), task.part(0, 0.5)) * residuals.root
        slopes = (estimates.coefficients / np.diag(self.units)).T[terms.local]
        slopes[0] = self.partials[0, :, 0] - residuals.pearson / residuals.root  # the intercept of the centered terms
        slopes -= slopes.mean(1, keepdims=True)  # a large level would cost digits
        windows = {(each, view.stretch): view for each, view in zip(self.bandwidths, self.views, strict=True)}
        radii = {key: view.layout.windows.radii(key[0], task.part(1, 1)) for key, view in windows.items()}
        models = [
            Linearized(
                terms=terms.local[[i]],
                functions=np.eye(1),
                x=view.inward(x[i])[None],
                target=view.inward(x[i] * slopes[i] + residuals.stretched),
                bandwidth=bandwidth,
                radii=radii[bandwidth, view.stretch],
                caution=FILTERED_CAUTION,
                view=view,
            )
            for i, (bandwidth, view) in enumerate(zip(self.bandwidths, self.views, strict=True))
        ]
        if count := len(terms.globals):
            models.append(
                Linearized(
                    terms=terms.globals,
                    functions=np.eye(count),
                    x=x[-count:],
                    target=residuals.stretched,
                    caution=FILTERED_CAUTION,
                )
            )
        return models

    def respond(self, values: Floats, weight: Floats, rows: Indices, task: Task) -> Reaction:
        model, local, sketches = self.model, self.frame.terms.local, self.sketches(task)
        left, slopes = np.empty_like(values), np.empty((len(rows), len(local), len(values)))
        runs = [slice(start, start + COLUMNS_AT_ONCE) for start in range(0, len(values), COLUMNS_AT_ONCE)]
        for index, columns in enumerate(runs):
            target = np.ascontiguousarray(values[columns].T)
            steps = model.steps(list(sketches), target, noise=True)
            parts = backfit(steps, np.zeros((len(steps), *target.shape)), 1e-3, task.step(index, len(runs)))[0]
            left[columns] = (residuals := target - parts.sum(0)).T
            for term, smooth in enumerate(sketches):
                sums = smooth(model.weight * model.x[term] * (residuals + parts[term]))
                slopes[:, term, columns] = (sums / model.with_prior(term, model.information(term, smooth)))[rows]
        units, own = self.units[np.ix_(local, local)], unexplained(model, sketches, task.part(1, 1))
        return Reaction(left, units @ slopes, own[: len(local)] / np.diag(units)[:, None])

    def _smooth(self, noise: Floats, points: Floats | None, design: Floats | None, task: Task) -> Iterator[_Smoothed]:
        terms = self.frame.terms
        for index, term in enumerate(terms.local.tolist()):
            found = self._windows(index, noise[index], points, design, task.step(index, len(terms.local)))
            columns, information = found.pop("columns"), found["information"]
            total = self.model.with_prior(index, information)
            columns[:, 0] += (total - information) * self.model.prior[index]
            columns /= np.where(found["empty"], np.nan, total)[:, None]
            found["penalized"] = (total > information + self.model.shrinkage[index]) & self.penalizes
            yield _Smoothed(term, columns, (total - information) / total**2, found)
        overall = product(self.model.regression, np.hstack([self.partials[-1], noise[-1]]))
        count = len(self.frame) if points is None else len(points)
        for term, columns in zip(terms.globals.tolist(), overall, strict=True):
            yield _Smoothed(term, columns[None], np.zeros(count), {})

    def _windows(
        self, index: int, noise: Floats, points: Floats | None, design: Floats | None, task: Task
    ) -> dict[str, np.ndarray]:
        x, weighted = self.model.x[index], self.model.weight * self.model.x[index]
        moments = [np.ones_like(x), x, x * x, weighted * x]
        term, view = self.frame.terms.local[index], self.views[index]
        # An exact sketch has the rows' own weights already, and is the quicker way for the many columns of noise.
        sketch = self.sketches(task)[index] if points is None and self.sketches(task)[index].exact else None
        stacked = np.hstack([*moments, weighted * self.partials[index], *([] if sketch else [weighted * noise])])
        columns = columns_of(view.inward(stacked).T)
        values = columns_of(view.inward(self.frame.design[term])[None])

        def work(batch: list[Tile]) -> dict[str, np.ndarray]:
            sums = gather(batch, columns)[:, 0]
            total, first, second, information = sums[:4]
            outside = np.zeros(len(total), bool)
            if design is not None:
                new = design[term, places_of(batch), None]
                for tile, span in zip(batch, spans(batch), strict=True):
                    outside[span] = tile.outside(values, new[span])[:, 0]
            return {
                "columns": sums[4:].T,
                "information": information,
                "empty": total == 0,
                "weak": (second * total - first**2 < WEAK * total**2) & (index > 0),
                "outside": outside,
                "radii": radii_of(batch) / np.clip(view.stretch, 1e-9, 1.0),  # the most that they are in the frame
            }

        bandwidth, places = self.bandwidths[index], None if points is None else view.points(points)
        found = view.layout.windows.collect(
            bandwidth, work, task, places=places, interior=True, numbers=stacked.shape[1]
        )
        found = {name: view.outward(each) for name, each in found.items()} if points is None else found
        if sketch:
            found["columns"] = np.hstack([found["columns"], sketch.single()(weighted.astype(np.float32) * noise)])
        return found


def _squares(values: Floats) -> Floats:
    return np.einsum("ij,ij->i", values, values)
