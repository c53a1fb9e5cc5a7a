"""A policy or Q-table from a table of text, as numpy, pandas, R or a spreadsheet writes it."""

import csv
import re
from itertools import zip_longest
from typing import Any

from gridlab.layouts import Layout

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_MEANT_AS_NUMBER = re.compile(r"\W*(\d|inf)")
_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}\b)\d+,\d")  # 1,234 alone does not tell.
_NUMBERED_COLUMN = re.compile(r"[a-z_ .]*(\d+)")

Row = tuple[int, list[str]]  # Its line number, and its cells in lower case.


def read_table(text: str, layout: Layout) -> list[Any]:
    """Rows of numbers or actions, in the order of the states, with the columns in the actions'."""
    names = {name.lower(): name for name in layout.action_names if not name.isdecimal()}
    header, rows = _header_and_body(_split(text), layout, names)
    lines = [line for line, _ in rows]
    columns = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))
    is_map = (len(rows), len(columns)) == (layout.height, layout.width)
    header = [""] * (len(columns) - len(header)) + header  # R gives its row labels no name.
    kept = [
        (name, cells) for name, cells in zip(header, columns, strict=False) if any(cells) or is_map
    ]
    state, wanted = _columns([name for name, _ in kept], layout, is_map)
    decimal_comma = any(_DECIMAL_COMMA.match(cell) for cells in columns for cell in cells)

    def values(index: int) -> list[Any]:
        cells = zip(kept[index][1], lines, strict=True)
        return [_value(cell, line, names, decimal_comma) for cell, line in cells]

    body = [list(row) for row in zip(*map(values, wanted), strict=True)]
    if state is None or (states := values(state)) == list(range(1, layout.n_states + 1)):
        return body  # R counts states from 1.
    row_labels = (list(range(len(body))), list(range(1, len(body) + 1)))
    return body if not kept[state][0] and states in row_labels else by_state(states, body, layout)


def by_state(states: list[Any], rows: list[Any], layout: Layout) -> list[Any]:
    """Rows in the order of their states. A state that has none is left blank."""
    placed: dict[int, Any] = {}
    for state, row in zip(states, rows, strict=True):
        if not isinstance(state, int) or not 0 <= state < layout.n_states:
            raise ValueError(f"it lists state {state}; the states are 0 to {layout.n_states - 1}")
        if state in placed:
            raise ValueError(f"it lists state {state} twice")
        placed[state] = row
    blank = [None] * len(rows[0]) if rows and isinstance(rows[0], list) else None
    return [placed.get(state, blank) for state in range(layout.n_states)]


def _split(text: str) -> list[Row]:
    numbered = enumerate(text.replace("−", "-").lower().splitlines(), 1)
    lines = [(number, line) for number, line in numbered if line.strip()]
    # A comma comes last, since beside any other separator it is a decimal point.
    usual = (mark for mark in ";|\t," if 2 * sum(mark in line for _, line in lines) > len(lines))
    separator = next(usual, None)
    rows = []
    for number, line in lines:
        line = line.removeprefix("# ")  # numpy's header.
        line = line if separator else " ".join(line.split())
        try:
            cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"line {number}: {error}") from None
        rows.append((number, [cell.strip() for cell in cells]))
    return rows


def _header_and_body(
    rows: list[Row], layout: Layout, names: dict[str, str]
) -> tuple[list[str], list[Row]]:
    """Titles above the header, and remarks below the values, are left out."""

    def has_values(cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell not in _BLANKS]
        values = sum(cell in names or bool(_MEANT_AS_NUMBER.match(cell)) for cell in filled)
        return 2 * values > len(filled) or not filled

    found = [(line, cells) for line, cells in rows if has_values(cells)]
    if len(found) not in (layout.n_states, layout.height):  # Otherwise an empty row is a wall's.
        rows = [(line, cells) for line, cells in rows if any(cells)]
        found = [(line, cells) for line, cells in found if any(cells)]
    if found and _is_header(found[0][1], len(found), layout):
        del found[0]
    if not any(any(cells) for _, cells in found):
        raise ValueError("it holds no rows of numbers or actions")
    body = [(line, cells) for line, cells in rows if found[0][0] <= line <= found[-1][0]]
    width = len(body[0][1])
    for line, cells in body:
        if any(cells) and len(cells) != width:
            raise ValueError(f"line {line} has {len(cells)} cells; line {body[0][0]} has {width}")
    above = [cells for line, cells in rows if line < body[0][0] and any(cells)]
    header = above[-1] if above else []
    is_title = len(header) > width or 2 * sum(map(bool, header)) < width
    return [] if is_title else header, body


def _is_header(cells: list[str], rows: int, layout: Layout) -> bool:
    """Whether a first row that could be values is not: `up,down,left,right`, or pandas' `,0,1`."""
    labels = [cell for cell in cells if cell]
    counting = labels == [str(index) for index in range(max(len(labels), 1))]
    naming = sorted(labels) == sorted(name.lower() for name in layout.action_names)
    # A header and all states but one wall make as many rows as there are states.
    needed = rows == layout.height or (rows == layout.n_states and all(map(str.isdecimal, cells)))
    return "state" in cells or ((counting or naming) and not needed)


def _columns(header: list[str], layout: Layout, is_map: bool) -> tuple[int | None, list[int]]:
    """The column that numbers the states, if there is one, and the columns of the values."""
    state: int | None
    if "state" in header:
        state = header.index("state")
    elif any(header):
        state = None if header[0] else 0
    else:
        one_extra = len(header) in {2, layout.n_actions + 1} - {layout.n_actions}
        state = 0 if one_extra and not is_map else None
    names = [name.lower() for name in layout.action_names]
    if "action" in header:
        return state, [header.index("action")]
    if set(names) <= set(header):
        return state, [header.index(name) for name in names]
    wanted = [index for index in range(len(header)) if index != state]
    if any(header) and len(wanted) > 1:
        labels = [_NUMBERED_COLUMN.fullmatch(header[index]) for index in wanted]
        numbers = [int(label[1]) for label in labels if label]
        if len(numbers) < len(labels) or numbers != sorted(numbers):
            raise ValueError(
                f"its columns are {', '.join(header[:12])}; "
                f"name them {', '.join(layout.action_names[:12])}, in any order"
            )
    return state, wanted


def _value(cell: str, line: int, names: dict[str, str], decimal_comma: bool) -> Any:
    if cell in _BLANKS or cell in names:
        return names.get(cell)
    try:
        number = float(cell.replace(",", ".") if decimal_comma else cell)
    except ValueError:
        fault = f"line {line}: {cell[:40]!r} is not a plain number or an action's name"
        raise ValueError(fault) from None
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
