"""The largest expected return that any policy can get in an episode with a step cap.

The best action may depend on how many steps are left. So this uses backward induction, with one
undiscounted sweep for each step.
"""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.cache import remember
from rlcore.exact import notes
from rlcore.exact.chains.chain import ENDS, REWARD, Policy, batch_of, chain_of
from rlcore.exact.chains.episodes import SURELY_OVER, episode_statistics
from rlcore.exact.evaluation.gaps import optimum_from_start, start_value
from rlcore.exact.evaluation.policies import random_policy
from rlcore.exact.solver.backups import backup
from rlcore.exact.solver.choices import Choices, is_deterministic
from rlcore.exact.solver.optimum import solve
from rlcore.kernel import kernel
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

WORK_LIMIT = 4_000_000_000  # Outcomes backed up, over all sweeps.
_QUICK = 5_000_000  # Below this, sweeping is quicker than showing that the cap does not matter.
_SWEEP_OVERHEAD = 50
_TOO_COSTLY = "`best_return` is null: it would take more than the work limit. Lower `max_steps`."


@dataclass(frozen=True)
class BestReturn:
    value: float | None
    notes: tuple[str, ...] = ()
    nbytes: int = 0


def best_return(world: World, max_steps: int) -> BestReturn:
    """The best return from the start. With no cap, it is the optimal value at γ = 1."""
    if world.layout.horizon and max_steps >= world.layout.horizon:
        max_steps = 0  # The horizon ends every episode first.
    key = ("best return", world.layout.digest, max_steps)
    return remember(key, lambda: _capped(world, max_steps) if max_steps else _uncapped(world))


def _uncapped(world: World) -> BestReturn:
    value = optimum_from_start(world, 1.0).value
    if np.isfinite(value):
        return BestReturn(value)
    cause = f"with no step cap, {notes.NO_WAY_OUT if value < 0 else f'a policy {notes.GAINS}'}"
    if np.isnan(value):
        cause = f"it {notes.TOO_COSTLY}"
    return BestReturn(None, (f"`best_return` is null: {cause}.",))


def _capped(world: World, cap: int) -> BestReturn:
    table, uniform = world.table, random_policy(world.table)
    cost = len(table.probability) + table.n_states + _SWEEP_OVERHEAD
    chain = chain_of(table, uniform, table.starts)
    reachable, can_end = chain.states, bool(chain.gains[:, ENDS].any())
    if uniform.weights[reachable[table.acts[reachable]]].max(axis=1).min(initial=1) == 1:
        value = _capped_return(table, uniform, cap)  # There is never a choice to make.
    elif cap * cost > _QUICK and _cap_is_idle(world, reachable, cap):
        return _uncapped(world)
    else:
        # If not all the sweeps can be afforded, the only hope is that the values soon repeat.
        sweeps = cap if cap * cost <= WORK_LIMIT else WORK_LIMIT // 8 // cost
        states = np.sort(reachable[table.acts[reachable]])
        values, before, marked = np.zeros((3, table.n_states))
        done = _induct(table, states, can_end, cap, sweeps, values, before, marked, stop_flag())
        raise_if_stopped()
        value = start_value(table, values) if done else np.nan
    return BestReturn(None, (_TOO_COSTLY,)) if np.isnan(value) else BestReturn(value)


def _capped_return(table: TransitionTable, policy: Policy, cap: int) -> float:
    statistics = episode_statistics(batch_of(table, policy), table.start_probability, cap)
    return float(statistics[0, REWARD])


def _cap_is_idle(world: World, reachable: Ints, cap: int) -> bool:
    """Whether the best return is sure to be the same with the cap as without it."""
    table, solution = world.table, solve(world, 1.0)
    values = solution.values[reachable]
    if not np.isfinite(values).all():
        return False
    choices, lowest = Choices(table), float(values.min())
    # If every step has a cost, a good policy's episode is short, even if it counts the steps.
    if cap >= SURELY_OVER * choices.steps_to_end(lowest - max(choices.last_reward, 0)):
        return True
    # Otherwise, no policy may gain by letting the cap end its episode, and the solution must end
    # its own episodes before the cap.
    at_start = values[: len(table.starts)].min()
    waiting_loses = is_deterministic(table) and -choices.step_cost * cap <= at_start
    if lowest < 0 and not waiting_loses:
        return False
    optimum = optimum_from_start(world, 1.0)
    capped = _capped_return(table, Policy(solution.actions), cap)
    return abs(capped - optimum.value) <= optimum.margin + 1e-9 * abs(optimum.value)


@kernel
def _induct(
    table: TransitionTable,
    states: Ints,
    can_end: bool,
    cap: int,
    most: int,
    values: Floats,
    before: Floats,
    marked: Floats,
    stop: StopFlag,
) -> bool:
    """Find the values of `cap` steps in at most `most` sweeps, and return whether that succeeded.

    If some number of sweeps adds the same amount to every state, twice in a row, then it always
    will, and the remaining repeats are added at once. That is not true of a loss, if the agent can
    choose to end the episode. The values are compared with the ones that were marked at the latest
    power of two (Brent's cycle finding).
    """
    left, period, confirmed, confirmed_gain = cap, 0, 0, 0.0
    for step in range(1, most + 1):
        if left == 0 or is_set(stop):
            return True
        for state in states:
            before[state] = values[state]
        for state in states:
            best = -np.inf
            for row in range(state * table.n_actions, (state + 1) * table.n_actions):
                best = max(best, backup(table, row, before, 1.0)[0])
            values[state] = best
        left, period = left - 1, period + 1

        gain, same = values[states[0]] - marked[states[0]], 0
        for state in states:
            if abs(values[state] - marked[state] - gain) > 2e-15 * abs(values[state]):
                break
            same += 1
        rounding = 4e-15 * abs(values[states[0]])
        repeats = same == len(states) and (gain >= -rounding or not can_end)
        if repeats and period == confirmed and abs(gain - confirmed_gain) <= rounding:
            for state in states:
                values[state] += (left // period) * gain if abs(gain) > rounding else 0.0
            left %= period
        if repeats or step & (step - 1) == 0:
            confirmed, confirmed_gain, period = period if repeats else 0, gain, 0
            for state in states:
                marked[state] = values[state]
    return left == 0
