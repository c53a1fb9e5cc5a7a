"""Worlds and policies as text."""

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Bools, Floats, Ints
from rlcore.worlds.compiler import World
from rlcore.worlds.items import taken

ARROWS = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "up_left": "↖",
    "up_right": "↗",
    "down_left": "↙",
    "down_right": "↘",
    "stay": "○",
}
# One character for several straight moves. It has an arm in the direction of each.
BRANCHES = {
    "↑↓": "↕",
    "←→": "↔",
    "↑←": "┘",
    "↑→": "└",
    "↓←": "┐",
    "↓→": "┌",
    "↑↓←": "┤",
    "↑↓→": "├",
    "↑←→": "┴",
    "↓←→": "┬",
    "↑↓←→": "┼",
}
SEVERAL = "*"  # Several moves that no single character can show, such as ↗ and →.
AGENT = "@"
# An action has no arrow if it is this many times less likely than its state's likeliest one.
# Otherwise a softmax policy, which gives every action some chance, would always look random.
RARE = 20

# (states, actions) a stochastic policy's probabilities, or true for each action that ties.
Shares = Floats | Bools


def action_shares(world: World, actions: Ints, shares: Shares | None) -> Floats:
    """(states, actions) the weight of each action to show. It is 0 where `actions` is -1."""
    if shares is None:
        shares = actions[:, None] == np.arange(world.table.n_actions)
    return np.where((actions >= 0)[:, None] & (shares > 0), shares, 0.0)


def arrows(world: World, actions: Ints, shares: Shares | None = None) -> list[str]:
    """A grid's rows, with one character for the actions of each cell.

    A cell whose action is -1 keeps its own symbol. There are no rows unless each state is a cell.
    """
    if world.grid is None or world.layout.has_layers:
        return []
    return _arrow_rows(world, actions, shares)


def _arrow_rows(world: World, actions: Ints, shares: Shares | None) -> list[str]:
    texts, index = _arrow_sets(world, actions, shares)
    characters = [text if len(text) < 2 else BRANCHES.get(text, SEVERAL) for text in texts]
    cells = np.array(characters, "U1").view(np.uint32).take(index)  # Numbers are quicker than text.
    return _rows((cells + (cells == 0) * _symbols(world).view(np.uint32)).view("U1"))


def policy_text(world: World, actions: Ints, shares: Shares | None = None) -> str:
    """The arrows of a grid or, for a table, a line for each state."""
    if world.grid is None:
        return _policy_lines(world, actions, shares)
    texts, index = _arrow_sets(world, actions, shares)
    if all(len(text) < 2 or text in BRANCHES for text in texts):
        return _in_panels(world, _arrow_rows(world, actions, shares))
    cells = np.array(texts)[index]
    return _in_panels(world, _aligned(np.where(cells == "", _symbols(world), cells)))


def world_text(world: World, agent: int | None = None) -> str:
    """The grid, with the agent marked. If a state is more than its cell, it is named too."""
    layout = world.layout
    if world.grid is None:
        if agent is None:
            return f"{world.table.n_states} states\n"
        name = world.state_map.name(agent)
        return f"{name}\n" if name == f"state {agent}" else f"state {agent}: {name}\n"
    symbols = world.grid.symbols()
    if agent is None:
        return "\n".join(_rows(symbols)) + "\n"
    layer, cell = divmod(agent, layout.n_places)
    symbols.flat[[item.cell for bit, item in enumerate(layout.items) if layer >> bit & 1]] = "."
    symbols.flat[cell] = AGENT
    return "\n".join(_rows(symbols) + [world.state_map.name(agent)] * layout.has_layers) + "\n"


def visits_text(world: World, visits: NDArray[np.integer]) -> str:
    """How often each state was visited, in aligned columns. Walls keep their symbol."""
    if world.grid is None:
        return "".join(f"{state}: {visits[state]}\n" for state in np.flatnonzero(visits))
    symbols = _symbols(world)
    counts = visits.reshape(symbols.shape).astype(f"U{len(str(visits.max()))}")
    is_open = world.table.available[:, 0].reshape(symbols.shape)
    return _in_panels(world, _aligned(np.where(is_open, counts, symbols)))


def _symbols(world: World) -> NDArray[np.str_]:
    """(layers × rows, columns) each state's symbol. An item that has been taken leaves floor."""
    assert world.grid is not None
    layout, items = world.layout, world.layout.items
    symbols = np.tile(world.grid.symbols().ravel(), (2 ** len(items), 1))
    for item, is_taken in zip(items, taken(len(items)).T, strict=True):
        symbols[is_taken, item.cell] = "."
    return np.tile(symbols, (layout.horizon or 1, 1)).reshape(-1, world.grid.width)


def _in_panels(world: World, rows: list[str]) -> str:
    """A grid's rows as text. With items or a horizon, each layer stands under its name."""
    if not world.layout.has_layers:
        return "\n".join(rows) + "\n"
    assert world.grid is not None
    height, panels = len(world.grid.index), []
    for first in range(0, len(rows), height):
        name = world.state_map.heading(world.state_map.panel_of(first * world.grid.width))
        panels.append("\n".join([f"{name}:", *rows[first : first + height], ""]))
    return "\n".join(panels)


def _arrow_sets(
    world: World, actions: Ints, shares: Shares | None
) -> tuple[list[str], NDArray[np.intp]]:
    """Each set of arrows that occurs, as text, and (rows, columns) which set each cell has."""
    assert world.grid is not None
    bits = np.array([1 << list(ARROWS).index(name) for name in world.layout.actions])
    if shares is not None and shares.dtype != np.bool_:
        shares = RARE * shares > shares.max(axis=1, keepdims=True)
    codes = (bits.take(actions) if shares is None else shares @ bits) * (actions >= 0)
    occurs = np.bincount(codes) > 0
    texts = [
        "".join(arrow for bit, arrow in enumerate(ARROWS.values()) if code >> bit & 1)
        for code in np.flatnonzero(occurs).tolist()
    ]
    return texts, (np.cumsum(occurs) - 1).take(codes).reshape(-1, world.grid.width)


def _policy_lines(world: World, actions: Ints, shares: Shares | None) -> str:
    names, weights = world.layout.actions, action_shares(world, actions, shares)
    lines = []
    for state in np.flatnonzero(actions >= 0).tolist():
        taken = [(names[a], weights[state, a]) for a in np.flatnonzero(weights[state])]
        texts = (name if weight == 1 else f"{name} ({weight:.3g})" for name, weight in taken)
        lines.append(f"{state}: {', '.join(texts)}")
    return "\n".join(lines) + "\n"


def _aligned(cells: NDArray[np.str_]) -> list[str]:
    padded = np.strings.rjust(cells, np.strings.str_len(cells).max())
    return [" ".join(row) for row in padded.tolist()]


def _rows(symbols: NDArray[np.str_]) -> list[str]:
    rows: list[str] = symbols.view(f"U{symbols.shape[1]}").ravel().tolist()
    return rows
