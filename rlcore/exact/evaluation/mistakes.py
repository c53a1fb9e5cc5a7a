"""The states where a policy falls short of the optimum."""

import math
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.chains.chain import Policy, chain_of
from rlcore.exact.evaluation.gaps import start_value
from rlcore.exact.evaluation.policies import exact_values
from rlcore.exact.evaluation.regrets import TINY_REGRET, regret_table
from rlcore.exact.solver.optimum import solve
from rlcore.exact.views import Mistake, PolicyView
from rlcore.worlds.compiler import World

MAX_MISTAKES = 1000


class _Shortfalls(NamedTuple):
    states: Longs  # The states that have a mistake.
    taken: Ints  # (states,) the policy's action that costs most
    cost: Floats  # (states,) the policy's expected regret
    loss: Floats  # (states,) the optimal value minus the policy's


def _shortfalls(world: World, policy: Policy, gamma: float) -> _Shortfalls:
    table, solution, regrets = world.table, solve(world, gamma), regret_table(world, gamma)
    values, looping, *_ = exact_values(world, policy, gamma)
    if len(policy.weights):
        shares = policy.weights * np.where(policy.weights > 0, regrets, 0.0)
        cost = shares.sum(axis=1)
        taken = np.where(cost > 0, shares.argmax(axis=1), policy.actions).astype(np.int32)
    else:
        cost, taken = regrets[np.arange(len(regrets)), policy.actions], policy.actions
    with np.errstate(invalid="ignore"):  # Between equal infinities, nothing is lost.
        loss = solution.values - values
    # A loop whose rewards have no total is worth less than any optimum that exists.
    loss[np.isnan(values) & (solution.values > -np.inf) & looping & (gamma == 1)] = np.inf
    # In a world without an end, every policy loops, so a loop is not itself a mistake.
    may_end = gamma == 1 or bool(table.terminated.any())
    wrong = (cost > 0) | (looping & (loss > solution.margin) & may_end)
    if start_value(table, loss) > start_value(table, solution.margin):
        reached = chain_of(table, policy, table.starts).states
        # Each step may cost less than rounding, and yet very many such steps add up to a gap.
        if not wrong[reached].any():
            differs = (taken != solution.actions) | (len(policy.weights) > 0)
            wrong[reached] = (differs & (loss > solution.margin))[reached]
    wrong &= np.isfinite(solution.values)  # Elsewhere there is no best action to compare with.
    # The loss includes the cost, but subtracting two values can round a tiny one away.
    return _Shortfalls(np.flatnonzero(table.acts & wrong), taken, cost, np.maximum(loss, cost))


def wrong_states(world: World, view: PolicyView) -> list[int]:
    """Every state where the policy of a view makes a mistake."""
    policy = Policy(view.actions)
    if view.probabilities is not None:
        policy = Policy(view.actions, view.probabilities)
    states: list[int] = _shortfalls(world, policy, view.gamma).states.tolist()
    return states


def mistakes_of(world: World, policy: Policy, gamma: float) -> tuple[list[Mistake], int, int]:
    """A policy's costliest mistakes, how many there are in all, and how many it can reach."""
    states, taken, cost, loss = _shortfalls(world, policy, gamma)
    optimal, regrets = solve(world, gamma).actions, regret_table(world, gamma)
    worst = states[np.lexsort((-loss[states], -cost[states]))[:MAX_MISTAKES]]
    looping = exact_values(world, policy, gamma).looping
    reached = np.zeros(world.table.n_states, np.bool_)
    if len(states):
        reached[chain_of(world.table, policy, world.table.starts).states] = True
    listed = [
        Mistake(
            state=state,
            cell=world.cell(state),
            name=world.state_map.name(state),
            action=int(taken[state]),
            best_actions=(
                np.flatnonzero(regrets[state] == 0).tolist()
                if cost[state] > 0
                else [int(optimal[state])]
            ),
            cost=_shown(cost[state]),
            loss=_shown(loss[state]),
            reached=bool(reached[state]),
            in_loop=bool(looping[state]),
        )
        for state in worst.tolist()
    ]
    return listed, len(states), int(reached[states].sum())


def _shown(number: float) -> float | None:
    number = 0.0 if 0 < number <= TINY_REGRET else number
    return float(number) if math.isfinite(number) else None
