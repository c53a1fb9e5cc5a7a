"""The compiler from a layout to its table."""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.memory import remember
from rlcore.refusal import Refusal
from rlcore.worlds.layout import Layout
from rlcore.worlds.moves import Branch, Moves
from rlcore.worlds.outcomes import Outcomes, normalised
from rlcore.worlds.table import Table
from rlcore.worlds.tiles import Grid


@dataclass(frozen=True, eq=False)
class World:
    """A compiled layout. `grid` is for drawing only, and is `None` if a table was given."""

    layout: Layout
    table: Table
    grid: Grid | None

    @property
    def nbytes(self) -> int:
        return self.table.nbytes + 2 * self.table.n_states

    def cell(self, state: int) -> tuple[int, int] | None:
        return None if self.grid is None else divmod(state, self.grid.width)


def compile_layout(layout: Layout) -> World:
    """The world that a layout describes. Worlds are cached and shared, so never change one."""
    if layout.base is not None:
        raise Refusal("bad_layout", "fill in the base first, with `layout.over(base)`", "base")
    world = remember(("world", layout.digest), lambda: _compile(layout))
    return World(layout, world.table, world.grid)  # Equal rules may go by different names.


def count_outcomes(layout: Layout) -> int:
    """At least the length of the layout's table, found without building it."""
    if layout.table is not None:
        return len(layout.table.probability)
    grid = _grid(layout)
    if grid.where("cliff").any() and grid.where("start").sum() > 1:
        return int(_counts(Moves(layout, grid), grid).sum())
    branches = (3 if layout.slip else 1) * (3 if layout.gust and any(layout.wind) else 1)
    return int((~grid.where("wall")).sum()) * 4 * branches


def _grid(layout: Layout) -> Grid:
    assert layout.grid is not None
    return Grid.read(layout.grid, layout.all_tiles)


def _compile(layout: Layout) -> World:
    if layout.table is not None:
        assert layout.start is not None
        goal = np.zeros(layout.n_states, np.bool_)
        goal[layout.goals or []] = True
        start = normalised(layout.start, float(layout.start.sum()))
        return World(layout, _table(layout.table, start, goal, _acts(layout.table)), None)
    grid = _grid(layout)
    starts = grid.where("start").ravel()
    acts = grid.where("floor", "start", "teleport").ravel()
    outcomes = _grid_outcomes(Moves(layout, grid), grid)
    table = _table(outcomes, starts / starts.sum(), grid.where("goal").ravel(), acts)
    return World(layout, table, grid)


def _table(outcomes: Outcomes, start: Floats, goal: Bools, acts: Bools) -> Table:
    starts = np.flatnonzero(start).astype(np.int32)
    # Kernels are compiled for writable arrays; a layout that came over a wire may hold others.
    columns = {name: np.require(value, requirements="W") for name, value in vars(outcomes).items()}
    counts = columns.pop("counts")
    return Table(
        n_states=counts.shape[0],
        n_actions=counts.shape[1],
        offsets=_offsets(counts),
        **columns,
        goal=goal,
        acts=acts,
        starts=starts,
        start_probability=start[starts],
        start_cumulative=np.cumsum(start[starts]),
    )


def _offsets(counts: Longs) -> Longs:
    return np.concatenate(([0], np.cumsum(counts)))


def _acts(outcomes: Outcomes) -> Bools:
    """Whether each state has an outcome other than ending in place for nothing."""
    n_states = len(outcomes.counts)
    state = np.repeat(np.arange(n_states), outcomes.counts.sum(axis=1))
    matters = ~outcomes.terminated | (outcomes.next_state != state) | (outcomes.reward != 0)
    return np.bincount(state[matters], minlength=n_states) > 0


def _falls(cliff: Bools, branch: Branch) -> Longs:
    """Which of a branch's moves go over a cliff. Each becomes one outcome for each start."""
    if not cliff.any():
        return np.empty(0, np.int64)
    return np.flatnonzero(cliff[branch.landing] & ~cliff[branch.states])


def _counts(moves: Moves, grid: Grid) -> Longs:
    """(states, actions) how many outcomes each pair has."""
    cliff, n_starts = grid.where("cliff").ravel(), int(grid.where("start").sum())
    counts = np.zeros((4, grid.index.size), np.int64)
    for action, own in enumerate(counts):
        for branch in moves.branches(action):
            own[branch.states] += 1
            own[branch.states[_falls(cliff, branch)]] += n_starts - 1
    return np.ascontiguousarray(counts.T)


def _grid_outcomes(moves: Moves, grid: Grid) -> Outcomes:
    cliff, starts = grid.where("cliff").ravel(), np.flatnonzero(grid.where("start"))
    counts = _counts(moves, grid)
    first = _offsets(counts)
    size = int(first[-1])
    probability, reward = np.empty(size), np.empty(size)
    next_state = np.empty(size, np.int32)
    for action in range(4):
        cursor = first[action:-1:4].copy()  # (states,) where each state's next outcome goes
        for branch in moves.branches(action):
            states, chance, landing, paid = branch
            at, fell = cursor[states], _falls(cliff, branch)
            probability[at], next_state[at], reward[at] = chance, landing, paid
            returns = at[fell, None] + np.arange(len(starts))  # (falls, starts)
            probability[returns], next_state[returns] = chance / len(starts), starts
            reward[returns] = paid[fell, None]
            at[fell] += len(starts) - 1
            cursor[states] = at + 1
    terminated = grid.where("goal", "trap", "cliff").ravel()[next_state]
    return Outcomes(counts, probability, next_state, reward, terminated)
