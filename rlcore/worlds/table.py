"""The transition table: all that sessions, learners, planners and graders know of a world."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.kernel import inlined


class TransitionTable(NamedTuple):
    """The outcomes of each state and action, as arrays that compiled code can read directly.

    The outcomes of `row = state * n_actions + action` are `offsets[row]:offsets[row + 1]`. Their
    probabilities are above 0 and sum to 1, and equal ones are not merged. An action with no
    outcomes is not available in that state. Only a wall has no action available.

    An outcome, not a state, ends an episode. The future value is then 0, whatever the next
    state is worth. The episode is a success if that next state is a goal.
    """

    n_states: int
    n_actions: int
    offsets: Longs  # (states * actions + 1,)
    probability: Floats  # (outcomes,)
    next_state: Ints  # (outcomes,)
    reward: Floats  # (outcomes,)
    terminated: Bools  # (outcomes,)
    goal: Bools  # (states,)
    acts: Bools  # (states,) false on walls, and where every action ends in place with reward 0
    starts: Ints  # (starts,) ascending
    start_probability: Floats  # (starts,)
    start_cumulative: Floats  # (starts,)

    @property
    def states(self) -> Longs:
        """The numbers of the states that are not walls."""
        return np.flatnonzero(np.diff(self.offsets[:: self.n_actions]))

    @property
    def available(self) -> Bools:
        """(states, actions) whether the action can be taken in the state."""
        return (self.offsets[1:] > self.offsets[:-1]).reshape(self.n_states, self.n_actions)

    @property
    def has_goals(self) -> bool:
        """Whether any state is a goal. If none is, success is reported as unknown, not as false."""
        return bool(self.goal.any())

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self if isinstance(column, np.ndarray))


@inlined
def draw_outcome(offsets: Longs, probability: Floats, row: int, uniform: float) -> int:
    """The first outcome of a row whose cumulative probability exceeds `uniform`."""
    outcome: int = offsets[row]
    last = offsets[row + 1] - 1
    cumulative = probability[outcome]
    while outcome < last and cumulative <= uniform:
        outcome += 1
        cumulative += probability[outcome]
    return outcome


@inlined
def draw_start(starts: Ints, cumulative: Floats, uniform: float) -> int:
    """The first start whose cumulative probability exceeds `uniform`."""
    low, high = 0, len(starts) - 1
    guess = min(int(uniform * len(starts)), high)  # It is right if the starts are equally likely.
    if uniform < cumulative[guess] and (guess == 0 or cumulative[guess - 1] <= uniform):
        low = high = guess
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] > uniform:
            high = middle
        else:
            low = middle + 1
    return int(starts[low])
