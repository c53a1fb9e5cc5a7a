"""Generated layouts, as the fields to post."""

import random
from typing import Any

import numpy as np

Fields = dict[str, Any]


def scattered(size: int, seed: int = 1, **fields: Any) -> Fields:
    """A square with 15% walls, and a start and a goal in opposite corners."""
    cells = np.where(np.random.default_rng(seed).random((size, size)) < 0.15, "#", ".")
    cells[:2, :3] = cells[-2:, -3:] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    return {"grid": ["".join(row) for row in cells.tolist()], **fields}


def maze(size: int, **fields: Any) -> Fields:
    """A maze dug depth first, of odd size."""
    rng, cells, trail = random.Random(1), [["#"] * size for _ in range(size)], [(0, 0)]
    cells[0][0] = "S"
    while trail:
        row, column = trail[-1]
        beside = [(row + 2, column), (row - 2, column), (row, column + 2), (row, column - 2)]
        closed = [
            (r, c) for r, c in beside if 0 <= r < size and 0 <= c < size and cells[r][c] == "#"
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
