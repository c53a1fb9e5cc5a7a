"""How a layout is drawn. The page and the figures both follow the `Arrangement` made here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from rlcore.pictures.palette import ACTION_RAMP, TIE_COLOUR
from rlcore.refusal import Refusal, quoted
from rlcore.view import FloatColumn, View
from rlcore.worlds.coordinates import Axis, StateMap
from rlcore.worlds.layout import DIRECTIONS, Layout

Panel = list[int]  # A position along each of the state map's `panels`.

MOST_PANELS = 12  # In one figure.
_MOST_USUAL_PANELS = 4  # If there are more than this, only the start's panel is drawn by default.
_MOST_TICKS = 12
_MOST_MARKED = 32  # Cells along a panel's longer side.
_RULER_LETTERS = 56  # So many letters fit under a panel, also on a phone.
_LONGEST_ACTION, LONGEST_STATE_NAME = 7, 12  # In letters, inside a cell.


@dataclass(frozen=True)
class ActionMark(View):
    """How an action that is not an arrow is shown in a cell."""

    text: str
    colour: str
    label: str
    """Its entry in a legend."""


@dataclass(frozen=True, kw_only=True)
class Arrangement(View):
    """What the layout's pictures are made of, for drawing them yourself with its `state_map`."""

    form: Literal["cells", "line", "arms"]
    """Panels of cells, charts along the `columns`, or a bar for each action of the one state."""
    panels: list[Panel]
    """Those drawn by default. Each is a position along each of the state map's `panels`."""
    row_ticks: list[int]
    """The positions that get a label. So are `column_ticks`."""
    column_ticks: list[int]
    action_marks: list[ActionMark] | None
    """`null` if the actions are drawn as arrows."""
    tie_colour: str
    """Of a cell in which several actions are the likeliest."""
    marks_on_actions: bool
    """Whether the actions' cells have room for text and mistakes. If not, only their colours are
    drawn, and the mistakes are marked among the values."""
    names_in_cells: bool
    shows_route: bool
    along: FloatColumn | None
    """For a line: each state's place on the horizontal axis."""
    arm_means: FloatColumn | None
    """For arms: each action's mean reward, or `null` if it is not available."""


def arrange(layout: Layout, places: StateMap) -> Arrangement:
    """`layout` is a grid or a table, and not a family."""
    rows, columns = places.rows, places.columns
    is_line = rows is None and layout.cells is None
    is_arms = layout.table is not None and layout.n_states == 1
    # Along other coordinates, such as x and y, it is not known which way "up" points.
    is_map = (rows is not None and rows.name == "row") or (
        layout.cells is not None and len(layout.coordinates or ()) == 1
    )
    has_arrows = is_map and DIRECTIONS.keys() >= set(layout.actions)
    longest = max(columns.count, rows.count if rows else 1)
    widest = max(map(len, columns.labels or [str(columns.count - 1)]))
    names = layout.state_names or []
    return Arrangement(
        form="arms" if is_arms else "line" if is_line else "cells",
        panels=_usual_panels(layout, places),
        row_ticks=_ticks(rows, longest, _MOST_TICKS) if rows else [],
        column_ticks=_ticks(columns, longest, _RULER_LETTERS // (widest + 1)),
        action_marks=None if has_arrows else _action_marks(layout.actions),
        tie_colour=TIE_COLOUR,
        marks_on_actions=longest <= _MOST_MARKED,
        names_in_cells=bool(names)
        and (not layout.coordinates or max(map(len, names)) <= LONGEST_STATE_NAME),
        shows_route=has_arrows or layout.has_goals,
        along=_along(layout, columns) if is_line else None,
        arm_means=_arm_means(layout) if is_arms else None,
    )


def read_panels(places: StateMap, texts: Sequence[str]) -> list[Panel]:
    """The panels that a query names, each as positions with commas between them."""
    if texts and not places.panels:
        raise Refusal("invalid_field", "this layout has only one panel; remove `panel`", "panel")
    if len(texts) > MOST_PANELS:
        raise Refusal("too_large", f"a figure holds at most {MOST_PANELS} panels", "panel")
    panels = []
    for text in texts:
        parts = [part.strip() for part in text.split(",")]
        panel = [int(part) if part.isdecimal() and len(part) < 12 else -1 for part in parts]
        if len(panel) != len(places.panels) or not all(
            0 <= position < axis.count for position, axis in zip(panel, places.panels, strict=True)
        ):
            ranges = ", ".join(f"{axis.name} (0 to {axis.count - 1})" for axis in places.panels)
            detail = f"there is no panel {quoted(text)}; give a position for each of {ranges}"
            raise Refusal("invalid_field", detail, "panel")
        if panel not in panels:
            panels.append(panel)
    return panels


def _usual_panels(layout: Layout, places: StateMap) -> list[Panel]:
    counts = [axis.count for axis in places.panels]
    if math.prod(counts) <= _MOST_USUAL_PANELS:
        return [list(panel[::-1]) for panel in product(*map(range, counts[::-1]))]
    start = layout.start_probabilities  # A grid starts in the same panel as its state 0.
    return [places.panel_of(0 if start is None else int(start.argmax()))]


def _ticks(axis: Axis, longest: int, most: int) -> list[int]:
    """Evenly spaced positions. An axis that is much shorter than the other has room for fewer."""
    most = max(1, min(most, _MOST_TICKS, 2 * _MOST_TICKS * axis.count // longest))
    least = math.ceil(axis.count / most)
    steps = [step * 10**power for power in range(9) for step in (1, 2, 5)]
    if axis.labels is not None:  # If it can be done, both ends get a label, and the middle too.
        exact = [step for step in range(least, 3 * least) if (axis.count - 1) % step == 0]
        steps = sorted(exact, key=lambda step: (axis.count - 1) // step % 2) + steps
    return list(range(0, axis.count, next(step for step in steps if step >= least)))


def _action_marks(names: list[str]) -> list[ActionMark]:
    word = names[0].partition(" ")[0] + " "  # If all names share it, "move 3" becomes "3".
    shared = len(word) if all(name.startswith(word) for name in names) else 0
    texts = [name[shared:][:_LONGEST_ACTION] for name in names]
    labels = names
    if len(set(texts)) < len(texts):
        texts = [str(action) for action in range(len(names))]
        labels = [f"{action}: {name}" for action, name in enumerate(names)]
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in ACTION_RAMP])  # (stops, 3)
    along = np.linspace(0, len(stops) - 1, len(names))
    channels = np.array([np.interp(along, np.arange(len(stops)), each) for each in stops.T])
    colours = [f"#{colour.tobytes().hex()}" for colour in channels.T.round().astype(np.uint8)]
    return [ActionMark(*mark) for mark in zip(texts, colours, labels, strict=True)]


def _along(layout: Layout, columns: Axis) -> FloatColumn:
    """The coordinate itself, so that uneven steps are drawn as they are, or else the number."""
    coordinates = layout.coordinates or {}
    if columns.positions is not None and columns.name in coordinates:
        return coordinates[columns.name]
    return np.arange(float(layout.n_states))


def _arm_means(layout: Layout) -> FloatColumn:
    assert layout.table is not None
    counts = layout.table.counts[0]
    arm = np.repeat(np.arange(len(counts)), counts)
    means = np.bincount(arm, layout.table.probability * layout.table.reward, len(counts))
    return np.where(counts > 0, means, np.nan)
