"""Layouts as the API shows them."""

from dataclasses import dataclass, replace
from datetime import datetime

from app.http.listing import AnyRow, Page
from app.storage.schema import moment
from rlcore.view import FloatColumn, View
from rlcore.worlds.layout import Layout, TileReward
from rlcore.worlds.tiles import Kind


@dataclass(frozen=True, kw_only=True)
class LayoutSummary(View):
    id: str
    name: str | None
    description: str | None
    owner: str | None
    """`null` for a built-in layout."""
    shared: bool
    """Whether students can read it, besides its owner."""
    created_at: datetime
    height: int | None
    """Of the grid, or of the area that a table's `cells` cover. So is `width`."""
    width: int | None
    n_states: int
    n_actions: int


@dataclass(frozen=True, kw_only=True)
class LayoutList(Page):
    items: list[LayoutSummary]


@dataclass(frozen=True)
class TileView(View):
    kind: Kind
    reward: float | None
    to: list[int] | None


@dataclass(frozen=True, kw_only=True)
class LayoutView(LayoutSummary):
    """Every setting, with the defaults filled in. Those of the other form of layout are `null`."""

    action_names: list[str]
    max_steps: int
    gamma: float
    grid: list[str] | None = None
    tiles: dict[str, TileView] | None = None
    step_reward: float | None = None
    bump_reward: float | None = None
    tile_reward: TileReward | None = None
    slip: float | None = None
    wind: list[int] | None = None
    gust: float | None = None
    start: FloatColumn | None = None
    goals: list[int] | None = None
    state_names: list[str] | None = None
    cells: list[list[int] | None] | None = None


@dataclass(frozen=True)
class ObservationSpace(View):
    n: int


@dataclass(frozen=True)
class ActionSpace(View):
    n: int
    names: list[str]


def numbered_actions(n_actions: int) -> ActionSpace:
    """Actions whose names are only their numbers."""
    return ActionSpace(n_actions, [str(action) for action in range(n_actions)])


def layout_summary(row: AnyRow) -> LayoutSummary:
    fields = {name: getattr(row, name) for name in LayoutSummary.__dataclass_fields__}
    fields["created_at"] = moment(row.created_at)
    return LayoutSummary(**fields)


def layout_view(
    id: str, owner: str | None, shared: bool, created_at: float, layout: Layout
) -> LayoutView:
    height, width = layout.shape or (None, None)
    view = LayoutView(
        id=id,
        name=layout.name,
        description=layout.description,
        owner=owner,
        shared=shared,
        created_at=moment(created_at),
        height=height,
        width=width,
        n_states=layout.n_states,
        n_actions=len(layout.actions),
        action_names=layout.actions,
        max_steps=layout.step_cap,
        gamma=layout.gamma,
        start=layout.start_probabilities,
        goals=layout.goals,
        state_names=layout.state_names,
        cells=layout.cells,
    )
    if layout.grid is None:
        return view
    return replace(
        view,
        grid=layout.grid,
        tiles={symbol: TileView(**dict(tile)) for symbol, tile in layout.all_tiles.items()},
        step_reward=layout.step_reward,
        bump_reward=layout.bump,
        tile_reward=layout.tile_reward,
        slip=layout.slip,
        wind=layout.wind,
        gust=layout.gust,
    )
