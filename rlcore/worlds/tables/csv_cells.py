"""Turning the text of a CSV file's columns into arrays, many cells at a time."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.refusal import quoted
from rlcore.worlds.tables.transitions import Place, bad_table

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", ""), 0.0),
}
# A comma in such a number cannot be a separator of thousands.
_DECIMAL_COMMA = re.compile(r"\W?(?:0,\d+|\d+,\d\d?|\d+,\d{4,})(?:[eE][-+]?\d+)?\s*%?")
_NUMBER = re.compile(r"[-+]?[0-9]{1,15}(?:\.[0-9]{0,20}|,00?)?(?:[eE][-+]?[0-9]{1,2})?")


class Labels:
    """Gives a code to each different text in a column of states or actions, in order."""

    def __init__(self) -> None:
        self.codes = defaultdict[str, int](count().__next__)

    def encode(self, cells: Sequence[str]) -> Ints:
        return np.fromiter(map(self.codes.__getitem__, cells), np.int32, len(cells))

    def names(self) -> list[str]:
        """The text of each code. Two codes may have the same text, such as `1` for `1.0`."""
        return [plain_label(cell) for cell in self.codes]


def plain_label(cell: str) -> str:
    """A state's or action's name without extra spaces, or its number in the simplest form."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    if _NUMBER.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return text


def has_decimal_commas(cells: Sequence[str]) -> bool:
    return "," in "".join(cells) and any(_DECIMAL_COMMA.fullmatch(cell.strip()) for cell in cells)


def read_numbers(cells: Sequence[str], name: str, decimal_comma: bool, place: Place) -> Floats:
    """Read decimal numbers, fractions such as `1/3`, and percentages."""
    if not decimal_comma:
        with suppress(ValueError):
            return np.fromiter(map(float, cells), np.float64, len(cells))
    mark, other_mark = (",", ".") if decimal_comma else (".", ",")

    def read(cell: str) -> float:
        if other_mark in cell:
            raise ValueError(cell)
        text = cell.replace(mark, ".").replace("−", "-")
        if text.endswith("%"):
            return float(text[:-1]) / 100
        numerator, is_fraction, denominator = text.partition("/")
        return float(numerator) / float(denominator) if is_fraction else float(text)

    expected = f"a number such as 0{mark}25, 1/4 or 1000, with no separator of thousands"
    return _read_each(cells, read, name, expected, place)


def read_flags(cells: Sequence[str], name: str, place: Place) -> Floats:
    return _read_each(cells, lambda cell: _FLAGS[cell.lower()], name, "true or false", place)


def _read_each(
    cells: Sequence[str], read: Callable[[str], float], name: str, expected: str, place: Place
) -> Floats:
    values = dict.fromkeys(cells, 0.0)
    for cell in values:
        try:
            values[cell] = read(cell.strip())
        except (ValueError, KeyError, ZeroDivisionError):
            found = quoted(cell) if cell.strip() else "empty"
            detail = f"{place(cells.index(cell))}: `{name}` is {found}; it must be {expected}"
            raise bad_table(detail, None) from None
    return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))
