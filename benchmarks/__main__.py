"""Prints the tables of docs/performance.md."""

import argparse

from .against_peers import continuous, generalized, learning, multiscale
from .calibration import false_alarms
from .scaling import kernels, prediction, sizes
from .tools import every_tool, large_jobs

SUITES = {
    suite.__name__: suite
    for suite in (
        continuous,
        generalized,
        multiscale,
        learning,
        sizes,
        kernels,
        prediction,
        every_tool,
        large_jobs,
        false_alarms,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="suite", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument("--zillow", metavar="FOLDER", help="with FastGWR's zillow_1k.csv to zillow_10k.csv")
    arguments = parser.parse_args()
    for name in arguments.suites or SUITES:
        print(f"\n## {name}")
        SUITES[name](arguments.zillow)
