"""A grid's place on a sheet: the size of its cells, their colours, and the rulers beside them."""

import numpy as np
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike

from rlcore.arrays import Floats, Longs
from rlcore.pictures.key import BAR_WIDTH, Entry, Heat, draw_key, ticks
from rlcore.pictures.lettering import width_of
from rlcore.pictures.sheet import FAINT, INK, MARGIN, RULE, SMALL, Format, Sheet
from rlcore.worlds.tiles import Grid, Kind

# Okabe and Ito's palette. Symbols repeat what the colours say.
TILE_COLOURS: dict[Kind, str] = {
    "floor": "#ffffff",
    "start": "#f0e442",
    "wall": "#33363b",
    "goal": "#009e73",
    "trap": "#d55e00",
    "cliff": "#cc79a7",
    "teleport": "#56b4e9",
}

# The least size of a cell, in points, that has room for each thing.
ROOM_FOR_ARROWS, ROOM_FOR_SYMBOLS, ROOM_FOR_NUMBERS = 7.0, 10.0, 28.0
MOST_CELLS_WITH_ARROWS = 100 * 100
_MOST_CELLS_AS_SHAPES = 900  # More are one image, which is quicker and smaller.
_THINNEST = 24.0  # A long thin grid's cells are stretched across it, to this in all.
_SHORTEST_BAR = 96.0


def cell_size(rows: int, columns: int) -> float:
    longest = max(rows, columns)
    if longest * ROOM_FOR_ARROWS > 1050 or rows * columns > MOST_CELLS_WITH_ARROWS:
        return 512 / longest
    room = 560 if min(rows, columns) > longest / 3 else 840
    return float(np.clip(room // longest, ROOM_FOR_ARROWS, 52))


def ink_on(colours: Floats) -> Floats:
    """(n, 4) black or white, whichever stands out more."""
    is_dark = colours[:, :3] ** 2.2 @ (0.2126, 0.7152, 0.0722) < 0.22
    return np.where(is_dark[:, None], 1.0, to_rgba_array(INK))


class Board:
    """Set `colours`, call `paint`, draw the marks and add their entries to `key`, then `save`."""

    def __init__(self, grid: Grid, title: str, heat: Heat | None = None) -> None:
        self.grid = grid
        self.heat = heat
        self.cell = cell_size(grid.height, grid.width)
        counts = np.array([grid.width, grid.height])
        self.pitch = np.maximum(self.cell, _THINNEST / counts)  # (2,) a cell's width and height
        self.size = self.pitch * counts
        left = MARGIN + 20 + np.ceil(width_of(f"{grid.height - 1:,}", SMALL))
        right = BAR_WIDTH if heat else 8
        self.sheet = Sheet(max(320, left + self.size[0] + right + MARGIN), title)
        self.corner = np.array([left, np.ceil(self.sheet.bottom) + 32])
        self.sheet.bottom = self.corner[1] + self.size[1] + 6
        palette = to_rgba_array([TILE_COLOURS[tile.kind] for tile in grid.tiles.values()])
        self.colours = palette[grid.index.ravel()]  # (states, 4)
        self.crossed = np.zeros(grid.index.size, np.bool_)  # (states,) by a line
        self.key: list[Entry] = []

    def centres(self, states: ArrayLike, right: float = 0.0, down: float = 0.0) -> Floats:
        """(n, 2) the middle of each cell, moved by a share of its size."""
        rows, columns = np.divmod(np.asarray(states, np.int64), self.grid.width)
        places = np.column_stack([columns + 0.5 + right, rows + 0.5 + down])
        return np.asarray(self.corner + places * self.pitch)

    def boxes(self, states: ArrayLike, share: float = 1.0) -> Floats:
        """(n, 4) each cell's box, shrunk about its middle."""
        corners = self.centres(states, -share / 2, -share / 2)
        return np.hstack([corners, np.broadcast_to(self.pitch * share, corners.shape)])

    def paint(self) -> None:
        box = (self.corner[0], self.corner[1], self.size[0], self.size[1])
        if len(self.colours) <= _MOST_CELLS_AS_SHAPES and self.cell >= ROOM_FOR_ARROWS:
            self.sheet.boxes(self.boxes(np.arange(len(self.colours))), self.colours, RULE, 0.5)
        else:
            pixels = (self.colours * 255).astype(np.uint8).reshape(*self.grid.index.shape, 4)
            self.sheet.image(box, pixels)
        self.sheet.boxes(box, "none", FAINT, 0.75)
        self._draw_rulers()

    def clear(self, states: Longs, down: float, width: float, height: float) -> None:
        """Paint over the lines in part of these cells, to make room for writing."""
        if len(crossed := states[self.crossed[states]]):
            sizes = np.tile([width, height], (len(crossed), 1))
            corners = self.centres(crossed, down=down) - sizes / 2
            self.sheet.boxes(np.hstack([corners, sizes]), self.colours[crossed])

    def swatch(self, label: str, fill: str, symbol: str = "") -> None:
        """Explain a cell's colour in the key."""

        def sample(x: float, y: float) -> None:
            self.sheet.boxes((x - 6.5, y - 6.5, 13, 13), fill, FAINT, 0.5)
            self.sheet.labels([(x, y)], [symbol], SMALL, ink_on(to_rgba_array(fill)))

        self.key.append(Entry(label, sample))

    def save(self, format: Format, *notes: str) -> bytes:
        if self.heat:
            height = float(np.clip(self.size[1], _SHORTEST_BAR, 320))
            self.heat.draw_bar(
                self.sheet, self.corner[0] + self.size[0] + 14, self.corner[1], height
            )
            self.sheet.bottom = max(self.sheet.bottom, self.corner[1] + height + 6)
        self.sheet.bottom += 3
        draw_key(self.sheet, self.key)
        self.sheet.bottom += 3
        for note in notes:
            self.sheet.paragraph(note)
        return self.sheet.save(format)

    def _draw_rulers(self) -> None:
        (left, top), (width, height) = self.corner, self.size
        for axis, count in enumerate((self.grid.width, self.grid.height)):
            if self.pitch[axis] >= 18:
                values, labels = np.arange(float(count)), list(map(str, range(count)))
            else:
                values, labels = ticks(0, count - 1, min(10, int(self.size[axis] / 40)), whole=True)
            points = np.tile([left - 5, top - 8], (len(values), 1))
            points[:, axis] = self.corner[axis] + (values + 0.5) * self.pitch[axis]
            self.sheet.labels(points, labels, SMALL, FAINT, anchor=1 if axis else 0.5)
        self.sheet.text(left + width / 2, top - 21, "column", SMALL, FAINT, ha="center")
        middle = top + height / 2 - 0.365 * SMALL
        self.sheet.text(MARGIN + 7, middle, "row", SMALL, FAINT, rotation=90, ha="center")
