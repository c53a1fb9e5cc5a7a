"""Tracking a Q-table's greedy actions, to measure convergence and to choose actions quickly."""

from typing import TYPE_CHECKING, Annotated

import numpy as np

from rlcore.algorithms.parts.agent import NO_ACTION, Agent
from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.generator import comes_true, used_if
from rlcore.algorithms.parts.ranking import (
    first_best,
    first_member,
    largest,
    random_member,
    set_of,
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
    _first_best: Index  # The lowest-numbered of them.
    _available_actions: Index  # Its available actions, if the world is `restricted`.

    def _note_greedy(self, s: int) -> None:
        self._last_greedy[s, first_best(self.q[s])] = self.episode + 1

    def _largest_q(self, s: int) -> float:
        """max Q(s,·). A group of runs finds it fastest by reading the row as one vector."""
        if self._acts_in_vectors:
            return rank_short_row(self.q[s])[0]
        return largest(self.q[s])

    def _look_at(self, s: int) -> None:
        if self._acts_in_vectors:
            self._best_actions = rank_short_row(self.q[s])[1]
            if self.restricted:
                self._available_actions = set_of(self.available[s])
        else:
            self._note_greedy(s)

    def _note_in_vectors(self, s: int) -> None:
        if self._acts_in_vectors:
            self._last_greedy[s, self._first_best] = self.episode + 1

    def _choose_in_vectors(self) -> int:
        """ε-greedy with no branch and no table, so that it is done for many runs at once."""
        self._refill()
        self._first_best = first_member(self._best_actions, self.n_actions)
        planned, self._next_action = self._next_action, NO_ACTION
        self._bits_used = used_if(planned == NO_ACTION)
        explore = comes_true(self.epsilon, index(self._bits >> np.uint64(32)))
        every = self._available_actions if self.restricted else (1 << self.n_actions) - 1
        actions = self._best_actions | every * int(explore)
        chosen = random_member(actions, self.n_actions, index(self._bits))
        return chosen if planned == NO_ACTION else index(planned)
