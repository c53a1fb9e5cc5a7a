"""A policy view as JSON, text, CSV or a figure."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from app.http.responses import Picture, csv_columns
from rlcore.arrays import Bools, Floats
from rlcore.exact.views import PolicyView, Report
from rlcore.pictures.text import policy_text
from rlcore.view import to_json
from rlcore.worlds.compiler import World
from rlcore.worlds.coordinates import coordinates_of

PolicyFormat = Literal["txt", "csv", Picture]
POLICY_FORMATS = ("txt", "csv", "png", "svg")
Heat = Literal["values", "estimates"]


def write_policy(
    world: World,
    view: PolicyView,
    format: PolicyFormat | Literal["json"],
    title: str,
    heat: Heat = "values",
    mistakes: Sequence[int] = (),
    scale: Floats | None = None,
    estimates_label: str = "max Q",
    ties: Bools | None = None,
) -> bytes:
    """`ties` marks the actions to show in each state, in place of the policy's own."""
    shares = view.probabilities if ties is None else ties
    if format == "json":
        return to_json(view)
    if format == "txt":
        return policy_text(world, view.actions, shares).encode()
    if format == "csv":
        return _csv(world, view)
    from rlcore.pictures.grids import policy_figure

    values, label = view.values, "exact value"
    if heat == "estimates" and view.estimates is not None:
        values, label = view.estimates, estimates_label
    elif isinstance(view, Report) and view.sweeps is not None:
        label = f"value after {view.sweeps:,} sweep{'s' * (view.sweeps != 1)}"
    return policy_figure(
        world,
        view.actions,
        values,
        list(view.path),
        title=title,
        label=label,
        format=format,
        mistakes=mistakes,
        scale=scale,
        shares=shares,
    )


def _csv(world: World, view: PolicyView) -> bytes:
    states = np.arange(world.table.n_states)
    columns: dict[str, ArrayLike] = {"state": states}
    if world.grid is not None:
        columns |= coordinates_of(world.layout)
    columns |= {"action": view.actions, "value": view.values}
    if view.estimates is not None:
        columns["estimate"] = view.estimates
    if view.probabilities is not None:
        names = (f"probability_{name}" for name in world.layout.actions)
        columns |= dict(zip(names, view.probabilities.T, strict=True))
    return csv_columns(columns)
