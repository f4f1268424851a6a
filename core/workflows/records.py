"""A fit's results as plain arrays and JSON, so that a saved model opens without being fitted again."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..bandwidth.ranges import Range
from ..bandwidth.trials import Trial
from ..data.checks import MAX_TERMS
from ..data.frame import Frame
from ..data.layout import View
from ..data.sample import Sample
from ..data.settings import Settings
from ..families import Family
from ..models.constant import Constant
from ..models.gwr_surfaces import GwrSurfaces
from ..models.learning.committee import Committee
from ..models.learning.learned import HeldOutTrial
from ..models.learning.learners import Learning
from ..models.learning.local import LocalLearner
from ..models.multiscale.inference import Responses
from ..models.multiscale.smoothers import Additive
from ..models.multiscale.surfaces import MultiscaleSurfaces
from ..results.errors import Errors
from ..results.fit import Fit
from ..results.fitted import Fitted
from ..results.linearized import Linearized, Moments, Residuals
from ..results.panel_fit import PanelFit
from ..results.sandwich import Sandwich
from ..solvers.baseline import Baseline
from ..solvers.global_terms import Dependence, Shared
from ..solvers.local import Problem
from ..solvers.penalty import Penalty
from ..solvers.summary import Summary
from ..support.messages import GwrError, Message

LAYOUT = 1
"""Raise it when a field of the records below changes its meaning. Files of another layout are fitted again."""
RECORDS = (
    *(Fit, PanelFit, Settings, Range, Trial, Summary, Residuals, Errors, Sandwich, Linearized, Moments),
    *(Constant, Baseline, GwrSurfaces, Shared, Problem, Dependence, Penalty, MultiscaleSurfaces, Additive, Responses),
    *(LocalLearner, Committee, Learning, HeldOutTrial),
)
"""With the families, the only classes that a file can name. Their fields that start with _ are not kept."""
MOST_BYTES, MOST_BYTES_PER_ROW = 128_000_000, 1000


@dataclass(frozen=True)
class Records:
    tree: dict[str, Any]
    """JSON, in which an array is its position in the list."""
    arrays: list[np.ndarray]

    @classmethod
    def of(cls, fit: Fitted) -> "Records | None":
        """None for a blend, whose boosters are scikit-learn's objects, and for results that are too large."""
        if not isinstance(fit, RECORDS):
            return None
        packer, frame = _Packer(_parts(fit.frame)), fit.frame
        tree = {"layout": LAYOUT, "fit": packer.pack(fit), "order": packer.pack(frame.order)}
        tree["resistance"] = packer.pack(frame.response.resistance)
        fits = sum(each.nbytes for each in packer.arrays) <= MOST_BYTES + MOST_BYTES_PER_ROW * len(frame)
        return cls(tree, packer.arrays) if fits else None

    def restore(self, sample: Sample, settled: Settings) -> Fitted | None:
        """None if this version, or this SciPy, would lay the results out differently."""
        if self.tree.get("layout") != LAYOUT:
            return None
        frame, plain = Frame.of(sample, settled, MAX_TERMS, linear=False), _Unpacker(self.arrays, {})
        try:
            _check(frame.order, plain.unpack(self.tree["order"]))
            if (resistance := plain.unpack(self.tree["resistance"])) is not None:
                frame = frame.resisting(resistance)
            return _Unpacker(self.arrays, _parts(frame)).unpack(self.tree["fit"])
        except _Reordered:
            return None
        except (LookupError, TypeError, AttributeError):
            raise GwrError(
                Message("The results in this model file are damaged. Fit the model again and save it.")
            ) from None


class _Reordered(Exception):
    """The rows do not come in the order that the results have."""


def _check(order: np.ndarray, stored: np.ndarray) -> None:
    if not np.array_equal(order, stored):
        raise _Reordered


def _parts(frame: Frame) -> dict[str, Any]:
    """What follows from the rows, and so is only referred to."""
    return {"frame": frame, "windows": frame.windows, "response": frame.response, "design": frame.design}


def _with_subclasses(kind: type) -> Iterator[type]:
    yield kind
    for each in kind.__subclasses__():
        yield from _with_subclasses(each)


@dataclass
class _Packer:
    parts: dict[str, Any]
    arrays: list[np.ndarray] = field(default_factory=list)
    _positions: dict[int, int] = field(default_factory=dict)

    def pack(self, value: Any) -> Any:
        """A number, a text or None; otherwise a list of its kind and its contents."""
        if value is None or isinstance(value, str | int | float | np.generic):
            return value.item() if isinstance(value, np.generic) else value
        if name := next((name for name, part in self.parts.items() if part is value), None):
            return ["part", name]
        if isinstance(value, np.ndarray):
            if self._positions.setdefault(id(value), len(self.arrays)) == len(self.arrays):
                self.arrays.append(value)
            return ["array", self._positions[id(value)]]
        if isinstance(value, tuple | list | dict):
            return [type(value).__name__, [self.pack(each) for each in _items(value)]]
        if isinstance(value, View):
            return ["view", [value.stretch, self.pack(value.layout.order)]]
        if isinstance(value, Message):
            return ["message", [value.template, self.pack(value.values)]]
        if not isinstance(value, (*RECORDS, Family)):
            raise TypeError(f"{type(value).__name__} cannot be stored")
        kept = [each.name for each in fields(value) if not each.name.startswith("_")]
        return [type(value).__name__, {name: self.pack(getattr(value, name)) for name in kept}]


def _items(values: tuple | list | dict) -> Any:
    return values.items() if isinstance(values, dict) else values


@dataclass
class _Unpacker:
    arrays: list[np.ndarray]
    parts: dict[str, Any]
    _views: dict[float, View] = field(default_factory=dict)
    _classes: dict[str, type] = field(
        default_factory=lambda: {kind.__name__: kind for kind in (*RECORDS, *_with_subclasses(Family))}
    )

    def unpack(self, packed: Any) -> Any:
        match packed:
            case ["part", name]:
                return self.parts[name]
            case ["array", position]:
                return self.arrays[position]
            case ["tuple" | "list" | "dict" as kind, items]:
                return {"tuple": tuple, "list": list, "dict": dict}[kind](map(self.unpack, items))
            case ["view", [stretch, order]]:
                if stretch not in self._views:
                    self._views[stretch] = View.of(self.parts["frame"], stretch)
                _check(self._views[stretch].layout.order, self.unpack(order))
                return self._views[stretch]
            case ["message", [template, values]]:
                return Message.of(template, self.unpack(values))
            case [kind, values]:
                return self._classes[kind](**{name: self.unpack(each) for name, each in values.items()})
        return packed
