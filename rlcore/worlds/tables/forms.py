"""The fields of a layout that can hold a table, and how they all become the field `table`."""

from collections.abc import Sized
from typing import Annotated, Any

from pydantic import Field, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from rlcore.refusal import quoted
from rlcore.spec import is_given, scalar, several, whole
from rlcore.worlds.outcomes import Outcomes
from rlcore.worlds.tables.columns import REQUIRED, read_columns
from rlcore.worlds.tables.matrices import read_matrices
from rlcore.worlds.tables.nested import read_nested
from rlcore.worlds.tables.transitions import bad_table

_OTHER_FORMS = ("P", "R", "action_first", "transitions", "states", "sink")


def with_one_table(fields: dict[str, Any]) -> dict[str, Any]:
    """A layout's fields, with `table` in place of `P` and `R` or of `transitions`."""
    given = {name: fields[name] for name in _OTHER_FORMS if is_given(fields.get(name))}
    rest = {name: value for name, value in fields.items() if name not in _OTHER_FORMS}
    if not given:
        return rest
    forms = [name for name in ("grid", "table", "P", "transitions") if is_given(fields.get(name))]
    if len(forms) > 1:
        raise bad_table(f"give either `{forms[0]}` or `{forms[1]}`, not both", forms[1])
    if "transitions" in given:
        _refuse_others(given, ("transitions", "states"))
        n_states = _length(rest.get("start")) or _length(rest.get("state_names"))
        n_actions = _length(rest.get("action_names"))
        return rest | {"table": read_columns(given["transitions"], n_states, n_actions)}
    if "P" not in given:
        _refuse_others(given, ())
    if "R" not in given:
        raise bad_table("`P` needs `R`, the reward for each state and action", "R")
    return rest | _from_matrices(given, has_names=is_given(rest.get("state_names")))


def _length(value: Any) -> int | None:
    entries: Sized = several(value) if is_given(value) else ()
    return len(entries) or None


def _refuse_others(given: dict[str, Any], allowed: tuple[str, ...]) -> None:
    if others := [name for name in given if name not in allowed]:
        raise bad_table(f"`{others[0]}` can only be given with `P`", others[0])


def _from_matrices(given: dict[str, Any], has_names: bool) -> dict[str, Any]:
    action_first = scalar(given.get("action_first"))
    if action_first is not None and not isinstance(action_first, bool):
        detail = f"`action_first` is {quoted(action_first)}; it must be true or false"
        raise bad_table(detail, "action_first")
    if action_first is None and "states" in given:  # Only `/mdp/dense` gives `states`.
        action_first = False
    fields: dict[str, Any] = {"table": read_matrices(given["P"], given["R"], action_first)}
    # `/mdp/dense` leaves out walls, so its rows may not have the numbers of the original states.
    numbers = [whole(state) for state in several(given.get("states", []))]
    if not has_names and numbers != list(range(len(numbers))):
        fields["state_names"] = [f"state {number}" for number in numbers]
    return fields


def _list_of(entry: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": entry}


def _by_number(entry: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [_list_of(entry), {"type": "object", "additionalProperties": entry}]}


_NUMBER, _FLAG = {"type": "number"}, {"type": ["number", "boolean"]}
_REWARDS = _list_of({"type": ["number", "null"]})
_COLUMNS = {
    "type": "object",
    "properties": dict.fromkeys(REQUIRED, _list_of(_NUMBER)) | {"terminated": _list_of(_FLAG)},
    "required": list(REQUIRED),
    "additionalProperties": False,
}
_OUTCOME = _list_of(_FLAG) | {"minItems": 4, "maxItems": 4}

NestedField = Annotated[
    Outcomes,
    GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(read_nested)),
    WithJsonSchema(_by_number(_by_number(_list_of(_OUTCOME)))),
]
ChancesField = Annotated[Any, WithJsonSchema(_list_of(_list_of(_list_of(_NUMBER))))]
RewardsField = Annotated[
    Any, WithJsonSchema({"anyOf": [_REWARDS, _list_of(_REWARDS), _list_of(_list_of(_REWARDS))]})
]
ColumnsField = Annotated[Any, WithJsonSchema(_COLUMNS)]
INPUT_ONLY: Any = Field(None, exclude=True)  # `with_one_table` always leaves such a field `None`.
