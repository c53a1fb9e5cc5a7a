"""What all figures share: their style, legend and fonts, and saving them as PNG or SVG."""

import io
import textwrap
import threading
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

Format = Literal["png", "svg"]
Legend = list[tuple[Artist, str]]  # Each entry is a sample and its label.

INK, FAINT, RULE = "#1b1f24", "#57606a", "#d0d5db"
FONT = "DejaVu Sans"  # It comes with matplotlib.
MOST_SHAPES = 2000  # More than this become one image, which keeps an SVG small.
_CHARACTER_WIDTH = 4.6  # In points, on average, in a legend or a note.

_SETTINGS = {
    "text.parse_math": False,  # A user's text is never read as mathtext.
    "svg.fonttype": "none",  # An SVG keeps its text as text.
    "svg.hashsalt": "gridlab",  # The same figure always gives the same bytes.
    "savefig.dpi": 144,
    "savefig.bbox": "tight",
    "font.size": 9.5,
    "axes.titlelocation": "left",
    "axes.titlepad": 9,
    "axes.edgecolor": FAINT,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1.2,
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 8.5),
    **dict.fromkeys(["xtick.color", "ytick.color"], FAINT),
}
_STYLE: Any = ["default", _SETTINGS]  # The user's own matplotlibrc changes nothing.
_DRAWING = threading.Lock()  # All threads share matplotlib's settings and fonts.


@contextmanager
def drawing() -> Iterator[None]:
    """Apply the style while one figure is made."""
    with _DRAWING, matplotlib.style.context(_STYLE), warnings.catch_warnings():
        # A letter that no installed font has is drawn as a box, which needs no warning.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(width: float, height: float, title: str) -> Axes:
    """Axes of exactly this size, in points. The saved file grows to hold what is around them."""
    axes = Figure(figsize=(width / 72, height / 72)).add_axes((0, 0, 1, 1))
    axes.set_title(shortened(title, int(max(width, 320) / 6.5), lines=2), color=INK)
    return axes


def save(
    axes: Axes, format: Format, legend: Legend, notes: Sequence[str] = (), gap: float = 8
) -> bytes:
    """Put the legend and the notes `gap` points below the axes, and return the file."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    width, height = axes.get_position().size * figure.get_size_inches() * 72
    room = max(width, 360)
    labels = [shortened(label, 80) for _, label in legend]
    box = axes.legend(
        [sample for sample, _ in legend],
        labels,
        loc="upper left",
        bbox_to_anchor=(0, -gap / height),
        ncols=_legend_columns(labels, room),
    )
    note = shortened(" ".join(notes), int(room / _CHARACTER_WIDTH), lines=4)
    axes.annotate(note, (0, 0), xycoords=box, va="top", size=8.5, color=FAINT)
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(font_families(text.get_text()))
    file = io.BytesIO()
    if format == "svg":
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    else:
        figure.savefig(file, format="png", pil_kwargs={"compress_level": 3})
    return file.getvalue()


def _legend_columns(labels: list[str], room: float) -> int:
    """The most columns that fit in so many points."""
    widths = [32 + _CHARACTER_WIDTH * len(label) for label in labels]
    for count in range(min(len(labels), 8), 1, -1):
        if sum(column.max() for column in np.array_split(widths, count)) <= room:
            return count
    return 1


def shortened(text: str, width: int, lines: int = 1) -> str:
    """A user's text in lines of `width` characters, without those that an SVG cannot hold."""
    kept = "".join(
        " " if unicodedata.category(letter) in ("Cc", "Cs", "Cn") else letter
        for letter in text[: 2 * width * lines]
    )
    wrapped = textwrap.wrap(" ".join(kept.split()), width)
    return "\n".join(wrapped[:lines]) + ("…" if len(wrapped) > lines else "")


def font_families(text: str) -> list[str]:
    """The fonts that together have the text's letters. The last is for an SVG's viewer."""
    return [*dict.fromkeys([FONT, *map(_font_with, text.replace("\n", ""))]), "sans-serif"]


@lru_cache(maxsize=4096)
def _font_with(letter: str) -> str:
    regular = [
        font
        for font in fontManager.ttflist
        if (font.weight, font.style) == (400, "normal") and not font.name.startswith("Last Resort")
    ]
    for font in sorted(regular, key=lambda f: (f.name != FONT, "Sans" not in f.name, f.name)):
        with suppress(OSError, RuntimeError):  # The font was removed after matplotlib listed it.
            if get_font(font.fname).get_char_index(ord(letter)):
                return font.name
    return FONT
