"""Several panels of a world's cells, placed side by side on one sheet of cells."""

from collections.abc import Sequence

import numpy as np

from rlcore.arrays import Bools, Longs
from rlcore.pictures.arrangement import Panel
from rlcore.worlds.compiler import World

# The smallest cell, in points, that has room for each thing.
ROOM_FOR_ARROWS, ROOM_FOR_SYMBOLS, ROOM_FOR_NUMBERS = 7.0, 10.0, 28.0
_MOST_CELLS_WITH_ARROWS = 100 * 100
_GAP = 26.0  # In points. Between two panels, there is room for a heading.


class Sheet:
    """Where each state is. `x` counts cells to the right, and `y` counts them downward."""

    def __init__(self, world: World, panels: Sequence[Panel]) -> None:
        places, states = world.state_map, np.arange(world.table.n_states)
        self.places, self.panels = places, panels
        self.panel_shape = rows, columns = places.shape
        self.across = across = len(panels) if len(panels) < 4 else 2 + (len(panels) > 4)
        down = -(-len(panels) // across)
        self.cell = _cell_size(rows * down, columns * across, len(panels) > 1)
        gap = int(np.ceil(_GAP / self.cell))
        self.shape = (rows + gap) * down - gap, (columns + gap) * across - gap
        # (panels, 2) the y and x of each panel's first cell
        self.corners = np.column_stack(np.divmod(np.arange(len(panels)), across))
        self.corners *= (rows + gap, columns + gap)

        # (states,) each state's row and column within its own panel
        self.column = places.columns.position(states)
        self.row = places.rows.position(states) if places.rows else np.zeros_like(states)
        self.has_place: Bools = (self.column >= 0) & (self.row >= 0)
        if places.rows_upward:
            self.row = rows - 1 - self.row
        self.y, self.x = np.full((2, len(states)), -1)
        positions = [axis.position(states) for axis in places.panels]
        for panel, (top, left) in zip(panels, self.corners, strict=True):
            inside = self.has_place.copy()
            for own, wanted in zip(positions, panel, strict=True):
                inside &= own == wanted
            np.add(self.row, top, out=self.y, where=inside)
            np.add(self.column, left, out=self.x, where=inside)
        self.shown: Bools = self.x >= 0  # (states,) whether the state has a cell on this sheet

    def in_first_panel(self, states: Longs) -> Longs:
        """For each state, the one in the same cell of the first panel, or −1 if there is none."""
        if not self.places.panels:
            return np.where(self.shown[states], states, -1)
        rows, columns = self.panel_shape
        own = np.flatnonzero(self.shown & (self.y < rows) & (self.x < columns))
        by_cell = np.full(self.panel_shape, -1)
        by_cell[self.y[own], self.x[own]] = own
        return np.where(self.has_place[states], by_cell[self.row[states], self.column[states]], -1)


def _cell_size(rows: int, columns: int, has_panels: bool) -> float:
    """In points."""
    longest = max(rows, columns)
    if longest * ROOM_FOR_ARROWS > 1050 or rows * columns > _MOST_CELLS_WITH_ARROWS:
        return 512 / longest
    room = 560 if min(rows, columns) > longest / 3 else 840
    return float(np.clip((room + 120 * has_panels) // longest, ROOM_FOR_ARROWS, 52))
