"""The fields of a layout, each with its type, its bounds and its meaning."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from rlcore.spec import (
    MAX_REWARD,
    Flag,
    Integral,
    Many,
    Name,
    Reward,
    Scalar,
    Several,
    Share,
    Spec,
    StepCap,
    Text,
    Vector,
    Whole,
)
from rlcore.worlds.families.kinds import Family
from rlcore.worlds.features.kinds import Features
from rlcore.worlds.tables.forms import (
    INPUT_ONLY,
    ChancesField,
    ColumnsField,
    NestedField,
    RewardsField,
)
from rlcore.worlds.tiles import Symbol, Tile

_MOST_TILES = 200

TileReward = Literal["replace", "add", "exit"]
Row = Annotated[str, Scalar]
Push = Annotated[int, Field(strict=True, ge=-1000, le=1000), Integral]
Coordinate = Annotated[int, Field(strict=True, ge=0, le=9999), Integral]
DrawnCell = Annotated[list[Coordinate], Field(min_length=2, max_length=2)]
Noise = Annotated[float, Field(strict=True, ge=0, le=MAX_REWARD), Scalar]


def _count_tiles(tiles: Any) -> Any:
    """pydantic counts them last, and an error takes far more memory than an entry."""
    if isinstance(tiles, dict) and len(tiles) > _MOST_TILES:
        raise ValueError(f"give at most {_MOST_TILES} tiles")
    return tiles


_FewTiles = BeforeValidator(_count_tiles)


class LayoutFields(Spec):
    """`Layout` adds what follows from these, and checks that they fit together."""

    name: Name | None = None
    description: Text | None = None
    base: Name | None = None
    """The id of another layout. Each field that is not given here is taken from it."""
    grid: Annotated[list[Row], Field(min_length=1, fail_fast=True), Several] | None = None
    """Rows of symbols: `.` floor, `S` start, `#` wall, `G` goal, `X` trap, `C` cliff, `K` key,
    `D` door, `$` coin."""
    tiles: Annotated[dict[Symbol, Tile], Field(max_length=_MOST_TILES), _FewTiles] = Field({})
    """More symbols. An entry replaces the whole entry that the symbol had before."""
    step_reward: Reward = -0.04
    """The reward of a move that no other rule gives a reward."""
    bump_reward: Reward | None = None
    """Paid when a wall or edge leaves the agent in place. By default, `step_reward`."""
    tile_reward: Annotated[TileReward, Scalar] = "replace"
    """Whether a tile's reward replaces `step_reward` or is added to it. With `exit`, a goal or
    trap is entered like floor, and any action there pays its reward and ends the episode."""
    slip: Share = 0.0
    """The probability of moving at a right angle instead, split equally between the two sides."""
    wind: Many[Push] = Field([])
    """For each column, the number of cells that the wind pushes the agent upwards."""
    gust: Share = 0.0
    """The probability that a wind other than 0 is one cell stronger or weaker, split equally."""
    table: NestedField | None = None
    """`table[state][action]` lists `[probability, next state, reward, terminated]`. An action
    with no outcomes is not available. Entering a state with no actions ends the episode."""
    P: ChancesField | None = INPUT_ONLY
    """Instead of `table`: `P[state][action][next state]`, or `P[action][state][next state]`."""
    R: RewardsField | None = INPUT_ONLY
    """With `P`: `R[state][action]`, with `null` for "not available", or in the shape of `P`."""
    action_first: Flag | None = INPUT_ONLY
    """Whether `P` begins with the action. Needed when there are as many actions as states."""
    transitions: ColumnsField | None = INPUT_ONLY
    """Instead of `table`: the columns that `/mdp` gives. `terminated` is optional."""
    states: Many[Whole] | None = INPUT_ONLY
    """Accepted so that the responses of `/mdp` and `/mdp/dense` can be posted as they are."""
    sink: Whole | None = INPUT_ONLY
    """Accepted for the same reason as `states`."""
    start: Vector | None = None
    """For a table: the probability of starting in each state. By default, every state that has an
    action is equally likely."""
    goals: Many[Whole] | None = None
    """For a table: an episode is a success if it terminates in one of these states."""
    state_names: Many[Name] | None = None
    """For a table: a name for each state."""
    cells: Many[DrawnCell | None] | None = None
    """For a table: the `[row, column]` where each state is drawn, or `null` to leave it out."""
    coordinates: Annotated[dict[Name, Vector], Field(max_length=32)] | None = None
    """For a table: named numbers for each state. The first two are a picture's rows and columns."""
    features: Features | None = None
    """What linear learners see of each state, unless a job gives other features."""
    family: Family | None = None
    """Instead of `grid` or `table`: endless numbered worlds with the same states and actions."""
    horizon: StepCap | None = None
    """An episode lasts at most this many steps, and the step count is part of the state. 0 removes
    a base's horizon."""
    reward_noise: Noise | None = None
    """The standard deviation of normal noise that sessions and jobs add to each reward."""
    action_names: Many[Name] | None = None
    """The names of actions 0, 1, 2 and so on. A grid takes two or more of up, down, left, right
    (the default four), up_left, up_right, down_left, down_right and stay."""
    max_steps: StepCap | None = None
    """An episode's step cap, or 0 for none. By default the horizon, or else 100, or 4 × cells
    if that is more."""
    gamma: Share = 0.95
    """The discount that jobs and grading use unless given another."""
