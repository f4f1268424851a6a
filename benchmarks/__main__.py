"""Prints the tables of docs/performance.md."""

import argparse

from .accuracy import blend, valuation
from .against_peers import continuous, generalized, learning, multiscale, space_time
from .calibration import intervals, placebos, power, simulations
from .corners import growth, interpolation, options, reopening
from .exploring import correlations, selection, selection_time, statistics
from .kinds import kinds, outliers, special_placebos
from .scaling import prediction, sizes
from .tools import downscaling, every_tool, explaining, large_jobs

SUITES = {
    suite.__name__: suite
    for suite in (
        continuous,
        generalized,
        multiscale,
        space_time,
        learning,
        sizes,
        growth,
        options,
        reopening,
        interpolation,
        kinds,
        prediction,
        every_tool,
        large_jobs,
        downscaling,
        explaining,
        simulations,
        statistics,
    )
}
ON_REAL_DATA = {
    suite.__name__: suite
    for suite in (
        placebos,
        special_placebos,
        power,
        intervals,
        outliers,
        blend,
        valuation,
        correlations,
        selection,
        selection_time,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="suite", help=f"any of {', '.join(SUITES | ON_REAL_DATA)}; by default all"
    )
    parser.add_argument("--zillow", metavar="FOLDER", help="with FastGWR's zillow_1k.csv to zillow_10k.csv")
    parser.add_argument("--data", metavar="FOLDER", help=f"with the public data that {', '.join(ON_REAL_DATA)} need")
    arguments = parser.parse_args()
    if not arguments.data and ON_REAL_DATA.keys() & arguments.suites:
        parser.error("those suites need --data")
    for name in arguments.suites or [*SUITES, *(ON_REAL_DATA if arguments.data else ())]:
        print(f"\n## {name}")
        if name in ON_REAL_DATA:
            ON_REAL_DATA[name](arguments.data)
        else:
            SUITES[name](arguments.zillow)
