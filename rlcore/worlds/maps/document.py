"""A file in JSON: a list of rows, or a whole layout."""

import re
from typing import Any

from pydantic_core import from_json

from rlcore.json_size import json_size
from rlcore.refusal import Refusal, quoted
from rlcore.spec import scalar, several, whole
from rlcore.worlds.maps.drawing import too_long
from rlcore.worlds.maps.not_a_map import not_a_map
from rlcore.worlds.maps.symbols import BLANK, Rows
from rlcore.worlds.tables.long_json import PIECE_BYTES, parse_layout_json

OPENS_AS_JSON = re.compile(r'\s*(?:\{\s*["\'“}]|\[\s*["\'“\[\]{])')


def read_fields(text: str, max_cells: int, max_outcomes: int) -> dict[str, Any]:
    """A layout's unchecked fields."""
    most_values = max(4 * max_cells, PIECE_BYTES) + 10_000

    def parse(part: bytes) -> Any:
        if len(part) > most_values and json_size(part).values > most_values:
            raise too_long(max_cells)
        try:
            return from_json(part)
        except ValueError as error:
            example = 'a map looks like ["..G", "S.."], with straight double quotes'
            raise Refusal("bad_map", f"the JSON is not valid: {error}; {example}") from None

    document = parse_layout_json(text.encode(errors="replace"), parse, max_outcomes)
    if not isinstance(document, dict):
        return {"grid": document}
    if not document.keys() & {"grid", "table", "P", "transitions", "family", "base"}:
        raise not_a_map()
    return document


def read_rows(grid: Any) -> Rows:
    """Rows that are strings, or lists of symbols or numbers."""
    rows = []
    for number, entry in enumerate(several(grid)):
        row = scalar(entry) if isinstance(scalar(entry), str) else entry
        if not isinstance(row, str | list):
            detail = f"row {number} is {quoted(row)}; it must be a string or a list of cells"
            raise Refusal("bad_map", detail, "grid")
        rows.append(row if isinstance(row, str) else [_cell(cell) for cell in row])
    if not any(rows):
        raise Refusal("bad_map", 'the file holds no map; give rows, as in ["..G", "S.."]', "grid")
    return rows


def _cell(cell: Any) -> str:
    if isinstance(cell, list | dict):
        detail = "a cell must be one symbol or number, not a list or an object"
        raise Refusal("bad_map", detail, "grid")
    return BLANK if cell is None else str(whole(cell)).strip() or BLANK
