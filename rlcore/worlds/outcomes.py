"""The outcomes of a layout that is given as a table, after they have been checked."""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs

MAX_ACTIONS = 1000


@dataclass(frozen=True)
class Outcomes:
    """Some columns of a `TransitionTable`, ordered by state and then by action."""

    counts: Longs  # (states, actions) how many outcomes each pair has; 0 if it is not available
    probability: Floats  # (outcomes,)
    next_state: Ints  # (outcomes,)
    reward: Floats  # (outcomes,)
    terminated: Bools  # (outcomes,)

    @property
    def has_actions(self) -> Bools:
        """(states,) whether the state has an available action."""
        return np.asarray(self.counts.any(axis=1))


def normalised(probabilities: Floats, sums: Floats | float) -> Floats:
    """Divide probabilities by their sums, unless a sum differs from 1 only by rounding.

    Gymnasium does not correct rounding either, so the same random numbers give the same outcomes.
    """
    return probabilities / np.where(np.abs(sums - 1) > 1e-14, sums, 1.0)
