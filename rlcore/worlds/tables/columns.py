"""A table as the columns that `/mdp` gives, with one entry in each for every transition."""

from typing import Any

import numpy as np

from rlcore.arrays import Floats
from rlcore.refusal import quoted
from rlcore.spec import several
from rlcore.worlds.outcomes import MAX_ACTIONS, Outcomes
from rlcore.worlds.tables.long_json import pieces_of
from rlcore.worlds.tables.transitions import (
    MAX_PAIRS,
    Transitions,
    bad_table,
    check_numbering,
    checked_outcomes,
    number_column,
)

REQUIRED = ("state", "action", "probability", "next_state", "reward")
_FIELD = "transitions"


def read_columns(given: Any, n_states: int | None, n_actions: int | None) -> Outcomes:
    """Read `transitions`. A count that is `None` is taken from the largest number in use."""
    expected = f"{', '.join(REQUIRED)} and, optionally, terminated"
    if not isinstance(given, dict):
        raise bad_table(f"`transitions` must be an object of columns: {expected}", _FIELD)
    if unknown := [name for name in given if name not in (*REQUIRED, "terminated")]:
        detail = f"`transitions` has the unknown column {quoted(unknown[0])}; use {expected}"
        raise bad_table(detail, _FIELD)
    if missing := [name for name in REQUIRED if given.get(name) is None]:
        raise bad_table(f"`transitions` has no column `{missing[0]}`; give {expected}", _FIELD)
    columns = {name: _column(value, name) for name, value in given.items() if value is not None}
    state, action, probability, next_state, reward = (columns[name] for name in REQUIRED)
    for name, column in columns.items():
        if len(column) != len(state):
            detail = f"the column `{name}` has {len(column):,} entries, and `state` has"
            raise bad_table(f"{detail} {len(state):,}; make them equally long", _FIELD)

    check_numbering(state, n_states or MAX_PAIRS, "state", _row, _FIELD)
    check_numbering(next_state, n_states or MAX_PAIRS, "next state", _row, _FIELD)
    check_numbering(action, n_actions or MAX_ACTIONS, "action", _row, _FIELD)
    shape = (
        n_states or int(max(state.max(initial=0), next_state.max(initial=0))) + 1,
        n_actions or int(action.max(initial=0)) + 1,
    )
    states, actions = state.astype(np.int64), action.astype(np.int64)
    ended = columns.get("terminated")
    transitions = Transitions(states, actions, probability, next_state, reward, ended)
    return checked_outcomes(transitions, shape, _FIELD, _row)


def _row(at: int) -> str:
    return f"row {at:,} of `transitions` (counting from 0)"


def _column(value: Any, name: str) -> Floats:
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf":
        return value.astype(np.float64)
    parts, done = [], 0
    for piece in pieces_of(value):
        parts.append(number_column(several(piece), name, lambda at: _row(done + at), _FIELD))  # noqa: B023
        done += len(parts[-1])
    return np.concatenate(parts)
