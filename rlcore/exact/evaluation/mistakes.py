"""The states where a policy falls short of the optimum."""

import math
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.grading import nil_gap
from rlcore.exact.evaluation.policies import exact_values
from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.optimum import solve
from rlcore.exact.views import Mistake, PolicyView
from rlcore.worlds.compiler import World

MAX_MISTAKES = 1000


class _Shortfalls(NamedTuple):
    states: Longs  # Those with a mistake.
    regret: Floats  # (states, actions) against the best action
    taken: Ints  # (states,) the action that costs most
    cost: Floats  # (states,) the policy's regret
    loss: Floats  # (states,) against the optimal value


def _shortfalls(
    world: World, policy: Policy, values: Floats, looping: Bools, gamma: float
) -> _Shortfalls:
    table, solution = world.table, solve(world, gamma)
    nil = nil_gap(solution.values, solution.error)
    q = action_values(table, solution.values, gamma)
    with np.errstate(invalid="ignore"):  # Between equal infinities, nothing is lost.
        regret = np.fmax.reduce(q, axis=1)[:, None] - q  # (states, actions)
        regret = np.where(regret > nil, regret, 0.0)
        loss = solution.values - values
        if len(policy.weights):
            shares = np.where(policy.weights > 0, policy.weights * regret, 0.0)
            cost = shares.sum(axis=1)
            taken = np.where(cost > 0, shares.argmax(axis=1), policy.actions)
        else:
            cost, taken = regret[np.arange(table.n_states), policy.actions], policy.actions
    # A loop with no total is worth less than any optimum that there is.
    loss[np.isnan(values) & (solution.values > -np.inf) & looping & (gamma == 1)] = np.inf
    states = np.flatnonzero(table.acts & ((cost > 0) | (looping & (loss > nil))))
    return _Shortfalls(states, regret, taken, cost, loss)


def wrong_states(world: World, view: PolicyView) -> list[int]:
    """Every state where a deterministic policy makes a mistake."""
    policy = Policy(view.actions)
    values, looping, _ = exact_values(world.table, policy, view.gamma)
    states: list[int] = _shortfalls(world, policy, values, looping, view.gamma).states.tolist()
    return states


def mistakes_of(
    world: World, policy: Policy, values: Floats, looping: Bools, gamma: float
) -> tuple[list[Mistake], int]:
    """The costliest mistakes of a policy with these exact values, and how many there are in all."""
    states, regret, taken, cost, loss = _shortfalls(world, policy, values, looping, gamma)
    optimal = solve(world, gamma).actions
    worst = states[np.lexsort((-loss[states], -cost[states]))[:MAX_MISTAKES]]
    listed = [
        Mistake(
            state=state,
            cell=world.cell(state),
            action=int(taken[state]),
            best_actions=(
                np.flatnonzero(regret[state] == 0).tolist()
                if cost[state] > 0
                else [int(optimal[state])]
            ),
            cost=_finite(cost[state]),
            loss=_finite(loss[state]),
            in_loop=bool(looping[state]),
        )
        for state in worst.tolist()
    ]
    return listed, len(states)


def _finite(figure: float) -> float | None:
    return float(figure) if math.isfinite(figure) else None
