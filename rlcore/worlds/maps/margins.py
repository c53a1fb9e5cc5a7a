"""The blank rows and columns around a map, and the spaces between its cells.

A space may be floor, indentation or a gap between cells. Wherever the choice could change the
map, the layout's description says how the spaces were read.
"""

import re
from collections.abc import Sequence
from itertools import chain

from rlcore.worlds.maps.options import Format
from rlcore.worlds.maps.symbols import BLANK, Rows, Symbols, plain_number

LEFT_OUT = "Empty rows or columns around the map were left out; write `.` in a cell to keep it."
KEPT = "The spaces around the map were read as floor; delete them if they are not cells."
DOUBLE_SPACED = "The empty lines between rows were left out; write `.` in a row to keep it."
SPACED = "The spaces were read as gaps between cells; write `.` for each one that is floor."

_NUMBER = re.compile(r"-?(?!0\d)\d+(?:\.\d+)?")


def reach(row: Sequence[str]) -> int:
    """The length of a row without its trailing blanks."""
    return len(row.rstrip()) if isinstance(row, str) else len(row) - indent(row[::-1])


def indent(row: Sequence[str]) -> int:
    if isinstance(row, str):
        return len(row) - len(row.lstrip())
    return next((at for at, cell in enumerate(row) if not cell.isspace()), len(row))


def crop(rows: Rows) -> Rows:
    """Leave out the blank rows and columns around the map."""
    filled = [number for number, row in enumerate(rows) if reach(row)]
    left = min(indent(rows[number]) for number in filled)
    right = max(reach(rows[number]) for number in filled)
    return [row[left:right] for row in rows[filled[0] : filled[-1] + 1]]


def text_rows(lines: Rows, symbols: Symbols, format: Format) -> tuple[Rows, list[str]]:
    """The rows of a map in plain text, and remarks on how its spaces were read."""
    remarks = []
    shows_floor = symbols.marks_floor(set(chain.from_iterable(lines)), format)
    filled = [number for number, line in enumerate(lines) if reach(line)]
    if len(filled) > 2 and not any(lines[filled[0] + 1 : filled[-1] + 1 : 2]):
        lines = lines[filled[0] % 2 :: 2]
        remarks += [] if shows_floor else [DOUBLE_SPACED]
    rows = crop(lines)
    if format != "pacman" and (cells := _without_gaps(rows, symbols)) is not None:
        shows_floor = symbols.marks_floor(set(chain.from_iterable(cells)), format)
        return cells, remarks + ([] if shows_floor else [SPACED])
    if _is_walled_in(rows, symbols, format):
        return rows, remarks  # The agent cannot reach anything outside the wall.

    width = max(map(len, rows))
    spaces_only = [line for line in lines if line and not reach(line)]
    if shows_floor:
        has_blank_cells = any(BLANK in row for row in rows) and _size(lines) > _size(rows)
        lost_row = any(len(line) == width for line in spaces_only) and all(map(reach, rows))
        return rows, remarks + ([LEFT_OUT] if has_blank_cells or lost_row else [])
    # Spaces are this map's only floor, so each of them is a cell. An empty line has no cells.
    written = [number for number, line in enumerate(lines) if line]
    first, last = (next(at for at in ends if reach(lines[at])) for ends in (written, written[::-1]))
    while first > 0 and lines[first - 1]:
        first -= 1
    while last + 1 < len(lines) and lines[last + 1]:
        last += 1
    kept = lines[first : last + 1]
    if len(kept) > len(rows) or max(map(len, kept)) > width:
        remarks.append(KEPT)
    return kept, remarks + ([LEFT_OUT] if len(kept) < len(lines) else [])


def _size(rows: Rows) -> int:
    return sum(map(len, rows))


def _is_walled_in(rows: Rows, symbols: Symbols, format: Format) -> bool:
    sides = (row[at] for row in rows if reach(row) for at in (indent(row), reach(row) - 1))
    ends = (row[indent(row) : reach(row)] for row in (rows[0], rows[-1]))
    border = {symbols.meaning(cell, format) for cell in {*sides, *chain.from_iterable(ends)}}
    return all(symbol and symbols.kind_of(symbol) == "wall" for symbol in border)


def _without_gaps(rows: Rows, symbols: Symbols) -> Rows | None:
    """The cells of a map that has spaces between them, or `None` if its spaces are floor."""
    lines = ["".join(row) for row in rows]
    width = max(map(len, lines))
    if width > 1 and not any(line[1::2].strip() for line in lines):
        cells = [line[::2] for line in lines]
        used = set("".join(cells))
        has_full_row = any(len(row) > width / 2 and BLANK not in row for row in cells)
        if has_full_row and (BLANK not in used or symbols.marks_floor(used)):
            return cells
    words = [[plain_number(word) for word in line.split()] for line in lines]
    distinct = set(chain.from_iterable(words))
    long = {word for word in distinct if len(word) > 1 and word not in symbols.legend}
    if max(map(len, words)) < 2:
        return None
    if long:  # These may be numbers that still need a legend, such as 20.
        unknown = any(symbols.meaning(symbol) is None for symbol in set("".join(long)))
        is_rectangle = len(set(map(len, words))) == 1
        return words if unknown and is_rectangle and all(map(_NUMBER.fullmatch, long)) else None
    has_long_cells = any(len(word) > 1 for word in distinct)
    if has_long_cells or all(map(_NUMBER.fullmatch, distinct)) or symbols.marks_floor(distinct):
        return words
    return None
