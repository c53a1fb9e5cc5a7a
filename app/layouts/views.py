"""Layouts as the API shows them."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from app.http.listing import AnyRow, Page
from app.storage.schema import moment
from rlcore.pictures.arrangement import Arrangement, arrange
from rlcore.view import FloatColumn, View
from rlcore.worlds.coordinates import StateMap, state_map
from rlcore.worlds.families.numbered import numbered_world, shown_world
from rlcore.worlds.layout import Layout
from rlcore.worlds.layout_fields import TileReward
from rlcore.worlds.tiles import DEFAULT_TILES, Kind, Tile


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


@dataclass(frozen=True)
class DoorView(TileView):
    key: str


@dataclass(frozen=True)
class ItemView(View):
    name: str
    symbol: str
    cell: int
    """`row × width + column`."""


@dataclass(frozen=True, kw_only=True)
class LayoutView(LayoutSummary):
    """Every setting, with the defaults filled in. Those of the other form of layout are `null`.

    A family has the settings of one of its worlds. A table's `start`, `goals`, `state_names` and
    `cells` are about its states without the horizon.
    """

    action_names: list[str]
    max_steps: int
    gamma: float
    horizon: int | None
    reward_noise: float
    family: dict[str, Any] | None
    """Its `kind` and its numbers."""
    world: int | str | None
    """Which world of the family is shown. From 2⁵³ on, it is a string of digits."""
    features: dict[str, Any] | None
    """The default for linear learners."""
    state_map: StateMap
    arrangement: Arrangement
    items: list[ItemView]
    """A grid's keys and coins. They are the first of the state map's `panels`, in this order."""
    grid: list[str] | None = None
    tiles: dict[str, DoorView | TileView] | None = None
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
class Coordinates(View):
    coordinates: dict[str, FloatColumn]
    """For each name, a number for each state."""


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


def _tile_view(tile: Tile) -> TileView:
    fields = tile.kind, tile.reward, tile.to
    return DoorView(*fields, tile.opened_by) if tile.opened_by else TileView(*fields)


def layout_view(
    id: str, owner: str | None, shared: bool, created_at: float, layout: Layout, world: int
) -> LayoutView:
    family, layout = layout.family, numbered_world(layout, world)
    height, width = layout.shape or (None, None)
    places = state_map(layout)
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
        horizon=layout.horizon or None,
        reward_noise=layout.noise,
        family=None if family is None else family.model_dump(),
        world=None if family is None else shown_world(world),
        features=None if layout.features is None else layout.features.model_dump(),
        state_map=places,
        arrangement=arrange(layout, places),
        items=[ItemView(*item) for item in layout.items],
        start=layout.start_probabilities,
        goals=layout.goals,
        state_names=layout.state_names,
        cells=layout.cells,
    )
    if layout.grid is None:
        return view
    cells = "".join(layout.grid)
    tiles = {
        symbol: _tile_view(tile)
        for symbol, tile in layout.all_tiles.items()
        if symbol in DEFAULT_TILES or symbol in layout.tiles or symbol in cells
    }
    return replace(
        view,
        grid=layout.grid,
        tiles=tiles,
        step_reward=layout.step_reward,
        bump_reward=layout.bump,
        tile_reward=layout.tile_reward,
        slip=layout.slip,
        wind=layout.wind,
        gust=layout.gust,
    )
