"""A policy view, written in the format that a path's suffix picks."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from app.http.responses import Picture, csv_columns
from rlcore.arrays import Floats
from rlcore.exact.views import PolicyView
from rlcore.pictures.text import policy_text
from rlcore.view import to_json
from rlcore.worlds.compiler import World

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
) -> bytes:
    if format == "json":
        return to_json(view)
    if format == "txt":
        return policy_text(world, view.actions).encode()
    if format == "csv":
        return _csv(world, view)
    from rlcore.pictures.grids import policy_figure

    values, label = view.values, "exact value"
    if heat == "estimates" and view.estimates is not None:
        values, label = view.estimates, "max Q"
    path = list(view.path)
    return policy_figure(
        world,
        view.actions,
        values,
        path,
        title=title,
        label=label,
        format=format,
        mistakes=mistakes,
        scale=scale,
    )


def _csv(world: World, view: PolicyView) -> bytes:
    states = np.arange(world.table.n_states)
    columns: dict[str, ArrayLike] = {"state": states}
    if world.grid is not None:
        columns["row"], columns["column"] = np.divmod(states, world.grid.width)
    columns |= {"action": view.actions, "value": view.values}
    if view.estimates is not None:
        columns["estimate"] = view.estimates
    return csv_columns(columns)
