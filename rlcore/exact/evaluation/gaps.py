"""The values of policies from the start, and how far each falls short of the optimum.

A policy's gap equals the expected discounted sum of its regrets. So a policy that can reach a
mistake has a gap above 0, even when the gap is too small to find by subtracting two values.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats
from rlcore.cache import remember
from rlcore.exact.chains.chain import REWARD, ChainBatch
from rlcore.exact.chains.episodes import discounted_value, from_start
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.evaluation.policies import exact_values
from rlcore.exact.evaluation.regrets import TINY_REGRET, regret_table
from rlcore.exact.solver.optimum import solve
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

_LARGE_CHAIN = 50_000  # Nodes.
_WORTH_CACHING = 10_000  # Nodes.


@dataclass(frozen=True)
class Optimum:
    """The best value from the start, and the largest difference that its error could explain."""

    value: float
    margin: float
    nbytes: int = 0


class Gaps(NamedTuple):
    """Each field but the last has one entry for each chain of a batch."""

    value: Floats  # At γ = 1 it may be ±∞ or NaN.
    known: Bools  # False if the value exceeded the work limit.
    gap: Floats
    errs: Bools  # Whether the policy can reach a state where it makes a mistake.
    loops: Bools  # Whether it can enter a loop that it never leaves. Only known if it never errs.
    uncapped: Floats | None  # (nodes, 3) at γ = 1, an episode's statistics with no cap.


def start_value(table: TransitionTable, values: Floats) -> float:
    """The expected value of the first state."""
    with np.errstate(invalid="ignore"):  # +∞ and −∞ have no mean.
        return float(np.cumsum(table.start_probability * values[table.starts])[-1])


def optimum_from_start(world: World, gamma: float) -> Optimum:
    def find() -> Optimum:
        solution = solve(world, gamma)
        value = start_value(world.table, solution.values)
        if np.isnan(value) and solution.error < np.inf:
            value = np.inf
        return Optimum(value, start_value(world.table, solution.margin))

    return remember(("optimum from the start", world.layout.digest, gamma), find)


def optima_of(world: World, batch: ChainBatch, gamma: float) -> tuple[Floats, Floats]:
    """The value and the margin of each chain's optimum. In a single world, each has one entry."""
    if world.count == 1:
        optimum = optimum_from_start(world, gamma)
        return np.array([optimum.value]), np.array([optimum.margin])
    solution, states = solve(world, gamma), batch.chain.states
    of_nodes = np.column_stack([solution.values[states], solution.margin[states]])
    values, margins = from_start(batch, of_nodes, world.table.start_probability).T
    return np.where(np.isnan(values) & (solution.error < np.inf), np.inf, values), margins


def gaps_of(world: World, batch: ChainBatch, gamma: float) -> Gaps:
    """Compare each policy of a batch with the optimum."""
    chain, start = batch.chain, world.table.start_probability
    large = len(chain.states) > _LARGE_CHAIN
    near = uncapped = None
    if large and gamma < 1 and _mistakes(world, batch, gamma)[1][0]:
        near = discounted_value(batch, start, gamma, 60 * len(chain.target))
    if near is not None:
        value, known = np.array([near]), np.array([True])
        looping = np.zeros(len(chain.states), np.bool_)
    else:
        values, looping, unknown, uncapped = _solved(world, batch, gamma)
        value, known = from_start(batch, values[:, None], start)[:, 0], ~any_node(batch, unknown)

    (optimum, margin), loops = optima_of(world, batch, gamma), any_node(batch, looping)
    regrets, errs = _mistakes(world, batch, gamma)
    if gamma == 1 and loops.any():  # Optimal actions can delay their reward for ever.
        solution = solve(world, gamma)
        worth_more = solution.values[chain.states] > solution.margin[chain.states]
        errs |= any_node(batch, looping & worth_more)

    with np.errstate(invalid="ignore"):
        gap = optimum - value
    small = np.isfinite(gap) & (gap <= margin)
    gap[small] = 0.0
    if (small & errs).any() and not large:
        counted = np.where((regrets > TINY_REGRET) & (regrets < np.inf), regrets, 0.0)
        lost = from_start(batch, linear_solve(chain.with_rewards(counted), gamma).sums, start)
        gap = np.where(small & np.isfinite(lost[:, REWARD]), lost[:, REWARD], gap)
    return Gaps(value, known, gap, errs, loops, uncapped)


def _solved(
    world: World, batch: ChainBatch, gamma: float
) -> tuple[Floats, Bools, Bools, Floats | None]:
    """Each node's value, whether it loops for ever, whether it is unknown, and its `uncapped`."""
    states = batch.chain.states
    if len(batch.repeats) == world.count == 1 and len(states) > max(
        _WORTH_CACHING, world.table.n_states // 2
    ):
        # Solving for all states costs little more, and the policy's view will need them.
        exact = exact_values(world, batch.policies.first(), gamma)
        sums = None if exact.sums is None else exact.sums[states]
        return exact.values[states], exact.looping[states], exact.unknown[states], sums
    solved = linear_solve(batch.chain, gamma)
    return solved.values, solved.looping, solved.unknown, solved.sums if gamma == 1 else None


def any_node(batch: ChainBatch, holds: Bools) -> Bools:
    """(chains,) whether something holds for any node of each chain."""
    return np.logical_or.reduceat(holds, batch.first[:-1])


def _mistakes(world: World, batch: ChainBatch, gamma: float) -> tuple[Floats, Bools]:
    """Each node's expected regret, and whether each chain has a regret that counts."""
    table, states = regret_table(world, gamma), batch.chain.states
    actions, weights, first_states = batch.policies
    # Each node's place among the states of all the policies.
    shifts = np.arange(len(actions)) * actions.shape[1] - (first_states if len(first_states) else 0)
    places = states + np.repeat(shifts, np.diff(batch.first))
    if weights.size:
        weights = weights.reshape(-1, table.shape[1])[places]
        regrets = np.cumsum(weights * np.where(weights > 0, table[states], 0.0), axis=1)[:, -1]
    else:
        taken = np.maximum(actions.take(places), 0)
        regrets = table.take(states * np.int64(table.shape[1]) + taken)
    if gamma == 0:  # Only the first step counts.
        return regrets, from_start(batch, regrets[:, None], world.table.start_probability)[:, 0] > 0
    return regrets, any_node(batch, regrets > 0)
