"""Without discount, which states have a finite best value, and a policy that shows it.

A state is worth +∞ if it can reach a cycle whose mean reward is above 0. Otherwise its value is
finite if it can make sure of ending, or of coming to rest where it can go on for ever for nothing.
From any other state, every policy risks a cycle whose rewards have no finite total.
"""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Ints
from rlcore.exact.chains.chain import REWARD, STEPS, Policy, whole_chain
from rlcore.exact.chains.linear_solve import totals_of
from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.choices import Choices, Search, first_of, states_with
from rlcore.exact.work import Work


@dataclass(frozen=True)
class Prospects:
    unbounded: Bools  # (states,) worth +∞
    safe: Bools  # (states, actions) those that keep a finite value finite
    actions: Ints  # (states,) a policy that is worth +∞, or is finite, wherever any is


def resting_actions(choices: Choices) -> Bools:
    """The actions with which the agent can go on for ever, paying and earning nothing."""
    free = choices.exists & ~choices.ends & (choices.reward == 0)
    return choices.confined(free) if free.any() else free


def prospects_of(choices: Choices, work: Work) -> Prospects:
    """Sort the states by whether their best value is finite."""
    actions = np.zeros(choices.table.n_states, np.int32)
    unbounded = _reach_paying_cycles(choices, actions, work)
    resting = resting_actions(choices) & ~unbounded[:, None]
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
    return Prospects(unbounded, safe, actions)


def has_cancelling_cycle(choices: Choices, best: Bools) -> bool:
    """Whether the best actions can go round for ever, with rewards that keep cancelling."""
    endless = choices.confined(best & ~choices.ends) if choices.step_cost < 0 else None
    if endless is None or not (endless & (choices.reward > 0)).any():
        return False
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    first, rows = choices.sources
    size, rows = choices.table.n_states, rows[: first[-1]]
    source, target = rows // choices.table.n_actions, np.repeat(np.arange(size), np.diff(first))
    for _ in range(20):  # Drop the actions that leave their component, until none does.
        live = endless.ravel()[rows]
        graph = csr_array((np.ones(live.sum()), (source[live], target[live])), (size, size))
        component = connected_components(graph, connection="strong")[1]
        leaving = rows[live & (component[source] != component[target])]
        if not len(leaving):
            break
        endless.flat[leaving] = False
        endless = choices.confined(endless)
    return bool((endless & (choices.reward > 0)).any())


def _reach_paying_cycles(choices: Choices, actions: Ints, work: Work) -> Bools:
    """The states that can reach a cycle that pays. Writes the way there into `actions`."""
    search = Search(choices, choices.exists)
    endless = choices.exists & ~choices.ends
    while (endless & (choices.reward > 0)).any():
        endless = choices.confined(endless & ~search.reached[:, None])
        policy, paying = _paying_cycles(choices, endless, work)
        if not paying.any():
            break
        actions[paying] = policy[paying]
        search.reach(np.flatnonzero(paying))
    search.steer(actions)  # Those that pay can get no nearer: they cannot reach earlier finds.
    return search.reached


def _paying_cycles(choices: Choices, endless: Bools, work: Work) -> tuple[Ints, Bools]:
    """A policy, and states where it is worth +∞: some, if `endless` actions can be anywhere.

    This is policy iteration for an agent that may stop whenever it likes. Only a cycle that pays
    can improve on stopping sooner or later.
    """
    table = choices.table
    states = np.arange(table.n_states)
    actions, values = np.full(table.n_states, -1, np.int32), np.zeros(table.n_states)
    largest = float(np.abs(choices.reward[endless]).max(initial=0))
    while True:
        q = np.where(endless, action_values(table, values, 1.0), -np.inf)
        greedy = q.argmax(axis=1)
        better = q[states, greedy] > values + 1e-11 * (largest + values)
        if not better.any():
            return actions, better
        actions[better] = greedy[better]
        chain = whole_chain(table, Policy(actions))
        totals = totals_of(chain, 1.0)
        work.spend(totals.work + 20 * len(table.probability))
        if np.isnan(totals.sums[:, STEPS]).any():
            work.give_up()
        worth = np.zeros(table.n_states)
        worth[chain.states] = totals.sums[:, REWARD]
        if (paying := worth == np.inf).any():
            return actions, paying
        values = np.fmax(worth, np.where(better, q[states, greedy], values))
