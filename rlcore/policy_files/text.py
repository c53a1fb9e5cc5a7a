"""A table of text as numpy, pandas, R or a spreadsheet writes it, or a grid of arrows."""

import csv
import re
from collections.abc import Sequence
from itertools import islice, zip_longest

import numpy as np

from rlcore.pictures.text import ARROWS, BRANCHES
from rlcore.policy_files.columns import (
    BLANKS,
    STACKED_HEADER,
    action_names,
    meaning_of,
    read_columns,
)
from rlcore.policy_files.contents import Contents
from rlcore.policy_files.labels import ambiguous_file, bad_file, cut_short
from rlcore.policy_files.limits import check_count, limit
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import World

Row = tuple[int, Sequence[str]]  # A line's number, and its cells.

_MEANT_AS_NUMBER = re.compile(r"\W*(\d|inf)", re.IGNORECASE)
_AS_ARROWS = str.maketrans(
    dict(zip("^v<>", "↑↓←→", strict=True)) | {mark: arms for arms, mark in BRANCHES.items()}
)
_LINES_SAMPLED = 1000
_LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # `str.splitlines` splits at these.
_FILLED_LINE = re.compile(f"\\S[^{_LINE_ENDS}]*")
_WORD = re.compile(r"\S+")
_ARROW_CELL = re.compile(r"[^\s,;|]+")


def read_text(text: str, world: World, by_position: bool) -> Contents:
    check_count(world, len(text), "characters")
    _check_lines(text, world)
    if (drawn := _read_arrows(text, world)) is not None:
        return drawn
    header, rows, notes = _header_and_body(_split(text, world), world)
    # Empty rows may differ in length, and the columns are filled up to the longest row.
    check_count(world, len(rows) * max(len(cells) for _, cells in rows), "cells")
    columns = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))
    header = [""] * (len(columns) - len(header)) + header  # R gives its row labels no name.
    lines = [line for line, _ in rows]
    found = read_columns(world, header[: len(columns)], columns, lines, "line", by_position)
    return found._replace(notes=(*notes, *found.notes))


def _check_lines(text: str, world: World) -> None:
    """A line may end in up to three characters, or have an empty line after it."""
    most, line_ends = limit(world, "lines"), sum(map(text.count, _LINE_ENDS))
    check_count(world, line_ends // 4, "lines")
    if line_ends > most:
        check_count(world, _matches(_FILLED_LINE, text, most), "lines")


def _matches(pattern: re.Pattern[str], text: str, most: int) -> int:
    """How often the pattern occurs. Counting stops once that is more than `most`."""
    return sum(1 for _ in islice(pattern.finditer(text), most + 1))


def _read_arrows(text: str, world: World) -> Contents | None:
    """A cell with several arrows takes each of them with the same probability."""
    if world.grid is None or not re.search(
        f"[\\^<>{''.join([*ARROWS.values(), *BRANCHES.values()])}]", text
    ):
        return None
    width = world.grid.width
    rows: list[list[str]] = []
    for line in text.splitlines():
        if len(line) > 30 * width + 1000 or len(rows) * width > limit(world, "columns"):
            return None
        if words := _ARROW_CELL.findall(line):
            rows.append(words if len(words) == width else list("".join(words)))
            if len(rows[-1]) != width:
                return None
    marks, cells = np.unique([cell[:9] for row in rows for cell in row], return_inverse=True)
    arrows = [ARROWS[name] for name in world.layout.actions]
    taken = np.array([[a in mark.translate(_AS_ARROWS) for a in arrows] for mark in marks])[cells]
    counts = taken.sum(axis=1, keepdims=True)
    if counts.max() > 1:
        return Contents(taken / np.maximum(counts, 1), "probabilities")
    return Contents(np.where(taken.any(axis=1), taken.argmax(axis=1), -1), "actions")


def _split(text: str, world: World) -> list[Row]:
    numbered = enumerate(text.replace("−", "-").splitlines(), 1)
    # numpy begins its header with "# ", and Excel may begin a file by naming its separator.
    lines = [(n, line.removeprefix("# ")) for n, line in numbered if line.strip()]
    lines = [(n, line) for n, line in lines if not line.startswith("sep=")]
    sample = [line for _, line in lines[:_LINES_SAMPLED]]
    # A comma comes last, because beside any other separator it is a decimal comma.
    usual = (mark for mark in ";|\t," if 2 * sum(mark in line for line in sample) > len(sample))
    separator = next(usual, None)
    most_cells, most_columns = limit(world, "cells"), limit(world, "columns")
    if len(text) > most_cells:
        count = text.count(separator) if separator else _matches(_WORD, text, most_cells)
        check_count(world, count, "cells")
    rows: list[Row] = []
    for number, line in lines:
        if number % _LINES_SAMPLED == 0:
            raise_if_stopped()
        cells = line.split(separator, most_columns)
        if len(cells) > most_columns:
            check_count(world, len(cells), "columns")
        if '"' in line:
            line = line if separator else " ".join(cells)
            try:
                cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
            except csv.Error as error:
                raise bad_file(f"line {number}: {error}") from None
        # The garbage collector soon ignores a tuple of strings, but it would keep visiting a list.
        rows.append((number, tuple(map(str.strip, cells))))
    return rows


def _header_and_body(rows: list[Row], world: World) -> tuple[list[str], list[Row], list[str]]:
    """Titles above the header, and remarks below the values, are left out."""
    names = action_names(world).keys() | {name.lower() for name in world.layout.state_names or []}

    def has_values(cells: Sequence[str]) -> bool:
        if cells[0][:1].isdecimal() and cells[-1][-1:].isdecimal():
            return True
        filled = [cell for cell in map(str.lower, cells) if cell not in BLANKS]
        values = sum(cell in names or bool(_MEANT_AS_NUMBER.match(cell)) for cell in filled)
        return 2 * values > len(filled) or not filled

    found = [(line, cells) for line, cells in rows if has_values(cells)]
    if not _empty_rows_are_walls(rows, found, world):
        rows = [(line, cells) for line, cells in rows if any(cells)]
        found = [(line, cells) for line, cells in found if any(cells)]
    notes = []
    if found and _is_header(found, world):
        del found[0]
    elif found and len(found[0][1]) > 2 and _counts(found[0][1]):
        notes.append(f"Line {found[0][0]} of the file was read as values, and not as a header.")
    if not any(any(cells) for _, cells in found):
        raise bad_file("the file holds no rows of numbers or actions")
    body = [(line, cells) for line, cells in rows if found[0][0] <= line <= found[-1][0]]
    if any("..." in cells or ".." in cells for _, cells in body):  # As pandas prints a long table.
        raise cut_short()
    width = len(body[0][1])
    for line, cells in body:
        if len(cells) != width and any(cells):
            raise bad_file(f"line {line} has {len(cells)} cells; line {body[0][0]} has {width}")
    above = [cells for line, cells in rows if line < body[0][0] and any(cells)]
    header = list(above[-1]) if above else []
    is_title = len(header) > width or 2 * sum(map(bool, header)) < width
    return [] if is_title and header != STACKED_HEADER else header, body, notes


def _empty_rows_are_walls(rows: list[Row], found: list[Row], world: World) -> bool:
    """Whether the rows that were `found` fit the layout only if their empty ones are counted."""
    if not found or any(meaning_of(cells[0]) in ("state", "row") for _, cells in rows[:20]):
        return False
    if (len(found), len(found[0][1])) == world.layout.shape:
        return True
    empty = [not any(cells) for _, cells in found]
    return len(found) == world.table.n_states and not world.table.acts[empty].any()


def _counts(cells: Sequence[str]) -> bool:
    """Whether the cells are pandas' default column names: 0, 1, 2 and so on."""
    labels = [cell for cell in cells if cell]
    return (len(labels) > 1 or bool(cells[-1])) and labels == [
        str(number) for number in range(len(labels))
    ]


def _is_header(rows: list[Row], world: World) -> bool:
    """Whether a first row that could be values is a header, as `up,down,left,right` usually is."""
    line, cells = rows[0]
    lower, names = [cell.lower() for cell in cells], set(map(str.lower, world.layout.actions))
    if any(meaning_of(cell) and cell not in names for cell in lower[:2]):
        return True
    labels = list(filter(None, lower))
    has_each_name_once = len(set(labels)) == len(labels) and names <= set(labels)
    if not (_counts(cells) or has_each_name_once):
        return False
    if (len(rows), len(cells)) == world.layout.shape:
        return False
    if not all(map(str.isdecimal, cells)):
        return True
    states, n_states = world.table.states, world.table.n_states
    if len(rows) == 1:
        return False
    if len(rows) == n_states == len(states) + 1:
        wall = np.setdiff1d(np.arange(n_states), states)[0]
        if set(map(str.lower, rows[wall][1])) <= BLANKS | {"-1"} and world.table.acts[wall - 1]:
            return False  # With a header, this would be the row of a state that needs an action.
        raise ambiguous_file(
            f"line {line} could be pandas' header, followed by the {len(states)} states that are "
            "not walls, or it could be state 0's own row. Add a column named state, or a header "
            "with the actions' names"
        )
    return len(rows) not in (n_states, len(states))
