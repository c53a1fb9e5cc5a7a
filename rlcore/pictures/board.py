"""A world's cells on matplotlib axes: where each state is, its colour, and text inside it."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import ListedColormap, Normalize, to_rgba, to_rgba_array
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rlcore.arrays import Bools, Floats, Longs
from rlcore.pictures.figure import FAINT, INK, RULE, Format, Legend, new_axes, save, shortened
from rlcore.pictures.palette import ABSENT_COLOUR, TILE_COLOURS
from rlcore.pictures.scale import colour_range, drawable
from rlcore.worlds.compiler import World

# The smallest cell, in points, that has room for each thing.
ROOM_FOR_ARROWS, ROOM_FOR_SYMBOLS, ROOM_FOR_NUMBERS = 7.0, 10.0, 28.0
_MOST_CELLS_WITH_ARROWS = 100 * 100
_MOST_TABLE_PIXELS = 256  # Along one side.
_THINNEST = 24.0  # The cells of a long, thin grid are stretched until it is this thick.
_PANEL_GAP = 210.0  # Between two boards, there is room for a colour bar and the rows' names.
_BLUES = ListedColormap(colormaps["Blues"](np.linspace(0.1, 0.85, 256)))


def has_cells(world: World) -> bool:
    """Whether each state that is drawn has a cell to itself."""
    layout = world.layout
    return not layout.has_layers and (layout.grid is not None or layout.cells is not None)


def ink_on(colours: Floats) -> Floats:
    """(n, 4) black or white, whichever is easier to read on each colour."""
    is_dark = colours[:, :3] ** 2.2 @ (0.2126, 0.7152, 0.0722) < 0.22
    return np.where(is_dark[:, None], 1.0, to_rgba_array(INK))


class Board:
    """Set `colours`, draw marks on `axes`, add their entries to `legend`, and then `save`.

    The axes count cells: x is the column, and y is the row, downward.
    """

    def __init__(self, world: World, title: str, beside: "Board | None" = None) -> None:
        self.world = world
        if world.grid is not None:
            self.y, self.x = np.divmod(np.arange(world.grid.index.size), world.grid.width)
            kinds = [TILE_COLOURS[tile.kind] for tile in world.grid.tiles.values()]
            self.colours = to_rgba_array(kinds).take(
                world.grid.index.ravel(), axis=0
            )  # (states, 4)
        else:
            cells = [cell or (-1, -1) for cell in world.layout.cells or []]
            self.y, self.x = np.array(cells).T
            kinds = [TILE_COLOURS["floor"], TILE_COLOURS["goal"]]
            self.colours = to_rgba_array(kinds)[world.table.goal.astype(int)]
        self.shown: Bools = self.x >= 0  # (states,) whether the state has a cell
        self.crossed = np.zeros_like(self.shown)  # (states,) whether a line runs over the cell
        self.shape = rows, columns = int(self.y.max()) + 1, int(self.x.max()) + 1
        self.cell = _cell_size(rows, columns)
        self.width, self.height = (max(self.cell * n, _THINNEST) for n in (columns, rows))
        self.legend: Legend = []
        self._beside = beside
        if beside is None:
            self.axes = new_axes(self.width, self.height, title)
        else:
            self.axes = beside.axes.figure.add_axes((1 + _PANEL_GAP / self.width, 0, 1, 1))
        _draw_rulers(self.axes, self.shape, self.cell)

    def states(self, chosen: ArrayLike) -> Longs:
        """The numbers of the chosen states that have a cell. `chosen` is a mask or numbers."""
        given = np.asarray(chosen)
        numbers = np.flatnonzero(given) if given.dtype == np.bool_ else given.astype(np.int64)
        return np.extract(self.shown[numbers], numbers)

    def shade(
        self, chosen: Bools, values: Floats, label: str, scale: Floats | None = None
    ) -> Colorbar | None:
        """Colour the chosen cells by their values. The colours span them, or else `scale`."""
        if not len(states := self.states(chosen)):
            return None
        shaded = drawable(values[states])
        low, high = colour_range(shaded if scale is None else scale)
        shades = ScalarMappable(Normalize(low, high), _BLUES)
        self.colours[states] = shades.to_rgba(shaded.clip(low, high))
        slack = 1e-8 * max(abs(low), abs(high))
        beyond = int(shaded.min() < low - slack) + 2 * int(shaded.max() > high + slack)
        return self.colour_bar(shades, label, ("neither", "min", "max", "both")[beyond])

    def colour_bar(self, shades: ScalarMappable, label: str, extend: str = "neither") -> Colorbar:
        """A pointed end, from `extend`, says that some values lie beyond the bar."""
        height = float(np.clip(self.height, 96, 320)) / self.height
        place = (1 + 14 / self.width, max(1 - height, 0), 10 / self.width, height)
        return self.axes.figure.colorbar(
            shades, self.axes.inset_axes(place), label=shortened(label, 40), extend=extend
        )

    def write(self, states: Longs, texts: Sequence[str], down: float, size: float = 10) -> None:
        """One text in each of these cells, at a size that lets the longest fit."""
        longest = max(map(len, texts), default=1)
        size = min(size, 0.026 * size * self.cell, 1.45 * self.cell / max(longest, 1))
        for state, text, ink in zip(states, texts, ink_on(self.colours[states]), strict=True):
            cover = {"facecolor": self.colours[state], "linewidth": 0, "pad": 0.5}
            self.axes.text(
                self.x[state],
                self.y[state] + down,
                text,
                size=size,
                color=ink,
                ha="center",
                va="center_baseline",
                bbox=cover if self.crossed[state] else None,
                in_layout=False,
            )

    def save(self, format: Format, *notes: str) -> bytes:
        for board in filter(None, (self._beside, self)):
            board._paint()
        first = self._beside or self
        legend = first.legend + (self.legend if self._beside else [])
        windy = any(self.world.layout.wind)
        return save(first.axes, format, legend, notes, gap=24 if windy else 8)

    def _paint(self) -> None:
        (rows, columns), step = self.shape, 1
        pixels = (self.colours * 255).astype(np.uint8)
        if self.world.grid is None:  # A table's cells may lie far apart, and may share a pixel.
            step, cells = max(self.shape) // _MOST_TABLE_PIXELS + 1, pixels[self.shown]
            rows, columns = (-(-count // step) for count in self.shape)
            pixels = np.full((rows, columns, 4), np.multiply(to_rgba(ABSENT_COLOUR), 255), np.uint8)
            pixels[self.y[self.shown] // step, self.x[self.shown] // step] = cells
        pixels = pixels.reshape(rows, columns, 4)
        # Cells smaller than a point are averaged, so that thin walls do not vanish.
        smoothing = "auto" if self.cell * step < 1 else "nearest"
        extent = (-0.5, columns * step - 0.5, rows * step - 0.5, -0.5)
        self.axes.imshow(pixels, aspect="auto", interpolation=smoothing, extent=extent)


def _cell_size(rows: int, columns: int) -> float:
    """In points."""
    longest = max(rows, columns)
    if longest * ROOM_FOR_ARROWS > 1050 or rows * columns > _MOST_CELLS_WITH_ARROWS:
        return 512 / longest
    room = 560 if min(rows, columns) > longest / 3 else 840
    return float(np.clip(room // longest, ROOM_FOR_ARROWS, 52))


def _draw_rulers(axes: Axes, shape: tuple[int, int], cell: float) -> None:
    rows, columns = shape
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.tick_params(length=0)
    for axis, count, name in ((axes.xaxis, columns, "column"), (axes.yaxis, rows, "row")):
        most = count if cell >= ROOM_FOR_NUMBERS else min(10, 1 + int(count * cell / 40))
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        axis.set_label_text(name, color=FAINT, size=8.5)
    if cell >= ROOM_FOR_ARROWS:
        axes.hlines(np.arange(rows) - 0.5, -0.5, columns - 0.5, RULE, linewidth=0.5, zorder=1)
        axes.vlines(np.arange(columns) - 0.5, -0.5, rows - 0.5, RULE, linewidth=0.5, zorder=1)
