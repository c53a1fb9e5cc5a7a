"""The compiler from a layout to its table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.cache import remember
from rlcore.refusal import Refusal
from rlcore.worlds.coordinates import StateMap, state_map
from rlcore.worlds.families.grids import SYMBOLS, draw_grids
from rlcore.worlds.families.kinds import Maze, Obstacles, TableFamily
from rlcore.worlds.families.numbered import SomeWorlds, check_world, numbered_world, world_numbers
from rlcore.worlds.families.tables import draw_tables
from rlcore.worlds.grids.moves import Rules, list_outcomes
from rlcore.worlds.grids.rules import grid_rules
from rlcore.worlds.horizon import with_horizon
from rlcore.worlds.items import in_layers
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes, normalised
from rlcore.worlds.table import TransitionTable
from rlcore.worlds.tiles import Grid, Kind

Columns = tuple[Floats, Ints, Floats, Bools]  # Probability, next state, reward and terminated.

_MOST_OUTCOMES = 200_000_000  # A few fields of a layout must not be able to fill the memory.


@dataclass(frozen=True, eq=False)
class World:
    """A compiled layout. Of a family it is one world, and `layout` is that grid or table.

    `grid` is for drawing only. It has no layers, and is `None` if a table was given.
    """

    layout: Layout
    table: TransitionTable
    grid: Grid | None
    # (states, actions) 1 for each available action. `None` if every action is always available.
    action_masks: NDArray[np.int8] | None = None
    # How many worlds of a family lie side by side in the table, each with `layout.n_states` states.
    # If there are several, `layout` is the family, and a policy gets a grade in each of them.
    count: int = 1
    longest_episode: int = 0  # Every episode terminates within this many steps. 0 if not known.

    @property
    def nbytes(self) -> int:
        masks = 0 if self.action_masks is None else self.action_masks.nbytes
        return self.table.nbytes + 2 * self.table.n_states + masks

    @cached_property
    def state_map(self) -> StateMap:
        """Where each state is drawn, and what it is called."""
        return state_map(self.layout)

    def truncates_at(self, max_steps: int) -> int:
        """The step at which a cap truncates an episode, or 0 if they all terminate by then."""
        return 0 if 0 < self.longest_episode <= max_steps else max_steps

    def cell(self, state: int) -> tuple[int, int] | None:
        """A state's row and column, whatever its items and step, or `None` if it has no cell."""
        if self.grid is not None:
            return divmod(state % self.grid.index.size, self.grid.width)
        cells = self.layout.cells
        cell = cells[state % len(cells)] if cells else None
        return None if cell is None else (cell[0], cell[1])


def compile_layout(layout: Layout, world: int = 0) -> World:
    """The world that a layout describes or, of a family, the world with this number.

    Worlds are cached and shared, so never change one.
    """
    if layout.base is not None:
        raise Refusal("bad_layout", "fill in the base first, with `layout.over(base)`", "base")
    if isinstance(layout, SomeWorlds):
        numbers = range(layout.first, layout.first + layout.count)
        table = remember(("worlds", layout.digest), partial(compile_worlds, layout, numbers))
        return World(layout, table, None)
    if layout.family is not None:
        # Drawing a large world takes time too, so it is found by its number.
        key = ("world of a family", layout.digest, world)
        compiled = remember(key, partial(_compile_numbered, layout, world))
        # These are not part of the digest.
        own = {name: getattr(layout, name) for name in ("name", "description", "features")}
        return replace(compiled, layout=compiled.layout.model_copy(update=own))
    check_world(layout, world)
    compiled = remember(("world", layout.digest), lambda: _compile(layout))
    return replace(compiled, layout=layout)  # Layouts with the same rules may differ in name.


def _compile_numbered(family: Layout, number: int) -> World:
    _check_length(family)
    world = _compile(numbered_world(family, number))
    return replace(world, longest_episode=family.longest_episode)


def compile_worlds(layout: Layout, numbers: Sequence[int]) -> TransitionTable:
    """One or more worlds of a family, side by side in one table, which is not cached.

    State `s` of the `i`-th world is `i * layout.n_states + s`. Every world has the same starts,
    which are equally likely, and `starts` lists them for each world in turn.
    """
    family, count = layout.family, len(numbers)
    assert family is not None
    _check_length(layout, count)
    if isinstance(family, Maze | Obstacles):
        tiles = {symbol: layout.all_tiles[symbol] for symbol in SYMBOLS}
        table = _compile_grid(layout, Grid(tiles, draw_grids(family, world_numbers(numbers))))
    else:
        goal, start = _goals_and_start(numbered_world(layout))  # All the worlds have the same.
        outcomes = draw_tables(family, world_numbers(numbers))
        table = _compile_table(outcomes, np.tile(goal, count), np.tile(start, count))
    return with_horizon(table, layout.horizon, layout.base_states) if layout.horizon else table


def count_outcomes(layout: Layout) -> int:
    """An upper bound on the length of the layout's table, found without building the table.

    For a family, it holds for each of the worlds.
    """
    if isinstance(layout.family, TableFamily):
        count = layout.n_places * layout.family.n_actions * layout.family.branching
    elif layout.family is not None:
        count = layout.n_places * _outcomes_of_a_cell(layout)
    elif layout.table is not None:
        n_without_actions = int(np.count_nonzero(~layout.table.has_actions))
        count = len(layout.table.probability) + n_without_actions * len(layout.actions)
    else:
        count = _most_outcomes(layout, in_layers(_grid(layout), layout.items))
    return count * (layout.horizon or 1)


def _check_length(layout: Layout, n_worlds: int = 1) -> None:
    if (length := n_worlds * count_outcomes(layout)) > _MOST_OUTCOMES:
        detail = (
            f"with {layout.size_in_words}, the table would have {length:,} outcomes, and the "
            f"limit is {_MOST_OUTCOMES:,}"
        )
        raise Refusal("too_large", detail)


def _compile(layout: Layout) -> World:
    if layout.has_layers:
        _check_length(layout)
    grid = None
    if layout.table is not None:
        table = _compile_table(layout.table, *_goals_and_start(layout))
    else:
        grid = _grid(layout)
        table = _compile_grid(layout, in_layers(grid, layout.items))
    if layout.horizon:
        table = with_horizon(table, layout.horizon, layout.base_states)
    has_all_actions = grid is not None or (available := table.available).all()
    masks = None if has_all_actions else available.view(np.int8)
    return World(layout, table, grid, masks, longest_episode=layout.longest_episode)


def _grid(layout: Layout) -> Grid:
    assert layout.grid is not None
    return Grid.read(layout.grid, layout.all_tiles)


def _outcomes_of_a_cell(layout: Layout) -> int:
    branches = (3 if layout.slip else 1) * (3 if layout.gust and any(layout.wind) else 1)
    return len(layout.actions) * branches


def _most_outcomes(layout: Layout, grid: Grid) -> int:
    has_cliffs = any(tile.kind == "cliff" for tile in grid.tiles.values())
    if has_cliffs and np.count_nonzero(grid.where("start")) > 2 ** len(layout.items):
        # There are several starts, and a fall has one outcome for each, so falls must be counted.
        return int(_list_outcomes(layout, grid_rules(layout, grid), room=0)[0][-1])
    n_open = grid.index.size - int(np.count_nonzero(grid.where("wall")))
    return n_open * _outcomes_of_a_cell(layout)


def _list_outcomes(layout: Layout, rules: Rules, room: int) -> tuple[Longs, Columns]:
    """A grid's offsets and columns. If `room` is 0, only the offsets are filled in."""
    offsets = np.empty(len(rules.tile) * len(layout.actions) + 1, np.int64)
    columns = np.empty(room), np.empty(room, np.int32), np.empty(room), np.empty(room, np.bool_)
    list_outcomes(rules, offsets, *columns)
    for column in columns:
        column.resize(min(room, int(offsets[-1])), refcheck=False)  # Frees the unused end.
    return offsets, columns


def _compile_grid(layout: Layout, grid: Grid) -> TransitionTable:
    rules = grid_rules(layout, grid)
    offsets, columns = _list_outcomes(layout, rules, _most_outcomes(layout, grid))
    exits: list[Kind] = ["goal", "trap"] if layout.tile_reward == "exit" else []
    acts = grid.where("floor", "start", "teleport", "key", "coin", "door", *exits).ravel()
    # An episode begins with no items, but it may begin in any world of a family.
    starts = rules.starts if layout.family is None else np.flatnonzero(grid.where("start"))
    chances = np.full(len(starts), 1 / len(starts))
    return _table(offsets, columns, grid.where("goal").ravel(), acts, starts, chances)


def _goals_and_start(layout: Layout) -> tuple[Bools, Floats]:
    """(states,) whether each state of a table is a goal, and its probability of being the first."""
    goal = np.zeros(layout.n_places, np.bool_)
    goal[layout.goals or []] = True
    start = layout.start_probabilities
    assert start is not None
    return goal, start


def _compile_table(given: Outcomes, goal: Bools, start: Floats) -> TransitionTable:
    outcomes = given if given.has_actions.all() else _with_terminal_states(given)
    # Kernels are compiled for writable arrays, and an unpickled layout may hold read-only ones.
    columns = (
        np.require(outcomes.probability, requirements="W"),
        np.require(outcomes.next_state, requirements="W"),
        np.require(outcomes.reward, requirements="W"),
        np.require(outcomes.terminated, requirements="W"),
    )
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
