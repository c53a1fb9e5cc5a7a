"""A map in JSON: a list of rows, or a whole layout."""

import re
from typing import Any

import orjson

from rlcore.refusal import Refusal, quoted
from rlcore.spec import scalar, several, whole
from rlcore.worlds.maps.symbols import BLANK, Rows

OPENS_AS_JSON = re.compile(r'\s*(?:\{\s*["\'“}]|\[\s*["\'“\[\]{])')


def read_fields(text: str) -> dict[str, Any]:
    """The fields of a layout, not yet checked."""
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        detail = (
            f"the JSON breaks at line {error.lineno}, column {error.colno}: {error.msg}; "
            'a map looks like ["..G", "S.."], with straight double quotes'
        )
        raise Refusal("bad_map", detail) from None
    return document if isinstance(document, dict) else {"grid": document}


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
