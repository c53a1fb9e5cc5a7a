"""A table in the form of Gymnasium's `env.unwrapped.P`: outcomes inside actions inside states."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from rlcore.arrays import Floats, Longs
from rlcore.refusal import quoted
from rlcore.worlds.outcomes import MAX_ACTIONS, Outcomes
from rlcore.worlds.tables.long_json import pieces_of
from rlcore.worlds.tables.transitions import (
    Transitions,
    bad_table,
    check_state_count,
    checked_outcomes,
    number_column,
    pair_by_number,
)

_NAMES = ("probability", "next state", "reward", "terminated")
_FORM = "its outcomes must be a list of [probability, next state, reward, terminated]"
_ACTION_NUMBERS = {str(number): number for number in range(MAX_ACTIONS)}


def read_nested(table: Any) -> Outcomes:
    """Read `table[state][action] = [(probability, next state, reward, terminated), ...]`."""
    if isinstance(table, Outcomes):
        return table
    numbers: list[int] = []
    parts, n_actions, n_transitions = [], 0, 0
    for piece in pieces_of(table):
        pairs = []
        for state, entry in _states(piece, first=len(numbers)):
            numbers.append(state)
            pairs += [(state, action, outcomes) for action, outcomes in _actions(entry, state)]
        if pairs:
            states, actions, outcomes = zip(*pairs, strict=True)
            n_actions = max(n_actions, max(actions) + 1)
            parts.append(_columns(states, actions, outcomes))
            n_transitions += len(parts[-1][0])
        check_state_count(len(numbers), n_transitions, "table")
    if missing := set(range(len(numbers))).difference(numbers):
        detail = f"the table has no state {min(missing)}; number the states from 0, without gaps"
        raise bad_table(detail, "table")
    if not parts:
        raise bad_table("the table has no actions; give at least one state an action", "table")
    columns: list[Any] = [np.concatenate(column) for column in zip(*parts, strict=True)]
    parts.clear()
    return checked_outcomes(Transitions(*columns), (len(numbers), n_actions), "table")


def _states(piece: Any, first: int) -> Iterator[tuple[int, Any]]:
    """Each state's number and entry. A key that is not a number leaves a gap in the numbers."""
    if isinstance(piece, dict):
        for key, entry in piece.items():
            yield int(key) if str(key).isdecimal() and len(str(key)) < 10 else -1, entry
    elif isinstance(piece, list | tuple):
        yield from enumerate(piece, first)
    else:
        raise bad_table("the table must be a list or an object with at least one state", "table")


def _actions(entry: Any, state: int) -> Iterator[tuple[int, Any]]:
    """Each action's number and outcomes. Actions that are left out are not available."""
    if isinstance(entry, dict):
        for key, outcomes in entry.items():
            if (action := _ACTION_NUMBERS.get(str(key))) is None:
                detail = (
                    f"state {state} has the action {quoted(key)}; number the actions from 0 to "
                    f"at most {MAX_ACTIONS - 1}, and give their names in `action_names`"
                )
                raise bad_table(detail, "table")
            yield action, outcomes
    elif isinstance(entry, list | tuple):
        if len(entry) > MAX_ACTIONS:
            detail = f"state {state} has {len(entry):,} actions, and the limit is {MAX_ACTIONS:,}"
            raise bad_table(detail, "table")
        yield from enumerate(entry)
    elif entry is not None:
        raise bad_table(f"state {state} must be a list or an object of actions", "table")


def _columns(
    states: Sequence[int], actions: Sequence[int], listed: Sequence[Any]
) -> list[Floats | Longs]:
    """The columns of `Transitions`, given the list of outcomes of each state and action."""
    listed = [() if outcomes is None else outcomes for outcomes in listed]
    for state, action, outcomes in zip(states, actions, listed, strict=True):
        if not isinstance(outcomes, list | tuple):
            raise bad_table(f"{pair_by_number(state, action)}: {_FORM}", "table")
    counts = list(map(len, listed))
    state_column, action_column = np.repeat(states, counts), np.repeat(actions, counts)

    def place(at: int) -> str:
        return pair_by_number(state_column[at], action_column[at])

    outcomes = list(chain.from_iterable(listed))
    if not (set(map(type, outcomes)) <= {list, tuple} and set(map(len, outcomes)) <= {4}):
        for at, outcome in enumerate(outcomes):
            if not isinstance(outcome, list | tuple) or len(outcome) != 4:
                raise bad_table(f"{place(at)}: {_FORM}, but one is {quoted(outcome)}", "table")
    flat = list(chain.from_iterable(outcomes))
    values = [number_column(flat[at::4], name, place, "table") for at, name in enumerate(_NAMES)]
    return [state_column, action_column, *values]
