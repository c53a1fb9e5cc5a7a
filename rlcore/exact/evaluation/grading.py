"""Exact grades of policies from the start, many at a time.

A grade does not depend on the other policies in its batch. If a table holds several worlds side by
side, each policy gets a grade in each of them, one after another.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Records
from rlcore.cache import remember
from rlcore.exact.chains.chain import (
    ENDS,
    REWARD,
    SMALL_WORLD,
    ChainBatch,
    Policies,
    Policy,
    batches_of,
)
from rlcore.exact.chains.episodes import episode_statistics, from_start
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.chains.paths import path_lengths
from rlcore.exact.evaluation.gaps import any_node, gaps_of, optima_of, start_value
from rlcore.exact.evaluation.grades import GRADE, Flag, evaluation_of
from rlcore.exact.evaluation.policies import (
    checked_actions,
    greedy_actions,
    path_of,
    random_policy,
    stochastic_policies,
)
from rlcore.exact.solver.choices import is_deterministic
from rlcore.exact.solver.optimum import solve
from rlcore.worlds.compiler import World

__all__ = [
    "GRADE",
    "Flag",
    "discount_hides_detours",
    "evaluation_of",
    "grade_actions",
    "grade_policy",
    "grade_probabilities",
    "grade_q_tables",
    "grade_random",
    "policy_gaps",
    "probability_gaps",
    "start_value",
]

_NEVER, _SOMETIMES, _SURELY = range(3)  # Whether an episode without a cap ends.


def grade_q_tables(world: World, q: Floats, gamma: float, max_steps: int | None) -> Records:
    """The grades of the greedy policies of (n, states, actions) Q-tables."""
    return grade_actions(world, greedy_actions(q, world.table), gamma, max_steps)


def grade_actions(world: World, actions: Ints, gamma: float, max_steps: int | None) -> Records:
    """The grades of (n, states) actions.

    With `max_steps=None`, the statistics of an episode and the path are left out, to save time.
    """
    return _grades(world, Policies(checked_actions(world.table, actions)), gamma, max_steps)


def grade_probabilities(
    world: World, probabilities: Floats, gamma: float, max_steps: int | None
) -> Records:
    """The grades of stochastic policies, given as (n, states, actions) probabilities."""
    return _grades(world, stochastic_policies(world.table, probabilities), gamma, max_steps)


def grade_random(world: World, gamma: float, max_steps: int | None) -> Records:
    """The one grade of the policy that takes every available action with the same probability."""
    return grade_policy(world, random_policy(world.table), gamma, max_steps)


def grade_policy(world: World, policy: Policy, gamma: float, max_steps: int | None) -> Records:
    """The one grade of a policy that has already been checked."""
    return _grades(world, policy.as_batch(), gamma, max_steps)


def policy_gaps(world: World, actions: Ints, gamma: float) -> Floats:
    """(n,) only the gaps of (n, states) actions, with NaN where a gap is not finite.

    The actions must be available, which is not checked. A policy costs almost nothing if it agrees
    with the one before it on the states that it reaches.
    """
    if actions.shape[1:] != (world.table.n_states,):
        raise ValueError(f"actions of shape {actions.shape} do not fit this world")
    return _gaps(world, Policies(np.ascontiguousarray(actions, np.int32)), gamma)


def probability_gaps(world: World, probabilities: Floats, gamma: float) -> Floats:
    """(n,) only the gaps of (n, states, actions) probabilities."""
    return _gaps(world, stochastic_policies(world.table, probabilities), gamma)


def discount_hides_detours(world: World, gamma: float) -> bool:
    """Whether the solution ends so late that a detour from the start costs less than rounding."""
    has_ties = (solve(world, gamma).best[world.table.starts].sum(axis=1) > 1).any()
    return bool(has_ties) and 0 < gamma < 1 and bool(_standard(world, gamma).hidden[0])


def _gaps(world: World, policies: Policies, gamma: float) -> Floats:
    batches = batches_of(world.table, policies.by_world(world.count), world.table.starts)
    gaps = [gaps_of(world, batch, gamma).gap.repeat(batch.repeats) for batch in batches]
    return _finite(np.concatenate([np.empty(0), *gaps]))


def _grades(world: World, policies: Policies, gamma: float, max_steps: int | None) -> Records:
    policies = policies.by_world(world.count)
    grades, done = np.zeros(len(policies.actions), GRADE), 0
    for batch in batches_of(world.table, policies, world.table.starts):
        own = _grade_batch(world, batch, gamma, max_steps).repeat(batch.repeats)
        grades[done : done + len(own)] = own
        done += len(own)
    return grades


def _grade_batch(world: World, batch: ChainBatch, gamma: float, max_steps: int | None) -> Records:
    table = world.table
    reward, length, wins, path_length = np.full((4, len(batch.repeats)), np.nan)
    value, known, gap, errs, loops, uncapped = gaps_of(world, batch, gamma)
    if max_steps is not None:
        statistics = episode_statistics(batch, table.start_probability, max_steps, uncapped)
        reward, length, wins = statistics.T
    optimum, ending = optima_of(world, batch, gamma)[0], _ending(batch, loops)
    if max_steps is not None and len(ends := np.flatnonzero(ending != _NEVER)):
        path_length[ends] = _path_lengths(world, batch.policies.take(ends))

    flawless = (gap == 0) & ~errs
    fails_to_end = returns_less = np.zeros(len(value), np.bool_)
    if flawless.any() and not _is_the_solution(world, batch, gamma):
        standard, worlds = _standard(world, gamma), batch.policies.worlds
        fails_to_end = flawless & (ending < standard.ending[worlds])
        if standard.hidden.any():
            returns_less = flawless & ~fails_to_end & standard.hidden[worlds]
            returns_less &= _returns_less(world, batch, gamma, max_steps, reward)
    causes = {
        Flag.LOSES: value == -np.inf,
        Flag.GAINS: value == np.inf,
        Flag.CANCELS: np.isnan(value) & known,
        Flag.VALUE_UNKNOWN: ~known,
        Flag.OPTIMUM_LOSES: optimum == -np.inf,
        Flag.OPTIMUM_GAINS: optimum == np.inf,
        Flag.OPTIMUM_UNKNOWN: np.isnan(optimum),
        Flag.EPISODE_ENDLESS: length == np.inf,
        Flag.EPISODE_UNKNOWN: np.isnan(length),
        Flag.FAILS_TO_END: fails_to_end,
        Flag.HIDDEN_GAP: returns_less,
        Flag.TINY_GAP: (gap == 0) & errs,
        Flag.NO_GOALS: not table.has_goals,
    }
    grades = np.zeros(len(value), GRADE)
    grades["flags"] = sum(flag.value * holds for flag, holds in causes.items())
    grades["optimal"] = flawless & ~fails_to_end & ~returns_less
    grades["value"], grades["gap"] = _finite(value), _finite(gap)
    # The solver's value is only within its margin, so a policy's exact value may be above it.
    grades["optimal_value"] = _finite(np.where(value > optimum, value, optimum))
    grades["expected_return"], grades["expected_length"] = _finite(reward), _finite(length)
    grades["success_rate"] = np.minimum(wins, 1.0) if table.has_goals else np.nan
    grades["path_length"] = path_length
    return grades


def _path_lengths(world: World, policies: Policies) -> Floats:
    if policies.actions.shape[1] <= SMALL_WORLD:
        return path_lengths(world.table, policies)
    path = path_of(world, policies.first())
    return np.array([len(path) - 1 if len(path) else np.nan])


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _ending(batch: ChainBatch, loops: Bools) -> Ints:
    can_end = any_node(batch, batch.chain.gains[:, ENDS] > 0)
    return np.where(can_end, np.where(loops, _SOMETIMES, _SURELY), _NEVER)


@dataclass(frozen=True)
class _Standard:
    """What a policy without mistakes must also match, where all actions tie within rounding."""

    ending: Ints  # (worlds,)
    hidden: Bools  # (worlds,) whether the solution ends so late that the discount hides any detour
    nbytes: int = 0


def _solution_batches(world: World, gamma: float) -> Iterator[ChainBatch]:
    """The solution's chain in each of the table's worlds."""
    policies = Policy(solve(world, gamma).actions).as_batch().by_world(world.count)
    return batches_of(world.table, policies, world.table.starts)


def _is_the_solution(world: World, batch: ChainBatch, gamma: float) -> bool:
    actions, weights, _ = batch.policies
    return world.count == 1 and not weights.size and (actions == solve(world, gamma).actions).all()


def _standard(world: World, gamma: float) -> _Standard:
    def of_batch(batch: ChainBatch) -> tuple[Ints, Bools]:
        gains = batch.chain.gains
        largest = np.maximum.reduceat(np.abs(gains[:, REWARD]), batch.first[:-1])
        # If only the end pays, and it pays 1, the value is the expected discount at the end.
        solved = linear_solve(batch.chain.with_rewards(gains[:, ENDS]), gamma)
        ending = _ending(batch, any_node(batch, solved.looping))
        at_end = from_start(batch, solved.sums, world.table.start_probability)[:, REWARD]
        hidden = at_end * largest <= 100 * optima_of(world, batch, gamma)[1] + 1e-280
        return ending, hidden & (ending != _NEVER) & (0 < gamma < 1)

    def find() -> _Standard:
        endings, hidden = zip(*map(of_batch, _solution_batches(world, gamma)), strict=True)
        return _Standard(np.concatenate(endings), np.concatenate(hidden))

    return remember(("standard", world.layout.digest, gamma), find)


def _returns_less(
    world: World, batch: ChainBatch, gamma: float, max_steps: int | None, reward: Floats
) -> Bools:
    """Whether each policy's episodes return less than the solution's, without the discount."""
    start = world.table.start_probability
    cap = world.layout.step_cap if max_steps is None else max_steps
    if max_steps is None:
        reward = episode_statistics(batch, start, cap)[:, REWARD]
    best = remember(
        ("solution's episode", world.layout.digest, gamma, cap),
        lambda: np.concatenate(
            [episode_statistics(each, start, cap) for each in _solution_batches(world, gamma)]
        ),
    )[batch.policies.worlds, REWARD]
    # Where moves are random, the solution's own choice among the ties is only nearly the quickest.
    slack = 1e-6 if is_deterministic(world.table) else 0.05
    less: Bools = reward < best - slack * abs(best)
    return less
