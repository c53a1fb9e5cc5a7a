"""Generated layouts, as the fields to post."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

Fields = dict[str, Any]
Shape = tuple[int, int]


def scattered(size: int, seed: int = 1, **fields: Any) -> Fields:
    """A square with 15% walls, and a start and a goal in opposite corners."""
    return _grid((size, size), {"#": 0.15}, seed=seed, **fields)


def maze(height: int, width: int | None = None, **fields: Any) -> Fields:
    """A maze dug depth first. Its sides must be odd, and by default it is square."""
    width = width or height
    rng, cells, trail = random.Random(1), [["#"] * width for _ in range(height)], [(0, 0)]
    cells[0][0] = "S"
    while trail:
        row, column = trail[-1]
        beside = [(row + 2, column), (row - 2, column), (row, column + 2), (row, column - 2)]
        closed = [
            (r, c) for r, c in beside if 0 <= r < height and 0 <= c < width and cells[r][c] == "#"
        ]
        if not closed:
            trail.pop()
            continue
        r, c = rng.choice(closed)
        cells[r][c] = cells[(row + r) // 2][(column + c) // 2] = "."
        trail.append((r, c))
    cells[-1][-1] = "G"
    return {"grid": ["".join(row) for row in cells], **fields}


def random_table(states: int, actions: int = 5, outcomes: int = 5) -> Fields:
    rng, shape = np.random.default_rng(1), (states, actions, outcomes)
    chances = rng.dirichlet(np.ones(outcomes), shape[:2])
    columns = [chances, rng.integers(states, size=shape), rng.normal(size=shape), np.zeros(shape)]
    return {"table": np.stack(columns, axis=-1).tolist(), "start": [1] + [0] * (states - 1)}


def _grid(
    shape: Shape,
    shares: dict[str, float],
    goal: tuple[int, int] = (-1, -1),
    seed: int = 1,
    **fields: Any,
) -> Fields:
    """A grid with these shares of its cells filled at random, and its start at the top left."""
    cells, draws = np.full(shape, "."), np.random.default_rng(seed).random(shape)
    for symbol, share in shares.items():
        cells[(draws >= 0) & (draws < share)] = symbol
        draws -= share
    cells[:2, :3] = cells[-2:, -3:] = "."
    cells[0, 0], cells[goal] = "S", "G"
    return {"grid": ["".join(row) for row in cells.tolist()], **fields}


def _traps(shape: Shape) -> Fields:
    return _grid(shape, {"#": 0.15, "X": 0.01}, (shape[0] // 2, shape[1] // 2), slip=0.2)


def _lake(shape: Shape) -> Fields:
    holes = {"X": {"kind": "trap", "reward": 0}}
    return _grid(shape, {"X": 0.05}, slip=2 / 3, step_reward=0, tiles=holes)


def _wind(shape: Shape) -> Fields:
    """The bands of wind of Sutton and Barto's windy gridworld, repeated, with gusts."""
    wind = np.resize([0, 0, 0, 1, 1, 1, 2, 2, 1, 0], shape[1]).tolist()
    return _grid(shape, {}, (shape[0] // 2, -3), wind=wind, gust=2 / 3, step_reward=-1)


# Each kind of world that the solver is measured on, by its height and width.
KINDS: dict[str, Callable[[Shape], Fields]] = {
    "walls": lambda shape: _grid(shape, {"#": 0.15}, slip=0.2),
    "traps": _traps,
    "lake": _lake,
    "open": lambda shape: _grid(shape, {}, slip=0.2),
    "maze": lambda shape: maze(shape[0] | 1, shape[1] | 1),
    "wind": _wind,
    "goals": lambda shape: _grid(shape, {"#": 0.15, "G": 0.005}, slip=0.2),
    "paying": lambda shape: _grid(shape, {"#": 0.15, "X": 0.01}, slip=0.2, step_reward=0.04),
    "table": lambda shape: random_table(shape[0] * shape[1] // 4),
}
