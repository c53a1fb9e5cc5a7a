"""Which states have a finite optimal value without discount, and a policy that shows it.

A state is worth +∞ if it can reach a cycle whose mean reward is above 0. Otherwise its value is
finite if the agent can make sure of ending, or of reaching a loop where every reward is 0. From
any other state, every policy risks a cycle whose rewards have no finite total.
"""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Floats, Ints
from rlcore.exact.chains.chain import Policy, whole_chain
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.solver.accuracy import TIE
from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.choices import Choices, first_of, states_with
from rlcore.exact.solver.search import Search
from rlcore.exact.work import WorkBudget

_BONUS = 1e-10  # Rewards cancel if they would pay after each was raised by this share of itself.


@dataclass(frozen=True)
class Finiteness:
    unbounded: Bools  # (states,) worth +∞
    safe: Bools  # (states, actions) those that keep a finite value finite
    actions: Ints  # (states,) a policy that is worth +∞, or is finite, wherever any policy is


def finiteness_of(choices: Choices, work: WorkBudget) -> Finiteness:
    """Sort the states by whether their optimal value is finite."""
    actions = first_of(choices.exists)
    unbounded = _reach_paying_cycles(choices, actions, work)
    resting = choices.resting() & ~unbounded[:, None]
    safe = choices.exists & ~unbounded[:, None]
    while True:
        work.spend(10 * len(choices.table.probability))
        search = Search(choices, safe)
        search.reach_ends()
        rests = search.reach(states_with(resting))
        hopeful = safe & search.reached[:, None]
        if np.array_equal(hopeful, safe):
            break
        safe = choices.confined(hopeful)
    search.steer(actions)
    actions[rests] = first_of(resting[rests])
    return Finiteness(unbounded, safe, actions)


def has_cancelling_cycle(choices: Choices, best: Bools, work: WorkBudget) -> bool:
    """Whether the best actions can go round for ever, with gains and losses that cancel."""
    rewards = choices.reward * (1 + _BONUS * np.sign(choices.reward))
    return bool(_paying_cycles(choices, best & ~choices.ends, rewards, work)[1].any())


def _reach_paying_cycles(choices: Choices, actions: Ints, work: WorkBudget) -> Bools:
    """The states that can reach a cycle that pays. Writes the way there into `actions`."""
    search = Search(choices, choices.exists)
    while True:
        endless = choices.exists & ~choices.ends & ~search.reached[:, None]
        policy, paying = _paying_cycles(choices, endless, choices.reward, work)
        if not paying.any():
            break
        actions[paying] = policy[paying]
        search.reach(np.flatnonzero(paying))
    # This keeps the actions on the cycles, since they cannot reach the cycles found earlier.
    search.steer(actions)
    return search.reached


def _paying_cycles(
    choices: Choices, endless: Bools, rewards: Floats, work: WorkBudget
) -> tuple[Ints, Bools]:
    """A policy of `endless` actions, and states where it is worth +∞: some, if there are any.

    Rounding in large rewards can hide a cycle of small ones. So each search that finds nothing is
    repeated without the largest rewards.
    """
    sizes = np.abs(rewards)
    actions, paying = np.empty(0, np.int32), np.zeros(len(endless), np.bool_)
    while not paying.any() and (endless & (rewards > 0)).any():
        endless = choices.confined(endless)
        largest = float(sizes[endless].max(initial=0))
        actions, paying = _best_with_stopping(choices, endless, rewards, largest, work)
        endless &= sizes < largest / 100
    return actions, paying


def _best_with_stopping(
    choices: Choices, endless: Bools, rewards: Floats, largest: float, work: WorkBudget
) -> tuple[Ints, Bools]:
    """Policy iteration for an agent that may stop at any time, until it takes a cycle that pays.

    An action is replaced only by a better one. So if the policy loops, its cycle pays more than 0.
    """
    table = choices.table
    table = table._replace(reward=np.repeat(rewards, np.diff(table.offsets)))
    states = np.arange(table.n_states)
    actions, values = np.full(table.n_states, -1, np.int32), np.zeros(table.n_states)
    while True:
        q = np.where(endless, action_values(table, values, 1.0), -np.inf)
        greedy = q.argmax(axis=1)
        better = q[states, greedy] > values + TIE * (largest + values)
        if not better.any():
            return actions, better
        actions[better] = greedy[better]
        chain = whole_chain(table, Policy(actions))
        solved = linear_solve(chain, 1.0)
        work.spend(solved.work + 20 * len(table.probability))
        if np.isnan(solved.steps).any():
            work.give_up()
        worth = np.zeros(table.n_states)
        worth[chain.states] = solved.values
        if (paying := ~(worth < np.inf)).any():
            return actions, paying
        values = np.maximum(worth, np.where(better, q[states, greedy], values))
