"""How time and memory in `core` grow with the job."""

from gwr_toolbox.core import fit_gwr, fit_mgwr, predict
from gwr_toolbox.core.results.diagnostics import describe_windows
from gwr_toolbox.core.support.task import Task

from .data import generated
from .measure import alone, median_time, row, table, timed


def fitted(model, n, data, options):
    seconds, fit = timed(model, *generated(n, **data), **options)
    return seconds, round(fit.bandwidth)


def sizes(_):
    table("Work", "Rows", "Bandwidth", "Seconds", "Peak GB")
    cases = [
        *(("continuous", fit_gwr, n, {}, {}) for n in (200, 10_000, 100_000, 1_000_000)),
        ("continuous, clustered", fit_gwr, 100_000, {"clustered": True}, {}),
        ("continuous, 20 fields", fit_gwr, 100_000, {"fields": 20, "waves": 3}, {}),
        ("binary", fit_gwr, 100_000, {"family": "binomial", "waves": 3}, {"family": "binomial"}),
        (
            "binary, faint variation",
            fit_gwr,
            1_000_000,
            {"family": "binomial", "strength": 0.01},
            {"family": "binomial"},
        ),
        ("overdispersed counts", fit_gwr, 100_000, {"family": "overdispersed", "waves": 3}, {"family": "poisson"}),
        ("multiscale", fit_mgwr, 50_000, {"waves": 3}, {}),
    ]
    for name, model, n, data, options in cases:
        (seconds, bandwidth), peak = alone(fitted, model, n, data, options)
        row(name, n, bandwidth, seconds, peak)


def prediction(_):
    """50,000 rows and places, 200 neighbors. A prediction includes its flags."""
    table("Model", "Fitted row (µs)", "Fitted row with its window's fields (µs)", "Predicted place (µs)")
    for family in ("gaussian", "binomial", "poisson"):
        rows, (places, X, _) = generated(50_000, family=family), generated(50_000, seed=1)
        fitting, fit = median_time(fit_gwr, *rows, errors="classic", family=family, bandwidth=200)
        described = fitting + median_time(describe_windows, fit.core, Task())[0]
        row(family, fitting * 20, described * 20, median_time(predict, fit, places, X)[0] * 20)
