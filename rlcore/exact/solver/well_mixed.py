"""Modified policy iteration, for tables in which any state is a few steps from any other.

In such a table the error soon becomes the same in every state. Each sweep would shrink that error
only by the factor γ, but shifting all values by the same amount removes it at once.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.solver.accuracy import ROUNDING, TIE
from rlcore.exact.solver.choices import Choices
from rlcore.kernel import bare_kernel, index
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag
from rlcore.worlds.table import TransitionTable

_FEWEST_STATES = 256  # Smaller tables are quick to solve by any method.
_ROUNDS = 30
_SWEEPS = 40
_PATIENCE = 5  # Rounds in which the residual must halve.
_WIDEST_RANGE = 1000  # Of the states' scales.


class _Greedy(NamedTuple):
    """The greedy policy. The steps from state s that go on are `first[s]:first[s + 1]`."""

    actions: Ints  # (states,)
    lead: Floats  # (states,) the least by which the action is better than every other
    reward: Floats  # (states,)
    stays: Floats  # (states,) the discounted chance that the episode goes on
    first: Longs  # (states + 1,)
    target: Ints
    weight: Floats  # The discounted probability.


def looks_well_mixed(table: TransitionTable) -> bool:
    """Whether steps tend to jump far across the states, which steps on a grid never do."""
    size = table.n_states
    if size < _FEWEST_STATES:
        return False
    states = np.arange(0, size, size // 32)
    after = table.next_state.take(table.offsets[states * table.n_actions], mode="clip")
    jumps = np.abs(after - states) > size / 8
    return bool(jumps.mean() > 0.5) and len(table.states) == size


def shifted_iteration(choices: Choices, gamma: float, threshold: float) -> Floats | None:
    """Values that no backup changes by more than `threshold`, or None if this method fails.

    All states share one error here. So the threshold is scaled to the smallest state, and the
    method fails if the rounding of the largest state is too much for that one.
    """
    table, size, steps = choices.table, choices.table.n_states, len(choices.table.probability)
    values, updated, before, lead, reward, stays = np.zeros((6, size))
    moves = np.zeros(size + 1, np.int64), np.empty(steps, np.int32), np.empty(steps)
    greedy = _Greedy(np.full(size, -1, np.int32), lead, reward, stays, *moves)
    residuals = [np.inf] * _PATIENCE
    for _ in range(_ROUNDS):
        # The best action's lead can shrink only as much as the values' rises differ. After an
        # episode's end the value stays 0, so that counts as a rise of 0.
        rise = values - before
        spread = np.ptp(np.append(rise, 0) if choices.ends.any() else rise)
        lead -= gamma * spread + TIE * np.abs(rise).max()
        changed = _improve(table, choices.reward, gamma, values, updated, greedy) / size
        residual = float(np.abs(updated - values).max())
        scales = (np.abs(updated) + np.abs(reward))[stays > 0]
        smallest, largest = float(scales.min(initial=np.inf)), float(scales.max(initial=0))
        enough = threshold * min(smallest, 1.0) + 4 * ROUNDING * largest
        if residual <= enough:
            return values.copy() if largest <= _WIDEST_RANGE * smallest else None
        if residual > residuals[-_PATIENCE] / 2:
            return None
        residuals.append(residual)
        # While the policy is still changing, rough values are good enough.
        aim = max(enough / 2, residual * min(changed, 0.1))
        before, values, updated = values, updated, before
        change = _evaluate(greedy, values, updated, aim, residual / (1 - gamma), stop_flag())
        raise_if_stopped()
        if change > residual / (1 - gamma):  # Where the table mixes badly, shifts overshoot.
            return None
    return None


@bare_kernel
def _improve(
    table: TransitionTable,
    rewards: Floats,
    gamma: float,
    values: Floats,
    best: Floats,
    greedy: _Greedy,
) -> int:
    """Back up `values` into `best`, and return how many greedy actions changed.

    An action that still has a lead need not be compared with the others.
    """
    offsets, changed, count = table.offsets, 0, 0
    for state in range(table.n_states):
        known, chosen = greedy.lead[state] > 0, greedy.actions[state]
        most = second = -np.inf
        for action in range(chosen * known, chosen + 1 if known else table.n_actions):
            row, ahead = index(state * table.n_actions + action), 0.0
            for outcome in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                value = values[index(table.next_state[outcome])]
                ahead += table.probability[outcome] * (0.0 if table.terminated[outcome] else value)
            total = rewards[state, index(action)] + gamma * ahead
            chosen = action if total > most else chosen
            most, second = max(most, total), max(second, min(most, total))
        if not known:
            greedy.lead[state] = most - second
        changed += chosen != greedy.actions[state]
        best[state], greedy.actions[state] = most, chosen
        row, stays = index(state * table.n_actions + chosen), 0.0
        for outcome in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            if not table.terminated[outcome]:
                greedy.target[index(count)] = table.next_state[outcome]
                greedy.weight[index(count)] = weight = gamma * table.probability[outcome]
                count, stays = count + 1, stays + weight
        greedy.first[state + 1], greedy.stays[state] = count, stays
        greedy.reward[state] = rewards[state, index(chosen)]
    return changed


@bare_kernel
def _evaluate(
    greedy: _Greedy, values: Floats, spare: Floats, aim: float, most: float, stop: StopFlag
) -> float:
    """Sweep and shift until the largest change is within `aim` or above `most`, and return it."""
    change = 0.0
    for _ in range(_SWEEPS):
        change = rise = leak = 0.0
        for state in range(len(values)):
            total, stays = greedy.reward[state], greedy.stays[state]
            for step in range(np.uint64(greedy.first[state]), np.uint64(greedy.first[state + 1])):
                total += greedy.weight[step] * values[index(greedy.target[step])]
            spare[state], change = total, max(change, abs(total - values[state]))
            if stays > 0:
                rise, leak = rise + (total - values[state]), leak + (1 - stays)
        shift = rise / leak if leak else 0.0
        for state in range(len(values)):
            values[state] = spare[state] + shift * greedy.stays[state]
        if not aim < change <= most or is_set(stop):
            break
    return change
