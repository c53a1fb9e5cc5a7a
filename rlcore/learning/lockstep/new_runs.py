"""The tables and variables with which runs begin."""

from typing import Any

import numpy as np

from rlcore.algorithms.parts.generator import USED, first_states
from rlcore.algorithms.parts.schedules import ByVisits, Schedule
from rlcore.learning.lockstep.columns import (
    by_name,
    column_count,
    columns_of,
)
from rlcore.learning.lockstep.course import course_of
from rlcore.learning.lockstep.memory import Sizes, aligned_zeros
from rlcore.learning.records import Checkpoint, episode_record
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World


def new_group(
    world: World, variant: Variant, sizes: Sizes, first_run: int, count: int
) -> Checkpoint:
    """The arrays of `count` runs that have not begun."""
    code, available = variant.algorithm.code, course_of(world).available
    restricted = not available.all()
    arrays: Checkpoint = {"unstored": np.empty((count, 0), episode_record(variant))}
    for name, (declared, shape) in sizes.tables.items():
        array = arrays[f"table.{name}"] = aligned_zeros((count, *shape), declared.dtype)
        start = declared.start
        if start != 0:
            array[:] = variant.settings[start] if isinstance(start, str) else start
        if declared.unavailable is not None and restricted:
            array[:, ~available] = declared.unavailable

    states, alpha = first_states(variant.seed + first_run, count), variant.settings.get("alpha")
    values = {f"_word_{number}": words for number, words in enumerate(states)}
    values |= variant.settings | {
        "gamma": variant.gamma,
        "max_steps": variant.max_steps,
        "n_states": world.table.n_states,
        "n_actions": world.table.n_actions,
        "restricted": restricted,
        "_slot": np.arange(count),
        "_bits_used": USED,
        "_alpha_power": alpha.power if isinstance(alpha, ByVisits) else 0,
        "_counts_visits": "table._tries" in arrays and arrays["table._tries"].size > 0,
    }
    columns, arrays["cells"] = columns_of(code), np.zeros((count, column_count(code)))
    variables = by_name(arrays["cells"], code)
    for name in values.keys() & columns.keys():
        variables[name] = _first_value(values[name], columns[name].declared.choices)
    return arrays


def _first_value(value: Any, choices: tuple[Any, ...]) -> Any:
    if isinstance(value, Schedule | ByVisits):
        return getattr(value, "start", 1.0)
    return choices.index(value) if choices else value
