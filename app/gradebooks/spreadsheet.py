"""A CSV file in which some cells can be replaced, while every other byte stays as it is.

The `csv` module cannot do this, because it forgets how each cell was quoted.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from bs4 import UnicodeDammit

from rlcore.refusal import Refusal

_DELIMITERS = ":,;\t"  # Moodle offers all four. On a tie, the later one is chosen.
_MOST_CELLS = 1_000_000


class Cell(NamedTuple):
    text: str  # Without its quotes, and without spaces around it.
    start: int  # Where it lies in the file's text.
    stop: int


def bad_gradebook(detail: str, field: str | None = None) -> Refusal:
    return Refusal("bad_gradebook", detail, field)


@dataclass(frozen=True)
class Spreadsheet:
    text: str
    encoding: str
    byte_order_mark: bytes
    delimiter: str
    rows: list[list[Cell]]

    def with_cells(self, changes: list[tuple[list[Cell], int, str]]) -> bytes:
        """The file with new text at some rows and columns. The rows must be in the file's order."""
        pieces, done = [], 0
        for row, column, text in changes:
            if column < len(row):
                _, start, stop = row[column]
                padding = ""
            else:  # Some programs leave out the empty cells at the end of a row.
                start = stop = row[-1].stop
                padding = self.delimiter * (column + 1 - len(row))
            needs_quotes = self.delimiter in text or self.text.startswith('"', start, stop)
            pieces += [self.text[done:start], padding, f'"{text}"' if needs_quotes else text]
            done = stop
        return self.byte_order_mark + "".join([*pieces, self.text[done:]]).encode(self.encoding)


def read_spreadsheet(data: bytes) -> Spreadsheet:
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    encoded = text.encode(encoding, "replace")
    if "\0" in text or not data.endswith(encoded):
        raise bad_gradebook("the gradebook is not a CSV file; export or save it as CSV")
    if max(sum(map(text.count, _DELIMITERS + "\r\n")), text.count('"') // 2) > _MOST_CELLS:
        raise Refusal("too_large", f"the gradebook has more than {_MOST_CELLS:,} cells")
    unquoted = re.sub(r'"[^"]*"', "", text)
    # A decimal comma, or the comma in "Surname, Name", is no sign of the delimiter.
    lines = [line for line in re.split("[\r\n]", unquoted) if line.strip()]
    delimiter = max(_DELIMITERS[::-1], key=lambda each: _support(each, lines))
    mark = data[: len(data) - len(encoded)]
    return Spreadsheet(text, encoding, mark, delimiter, _rows(text, delimiter))


def _support(delimiter: str, lines: list[str]) -> tuple[int, int]:
    """The delimiter is the one that occurs on the most lines, and then the most often."""
    counts = [line.count(delimiter) for line in lines]
    return sum(map(bool, counts)), sum(counts)


def _rows(text: str, delimiter: str) -> list[list[Cell]]:
    cell = re.compile(
        rf'(?P<cell>(?: *"(?P<quoted>(?:[^"]++|"")*+)")?(?P<plain>[^{delimiter}\r\n]*+))'
        rf"(?P<end>{delimiter}|\r*\n|\r|\Z)"
    )
    rows: list[list[Cell]] = [[]]
    for found in cell.finditer(text):
        if found["plain"].lstrip().startswith('"'):
            raise bad_gradebook(f"row {len(rows)} has a quote that is never closed")
        content = (found["quoted"] or "").replace('""', '"') + found["plain"]
        rows[-1].append(Cell(content.strip(), *found.span("cell")))
        if not found["end"]:
            break
        if found["end"] != delimiter:
            rows.append([])
    return rows
