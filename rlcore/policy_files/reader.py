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
from rlcore.json_size import json_size
from rlcore.policy_files.contents import FORMS, Contents, Form
from rlcore.policy_files.documents import is_keyed_table, read_document
from rlcore.policy_files.labels import ambiguous_file, bad_file
from rlcore.policy_files.limits import check_count, limit
from rlcore.policy_files.numpy_files import NPY_START, NPZ_START, read_npy, read_npz
from rlcore.policy_files.printed import read_printed
from rlcore.policy_files.text import read_text
from rlcore.refusal import Refusal
from rlcore.spec import SUM_TOLERANCE
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

# What a file holds. "auto" says only that the bytes are a file, and not a request. By position,
# the columns are in the order of the actions, whatever the file calls them.
Stated = Literal[Form, "auto", "q_by_position", "probabilities_by_position"]

# Only the server's own responses have these fields, and a saved response is a file.
_RESPONSE_FIELDS = {"arrows", "notes", "variant", "at"}
_MAY_BE_PRINTED = re.compile(r"\s*(?:\(|[^\n]{0,200}[\[{])")


class PostedPolicy(NamedTuple):
    spec: EvaluationSpec
    notes: list[str]  # What the reader assumed.


def read_policy(
    data: bytes,
    world: World,
    stated: Stated | None = None,
    parse_json: Callable[[bytes], Any] = from_json,
) -> PostedPolicy:
    """Read a request to evaluate a policy, or a policy's file in JSON, text, `.npy` or `.npz`.

    A request may have options such as `gamma`. Of a file, only the policy is used.
    """
    form, _ = _meaning(stated)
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


def _meaning(stated: Stated | None) -> tuple[Form | None, bool]:
    """The form that was stated, if any, and whether its columns are to be read by position."""
    name, by_position, _ = (stated or "").partition("_by_position")
    return next((form for form in FORMS if form == name), None), bool(by_position)


def _read(
    data: bytes, world: World, stated: Stated | None, parse_json: Callable[[bytes], Any]
) -> tuple[Contents | None, Any]:
    """The policy, and the request's other fields. An ordinary request is all fields."""
    check_count(world, len(data), "bytes")
    if data.startswith(NPY_START):
        return Contents(read_npy(io.BytesIO(data), world)), {}
    if data.startswith(NPZ_START):
        return read_npz(data, world), {}
    if re.match(rb"\s*[\[{][^\0]", data) and data.isascii():  # This spares two large copies.
        return _from_document(_parse(data, world, parse_json), world, stated)
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise bad_file("the file is not text; save it as CSV, as JSON or with numpy.save")
    if re.match(r"\s*[\[{]", text):
        return _from_document(_parse(text.encode(), world, parse_json), world, stated)
    if stated is None and text.strip() in ("", "null"):
        return None, {}
    if _MAY_BE_PRINTED.match(text) and (printed := read_printed(text, world)) is not None:
        return _from_document(printed, world, stated)
    if re.search(r'^[ \t]*(\{|\[[\["])|=\s*(\{|\[\[)', text[:10_000], re.MULTILINE):
        raise bad_file("the file has other text before its JSON or its brackets; remove that text")
    return read_text(text, world, by_position=_meaning(stated)[1]), {}


def _parse(data: bytes, world: World, parse_json: Callable[[bytes], Any]) -> Any:
    """Parse a text that opens with a bracket: JSON, or else what Python prints."""
    if len(data) > limit(world, "values"):
        check_count(world, json_size(data).values, "values")
    try:
        return parse_json(data)
    except ValueError as error:
        is_too_large = isinstance(error, Refusal) and error.code == "too_large"
        is_json = re.match(rb'\s*\{\s*"', data)  # Python prints single quotes.
        if is_too_large or is_json or (printed := read_printed(data.decode(), world)) is None:
            raise
        return printed


def _from_document(
    document: Any, world: World, stated: Stated | None
) -> tuple[Contents | None, Any]:
    form, by_position = _meaning(stated)
    if not isinstance(document, dict):
        return read_document(document, world, form, by_position), {}
    given = [name for name in FORMS if document.get(name) is not None]
    if not given and is_keyed_table(document, world):
        return read_document(document, world, form, by_position), {}
    is_response = bool(document.keys() & _RESPONSE_FIELDS)
    if is_response and given == ["probabilities", "actions"]:
        given = ["probabilities"]  # A stochastic policy's `actions` are only its likeliest.
    is_file = bool(given) and (stated is not None or is_response)
    if len(given) != 1:
        if stated is None:
            return None, document
        raise bad_file("the file must hold exactly one of `q`, `probabilities` and `actions`")
    contents = read_document(document[given[0]], world, form or given[0], by_position)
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
    if (
        world.grid is None
        and _spans_the_states(shape, world)
        and shape[-1] != world.table.n_actions
    ):
        return "actions"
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
    axes = shape if form == "actions" else shape[:-1]
    if len(shape) == 3 and shape[:2] == world.layout.shape and world.grid is not None:
        values = _joined(values)
    elif world.grid is None and _spans_the_states(axes, world):
        for _ in axes[1:]:
            values = _joined(values)
        notes.append(
            f"The table's axes of {' × '.join(map(str, axes))} were read as the state, in "
            "row-major order: the last of them changes fastest."
        )
    elif form == "actions" and len(shape) == 2:
        if 1 not in shape and shape != world.layout.shape:
            raise bad_file(f"the file has {shape[0]} rows of {shape[1]}, not one action a state")
        values = _joined(values)
    elif len(shape) > 2 and shape[-1] > 1:  # R may put each number in a list of its own.
        states = world.layout.shape if world.grid else (world.table.n_states,)
        expected = (*(states or ()), *([] if form == "actions" else [world.table.n_actions]))
        raise bad_file(f"the table has the shape {shape}, and the layout needs {expected}")
    if form == "q" and contents.unlisted is not None:
        notes += _fill_unlisted(values, contents.unlisted, world.table)
    if isinstance(values, np.ndarray) and (form == "actions" or values.dtype.kind not in "iuf"):
        values = (values * 1 if values.dtype.kind == "b" else values).tolist()
    if form == "actions" and isinstance(values, list):
        values = [None if action != action else action for action in values]  # NaN is a blank.
    return values, notes


def _spans_the_states(axes: tuple[int, ...], world: World) -> bool:
    """Whether these are several axes, one for each feature of a state, with an entry for each."""
    is_drawn = axes == world.layout.shape
    return math.prod(axes) == world.table.n_states > max(axes, default=1) and not is_drawn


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
