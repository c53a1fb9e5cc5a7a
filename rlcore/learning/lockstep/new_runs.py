"""The tables and variables with which runs begin."""

from typing import Any

import numpy as np

from rlcore.algorithms.parts.schedules import ByVisits, Schedule
from rlcore.arrays import Floats
from rlcore.cache import remember
from rlcore.generator import USED, first_states
from rlcore.learning.declared import is_users
from rlcore.learning.lockstep.columns import by_name, columns_of
from rlcore.learning.lockstep.sizes import Sizes, aligned_zeros, facts_of, settings_of
from rlcore.learning.lockstep.step_table import step_table_of
from rlcore.learning.records import Checkpoint, episode_record
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World


def new_group(
    world: World, variant: Variant, sizes: Sizes, first_run: int, count: int
) -> Checkpoint:
    """The arrays of `count` runs that have not begun."""
    code, settings = variant.algorithm.code, settings_of(variant)
    available = step_table_of(world).available
    restricted = not available.all()
    words = aligned_zeros(count, sizes.run_bytes // 8, np.int64)
    for table in sizes.tables.values():
        start, unavailable = table.declared.start, table.declared.unavailable
        if start != 0:
            table.within(words)[:] = settings[start] if isinstance(start, str) else start
        if unavailable is not None and restricted:
            table.within(words)[:, ~available] = unavailable

    states, alpha = first_states(variant.seed + first_run, count), settings.get("alpha")
    visits = sizes.tables.get("loop.visits")
    values = {f"loop.word_{number}": each for number, each in enumerate(states)}
    least, most = reward_limits(world)
    facts = facts_of(variant, *available.shape) | {"least_reward": least, "most_reward": most}
    columns = columns_of(code)
    for name in facts.keys() & columns.fields.keys():
        if not is_users(columns.declared[name].owner):  # Else the name means something else.
            values[name] = facts[name]
    values |= settings | {
        "loop.used": USED,
        "loop.slot": np.arange(count),
        "loop.first_state": np.arange(world.count) * len(available),
        "loop.has_one_lane": sizes.lanes == 1,
        "loop.restricted": restricted,
        "loop.checks_actions": is_users(code),
        "loop.counts_visits": visits is not None and visits.shape[0] > 0,
        "loop.by_action": code.produces.policy != "given",
        "loop.alpha_power": alpha.power if isinstance(alpha, ByVisits) else 0,
    }
    cells = np.zeros((count, columns.count))
    variables = by_name(cells, code)
    for name in values.keys() & columns.fields.keys():
        variables[name] = _first_value(values[name], columns.declared[name].choices)
    unstored = np.empty((count, 0), episode_record(variant))
    return {"cells": cells, "tables": words, "unstored": unstored}


def reward_limits(world: World) -> Floats:
    """(2, worlds) the least and the most that a step pays, in each world that the table holds."""
    return remember(("reward limits", world.layout.digest), lambda: _reward_limits(world))


def _reward_limits(world: World) -> Floats:
    table = world.table
    if not table.acts.any():
        return np.zeros((2, world.count))
    firsts = table.offsets[:: table.n_actions]  # The first outcome of each state.
    rewards = np.where(table.acts.repeat(np.diff(firsts)), table.reward, np.nan)
    starts = firsts[: -1 : table.n_states // world.count]
    return np.array([np.fmin.reduceat(rewards, starts), np.fmax.reduceat(rewards, starts)])


def _first_value(value: Any, choices: tuple[Any, ...]) -> Any:
    if isinstance(value, Schedule | ByVisits):
        return getattr(value, "start", 1.0)
    return choices.index(value) if choices else value
