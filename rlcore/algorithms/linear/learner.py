"""The base class of the learners that estimate Q from features. Subclass it to write your own."""

import math
from typing import Annotated

from rlcore.algorithms.exploration import OneRow
from rlcore.algorithms.linear.agent import GradientAgent
from rlcore.algorithms.parts.declarations import Table
from rlcore.algorithms.parts.produces import Estimates, Produces
from rlcore.algorithms.parts.schedules import ExplorationRate, Schedule
from rlcore.algorithms.parts.services import Loop
from rlcore.arrays import Floats
from rlcore.generator import comes_true
from rlcore.ranking import first_best, largest, random_best

_DIVERGED = 1e300


class WeightsPerAction(GradientAgent):
    """An agent with a weight vector `weights[a]` for each action."""

    weights: Annotated[Floats, Table(shape=("actions", "features"), start="initial_weights")]

    def action_values(self, s: int, row: Floats) -> None:
        """Write w[a]·x(s) for each action into `row`, with −∞ for one that is not available."""
        for a in range(self.n_actions):
            value = self.dot(self.weights[a], s)
            # Even a run that has diverged to NaN must go on choosing available actions.
            value = value if abs(value) < _DIVERGED else -_DIVERGED
            row[a] = value if self.available[s, a] else -math.inf


class LinearLearner(WeightsPerAction):
    """An agent that estimates q̂(s,a) = w[a]·x(s), and acts ε-greedily.

    A subclass needs only `update`. `LinearAgent` has `dot` and `add`, and `Agent` the other hooks.
    """

    produces = Produces("greedy", action_values=Estimates("weights"), linear=True)

    epsilon: ExplorationRate = Schedule(start=1.0, end=0.05, fraction=0.8)  # type: ignore[assignment]
    """The chance ε of a random action: a number, or a schedule."""

    __row: OneRow
    __loop: Loop

    def q(self, s: int, a: int) -> float:
        """q̂(s,a) = w[a]·x(s)"""
        return self.dot(self.weights[a], s)

    def max_q(self, s: int) -> float:
        """max q̂(s,·)"""
        self.action_values(s, self.__row)
        return largest(self.__row)

    def greedy_action(self, s: int) -> int:
        """The lowest-numbered action with the largest estimate. Grading uses this action."""
        self.action_values(s, self.__row)
        return first_best(self.__row)

    def move_toward(self, s: int, a: int, target: float) -> None:
        """w[a] ← w[a] + α [target − q̂(s,a)] x(s)    (equation 10.1)"""
        self.add(self.weights[a], s, self.alpha * (target - self.q(s, a)))

    def act(self, s: int) -> int:
        coin, choice = self.random_halves()
        if comes_true(self.epsilon, coin):
            return self.__loop.any_action(s, choice)
        self.action_values(s, self.__row)
        return random_best(self.__row, choice)
