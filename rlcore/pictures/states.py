"""The figure of a table whose states lie along one line: charts of its values and actions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from rlcore.arrays import Floats
from rlcore.pictures.figure import INK, MOST_SHAPES, Format, Legend, new_axes, save, shortened
from rlcore.pictures.lines import REFERENCE_STYLES, line_style
from rlcore.pictures.palette import ABSENT_COLOUR, COLOURS, MISTAKE_COLOUR
from rlcore.pictures.scale import drawable
from rlcore.worlds.compiler import World

_MOST_NAMES = 24  # An axis with more states or actions than this names only some of them.
_MOST_DOTS = 100_000  # More would only cover each other.


def states_figure(
    world: World,
    along: Floats,
    values: Floats,
    shares: Floats | None,
    *,
    title: str,
    label: str,
    format: Format,
    mistakes: Sequence[int] = (),
    agent: int | None = None,
    references: Mapping[str, Floats] | None = None,
) -> bytes:
    """Above, a number for each state. Below, the actions that have `shares`, if those are given.

    `along` holds each state's place on the horizontal axis.
    """
    table, legend, order = world.table, Legend(), np.argsort(along)
    x, marker = drawable(along), "." * (table.n_states <= 200)
    margin = np.diff(x[order]).min() / 2 if table.n_states > 1 else 0.5
    edges = np.r_[x.min() - margin, (x[order][1:] + x[order][:-1]) / 2, x.max() + margin]
    axes = lowest = new_axes(460, 170, title)
    lines = {label: values, **(references or {})}
    for look, (name, line) in zip([line_style(0), *REFERENCE_STYLES], lines.items(), strict=False):
        heights, pattern = drawable(np.where(table.acts, line, np.nan)), look.dashes
        (drawn,) = axes.plot(x[order], heights[order], color=look.colour, marker=marker, ms=4)
        drawn.set_linestyle((0, pattern) if pattern else "solid")
        legend += [(drawn, name)] * bool(references)
    axes.set(ylabel="value" if references else shortened(label, 32), xlim=edges[[0, -1]])
    axes.grid(axis="y")
    if agent is not None:
        legend.append((axes.axvline(x[agent], color=INK, linewidth=1.5), "agent"))
    if shares is not None and table.n_actions > 1:
        axes.tick_params(labelbottom=False)
        height = float(np.clip(16 * table.n_actions, 48, 170)) / 170
        lowest = axes.figure.add_axes((0, -0.08 - height, 1, height), sharex=axes, ylabel="action")
        if not (available := table.available | ~table.acts[:, None]).all():
            greys = ListedColormap([ABSENT_COLOUR, "white"])
            rows = np.arange(table.n_actions + 1) - 0.5
            lowest.pcolorfast(edges, rows, available[order].T, cmap=greys)
            legend.append((Patch(color=ABSENT_COLOUR), "not available"))
        state, action = (each[:: len(each) // _MOST_DOTS + 1] for each in np.nonzero(shares))
        area = (20 if table.n_states <= 50 else 7) * shares[state, action] / shares.max(1)[state]
        lowest.scatter(
            x[state], action, area, COLOURS[0], lw=0, rasterized=len(state) > MOST_SHAPES
        )
        if len(wrong := np.asarray(mistakes, np.int64)):
            style: Any = {"color": MISTAKE_COLOUR, "ms": 5, "rasterized": len(wrong) > MOST_SHAPES}
            (crosses,) = lowest.plot(x[wrong], shares[wrong].argmax(axis=1), "x", **style)
            legend.append((crosses, f"mistake ({len(wrong):,})"))
        lowest.set_ylim(-0.5, table.n_actions - 0.5)
        name_ticks(lowest.yaxis, world.layout.actions, 10, 16)
    axis = world.state_map.columns
    if axis.positions is None and axis.labels and axis.count <= _MOST_NAMES:
        name_ticks(lowest.xaxis, axis.labels, _MOST_NAMES, 96 // axis.count)
    elif (along == along.round()).all():
        name_ticks(lowest.xaxis, None, 10, 0)
    lowest.set_xlabel(shortened(axis.name, 60))
    return save(lowest, format, legend, gap=36)


def name_ticks(axis: Axis, names: Sequence[str] | None, most: int, width: int) -> None:
    """Put at most so many ticks at whole numbers, and label them with names of this width."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    if names:
        by_number = dict(enumerate(names))
        axis.set_major_formatter(lambda at, _: shortened(by_number.get(round(at), ""), width))
