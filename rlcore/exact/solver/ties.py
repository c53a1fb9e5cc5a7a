"""Choosing among actions that are equally good, so that the policy heads for a goal."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints
from rlcore.exact.solver.backups import best_actions
from rlcore.exact.solver.choices import Choices, Search, first_of, states_with
from rlcore.exact.solver.finiteness import resting_actions
from rlcore.worlds.table import Table


def greedy_policy(table: Table, values: Floats, gamma: float) -> Ints:
    """(states,) the best action for these state values, or -1 where the agent never acts."""
    values = np.ascontiguousarray(values, np.float64)
    best = best_actions(table, values, gamma)[0]
    actions = toward_goals(Choices(table), best, values, gamma)
    actions[~table.acts] = -1
    return actions


def toward_goals(choices: Choices, best: Bools, values: Floats, gamma: float) -> Ints:
    """One of the best actions for each state: toward a goal, or else toward another end.

    Without discount, the best actions can put off for ever the reward that makes them best. So
    where none leads to an end, take one toward a state that is worth 0 and can loop for free.
    """
    actions = first_of(best)
    if np.count_nonzero(best[choices.table.acts]) == np.count_nonzero(choices.table.acts):
        return actions
    search = Search(choices, best)
    search.reach_ends()
    if gamma == 1 and choices.step_cost <= 0:
        resting = resting_actions(choices) & (values <= 0)[:, None]
        rests = search.reach(states_with(resting))
        actions[rests] = first_of(resting[rests])
    search.steer(actions)
    return actions
