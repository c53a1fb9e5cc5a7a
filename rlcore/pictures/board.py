"""A world's cells on matplotlib axes: where each state is, its colour, and text inside it."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import ListedColormap, Normalize, to_rgba, to_rgba_array
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike, NDArray

from rlcore.arrays import Bools, Floats, Longs
from rlcore.pictures.arrangement import Arrangement
from rlcore.pictures.figure import FAINT, INK, RULE, Format, Legend, new_axes, save, shortened
from rlcore.pictures.palette import ABSENT_COLOUR, TILE_COLOURS
from rlcore.pictures.panels import ROOM_FOR_ARROWS, Sheet
from rlcore.pictures.scale import colour_range, drawable
from rlcore.worlds.compiler import World
from rlcore.worlds.items import taken

_THINNEST = 24.0  # The cells of a long, thin grid are stretched until it is this thick.
# In points. Between two boards, there is room for a colour bar, the rulers and the headings.
_GAP_BESIDE, _GAP_BELOW = 150.0, 64.0
_BLUES = ListedColormap(colormaps["Blues"](np.linspace(0.1, 0.85, 256)))


def ink_on(colours: Floats) -> Floats:
    """(n, 4) black or white, whichever is easier to read on each colour."""
    is_dark = colours[:, :3] ** 2.2 @ (0.2126, 0.7152, 0.0722) < 0.22
    return np.where(is_dark[:, None], 1.0, to_rgba_array(INK))


class Board:
    """Set `colours`, draw marks on `axes`, add their entries to `legend`, and then `save`.

    The axes count cells: x is the column, and y is the row, downward.
    """

    def __init__(
        self,
        world: World,
        plan: Arrangement,
        sheet: Sheet,
        title: str,
        after: "Board | None" = None,
    ) -> None:
        """A board that comes `after` another is put beside it or, if they are wide, below it."""
        self.world, self.plan, self.sheet = world, plan, sheet
        self.x, self.y, self.shown, self.cell = sheet.x, sheet.y, sheet.shown, sheet.cell
        kinds = [TILE_COLOURS["floor"], TILE_COLOURS["goal"]]
        index = world.table.goal.view(np.uint8)
        if world.grid is not None:
            kinds = [*(TILE_COLOURS[tile.kind] for tile in world.grid.tiles.values()), kinds[0]]
            index = self.tile_index = _tile_index(world)
        self.colours = to_rgba_array(kinds).take(index, axis=0)  # (states, 4)
        self.crossed = np.zeros_like(self.shown)  # (states,) whether a line runs over the cell
        self.height, self.width = (max(self.cell * n, _THINNEST) for n in sheet.shape)
        self.legend: Legend = []
        # On a map, the columns are numbered along the top, unless headings stand there.
        rows = sheet.places.rows
        self.ruler_on_top = rows is not None and rows.name == "row" and not sheet.places.panels
        self._after, self._is_below = after, self.width > 1.6 * self.height
        if after is None:
            self.axes = new_axes(self.width, self.height, title)
        elif self._is_below:
            self.axes = after.axes.figure.add_axes((0, -1 - _GAP_BELOW / self.height, 1, 1))
        else:
            self.axes = after.axes.figure.add_axes((1 + _GAP_BESIDE / self.width, 0, 1, 1))
        self._draw_rulers()
        self._draw_frames()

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
        # The scale also spans the panels that are not drawn, so that all have the same colours.
        low, high = colour_range(drawable(values[chosen]) if scale is None else scale)
        shades = ScalarMappable(Normalize(low, high), _BLUES)
        self.colours[states] = shades.to_rgba(shaded.clip(low, high))
        slack = 1e-8 * max(abs(low), abs(high))
        beyond = int(shaded.min() < low - slack) + 2 * int(shaded.max() > high + slack)
        return self.colour_bar(shades, label, ("neither", "min", "max", "both")[beyond])

    def colour_bar(self, shades: ScalarMappable, label: str, extend: str = "neither") -> Colorbar:
        """A pointed end, from `extend`, says that some values lie beyond the bar."""
        height = float(np.clip(self.height, 56 if self._after else 96, 320)) / self.height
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
        for board in filter(None, (self._after, self)):
            board._paint()
        first = self._after or self
        entries = {label: sample for sample, label in first.legend + self.legend}
        gap = 8 + 16 * any(self.world.layout.wind) + 28 * (not self.ruler_on_top)
        lowest = self if self._is_below else first
        legend = [(sample, label) for label, sample in entries.items()]
        return save(lowest.axes, format, legend, notes, gap=gap)

    def _paint(self) -> None:
        (rows, columns), (height, width) = self.sheet.shape, self.sheet.panel_shape
        pixels = (self.colours * 255).astype(np.uint8)
        if self.world.grid is None or self.world.layout.has_layers:
            cells, pixels = pixels[self.shown], np.full((rows, columns, 4), 255, np.uint8)
            absent = np.multiply(to_rgba(ABSENT_COLOUR), 255)
            for top, left in self.sheet.corners:
                pixels[top : top + height, left : left + width] = absent
            pixels[self.y[self.shown], self.x[self.shown]] = cells
        # Cells smaller than a point are averaged, so that thin walls do not vanish.
        smoothing = "auto" if self.cell < 1 else "nearest"
        self.axes.imshow(pixels.reshape(rows, columns, 4), aspect="auto", interpolation=smoothing)

    def _draw_rulers(self) -> None:
        axes, sheet, places = self.axes, self.sheet, self.sheet.places
        axes.set(xlim=(-0.5, sheet.shape[1] - 0.5), ylim=(sheet.shape[0] - 0.5, -0.5), yticks=[])
        axes.tick_params(length=0)
        if self.ruler_on_top:
            axes.xaxis.tick_top()
            axes.xaxis.set_label_position("top")
        tops, lefts = map(np.unique, sheet.corners.T)
        for ruler, axis, ticks, firsts in (
            (axes.xaxis, places.columns, self.plan.column_ticks, lefts),
            (axes.yaxis, places.rows, self.plan.row_ticks, tops),
        ):
            if axis is None:
                continue
            is_upward = axis is places.rows and places.rows_upward
            offsets = axis.count - 1 - np.array(ticks) if is_upward else ticks
            labels = [shortened(axis.label(position), 16) for position in ticks]
            ruler.set_ticks(np.add.outer(firsts, offsets).ravel(), labels * len(firsts))
            ruler.set_label_text(shortened(axis.name, 40), color=FAINT, size=8.5)

    def _draw_frames(self) -> None:
        """Each panel's outline and heading, and the lines between its cells."""
        axes, sheet, (rows, columns) = self.axes, self.sheet, self.sheet.panel_shape
        axes.spines[:].set_visible(False)
        for panel, (top, left) in zip(sheet.panels, sheet.corners - 0.5, strict=True):
            frame = Rectangle((left, top), columns, rows, fill=False, ec=FAINT, lw=0.8, zorder=2)
            axes.add_patch(frame).set_clip_on(False)
            if self.cell >= ROOM_FOR_ARROWS:
                axes.hlines(top + np.arange(rows), left, left + columns, RULE, lw=0.5, zorder=1)
                axes.vlines(left + np.arange(columns), top, top + rows, RULE, lw=0.5, zorder=1)
            if panel:
                room = columns * self.cell if sheet.across > 1 else max(self.width, 360)
                heading = shortened(sheet.places.heading(panel), int(room / 4.8), lines=2)
                axes.annotate(heading, (left, top), (0, 4), textcoords="offset points", size=8.5)
        if sheet.places.panels and self._after is None:
            axes.set_title(axes.get_title("left"), pad=30, color=INK)


def _tile_index(world: World) -> NDArray[np.uint8]:
    """(states,) each state's place among the grid's tiles. A taken item comes after them all."""
    assert world.grid is not None
    items = world.layout.items
    index = np.tile(world.grid.index.ravel(), (2 ** len(items), 1))  # (sets of items, cells)
    for item, is_taken in zip(items, taken(len(items)).T, strict=True):
        index[is_taken, item.cell] = len(world.grid.tiles)
    return np.tile(index.ravel(), world.layout.horizon or 1)
