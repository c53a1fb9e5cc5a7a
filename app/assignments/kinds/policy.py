"""A `policy` assignment. Its loss is a gap, and its floor is the best without learning."""

import math
from collections.abc import Iterator
from itertools import combinations, permutations

import numpy as np

from app.assignments.kinds.avoiding import goal_avoiding_actions
from app.assignments.marks.scores import unsuitable
from rlcore.arrays import Floats
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.grading import grade_policy, start_value
from rlcore.exact.evaluation.policies import (
    checked_actions,
    greedy_actions,
    random_policy,
    stochastic_policy,
)
from rlcore.exact.solver.optimum import solve
from rlcore.refusal import quoted
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.table import TransitionTable

_LEAST_GAP = 1e-9  # Relative to the optimal value. Below this, rounding would decide scores.
_MOST_MIXED_ACTIONS, _MOST_ORDERED_ACTIONS = 16, 5  # Each limit allows 120 policies.
_LEANINGS = (0.5, 0.25, 0.1)  # The weight of each other action, where a favoured one has 1.


def gap_of(world: World, policy: Policy) -> float:
    """NaN if the gap is not finite."""
    raise_if_stopped()
    return float(grade_policy(world, policy, world.layout.gamma, None)[0]["gap"])


def floor_gap_of(layout: Layout) -> float:
    """The smallest gap of a policy that needs no learning. A layout where it is 0 is refused."""
    world, gamma = compile_layout(layout), layout.gamma
    solution = solve(world, gamma)
    if not math.isfinite(optimum := start_value(world.table, solution.values)):
        raise unsuitable("its optimal value is not finite; give it a `gamma` below 1")
    rounding = max(_LEAST_GAP * abs(optimum), 2 * start_value(world.table, solution.margin))

    gaps = []
    if (avoiding := goal_avoiding_actions(world.table, solution.actions, gamma)) is not None:
        gaps.append(gap_of(world, Policy(checked_actions(world.table, avoiding))))
        if gaps[0] <= rounding:
            raise unsuitable(
                f"at γ = {gamma:g}, reaching the goal cannot be told from wandering, because both "
                "have the same value to within rounding; raise `gamma`, bring the goal nearer, or "
                "give the goal a larger reward"
            )
    for description, policy in _blind_policies(world):
        gaps.append(gap_of(world, policy))
        if gaps[-1] <= rounding:
            raise unsuitable(
                f"{description} is already optimal at γ = {gamma:g}, so nothing can be learned"
                + ("; for a bandit, set the kind `regret`" if layout.n_states == 1 else "")
            )
    gaps += _leaning_gaps(world)
    if not (finite := list(filter(math.isfinite, gaps))):
        raise unsuitable("no simple policy has a finite value; give it a `gamma` below 1")
    return min(finite)


def _blind_policies(world: World) -> Iterator[tuple[str, Policy]]:
    """The policies that ignore the state, each with its description.

    Students number the actions in different ways. So every choice of actions is tried, and no
    student's numbering makes one of these better than the floor.
    """
    table, names = world.table, list(map(quoted, world.layout.actions))
    actions = range(table.n_actions)

    def mix(*chosen: int) -> Policy:
        return among_available(np.isin(actions, chosen).astype(np.float64), table)

    yield "acting at random", random_policy(table)
    for action in actions:
        yield f"always taking the action {names[action]}", mix(action)
    if table.n_actions <= _MOST_MIXED_ACTIONS:
        for first, second in combinations(actions, 2):
            yield (
                f"an even mix of {names[first]} and {names[second]}",
                mix(first, second),
            )
    # An empty Q-table takes the first available action, in the student's own order.
    if table.n_actions <= _MOST_ORDERED_ACTIONS and not table.available[table.acts].all():
        for order in permutations(actions):
            q = np.tile(-np.argsort(order).astype(np.float64), (table.n_states, 1))
            listed = ", ".join(names[action] for action in order)
            chosen = checked_actions(table, greedy_actions(q, table))
            yield f"taking the first available action of {listed}", Policy(chosen)


def _leaning_gaps(world: World) -> list[float]:
    """The gaps of random walks that favour the best one or two actions, whatever the state.

    An even mix gets stuck at a wall, but such a walk does not. At a γ near 1, it can close most of
    the gap between acting at random and the optimum.
    """
    actions = range(world.table.n_actions)
    if len(actions) > _MOST_MIXED_ACTIONS:
        return []

    def gap(favoured: list[int], others: float) -> float:
        weights = np.where(np.isin(actions, favoured), 1.0, others)
        return gap_of(world, among_available(weights, world.table))

    ranked = np.argsort([gap([action], _LEANINGS[0]) for action in actions]).tolist()
    return [gap(ranked[:count], others) for count in (1, 2) for others in _LEANINGS]


def among_available(weights: Floats, table: TransitionTable) -> Policy:
    """Choose by these weights. Where none is on an available action, choose at random."""
    available = table.available
    weights = weights * available
    undecided = ~weights.any(axis=1)
    weights[undecided] = available[undecided]
    if (np.count_nonzero(weights[table.acts], axis=1) == 1).all():
        return Policy(checked_actions(table, greedy_actions(weights)))
    weights[~table.acts] = 1.0
    return stochastic_policy(table, weights / weights.sum(axis=1, keepdims=True))
