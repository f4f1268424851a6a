"""Clocks, memory, and tables in Markdown."""

import multiprocessing
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def median_time(work, *arguments, **options):
    """Of three runs, after one that loads the libraries."""
    runs = [timed(work, *arguments, **options) for _ in range(4)]
    return statistics.median(seconds for seconds, _ in runs[1:]), runs[-1][1]


def alone(work, *arguments, **options):
    """The result of `work` in a new process, and that process's peak memory in GB (on Linux)."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_peak, work, arguments, options).result()


def _with_peak(work, arguments, options):
    result = work(*arguments, **options)
    return result, int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 2**20


def table(*header):
    print()
    row(*header)
    row(*["---"] * len(header))


def row(*cells):
    def shown(cell):
        if isinstance(cell, float):
            return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell)

    print("| " + " | ".join(map(shown, cells)) + " |", flush=True)


def times(ratio):
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.1f}×"
