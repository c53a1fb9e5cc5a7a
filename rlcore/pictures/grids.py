"""Figures of a grid: its layout, an episode in it, and a policy over a heat map of values."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from rlcore.arrays import Bools, Floats, Ints
from rlcore.pictures import marks
from rlcore.pictures.board import ROOM_FOR_ARROWS, ROOM_FOR_NUMBERS, Board
from rlcore.pictures.key import Heat
from rlcore.pictures.lettering import number, signed
from rlcore.pictures.sheet import Format, drawing
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World
from rlcore.worlds.layout import Layout
from rlcore.worlds.tiles import Grid

NO_VALUE_COLOUR = "#b8b2a7"


@drawing()
def layout_figure(world: World, *, title: str, format: Format) -> bytes:
    """The tiles, what they pay, and the rules of movement."""
    board = Board(_grid(world), title)
    board.paint()
    _draw_world(board, world.layout, busy=np.zeros(world.table.n_states, np.bool_))
    return board.save(format, _rules(world.layout))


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
    shaded = (counts > 0) & world.table.acts
    board = _shaded_board(world, title, "visits", counts, shaded, whole=True)
    board.paint()
    with_numbers = board.cell >= ROOM_FOR_NUMBERS
    if board.cell >= ROOM_FOR_ARROWS or visits is None:  # Else it would hide the shades.
        marks.draw_path(board, path, "path", down=-0.08 if with_numbers else 0)
    if with_numbers:
        states = np.flatnonzero(shaded)
        texts = [number(count) for count in counts[states]]
        marks.write_numbers(board, states, texts, down=0.2)
    _draw_world(board, world.layout, busy=shaded)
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
) -> bytes:
    """An arrow for each action that is not -1, over the values. `label` names the colour bar.

    The colours span the values or else `scale`, so that a series of figures can share them.
    """
    acts = world.table.acts
    finite = acts & np.isfinite(values)
    board = _shaded_board(world, title, label, values, finite, scale=scale)
    board.colours[acts & ~finite] = to_rgba(NO_VALUE_COLOUR)
    wrong = np.asarray(mistakes, np.int64)
    with_arrows, with_numbers = board.cell >= ROOM_FOR_ARROWS, board.cell >= ROOM_FOR_NUMBERS
    if not with_arrows:
        board.colours[wrong] = to_rgba(marks.MISTAKE_COLOUR)
    board.paint()
    route = "likeliest path" + " to a goal" * bool(len(path) and world.table.goal[path[-1]])
    marks.draw_path(board, path, route, down=-0.08 if with_numbers else 0)
    if len(wrong):
        marks.draw_mistakes(board, wrong)
    if with_arrows:
        marks.draw_arrows(board, world.layout, actions, with_numbers)
    if with_numbers:
        states = np.flatnonzero(acts)
        marks.write_numbers(board, states, _alike(values[states]), down=0.29)
    _draw_world(board, world.layout, busy=acts)
    if np.any(acts & ~finite):
        board.swatch("no finite value", NO_VALUE_COLOUR)
    if board.heat and not board.heat.covers(values[finite]):
        return board.save(format, "Values beyond the colour bar have the shade of its nearer end.")
    return board.save(format)


def _grid(world: World) -> Grid:
    if world.grid is None:
        detail = (
            "this layout was given as a table, so it has no cells to draw; ask for JSON or text"
        )
        raise Refusal("no_grid", detail)
    return world.grid


def _shaded_board(
    world: World,
    title: str,
    name: str,
    values: Floats,
    shaded: Bools,
    whole: bool = False,
    scale: Floats | None = None,
) -> Board:
    spanned = values[shaded] if scale is None else scale
    heat = Heat.spanning(name, spanned, whole) if shaded.any() else None
    board = Board(_grid(world), title, heat)
    if heat:
        board.colours[shaded] = heat.colours(values[shaded])
    return board


def _draw_world(board: Board, layout: Layout, busy: Bools) -> None:
    marks.draw_teleports(board)
    marks.draw_tiles(board, layout, busy)
    marks.draw_wind(board, layout)


def _alike(values: Floats) -> list[str]:
    """The values to one number of decimals, which gives the largest three digits."""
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
