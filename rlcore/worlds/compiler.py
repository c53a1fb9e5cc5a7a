"""The compiler from a layout to its table."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.cache import remember
from rlcore.refusal import Refusal
from rlcore.worlds.grids.moves import Rules, list_outcomes
from rlcore.worlds.grids.rules import grid_rules
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes, normalised
from rlcore.worlds.table import TransitionTable
from rlcore.worlds.tiles import Grid, Kind

Columns = tuple[Floats, Ints, Floats, Bools]  # Probability, next state, reward and terminated.


@dataclass(frozen=True, eq=False)
class World:
    """A compiled layout. `grid` is for drawing only, and is `None` if a table was given."""

    layout: Layout
    table: TransitionTable
    grid: Grid | None
    # (states, actions) 1 for each available action. `None` if every action is always available.
    action_masks: NDArray[np.int8] | None = None

    @property
    def nbytes(self) -> int:
        masks = 0 if self.action_masks is None else self.action_masks.nbytes
        return self.table.nbytes + 2 * self.table.n_states + masks

    def cell(self, state: int) -> tuple[int, int] | None:
        """The row and column where a state is drawn, or `None` if it has no cell."""
        if self.grid is not None:
            return divmod(state, self.grid.width)
        cell = self.layout.cells[state] if self.layout.cells else None
        return None if cell is None else (cell[0], cell[1])


def compile_layout(layout: Layout) -> World:
    """The world that a layout describes. Worlds are cached and shared, so never change one."""
    if layout.base is not None:
        raise Refusal("bad_layout", "fill in the base first, with `layout.over(base)`", "base")
    world = remember(("world", layout.digest), lambda: _compile(layout))
    return replace(world, layout=layout)  # Layouts with the same rules may differ in name.


def count_outcomes(layout: Layout) -> int:
    """An upper bound on the length of the layout's table, found without building the table."""
    if layout.table is not None:
        n_without_actions = int(np.count_nonzero(~layout.table.has_actions))
        return len(layout.table.probability) + n_without_actions * len(layout.actions)
    return _most_outcomes(layout, _grid(layout))


def _compile(layout: Layout) -> World:
    if layout.table is not None:
        table = _compile_table(layout, layout.table)
        available = table.available
        return World(layout, table, None, None if available.all() else available.view(np.int8))
    grid = _grid(layout)
    return World(layout, _compile_grid(layout, grid), grid)


def _grid(layout: Layout) -> Grid:
    assert layout.grid is not None
    return Grid.read(layout.grid, layout.all_tiles)


def _most_outcomes(layout: Layout, grid: Grid) -> int:
    has_cliffs = any(tile.kind == "cliff" for tile in grid.tiles.values())
    if has_cliffs and np.count_nonzero(grid.where("start")) > 1:
        # Each fall has one outcome for each start, so the falls must be counted.
        return int(_list_outcomes(layout, grid_rules(layout, grid), room=0)[0][-1])
    branches = (3 if layout.slip else 1) * (3 if layout.gust and any(layout.wind) else 1)
    n_open = layout.n_states - int(np.count_nonzero(grid.where("wall")))
    return n_open * len(layout.actions) * branches


def _list_outcomes(layout: Layout, rules: Rules, room: int) -> tuple[Longs, Columns]:
    """A grid's offsets and columns. If `room` is 0, only the offsets are filled in."""
    offsets = np.empty(layout.n_states * len(layout.actions) + 1, np.int64)
    columns = np.empty(room), np.empty(room, np.int32), np.empty(room), np.empty(room, np.bool_)
    list_outcomes(rules, offsets, *columns)
    for column in columns:
        column.resize(min(room, int(offsets[-1])), refcheck=False)  # Frees the unused end.
    return offsets, columns


def _compile_grid(layout: Layout, grid: Grid) -> TransitionTable:
    rules = grid_rules(layout, grid)
    offsets, columns = _list_outcomes(layout, rules, _most_outcomes(layout, grid))
    exits: list[Kind] = ["goal", "trap"] if layout.tile_reward == "exit" else []
    acts = grid.where("floor", "start", "teleport", *exits).ravel()
    chances = np.full(len(rules.starts), 1 / len(rules.starts))
    return _table(offsets, columns, grid.where("goal").ravel(), acts, rules.starts, chances)


def _compile_table(layout: Layout, given: Outcomes) -> TransitionTable:
    outcomes = given if given.has_actions.all() else _with_terminal_states(given)
    # Kernels are compiled for writable arrays, and an unpickled layout may hold read-only ones.
    columns = (
        np.require(outcomes.probability, requirements="W"),
        np.require(outcomes.next_state, requirements="W"),
        np.require(outcomes.reward, requirements="W"),
        np.require(outcomes.terminated, requirements="W"),
    )
    goal = np.zeros(layout.n_states, np.bool_)
    goal[layout.goals or []] = True
    start = layout.start_probabilities
    assert start is not None
    starts = np.flatnonzero(start)
    chances = normalised(start, float(start.sum()))[starts]
    offsets = np.concatenate(([0], np.cumsum(outcomes.counts)))
    return _table(offsets, columns, goal, _acts(outcomes), starts, chances)


def _with_terminal_states(given: Outcomes) -> Outcomes:
    """Make each state without actions work like a grid's goal.

    Entering it ends the episode, and every action in it stays there with reward 0.
    """
    terminal = ~given.has_actions
    added = np.repeat(np.flatnonzero(terminal), given.counts.shape[1])  # One for each action.
    at = np.cumsum(given.counts.sum(axis=1))[added]
    return Outcomes(
        counts=np.where(terminal[:, None], 1, given.counts),
        probability=np.insert(given.probability, at, 1.0),
        next_state=np.insert(given.next_state, at, added),
        reward=np.insert(given.reward, at, 0.0),
        terminated=np.insert(given.terminated | terminal[given.next_state], at, True),
    )


def _acts(outcomes: Outcomes) -> Bools:
    """Whether each state has an outcome other than ending in place with reward 0."""
    per_state = outcomes.counts.sum(axis=1)
    state = np.repeat(np.arange(len(per_state), dtype=np.int32), per_state)
    matters = ~outcomes.terminated | (outcomes.next_state != state) | (outcomes.reward != 0)
    acts: Bools = np.logical_or.reduceat(matters, np.cumsum(per_state) - per_state)
    return acts


def _table(
    offsets: Longs, columns: Columns, goal: Bools, acts: Bools, starts: Longs, chances: Floats
) -> TransitionTable:
    n_states = len(goal)
    return TransitionTable(
        n_states,
        (len(offsets) - 1) // n_states,
        offsets,
        *columns,
        goal=goal,
        acts=acts,
        starts=starts.astype(np.int32),
        start_probability=chances,
        start_cumulative=np.cumsum(chances),
    )
