"""Figures with one look, and their pictures. pyplot is never used: it is not safe in a thread."""

import io
import math
from dataclasses import dataclass
from functools import cache

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ....core.support.numerals import number

WIDTH, DPI = 8.0, 140
BLUE, RED, INK = "#2166ac", "#b2182b", "#333333"
# matplotlib's own font has no East Asian or Indic letters; these come with Windows, macOS and Linux.
FALLBACK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Arial Unicode MS")


@dataclass(frozen=True)
class Picture:
    title: str
    png: bytes
    aspect: float
    """Height over width."""
    svg: bytes = b""
    is_maps: bool = False


def panels(count: int = 1, columns: int = 1, height: float = 3.2) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((WIDTH, rows * height + 0.3), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=8, color="#999999")
    return figure, axes


def logarithmic(axes: Axes, *, crowded: bool = False) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    span = (high / low) ** (3 if crowded else 1)
    steps = (1,) if span > 1000 else (1, 3) if span > 60 else (1, 2, 5) if span > 4 else range(1, 10)
    axes.xaxis.set_major_locator(LogLocator(subs=tuple(steps)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axes.xaxis.set_minor_formatter(NullFormatter())


def shorten(name: str, length: int = 22) -> str:
    return _drawable(name if len(name) <= length else f"{name[: length - 7]}…{name[-6:]}")


def picture(title: str, figure: Figure, *, vector: bool = False, is_maps: bool = False) -> Picture:
    width, height = figure.get_size_inches()
    place = {} if figure.get_layout_engine() else {"y": 1 - 0.04 / height}
    figure.suptitle(title, x=0.01, ha="left", fontsize=11, fontweight="bold", color=INK, **place)
    png = rendered(figure, "png", DPI)
    figure.set_layout_engine("none")  # it is laid out by now
    return Picture(title, png, height / width, rendered(figure, "svg", 2 * DPI) if vector else b"", is_maps)


def rendered(figure: Figure, kind: str, dpi: float) -> bytes:
    """As a png, svg or pdf. The same figure gives the same bytes."""
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # a $ in a field's name is just a $
        if not text.get_text().isascii():
            text.set_text(_drawable(text.get_text()))
            text.set_fontfamily(_fonts())
    buffer = io.BytesIO()
    if kind == "png":
        figure.savefig(buffer, format=kind, dpi=dpi, pil_kwargs={"compress_level": 3})
    else:
        # Journals refuse the Type 3 fonts that are the default, and no argument sets these two.
        with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "gwr"}):
            figure.savefig(buffer, format=kind, dpi=dpi, metadata={"CreationDate" if kind == "pdf" else "Date": None})
    return buffer.getvalue()


def _drawable(text: str) -> str:
    """With a box for each letter that no font has. matplotlib would warn, and only a process-wide filter stops that."""
    return "".join(letter if letter.isascii() or ord(letter) in _letters() else "□" for letter in text)


@cache
def _letters() -> set[int]:
    return {code for name in _fonts() for code in font_manager.get_font(font_manager.findfont(name)).get_charmap()}


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]
