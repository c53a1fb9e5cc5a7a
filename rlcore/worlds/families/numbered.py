"""One numbered world of a family, as an ordinary layout."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from rlcore.refusal import Refusal
from rlcore.spec import MAX_SEED
from rlcore.worlds.families.generator import WorldNumbers
from rlcore.worlds.families.grids import SYMBOLS, draw_grids
from rlcore.worlds.families.kinds import MAX_WORLD, DeepSea, Maze, Obstacles, WorldNumber
from rlcore.worlds.families.tables import draw_tables
from rlcore.worlds.layout import Layout

_WORLD_NUMBER = TypeAdapter[int](WorldNumber)


class SomeWorlds(Layout):
    """Consecutive worlds of a family. Each choice has its own digest, and so its own cache.

    It compiles to one world, in which each episode takes place in a random one of them. So its
    exact answers are the means of theirs.
    """

    first: int
    count: int
    apart: bool  # Whether they are graded one by one instead; see side_by_side.py.

    @classmethod
    def of(cls, family: Layout, first: int, count: int, apart: bool = False) -> Layout:
        fields = {name: getattr(family, name) for name in Layout.model_fields}
        given = family.model_fields_set
        return cls.model_construct(given, **fields, first=first, count=count, apart=apart)


def read_world(value: Any) -> int:
    """A world's number, given as a number or as a string of digits."""
    try:
        return _WORLD_NUMBER.validate_python(value)
    except ValidationError:
        raise Refusal("invalid_field", "`world` is a whole number from 0 to 2⁶³", "world") from None


def shown_world(number: int | None) -> int | str | None:
    """A world's number in a form that every JSON parser keeps exactly."""
    return number if number is None or number <= MAX_SEED else str(number)


def checked_world(layout: Layout, value: Any) -> int | None:
    """The world of a family that was asked for, if any."""
    if value is None:
        return None
    check_world(layout, number := read_world(value))
    return number if layout.family else None


def check_world(layout: Layout, number: int) -> None:
    """A layout that is not a family has only world 0."""
    if layout.family is None and number != 0:
        detail = "this layout is not a family, so it has only one world; remove `world`"
        raise Refusal("invalid_field", detail, "world")


def world_numbers(numbers: Sequence[int]) -> WorldNumbers:
    if min(numbers) < 0 or max(numbers) > MAX_WORLD:
        raise Refusal("invalid_field", "a world's number is from 0 to 2⁶³", "world")
    return np.array(numbers, np.uint64)


def numbered_world(layout: Layout, number: int = 0) -> Layout:
    """A family's world as a grid or a table, with its rules. Any other layout is returned as is."""
    check_world(layout, number)
    if (family := layout.family) is None:
        return layout
    fields: dict[str, Any] = {"family": None, "max_steps": layout.step_cap, "gamma": layout.gamma}
    fields["reward_noise"] = layout.noise or None
    if isinstance(family, Maze | Obstacles):
        symbols = np.array(list(SYMBOLS))[draw_grids(family, world_numbers([number]))[0]]
        fields["grid"] = symbols.view(f"U{family.size}").ravel().tolist()
    else:
        fields["table"] = draw_tables(family, world_numbers([number]))
    if isinstance(family, DeepSea):
        row, column = np.divmod(np.arange(family.n_states), family.size)
        fields["coordinates"] = {"row": row, "column": column}
        fields |= {"start": np.eye(1, family.n_states)[0], "goals": [family.n_states - 1]}
    return Layout(**layout.given() | fields)
