"""A policy view as JSON, text, CSV or a figure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from fastapi import Depends, Query
from numpy.typing import ArrayLike

from app.exports.drawings import Drawing
from app.http.responses import PICTURES, Picture, csv_columns
from rlcore.arrays import Bools
from rlcore.exact.views import PolicyView, Report
from rlcore.numerals import counted
from rlcore.pictures.arrangement import Panel, read_panels
from rlcore.pictures.text import policy_text
from rlcore.refusal import Refusal
from rlcore.view import to_json
from rlcore.worlds.compiler import World
from rlcore.worlds.coordinates import coordinates_of

PolicyFormat = Literal["txt", "csv", Picture]
POLICY_FORMATS = ("txt", "csv", "png", "svg")
Heat = Literal["values", "estimates"]
Panels = Annotated[
    list[str] | None,
    Query(
        description="A panel to draw: its position along each of the layout's `state_map.panels`, "
        "with commas between them. Repeat it for several."
    ),
]


@dataclass(frozen=True)
class PictureFields:
    """The query fields of a picture of a learner's policy."""

    heat: Heat = "values"
    mistakes: Annotated[bool, Query(description="Whether to mark the mistakes.")] = True
    reference: Annotated[
        int | None, Query(ge=0, description="Shade by one of `drawing.references`, from 0.")
    ] = None
    panel: Panels = None


PictureQuery = Annotated[PictureFields, Depends()]


def chosen_panels(world: World, texts: Sequence[str] | None, format: str) -> list[Panel]:
    """The other formats hold every state, so they refuse a choice of panels."""
    if texts and format not in PICTURES:
        raise Refusal("invalid_field", "only a picture has panels; remove `panel`", "panel")
    return read_panels(world.state_map, texts) if texts else []


def write_policy(
    world: World,
    view: PolicyView,
    format: PolicyFormat | Literal["json"],
    title: str,
    heat: Heat = "values",
    mistakes: Sequence[int] = (),
    ties: Bools | None = None,
    drawing: Drawing | None = None,
    panels: Sequence[str] | None = None,
) -> bytes:
    """`ties` marks the actions to show in each state, in place of the policy's own.

    A picture of a learner's policy follows its `drawing`.
    """
    shares = view.probabilities if ties is None else ties
    chosen = chosen_panels(world, panels, format)
    if format == "json":
        return to_json(view)
    if format == "txt":
        return policy_text(world, view.actions, shares).encode()
    if format == "csv":
        return _csv(world, view)
    from rlcore.pictures.grids import policy_figure

    values, label, scale, references = view.values, "exact value", None, {}
    actions, path = view.actions.copy(), view.path if view.probabilities is None else view.path[:0]
    if drawing:
        actions[drawing.undecided_states], path = -1, drawing.path
        scale = None if drawing.low is None else np.array([drawing.low, drawing.high])
    if heat == "estimates" and view.estimates is not None:
        values, label = view.estimates, drawing.name if drawing else "max Q"
        references = {each.name: each.values for each in drawing.references} if drawing else {}
    elif isinstance(view, Report) and view.sweeps is not None:
        label = f"value after {counted(view.sweeps, 'sweep')}"
    return policy_figure(
        world,
        actions,
        values,
        list(path),
        title=title,
        label=label,
        format=format,
        mistakes=mistakes,
        scale=scale,
        shares=shares,
        path_name=view.path_name,
        references=references,
        panels=chosen,
        arm_estimates=drawing.arm_estimates if drawing and heat == "estimates" else None,
    )


def write_learned_policy(
    world: World,
    view: PolicyView,
    drawing: Drawing,
    format: PolicyFormat | Literal["json"],
    title: str,
    query: PictureFields,
) -> bytes:
    if query.reference is not None:
        if query.reference >= len(drawing.references) or format not in PICTURES:
            detail = f"only a picture takes this, and it has {len(drawing.references)} references"
            raise Refusal("invalid_field", detail, "reference")
        shown = drawing.references[query.reference]
        view, query = replace(view, estimates=shown.values), replace(query, heat="estimates")
        drawing = replace(drawing, name=shown.name, references=[])
    marked = drawing.marked_states.tolist() if query.mistakes and format in PICTURES else []
    return write_policy(
        world, view, format, title, query.heat, marked, drawing=drawing, panels=query.panel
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
