"""The types of keywords, checked before anything is done with them."""

from collections.abc import Callable
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from ..support.messages import GwrError, out_of_range
from ..support.task import Task

Record = TypeVar("Record")
KINDS: dict[type, tuple[Any, ...]] = {bool: (bool, np.bool_), int: (Integral,), float: (Real,), str: (str,)}
TYPES: dict[type, str] = {
    bool: "adaptive standardize test_variation lonlat local_categories crossings log_y resist_outliers keep_positive",
    int: "neighbor_limit seed threads trees max_depth min_leaf group_size folds neighbors",
    float: "bandwidth min_bandwidth max_bandwidth step time_scale alpha max_features learning_rate penalty "
    "global_weight max_distance tolerance",
    str: "family dispersion kernel search criterion shrinkage errors significance learner strategy by contiguity",
}
LEAST = {"seed": 0, "threads": 1, "folds": 2, "neighbors": 1, "max_distance": 0, "tolerance": 0}


def checked(given: dict[str, Any]) -> dict[str, Any]:
    """With NumPy's scalars as Python's, which JSON needs. Values are checked by the records that take them."""
    plain = dict(given)
    for kind, names in TYPES.items():
        for name in names.split():
            if given.get(name) is not None:
                plain[name] = of_type(name, given[name], kind)
    for name, least in LEAST.items():
        if plain.get(name) is not None and not plain[name] >= least:
            raise GwrError(out_of_range(name, plain[name], least, np.inf))
    if given.get("progress") is not None and not callable(given["progress"]):
        raise TypeError(f"progress must be a function, not {given['progress']!r}")
    return plain


def of_type(name: str, value: Any, kind: type) -> Any:
    if not isinstance(value, KINDS[kind]) or (kind is not bool and isinstance(value, KINDS[bool])):
        raise TypeError(f"{name} must be of type {kind.__name__}, not {value!r}")
    return kind(value)


def record_of(kind: Callable[..., Record], given: dict[str, Any]) -> Record:
    """A dataclass from the keywords that are its fields. None leaves a field at its default."""
    names = [each.name for each in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: given[name] for name in names if given.get(name) is not None})


def task_of(given: dict[str, Any]) -> Task:
    return Task(given.get("progress"), threads=given.get("threads"), executor=given.get("executor"))
