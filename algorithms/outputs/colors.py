"""Color scales that maps, rasters and charts share. The palettes are ColorBrewer's, safe for color blindness."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core.support.arrays import Floats
from ...core.workflows.columns import MAX_LOG_RATIO

COLD_TO_HOT = ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b")
NEGATIVE = ("#053061", "#2166ac", "#4393c3", "#92c5de", "#d1e5f0")
POSITIVE = ("#fddbc7", "#f4a582", "#d6604d", "#b2182b", "#67001f")
AMOUNT = ("#ffffcc", "#a1dab4", "#41b6c4", "#2c7fb8", "#253494")
CLASSES = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733", "#332288", "#999933", "#882255")
"""Paul Tol's."""
GRAY, MISSING = "#c4c4c4", "#252525"


@dataclass(frozen=True)
class Scale:
    """Classes of values: one color more than there are breaks."""

    breaks: tuple[float, ...]
    colors: tuple[str, ...]
    names: tuple[str, ...] = ()
    """If they are classes of a category."""
    label: str = ""
    """If there is only one color."""
    keys: tuple[str, ...] = ()
    """The values that `names` stand for, if they are not those themselves."""

    @classmethod
    def flat(cls, value: float, label: str, *, is_marked: bool) -> "Scale":
        return cls((), ((COLD_TO_HOT[-2] if value > 0 else COLD_TO_HOT[1]) if is_marked else GRAY,), label=label)

    @classmethod
    def classes(cls, names: tuple[str, ...]) -> "Scale":
        """As text, or in a raster by their codes."""
        order, codes = np.argsort(class_codes(names)), np.sort(class_codes(names))
        colors = tuple(CLASSES[index % len(CLASSES)] for index in order)
        return cls(tuple((codes[:-1] + 0.5).tolist()), colors, tuple(names[index] for index in order))

    @classmethod
    def signed(cls, values: Floats) -> "Scale":
        """Blue below zero and red above, diverging around zero only where the sign changes."""
        low, high = _range(values)
        known = values[np.isfinite(values)]
        if low <= 0 <= high and low < high:
            step = _rounded(max(-low, high) / 3, max(-low, high))
            colors = tuple(color for color in COLD_TO_HOT if color != COLD_TO_HOT[3])
            return cls(tuple(step * i for i in range(-2, 3)), colors)
        scale = cls._even(low, high, POSITIVE if high > 0 else NEGATIVE)
        # A few values of the other sign get one class, so that the rest keep their detail.
        if high > 0 > known.min(initial=0):
            return cls((0.0, *scale.breaks), (COLD_TO_HOT[1], *scale.colors))
        if low < 0 < known.max(initial=0):
            return cls((*scale.breaks, 0.0), (*scale.colors, COLD_TO_HOT[-2]))
        return scale

    @classmethod
    def ratio(cls, logs: Floats) -> "Scale":
        """For the exponentials of these: blue below one and red above."""
        scale = cls.signed(logs.clip(-MAX_LOG_RATIO, MAX_LOG_RATIO))
        digits = 1 + max(-int(np.floor(np.log10(np.diff(scale.breaks).min(initial=1.0) / 2))), 1)
        return cls(tuple(float(f"{np.exp(each):.{digits}g}") for each in scale.breaks), scale.colors)

    @classmethod
    def amount(cls, values: Floats) -> "Scale":
        return cls._even(*_range(values), AMOUNT)

    @classmethod
    def _even(cls, low: float, high: float, colors: tuple[str, ...]) -> "Scale":
        if high - low <= 1e-9 * abs(high):
            return cls((), colors[2:3])
        return cls(tuple(_rounded(x, high - low) for x in np.linspace(low, high, len(colors) + 1)[1:-1]), colors)

    def labels(self) -> list[str]:
        if self.names:
            return list(self.names)
        texts = [f"{value:.10g}" for value in self.breaks]
        if not texts:
            return [self.label]
        return [f"< {texts[0]}", *(f"{a} … {b}" for a, b in pairwise(texts)), f"≥ {texts[-1]}"]


RESIDUALS = Scale((-2.5, -1.5, -0.5, 0.5, 1.5, 2.5), COLD_TO_HOT)
RESISTANCE = Scale((0.01, 0.25, 0.5, 0.75), (*POSITIVE[:0:-1], COLD_TO_HOT[3]))
RATIOS = Scale((0.7, 0.8, 0.9, 1.1, 1.2, 1.3), COLD_TO_HOT)
CORRELATIONS = Scale((-0.6, -0.3, 0.0, 0.3, 0.6), (*COLD_TO_HOT[:3], *COLD_TO_HOT[4:]))
CHANCES = Scale((0.2, 0.4, 0.6, 0.8), AMOUNT)
WEIGHTS = Scale((0.2, 0.4, 0.6, 0.8), AMOUNT)
INFLATION = Scale((2, 5, 10, 30), POSITIVE)
CLUSTERS = (COLD_TO_HOT[-1], COLD_TO_HOT[0], COLD_TO_HOT[-3], COLD_TO_HOT[2], GRAY)
CONDITION = Scale((10, 20, 30, 100), POSITIVE)


def class_codes(names: tuple[str, ...]) -> Floats:
    """What stands for each in a raster: its own number if all are small whole ones, or else its place, from 1."""
    is_coded = all(name.isdecimal() and len(name) < 7 and name == str(int(name)) for name in names)
    return np.array(names, float) if is_coded else np.arange(1.0, len(names) + 1)


def _range(values: Floats) -> tuple[float, float]:
    """Without the outer 2%, which would wash out the rest."""
    known = values[np.isfinite(values)]
    low, high = np.percentile(known, [2, 98]).tolist() if len(known) else (0.0, 0.0)
    return (low, high) if low < high or not len(known) else (float(known.min()), float(known.max()))


def _rounded(value: float, span: float) -> float:
    return round(float(value), 1 - int(np.floor(np.log10(span / 2))))
