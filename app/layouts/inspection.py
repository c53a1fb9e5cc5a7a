"""Routes for a close look at a layout: one state's actions, and a draft as it would be stored."""

import time
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Path, Response

from app.http.context import Context
from app.http.openapi import schemas
from app.layouts.exact import previewed_layout
from app.layouts.routes import LayoutId, WorldQuery
from app.layouts.store import find_world
from app.layouts.views import LayoutView, layout_view
from rlcore.exact.solver.optimum import solve
from rlcore.refusal import Refusal
from rlcore.view import View
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.families.numbered import numbered_world
from rlcore.worlds.layout import Layout
from rlcore.worlds.table import TransitionTable

router = APIRouter(tags=["exact answers"])

State = Annotated[int, Path(ge=0, examples=[0])]
_MOST_OUTCOMES = 5


@dataclass(frozen=True)
class Outcome(View):
    probability: float
    next_state: int
    reward: float
    terminated: bool


@dataclass(frozen=True, kw_only=True)
class ActionInState(View):
    action: int
    value: float | None
    """Q*: what it is worth if the optimal policy follows. `null` if that is not finite."""
    is_best: bool
    outcomes: list[Outcome]
    """The likeliest five, likeliest first. Equal outcomes are merged."""
    other_outcomes: int
    """How many more there are."""
    other_probability: float


@dataclass(frozen=True, kw_only=True)
class StateView(View):
    state: int
    name: str
    value: float | None
    """Its optimal value. `null` on a wall, and if it is not finite."""
    acts: bool
    """Whether the agent ever acts here. It does not on a wall, or where the episode has ended."""
    actions: list[ActionInState]
    """Those that are available."""


def _state_view(layout: Layout, state: int, number: int) -> StateView:
    world = compile_layout(numbered_world(layout, number))
    table, gamma = world.table, layout.gamma
    if state >= table.n_states:
        detail = f"there is no such state; they go from 0 to {table.n_states - 1:,}"
        raise Refusal("not_found", detail, "state")
    solution, first = solve(world, gamma), state * table.n_actions
    actions = []
    for action in np.flatnonzero(np.diff(table.offsets[first : first + table.n_actions + 1])):
        rows = slice(*table.offsets[first + action : first + action + 2])
        with np.errstate(invalid="ignore"):  # Infinite values may cancel.
            after = np.where(table.terminated[rows], 0, solution.values[table.next_state[rows]])
            value = table.probability[rows] @ (table.reward[rows] + gamma * after)
        likeliest, others = _likeliest(table, rows)
        actions.append(
            ActionInState(
                action=int(action),
                value=float(value),
                is_best=bool(table.acts[state] and solution.best[state, action]),
                outcomes=likeliest,
                other_outcomes=len(others),
                other_probability=sum(others),
            )
        )
    return StateView(
        state=state,
        name=world.state_map.name(state),
        value=float(solution.values[state]) if actions else None,
        acts=bool(table.acts[state]),
        actions=actions,
    )


def _likeliest(table: TransitionTable, rows: slice) -> tuple[list[Outcome], list[float]]:
    """The likeliest outcomes of one action, and the probabilities of the others."""
    columns = np.column_stack([table.next_state[rows], table.reward[rows], table.terminated[rows]])
    distinct, which = np.unique(columns, axis=0, return_inverse=True)
    chances = np.bincount(which, table.probability[rows])
    first, others = np.split(np.argsort(-chances, kind="stable"), [_MOST_OUTCOMES])
    likeliest = [
        Outcome(chance, int(next_state), reward, bool(ends))
        for chance, (next_state, reward, ends) in zip(
            chances[first].tolist(), distinct[first].tolist(), strict=True
        )
    ]
    return likeliest, chances[others].tolist()


@router.get("/layouts/{id}/states/{state}", **schemas(StateView))
async def get_state(
    context: Context, id: LayoutId, state: State, world: WorldQuery = 0
) -> Response:
    """One state's name and optimal value, and where each of its actions most likely leads."""
    stored = await find_world(context, id, world)
    return await context.respond(_state_view, stored.layout, state, 0)


@router.post("/layouts/preview/states/{state}", **schemas(StateView, Layout))
async def preview_state(context: Context, state: State, world: WorldQuery = 0) -> Response:
    """One state of a small layout, storing nothing."""
    return await context.respond(_state_view, await previewed_layout(context), state, world)


@router.post("/layouts/preview/layout", **schemas(LayoutView, Layout))
async def preview_layout(context: Context, world: WorldQuery = 0) -> Response:
    """A small layout as it would be shown once stored, storing nothing. Its `id` is empty."""
    layout = await previewed_layout(context)
    arguments = ("", context.person.id, False, time.time(), layout, world)
    return await context.respond(layout_view, *arguments)
