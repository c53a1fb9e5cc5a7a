"""The base class of the learners that keep a Q-table. Subclass it to write your own."""

from rlcore.algorithms.exploration import Exploring
from rlcore.algorithms.parts.services import Loop
from rlcore.ranking import first_best, largest


class Learner(Exploring):
    """An agent with a Q-table `q`, a step size `alpha` and a way of exploring.

    A subclass needs only `update`. `Agent` lists the other hooks, and what `self` knows of the run.
    """

    __loop: Loop

    def max_q(self, s: int) -> float:
        """max Q(s,·)"""
        return largest(self.q[s])

    def set_q(self, s: int, a: int, value: float) -> None:
        """Write Q(s,a). Use this for a state other than the one that the agent has just left."""
        self.__loop.note_greedy(s)
        self.q[s, a] = value

    def move_toward(self, s: int, a: int, target: float) -> None:
        """Q(s,a) ← Q(s,a) + α [target − Q(s,a)], for any state and action."""
        self.set_q(s, a, self.q[s, a] + self.step_size(s, a) * (target - self.q[s, a]))

    def greedy_action(self, s: int) -> int:
        """The lowest-numbered action with the largest Q-value. Grading uses this action."""
        return first_best(self.q[s])
