"""A user's policy or Q-table, from a JSON, CSV or `.npy` file to the fields of an evaluation."""

import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from bs4 import UnicodeDammit

from gridlab.cli.policy_tables import by_state, read_table
from gridlab.errors import Error
from gridlab.layouts import Layout

_FORMS = ("q", "probabilities", "actions")
_ARROWS = {"↑": "up", "↓": "down", "←": "left", "→": "right"}


def read_policy(file: Path, layout: Layout, form: str | None) -> dict[str, Any]:
    """One of `q`, `probabilities` and `actions`. Without `form`, the file must tell which."""
    try:
        content, stated = _content(file.read_bytes(), layout)
        return _fields(content, layout, form or stated)
    except (ValueError, RecursionError) as error:
        raise Error(f"{file}: {error}") from None


def _content(data: bytes, layout: Layout) -> tuple[Any, str | None]:
    """Nested lists or an array, and the form that the file names, if it does."""
    if data.startswith(b"\x93NUMPY"):
        try:
            return np.load(io.BytesIO(data)), None
        except (ValueError, MemoryError):
            raise ValueError("it is cut short, or holds objects; save a plain array") from None
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError("it is not text; save it as CSV, as JSON or with numpy.save")
    if re.search(r"^[ \t]*[\[{]", text, re.MULTILINE):
        return _from_json(text, layout)
    rows = ["".join(line.split()) for line in text.splitlines() if line.strip()]
    if {len(row) for row in rows} == {layout.width} and _ARROWS.keys() & set(text):
        return [_ARROWS.get(mark) for row in rows for mark in row], "actions"
    return read_table(text, layout), None


def _from_json(text: str, layout: Layout) -> tuple[Any, str | None]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"the JSON breaks at {where}: {error.msg}") from None
    stated = None
    if isinstance(document, dict) and not all(map(str.isdecimal, document)):
        forms = [form for form in _FORMS if document.get(form) is not None]
        if len(forms) != 1:
            raise ValueError("it must hold exactly one of `q`, `probabilities` and `actions`")
        stated, document = forms[0], document[forms[0]]
    if isinstance(document, dict):  # A table that was a dict, by state.
        document = by_state(list(map(int, document)), list(document.values()), layout)
    return document, stated


def _fields(content: Any, layout: Layout, form: str | None) -> dict[str, Any]:
    cells = np.array(content, object)
    grid = (layout.height, layout.width)
    if cells.size == 0:
        raise ValueError("it holds no values")
    if cells.shape == (*grid, layout.n_actions):
        cells = cells.reshape(-1, layout.n_actions)
    if cells.ndim == 1 and any(isinstance(row, list | dict) for row in cells):
        raise ValueError(f"each state needs one action, or a list of {layout.n_actions} numbers")
    if form is None:
        for_each_state = cells.ndim < 2 or cells.shape == grid or 1 in cells.shape
        form = "actions" if for_each_state else _q_unless_in_doubt(cells)
    return {form: (cells.ravel() if form == "actions" else cells).tolist()}


def _q_unless_in_doubt(cells: Any) -> str:
    """Rows of a single 1 among zeros are the same policy either way."""
    try:
        rows = cells.astype(np.float64)
    except (TypeError, ValueError):
        return "q"  # The server names the cell at fault.
    rows = rows[np.nan_to_num(rows).any(axis=-1)]
    if (rows >= 0).all() and np.allclose(rows.sum(axis=-1), 1, atol=1e-3) and (rows % 1).any():
        raise ValueError("its rows sum to 1; say which they are: --as probabilities, or --as q")
    return "q"
