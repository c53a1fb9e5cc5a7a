"""The compiled loop that lists the outcome of every move on a grid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Bools, Floats, Ints, Longs, Records
from rlcore.kernel import bare, bare_kernel, index

# What the loop needs to know about one kind of tile.
TILE_RULE = np.dtype(
    [
        ("wall", np.bool_),
        ("cliff", np.bool_),
        ("ends", np.bool_),  # Entering the tile ends the episode.
        ("entry_reward", np.float64),
        ("teleport_reward", np.float64),  # Added when a teleport leads to the tile.
        ("item", np.int64),  # Added to the state on entering the tile, which takes its item.
        # On a fixed tile, such as a goal or a teleport, every action has the same single outcome.
        ("fixed", np.bool_),
        ("fixed_state", np.int64),  # The next cell, or -1 to stay in place.
        ("fixed_reward", np.float64),
        ("fixed_ends", np.bool_),
    ],
    align=True,
)
# One way that the agent can move. The loop fills in the last four fields for each cell in turn.
MOVE = np.dtype(
    [
        *((name, np.int64) for name in ("down", "right", "gust", "landing")),
        ("reward", np.float64),
        ("ends", np.bool_),
        ("falls", np.bool_),  # The agent falls off a cliff, and returns to any start.
    ],
    align=True,
)
# One way that an action can turn out.
BRANCH = np.dtype([("move", np.int64), ("probability", np.float64)])
CALM, WINDY, FIXED, WALL = range(4)  # Each kind of cell has its own moves and branches.


class Rules(NamedTuple):
    """A grid's rules as arrays.

    The grid may have several layers of `height` rows: one for each set of items, or for each world
    of a family. Their rows are numbered in one sequence, and no move leaves its layer.
    """

    height: int
    tile: NDArray[np.uint8]  # (states,) each cell's position in `tiles`
    tiles: Records  # (kinds of tile,) of TILE_RULE
    wind: Longs  # (columns,)
    top: Ints  # (states,) the highest row that the agent can be blown to from each cell
    bottom: Ints  # (states,) the lowest such row
    starts: Longs  # (starts,) in the first layer
    moves: Records  # (moves,) of MOVE, by kind of cell
    first_move: Longs  # (4 + 1,) where each kind's moves begin
    branches: Records  # (branches,) of BRANCH, by kind of cell and then by action
    first_branch: Longs  # (4 * actions + 1,) where each action's branches begin
    step_reward: float
    bump_reward: float


@bare
def _is_open(rules: Rules, first_row: int, row: int, column: int) -> bool:
    width = len(rules.wind)
    if row < first_row or row >= first_row + rules.height or column < 0 or column >= width:
        return False
    return not rules.tiles[rules.tile[index(row * width + column)]].wall


@bare
def _landing(
    rules: Rules, first_row: int, row: int, column: int, down: int, right: int, push: int
) -> int:
    """The state where a move ends, when the wind pushes `push` cells upwards."""
    width = len(rules.wind)
    if push == 0:
        if _is_open(rules, first_row, row + down, column + right):
            return (row + down) * width + column + right
        return row * width + column
    target_row = row + down - push
    next_row = row + (target_row > row) - (target_row < row)
    if down != 0 and right != 0 and _is_open(rules, first_row, next_row, column + right):
        row, column = next_row, column + right  # A diagonal move may pass between two walls.
    elif _is_open(rules, first_row, row, column + right):
        column += right
    cell = row * width + column
    if target_row < rules.top[cell]:
        target_row = rules.top[cell]
    if target_row > rules.bottom[cell]:
        target_row = rules.bottom[cell]
    return target_row * width + column


@bare_kernel
def list_outcomes(
    rules: Rules,
    offsets: Longs,
    probability: Floats,
    next_state: Ints,
    reward: Floats,
    terminated: Bools,
) -> None:
    """Fill the columns of a table. If the last four are empty, only `offsets` is filled."""
    width, n_actions = len(rules.wind), len(rules.first_branch) // 4
    n_starts, writing = len(rules.starts), len(probability) > 0
    first_row = row = column = count = offsets[0] = 0
    for state in range(len(rules.tile)):
        here, wind = rules.tiles[rules.tile[state]], rules.wind[index(column)]
        kind = WALL if here.wall else FIXED if here.fixed else WINDY if wind else CALM
        for number in range(rules.first_move[kind], rules.first_move[kind + 1]):
            move = rules.moves[index(number)]
            push = wind + (move.gust if wind > 0 else -move.gust)
            if here.fixed:
                move.landing = (
                    state if here.fixed_state < 0 else first_row * width + here.fixed_state
                )
            else:
                move.landing = _landing(rules, first_row, row, column, move.down, move.right, push)
            there = rules.tiles[rules.tile[index(move.landing)]]
            if here.fixed:
                move.reward = here.fixed_reward
                if here.fixed_state >= 0:
                    move.reward += there.teleport_reward
                    move.landing += there.item
            elif move.landing != state:
                move.reward = there.entry_reward
                move.landing += there.item
            elif move.down == push and move.right == 0:
                move.reward = rules.step_reward  # The agent stays without hitting anything.
            else:
                move.reward = rules.bump_reward
            move.ends, move.falls = there.ends | here.fixed_ends, there.cliff & (not here.cliff)
        for action in range(n_actions):
            group = index(kind * n_actions + action)
            for number in range(rules.first_branch[group], rules.first_branch[group + 1]):
                branch = rules.branches[index(number)]
                move, at = rules.moves[index(branch.move)], index(count)
                count += n_starts if move.falls else 1
                if writing and move.falls:
                    for start in rules.starts:
                        probability[at] = branch.probability / n_starts
                        next_state[at] = first_row * width + start
                        reward[at], terminated[at] = move.reward, False
                        at = index(at + 1)
                elif writing:
                    probability[at], next_state[at] = branch.probability, move.landing
                    reward[at], terminated[at] = move.reward, move.ends
            offsets[index(state * n_actions + action + 1)] = count
        column += 1
        if column == width:
            row, column = row + 1, 0
            if row == first_row + rules.height:
                first_row = row
