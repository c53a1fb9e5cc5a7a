"""Worlds that change after some number of steps, without telling the agent."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from rlcore.arrays import Bools, Longs
from rlcore.kernel import bare
from rlcore.refusal import Refusal, quoted
from rlcore.spec import Integral, Name, Several, Spec
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes

MAX_CHANGES = 100


class Change(Spec):
    """Another layout takes the place of the current one."""

    after_steps: Annotated[int, Field(strict=True, ge=1, le=2**53 - 1), Integral]
    """The number of steps, over all episodes, that are taken before the change."""
    layout: Name
    """The id of a layout with the same states and actions."""


def _in_order(changes: list[Change]) -> list[Change]:
    for earlier, later in pairwise(changes):
        if later.after_steps <= earlier.after_steps:
            raise ValueError(
                f"`after_steps` goes from {earlier.after_steps} to {later.after_steps}; it counts "
                "from the first step, so each change needs a larger one than the change before"
            )
    return changes


Changes = Annotated[list[Change], Field(max_length=MAX_CHANGES), Several, AfterValidator(_in_order)]


def layout_in_force(first: str, changes: Sequence[Change], steps: int) -> str:
    """The id of the layout that applies once this many steps have been taken."""
    return [first, *(change.layout for change in changes if change.after_steps <= steps)][-1]


def check_layouts_match(first: Layout, other: Layout, other_id: str) -> None:
    """Refuse a change to a layout whose states or actions differ from those of the first."""
    if first.family or other.family:
        family = "the first layout" if first.family else quoted(other_id)
        detail = f"{family} is a family, which cannot be part of `changes`; use fixed layouts"
        raise Refusal("bad_change", detail, "changes")
    if _size(other) != _size(first):
        difference = f"is {_size(other)}, and the first layout is {_size(first)}"
    elif other.actions != first.actions:
        ours, theirs = quoted(first.actions), quoted(other.actions)
        difference = f"has the actions {theirs}, and the first layout has {ours}"
    elif (first.has_layers or other.has_layers) and _structure(first) != _structure(other):
        # An agent inside a new wall would go to a start, and so lose its items and its step count.
        difference = "has other walls, doors or items, which cannot change with items or a horizon"
    elif first.table is None or other.table is None:
        return
    elif len(differing := np.argwhere(_available(first.table) != _available(other.table))):
        state, action = differing[0]
        difference = f"differs in whether action {action} is available in state {state}"
    else:
        return
    detail = f"{quoted(other_id)} {difference}; a change must keep the same states and actions"
    raise Refusal("bad_change", detail, "changes")


def _size(layout: Layout) -> str:
    if layout.grid is None:
        size = f"a table of {layout.n_places} states"
    else:
        size = f"a {len(layout.grid)}×{len(layout.grid[0])} grid"
    return f"{size} with a horizon of {layout.horizon}" if layout.horizon else size


def _structure(layout: Layout) -> str:
    """A grid's walls, doors and items, with a space for every other cell."""
    marks = {
        ord(symbol): "#" if tile.kind == "wall" else f"({tile.kind} {symbol} {tile.opened_by})"
        for symbol, tile in layout.all_tiles.items()
        if tile.kind in ("wall", "door", "key", "coin")
    }
    spaces = dict.fromkeys(map(ord, layout.all_tiles), " ")
    return "".join(layout.grid or []).translate(spaces | marks)


def _available(outcomes: Outcomes) -> Bools:
    """`TransitionTable.available`, without compiling."""
    return (outcomes.counts > 0) | ~outcomes.has_actions[:, None]


@bare
def must_restart(offsets: Longs, n_actions: int, state: Any) -> Any:
    """Whether a change has left the agent inside a wall. `offsets` is that of the new table.

    The agent then moves to a start of the new layout, and its episode continues. Given an
    array of states, this returns an array.
    """
    return offsets[state * n_actions] == offsets[(state + 1) * n_actions]
