"""The figure of a table that has no cells: values and actions against the state's number."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from rlcore.arrays import Floats
from rlcore.pictures.figure import INK, MOST_SHAPES, Format, Legend, new_axes, save, shortened
from rlcore.pictures.palette import ABSENT_COLOUR, COLOURS, MISTAKE_COLOUR
from rlcore.pictures.scale import drawable
from rlcore.worlds.compiler import World

_MOST_NAMES = 24  # An axis with more states or actions than this names only some of them.
_MOST_DOTS = 100_000  # More would only cover each other.


def states_figure(
    world: World,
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
    """Above, a number for each state. Below, the actions that have `shares`, if those are given."""
    table, legend = world.table, Legend()
    axes = lowest = new_axes(460, 170, title)
    for colour, (name, line) in zip(
        COLOURS, {label: values, **(references or {})}.items(), strict=False
    ):
        heights = drawable(np.where(table.acts, line, np.nan))
        (drawn,) = axes.plot(heights, color=colour, marker="." * (table.n_states <= 200), ms=4)
        legend += [(drawn, name)] * bool(references)
    axes.set(
        ylabel="value" if references else shortened(label, 32), xlim=(-0.5, table.n_states - 0.5)
    )
    axes.grid(axis="y")
    if agent is not None:
        legend.append((axes.axvline(agent, color=INK, linewidth=1.5), "agent"))
    if shares is not None:
        axes.tick_params(labelbottom=False)
        height = float(np.clip(16 * table.n_actions, 48, 170)) / 170
        lowest = axes.figure.add_axes((0, -0.08 - height, 1, height), sharex=axes, ylabel="action")
        if not (available := table.available | ~table.acts[:, None]).all():
            greys = ListedColormap([ABSENT_COLOUR, "white"])
            lowest.imshow(available.T, greys, aspect="auto", interpolation="nearest")
            legend.append((Patch(color=ABSENT_COLOUR), "not available"))
        state, action = (each[:: len(each) // _MOST_DOTS + 1] for each in np.nonzero(shares))
        area = (20 if table.n_states <= 50 else 7) * shares[state, action] / shares.max(1)[state]
        lowest.scatter(state, action, area, COLOURS[0], lw=0, rasterized=len(state) > MOST_SHAPES)
        if len(wrong := np.asarray(mistakes, np.int64)):
            style: Any = {"color": MISTAKE_COLOUR, "ms": 5, "rasterized": len(wrong) > MOST_SHAPES}
            (crosses,) = lowest.plot(wrong, shares[wrong].argmax(axis=1), "x", **style)
            legend.append((crosses, f"mistake ({len(wrong):,})"))
        lowest.set_ylim(-0.5, table.n_actions - 0.5)
        _name_ticks(lowest.yaxis, world.layout.actions, 10, 16)
    names = None if world.layout.has_layers else world.layout.state_names
    few = names is not None and len(names) <= _MOST_NAMES
    _name_ticks(
        lowest.xaxis, names if few else None, _MOST_NAMES if few else 10, 96 // table.n_states
    )
    lowest.set_xlabel("state")
    return save(lowest, format, legend, gap=36)


def _name_ticks(axis: Axis, names: Sequence[str] | None, most: int, width: int) -> None:
    """Put at most so many ticks at whole numbers, and label them with names of this width."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    if names:
        by_number = dict(enumerate(names))
        axis.set_major_formatter(lambda at, _: shortened(by_number.get(round(at), ""), width))
