"""A map that is drawn in lines of text, cut into a title and rows of cells."""

import csv
import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from rlcore.refusal import Refusal
from rlcore.worlds.maps.options import Format
from rlcore.worlds.maps.symbols import BLANK, Rows, Symbols, plain_number

DELIMITERS = ";\t,"  # Ties go to the first: a file with semicolons may have decimal commas.

_MOVING_AI = re.compile(
    r"\s*type +\w+\s+height +(\d{1,9})\s+width +(\d{1,9})\s+map\s", re.IGNORECASE
)
_ODD_SPACES = str.maketrans(dict.fromkeys("\xa0\u2007\u202f\u3000", BLANK))


class Drawing(NamedTuple):
    format: Format
    rows: Rows
    title: str | None = None
    remark: str | None = None  # what was left out, if the user might have meant it


def check_size(cells: int, max_cells: int) -> None:
    if cells > max_cells:
        detail = f"the map has {cells:,} cells, and the limit is {max_cells:,}; use a smaller one"
        raise Refusal("too_large", detail)


def read_drawing(text: str, format: Format | None, symbols: Symbols, max_cells: int) -> Drawing:
    """Read any format but JSON."""
    if format == "movingai" or (format is None and text.lstrip()[:11].lower() == "type octile"):
        return _moving_ai(text, max_cells)
    lines = text.translate(_ODD_SPACES).replace("\r\r\n", "\n").splitlines()
    delimiter = _delimiter(lines, symbols) if format in (None, "csv") else None
    rows: Rows = _fields(lines, delimiter) if delimiter else lines
    title, rows = _split_title(rows, symbols)
    if delimiter and all(_length(row) - _indent(row) <= 1 for row in rows):
        whole = ["".join(row[_indent(row) : _length(row)]) for row in rows]
        if any(len(line) > 1 and symbols.meaning(line) is None for line in whole):
            rows, delimiter = whole, None  # Rows of text, pasted into one column.
    format = format or ("csv" if delimiter else "pacman" if _is_pacman(rows, symbols) else "text")
    if delimiter:
        rows = _without_rulers([row for row in rows if row])
    rows, remark = _crop(rows)
    if not delimiter and format != "pacman":
        rows = _close_up(rows, symbols)
    return Drawing(format, _fill(rows, symbols, format, max_cells), title, remark)


def _moving_ai(text: str, max_cells: int) -> Drawing:
    if not (header := _MOVING_AI.match(text)):
        detail = "a Moving AI map opens with the lines `type octile`, `height H`, `width W`, `map`"
        raise Refusal("bad_map", detail)
    height, width = int(header[1]), int(header[2])
    check_size(height * width, max_cells)
    rows = text[header.end() :].split()
    if len(rows) != height or any(len(row) != width for row in rows):
        detail = (
            f"the header promises {height} rows of {width} cells, but {len(rows)} rows with "
            f"{sum(map(len, rows)):,} cells in all follow; is the file cut short?"
        )
        raise Refusal("bad_map", detail)
    return Drawing("movingai", rows)


def _delimiter(lines: list[str], symbols: Symbols) -> str | None:
    """The separator that most lines hold, if there is one outside the first, which may be prose."""
    filled = [line for line in lines if line.strip(BLANK)]
    body = filled[1:] or filled
    counts = {
        mark: sum(mark in line for line in body)
        for mark in DELIMITERS
        if symbols.meaning(mark) is None
    }
    best = max(counts, key=counts.__getitem__, default=None)
    if best and counts[best]:
        return best
    return "," if body and all(line.startswith('"') for line in body) else None


def _fields(lines: list[str], delimiter: str) -> Rows:
    """The cells of each line. An empty line has none, unlike a row of empty cells."""
    if lines[0].lower().startswith("sep="):  # Excel's own hint.
        lines = lines[1:]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=False)
    try:
        rows = [[cell.strip() or BLANK for cell in row] for row in reader]
    except csv.Error:
        detail = f"line {reader.line_num} has a cell that is far too long; is a quote left open?"
        raise Refusal("bad_map", detail) from None
    return [[] if row == [BLANK] else row for row in rows]


def _length(row: Sequence[str]) -> int:
    """How far the row reaches, without its trailing blanks."""
    return len(row) - _indent(row[::-1])


def _indent(row: Sequence[str]) -> int:
    return next((at for at, cell in enumerate(row) if not cell.isspace()), len(row))


def _split_title(rows: Rows, symbols: Symbols) -> tuple[str | None, Rows]:
    """Take off a first line that a blank one sets apart, unless it reads as a row of the map."""
    filled = [number for number, row in enumerate(rows) if _length(row)]
    if not filled:
        raise Refusal(
            "bad_map", "the file is blank; it needs a row of symbols for each row of cells"
        )
    if len(filled) == 1 or filled[1] == filled[0] + 1:
        return None, rows
    first, second = rows[filled[0]], rows[filled[1]]
    alike = not isinstance(first, str) or _length(first) == _length(second)
    cells = set(first)
    mappable = all(symbols.meaning(cell) or cell.isdigit() or cell == "%" for cell in cells)
    if mappable and (alike or symbols.marks_floor(cells) or BLANK * 2 in first):
        return None, rows
    words = first if isinstance(first, str) else " ".join(first)
    return " ".join(words.split()), rows[filled[1] :]


def _is_pacman(rows: Rows, symbols: Symbols) -> bool:
    top = next(row for row in rows if _length(row))
    walled = set(top) - {BLANK} == {"%"} and symbols.meaning("%") is None
    return walled and any("P" in row or "p" in row for row in rows)


def _without_rulers(rows: Rows) -> Rows:
    """Take off the numbers that pandas writes above and beside a table."""

    def counts_up(cells: Sequence[str]) -> bool:
        return len(cells) > 1 and all(cell == str(at) for at, cell in enumerate(cells))

    top, side = rows[0], [row[0] for row in rows]
    if top[0] == BLANK and counts_up(top[1:]) and counts_up(side[1:]):
        inner = [row[1:] for row in rows[1:]]
        return inner if any(map(_length, inner)) else rows
    return rows


def _crop(rows: Rows) -> tuple[Rows, str | None]:
    """Leave out the blank rows and columns around the map, and the gaps of double spacing."""
    filled = [number for number, row in enumerate(rows) if _length(row)]
    left = min(_indent(rows[number]) for number in filled)
    right = max(_length(rows[number]) for number in filled)
    kept = rows[filled[0] : filled[-1] + 1]
    if len(filled) > 2 and not any(kept[1::2]):
        kept = kept[::2]
    cropped = [row[left:right] for row in kept]
    cells_lost = sum(map(len, rows)) > sum(map(len, cropped))
    if cells_lost and not isinstance(kept[0], str):
        return cropped, "Empty rows or columns around the map were left out; `.` keeps a cell."
    return cropped, None


def _close_up(rows: Rows, symbols: Symbols) -> Rows:
    """Take out spaces that stand between cells, as opposed to those that stand for floor."""
    lines = ["".join(row) for row in rows]
    width = max(map(len, lines))
    if not any(line[1::2].strip() for line in lines):
        cells = [line[::2] for line in lines]
        if any(len(row) > width / 2 and BLANK not in row for row in cells):
            return cells
    words = [[plain_number(word) for word in line.split()] for line in lines]
    distinct = set(chain.from_iterable(words))
    if max(map(len, words)) > 1 and all(len(w) == 1 or w in symbols.legend for w in distinct):
        numbers = all(word.lstrip("-").isdigit() for word in distinct)
        if numbers or symbols.marks_floor(distinct):
            return words
    return lines


def _fill(rows: Rows, symbols: Symbols, format: Format, max_cells: int) -> Rows:
    """Where blanks alone stand for floor, give back the ones that an editor cut off."""
    check_size(len(rows) * max(map(len, rows)), max_cells)
    cells = set(chain.from_iterable(rows))
    blanks_are_floor = BLANK in cells and not symbols.marks_floor(cells, format)
    if format != "csv" and (gaps := [at for at, row in enumerate(rows) if not _length(row)]):
        # An empty line could be a row of floor, but not where it would cut through an outer wall.
        left = {symbols.meaning(cell, format) for cell in {row[0] for row in rows if _length(row)}}
        if not blanks_are_floor or left == {symbols.of_kind("wall")}:
            detail = (
                f"a blank line splits the map at row {gaps[0]} (counting from 0); remove it, "
                "and any text but the map and a title of one line"
            )
            raise Refusal("bad_map", detail)
    if blanks_are_floor:
        width = max(map(len, rows))
        return [[*row, *BLANK * (width - len(row))] for row in rows]
    return rows
