"""The Python and the libraries that the tools need, and how to get them.

This file, `text.py`, `about.py` and what they import must load on Python 3.9 and without NumPy.
"""

from __future__ import annotations

import importlib
import importlib.util
import re
import sys
from typing import NamedTuple

from .text import tr


class Need(NamedTuple):
    module: str
    package: str
    oldest: tuple[int, int]


OLDEST_PYTHON = (3, 10)
LOADING = (Need("numpy", "numpy", (1, 24)),)
RUNNING = (Need("scipy", "scipy", (1, 10)), Need("matplotlib", "matplotlib", (3, 6)))
LEARNING = (Need("sklearn", "scikit-learn", (1, 3)),)


def unmet_needs(needs: tuple[Need, ...], *, importing: bool = True) -> str:
    """What is missing or too old, with the cure; empty if nothing is. Only `importing` shows a version."""
    if sys.version_info[:2] < OLDEST_PYTHON:
        return tr(
            "GWR Toolbox needs Python {oldest} or later, and this QGIS has {found}. Install QGIS 3.44 or later from "
            "qgis.org, or QGIS from conda-forge."
        ).format(oldest=_dotted(OLDEST_PYTHON), found=_dotted(sys.version_info[:2]))
    problems = {need.package: problem for need in needs if (problem := _problem(need, importing))}
    if not problems:
        return ""
    cure = tr(
        "Install what is needed, then restart QGIS.\n"
        "Windows: open the OSGeo4W Shell from the Start menu and run: python -m pip install --upgrade {packages}\n"
        "macOS: install QGIS 3.44 or later, and in Terminal run: "
        "/Applications/QGIS.app/Contents/MacOS/python -m pip install --upgrade {packages}\n"
        "Linux: install {system}. If your distribution has only an older version, use QGIS from conda-forge.\n"
        "conda: conda install -c conda-forge {packages}"
    )
    system = [f"python3-{need.module}" for need in needs if need.package in problems]
    return "\n".join([*problems.values(), cure.format(packages=" ".join(problems), system=" ".join(system))])


def _problem(need: Need, importing: bool) -> str:
    values = {"package": need.package, "oldest": _dotted(need.oldest)}
    missing = tr("GWR Toolbox needs the Python package {package} {oldest} or later, which is not installed.")
    if importlib.util.find_spec(need.module) is None:
        return missing.format(**values)
    if not importing:
        return ""
    try:
        found = importlib.import_module(need.module).__version__
    except Exception as error:  # one that was built for another NumPy fails in many ways
        broken = tr("GWR Toolbox needs the Python package {package} {oldest} or later, which fails to load: {error}")
        return broken.format(**values, error=error)
    if tuple(map(int, re.findall(r"\d+", found)[:2])) < need.oldest:
        old = tr("GWR Toolbox needs the Python package {package} {oldest} or later, and this QGIS has {found}.")
        return old.format(**values, found=found)
    return ""


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
