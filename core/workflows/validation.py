"""Cross-validation of a recipe, beside the global model on the same folds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..data.layout import own_order
from ..data.response import weighted
from ..data.sample import Rows, Sample
from ..data.terms import Terms, constant_flags, varying
from ..families import Family
from ..models.multiscale.fit import given_bandwidths, given_time_scales
from ..results.accuracy import accuracy, is_amount
from ..spatial.distance_table import UNLINKED
from ..spatial.neighborhoods import halving_bounds, sites, spatial_order
from ..support.arrays import Floats, Indices, Mask
from ..support.messages import Flags, GwrError, Message, raised
from ..support.numerals import number
from ..support.task import Task
from .analysis.held_out import Contest
from .columns import Column, mean_columns, ratio_column, residual_columns
from .recipe import Recipe

FOLDS_BY = ("blocks", "sites", "rows", "latest")
BLOCKS_PER_FOLD = 5


@dataclass(frozen=True, kw_only=True)
class Validation:
    recipe: Recipe
    by: str
    tested: Indices
    """The rows that were held out, which all other arrays follow. They are all the rows, unless by the latest."""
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
    def sample(self) -> Sample:
        return self.recipe.sample.take(self.tested)

    @property
    def contest(self) -> Contest:
        return Contest([(Message("Saved model"), self.scores), (Message("Global model"), self.global_scores)])

    def columns(self) -> list[Column]:
        sample = self.sample
        predicted, overall = weighted(self.predicted, sample.trials), weighted(self.global_predicted, sample.trials)
        observed, likeliest = sample.y, overall
        if sample.classes:
            names = np.array(sample.classes, object)
            observed, likeliest = names[sample.y.astype(int)], names[overall.argmax(1)]
        return [
            Column("INPUT_ID", self.tested if sample.ids is None else sample.ids),
            Column("FOLD", self.folds + 1),
            Column("OBSERVED", observed),
            *mean_columns(self.predicted, self.family, sample.trials),
            *residual_columns(sample, sample.y, predicted),
            *([ratio_column(sample.y, predicted)] if "COD" in self.scores else []),
            Column("GLOB_PRED", likeliest),
            replace(residual_columns(sample, sample.y, overall)[0], name="GLOB_RESID"),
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
            "latest": Message(
                "The latest {rows:,} of the {total:,} rows were held out, and predicted from the earlier ones.",
                rows=len(self.tested),
                total=len(self.recipe.sample),
            ),
        }[self.by]
        if self.recipe.sample.panel is not None and self.by in ("blocks", "sites"):
            yield Message("So every held-out site of the panel was new. To test known sites, hold out rows.")
        if math.isfinite(self.bandwidths[0]):
            listed = "; ".join(map(number, self.bandwidths))
            if None not in (settings.bandwidths or [settings.bandwidth]):
                yield Message("The bandwidth was given, so every fold kept it: {listed}.", listed=listed)
            else:
                yield Message("Each fold chose its bandwidth again: {listed}.", listed=listed)
            yield self.contest.ranking()
        if "COD" in self.scores:
            yield Message(
                "The median ratio of predicted to observed is {MEDIAN_RATIO:.3f}, with a COD of {COD:.1f}, a PRD of "
                "{PRD:.3f} and a PRB of {PRB:.3f}.",
                **self.scores,
            )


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


def latest_fold(sample: Sample, count: int, since: float | None) -> Indices:
    """0 for the rows from `since` on, by default the last of `count` equal parts; -1 for those that only train."""
    if (times := sample.dates) is None:
        raise GwrError(
            Message(
                "The model has no time field, and no date among its fields, so it has no latest period. Fit it with "
                "one, or hold out something else (FOLDS_BY)."
            )
        )
    if since is None:
        since = max(
            np.quantile(times, 1 - 1 / count, method="higher"), times[times > times.min()].min(initial=times.max())
        )
    if not times.min() < since <= times.max():
        raise GwrError(Message("The latest period must start after the first row's time, and no later than the last."))
    return np.where(times >= since, 0, -1)


def validate(
    recipe: Recipe, task: Task, *, by: str = FOLDS_BY[0], count: int = 5, seed: int = 0, since: float | None = None
) -> Validation:
    """Whatever the recipe leaves to a search is searched again in each fold."""
    # Only the predictions are scored, and they are the same under either errors.
    recipe, sample = replace(recipe, settings=replace(recipe.settings, errors="classic")), recipe.sample
    folds = latest_fold(sample, count, since) if by == "latest" else assign_folds(sample, by, count, seed)
    predicted, overall = np.full((2, *sample.outcomes.shape), np.nan)
    flags: dict[str, tuple[Message, np.ndarray]] = {}
    bandwidths = []
    for fold in range(count := int(folds.max()) + 1):
        part, train = task.step(fold, count), np.flatnonzero(folds != fold)
        part = part.doing(Message("Fold {fold} of {count}", fold=fold + 1, count=count))
        # A rare feature of the data may lie wholly in one fold, and the model must then do without it.
        reduced = _with_variables(recipe, varying(sample.X[train]))
        test, held = _held_out(reduced.sample, np.flatnonzero(folds == fold), train)
        if not len(test):
            continue
        try:
            fit = _scales_for(_trimmed(reduced, train), sample).fit(part.part(0, 0.8))
            overall[test] = fit.predict_globally(held, part.part(0.8, 0.9))
        except GwrError as error:
            cause = Message(
                "Without fold {fold} the model cannot be fitted. Use more folds, or fold by rows.", fold=fold + 1
            )
            raise GwrError(cause, *error.problems) from None
        prediction = fit.predict(held, part.part(0.9, 1))
        predicted[test] = prediction.mean
        bandwidths.append(fit.bandwidth)
        for reason, rows in [*prediction.flags, *constant_flags(sample.variables, sample.X[train], sample.X[test])]:
            flags.setdefault(str(reason), (reason, np.zeros(len(sample), bool)))[1][test] = rows
    tested = np.flatnonzero(folds >= 0)
    scored, warnings = ~np.isnan(predicted[tested].reshape(len(tested), -1)[:, 0]), []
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
    family, rows = recipe.settings.family, tested[scored]
    known, ratios = sample.take(rows), is_amount(sample, family)
    unlinked = np.isnan(overall[tested].reshape(len(tested), -1)[:, 0])
    return Validation(
        recipe=recipe,
        by=by,
        tested=tested,
        folds=folds[tested],
        predicted=predicted[tested],
        global_predicted=overall[tested],
        scores=accuracy(known, family, predicted[rows], ratios=ratios),
        global_scores=accuracy(known, family, overall[rows], ratios=ratios),
        bandwidths=bandwidths,
        flags=raised([(UNLINKED, unlinked), *((reason, marked[tested]) for reason, marked in flags.values())]),
        warnings=tuple(warnings),
    )


def _held_out(sample: Sample, test: Indices, train: Indices) -> tuple[Indices, Rows]:
    """The rows that can be predicted, as numbers and as new places. A distance table may lead nowhere from some."""
    if not sample.pairs:
        return test, sample.take(test)
    test = test[sample.pairs.between(test, len(sample), train, len(sample)).reached(len(test))]
    return test, replace(sample.take(test), links=sample.pairs.between(test, len(sample), train, len(sample)))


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
