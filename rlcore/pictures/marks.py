"""What is drawn over a board's cells: tiles, wind, teleports, actions, paths and mistakes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba, to_rgba_array
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from rlcore.arrays import Bools, Floats, Longs
from rlcore.numerals import signed
from rlcore.pictures.arrangement import LONGEST_STATE_NAME, ActionMark
from rlcore.pictures.board import Board, ink_on
from rlcore.pictures.figure import FAINT, INK, MOST_SHAPES, font_families, shortened
from rlcore.pictures.palette import MISTAKE_COLOUR, PATH_COLOUR, TELEPORT_COLOUR, TILE_COLOURS
from rlcore.pictures.panels import ROOM_FOR_ARROWS, ROOM_FOR_NUMBERS, ROOM_FOR_SYMBOLS
from rlcore.worlds.layout import DIRECTIONS
from rlcore.worlds.tiles import Grid, Tile

_MOST_TILES_IN_LEGEND, _MOST_PINS, _MOST_TELEPORT_ARCS, _MOST_JUMPS = 16, 24, 12, 200
_MOST_ACTIONS_IN_LEGEND = 12
_HALF_ARROW = [(0.5, 0.0), (0.02, 0.36), (0.02, 0.1), (-0.5, 0.1)]
_ARROW = Path([*_HALF_ARROW, *[(x, -y) for x, y in _HALF_ARROW[::-1]]], closed=True)


def swatch(colour: str) -> Patch:
    """A legend's sample of a cell's colour."""
    return Patch(facecolor=colour, edgecolor=FAINT, linewidth=0.5)


def draw_world(board: Board, busy: Bools) -> None:
    """The world's own features. In `busy` cells, which hold other marks, they keep to a corner."""
    grid = board.world.grid
    if grid is not None:
        _draw_teleports(board, grid)
        _draw_tiles(board, grid, busy)
        _draw_wind(board)
        return
    if len(board.states(board.world.table.goal & ~busy)):
        board.legend.append((swatch(TILE_COLOURS["goal"]), "goal"))
    draw_state_names(board)


def has_no_policy(board: Board) -> Bools:
    """(states,) true where an item still lies, and on an exit, whose actions all do the same."""
    assert board.world.grid is not None
    kinds = [
        tile.kind in ("key", "coin", "goal", "trap") for tile in board.world.grid.tiles.values()
    ]
    return np.array([*kinds, False]).take(board.tile_index)


def draw_state_names(board: Board) -> None:
    names, states = board.world.layout.state_names, board.states(board.shown)
    if names and board.plan.names_in_cells and board.cell >= ROOM_FOR_NUMBERS:
        texts = [shortened(names[state % len(names)], LONGEST_STATE_NAME) for state in states]
        board.write(states, texts, -0.37, size=7)


def draw_arrows(board: Board, shares: Floats) -> None:
    """An arrow for each action with a share. In one cell, their areas compare as the shares do."""
    numbered = board.cell >= ROOM_FOR_NUMBERS
    reach = 0.28 if numbered else 0.42  # From the middle of the cell, as a share of its size.
    alone = 0.4 if numbered else 0.6 if board.cell >= 14 else 0.8
    several, largest = np.count_nonzero(shares, axis=1) > 1, shares.max(axis=1)
    for action, name in enumerate(board.world.layout.actions):
        states, (down, right) = board.states(shares[:, action] > 0), DIRECTIONS[name]
        relative = np.sqrt(shares[states, action] / largest[states])
        length = np.where(several[states], reach * relative, alone)
        shift = several[states] * length / 2  # Several arrows point away from the middle.
        turn = Affine2D().rotate(np.arctan2(-down, right))
        moves = bool(down or right)
        _stamp(
            board,
            states,
            _ARROW.transformed(turn) if moves else "o",
            board.cell * length * (0.5 if not moves else 0.8 if down and right else 1),
            right * shift,
            down * shift - 0.1 * numbered,
            c=ink_on(board.colours[states]),
        )


def colour_by_action(board: Board, marks: list[ActionMark], shares: Floats) -> None:
    """For actions that are not moves: the likeliest one's colour and, if there is room, text."""
    states = board.states(shares.any(axis=1))
    likeliest = shares[states] == shares[states].max(axis=1, keepdims=True)  # (states, actions)
    colours = to_rgba_array([mark.colour for mark in marks])
    ties = np.count_nonzero(likeliest, axis=1) > 1
    board.colours[states] = colours[likeliest.argmax(axis=1)]
    board.colours[states[ties]] = to_rgba(board.plan.tie_colour)
    if len(marks) <= _MOST_ACTIONS_IN_LEGEND:
        board.legend += [(swatch(mark.colour), mark.label) for mark in marks]
    else:
        shades = ScalarMappable(Normalize(-0.5, len(marks) - 0.5), ListedColormap(colours))
        ticks = range(0, len(marks), len(marks) // (16 if board.height >= 200 else 4) + 1)
        labels = [shortened(marks[action].label, 12) for action in ticks]
        board.colour_bar(shades, "action").set_ticks(ticks, labels=labels)
    if ties.any():
        board.legend.append((swatch(board.plan.tie_colour), "actions tie"))
    if board.plan.marks_on_actions:
        texts = np.array([_action_text(marks, np.flatnonzero(row)) for row in likeliest], np.str_)
        for chosen in (ties, ~ties):  # The longer text of a tie does not shrink the others.
            board.write(states[chosen], texts[chosen].tolist(), 0, size=12)


def _action_text(marks: list[ActionMark], actions: Longs) -> str:
    text = "/".join(marks[action].text for action in actions[:5])
    return shortened(text, 8) if len(text) <= 7 else "tie"


def draw_path(board: Board, path: Sequence[int] | Longs, label: str) -> None:
    """Each move once, however often it was made. A jump, as by wind or a cliff, is dotted."""
    sheet, states = board.sheet, np.asarray(path, np.int64)
    states = states[sheet.has_place[states]]
    if len(states) < 2:
        return
    # A move is drawn in the panel where it begins, also if it takes an item or a step of time.
    moves = np.unique([states[:-1], states[1:]], axis=1)  # (2, moves)
    moves = moves[:, board.shown[moves[0]]]
    x, y = (
        on_sheet[moves[0]] + within[moves] - within[moves[0]]
        for on_sheet, within in ((board.x, sheet.column), (board.y, sheet.row))
    )
    if board.cell < ROOM_FOR_ARROWS and len(sheet.panels) == 1:  # Single moves are too small.
        some = board.states(np.append(states[:: len(states) // 20_000 + 1], states[-1]))
        board.axes.plot(board.x[some], board.y[some], color=PATH_COLOUR, linewidth=1.5)
    else:
        board.crossed[states] = True
        y = y - 0.1 * (board.cell >= ROOM_FOR_NUMBERS)
        near = np.maximum(np.ptp(x, axis=0), np.ptp(y, axis=0)) < 1.5
        width = float(np.clip(0.1 * board.cell, 2.5, 4))
        steps: Any = {"linewidth": width, "solid_capstyle": "round"}
        jumps: Any = {"linewidth": 0.6 * width, "dashes": (1, 1)}
        for chosen, style in ((near, steps), (np.flatnonzero(~near)[:_MOST_JUMPS], jumps)):
            # A NaN after each move breaks the line there.
            xs, ys = (np.insert(z[:, chosen] * 1.0, 2, np.nan, axis=0).T.ravel() for z in (x, y))
            board.axes.plot(xs, ys, color=PATH_COLOUR, **style)
    count = f"{len(path) - 1:,} step{'s' * (len(path) != 2)}"
    board.legend.append((Line2D([], [], color=PATH_COLOUR, linewidth=3), f"{label}, {count}"))


def draw_agent(board: Board, state: int) -> None:
    """A ring, so that the rest of the cell can still be seen."""
    size = max(15, 0.95 * board.cell)
    for colour, width in (("white", 3.6), (INK, 1.8)):
        _stamp(
            board, board.states([state]), "o", size, c="none", edgecolors=colour, linewidths=width
        )
    board.legend.append((_outline("o", INK), "agent"))


def draw_mistakes(board: Board, mistakes: Sequence[int]) -> None:
    """A frame in each cell or, where the cells are too small for one, a colour."""
    states, label = board.states(mistakes), f"mistake ({len(mistakes):,})"
    if not len(mistakes):
        return
    if board.cell < ROOM_FOR_ARROWS:
        board.colours[states] = to_rgba(MISTAKE_COLOUR)
        board.legend.append((swatch(MISTAKE_COLOUR), label))
        return
    width = float(np.clip(0.05 * board.cell, 1, 2.2))
    for colour, inset in (("white", 2.5), (MISTAKE_COLOUR, 1)):
        size = board.cell - inset * width
        _stamp(board, states, "s", size, c="none", edgecolors=colour, linewidths=width)
    board.legend.append((_outline("s", MISTAKE_COLOUR), label))


def _stamp(
    board: Board,
    states: Longs,
    marker: Any,
    size: float | Floats,
    right: float | Floats = 0.0,
    down: float | Floats = 0.0,
    **style: Any,
) -> None:
    """A marker, `size` points wide, in each of these cells."""
    if len(states):
        style = {"linewidths": 0, "zorder": 3, "clip_on": False, "in_layout": False} | style
        x, y, many = board.x[states] + right, board.y[states] + down, len(states) > MOST_SHAPES
        board.axes.scatter(x, y, np.square(size), marker=marker, rasterized=many, **style)


def _outline(marker: str, colour: str) -> Line2D:
    return Line2D([], [], ls="", marker=marker, ms=9, mfc="none", mec=colour, mew=1.8)


def _draw_tiles(board: Board, grid: Grid, busy: Bools) -> None:
    tiles = sorted(grid.tiles.items(), key=lambda each: list(TILE_COLOURS).index(each[1].kind))
    named = [(symbol, tile) for symbol, tile in tiles if tile != Tile(kind="floor")]
    for rank, (symbol, tile) in enumerate(named):
        label = f"teleport to ({tile.to[0]}, {tile.to[1]})" if tile.to else str(tile.kind)
        if tile.opened_by:
            label += f", opened by {tile.opened_by}"
        if tile.reward is not None:
            when = {"add": " on top of the step", "exit": " on leaving"}
            label += f", {signed(tile.reward)}{when.get(board.world.layout.tile_reward, '')}"
        if tile.kind != "wall" and symbol.isprintable() and not symbol.isspace():
            here = board.tile_index == list(grid.tiles).index(symbol)
            pinned = here & busy
            if tile.kind == "door":  # An open door is floor, with its symbol in a corner.
                is_open = here & board.world.table.acts
                board.colours[is_open & ~busy] = to_rgba(TILE_COLOURS["floor"])
                pinned |= is_open
            _draw_tile(board, symbol, tile, board.states(here & ~pinned), board.states(pinned))
            label = f"{symbol}: {label}"
        if rank < _MOST_TILES_IN_LEGEND:
            board.legend.append((swatch(TILE_COLOURS[tile.kind]), label))
    if (rest := len(named) - _MOST_TILES_IN_LEGEND) > 0:
        board.legend.append((Patch(visible=False), f"and {rest} more"))


def _draw_tile(board: Board, symbol: str, tile: Tile, free: Longs, busy: Longs) -> None:
    cell, fill = board.cell, TILE_COLOURS[tile.kind]
    font = FontProperties(family=font_families(symbol)[:-1])
    vertices, codes = text_to_path.get_text_path(font, symbol)
    if not len(vertices):  # The symbol is blank.
        return
    corners = np.asarray(vertices)[np.asarray(codes) != Path.CLOSEPOLY]
    low, high = corners.min(axis=0), corners.max(axis=0)
    letter = Path(vertices - (low + high) / 2, codes)
    height = (high - low).max() / text_to_path.FONT_SCALE  # As a share of the font's size.

    def pins(states: Longs, size: float, shift: float) -> None:
        _stamp(board, states, "o", size, shift, shift, c=fill, edgecolors=INK, linewidths=0.5)
        _stamp(board, states, letter, 0.7 * size * height, shift, shift, c=ink)

    ink = ink_on(to_rgba_array(fill))
    if cell < ROOM_FOR_SYMBOLS and len(free) + len(busy) <= _MOST_PINS:
        pins(free, 12, 0)  # Without a pin, the one goal of a huge maze could not be found.
        pins(busy, 12, -1 if cell >= ROOM_FOR_ARROWS else 0)
    elif cell >= ROOM_FOR_ARROWS:
        pays = tile.reward is not None and cell >= ROOM_FOR_NUMBERS
        size = 0.36 * cell if cell >= ROOM_FOR_NUMBERS else min(11, 0.7 * cell)
        _stamp(board, free[board.crossed[free]], "s", size, 0, -0.1 * pays, c=fill)
        _stamp(board, free, letter, size * height, 0, -0.1 * pays, c=ink)
        if pays:
            board.write(free, [signed(tile.reward or 0)] * len(free), down=0.3)
        if cell >= ROOM_FOR_SYMBOLS:
            pins(busy, max(9, 0.27 * cell), -0.32)


def _draw_wind(board: Board) -> None:
    """Under the grid, each column's wind or, where columns are narrow, each change of it."""
    layout = board.world.layout
    if not any(layout.wind):
        return
    wind = np.array(layout.wind)
    columns = np.flatnonzero(wind)
    if board.cell < 18:
        columns = np.flatnonzero(np.diff(wind, prepend=0))
        _, apart = np.unique(columns * board.cell // 30, return_index=True)
        columns = columns[apart]
    ruler = board.axes.secondary_xaxis("bottom")
    ruler.spines[:].set_visible(False)
    ruler.tick_params(length=0, pad=5 if board.ruler_on_top else 33)
    pushes = wind[columns].tolist()
    texts = [f"{'↑' * (push > 0)}{'↓' * (push < 0)}{abs(push)}" for push in pushes]
    lefts = np.unique(board.sheet.corners[:, 1])
    ruler.set_ticks(np.add.outer(lefts, columns).ravel(), texts * len(lefts))
    label = "wind, in cells a move" + (f"; gusts {layout.gust:.0%}" if layout.gust else "")
    arrow = _ARROW.transformed(Affine2D().rotate_deg(90))
    board.legend.append((Line2D([], [], ls="", marker=arrow, color=FAINT, mew=0, ms=8), label))


def _draw_teleports(board: Board, grid: Grid) -> None:
    """A curved arrow from each teleport to where it leads."""
    targets = grid.destinations().ravel()
    sources = np.flatnonzero((targets >= 0) & (targets != np.arange(len(targets))))
    if len(sources) > _MOST_TELEPORT_ARCS or board.cell < ROOM_FOR_ARROWS:
        return
    arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-0.2", "linestyle": (0, (3, 2))}
    cells = np.transpose(
        np.divmod(np.stack([sources, targets[sources]]), grid.width)[::-1]
    )  # (arcs, 2, 2)
    for corner in board.sheet.corners[:, ::-1]:
        for start, end in cells + corner + (0.3, -0.1):
            board.axes.annotate("", end, start, arrowprops=arrow | {"color": TELEPORT_COLOUR})
