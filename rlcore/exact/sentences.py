"""A solution in words: what its start is worth, and how likely its route is."""

import math
from collections.abc import Sequence

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.exact.views import PolicyView
from rlcore.numerals import counted, number
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable


def route_name(table: TransitionTable, path: Sequence[int] | Ints) -> str:
    """A path leads to a goal if it can, even where a route to another end is likelier."""
    return "likeliest route" + (" to a goal" if len(path) and table.goal[path[-1]] else "")


def solution_summary(world: World, view: PolicyView, margin: Floats) -> str | None:
    """`margin` is each value's rounding error. A start that has no value has no summary."""
    starts, shares = world.table.starts, world.table.start_probability
    if not math.isfinite(value := float(shares @ view.values[starts])):
        return None
    worth = number(value if abs(value) > shares @ margin[starts] else 0, 6)
    if world.table.n_states == 1 and world.table.terminated.all() and view.actions[0] >= 0:
        return f"The best arm is {world.layout.actions[view.actions[0]]}. It is worth {worth}."
    subject, origin = "The start is", ""
    if len(starts) > 1:
        subject = f"On average, the {len(starts):,} starts are"
        origin = f" from the first start ({world.state_map.name(int(starts[0]))})"
    return f"{subject} worth {worth}. {_route_sentence(world.table, view, origin)}"


def _route_sentence(table: TransitionTable, view: PolicyView, origin: str) -> str:
    if not len(view.path):
        return f"The optimal policy never ends an episode{origin}."
    steps = counted(len(view.path) - 1, "step")
    chance = _route_chance(table, view.actions, view.path)
    if chance > 1 - 1e-12:
        return f"The best route{origin} takes {steps}."
    written = (
        "below 1e−300" if chance < 1e-300 else "above 0.999" if chance > 0.999 else number(chance)
    )
    name = route_name(table, view.path)
    return f"The {name}{origin} takes {steps}, and its probability is {written}."


def _route_chance(table: TransitionTable, actions: Ints, path: Ints) -> float:
    """The probability that an episode which starts on the path follows it, and ends with it."""
    rows = path[:-1].astype(np.int64) * table.n_actions + np.maximum(actions[path[:-1]], 0)
    first, counts = table.offsets[rows], table.offsets[rows + 1] - table.offsets[rows]
    step = np.repeat(np.arange(len(rows)), counts)  # For each outcome, the step that has it.
    outcomes = first[step] + np.arange(len(step)) - (np.cumsum(counts) - counts)[step]
    follows = table.next_state[outcomes] == path[step + 1]
    follows &= table.terminated[outcomes] == (step == len(rows) - 1)
    return float(np.bincount(step, table.probability[outcomes] * follows).prod())
