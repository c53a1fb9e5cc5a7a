"""A policy or Q-table from a table of text, as numpy, pandas, R or a spreadsheet writes it."""

import csv
import re
from typing import Any

from gridlab.layouts import Layout

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBERED_COLUMN = re.compile(r"[a-z_ .]*(\d+)")

Row = tuple[int, list[str]]  # Its line number, and its cells in lower case.


def read_table(text: str, layout: Layout) -> list[Any]:
    """Rows of numbers or actions, in the order of the states, with the columns in the actions'."""
    names = {name.lower(): name for name in layout.action_names if not name.isdecimal()}
    header, rows = _header_and_body(_split(text), layout, names)
    decimal_comma = not any("." in cell for _, cells in rows for cell in cells)
    width = len(rows[0][1])
    for line, cells in rows:
        if len(cells) != width:
            raise ValueError(
                f"line {line} has {len(cells)} cells, but line {rows[0][0]} has {width}"
            )

    def column(index: int) -> list[Any]:
        return [_value(cells[index], line, names, decimal_comma) for line, cells in rows]

    header = [""] * (width - len(header)) + header if header else []  # R names no row labels.
    state, wanted = _columns(header, width, layout)
    body = [list(row) for row in zip(*map(column, wanted), strict=True)]
    if state is None:
        return body
    states = column(state)
    if states == list(range(1, layout.n_states + 1)):  # R counts from 1.
        return body
    if header[state : state + 1] != ["state"] and len(states) < layout.n_states:
        return body  # These may count the rows, and not the states.
    return by_state(states, body, layout)


def by_state(states: list[Any], rows: list[Any], layout: Layout) -> list[Any]:
    """Rows in the order of their states. A state that has none is left blank."""
    blank = [None] * len(rows[0]) if rows and isinstance(rows[0], list) else None
    placed: list[Any] = [blank] * layout.n_states
    for state, row in zip(states, rows, strict=True):
        if not isinstance(state, int) or not 0 <= state < layout.n_states:
            raise ValueError(
                f"it lists state {state}, but the states are 0 to {layout.n_states - 1}"
            )
        if placed[state] is not blank:
            raise ValueError(f"it lists state {state} twice")
        placed[state] = row
    return placed


def _split(text: str) -> list[Row]:
    numbered = enumerate(text.replace("−", "-").lower().splitlines(), 1)
    lines = [(number, line) for number, line in numbered if line.strip()]
    # A comma comes last, since beside any other separator it is a decimal point.
    common = (mark for mark in ";|\t," if 2 * sum(mark in line for _, line in lines) > len(lines))
    separator = next(common, None)
    rows = []
    for number, line in lines:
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
    rows = [(line, cells) for line, cells in rows if not cells[0].startswith("# ")]
    if len(rows) not in (layout.n_states, layout.height):  # Otherwise an empty row is a wall's.
        rows = [(line, cells) for line, cells in rows if any(cells)]

    def is_header(cells: list[str]) -> bool:
        counted = [cell for cell in cells if cell not in ("", "state")]
        numbered = counted == [str(i) for i in range(max(len(counted), 1))]  # As pandas does.
        labels = numbered or sorted(counted) == sorted(names)
        return labels and len(rows) not in (layout.n_states, layout.height)

    def has_values(cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell not in _BLANKS]
        values = sum(cell in names or _number(cell, True) is not None for cell in filled)
        labelled = {"state", "action"} & set(cells)
        return 2 * values >= len(filled) and not labelled

    found = [index for index, (_, cells) in enumerate(rows) if has_values(cells)]
    first = found[0] + is_header(rows[found[0]][1]) if found else 0
    if not found or not (body := rows[first : found[-1] + 1]):
        raise ValueError("it holds no rows of numbers or actions")
    header = rows[first - 1][1] if first else []
    width = max((i + 1 for _, cells in body for i, cell in enumerate(cells) if cell), default=1)
    body = [(line, cells[:width]) for line, cells in body]
    header = header[:width]
    is_title = width > 2 and sum(map(bool, header)) < width - 1
    return [] if is_title else header, body


def _columns(header: list[str], width: int, layout: Layout) -> tuple[int | None, list[int]]:
    """The column that numbers the states, if there is one, and the columns of the values."""
    state = header.index("state") if "state" in header else None
    if state is None and (header[:1] == [""] or not header) and width == layout.n_actions + 1:
        state = 0 if header or width != layout.width else None
    elif state is None and header[:1] == [""] and width == 2:
        state = 0
    names = [name.lower() for name in layout.action_names]
    if "action" in header:
        return state, [header.index("action")]
    if set(names) <= set(header):
        return state, [header.index(name) for name in names]
    wanted = [index for index in range(width) if index != state]
    labels = [_NUMBERED_COLUMN.fullmatch(header[index]) for index in wanted] if header else []
    numbers = [int(label[1]) for label in labels if label]
    if len(wanted) > 1 and (len(numbers) < len(labels) or numbers != sorted(numbers)):
        raise ValueError(
            f"its columns are {', '.join(header[:12])}; "
            f"name them {', '.join(layout.action_names[:12])}, in any order"
        )
    return state, wanted


def _number(cell: str, decimal_comma: bool) -> float | None:
    try:
        return float(cell.replace(",", ".") if decimal_comma else cell)
    except ValueError:
        return None


def _value(cell: str, line: int, names: dict[str, str], decimal_comma: bool) -> Any:
    if cell in _BLANKS or cell in names:
        return names.get(cell)
    if (number := _number(cell, decimal_comma)) is None:
        raise ValueError(f"line {line}: {cell[:40]!r} is not a plain number or an action's name")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
