"""Figures of a world: its layout, an episode in it, and a policy over a heat map of its values."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from rlcore.arrays import Floats, Ints
from rlcore.numerals import number, signed
from rlcore.pictures import marks
from rlcore.pictures.board import ROOM_FOR_ARROWS, ROOM_FOR_NUMBERS, Board, has_cells
from rlcore.pictures.figure import Format, drawing
from rlcore.pictures.palette import NO_VALUE_COLOUR
from rlcore.pictures.states import states_figure
from rlcore.pictures.text import Shares, action_shares
from rlcore.worlds.compiler import World
from rlcore.worlds.layout import DIRECTIONS, Layout


@drawing()
def layout_figure(world: World, *, title: str, format: Format) -> bytes:
    """A grid's tiles, rewards and rules. For a table, where it starts and what can be done."""
    table = world.table
    if world.grid is not None:
        board = Board(world, title)
        marks.draw_world(board, busy=np.zeros(world.layout.n_places, np.bool_))
        return board.save(format, _rules(world.layout))
    start, label = np.zeros(table.n_states), "start probability"
    start[table.starts] = table.start_probability
    available = (table.available & table.acts[:, None]).astype(np.float64)
    if not has_cells(world):
        return states_figure(world, start, available, title=title, label=label, format=format)
    board = Board(world, title)
    board.shade(start > 0, start, label, scale=np.array([0, start.max()]))
    if _has_arrows(board):
        marks.draw_arrows(board, available)
    marks.draw_world(board, busy=start > 0)
    return board.save(format)


@drawing()
def episode_figure(
    world: World,
    visits: NDArray[np.integer] | None,
    path: Sequence[int],
    agent: int | None,
    *,
    title: str,
    format: Format,
) -> bytes:
    """Where the agent is and has been. `visits` holds a count for each state."""
    counts = np.zeros(world.table.n_states) if visits is None else visits.astype(np.float64)
    if not has_cells(world):
        if visits is None:
            np.add.at(counts, np.asarray(path, np.int64), 1)
        return states_figure(
            world, counts, None, title=title, label="visits", format=format, agent=agent
        )
    board, visited = Board(world, title), (counts > 0) & world.table.acts
    if bar := board.shade(visited, counts, "visits", scale=np.array([0, counts.max()])):
        bar.locator = MaxNLocator("auto", integer=True)
    if board.cell >= ROOM_FOR_ARROWS or visits is None:  # In small cells it would hide the shades.
        marks.draw_path(board, path, "path")
    if board.cell >= ROOM_FOR_NUMBERS:
        states = board.states(visited)
        board.write(states, [number(count) for count in counts[states]], down=0.2)
    marks.draw_world(board, busy=visited)
    if agent is not None:
        marks.draw_agent(board, agent)
    return board.save(format)


@drawing()
def policy_figure(
    world: World,
    actions: Ints,
    values: Floats,
    path: Sequence[int],
    *,
    title: str,
    label: str,
    format: Format,
    mistakes: Sequence[int] = (),
    scale: Floats | None = None,
    shares: Shares | None = None,
    path_name: str = "likeliest route",
    references: Mapping[str, Floats] | None = None,
) -> bytes:
    """Each state's action, unless it is -1, and its value. `label` names the values.

    With `shares`, a state shows every action that has a share. The colours span the values or
    else `scale`, so that several figures can have the same colours. A chart of the values also
    draws the `references`, by their names.
    """
    acts, weights = world.table.acts, partial(action_shares, world, actions, shares)
    if not has_cells(world):
        return states_figure(
            world,
            values,
            weights(),
            title=title,
            label=label,
            format=format,
            mistakes=mistakes,
            references=references,
        )
    board = policy = Board(world, title)
    if not _are_moves(world.layout):  # The actions need colours, so the values go beside them.
        marks.colour_by_action(policy, weights())
        marks.draw_state_names(policy)
        board = Board(world, "", beside=policy)
    board.shade(acts & np.isfinite(values), values, label, scale)
    if len(unknown := board.states(acts & ~np.isfinite(values))):
        board.colours[unknown] = to_rgba(NO_VALUE_COLOUR)
        board.legend.append((marks.swatch(NO_VALUE_COLOUR), "no finite value"))
    if board is policy:
        marks.draw_path(board, path, path_name)
    marks.draw_mistakes(policy, mistakes)
    if _has_arrows(board):
        marks.draw_arrows(board, weights())
    if board.cell >= ROOM_FOR_NUMBERS:
        states = board.states(acts)
        board.write(states, _same_decimals(values[states]), down=0.33 if board is policy else 0)
    marks.draw_world(board, busy=acts)
    return board.save(format)


def _are_moves(layout: Layout) -> bool:
    return DIRECTIONS.keys() >= set(layout.actions)


def _has_arrows(board: Board) -> bool:
    return board.cell >= ROOM_FOR_ARROWS and _are_moves(board.world.layout)


def _same_decimals(values: Floats) -> list[str]:
    """The values, each with as many decimals as give the largest three digits."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if not 0.01 <= largest < 1e5:
        return [number(value, 2) for value in values]
    decimals = int(np.clip(2 - np.floor(np.log10(largest)), 0, 3))
    return [
        f"{value:z,.{decimals}f}".replace("-", "−") if np.isfinite(value) else number(value)
        for value in values
    ]


def _rules(layout: Layout) -> str:
    rules = [f"A step pays {signed(layout.step_reward)}"]
    if layout.bump != layout.step_reward:
        rules.append(f"a bump pays {signed(layout.bump)}")
    if layout.slip:
        rules.append(f"{number(100 * layout.slip)}% of moves slip sideways")
    return "; ".join(rules) + "."
