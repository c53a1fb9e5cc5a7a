"""The layout spec: a world as a user describes it, by a grid or by a table."""

import hashlib
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from rlcore.refusal import Refusal
from rlcore.spec import (
    SUM_TOLERANCE,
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
from rlcore.worlds.outcomes import Outcomes, OutcomesField
from rlcore.worlds.tiles import DEFAULT_TILES, Symbol, Tile, check_grid

DIRECTIONS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
GRID_NUMBERS = ("step_reward", "bump_reward", "slip", "gust")  # What a job may sweep.

_GRID_FIELDS = {"grid", "tiles", "tile_reward", "wind", *GRID_NUMBERS}
_TABLE_FIELDS = {"table", "start", "goals"}
_LABELS = {"name", "description", "base"}

Push = Annotated[int, Field(strict=True, ge=-1000, le=1000), Integral]


class Layout(Spec):
    """A world: give `grid`, or `table` and `start`, or a `base` to change."""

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
    """The id of a layout whose own settings supply every field not given."""
    grid: Annotated[list[Annotated[str, Scalar]], Field(min_length=1), Several] | None = None
    """Rows of symbols: `.` floor, `S` start, `#` wall, `G` goal, `X` trap, `C` cliff."""
    tiles: Annotated[dict[Symbol, Tile], Field(max_length=200)] = Field({})
    """More symbols. Each replaces the base's or the default's entry for that symbol, whole."""
    step_reward: Reward = -0.04
    """Paid by a move that nothing else pays for."""
    bump_reward: Reward | None = None
    """Paid when a wall or edge leaves the agent in place. By default, `step_reward`."""
    tile_reward: Annotated[Literal["replace", "add"], Scalar] = "replace"
    """Whether a tile's reward replaces `step_reward` or comes on top of it."""
    slip: Share = 0.0
    """The chance of moving at a right angle instead, half to each side."""
    wind: Many[Push] = Field([])
    """Cells of upward push, for each column."""
    gust: Share = 0.0
    """The chance that a wind that is not 0 is one stronger or weaker, half each."""
    table: OutcomesField | None = None
    """`table[state][action]` lists `[probability, next state, reward, terminated]`."""
    start: Vector | None = None
    """With `table`: the probability of starting in each state."""
    goals: Many[Whole] | None = None
    """With `table`: the states whose terminating entry is a success."""
    action_names: Many[Name] | None = None
    """In the order that numbers them. A grid's are up, down, left and right."""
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
        """The actions' names, given or not."""
        if self.action_names is not None:
            return self.action_names
        if self.table is not None:
            return [str(action) for action in range(self.table.counts.shape[1])]
        return list(DIRECTIONS)

    @property
    def step_cap(self) -> int:
        """`max_steps`, given or not."""
        return max(100, 4 * self.n_states) if self.max_steps is None else self.max_steps

    @property
    def bump(self) -> float:
        """`bump_reward`, given or not."""
        return self.step_reward if self.bump_reward is None else self.bump_reward

    @cached_property
    def has_goals(self) -> bool:
        """`Table.has_goals`, without compiling."""
        goals = [symbol for symbol, tile in self.all_tiles.items() if tile.kind == "goal"]
        return bool(self.goals) or any(goal in row for goal in goals for row in self.grid or [])

    @cached_property
    def digest(self) -> str:
        """Equal for layouts with the same rules: the key of everything cached about them."""
        digest = hashlib.sha256(self.model_dump_json(exclude=_LABELS | {"table"}).encode())
        if self.table is not None:
            for column in vars(self.table).values():
                digest.update(column.tobytes())
        return digest.hexdigest()

    def given(self) -> dict[str, Any]:
        """The layout's own settings, without the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def changed(self, **fields: Any) -> "Layout":
        """This layout with other values for some fields, checked afresh."""
        return Layout(**(self.given() | fields)) if fields else self

    def over(self, base: "Layout") -> "Layout":
        """This layout with its base's settings filled in."""
        inherited = {name: value for name, value in base.given().items() if name not in _LABELS}
        fields = inherited | self.given() | {"base": None, "tiles": base.tiles | self.tiles}
        return Layout(**fields)

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        if self.base is not None:
            return self  # Not whole until `over` has filled it in.
        if self.table is not None:
            self._refuse(_GRID_FIELDS, "a table")
            self._check_table(self.table)
        elif self.grid is not None:
            self._refuse(_TABLE_FIELDS, "a grid")
            check_grid(self.grid, self.all_tiles)
            self._check_moves(len(self.grid[0]))
        else:
            raise Refusal("bad_layout", "a layout needs a `grid`, a `table` or a `base`", "grid")
        return self

    def _refuse(self, fields: set[str], form: str) -> None:
        if misplaced := sorted(fields & self.model_fields_set):
            detail = f"a layout given as {form} has no `{misplaced[0]}`; remove it"
            raise Refusal("bad_layout", detail, misplaced[0])

    def _check_moves(self, width: int) -> None:
        if sorted(self.actions) != sorted(DIRECTIONS):
            detail = "a grid's `action_names` are up, down, left and right, once each, in any order"
            raise Refusal("bad_layout", detail, "action_names")
        if self.wind and len(self.wind) != width:
            detail = f"`wind` has {len(self.wind)} entries; give one for each of {width} columns"
            raise Refusal("bad_layout", detail, "wind")

    def _check_table(self, table: Outcomes) -> None:
        n_states, n_actions = table.counts.shape
        if self.start is None or self.start.shape != (n_states,):
            detail = f"`start` must list one probability for each of the {n_states} states"
            raise Refusal("bad_table", detail, "start")
        if not np.all(self.start >= 0) or abs(self.start.sum() - 1) > SUM_TOLERANCE:
            detail = (
                f"`start` sums to {self.start.sum():g}; it must hold probabilities that sum to 1"
            )
            raise Refusal("bad_table", detail, "start")
        for goal in self.goals or []:
            if not 0 <= goal < n_states:
                detail = f"`goals` holds {goal}, but the states are 0 to {n_states - 1}"
                raise Refusal("bad_table", detail, "goals")
        if not len(self.actions) == len(set(self.actions)) == n_actions:
            detail = f"`action_names` must hold {n_actions} different names, one for each action"
            raise Refusal("bad_table", detail, "action_names")
