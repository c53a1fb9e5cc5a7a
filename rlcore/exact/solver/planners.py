"""The textbook planners (Sutton and Barto, sections 4.3 and 4.4), in steps that a job can slice."""

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.exact.chains.chain import REWARD, STEPS, Policy, whole_chain
from rlcore.exact.chains.linear_solve import totals_of
from rlcore.exact.solver.backups import backup
from rlcore.exact.solver.choices import Choices, first_of, states_with
from rlcore.exact.solver.finiteness import finiteness_of
from rlcore.exact.solver.ties import best_actions
from rlcore.exact.work import Work
from rlcore.kernel import kernel
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table


def value_iteration(
    table: Table, gamma: float, theta: float, values: Floats, residuals: Floats
) -> int:
    """Do up to `len(residuals)` synchronous sweeps in place, and return how many were done.

    Each sweep's largest change goes into `residuals`. The first one under `theta` is the last.
    """
    states = np.flatnonzero(table.acts).astype(np.int32)
    return sweep_states(table, states, float(gamma), float(theta), values, residuals)


@kernel
def sweep_states(
    table: Table, states: Ints, gamma: float, theta: float, values: Floats, residuals: Floats
) -> int:
    """`value_iteration`, on some of the states."""
    before = np.empty(table.n_states, np.float64)
    for sweep in range(len(residuals)):
        for state in range(table.n_states):
            before[state] = values[state]
        change = 0.0
        for state in states:
            best = -np.inf
            for row in range(state * table.n_actions, (state + 1) * table.n_actions):
                best = max(best, backup(table, row, before, gamma)[0])
            values[state] = best
            change = max(change, abs(best - before[state]))
        residuals[sweep] = change
        if change < theta:
            return sweep + 1
    return len(residuals)


def policy_iteration_step(
    world: World, gamma: float, values: Floats, actions: Ints
) -> tuple[float, bool]:
    """Evaluate `actions` into `values`, then improve them in place.

    Returns the Bellman residual of the finite values, and whether no action changed. An action
    changes only for one that is better by more than rounding, so ties cannot cycle. At γ = 1
    `values` may hold ±∞ or NaN. Walls get 0.
    """
    table = world.table
    available = table.available
    unset = table.acts & ((actions < 0) | ~available[np.arange(table.n_states), actions])
    actions[unset] = first_of(available[unset])
    chain = whole_chain(table, Policy(actions))
    sums = totals_of(chain, float(gamma)).sums
    if np.isnan(sums[:, STEPS]).any():
        Work().give_up()
    values[:] = 0
    values[chain.states] = sums[:, REWARD]

    best, residual = best_actions(table, values, gamma)
    worse = table.acts & ~best[np.arange(table.n_states), actions]
    choices = Choices(table)
    improved = np.where(worse, first_of(best), actions)
    if gamma == 1:
        # One step ahead shows no way out of −∞, nor that looping for nothing beats a loss.
        if (lost := ~(values > -np.inf)).any():
            finiteness = finiteness_of(choices, Work())
            saved = lost & (finiteness.safe.any(axis=1) | finiteness.unbounded)
            improved[lost] = np.where(saved, finiteness.actions, actions)[lost]
        if np.array_equal(improved, actions):
            resting = choices.resting()
            rests = states_with(resting & (values < 0)[:, None])
            improved[rests] = first_of(resting[rests])
    stable = np.array_equal(improved[table.acts], actions[table.acts])
    actions[table.acts] = improved[table.acts]
    return residual, stable
