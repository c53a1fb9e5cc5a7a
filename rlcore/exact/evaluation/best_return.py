"""The most that any policy can expect of an episode under a step cap.

Such a policy may count the steps, so this is backward induction: one undiscounted sweep a step.
"""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Ints
from rlcore.exact import notes
from rlcore.exact.chains.chain import chain_of
from rlcore.exact.chains.episodes import SURELY_OVER
from rlcore.exact.evaluation.grading import grade_actions, start_value
from rlcore.exact.evaluation.policies import random_policy
from rlcore.exact.solver.choices import Choices
from rlcore.exact.solver.optimum import solve
from rlcore.exact.solver.planners import sweep_states
from rlcore.memory import remember
from rlcore.worlds.compiler import World

WORK_LIMIT = 4_000_000_000  # Outcomes backed up, over all sweeps.
_QUICK = 20_000_000  # Below this, sweeping is quicker than showing that the cap does not matter.
_MAX_SWEEPS = 10_000_000


@dataclass(frozen=True)
class BestReturn:
    value: float | None
    notes: tuple[str, ...] = ()
    nbytes: int = 0


def best_return(world: World, max_steps: int) -> BestReturn:
    """From the start. With no cap, it is the optimal value at γ = 1."""
    key = ("best return", world.layout.digest, max_steps)
    return remember(key, lambda: _capped(world, max_steps) if max_steps else _uncapped(world))


def _uncapped(world: World) -> BestReturn:
    solution = solve(world, 1.0)
    value = start_value(world.table, solution.values)
    if np.isfinite(value):
        return BestReturn(value)
    cause = f"with no step cap, {notes.NO_WAY_OUT if value < 0 else f'a policy {notes.GAINS}'}"
    if solution.error == np.inf:
        cause = f"it {notes.TOO_COSTLY}"
    return BestReturn(None, (f"`best_return` is null: {cause}.",))


def _capped(world: World, cap: int) -> BestReturn:
    table = world.table
    cost = len(table.probability) + table.n_states
    reachable = chain_of(table, random_policy(table), table.starts).states
    if cap * cost > _QUICK and _cap_is_idle(world, reachable, cap):
        return _uncapped(world)
    # If not all the sweeps can be afforded, the only hope is that the values settle early.
    sweeps = cap if cap * cost <= WORK_LIMIT else WORK_LIMIT // 4 // cost
    values, residuals = np.zeros(table.n_states), np.empty(min(sweeps, _MAX_SWEEPS))
    theta = 1e-13 * float(np.abs(table.reward).max()) / cap or 1.0
    done = sweep_states(table, np.sort(reachable), 1.0, theta, values, residuals)
    if done == cap or (done and residuals[done - 1] < theta):
        return BestReturn(start_value(table, values))
    note = "`best_return` is null: it would take more than the work limit. Lower `max_steps`."
    return BestReturn(None, (note,))


def _cap_is_idle(world: World, reachable: Ints, cap: int) -> bool:
    """Whether the best return is sure to be the same with the cap as without."""
    table, solution = world.table, solve(world, 1.0)
    values = solution.values[reachable]
    if not np.isfinite(values).all():
        return False
    choices, lowest = Choices(table), float(values.min())
    # If every step costs, a good policy's episode is short, whether it counts the steps or not.
    if cap >= SURELY_OVER * choices.steps_to_end(lowest - max(choices.last_reward, 0)):
        return True
    # Otherwise the solution must end in time, and being cut off must never be a gain.
    value = start_value(table, solution.values)
    certain = len(table.probability) == np.count_nonzero(choices.exists)
    dawdling_loses = certain and -choices.step_cost * cap <= values[: len(table.starts)].min()
    if lowest < 0 and not dawdling_loses:
        return False
    capped = grade_actions(world, solution.actions[None], 1.0, cap)["expected_return"][0]
    return bool(abs(capped - value) <= 1e-9 + solution.error)
