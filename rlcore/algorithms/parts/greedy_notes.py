"""Tracking a Q-table's greedy actions, to measure convergence and to choose actions quickly."""

from typing import TYPE_CHECKING, Annotated

import numpy as np

from rlcore.algorithms.parts.agent import NO_ACTION, Agent
from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.generator import comes_true, pick, used_if
from rlcore.algorithms.parts.ranking import (
    either_action,
    first_best,
    first_member,
    largest,
    random_member,
    rank,
    set_of,
    usually_only_member,
)
from rlcore.algorithms.parts.vectors import rank_short_row
from rlcore.arrays import Floats, Ints
from rlcore.kernel import index


class GreedyNotes(Agent):
    """A base class of `Learner`, which supplies `q` and `epsilon`."""

    if TYPE_CHECKING:
        q: Floats
        epsilon: float

    # The last episode, counted from 1, in which the action was greedy just before an update. The
    # statistic `episodes_to_converge` is computed from it.
    _last_greedy: Annotated[Ints, Table(per_action=True, dtype=np.int32)]
    _best_actions: Index  # The greedy actions of the current state, with one bit for each.
    _available_actions: Index  # Likewise. It is set only if the world is `restricted`.

    def _note_greedy(self, s: int) -> None:
        self._last_greedy[s, first_best(self.q[s])] = self.episode + 1

    def _largest_q(self, s: int) -> float:
        """Reading a row as a vector is faster, unless this run has only just written to it."""
        if self._acts_in_vectors and not self._alone:
            return rank_short_row(self.q[s])[0]
        return largest(self.q[s])

    def _look_at(self, s: int) -> None:
        if self._acts_in_vectors:
            row = self.q[s]
            self._best_actions = best = (rank(row) if self._alone else rank_short_row(row))[1]
            self._last_greedy[s, first_member(best, self.n_actions)] = self.episode + 1
            if self.restricted:
                self._available_actions = set_of(self.available[s])
        else:
            self._note_greedy(s)

    def _choose_in_vectors(self) -> int:
        """ε-greedy with no branch and no table, so that it is done for many runs at once."""
        planned, self._next_action = self._next_action, NO_ACTION
        if self._alone and planned != NO_ACTION:  # One run is faster with predictable branches.
            return index(planned)
        self._refill()
        self._bits_used = used_if(planned == NO_ACTION)
        explore = comes_true(self.epsilon, index(self._bits >> np.uint64(32)))
        best, count, half = self._best_actions, self.n_actions, index(self._bits)
        if self._alone and not self.restricted:
            chosen = either_action(
                explore, pick(half, count), usually_only_member(best, count, half)
            )
        else:
            every = self._available_actions if self.restricted else (1 << count) - 1
            chosen = random_member(best | every * int(explore), count, half)
        return chosen if planned == NO_ACTION else index(planned)
