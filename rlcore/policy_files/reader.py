"""From the bytes of a request or a file to a policy that is ready to be graded."""

import io
import math
import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from bs4 import UnicodeDammit
from pydantic_core import from_json

from rlcore.arrays import Bools, Floats
from rlcore.exact.evaluation.request import EvaluationSpec
from rlcore.policy_files.contents import Contents, Form
from rlcore.policy_files.documents import is_keyed_table, read_document
from rlcore.policy_files.labels import ambiguous_file, bad_file
from rlcore.policy_files.text import read_text
from rlcore.refusal import Refusal
from rlcore.spec import SUM_TOLERANCE
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

# What a file holds. "auto" says only that the bytes are a file, and not a request.
Stated = Literal[Form, "auto"]

_FORMS: tuple[Form, ...] = ("q", "probabilities", "actions")
# Only the server's own responses have these fields, and a saved response is a file.
_RESPONSE_FIELDS = {"arrows", "notes", "variant", "at"}
_SPARE_BYTES, _BYTES_FOR_EACH_ENTRY = 100_000, 250


class PostedPolicy(NamedTuple):
    spec: EvaluationSpec
    notes: list[str]  # What the reader assumed.


def read_policy(
    data: bytes,
    world: World,
    stated: Stated | None = None,
    parse_json: Callable[[bytes], Any] = from_json,
) -> PostedPolicy:
    """Read a request to evaluate a policy, or a policy's file in JSON, text or `.npy`.

    A request may have options such as `gamma`. Of a file, only the policy is used.
    """
    form = None if stated == "auto" else stated
    try:
        contents, options = _read(data, world, stated, parse_json)
        if contents is not None:
            form = form or contents.form or _form_of(contents.values, world)
            values, notes = _completed(contents, form, world)
    except Refusal:
        raise
    except ValueError as error:
        raise bad_file(f"the policy cannot be read: {error}") from None
    if contents is None:
        return PostedPolicy(EvaluationSpec.model_validate(options), [])
    assert form is not None
    return PostedPolicy(EvaluationSpec.model_validate(options | {form: values}), notes)


def _read(
    data: bytes, world: World, stated: Stated | None, parse_json: Callable[[bytes], Any]
) -> tuple[Contents | None, Any]:
    """The policy, and the request's other fields. An ordinary request is all fields."""
    if data.startswith(b"\x93NUMPY"):
        return Contents(_array(data)), {}
    if re.match(rb"\s*[\[{][^\0]", data) and data.isascii():  # This spares two large copies.
        return _from_json(parse_json(data), world, stated)
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise bad_file("the file is not text; save it as CSV, as JSON or with numpy.save")
    if re.match(r"\s*[\[{]", text):
        return _from_json(parse_json(text.encode()), world, stated)
    if stated is None and text.strip() in ("", "null"):
        return None, {}
    if re.search(r'^[ \t]*(\{|\[[\["])', text[:10_000], re.MULTILINE):
        raise bad_file("the file has other text before its JSON; remove that text")
    most = _SPARE_BYTES + _BYTES_FOR_EACH_ENTRY * world.table.n_states * world.table.n_actions
    if len(text) > most:
        detail = f"the file has {len(text):,} characters; the limit for this layout is {most:,}"
        raise Refusal("too_large", detail)
    return read_text(text, world), {}


def _array(data: bytes) -> Any:
    file = io.BytesIO(data)
    try:
        old = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(file)
        # numpy reserves the memory that the header asks for before it reads the values.
        if dtype.kind in "biufU" and math.prod(shape) * max(dtype.itemsize, 1) <= len(data):
            return np.load(io.BytesIO(data))
    except ValueError:
        pass
    raise bad_file("the .npy file is cut short, or holds objects; save a plain array of numbers")


def _from_json(document: Any, world: World, stated: Stated | None) -> tuple[Contents | None, Any]:
    form = None if stated == "auto" else stated
    if not isinstance(document, dict):
        return read_document(document, world, form), {}
    given = [name for name in _FORMS if document.get(name) is not None]
    if not given and is_keyed_table(document, world):
        return read_document(document, world, form), {}
    is_response = bool(document.keys() & _RESPONSE_FIELDS)
    if is_response and given == ["probabilities", "actions"]:
        given = ["probabilities"]  # A stochastic policy's `actions` are only its likeliest.
    is_file = bool(given) and (stated is not None or is_response)
    if len(given) != 1:
        if stated is None:
            return None, document
        raise bad_file("the file must hold exactly one of `q`, `probabilities` and `actions`")
    contents = read_document(document[given[0]], world, form or given[0])
    options = {} if is_file else {k: v for k, v in document.items() if k != given[0]}
    return contents._replace(form=given[0]), options


def _shape_of(values: Any) -> tuple[int, ...]:
    """The shape of an array, or of nested lists as their first entries show it."""
    if isinstance(values, np.ndarray):
        return tuple(values.shape)
    return (len(values), *(_shape_of(values[0]) if values else ())) if type(values) is list else ()


def _form_of(values: Any, world: World) -> Form:
    """What a file holds that does not say so."""
    shape = _shape_of(values)
    if 0 in shape:
        raise bad_file("the file holds no values")
    is_rows = shape[-1:] == (world.table.n_actions,) and shape[0] == world.table.n_states > 1
    if len(shape) < 2 or (
        len(shape) == 2 and not is_rows and (1 in shape or shape == world.layout.shape)
    ):
        return "actions"
    try:
        rows = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        detail = f"each state needs one action, or a list of {world.table.n_actions} numbers"
        raise bad_file(detail) from None
    with np.errstate(all="ignore"):
        rows = np.nan_to_num(rows[np.nan_to_num(rows).any(axis=-1)])
        sum_to_1 = (rows >= 0).all() and np.allclose(rows.sum(axis=-1), 1, atol=SUM_TOLERANCE)
    if sum_to_1 and (rows % 1).any():  # A single 1 among zeros is the same policy either way.
        raise ambiguous_file(
            "the file's rows sum to 1, so they could be probabilities or Q-values; say which "
            "with `as` (in the command, --as probabilities or --as q)"
        )
    return "q"


def _completed(contents: Contents, form: Form, world: World) -> tuple[Any, list[str]]:
    """The values as the spec takes them: with one entry or row for each state."""
    values, notes, shape = contents.values, list(contents.notes), _shape_of(contents.values)
    if len(shape) == 3 and shape[:2] == world.layout.shape and world.grid is not None:
        values = _joined(values)
    elif form == "actions" and len(shape) == 2:
        if 1 not in shape and shape != world.layout.shape:
            raise bad_file(f"the file has {shape[0]} rows of {shape[1]}, not one action a state")
        values = _joined(values)
    if form == "q" and contents.unlisted is not None:
        notes += _fill_unlisted(values, contents.unlisted, world.table)
    if isinstance(values, np.ndarray) and (form == "actions" or values.dtype.kind not in "iuf"):
        values = (values * 1 if values.dtype.kind == "b" else values).tolist()
    if form == "actions" and isinstance(values, list):
        values = [None if action != action else action for action in values]  # NaN is a blank.
    return values, notes


def _joined(rows: Any) -> Any:
    """The rows of a grid, one after another."""
    if isinstance(rows, np.ndarray):
        return rows.reshape(-1, *rows.shape[2:])
    if any(type(row) is not list or len(row) != len(rows[0]) for row in rows):
        raise bad_file("the rows of the grid are not all equally long")
    return [entry for row in rows for entry in row]


def _fill_unlisted(q: Floats, unlisted: Bools, table: TransitionTable) -> list[str]:
    """Give values to the entries that a keyed table leaves out, and return notes that say so."""
    q[unlisted] = 0.0
    never_met = unlisted.all(axis=1) & table.acts
    needed = table.available & (table.acts & ~never_met)[:, None]
    missing, notes = unlisted & needed, []
    if never_met.any():
        notes.append(
            f"The table leaves out {never_met.sum():,} of the states where the agent acts (the "
            f"first is state {never_met.argmax()}). Their Q-values count as all zeros."
        )
    if missing.any() and np.array_equal(missing, _blocked_moves(table) & needed):
        q[missing] = -np.inf
        notes.append("The table leaves out exactly the blocked moves, so they are never chosen.")
    elif missing.any():
        notes.append(
            f"The table leaves out {missing.sum():,} of the actions of the states that it lists. "
            "Their Q-values count as zeros."
        )
    return notes


def _blocked_moves(table: TransitionTable) -> Bools:
    """(states, actions) whether the action more often than not leaves the agent where it is."""
    size = table.n_states * table.n_actions
    pairs = np.repeat(np.arange(size), np.diff(table.offsets))
    stays = table.probability * (table.next_state == pairs // table.n_actions)
    return np.bincount(pairs, stays, size).reshape(table.n_states, table.n_actions) > 0.5
