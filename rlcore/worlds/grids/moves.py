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
        # On a fixed tile, such as a goal or a teleport, every action has the same single outcome.
        ("fixed", np.bool_),
        ("fixed_state", np.int64),  # The next state, or -1 to stay in place.
        ("fixed_reward", np.float64),
        ("fixed_ends", np.bool_),
    ],
    align=True,
)
# One way that an action can turn out.
BRANCH = np.dtype(
    [("down", np.int64), ("right", np.int64), ("gust", np.int64), ("probability", np.float64)]
)


class Rules(NamedTuple):
    """A grid's rules as arrays."""

    tile: NDArray[np.uint8]  # (states,) each cell's position in `tiles`
    tiles: Records  # (kinds of tile,) of TILE_RULE
    wind: Longs  # (columns,)
    top: Ints  # (states,) the highest row that the agent can be blown to from each cell
    bottom: Ints  # (states,) the lowest such row
    starts: Longs  # (starts,)
    branches: Records  # (branches,) of BRANCH, for each action in calm columns and then in windy
    first_branch: Longs  # (2 * actions + 1,) where each action's branches begin
    step_reward: float
    bump_reward: float


@bare
def _is_open(rules: Rules, height: int, row: int, column: int) -> bool:
    width = len(rules.wind)
    if row < 0 or row >= height or column < 0 or column >= width:
        return False
    return not rules.tiles[rules.tile[index(row * width + column)]].wall


@bare
def _landing(
    rules: Rules, height: int, row: int, column: int, down: int, right: int, push: int
) -> int:
    """The state where a move ends, when the wind pushes `push` cells upwards."""
    width = len(rules.wind)
    if push == 0:
        if _is_open(rules, height, row + down, column + right):
            return (row + down) * width + column + right
        return row * width + column
    target_row = row + down - push
    next_row = row + (target_row > row) - (target_row < row)
    if down != 0 and right != 0 and _is_open(rules, height, next_row, column + right):
        row, column = next_row, column + right  # A diagonal move may pass between two walls.
    elif _is_open(rules, height, row, column + right):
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
    """Fill the columns of a `Table`. If the last four are empty, only `offsets` is filled."""
    width, n_actions = len(rules.wind), len(rules.first_branch) // 2
    height, n_starts = len(rules.tile) // width, len(rules.starts)
    writing = len(probability) > 0
    row = column = count = offsets[0] = 0
    for state in range(len(rules.tile)):
        here, wind = rules.tiles[rules.tile[state]], rules.wind[column]
        for action in range(n_actions):
            group = action + (n_actions if wind else 0)
            first, last = rules.first_branch[group], rules.first_branch[group + 1]
            if here.wall or here.fixed:
                last = first + here.fixed
            for number in range(first, last):
                if here.fixed:
                    landing = state if here.fixed_state < 0 else here.fixed_state
                    chance, paid = 1.0, here.fixed_reward
                else:
                    branch = rules.branches[index(number)]
                    push = wind + (branch.gust if wind > 0 else -branch.gust)
                    landing = _landing(rules, height, row, column, branch.down, branch.right, push)
                    chance = branch.probability
                    if landing != state:
                        paid = rules.tiles[rules.tile[index(landing)]].entry_reward
                    elif branch.down == push and branch.right == 0:
                        paid = rules.step_reward  # The agent stays without hitting anything.
                    else:
                        paid = rules.bump_reward
                there = rules.tiles[rules.tile[index(landing)]]
                if there.cliff and not here.cliff:  # The agent falls, and returns to any start.
                    for start in range(n_starts if writing else 0):
                        at = count + start
                        probability[at], next_state[at] = chance / n_starts, rules.starts[start]
                        reward[at], terminated[at] = paid, False
                    count += n_starts
                else:
                    if writing:
                        at = index(count)
                        probability[at], next_state[at] = chance, landing
                        reward[at], terminated[at] = paid, there.ends or here.fixed_ends
                    count += 1
            offsets[index(state * n_actions + action + 1)] = count
        column += 1
        if column == width:
            row, column = row + 1, 0
