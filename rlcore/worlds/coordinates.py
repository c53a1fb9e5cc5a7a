"""A state's coordinates, and from them its name and its place in a picture.

The page, the figures and the text all take names and places from the `StateMap` that is made here.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats, Longs
from rlcore.view import IntColumn, View
from rlcore.worlds.families.numbered import numbered_world
from rlcore.worlds.layout import Layout

_MOST_EMPTY_CELLS = 256 * 256  # A table that would leave more of a panel empty is not drawn so.


@dataclass(frozen=True)
class Axis(View):
    """One way in which states differ. A state is at position `state // stride % count` along it.

    If there are `positions`, it is at `positions[state // stride % len(positions)]` instead.
    """

    name: str
    count: int
    stride: int = 1
    labels: list[str] | None = None
    """The text for each position. Without them, it is the position's number."""
    positions: IntColumn | None = None
    """−1 stands for a state that is not drawn."""

    def position(self, states: Longs) -> Longs:
        if self.positions is None:
            return states // self.stride % self.count
        return self.positions[states // self.stride % len(self.positions)].astype(np.int64)

    def label(self, position: int) -> str:
        return str(position) if self.labels is None else self.labels[position]

    def phrase(self, position: int) -> str:
        """The name and the label, as in "row 3"."""
        return f"{self.name} {self.label(position)}" if self.name else self.label(position)


@dataclass(frozen=True)
class StateMap(View):
    """Where each state is drawn, and what it is called. No two states have the same place."""

    rows: Axis | None
    """`null` if the states lie along one line."""
    columns: Axis
    panels: list[Axis]
    """There is one panel for each combination of their positions."""
    rows_upward: bool
    """Whether the first row is at the bottom, as on a graph. On a grid it is at the top."""
    name_parts: list[Axis]
    """A state's name is each part's name and label, as in "row 0, column 3, key taken, t 4"."""

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns in one panel."""
        return self.rows.count if self.rows else 1, self.columns.count

    def names(self, states: Longs) -> list[str]:
        parts = [map(part.phrase, part.position(states).tolist()) for part in self.name_parts]
        return [", ".join(phrases) for phrases in zip(*parts, strict=True)]

    def name(self, state: int) -> str:
        return self.names(np.array([state]))[0]

    def panel_of(self, state: int) -> list[int]:
        """The state's position along each of `panels`."""
        return [axis.position(np.array([state])).item() for axis in self.panels]

    def heading(self, panel: list[int]) -> str:
        return ", ".join(map(Axis.phrase, self.panels, panel))


def coordinates_of(layout: Layout) -> dict[str, NDArray[Any]]:
    """(states,) for each name. A coordinate that has only whole numbers is an array of integers."""
    layout = numbered_world(layout)
    states = np.arange(layout.n_states)
    given = {
        name: np.resize(_whole_if_possible(values), layout.n_states)
        for name, values in (layout.coordinates or {}).items()
    }
    counted = [*_grid_axes(layout), *_layer_axes(layout)]
    return given | {axis.name: axis.position(states) for axis in counted}


def state_map(layout: Layout) -> StateMap:
    """The first two coordinates are the rows and the columns, and the others choose the panel.

    A table whose coordinates do not tell its states apart, or scatter them too thinly, uses its
    `cells`, or else its numbers. Where a table has only one axis, each step `t` is a row.
    """
    layout = numbered_world(layout)
    numbers, layers = [Axis("state", layout.n_places)], _layer_axes(layout)
    given = [_axis_of(name, values) for name, values in (layout.coordinates or {}).items()]
    if layout.grid is not None:
        drawn = named = _grid_axes(layout)
    else:
        are_distinct = _tell_states_apart(given)
        named = given if are_distinct else numbers + given
        choices = (given if are_distinct else [], _cell_axes(layout))
        drawn = next((axes for axes in choices if _fill_a_panel(axes, layout.n_places)), numbers)
    if layout.state_names is not None:
        named = [Axis("", layout.n_places, labels=layout.state_names)]
        if drawn is numbers:
            drawn = [Axis("state", layout.n_places, labels=layout.state_names)]
    if len(drawn) == 1:
        return StateMap(layers[0] if layers else None, drawn[0], [], False, named + layers)
    rows, columns, *panels = drawn + layers
    return StateMap(rows, columns, panels, rows.name != "row", named + layers)


def _fill_a_panel(axes: list[Axis], n_states: int) -> bool:
    cells = math.prod(axis.count for axis in axes[:2])
    return bool(axes) and cells <= 4 * n_states + _MOST_EMPTY_CELLS


def _grid_axes(layout: Layout) -> list[Axis]:
    if layout.grid is None:
        return []
    height, width = len(layout.grid), len(layout.grid[0])
    return [Axis("row", height, stride=width), Axis("column", width)]


def _layer_axes(layout: Layout) -> list[Axis]:
    """One axis for each item, and one for the step."""
    items = [
        Axis(item.name, 2, layout.n_places << bit, labels=["not taken", "taken"])
        for bit, item in enumerate(layout.items)
    ]
    return [*items, Axis("t", layout.horizon, layout.base_states)] if layout.horizon else items


def _cell_axes(layout: Layout) -> list[Axis]:
    if layout.cells is None:
        return []
    rows, columns = np.array([cell or (-1, -1) for cell in layout.cells], np.int32).T.copy()
    return [
        Axis(name, int(positions.max()) + 1, positions=positions)
        for name, positions in (("row", rows), ("column", columns))
    ]


def _axis_of(name: str, values: Floats) -> Axis:
    """An axis with one position for each value that occurs, in rising order."""
    distinct, positions = np.unique(_whole_if_possible(values), return_inverse=True)
    numbers = distinct.tolist()
    # Fractions are shown with the fewest digits that tell them apart.
    for form in ("d",) if distinct.dtype.kind == "i" else ("z.4g", "z.6g", "z.9g", ""):
        labels = [format(number, form) for number in numbers]
        if len(set(labels)) == len(labels):
            break
    return Axis(name, len(labels), labels=labels, positions=positions.astype(np.int32))


def _tell_states_apart(axes: list[Axis]) -> bool:
    if not axes:
        return False
    positions = np.array([axis.positions for axis in axes])  # (axes, states)
    return bool(np.diff(positions[:, np.lexsort(positions)]).any(axis=0).all())


def _whole_if_possible(values: Floats) -> NDArray[Any]:
    return values.astype(np.int64) if (values == np.floor(values)).all() else values
