"""The student's Q-table as it stood before any update of the log.

The table holds the student's own logged values, never recomputed ones. So each update is judged
alone: rounding errors cannot add up, and one wrong update does not make the later ones wrong.
"""

import re
from collections.abc import Sequence
from itertools import count, islice
from typing import Any, Literal, NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.checker.log import ActionName, StateName, UpdateLog
from rlcore.checker.trajectory import Trajectory
from rlcore.refusal import Refusal, quoted
from rlcore.spec import numbers
from rlcore.worlds.outcomes import MAX_ACTIONS

Storage = Literal["kept", "reset_each_episode", "one_row"]

_MOST_ENTRIES = 8_000_000


class FirstTable(NamedTuple):
    """The table before the first update. Actions that the log never takes come last."""

    actions: list[ActionName]
    values: Floats  # (states, actions), with NaN where an action is not available


class StudentTable:
    """Looks up each entry's latest write by binary search, for many updates at once."""

    def __init__(self, path: Trajectory, first: FirstTable, storage: Storage) -> None:
        self._path, self._first = path, first.values
        self._row_stride = 0 if storage == "one_row" else len(first.actions)
        updates = np.arange(len(path.q))
        self._writes = np.sort(self._entries(path.state, path.action) + updates)
        self._oldest_write = np.zeros_like(updates)
        if storage == "reset_each_episode":
            self._oldest_write[1:] = np.maximum.accumulate((updates + 1) * path.ends)[:-1]

    def rows(self, states: Longs, updates: Longs) -> tuple[Floats, Bools]:
        """(updates, actions) a state's row before each update, and which entries were logged."""
        entries = self._entries(states[:, None], np.arange(self._first.shape[1]))
        position = np.searchsorted(self._writes, entries + updates[:, None]) - 1
        update = self._writes[position] - entries
        logged = (position >= 0) & (update >= self._oldest_write[updates, None])
        values = self._path.q[np.where(logged, update, 0)]
        return np.where(logged, values, self._first[states]), logged

    def _entries(self, states: Longs, actions: Longs) -> Longs:
        """A number for each entry, spaced so that an update's index can be added to it."""
        return (states * self._row_stride + actions) * len(self._path.q)


def uniform_table(path: Trajectory, value: float, width: int) -> FirstTable:
    """A table of this many actions that starts at one value."""
    actions = _with_untaken(path.actions, width)
    return FirstTable(actions, np.broadcast_to(value, (len(path.states), width)))


def given_table(log: UpdateLog, path: Trajectory) -> FirstTable:
    """The log's `initial_q`, for the states that the log meets."""
    table: Any = log.initial_q
    if isinstance(table, dict):
        table = {_key(name): row for name, row in table.items()}
    needed = set(path.state.tolist()) | set(path.next_state[~path.terminated].tolist())
    # R, Julia and MATLAB count from 1, which shows when the log uses the number after the last.
    first_state = int(len(table) in path.states and 0 not in path.states)
    rows = [_row(table, state, first_state) for state in path.states]
    if missing := [position for position in sorted(needed) if rows[position] is None]:
        raise _bad_table(f"has no row for state {quoted(path.states[missing[0]])}")
    example = rows[0]
    # A row may leave actions out, so a short log could stand for a very large table.
    if len(example) > MAX_ACTIONS or len(rows) * len(example) > _MOST_ENTRIES:
        limits = f"{MAX_ACTIONS:,} actions or {_MOST_ENTRIES:,} entries"
        raise Refusal("too_large", f"`initial_q` has more than {limits}", "initial_q")
    if isinstance(example, dict):
        names = {str(action) for action in path.actions}
        actions = [*path.actions, *(name for name in example if str(name) not in names)]
    elif isinstance(path.actions[0], str):
        raise _bad_table("needs rows that are keyed by action, because the actions have names")
    else:
        actions = _with_untaken(path.actions, len(example))
    if len(actions) != (log.n_actions or len(example)):
        raise _bad_table(f"has {len(example)} actions, which is not what the rest of the log says")
    try:
        values = numbers([_in_order(row, actions) for row in rows])
    except (ValueError, LookupError, TypeError):
        raise _bad_table(f"needs a number for each of {len(actions)} actions in each row") from None
    return FirstTable(actions, np.where(np.isfinite(values), values, np.nan))


def _with_untaken(taken: Sequence[ActionName], width: int) -> list[ActionName]:
    known = set(taken)
    untaken = (action for action in count(int(width in known)) if action not in known)
    return [*taken, *islice(untaken, max(width - len(taken), 0))]


def _key(state: object) -> str:
    """One spelling for `(0, 1)`, `[0, 1]` and `0,1`."""
    return re.sub(r"""[\s()\[\]'"]""", "", str(state))


def _row(table: Any, state: StateName, first_state: int) -> Any:
    if isinstance(table, dict):
        table = table.get(_key(state))
    else:
        for index in state if isinstance(state, tuple) else (state,):
            if not (isinstance(table, list) and isinstance(index, int)):
                return None
            table = table[index - first_state] if 0 <= index - first_state < len(table) else None
    return table if isinstance(table, list | dict) else None


def _in_order(row: Any, actions: list[Any]) -> list[Any]:
    if row is None:
        return [0.0] * len(actions)
    if isinstance(row, dict):
        by_name = {str(name): value for name, value in row.items()}
        return [by_name.get(str(action)) for action in actions]
    return [row[action - (len(row) in actions)] for action in actions]


def _bad_table(fault: str) -> Refusal:
    return Refusal("bad_log", f"`initial_q` {fault}", "initial_q")
