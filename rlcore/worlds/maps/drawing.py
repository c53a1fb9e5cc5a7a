"""A map that is drawn in lines of text, split into a title and rows of cells."""

import csv
import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from rlcore.refusal import Refusal
from rlcore.worlds.maps.margins import LEFT_OUT, crop, indent, reach, text_rows
from rlcore.worlds.maps.not_a_map import is_mostly_words, not_a_map
from rlcore.worlds.maps.options import Format
from rlcore.worlds.maps.symbols import BLANK, Rows, Symbols

DELIMITERS = ";\t,"  # The first wins a tie, because a file with semicolons may have decimal commas.

_MOVING_AI = re.compile(
    r"\s*type +\w+\s+height +(\d{1,9})\s+width +(\d{1,9})\s+map\s", re.IGNORECASE
)
_SIZE_LINE = re.compile(
    r"(?P<above>\s*|[^\n]+\n[,; \r]*\n)"  # Blank lines, or a title.
    r'"?(\d{1,6})"? *[,;x×\t ] *"?(\d{1,6})"?[,;\t ]*(?:\r\n|\r|\n)'
)
_LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_SEPARATORS = ",;\t \xa0"
_ODD_SPACES = str.maketrans(dict.fromkeys("\xa0\u2007\u202f\u3000", BLANK))


class Drawing(NamedTuple):
    format: Format
    rows: Rows
    title: str | None = None
    remarks: Sequence[str] = ()  # What the reader decided that the user may not expect.


def check_size(cells: int, max_cells: int) -> None:
    if cells > max_cells:
        detail = f"the map has {cells:,} cells, and the limit is {max_cells:,}; use a smaller one"
        raise Refusal("too_large", detail)


def too_long(max_cells: int) -> Refusal:
    detail = f"the file is too long for a map of {max_cells:,} cells, the limit; use a smaller one"
    return Refusal("too_large", detail)


def _check_length(text: str, max_cells: int) -> None:
    """Each line and cell may become a Python object, so count them before splitting."""
    if len(text) > max_cells:
        lines = sum(map(text.count, _LINE_ENDS)) - text.count("\r\n")
        cells = lines + sum(map(text.count, _SEPARATORS))
        if lines > max_cells + 10_000 or cells > 4 * max_cells + 10_000:
            raise too_long(max_cells)


def read_drawing(text: str, format: Format | None, symbols: Symbols, max_cells: int) -> Drawing:
    """Read any format but JSON."""
    _check_length(text, max_cells)
    if format == "movingai" or (format is None and text.lstrip()[:11].lower() == "type octile"):
        return _moving_ai(text, max_cells)
    if is_mostly_words(text, symbols):
        raise not_a_map()
    text = text.translate(_ODD_SPACES).replace("\r\r\n", "\n")
    if size_line := _SIZE_LINE.match(text, endpos=1000):
        below = text[size_line.end() :]
        others = size_line["above"] + below
        drawing = _read_lines(others, format, symbols, max_cells) if below.strip() else None
        if drawing and _has_stated_size(drawing.rows, size_line, symbols):
            return drawing
    return _read_lines(text, format, symbols, max_cells)


def _has_stated_size(rows: Rows, size_line: re.Match[str], symbols: Symbols) -> bool:
    """Whether a first line of two numbers gives the size of the rows below it."""
    stated, height, width = size_line.groups()[1:], len(rows), max(map(len, rows))
    if width == 2 and any(cell[-1].isdigit() for row in rows for cell in row):
        return False  # The line is a row like the others.
    if sorted(map(int, stated)) == sorted((height, width)):
        return True
    is_title = size_line.string[size_line.end()] in "\r\n"
    if is_title or all(map(symbols.meaning, stated)):
        return False
    detail = (
        f"the first line gives the size {'×'.join(stated)}, but the map below it is "
        f"{height}×{width}; correct the map or remove that line"
    )
    raise Refusal("bad_map", detail)


def _read_lines(text: str, format: Format | None, symbols: Symbols, max_cells: int) -> Drawing:
    lines = text.splitlines()
    delimiter = _delimiter(lines, symbols) if format in (None, "csv") else None
    rows: Rows = _fields(lines, delimiter) if delimiter else lines
    title, rows = _split_title(rows, symbols)
    if delimiter and all(reach(row) - indent(row) <= 1 for row in rows):
        whole = ["".join(row[indent(row) : reach(row)]) for row in rows]
        if any(len(line) > 1 and symbols.meaning(line) is None for line in whole):
            rows, delimiter = whole, None  # Rows of text were pasted into one column.
    format = format or ("csv" if delimiter else "pacman" if _is_pacman(rows, symbols) else "text")
    if delimiter:
        uncropped = _without_rulers([row for row in rows if row])
        rows = crop(uncropped)
        remarks = [LEFT_OUT] if sum(map(len, uncropped)) > sum(map(len, rows)) else []
    else:
        rows, remarks = text_rows(rows, symbols, format)
    return Drawing(format, _fill(rows, symbols, format, max_cells), title, remarks)


def _moving_ai(text: str, max_cells: int) -> Drawing:
    if not (header := _MOVING_AI.match(text)):
        detail = "a Moving AI map begins with the lines `type octile`, `height H`, `width W`, `map`"
        raise Refusal("bad_map", detail)
    height, width = int(header[1]), int(header[2])
    check_size(height * width, max_cells)
    rows = text[header.end() :].split()
    if len(rows) != height or any(len(row) != width for row in rows):
        detail = (
            f"the header gives {height} rows of {width} cells, but {len(rows)} rows with "
            f"{sum(map(len, rows)):,} cells in all follow; is the file cut short?"
        )
        raise Refusal("bad_map", detail)
    return Drawing("movingai", rows)


def _delimiter(lines: list[str], symbols: Symbols) -> str | None:
    """The delimiter that most lines contain. The first line is ignored, as it may be a title."""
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
    if lines[0].lower().startswith("sep="):  # Excel writes this line to name the delimiter.
        lines = lines[1:]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=False)
    try:
        rows = [[cell.strip() or BLANK for cell in row] for row in reader]
    except csv.Error:
        detail = f"line {reader.line_num} has a cell that is far too long; is a quote left open?"
        raise Refusal("bad_map", detail) from None
    return [[] if row == [BLANK] else row for row in rows]


def _split_title(rows: Rows, symbols: Symbols) -> tuple[str | None, Rows]:
    """Take the first line as the title if a blank line follows it, unless it looks like a row."""
    filled = [number for number, row in enumerate(rows) if reach(row)]
    if not filled:
        raise Refusal(
            "bad_map", "the file is blank; it needs a row of symbols for each row of cells"
        )
    if len(filled) == 1 or filled[1] == filled[0] + 1:
        return None, rows
    first, second = rows[filled[0]], rows[filled[1]]
    alike = not isinstance(first, str) or reach(first) == reach(second)
    cells = set(first)
    mappable = all(symbols.meaning(cell) or cell.isdigit() or cell == "%" for cell in cells)
    if mappable and (alike or symbols.marks_floor(cells) or BLANK * 2 in first):
        return None, rows
    kinds = [symbols.exact_kind(cell) for cell in cells - {BLANK}]
    if all(kinds) or ("wall" in kinds and not re.search(r"\w\w", "".join(first))):
        return None, rows
    words = first if isinstance(first, str) else " ".join(first)
    return " ".join(words.split()), rows[filled[1] :]


def _is_pacman(rows: Rows, symbols: Symbols) -> bool:
    top = next(row for row in rows if reach(row))
    walled = set(top) - {BLANK} == {"%"} and symbols.meaning("%") is None
    return walled and any("P" in row or "p" in row for row in rows)


def _without_rulers(rows: Rows) -> Rows:
    """Remove the row and column numbers that pandas writes around a table."""

    def counts_up(cells: Sequence[str]) -> bool:
        return len(cells) > 1 and all(cell == str(at) for at, cell in enumerate(cells))

    top, side = rows[0], [row[0] for row in rows]
    if top[0] == BLANK and counts_up(top[1:]) and counts_up(side[1:]):
        inner = [row[1:] for row in rows[1:]]
        return inner if any(map(reach, inner)) else rows
    if counts_up(top) and len(top) > 2 and len(rows) > 1:
        detail = (
            "the first row counts up from 0, as pandas' column numbers do; if it is those, save "
            "with `header=False`, and otherwise write one of its cells as a symbol, such as `.`"
        )
        raise Refusal("bad_map", detail)
    return rows


def _fill(rows: Rows, symbols: Symbols, format: Format, max_cells: int) -> Rows:
    """If blanks are the map's only floor, add those that an editor removed from line ends."""
    check_size(len(rows) * max(map(len, rows)), max_cells)
    cells = set(chain.from_iterable(rows))
    blanks_are_floor = BLANK in cells and not symbols.marks_floor(cells, format)
    filled = [at for at, row in enumerate(rows) if reach(row)]
    if format != "csv" and (gaps := sorted(set(range(filled[0], filled[-1])) - set(filled))):
        # A blank line may be a row of floor, unless it would cut through an outer wall.
        left = {symbols.meaning(cell, format) for cell in {row[0] for row in rows if reach(row)}}
        if not blanks_are_floor or left == {symbols.of_kind("wall")}:
            detail = (
                f"a blank line splits the map at row {gaps[0]} (counting from 0); remove it, "
                "and any text other than the map and a title of one line"
            )
            raise Refusal("bad_map", detail)
    if blanks_are_floor:
        width = max(map(len, rows))
        return [[*row, *BLANK * (width - len(row))] for row in rows]
    return rows
