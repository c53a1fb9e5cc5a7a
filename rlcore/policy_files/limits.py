"""How large a policy's file may be: what its layout could need, and some room to spare.

Each reader checks these before it builds anything, because a short text can become many objects.
"""

from typing import Literal

from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World

Unit = Literal["characters", "lines", "columns", "cells", "numbers", "bytes", "values"]

# What any layout allows, what each state adds, and what each pair of a state and an action adds.
_ALLOWANCES: dict[Unit, tuple[int, int, int]] = {
    # A table of text. In long form, it has a line for each pair.
    "characters": (100_000, 0, 250),
    "lines": (100_000, 0, 1),
    "columns": (20_000, 1, 0),
    "cells": (100_000, 10, 6),
    # An array that numpy saved.
    "numbers": (100_000, 0, 1),
    # JSON, or what Python prints. It may hold other things too, such as a learning curve.
    "bytes": (20_000_000, 0, 500),
    "values": (500_000, 10, 8),
}


def limit(world: World, unit: Unit) -> int:
    spare, for_each_state, for_each_pair = _ALLOWANCES[unit]
    return spare + world.table.n_states * (for_each_state + for_each_pair * world.table.n_actions)


def check_count(world: World, count: int, unit: Unit) -> None:
    if count > (most := limit(world, unit)):
        detail = (
            f"the policy has more than {most:,} {unit}, the limit for this layout of "
            f"{world.table.n_states:,} states; is it for another layout?"
        )
        raise Refusal("too_large", detail)
