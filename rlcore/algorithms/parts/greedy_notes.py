"""Tracking a Q-table's greedy actions, to measure convergence and to choose actions quickly."""

from typing import TYPE_CHECKING, Annotated

import numpy as np

from rlcore.algorithms.parts.agent import NO_ACTION, Agent
from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.generator import comes_true, used_if
from rlcore.algorithms.parts.ranking import (
    any_or_best,
    any_or_member,
    first_best,
    first_member,
    largest,
    random_member,
    rank,
    set_of,
)
from rlcore.algorithms.parts.vectors import rank_short_row, read_again
from rlcore.arrays import Floats, Ints
from rlcore.kernel import index


class GreedyNotes(Agent):
    """A base class of `Exploring`, which supplies `q` and `epsilon`."""

    if TYPE_CHECKING:
        q: Floats
        epsilon: float

    # The last episode, counted from 1, in which the action was greedy just before an update. The
    # statistic `episodes_to_converge` is computed from it.
    _last_greedy: Annotated[Ints, Table(per_action=True, dtype=np.int32)]
    _known_best: Annotated[Ints, Table(dtype=np.int32)]  # See `_best_when_alone`.
    _best_actions: Index  # The greedy actions of the current state, with one bit for each.
    _first_best: Index  # The lowest-numbered of them.
    _available_actions: Index  # Its available actions, if the world is `restricted`.

    def _note_greedy(self, s: int) -> None:
        self._last_greedy[s, first_best(self.q[s])] = self.episode + 1

    def _largest_q(self, s: int) -> float:
        """max Q(s,·). A group of runs finds it fastest by reading the row as one vector."""
        if self._acts_from_sets and not self._alone:
            return rank_short_row(self.q[s])[0]
        return largest(self.q[s])

    def _any_or_best(self, s: int, explore: bool, half: int) -> int:
        """Any action if `explore`, and otherwise a best one, chosen by 32 random bits."""
        if self._alone:
            return any_or_member(self._best_when_alone(s), self.n_actions, explore, half)
        return any_or_best(self.q[s], explore, half)

    def _best_when_alone(self, s: int) -> int:
        """The set of the greedy actions, when only one run is being stepped.

        The set seldom changes. So the processor predicts this branch, and goes on to the next step
        with the known set while it is still comparing the Q-values.
        """
        best = rank(self.q[s])[1]
        if self._known_best[s] != best:
            self._known_best[s] = best
        return read_again(self._known_best, s)

    def _look_at(self, s: int) -> None:
        if not self._acts_from_sets:
            self._note_greedy(s)
            return
        self._best_actions = (
            self._best_when_alone(s) if self._alone else rank_short_row(self.q[s])[1]
        )
        if self.restricted:
            self._available_actions = set_of(self.available[s])

    def _choose_from_sets(self) -> int:
        """ε-greedy. It has no branch in a group, so the processor does eight runs at once."""
        self._refill()
        self._first_best = first_member(self._best_actions, self.n_actions)
        planned, self._next_action = self._next_action, NO_ACTION
        if self._alone and planned != NO_ACTION:
            return index(planned)
        self._bits_used = used_if(planned == NO_ACTION)
        explore = comes_true(self.epsilon, index(self._bits >> np.uint64(32)))
        if self._alone and not self.restricted:
            return any_or_member(self._best_actions, self.n_actions, explore, index(self._bits))
        every = self._available_actions if self.restricted else (1 << self.n_actions) - 1
        actions = self._best_actions | every * int(explore)
        chosen = random_member(actions, self.n_actions, index(self._bits))
        return chosen if planned == NO_ACTION else index(planned)

    def _note_choice(self, s: int) -> None:
        if self._acts_from_sets:
            self._last_greedy[s, self._first_best] = self.episode + 1
