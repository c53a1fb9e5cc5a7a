"""Text for figures: fonts for any script, widths, wrapping, and numbers as people write them."""

import math
import unicodedata
from functools import lru_cache

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

FAMILY = "DejaVu Sans"  # Ships with matplotlib.
MAX_CHARACTERS = 400  # More than any line or two can show.


@lru_cache(maxsize=4096)
def _family(character: str) -> str:
    """An installed family that can draw the character."""
    if get_font(findfont(FontProperties(family=[FAMILY]))).get_char_index(ord(character)):
        return FAMILY
    regular = (font for font in fontManager.ttflist if font.weight == 400)
    for font in sorted(regular, key=lambda font: ("Sans" not in font.name, font.name)):
        if font.style == "normal" and not font.name.startswith("Last Resort"):
            try:
                if get_font(font.fname).get_char_index(ord(character)):
                    return font.name
            except (OSError, RuntimeError):  # Uninstalled since matplotlib listed it.
                continue
    return FAMILY


def families(text: str) -> list[str]:
    """The fonts to try, in order. The last is for whatever shows an SVG."""
    return [*dict.fromkeys([FAMILY, *map(_family, text)]), "sans-serif"]


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    font = get_font(findfont(FontProperties(family=[_family(character)])))
    if not font.get_char_index(ord(character)):
        return 1.2  # The box that stands for a missing letter.
    font.set_size(100, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100


@lru_cache(maxsize=1024)
def outline(character: str) -> Path:
    """The character's shape at size 1, with the origin at its left edge and half a digit up."""
    vertices, codes = text_to_path.get_text_path(
        FontProperties(family=families(character)), character
    )
    if not len(vertices):
        return Path(np.zeros((1, 2)))
    return Path(np.array(vertices) / text_to_path.FONT_SCALE - (0, 0.365), codes)


def width_of(text: str, size: float = 1.0) -> float:
    return size * sum(map(_advance, text))


def wrapped(text: str, size: float, width: float, lines: int = 1) -> list[str]:
    """A user's text in at most so many lines, cut short with an ellipsis if it must be."""
    kept = (" " if _is_unprintable(letter) else letter for letter in text[:MAX_CHARACTERS])
    rest = " ".join("".join(kept).split())
    done: list[str] = []
    while rest and len(done) < lines:
        reach = np.cumsum([_advance(letter) * size for letter in rest])
        if reach[-1] <= width:
            return [*done, rest]
        cut = max(1, int(np.searchsorted(reach, width - size)))
        if len(done) == lines - 1:
            return [*done, rest[:cut].rstrip() + "…"]
        if (space := rest.rfind(" ", 0, cut + 1)) > cut // 2:
            cut = space
        done.append(rest[:cut])
        rest = rest[cut:].lstrip()
    return done


def _is_unprintable(character: str) -> bool:
    """XML cannot hold these. Joiners stay, as some scripts need them."""
    return unicodedata.category(character) in ("Cc", "Cs", "Cn")


def number(value: float, digits: int = 3) -> str:
    """A short form with so many significant digits, or all of the whole ones below a million."""
    if not math.isfinite(value):
        return "?" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if 10 ** (digits - 1) <= abs(value) < max(1e6, 10**digits):
        text = f"{value:,.0f}"
    else:
        mantissa, _, exponent = f"{value + 0.0:,.{digits}g}".partition("e")
        text = f"{mantissa}e{int(exponent)}" if exponent else mantissa
    return text.replace("-", "−")


def signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)
