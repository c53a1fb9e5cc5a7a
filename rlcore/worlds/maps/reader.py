"""From the bytes of a map file, or of a table file, to a complete layout."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from bs4 import UnicodeDammit
from pydantic import ValidationError

from rlcore.refusal import Refusal, quoted
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.layout import Layout
from rlcore.worlds.maps.document import OPENS_AS_JSON, read_fields, read_rows
from rlcore.worlds.maps.drawing import Drawing, check_size, read_drawing
from rlcore.worlds.maps.options import MapOptions
from rlcore.worlds.maps.symbols import Symbols
from rlcore.worlds.tables.csv_file import read_csv_table
from rlcore.worlds.tables.csv_header import Header, find_header, lacks_header
from rlcore.worlds.tiles import DEFAULT_TILES, ITEM_TILES, Kind, Tile

_BEGINNING = 20_000  # This many bytes or characters are enough to recognise a file's format.
_FENCE = re.compile(r"^```[a-z]*\r?$", re.MULTILINE)  # A map copied from Markdown has these lines.
_CELL = re.compile(r"[\[(]?\s*(\d{1,9})\s*,\s*(\d{1,9})\s*[\])]?")


def read_map(
    data: bytes,
    options: MapOptions,
    base: Layout | None,
    max_cells: int,
    max_outcomes: int = 13_000_000,
) -> Layout:
    """The layout that a file describes, with `base` filled in. Invalid input raises `Refusal`."""
    if not data:
        raise Refusal("bad_map", "the file is empty")
    text = _decode(data)
    if "\0" in text:
        detail = (
            "the file is not plain text; save a workbook as CSV, and anything else as text in UTF-8"
        )
        raise Refusal("bad_map", detail)
    try:
        if header := _table_header(text, options):
            fields = _table_fields(text, header, options, max_cells, max_outcomes)
        else:
            fields, base = _map_fields(text, options, base, max_cells, max_outcomes)
        file_name = _as_name(PureWindowsPath(options.filename or "").stem)
        fields["name"] = options.name or fields.get("name") or file_name
        fields |= {} if options.gamma is None else {"gamma": options.gamma}
        layout = Layout(**fields).over(base) if base else Layout(**fields | {"base": None})
    except ValidationError as error:
        raise _refusal(error) from None
    check_size(layout.n_places, max_cells)
    return layout


def may_hold_table(data: bytes, options: MapOptions) -> bool:
    """Whether a file is JSON or a CSV of transitions. Such a file may be far larger than a map."""
    beginning = _decode(data[:_BEGINNING])
    return _is_json(beginning, options) or _table_header(beginning, options) is not None


def _decode(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return _FENCE.sub("", text) if "```" in text else text


def _is_json(text: str, options: MapOptions) -> bool:
    return options.format == "json" or bool(not options.format and OPENS_AS_JSON.match(text))


def _table_header(text: str, options: MapOptions) -> Header | None:
    required = options.format == "transitions" or options.columns is not None
    is_map = options.legend or options.format not in (None, "csv")
    if not required and (is_map or _is_json(text, options)):
        return None
    header = find_header(text[:_BEGINNING], options.columns, required)
    if header is None and (required or (not options.base and lacks_header(text[:_BEGINNING]))):
        detail = (
            "a table of transitions needs a header; add a first line that names its columns, "
            "such as state,action,next_state,probability,reward"
        )
        raise Refusal("bad_table", detail)
    return header


def _table_fields(
    text: str, header: Header, options: MapOptions, max_cells: int, max_outcomes: int
) -> dict[str, Any]:
    """The fields of a layout that a CSV file of transitions gives."""
    _refuse_options(options, ["legend"], "a table of transitions")
    table = read_csv_table(text, header, options.columns, max_cells, max_outcomes)
    fields: dict[str, Any] = _labels(header.title, table.remarks) | {
        "table": table.outcomes,
        "state_names": table.states.names,
        "action_names": table.actions.names,
    }
    if options.start:
        fields["start"] = np.zeros(table.states.count)
        fields["start"][table.state_number(options.start, "start")] = 1
    if options.goal:
        fields["goals"] = [table.state_number(options.goal, "goal")]
    return fields


def _map_fields(
    text: str, options: MapOptions, base: Layout | None, max_cells: int, max_outcomes: int
) -> tuple[dict[str, Any], Layout | None]:
    """The fields of a layout that a map or a JSON file gives, and the layout's base."""
    is_json = _is_json(text, options)
    fields = read_fields(text, max_cells, max_outcomes) if is_json else {}
    grid = fields.pop("grid", None)
    # A layout that names a base is not checked as a whole, so its grid can be added later.
    settings = Layout.model_validate(fields | {"base": fields.get("base") or "pending"})
    if base is None and fields.get("base"):
        base = _built_in(settings.base)
    if is_json and grid is None:
        _refuse_options(options, ["legend", "start", "goal"], "a JSON file without a grid")
        return settings.given(), base

    def read_with(defaults: dict[str, Tile]) -> tuple[Symbols, Drawing, list[str]]:
        symbols = Symbols(defaults | (base.tiles if base else {}) | settings.tiles, options.legend)
        if is_json:
            drawing = Drawing("json", read_rows(grid))
            check_size(sum(map(len, drawing.rows)), max_cells)
        else:
            drawing = read_drawing(text, options.format, symbols, max_cells)
        return symbols, drawing, symbols.translate(drawing.rows, drawing.format)

    # A file has items only if it cannot be read without them. So a `D` in a title, or a `K` that
    # stands for a base's `k`, is never taken for one.
    try:
        symbols, drawing, rows = read_with(DEFAULT_TILES)
    except Refusal as refusal:
        if refusal.code == "too_large":
            raise
        symbols, drawing, rows = read_with(DEFAULT_TILES | ITEM_TILES)
    _mark(rows, "start", options.start, symbols)
    _mark(rows, "goal", options.goal, symbols)
    drawn = {"grid": rows, "tiles": settings.tiles | symbols.new_tiles}
    return settings.given() | _labels(drawing.title, drawing.remarks) | drawn, base


def _refuse_options(options: MapOptions, names: list[str], kind_of_file: str) -> None:
    for name in names:
        if getattr(options, name):
            raise Refusal("bad_map", f"`{name}` does not apply to {kind_of_file}; remove it", name)


def _as_name(text: str) -> str | None:
    return "".join(filter(str.isprintable, text[:100])).strip() or None


def _labels(title: str | None, remarks: Sequence[str]) -> dict[str, Any]:
    labels = {"name": _as_name(title or ""), "description": " ".join(remarks)}
    return {field: value for field, value in labels.items() if value}


def _built_in(name: str | None) -> Layout:
    if name is None or name not in catalogue():
        detail = f"the file's base {quoted(name)} is not built in; give its id as `base` as well"
        raise Refusal("bad_map", detail, "base")
    return catalogue()[name]


def _mark(grid: list[str], kind: Kind, place: str | None, symbols: Symbols) -> None:
    """Put a start or a goal on a map that has none."""
    if not place:
        return
    if not (cell := _CELL.fullmatch(place.strip())):
        detail = f"`{kind}` is {quoted(place)}; write it as `row,column`, counting from 0"
        raise Refusal("bad_map", detail, kind)
    row, column = int(cell[1]), int(cell[2])
    if row >= len(grid) or column >= len(grid[row]):
        detail = f"`{kind}` is outside the {len(grid)}×{len(grid[0])} map; count both from 0"
        raise Refusal("bad_map", detail, kind)
    found = symbols.kind_of(grid[row][column])
    if found == kind:
        return
    if any(symbols.kind_of(symbol) == kind for symbol in set("".join(grid))):
        raise Refusal("bad_map", f"the map marks another {kind}; leave `{kind}` out", kind)
    if found != "floor":
        detail = f"row {row}, column {column} is a {found}; choose a floor cell for `{kind}`"
        raise Refusal("bad_map", detail, kind)
    grid[row] = grid[row][:column] + symbols.of_kind(kind) + grid[row][column + 1 :]


def _refusal(error: ValidationError) -> Refusal:
    """The first error that the layout's own checks found, reworded for a map file."""
    first = error.errors(include_input=False)[0]
    cause = first.get("ctx", {}).get("error")
    if not isinstance(cause, Refusal):
        field = ".".join(map(str, first["loc"]))[:100]
        return Refusal("bad_map", f"the layout's `{field}` is refused: {first['msg']}", field)
    more = {
        "no_start": ", or give `start=row,column`",
        "ragged_grid": " (rows count from 0)",
        "no_key": " with a `legend`, as in `D:goal`",
    }
    return Refusal(cause.code, cause.detail + more.get(cause.code, ""), cause.field)
