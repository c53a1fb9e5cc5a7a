"""Frames of an episode as arrays of pixels, for videos. They are quick, and need no matplotlib."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.pictures.palette import ABSENT_COLOUR, AGENT_COLOUR, TILE_COLOURS
from rlcore.worlds.tiles import Kind

_LONGEST_SIDE, _LARGEST_CELL = 512, 64  # In pixels. A cell has at least two.
_SMALLEST_AGENT = 4  # Its radius in pixels, so that it can be found in a huge maze.


def cells_of(places: Mapping[str, Any], n_states: int) -> list[list[int]] | None:
    """Each state's row and column, from a `state_map` as JSON, if it has two axes and one panel."""
    if places["rows"] is None or places["panels"]:
        return None
    axes = [places["rows"], places["columns"]]
    if any(axis["positions"] is None for axis in axes):
        return None
    rows, columns = (np.resize(axis["positions"], n_states) for axis in axes)
    if places["rows_upward"]:
        rows = rows.max() - rows
    cells: list[list[int]] = np.column_stack([rows, columns]).tolist()
    return cells


class Painter:
    """Draws a layout's cells once, and then the agent on a copy of them for each frame.

    A grid has `grid` and the `kinds` of its symbols. A table may have `cells` and `goals`. Without
    `cells`, its states fill a square, row by row. An item is drawn until it is taken.
    """

    def __init__(
        self,
        n_states: int,
        grid: Sequence[str] | None,
        kinds: Mapping[str, Kind],
        cells: Sequence[Sequence[int] | None] | None,
        goals: Sequence[int] | None,
    ) -> None:
        n_states = len(grid) * len(grid[0]) if grid else len(cells) if cells else n_states
        self._items = [
            cell
            for cell, symbol in enumerate("".join(grid or []))
            if kinds[symbol] in ("key", "coin")
        ]
        width = len(grid[0]) if grid else math.ceil(math.sqrt(n_states))
        self._cells = np.column_stack(np.divmod(np.arange(n_states), width))  # (states, 2)
        if cells:
            self._cells = np.array([cell or (-1, -1) for cell in cells])
            self._cells //= self._cells.max() // _LONGEST_SIDE + 1  # They may lie far apart.
        colours = np.tile(_rgb(TILE_COLOURS["floor"]), (n_states, 1))
        colours[list(goals or [])] = _rgb(TILE_COLOURS["goal"])
        if grid:
            symbols, index = np.unique(list("".join(grid)), return_inverse=True)
            colours = np.array([_rgb(TILE_COLOURS[kinds[symbol]]) for symbol in symbols])[index]
        shape, shown = self._cells.max(axis=0) + 1, self._cells[:, 0] >= 0
        picture = np.tile(_rgb(ABSENT_COLOUR), (*shape, 1))
        picture[*self._cells[shown].T] = colours[shown]
        # Video encoders need an even number of pixels on each side.
        self._size = size = int(np.clip(_LONGEST_SIDE // shape.max() // 2 * 2, 2, _LARGEST_CELL))
        self._background = picture.repeat(size, axis=0).repeat(size, axis=1)
        if size >= 8:
            self._background[::size] = self._background[:, ::size] = _rgb("#d0d5db")

    def frame(self, state: int | None) -> NDArray[np.uint8]:
        """(height, width, 3) the cells, with a blue disc for an agent in this state."""
        frame = self._background.copy()
        layer, cell = divmod(state or 0, len(self._cells))
        for bit, item in enumerate(self._items):
            if layer >> bit & 1:
                top, left = self._cells[item] * self._size + (self._size >= 8)
                bottom, right = (self._cells[item] + 1) * self._size
                frame[top:bottom, left:right] = _rgb(TILE_COLOURS["floor"])
        if state is not None and self._cells[cell, 0] >= 0:
            radius = max(0.35 * self._size, _SMALLEST_AGENT)
            centre = (self._cells[cell] + 0.5) * self._size - 0.5
            first = np.maximum(centre - radius, 0).astype(int)
            patch = frame[*(slice(start, start + int(2 * radius) + 2) for start in first)]
            rows, columns = np.indices(patch.shape[:2]) + (first - centre)[:, None, None]
            patch[np.hypot(rows, columns) <= radius] = _rgb(AGENT_COLOUR)
        return frame


def _rgb(colour: str) -> NDArray[np.uint8]:
    return np.frombuffer(bytes.fromhex(colour.removeprefix("#")), np.uint8)
