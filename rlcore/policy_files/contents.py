"""What a file holds, and the placing of labelled values in a table of states and actions."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.policy_files.labels import Label, action_numbers, bad_file, state_numbers
from rlcore.spec import numbers
from rlcore.worlds.compiler import World

Form = Literal["q", "probabilities", "actions"]
FORMS: tuple[Form, ...] = ("q", "probabilities", "actions")


class Contents(NamedTuple):
    values: Any  # An array or nested lists, in the order of the states.
    form: Form | None = None  # `None` if the file does not say.
    unlisted: Bools | None = None  # (states, actions) the entries that a keyed table leaves out.
    notes: tuple[str, ...] = ()


def keyed_actions(world: World, labels: Sequence[Label], actions: Sequence[Any]) -> Contents:
    """One action for each listed state."""
    placed = dict(zip(_distinct_states(world, labels).tolist(), actions, strict=True))
    values = [placed.get(state) for state in range(world.table.n_states)]
    return Contents(values, "actions", notes=_cell_notes(world, labels))


def keyed_rows(world: World, labels: Sequence[Label], rows: Floats) -> Contents:
    """A row of numbers for each listed state."""
    n_actions = world.table.n_actions
    if rows.ndim != 2 or rows.shape[1] != n_actions:
        raise bad_file(f"each state needs one action, or a list of {n_actions} numbers")
    return _placed(world, labels, _distinct_states(world, labels), slice(None), rows)


def keyed_entries(
    world: World, states: Sequence[Label], actions: Sequence[Label], values: Any
) -> Contents:
    """One number for each listed pair of a state and an action."""
    rows, columns = state_numbers(world, states), action_numbers(world, actions)
    counts = np.bincount(rows * world.table.n_actions + columns)
    if counts.max() > 1:
        state, action = divmod(int(counts.argmax()), world.table.n_actions)
        raise bad_file(f"the file lists state {state} with action {action} twice")
    if (values := numbers(values)).ndim != 1:
        raise bad_file("each pair of a state and an action needs one number")
    return _placed(world, states, rows, columns, values)


def _placed(
    world: World, labels: Sequence[Label], rows: Longs, columns: Longs | slice, values: Floats
) -> Contents:
    table = np.full((world.table.n_states, world.table.n_actions), np.nan)
    unlisted = np.ones(table.shape, np.bool_)
    table[rows, columns], unlisted[rows, columns] = values, False
    return Contents(table, None, unlisted, _cell_notes(world, labels))


def _distinct_states(world: World, labels: Sequence[Label]) -> Longs:
    states = state_numbers(world, labels)
    if (counts := np.bincount(states)).max() > 1:
        raise bad_file(f"the file lists state {counts.argmax()} twice")
    return states


def _cell_notes(world: World, labels: Sequence[Label]) -> tuple[str, ...]:
    """On a square grid, cells that were meant as (x, y) fit too."""
    shape = world.layout.shape
    if world.grid is None or shape is None or shape[0] != shape[1] or len(labels[0]) != 2:
        return ()
    return ("The file's cells were read as (row, column), from (0, 0) at the top left.",)
