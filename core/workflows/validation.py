"""Cross-validation of a recipe, beside the global model on the same folds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..data.layout import own_order, sites
from ..data.response import weighted
from ..data.sample import Sample
from ..data.terms import Terms, constant_flags, varying
from ..families import Family
from ..models.multiscale.fit import given_bandwidths, given_time_scales
from ..results.accuracy import accuracy
from ..spatial.neighborhoods import halving_bounds, spatial_order
from ..support.arrays import Floats, Indices, Mask
from ..support.messages import Flags, GwrError, Message
from ..support.numerals import number
from ..support.task import Task
from .analysis.held_out import Contest
from .columns import Column, mean_columns, residual_columns
from .recipe import Recipe

FOLDS_BY = ("blocks", "sites", "rows")
BLOCKS_PER_FOLD = 5


@dataclass(frozen=True, kw_only=True)
class Validation:
    recipe: Recipe
    by: str
    folds: Indices
    predicted: Floats
    global_predicted: Floats
    scores: dict[str, float]
    global_scores: dict[str, float]
    bandwidths: list[float]
    """Each fold's; for a multiscale model, its narrowest."""
    flags: Flags
    warnings: tuple[Message, ...]

    @property
    def family(self) -> Family:
        return self.recipe.sample.family(self.recipe.settings.family)

    @property
    def contest(self) -> Contest:
        return Contest([(Message("Saved model"), self.scores), (Message("Global model"), self.global_scores)])

    def columns(self) -> list[Column]:
        sample = self.recipe.sample
        overall = weighted(self.global_predicted, sample.trials)
        return [
            Column("INPUT_ID", np.arange(len(sample)) if sample.ids is None else sample.ids),
            Column("FOLD", self.folds + 1),
            Column("OBSERVED", sample.y),
            *mean_columns(self.predicted, self.family, sample.trials),
            *residual_columns(sample.y, weighted(self.predicted, sample.trials), log_y=sample.log_y),
            Column("GLOB_PRED", overall),
            Column("GLOB_RESID", sample.y - overall),
        ]

    def findings(self) -> Iterator[Message]:
        count, settings = len(self.bandwidths), self.recipe.settings
        yield {
            "blocks": Message(
                "Spatial blocks were held out in {count} folds, which tests prediction into areas without data.",
                count=count,
            ),
            "sites": Message(
                "Whole sites were held out in {count} folds, which tests prediction at new places among the data.",
                count=count,
            ),
            "rows": Message(
                "Single rows were held out in {count} folds, which flatters a model if rows share a site.", count=count
            ),
        }[self.by]
        if self.recipe.sample.panel is not None and self.by != "rows":
            yield Message("So every held-out site of the panel was new. To test known sites, hold out rows.")
        if math.isfinite(self.bandwidths[0]):
            listed = "; ".join(map(number, self.bandwidths))
            if None not in (settings.bandwidths or [settings.bandwidth]):
                yield Message("The bandwidth was given, so every fold kept it: {listed}.", listed=listed)
            else:
                yield Message("Each fold chose its bandwidth again: {listed}.", listed=listed)
            yield self.contest.ranking()


def assign_folds(sample: Sample, by: str, count: int, seed: int) -> Indices:
    """A fold for every row. Blocks hold equal numbers of sites, and never split one."""
    units = sites(sample.coords if sample.panel is None else sample.panel[:, None])
    rows = own_order(sample.coords, sample.tie_breakers)
    if by == "rows":
        units = np.argsort(rows)
    elif by == "blocks":
        order = spatial_order(sample.coords[rows[np.unique(units[rows], return_index=True)[1]]])
        bounds = halving_bounds(len(order), max(len(order) // (BLOCKS_PER_FOLD * count), 1) + 1)
        units = (bounds.searchsorted(np.argsort(order), "right") - 1)[units]
    if units.max() + 1 < count:
        raise GwrError(Message("There are too few places for {count} folds. Use fewer folds.", count=count))
    return (np.random.default_rng(seed).permutation(units.max() + 1) % count)[units]


def validate(recipe: Recipe, task: Task, *, by: str = FOLDS_BY[0], count: int = 5, seed: int = 0) -> Validation:
    """Whatever the recipe leaves to a search is searched again in each fold."""
    # Only the predictions are scored, and they are the same under either errors.
    recipe, sample = replace(recipe, settings=replace(recipe.settings, errors="classic")), recipe.sample
    folds = assign_folds(sample, by, count, seed)
    predicted, overall = np.empty((2, len(sample)))
    flags: dict[str, tuple[Message, np.ndarray]] = {}
    bandwidths = []
    for fold in range(count):
        part, test = task.step(fold, count), np.flatnonzero(folds == fold)
        # A rare feature of the data may lie wholly in one fold, and the model must then do without it.
        reduced = _with_variables(recipe, varying(sample.X[folds != fold]))
        training, held = _trimmed(reduced, np.flatnonzero(folds != fold)), reduced.sample.take(test)
        try:
            fit = _scales_for(training, sample).fit(part.part(0, 0.8))
            overall[test] = fit.predict_globally(held, part.part(0.8, 0.9))
        except GwrError as error:
            cause = Message(
                "Without fold {fold} the model cannot be fitted. Use more folds, or fold by rows.", fold=fold + 1
            )
            raise GwrError(cause, *error.problems) from None
        prediction = fit.predict(held, part.part(0.9, 1))
        predicted[test] = prediction.mean
        bandwidths.append(fit.bandwidth)
        unseen = constant_flags(sample.variables, sample.X[folds != fold], sample.X[test])
        for reason, rows in [*prediction.flags, *unseen]:
            flags.setdefault(str(reason), (reason, np.zeros(len(sample), bool)))[1][test] = rows
    scored, warnings = ~np.isnan(predicted), []
    if not scored.any():
        raise GwrError(Message("No held-out feature has others within the bandwidth. Fold by sites or by rows."))
    if not scored.all():
        warnings.append(
            Message(
                "{count:,} held-out {count:feature has|features have} no others within the bandwidth, so neither model "
                "is scored there.",
                count=int((~scored).sum()),
            )
        )
    family, known = recipe.settings.family, sample.take(np.flatnonzero(scored))
    return Validation(
        recipe=recipe,
        by=by,
        folds=folds,
        predicted=predicted,
        global_predicted=overall,
        scores=accuracy(known, family, predicted[scored]),
        global_scores=accuracy(known, family, overall[scored]),
        bandwidths=bandwidths,
        flags=list(flags.values()),
        warnings=tuple(warnings),
    )


def _with_variables(recipe: Recipe, kept: Mask) -> Recipe:
    return replace(recipe, sample=recipe.sample.with_variables(kept))


def _scales_for(recipe: Recipe, whole: Sample) -> Recipe:
    """A multiscale model's given scales, for the local terms that a part of the `whole` sample still has."""
    settings = recipe.settings
    if not settings.bandwidths and not settings.time_scales:
        return recipe
    before, after = Terms.of(whole), Terms.of(recipe.sample)

    def owners(terms: Terms) -> list[str | None]:
        columns = [terms.items[j].column for j in terms.local]
        return [None if column is None else terms.variables[column].name for column in columns]

    by_term, by_owner = (
        {key: i for i, key in enumerate(keys)} for keys in ([before.names[j] for j in before.local], owners(before))
    )
    kept = [by_term.get(after.names[j], by_owner[owner]) for j, owner in zip(after.local, owners(after), strict=True)]
    bandwidths, time_scales = (
        tuple(given(before, settings)[i] for i in kept) for given in (given_bandwidths, given_time_scales)
    )
    settings = replace(settings, bandwidths=bandwidths, time_scales=settings.time_scales and time_scales)
    return replace(recipe, settings=settings)


def _trimmed(recipe: Recipe, rows: Indices) -> Recipe:
    """The recipe on fewer rows, which may be fewer than a given number of neighbors."""
    settings = recipe.settings
    if settings.adaptive:

        def fewer(neighbors: float | None) -> float | None:
            return neighbors and min(neighbors, len(rows))

        settings = replace(
            settings,
            bandwidth=fewer(settings.bandwidth),
            min_bandwidth=fewer(settings.min_bandwidth),
            bandwidths=tuple(map(fewer, settings.bandwidths)),
        )
    return replace(recipe, sample=recipe.sample.take(rows), settings=settings)
