"""The layout spec: a world as a user describes it, by a grid or by a table."""

import hashlib
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from rlcore.arrays import Floats
from rlcore.refusal import Refusal
from rlcore.spec import (
    SUM_TOLERANCE,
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
from rlcore.worlds.outcomes import Outcomes
from rlcore.worlds.tables.forms import (
    INPUT_ONLY,
    ChancesField,
    ColumnsField,
    NestedField,
    RewardsField,
    with_one_table,
)
from rlcore.worlds.tiles import DEFAULT_TILES, Symbol, Tile, check_grid

Direction = tuple[int, int]  # Rows down and columns right.

DIRECTIONS: dict[str, Direction] = {
    "up": (-1, 0),
    "down": (1, 0),
    "left": (0, -1),
    "right": (0, 1),
    "up_left": (-1, -1),
    "up_right": (-1, 1),
    "down_left": (1, -1),
    "down_right": (1, 1),
    "stay": (0, 0),
}
DEFAULT_MOVES = ("up", "down", "left", "right")
GRID_NUMBERS = ("step_reward", "bump_reward", "slip", "gust")  # A job may sweep these fields.

_GRID_FIELDS = {"grid", "tiles", "tile_reward", "wind", *GRID_NUMBERS}
_TABLE_FIELDS = {"table", "start", "goals", "state_names", "cells"}
_LABELS = {"name", "description", "base"}

TileReward = Literal["replace", "add", "exit"]
Push = Annotated[int, Field(strict=True, ge=-1000, le=1000), Integral]
Coordinate = Annotated[int, Field(strict=True, ge=0, le=9999), Integral]
DrawnCell = Annotated[list[Coordinate], Field(min_length=2, max_length=2)]


class Layout(Spec):
    """A world: give `grid`, `table`, `P` and `R`, `transitions`, or a `base` to change."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"name": "My trap", "grid": ["...G", ".#.X", "S..."], "slip": 0.2},
                {"base": "frozen-lake", "grid": ["SFFH", "FHFG"]},
            ]
        }
    )

    name: Name | None = None
    description: Text | None = None
    base: Name | None = None
    """The id of another layout. Each field that is not given here is taken from it."""
    grid: Annotated[list[Annotated[str, Scalar]], Field(min_length=1), Several] | None = None
    """Rows of symbols: `.` floor, `S` start, `#` wall, `G` goal, `X` trap, `C` cliff."""
    tiles: Annotated[dict[Symbol, Tile], Field(max_length=200)] = Field({})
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
    action_names: Many[Name] | None = None
    """The names of actions 0, 1, 2 and so on. A grid takes two or more of up, down, left, right
    (the default four), up_left, up_right, down_left, down_right and stay."""
    max_steps: StepCap | None = None
    """An episode's step cap, or 0 for none. By default 100, or 4 × cells if that is more."""
    gamma: Share = 0.95
    """The discount that jobs and grading use unless given another."""

    @property
    def all_tiles(self) -> dict[str, Tile]:
        return DEFAULT_TILES | self.tiles

    @property
    def n_states(self) -> int:
        if self.table is not None:
            return len(self.table.counts)
        return len(self.grid) * len(self.grid[0]) if self.grid else 0

    @property
    def actions(self) -> list[str]:
        """`action_names`, or its default."""
        if self.action_names is not None:
            return self.action_names
        if self.table is not None:
            return [str(action) for action in range(self.table.counts.shape[1])]
        return list(DEFAULT_MOVES)

    @property
    def step_cap(self) -> int:
        """`max_steps`, or its default."""
        return max(100, 4 * self.n_states) if self.max_steps is None else self.max_steps

    @property
    def bump(self) -> float:
        """`bump_reward`, or its default."""
        return self.step_reward if self.bump_reward is None else self.bump_reward

    @property
    def start_probabilities(self) -> Floats | None:
        """A table's `start`, or its default. `None` for a grid."""
        if self.start is not None or self.table is None:
            return self.start
        has_actions = self.table.has_actions
        return has_actions / np.count_nonzero(has_actions)

    @cached_property
    def shape(self) -> tuple[int, int] | None:
        """The height and width of the grid, or of the area that a table's `cells` cover."""
        if self.grid is not None:
            return len(self.grid), len(self.grid[0])
        if self.cells is None:
            return None
        rows, columns = zip(*filter(None, self.cells), strict=True)
        return max(rows) + 1, max(columns) + 1

    @cached_property
    def has_goals(self) -> bool:
        """`TransitionTable.has_goals`, without compiling."""
        goals = [symbol for symbol, tile in self.all_tiles.items() if tile.kind == "goal"]
        return bool(self.goals) or any(goal in row for goal in goals for row in self.grid or [])

    @cached_property
    def digest(self) -> str:
        """The key under which results are cached. Layouts with the same rules share it."""
        left_out = _LABELS | {"table", "state_names", "cells"}
        digest = hashlib.sha256(self.model_dump_json(exclude=left_out).encode())
        if self.table is not None:
            for column in vars(self.table).values():
                digest.update(np.ascontiguousarray(column).data)
        return digest.hexdigest()

    def given(self) -> dict[str, Any]:
        """The layout's own settings, without the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def changed(self, **fields: Any) -> "Layout":
        """This layout with other values for some fields, checked again."""
        return Layout(**(self.given() | fields)) if fields else self

    def over(self, base: "Layout") -> "Layout":
        """This layout with its base's settings filled in."""
        inherited = {name: value for name, value in base.given().items() if name not in _LABELS}
        fields = inherited | self.given() | {"base": None, "tiles": base.tiles | self.tiles}
        return Layout(**fields)

    @model_validator(mode="before")
    @classmethod
    def _read_other_forms(cls, fields: Any) -> Any:
        return with_one_table(fields) if isinstance(fields, dict) else fields

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        if self.base is not None:
            return self  # The layout is checked when `over` has filled in the base's fields.
        if self.table is not None:
            self._refuse(_GRID_FIELDS, "a table")
            self._check_table(self.table)
        elif self.grid is not None:
            self._refuse(_TABLE_FIELDS, "a grid")
            check_grid(self.grid, self.all_tiles)
            self._check_moves(len(self.grid[0]))
        else:
            detail = "a layout needs a `grid`, a `table`, `P` and `R`, `transitions`, or a `base`"
            raise Refusal("bad_layout", detail, "grid")
        return self

    def _refuse(self, fields: set[str], form: str) -> None:
        if misplaced := sorted(fields & self.model_fields_set):
            detail = f"a layout given as {form} has no `{misplaced[0]}`; remove it"
            raise Refusal("bad_layout", detail, misplaced[0])

    def _check_moves(self, width: int) -> None:
        moves = self.actions
        if len(moves) < 2 or len(set(moves) & DIRECTIONS.keys()) != len(moves):
            detail = f"a grid's actions are two or more of {', '.join(DIRECTIONS)}, each once"
            raise Refusal("bad_layout", detail, "action_names")
        if self.wind and len(self.wind) != width:
            detail = f"`wind` has {len(self.wind)} entries; give one for each of {width} columns"
            raise Refusal("bad_layout", detail, "wind")

    def _check_table(self, table: Outcomes) -> None:
        n_states, n_actions = table.counts.shape
        if self.start is not None:
            _check_start(self.start, n_states)
        for goal in self.goals or []:
            if not 0 <= goal < n_states:
                detail = f"`goals` holds {goal}, but the states are 0 to {n_states - 1}"
                raise Refusal("bad_table", detail, "goals")
        _check_names(self.actions, n_actions, "action")
        if self.state_names is not None:
            _check_names(self.state_names, n_states, "state")
        if self.cells is not None:
            _check_cells(self.cells, n_states)


def _check_start(start: Floats, n_states: int) -> None:
    if start.shape != (n_states,):
        detail = f"`start` must list one probability for each of the {n_states} states"
        raise Refusal("bad_table", detail, "start")
    if not np.all(start >= 0) or abs(start.sum() - 1) > SUM_TOLERANCE:
        detail = f"`start` sums to {start.sum():g}; it must hold probabilities that sum to 1"
        raise Refusal("bad_table", detail, "start")


def _check_names(names: list[str], count: int, what: str) -> None:
    if not len(names) == len(set(names)) == count:
        detail = f"`{what}_names` must hold {count} different names, one for each {what}"
        raise Refusal("bad_table", detail, f"{what}_names")


def _check_cells(cells: list[list[int] | None], n_states: int) -> None:
    if len(cells) != n_states or not any(cells):
        detail = (
            f"`cells` must hold a [row, column] or null for each of the {n_states} states, and at "
            "least one [row, column]"
        )
        raise Refusal("bad_table", detail, "cells")
    owners: dict[tuple[int, ...], int] = {}
    for state, cell in enumerate(cells):
        if cell is not None and (other := owners.setdefault(tuple(cell), state)) != state:
            detail = f"states {other} and {state} both have the cell {cell}; give each its own"
            raise Refusal("bad_table", detail, "cells")
