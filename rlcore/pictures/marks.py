"""What is drawn over a board's cells: tiles' symbols, wind, teleports, arrows and paths."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.pictures.board import (
    ROOM_FOR_ARROWS,
    ROOM_FOR_NUMBERS,
    ROOM_FOR_SYMBOLS,
    TILE_COLOURS,
    Board,
    ink_on,
)
from rlcore.pictures.key import Entry
from rlcore.pictures.lettering import signed, width_of
from rlcore.pictures.sheet import FAINT, INK, SMALL
from rlcore.worlds.layout import DIRECTIONS, Layout
from rlcore.worlds.tiles import Tile

PATH_COLOUR, MISTAKE_COLOUR, JUMP_COLOUR = "#e69f00", "#b2182b", "#6a3d9a"
MOST_TILES_IN_KEY, MOST_PINS, MOST_TELEPORT_ARCS, MOST_JUMPS = 16, 24, 12, 200

DISC = Path.circle(radius=0.5)
_HALF_ARROW = [(0.5, 0.0), (0.02, 0.36), (0.02, 0.1), (-0.5, 0.1)]
_ARROW = Path([*_HALF_ARROW, *[(x, -y) for x, y in _HALF_ARROW[::-1]]], closed=True)


def arrow(down: float, right: float) -> Path:
    return _ARROW.transformed(Affine2D().rotate(np.arctan2(-down, right)))


def write_numbers(board: Board, states: Longs, texts: list[str], down: float) -> None:
    """One text in each of these cells, all at a size that lets the longest fit."""
    if len(states):
        size = min(10, 0.26 * board.cell, 0.9 * board.cell / max(map(width_of, texts)))
        inks = ink_on(board.colours[states])
        board.clear(states, down, 0.4 * board.cell, 1.1 * size)
        board.sheet.labels(board.centres(states, down=down), texts, size, inks)


def draw_tiles(board: Board, layout: Layout, busy: Bools) -> None:
    """Name the tiles, in the cells and in the key. In `busy` cells they keep to a corner."""
    tiles = list(enumerate(board.grid.tiles.items()))
    tiles.sort(key=lambda entry: list(TILE_COLOURS).index(entry[1][1].kind))
    named = [entry for entry in tiles if entry[1][1] != Tile(kind="floor")]
    for rank, (index, (symbol, tile)) in enumerate(named):
        shown = "" if tile.kind == "wall" or not symbol.isprintable() else symbol
        if rank < MOST_TILES_IN_KEY:
            board.swatch(_describe(tile, layout), TILE_COLOURS[tile.kind], shown)
        if shown:
            states = np.flatnonzero(board.grid.index.ravel() == index)
            _draw_tile(board, shown, tile, states[~busy[states]], states[busy[states]])
    if len(named) > MOST_TILES_IN_KEY:
        board.key.append(Entry(f"and {len(named) - MOST_TILES_IN_KEY} more", lambda *_: None, 0))


def _describe(tile: Tile, layout: Layout) -> str:
    text = f"teleport to ({tile.to[0]}, {tile.to[1]})" if tile.to else str(tile.kind)
    if tile.reward is None:
        return text
    added = " on top of the step" if layout.tile_reward == "add" else ""
    return f"{text}, {signed(tile.reward)}{added}"


def _draw_tile(board: Board, symbol: str, tile: Tile, free: Longs, busy: Longs) -> None:
    cell, fill = board.cell, TILE_COLOURS[tile.kind]

    def pins(points: Floats, size: float) -> None:
        board.sheet.stamps(DISC, points, size, fill, INK, 0.5)
        board.sheet.labels(points, [symbol] * len(points), 0.7 * size, ink_on(to_rgba_array(fill)))

    if cell < ROOM_FOR_SYMBOLS and len(free) + len(busy) <= MOST_PINS:
        # So that the one goal of a huge maze can be found, beside the cell if that has an arrow.
        pins(board.centres(free), 12)
        pins(board.centres(busy) - (7 if cell >= ROOM_FOR_ARROWS else 0), 12)
    elif cell >= ROOM_FOR_ARROWS:
        pays = tile.reward is not None and cell >= ROOM_FOR_NUMBERS
        down = -0.12 if pays else 0
        centres = board.centres(free, down=down)
        size = 0.36 * cell if cell >= ROOM_FOR_NUMBERS else min(11, 0.7 * cell)
        board.clear(free, down, size, size)
        board.sheet.labels(centres, [symbol] * len(free), size, ink_on(board.colours[free]))
        if pays:
            write_numbers(board, free, [signed(tile.reward or 0)] * len(free), down=0.28)
        if cell >= ROOM_FOR_SYMBOLS:
            pins(board.centres(busy, -0.32, -0.32), max(9, 0.27 * cell))


def draw_wind(board: Board, layout: Layout) -> None:
    """An arrow under each windy column, or a bar where columns are narrow."""
    wind = np.array(layout.wind, np.int64)
    columns = np.flatnonzero(wind)
    if not len(columns):
        return
    sheet, y = board.sheet, board.sheet.bottom + 5
    points = np.column_stack([board.centres(columns)[:, 0], np.full(len(columns), y)])
    texts = [f"{'↑' if push > 0 else '↓'}{abs(push)}" for push in wind[columns].tolist()]
    if width_of(max(texts, key=len), SMALL) < board.pitch[0]:
        sheet.labels(points, texts, SMALL)
        label = "wind, in cells a move"
    else:
        y += 4
        points[:, 1] = y
        tips = points - np.outer(wind[columns] / np.abs(wind).max(), (0, 10))
        sheet.segments(points, tips, FAINT, 0.8 * board.pitch[0], solid_capstyle="butt")
        label = f"wind (bars), up to {np.abs(wind).max()} cells a move"
    sheet.bottom = y + 9
    label += f"; gusts {layout.gust:.0%}" if layout.gust else ""
    board.key.append(Entry(label, lambda x, y: sheet.labels([(x, y)], ["↑"], 11), 8))


def draw_teleports(board: Board) -> None:
    """A curved arrow from each teleport to where it leads."""
    destinations = board.grid.destinations().ravel()
    sources = np.flatnonzero((destinations >= 0) & (destinations != np.arange(len(destinations))))
    if len(sources) > MOST_TELEPORT_ARCS or board.cell < ROOM_FOR_ARROWS:
        return
    for start, end in zip(
        board.centres(sources), board.centres(destinations[sources]), strict=True
    ):
        along = (end - start) / np.hypot(*(end - start))
        aside = np.array([along[1], -along[0]]) * board.cell
        share = np.linspace(0, 1, 24)[:, None]
        arc = start + share * (end - start) + aside * (0.36 + 0.5 * share * (1 - share))
        board.sheet.line(arc, JUMP_COLOUR, 1.2, dashes=(3, 2))
        right, down = arc[-1] - arc[-2]
        board.sheet.stamps(arrow(down, right), arc[-1], 10, JUMP_COLOUR)


def draw_arrows(board: Board, layout: Layout, actions: Ints, with_numbers: bool) -> None:
    size = board.cell * (0.4 if with_numbers else 0.6 if board.cell >= 14 else 0.8)
    for action, name in enumerate(layout.actions):
        states = np.flatnonzero(actions == action)
        centres = board.centres(states, down=-0.08 if with_numbers else 0)
        board.sheet.stamps(arrow(*DIRECTIONS[name]), centres, size, ink_on(board.colours[states]))


def draw_path(board: Board, path: Sequence[int], label: str, down: float = 0.0) -> None:
    """Each move once, however often it was made. Jumps, as by wind or a cliff, are dotted."""
    states = np.asarray(path, np.int64)
    if len(states) < 2:
        return
    n_states, sheet = len(board.colours), board.sheet
    if board.cell < ROOM_FOR_ARROWS:
        # Moves are too small to see one by one, and there may be a million.
        stride = len(states) // 20_000 + 1
        sheet.line(board.centres([*states[::stride], states[-1]]), PATH_COLOUR, 1.5)
    else:
        board.crossed[states] = True
        ends = np.sort([states[:-1], states[1:]], axis=0)
        first, second = np.divmod(np.unique(ends[0] * n_states + ends[1]), n_states)
        starts, stops = board.centres(first, down=down), board.centres(second, down=down)
        near = np.abs((stops - starts) / board.pitch).sum(axis=1) < 1.5
        width = float(np.clip(0.1 * board.cell, 2.5, 4))
        sheet.segments(starts[near], stops[near], PATH_COLOUR, width)
        jumps = np.flatnonzero(~near)[:MOST_JUMPS]
        sheet.segments(starts[jumps], stops[jumps], PATH_COLOUR, 0.6 * width, dashes=(1, 1))
    moves = len(states) - 1
    board.key.append(
        Entry(
            f"{label}, {moves:,} step{'s' * (moves != 1)}",
            lambda x, y: sheet.line([(x - 6, y), (x + 6, y)], PATH_COLOUR, 3),
        )
    )


def draw_agent(board: Board, state: int) -> None:
    """A ring, which leaves what is in the cell in view."""

    def ring(point: Floats | tuple[float, float], size: float) -> None:
        board.sheet.stamps(DISC, point, size, "none", "white", 3.6)
        board.sheet.stamps(DISC, point, size, "none", INK, 1.8)

    ring(board.centres([state]), max(15, 0.95 * board.cell))
    board.key.append(Entry("agent", lambda x, y: ring((x, y), 10)))


def draw_mistakes(board: Board, states: Longs) -> None:
    """A frame in each cell. Cells too small for one have been coloured instead."""
    label = f"mistake ({len(states):,})"
    if board.cell < ROOM_FOR_ARROWS:
        board.swatch(label, MISTAKE_COLOUR)
        return
    frame, sheet = Path.unit_rectangle().transformed(Affine2D().translate(-0.5, -0.5)), board.sheet
    line = float(np.clip(0.05 * board.cell, 1, 2.2))
    sheet.stamps(frame, board.centres(states), board.cell - 2 * line, "none", "white", 1.5 * line)
    sheet.stamps(frame, board.centres(states), board.cell - line, "none", MISTAKE_COLOUR, line)
    board.key.append(
        Entry(label, lambda x, y: sheet.stamps(frame, (x, y), 11, "none", MISTAKE_COLOUR, 1.8))
    )
