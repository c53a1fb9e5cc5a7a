"""Which actions tie for best in each state, and which of them the policy takes."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.accuracy import ROUNDING, TIE, UNDERFLOW, Accuracy, allowance
from rlcore.exact.solver.backups import action_values, backup
from rlcore.exact.solver.choices import Choices, first_and_count, first_of, states_with
from rlcore.exact.solver.gauss_seidel import GaussSeidel
from rlcore.exact.solver.links import Sources, source_at
from rlcore.exact.solver.search import Search
from rlcore.kernel import bare_kernel, index
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import TransitionTable

_FEW_TIES = 0.05  # In a large world, so few ties for each state hardly lengthen an episode.
_MANY_STATES = 2000
_FEW_STATES = 400  # Up to here, plain sweeps find the quickest actions soon enough.
_STEADY_PROGRESS = 0.4  # If the mean step shortens the distance by less, the agent may wander.
_OTHER_END = 0.01  # What another end is worth beside a goal, when choosing among ties.
_QUICKEST_WORK = 10_000_000_000
_NO_SOURCES = Sources(np.empty(0, np.int32), np.empty(0, np.uint32), 1)


class Ties(NamedTuple):
    """The actions that are as good as their state's best, by a wide and by a narrow standard."""

    best: Bools  # (states, actions) within the margin, so they may be optimal
    closest: Bools  # (states, actions) so close that always taking them loses almost nothing
    margin: Floats  # (states,)
    scale: Floats  # (states,) as accuracy.py defines it, or somewhat less
    residual: Floats  # (states,) how much a backup would change the value, if that is finite


def find_ties(
    choices: Choices,
    table: TransitionTable,
    values: Floats,
    gamma: float,
    wide: Accuracy,
    narrow: Accuracy,
) -> Ties:
    """The ties by these values. `table` may differ from that of `choices` in its rewards only."""
    size = table.n_states
    best, closest = np.zeros((2, size, table.n_actions), np.bool_)
    scale = np.where(np.isfinite(values), np.abs(values), 0.0)
    ties = Ties(best, closest, np.full(size, UNDERFLOW), scale, np.zeros(size))
    near = TIE * (choices.largest_reward + float(scale.max()))
    inputs = values, float(gamma), wide, narrow, near, np.arange(size - 1, -1, -1)
    scratch = np.ones(size, np.bool_), np.empty(table.n_actions)
    raise_if_stopped()
    # Reversing the table takes as long as the comparison, and only cancelling rewards need it.
    count = _compare(table, _NO_SOURCES, size, *inputs, *scratch, ties)
    if count:
        _compare(table, choices.graph[1], count, *inputs, *scratch, ties)
    return ties


def best_actions(table: TransitionTable, values: Floats, gamma: float) -> tuple[Bools, float]:
    """(states, actions) the best actions by these values, and the Bellman residual."""
    ties = find_ties(Choices(table), table, values, gamma, Accuracy(), Accuracy())
    return ties.best, float(ties.residual.max())


def greedy_policy(table: TransitionTable, values: Floats, gamma: float) -> Ints:
    """(states,) a best action by these values, or -1 where the agent never acts."""
    values, choices = np.ascontiguousarray(values, np.float64), Choices(table)
    best = find_ties(choices, table, values, gamma, Accuracy(), Accuracy()).closest
    return toward_goals(choices, best, values, gamma)


def toward_goals(choices: Choices, best: Bools, values: Floats, gamma: float) -> Ints:
    """One of the best actions for each state: toward a goal, or else toward another end.

    Without discount, the best actions can delay for ever the reward that makes them best. So
    where none leads to an end, take one toward a state that is worth 0 and can loop for free.
    """
    (actions, counts), acts = first_and_count(best), choices.table.acts
    extra_ties = (counts - 1) * acts
    if extra_ties.any():
        may_rest = gamma == 1 and choices.step_cost <= 0
        search = Search(choices, _without_slow_losses(choices, best) if may_rest else best)
        search.reach_ends()
        if may_rest:
            resting = choices.resting() & (values <= 0)[:, None]
            rests = search.reach(states_with(resting))
            actions[rests] = first_of(resting[rests])
        if len(acts) <= _FEW_STATES:
            if search.steer(actions) < _STEADY_PROGRESS:
                search.steer_by_steps(actions)
        elif search.steer(actions, among=extra_ties > 0) < _STEADY_PROGRESS and (
            len(acts) < _MANY_STATES or extra_ties.sum() > _FEW_TIES * len(acts)
        ):
            _take_quickest(search, actions)
    chosen: Ints = (actions + 1) * acts - 1
    return chosen


def _without_slow_losses(choices: Choices, best: Bools) -> Bools:
    """If nothing pays, a state that can avoid every cost must do so.

    A tiny risk ties with no risk, but an agent that takes it again and again is sure to lose.
    """
    if choices.best_reward.max() > 0:
        return best
    free = choices.confined(choices.reward == 0)
    return np.where((first_of(free) >= 0)[:, None], free, best)


def _take_quickest(search: Search, actions: Ints) -> None:
    """Where moves slip a lot, distance is a poor guide to how soon the episode ends.

    So solve a second problem with the allowed actions alone. Only the end pays, and a mild discount
    makes each step cost about 1.
    """
    choices, table, horizon = search.choices, search.choices.table, 10.0 * search.depth
    prizes = np.where(table.goal, horizon, _OTHER_END * horizon)
    paying = table._replace(reward=prizes[table.next_state] * table.terminated)
    values = np.zeros(table.n_states)
    sweeps = GaussSeidel(choices, search.allowed, 1 - 1 / horizon, action_values(paying, values, 0))
    sweeps.run(values, Accuracy(0.1, 0.001), min(1000 * sweeps.sweep_cost, _QUICKEST_WORK))
    costs = 1e-6 * np.minimum(search.distance, search.depth + 1) - values
    search.steer(actions, True, costs, (-horizon, -_OTHER_END * horizon))


@bare_kernel
def _compare(
    table: TransitionTable,
    sources: Sources,
    count: int,
    values: Floats,
    gamma: float,
    wide: Accuracy,
    narrow: Accuracy,
    near: float,
    stack: Longs,
    on_stack: Bools,
    q: Floats,
    ties: Ties,
) -> int:
    """Fill in `ties` for the `count` states on the stack, and return how many of them are left.

    Some are left if it needs `sources` and has none. Rounding cannot explain a difference of more
    than `near` in any state.
    """
    offsets, n_actions = table.offsets, table.n_actions
    while count:
        count -= 1
        state = index(stack[index(count)])
        on_stack[state] = False
        rows, greedy, most = index(state * n_actions), 0, -np.inf
        if offsets[rows] == offsets[index(rows + n_actions)]:
            continue
        for action in range(n_actions):
            total = backup(table, index(rows + action), values, gamma)[0]
            q[action] = total = total if total > -np.inf else -np.inf
            greedy, most = max(greedy, action * (total > most)), max(most, total)
        finite = abs(most) < np.inf
        scale = backup(table, index(rows + greedy), ties.scale, gamma)[1] if finite else 0.0
        margin, lowest = allowance(wide, scale), most - allowance(narrow, scale)
        ties.margin[state] = margin
        for action in range(n_actions):
            row, loss = index(rows + action), most - q[action]
            available, tied = offsets[row] < offsets[row + 1], not loss > margin
            # An action whose large gains and losses cancel has a larger rounding error.
            if near > margin and margin < loss < near:
                tied = loss <= 8 * ROUNDING * backup(table, row, ties.scale, gamma)[1]
                ties.margin[state] = max(ties.margin[state], loss * tied)
            ties.best[state, action] = available & tied
            ties.closest[state, action] = available & (q[action] >= lowest)
        if table.acts[state] and abs(values[state]) < np.inf:
            ties.residual[state] = abs(most - values[state])
        # If terms cancel here, the states that lead here have a larger scale than they assumed.
        if scale > 16 * ties.scale[state] + UNDERFLOW:
            if not len(sources.first):
                on_stack[state] = True
                return count + 1
            for entry in range(sources.first[state], sources.first[state + 1]):
                source = source_at(sources, entry)[0]
                if not on_stack[source]:
                    stack[count], on_stack[source] = source, True
                    count += 1
        ties.scale[state] = max(scale, ties.scale[state])
    return 0
