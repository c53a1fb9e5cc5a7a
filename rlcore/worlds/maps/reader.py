"""From a map file's bytes to a whole layout."""

import re
from typing import Any

from bs4 import UnicodeDammit
from pydantic import ValidationError

from rlcore.refusal import Refusal, quoted
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.layout import Layout
from rlcore.worlds.maps.document import OPENS_AS_JSON, read_fields, read_rows
from rlcore.worlds.maps.drawing import Drawing, check_size, read_drawing
from rlcore.worlds.maps.options import MapOptions
from rlcore.worlds.maps.symbols import Symbols
from rlcore.worlds.tiles import DEFAULT_TILES, Kind

_FENCE = re.compile(r"^```[a-z]*\r?$", re.MULTILINE)  # Around a map that was copied from Markdown.
_SEPARATORS = ",;\t \n\r\v\f\x1c\x1d\x1e\x85\xa0\u2028\u2029"
_CELL = re.compile(r"[\[(]?\s*(\d{1,9})\s*,\s*(\d{1,9})\s*[\])]?")


def read_map(data: bytes, options: MapOptions, base: Layout | None, max_cells: int) -> Layout:
    """The layout that a file describes, with `base` filled in. Any fault is a `Refusal`."""
    if not data:
        raise Refusal("bad_map", "the body is empty; send the map file's bytes as the body")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    _check_is_text(text, max_cells)
    try:
        return _read(_FENCE.sub("", text), options, base, max_cells)
    except ValidationError as error:
        raise _refusal(error) from None


def _check_is_text(text: str, max_cells: int) -> None:
    if "\0" in text:
        detail = (
            "the file is not plain text; save a workbook as CSV, and anything else as text in UTF-8"
        )
        raise Refusal("bad_map", detail)
    # Each separator may become an object, so they are counted before anything is split.
    if sum(map(text.count, _SEPARATORS)) > 4 * max_cells + 10_000:
        detail = f"the file is too long for a map of {max_cells:,} cells, the limit"
        raise Refusal("too_large", f"{detail}; use a smaller one")


def _read(text: str, options: MapOptions, base: Layout | None, max_cells: int) -> Layout:
    is_json = options.format == "json" or (not options.format and OPENS_AS_JSON.match(text))
    fields = read_fields(text) if is_json else {}
    grid = fields.pop("grid", None)
    # A layout that names a base is not checked as a whole, so it can wait for its grid.
    settings = Layout.model_validate(fields | {"base": fields.get("base") or "pending"})
    if base is None and fields.get("base"):
        base = _built_in(settings.base)
    symbols = Symbols(DEFAULT_TILES | (base.tiles if base else {}) | settings.tiles, options.legend)

    fields = settings.given()
    if not is_json:
        fields |= _drawn(read_drawing(text, options.format, symbols, max_cells), symbols, options)
    elif grid is not None:
        rows = read_rows(grid)
        check_size(sum(map(len, rows)), max_cells)
        fields |= _drawn(Drawing("json", rows), symbols, options)
    if options.name:
        fields["name"] = options.name
    layout = Layout(**fields).over(base) if base else Layout(**fields | {"base": None})
    check_size(layout.n_states, max_cells)
    return layout


def _built_in(name: str | None) -> Layout:
    if name is None or name not in catalogue():
        detail = f"the file's base {quoted(name)} is not built in; give its id as `base` as well"
        raise Refusal("bad_map", detail, "base")
    return catalogue()[name]


def _drawn(drawing: Drawing, symbols: Symbols, options: MapOptions) -> dict[str, Any]:
    """The fields of a layout that a drawing gives."""
    grid = symbols.translate(drawing.rows, drawing.format)
    _mark(grid, "start", options.start, symbols)
    _mark(grid, "goal", options.goal, symbols)
    name = "".join(filter(str.isprintable, (drawing.title or "")[:100])).strip()
    fields = {"grid": grid, "name": name, "description": drawing.remark}
    return {field: value for field, value in fields.items() if value}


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
    found = symbols.tiles[grid[row][column]].kind
    if found == kind:
        return
    if any(symbols.tiles[symbol].kind == kind for symbol in set("".join(grid))):
        raise Refusal("bad_map", f"the map marks another {kind}; leave `{kind}` out", kind)
    if found != "floor":
        detail = f"row {row}, column {column} is a {found}; choose a floor cell for `{kind}`"
        raise Refusal("bad_map", detail, kind)
    grid[row] = grid[row][:column] + symbols.of_kind(kind) + grid[row][column + 1 :]


def _refusal(error: ValidationError) -> Refusal:
    """The first fault that the layout's own checks found, in a map file's terms."""
    fault = error.errors(include_input=False)[0]
    cause = fault.get("ctx", {}).get("error")
    if not isinstance(cause, Refusal):
        field = ".".join(map(str, fault["loc"]))[:100]
        return Refusal("bad_map", f"the layout's `{field}` is refused: {fault['msg']}", field)
    more = {"no_start": ", or give `start=row,column`", "ragged_grid": " (rows count from 0)"}
    return Refusal(cause.code, cause.detail + more.get(cause.code, ""), cause.field)
