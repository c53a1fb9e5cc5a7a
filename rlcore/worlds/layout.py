"""The layout spec: a world as a user describes it, by a grid, a table or a family.

Its fields are in `layout_fields.py`.
"""

import hashlib
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, model_validator

from rlcore.arrays import Floats
from rlcore.refusal import Refusal
from rlcore.worlds import layout_checks as checks
from rlcore.worlds.families.kinds import Bandit, DeepSea, Family, GridFamily, TableFamily
from rlcore.worlds.features.kinds import GivenFeatures
from rlcore.worlds.items import Item, find_items
from rlcore.worlds.layout_fields import LayoutFields
from rlcore.worlds.outcomes import Outcomes
from rlcore.worlds.tables.forms import (
    with_one_table,
)
from rlcore.worlds.tables.transitions import MAX_PAIRS
from rlcore.worlds.tiles import DEFAULT_TILES, ITEM_TILES, Tile, check_grid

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
_TABLE_FIELDS = {"table", "start", "goals", "state_names", "cells", "coordinates"}
_LABELS = {"name", "description", "base"}


class Layout(LayoutFields):
    """A world: give `grid`, `table`, `P` and `R`, `transitions`, `family`, or a `base`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"name": "My trap", "grid": ["...G", ".#.X", "S..."], "slip": 0.2},
                {"base": "frozen-lake", "grid": ["SFFH", "FHFG"]},
            ]
        }
    )

    @property
    def all_tiles(self) -> dict[str, Tile]:
        return DEFAULT_TILES | ITEM_TILES | self.tiles

    @property
    def is_grid(self) -> bool:
        """Whether it is a grid, or a family of grids."""
        return self.grid is not None or isinstance(self.family, GridFamily)

    @cached_property
    def items(self) -> list[Item]:
        """A grid's keys and coins, in reading order."""
        return find_items(self.grid or [], self.all_tiles)

    @property
    def n_places(self) -> int:
        """The number of a grid's cells or of a table's own states, without items or a horizon."""
        if self.family is not None:
            return self.family.n_states
        if self.table is not None:
            return len(self.table.counts)
        return len(self.grid) * len(self.grid[0]) if self.grid else 0

    @property
    def base_states(self) -> int:
        """The number of states without the horizon."""
        return self.n_places << len(self.items)

    @property
    def n_states(self) -> int:
        return self.base_states * (self.horizon or 1)

    @property
    def has_layers(self) -> bool:
        """Whether a state is more than a place, because it includes items or the step count."""
        return bool(self.items or self.horizon)

    @property
    def size_in_words(self) -> str:
        """What its states are made of, such as "35 cells × 2 sets of items × a horizon of 9"."""
        factors = [f"{self.n_places:,} {'cells' if self.is_grid else 'states'}"]
        factors += [f"{2 ** len(self.items):,} sets of items"] if self.items else []
        factors += [f"a horizon of {self.horizon:,}"] if self.horizon else []
        return " × ".join(factors)

    @property
    def actions(self) -> list[str]:
        """`action_names`, or its default."""
        if self.action_names is not None:
            return self.action_names
        if self.table is not None:
            return [str(action) for action in range(self.table.counts.shape[1])]
        if isinstance(self.family, TableFamily):
            return [str(action) for action in range(self.family.n_actions)]
        return list(DEFAULT_MOVES)

    @property
    def step_cap(self) -> int:
        """`max_steps`, or its default."""
        if self.max_steps is not None:
            return self.max_steps
        return self.longest_episode or max(100, 4 * self.n_places)

    @property
    def longest_episode(self) -> int:
        """The steps within which the horizon or the family ends every episode, or else 0."""
        if self.horizon:
            return self.horizon
        if isinstance(self.family, DeepSea):
            return self.family.size
        return int(isinstance(self.family, Bandit))

    @property
    def noise(self) -> float:
        """`reward_noise`, or its default."""
        if self.reward_noise is not None:
            return self.reward_noise
        return 1.0 if isinstance(self.family, Bandit) and not self.family.bernoulli else 0.0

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
        if isinstance(self.family, GridFamily):
            return self.family.size, self.family.size
        if self.cells is None:
            return None
        rows, columns = zip(*filter(None, self.cells), strict=True)
        return max(rows) + 1, max(columns) + 1

    @cached_property
    def has_goals(self) -> bool:
        """`TransitionTable.has_goals`, without compiling."""
        if self.family is not None:
            return isinstance(self.family, GridFamily | DeepSea)
        goals = [symbol for symbol, tile in self.all_tiles.items() if tile.kind == "goal"]
        return bool(self.goals) or any(goal in row for goal in goals for row in self.grid or [])

    @cached_property
    def digest(self) -> str:
        """The key under which results are cached. Layouts with the same rules share it."""
        left_out: dict[str, Any] = dict.fromkeys(_LABELS, True)
        left_out |= dict.fromkeys(
            ("table", "state_names", "cells", "coordinates", "features"), True
        )
        # Digests are stored, so a field that earlier releases lacked counts only where it is used.
        later = {"family": None, "horizon": self.horizon, "reward_noise": self.noise}
        if self.family is None:
            left_out |= {name: True for name, is_used in later.items() if not is_used}
        left_out["tiles"] = {symbol: {"key"} for symbol, tile in self.tiles.items() if not tile.key}
        digest = hashlib.sha256(self.model_dump_json(exclude=left_out).encode())
        if self.table is not None:
            for column in vars(self.table).values():
                digest.update(np.ascontiguousarray(column).data)
        return digest.hexdigest()

    def given(self) -> dict[str, Any]:
        """The layout's own settings, without the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def spec(self) -> dict[str, Any]:
        """The layout's own settings as plain data, from which it can be made again."""
        spec = self.model_dump(
            mode="json", exclude={"table"}, exclude_unset=True, exclude_none=True
        )
        if (table := self.table) is not None:
            columns = (table.probability, table.next_state, table.reward, table.terminated)
            outcomes = zip(*(column.tolist() for column in columns), strict=True)
            spec["table"] = [
                [list(islice(outcomes, n)) for n in row] for row in table.counts.tolist()
            ]
        return spec

    def changed(self, **fields: Any) -> "Layout":
        """This layout with other values for some fields or numbers of its family, checked again."""
        if not fields:
            return self
        numbers = {} if self.family is None else self.family.model_dump()
        if changes := {name: fields.pop(name) for name in numbers.keys() & fields.keys()}:
            fields["family"] = numbers | changes
        return Layout(**self._kept_beside(fields) | fields)

    def over(self, base: "Layout") -> "Layout":
        """This layout with its base's settings filled in."""
        kept = base._kept_beside(self.given())
        inherited = {name: value for name, value in kept.items() if name not in _LABELS}
        fields = inherited | self.given() | {"base": None, "tiles": base.tiles | self.tiles}
        return Layout(**fields)

    def _kept_beside(self, new: dict[str, Any]) -> dict[str, Any]:
        """The settings that still apply when these new ones are given."""
        outdated = {"max_steps"} if new.get("horizon") else set()
        if "family" in new:
            outdated |= {"grid", *_TABLE_FIELDS}
        if "grid" in new or "table" in new:
            outdated |= {"family", "coordinates"}
        if "table" in new or (
            isinstance(self.features, GivenFeatures) and new.keys() & {"grid", "family"}
        ):
            outdated.add("features")  # They describe other states.
        return {name: value for name, value in self.given().items() if name not in outdated}

    def check_step_cap(self, max_steps: int | None) -> None:
        """Refuse a cap that would cut episodes short of the horizon."""
        if max_steps and self.horizon and max_steps < self.horizon:
            detail = (
                f"`max_steps` is {max_steps:,}, which is less than the horizon of "
                f"{self.horizon:,}; remove it, or use a shorter horizon"
            )
            raise Refusal("invalid_field", detail, "max_steps")

    @model_validator(mode="before")
    @classmethod
    def _read_other_forms(cls, fields: Any) -> Any:
        return with_one_table(fields) if isinstance(fields, dict) else fields

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        if self.base is not None:
            return self  # The layout is checked when `over` has filled in the base's fields.
        if self.family is not None:
            self._check_family(self.family)
        elif self.table is not None:
            self._refuse(_GRID_FIELDS, "a table")
            self._check_table(self.table)
        elif self.grid is not None:
            self._refuse(_TABLE_FIELDS, "a grid")
            check_grid(self.grid, self.all_tiles)
            self._check_moves(len(self.grid[0]))
        else:
            forms = "a `grid`, a `table`, `P` and `R`, `transitions`, a `family`, or a `base`"
            raise Refusal("bad_layout", f"a layout needs {forms}", "grid")
        self.check_step_cap(self.max_steps)
        if (self.has_layers or self.family) and self.n_states * len(self.actions) > MAX_PAIRS:
            detail = (
                f"the layout has {self.size_in_words}, and {len(self.actions):,} actions; the "
                f"limit is {MAX_PAIRS:,} pairs of a state and an action"
            )
            field = "horizon" if self.horizon else "family" if self.family else "grid"
            raise Refusal("too_large", detail, field)
        return self

    def _check_family(self, family: Family) -> None:
        self._refuse({"grid", *_TABLE_FIELDS}, "a family")
        if isinstance(family, GridFamily):
            self._check_moves(family.size)
            checks.check_routes_stay_open(self.all_tiles, self.actions, self.wind)
            return
        self._refuse(_GRID_FIELDS, f"a family of the kind `{family.kind}`")
        checks.check_names(self.actions, family.n_actions, "action")
        if isinstance(family, Bandit | DeepSea) and "gamma" not in self.model_fields_set:
            vars(self)["gamma"] = 1.0  # This is only a default, so it does not count as given.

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
            checks.check_start(self.start, n_states)
        checks.check_goals(self.goals or [], n_states, self.horizon)
        checks.check_names(self.actions, n_actions, "action")
        if self.state_names is not None:
            checks.check_names(self.state_names, n_states, "state")
        if self.cells is not None:
            checks.check_cells(self.cells, n_states)
        checks.check_coordinates(self.coordinates or {}, n_states, self.horizon)
