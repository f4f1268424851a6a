"""What each argument means, for `help`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

Function = TypeVar("Function", bound=Callable)

MEANINGS = {
    "coords": "A GeoSeries, whose shapes stand at their centroids; or coordinates, rows by any number of axes.",
    "X": "A data frame, a dict of columns or an array, without an intercept. Columns of words, and pandas' "
    "categoricals, are categories, and dates count in years. A row with a missing value is left out, with the reason "
    "in its flags. None smooths y by itself.",
    "y": "The dependent values. In a binary model, 0 and 1 or two labels; with trials, the number of cases. A "
    "learner takes more than two labels too. predict scores against it; by default against X's column of that name.",
    "fit": "What a fitting function or load_model gave.",
    "crs": "The CRS of coords, in any form pyproj takes. Distances are then meters, and on the ellipsoid where the "
    "map distorts them. By default a GeoSeries' own; plain coordinates are taken as they are.",
    "lonlat": "Whether coords are longitudes and latitudes in WGS 84. Unlike crs, it needs no pyproj.",
    "names": "The columns' names; by default a data frame's own, or x1, x2 and so on.",
    "categorical": "More columns, by name or number, that hold categories, such as numeric codes.",
    "reference_levels": "For a categorical column, the level that others are compared with; by default the commonest.",
    "event": "The value of y whose probability a binary model gives; by default 1, or the later label in the alphabet.",
    "family": "The model type: continuous, binary, counts, or positive amounts with a log link.",
    "trials": "For the binomial family, how many trials each row's cases are out of. Means are then probabilities.",
    "weights": "Case weights, such as a survey's. Their scale does not matter.",
    "panel": "What identifies each row's site. Every site gets its own level, and a new one that of those around it.",
    "log_terms": "Columns, by name or number, that are modeled as natural logarithms.",
    "log_y": "Whether y is modeled as its logarithm. Predictions come back in its own unit, as medians.",
    "resist_outliers": "In a continuous model, gives less weight to rows that miss it by far, in the search too.",
    "time_scales": "One for each local term; None is searched. By default all are, unless time_scale or every "
    "bandwidth is given.",
    "exposure": "The population or expected count that each count arises from, not as a logarithm.",
    "dispersion": "Automatic allows for counts, or cases out of trials, that vary more than chance. Poisson never "
    "does, and negative-binomial always. With trials those two mean the binomial and the beta-binomial.",
    "global_terms": "Columns, by name or number, with one coefficient for the whole area.",
    "curved_terms": "Numeric columns, by name or number, with one smooth curve for the whole area.",
    "shrinkage": "Draws local slopes toward the global model's. Automatic does so only if the searched fit overfits.",
    "local_categories": "Whether categories vary too. By default they are global, since most windows lack some levels.",
    "kernel": "How weight falls with distance.",
    "adaptive": "Whether a bandwidth is a number of neighbors, the row itself included, or a distance.",
    "bandwidth": "None searches for it.",
    "bandwidths": "The intercept's, then one for each local column. An entry that is None is searched.",
    "search": "Automatic scans from local to global and refines. Intervals try every step between the limits.",
    "criterion": "What the search minimizes.",
    "step": "Between the bandwidths of a search by intervals; by default a twentieth of the range.",
    "min_bandwidth": "The smallest to try.",
    "max_bandwidth": "The largest to try.",
    "neighbor_limit": "Keeps only the nearest so many rows in each window.",
    "times": "Dates or numbers. Rows are then near if they are close in both space and time.",
    "time_scale": "The distance that one day, or one unit of numeric times, is worth. None searches for it.",
    "distances": "Replaces straight lines: a sparse square matrix, or a dense one with inf where there is no way. For "
    "predict, it has a row for each new place, and a column for each row of the fit.",
    "errors": "Robust errors and intervals allow for unequal, heavy-tailed and correlated noise. Classic ones do not.",
    "significance": "Map-wide aims at alpha for the chance that a column with no effect is marked anywhere.",
    "standardize": "Adds a Z_ field for each coefficient, in standard deviations.",
    "test_variation": "Adds the usual test of variation, by 199 shuffles, which assumes independent, equal noise.",
    "alpha": "The level of tests, and one minus the coverage of intervals.",
    "seed": "The same seed gives the same result.",
    "threads": "By default all cores, up to 8. Results do not depend on it.",
    "progress": "Takes the fraction done, and returns True to cancel, which raises Canceled.",
    "learner": "Forests and boosting find curves and interactions. The linear learner is steadier in small windows. "
    "The blend of GWR, boosting and the nearest rows is for when only predictions matter.",
    "estimator": "Replaces learner: any scikit-learn estimator whose fit takes sample_weight.",
    "trees": "In each forest, or the stages of boosting.",
    "max_depth": "By default unlimited in a forest, and 3 in boosting.",
    "min_leaf": "The fewest rows in a leaf.",
    "max_features": "The share of columns tried at a split; by default all, or their square root in a binary forest.",
    "learning_rate": "How much each stage of boosting adds.",
    "penalty": "The linear learner's L2 penalty, on standardized columns.",
    "group_size": "Nearby rows that share a model which leaves them all out; by default a twelfth of a window.",
    "strategy": "At a new place, average the nearby models, or ask the nearest alone.",
    "global_weight": "Predictions are (local + weight × global) / (1 + weight).",
    "executor": "Fits the local models elsewhere, such as a Dask client's get_executor(pure=False).",
    "path": "A .gwr file, from a tool or from a fit's save.",
    "by": "Hold out spatial blocks, whole sites, single rows, or the latest of as many parts in time as folds.",
    "since": "The date or time at which the latest period starts, in place of a share of the rows.",
    "prediction_time": "One date, or numeric time, for all the places. It replaces times, or else "
    "the latest of the columns of dates.",
    "coarse": "A grid of means, with NaN where there is none.",
    "predictors": "A list or a dict of finer grids of one shape, which cover the same area as coarse.",
    "keep_positive": "Whether no value may be below zero if no coarse one is.",
    "required_terms": "Columns, by name or number, that stay in the model whatever the tests say.",
    "models": "Fits or the paths of saved models, as a list, or as a dict by the names that they are to have.",
    "place": "One point: its coordinates, a shapely geometry, or a GeoSeries of one.",
    "origins": "New places. The table is then from them to coords, for predict.",
    "directions": "For each line: 1 or yes if it goes only as drawn, -1 only against that, and 0 or no both ways.",
    "folds": "The model is fitted once for each.",
    "lines": "A GeoSeries of roads, paths or rivers. They meet where they share a vertex.",
    "speeds": "Each line's, in km/h. Distances are then minutes. Zero closes a line.",
    "crossings": "Whether lines also meet wherever they cross.",
    "tolerance": "Vertices or polygons this close meet: meters for lines, the CRS's unit for polygons.",
    "polygons": "A GeoSeries.",
    "contiguity": "Queen needs a shared point, and rook a shared edge.",
    "neighbors": "The nearest others to keep for each row, with any ties. If this and max_distance are None, 200.",
    "max_distance": "Keeps only the pairs within it.",
}


def documented(function: Function) -> Function:
    """Adds its arguments to its docstring."""
    lines = [inspect.cleandoc(function.__doc__ or ""), "", "Parameters", "----------"]
    for name in inspect.signature(function).parameters:
        lines += [name, textwrap.indent(textwrap.fill(MEANINGS[name], 92), "    ")]
    lines += ["", "Raises", "------", "GwrError, TypeError", "    For an argument that cannot be used, which it names."]
    function.__doc__ = "\n".join(lines)
    return function
