"""Grids as rows of text."""

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Ints
from rlcore.worlds.compiler import World

ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
AGENT = "@"


def arrows(world: World, actions: Ints) -> list[str]:
    """An arrow for each action, and the cell's symbol where it is -1. Empty without a grid."""
    if world.grid is None:
        return []
    actions = actions.reshape(world.grid.index.shape)
    pointing = np.array([ARROWS[name] for name in world.layout.actions])[actions]
    return _rows(np.where(actions >= 0, pointing, world.grid.symbols()))


def policy_text(world: World, actions: Ints) -> str:
    """The arrows or, without a grid, a line for each state."""
    names = world.layout.actions
    lines = arrows(world, actions) or [
        f"{state}: {names[action]}" for state, action in enumerate(actions.tolist()) if action >= 0
    ]
    return "\n".join(lines) + "\n"


def world_text(world: World, agent: int | None = None) -> str:
    """The grid, with the agent marked."""
    if world.grid is None:
        return f"{world.table.n_states} states\n" if agent is None else f"state {agent}\n"
    symbols = world.grid.symbols()
    if agent is not None:
        symbols.flat[agent] = AGENT
    return "\n".join(_rows(symbols)) + "\n"


def visits_text(world: World, visits: NDArray[np.integer]) -> str:
    """How often each state was visited, in aligned columns. Walls keep their symbol."""
    if world.grid is None:
        return "".join(f"{state}: {visits[state]}\n" for state in np.flatnonzero(visits))
    counts = visits.reshape(world.grid.index.shape).astype(str)
    cells = np.where(world.grid.where("wall"), world.grid.symbols(), counts)
    aligned = np.strings.rjust(cells, len(str(visits.max())))
    return "".join(" ".join(row) + "\n" for row in aligned.tolist())


def _rows(symbols: NDArray[np.str_]) -> list[str]:
    rows: list[str] = symbols.view(f"U{symbols.shape[1]}").ravel().tolist()
    return rows
