"""A grid layout's rules of movement and reward, turned into the arrays that `moves.py` reads."""

from itertools import product

import numpy as np

from rlcore.arrays import Bools, Ints, Longs, Records
from rlcore.worlds.grids.moves import BRANCH, MOVE, TILE_RULE, Rules
from rlcore.worlds.layout import DIRECTIONS, Direction, Layout
from rlcore.worlds.tiles import Grid, Tile


def grid_rules(layout: Layout, grid: Grid) -> Rules:
    """`grid` has a layer for each set of the layout's items, or for each of some worlds."""
    height = grid.index.shape[-2]
    tiles = np.zeros(len(grid.tiles), TILE_RULE)
    for number, tile in enumerate(grid.tiles.values()):
        for name, value in _tile_rule(layout, grid, tile).items():
            tiles[name][number] = value
    for bit, item in enumerate(layout.items):
        tiles["item"][list(grid.tiles).index(item.name)] = layout.n_places << bit
    top = bottom = np.empty(0, np.int32)  # Only the wind moves the agent more than one row.
    if any(layout.wind):
        top, bottom = _open_rows(grid.where("wall").reshape(-1, height, grid.width))
    moves, first_move, branches, first_branch = _branches(layout)
    return Rules(
        height=height,
        tile=grid.index.ravel(),
        tiles=tiles,
        wind=np.array(layout.wind or [0] * grid.width, np.int64),
        top=top,
        bottom=bottom,
        starts=np.flatnonzero(grid.where("start").ravel()[: layout.n_places]),
        moves=moves,
        first_move=first_move,
        branches=branches,
        first_branch=first_branch,
        step_reward=float(layout.step_reward),
        bump_reward=float(layout.bump),
    )


def _tile_rule(layout: Layout, grid: Grid, tile: Tile) -> dict[str, float]:
    """A tile's `TILE_RULE`, by field. A field that is left out is zero."""
    on_top = layout.step_reward if layout.tile_reward == "add" else 0.0
    reward = layout.step_reward if tile.reward is None else tile.reward + on_top
    if tile.kind == "wall":
        return {"wall": True}
    fixed = {"fixed": True, "fixed_state": -1, "entry_reward": layout.step_reward}
    if tile.to is not None:
        return fixed | {"fixed_state": tile.to[0] * grid.width + tile.to[1], "fixed_reward": reward}
    if layout.tile_reward == "exit" and tile.kind in ("goal", "trap"):
        return fixed | {"fixed_reward": reward, "fixed_ends": True}
    on_entry = {"entry_reward": reward, "teleport_reward": tile.reward or 0.0}
    if tile.kind in ("goal", "trap", "cliff"):
        return fixed | on_entry | {"ends": True, "cliff": tile.kind == "cliff"}
    return on_entry


def _branches(layout: Layout) -> tuple[Records, Longs, Records, Longs]:
    """The fields of `Rules` that list every combination of slip and gust that can happen."""
    actions = range(len(layout.actions))
    slips = [_slips(layout.actions, action, layout.slip) for action in actions]
    stays = [[(DIRECTIONS["stay"], 1.0)] for _ in actions]
    calm = [(0, 1.0)]
    windy = [(-1, layout.gust / 2), (0, 1 - layout.gust), (1, layout.gust / 2)]
    moves: dict[tuple[int, ...], int] = {}
    first_move, branches, first_branch = [0], [], [0]
    for kind, (ways, gusts) in enumerate(
        [(slips, calm), (slips, windy), (stays, calm), (stays, [])]
    ):
        for action in actions:
            for (direction, slip_chance), (gust, gust_chance) in product(ways[action], gusts):
                if (probability := slip_chance * gust_chance) > 0:
                    move = moves.setdefault((kind, *direction, gust), len(moves))
                    branches.append((move, probability))
            first_branch.append(len(branches))
        first_move.append(len(moves))
    records = np.array([(*move[1:], 0, 0.0, False, False) for move in moves], MOVE)
    return records, np.array(first_move), np.array(branches, BRANCH), np.array(first_branch)


def _slips(names: list[str], action: int, slip: float) -> list[tuple[Direction, float]]:
    """The directions that an action can go in, with their probabilities.

    The order is: one side, the intended direction, the other side. The first side is the one that
    comes first when counting down from the action's number. Gymnasium uses this order, so the same
    random numbers give the same moves.
    """
    down, right = intended = DIRECTIONS[names[action]]
    if intended == DIRECTIONS["stay"]:
        return [(intended, 1.0)]
    counting_down = [names[action - back] for back in range(len(names))]
    first, second = (
        DIRECTIONS[name]
        for name in dict.fromkeys([*counting_down, *DIRECTIONS])
        if DIRECTIONS[name] in ((right, -down), (-right, down))
    )
    return [(first, slip / 2), (intended, 1 - slip), (second, slip / 2)]


def _open_rows(walls: Bools) -> tuple[Ints, Ints]:
    """For each cell, the highest and the lowest row of its column with no wall in between.

    `walls` is (layers, rows, columns), and the rows of all layers are numbered in one sequence.
    """
    row = np.arange(walls[:, :, 0].size, dtype=np.int32).reshape(len(walls), -1, 1)
    top = np.maximum.accumulate(np.where(walls, row + 1, row[:, :1]), axis=1)
    bottom = np.minimum.accumulate(np.where(walls, row - 1, row[:, -1:])[:, ::-1], axis=1)
    return top.ravel(), bottom[:, ::-1].ravel()
