"""Numbers as text."""

import math
from collections.abc import Iterable

MOST_DECIMALS = 6


def number(value: float, digits: int = 4) -> str:
    """This many significant digits, but every whole one."""
    if not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def aligned(values: Iterable[float], digits: int = 3) -> list[str]:
    """In one format, which gives a typical one so many digits, and the smallest at least one if a few more will do."""
    values = list(values)
    sizes = sorted(math.floor(math.log10(abs(each))) for each in values if math.isfinite(each) and each) or [0]
    typical = sizes[len(sizes) // 2]
    decimals, power = max(digits - 1 - typical, min(-sizes[0], digits - typical), 0), 0
    if decimals > MOST_DECIMALS or typical > 11:
        decimals, power = digits - 1, typical
    texts = [
        f"{round(each / 10.0**power, decimals) + 0.0:,.{decimals}f}" if math.isfinite(each) else "" for each in values
    ]
    return [text + f"e{power}" * bool(power) if text else "–" for text in texts]


def p_value(p: float) -> str:
    return "–" if math.isnan(p) else "< 0.0001" if p < 1e-4 else f"{p:.4f}"


def percent(share: float) -> str:
    return "< 1%" if 0 < share < 0.01 else "> 99%" if 0.99 < share < 1 else f"{share:.0%}"
