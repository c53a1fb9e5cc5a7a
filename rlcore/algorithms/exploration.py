"""Choosing actions from a Q-table: ε-greedy, softmax, and upper confidence bounds."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from rlcore.algorithms.parts.declarations import OnlyWith, Table
from rlcore.algorithms.parts.schedules import ExplorationRate, Schedule, Temperature
from rlcore.algorithms.parts.services import Loop
from rlcore.algorithms.parts.step_sizes import StepSizes
from rlcore.arrays import Floats
from rlcore.generator import comes_true, draw_by_weight
from rlcore.kernel import bare
from rlcore.ranking import count_at_least, largest, random_best

# A Q-table holds −∞ for an action that is not available, so that it is never the best.
QTable = Annotated[Floats, Table(per_action=True, start="initial_q", unavailable=-np.inf)]
OneRow = Annotated[Floats, Table("actions")]


@bare
def softmax(preferences: Floats, temperature: float, probabilities: Floats) -> None:
    """Equation 2.11: an action's probability grows with exp(preference / temperature)."""
    if len(probabilities) < len(preferences):
        raise IndexError  # A user's learner may call this, and it runs without bounds checks.
    top, total = largest(preferences), 0.0  # Subtracting the maximum prevents an overflow.
    for a in range(len(preferences)):
        probabilities[a] = math.exp((preferences[a] - top) / temperature)
        total += probabilities[a]
    for a in range(len(preferences)):
        probabilities[a] /= total


class Exploring(StepSizes):
    """An agent that acts from a Q-table. Ties between the best actions are broken at random."""

    exploration: Literal["epsilon_greedy", "softmax", "ucb"] = "epsilon_greedy"
    """How actions are chosen from the Q-table."""
    epsilon: Annotated[ExplorationRate, OnlyWith("exploration", "epsilon_greedy")] = Schedule(  # type: ignore[assignment]
        start=1.0, end=0.05, fraction=0.8
    )
    """The chance ε of a random action: a number, or a schedule."""
    temperature: Annotated[Temperature, OnlyWith("exploration", "softmax")] = 1.0
    """A higher temperature makes the choice more random: a number, or a schedule."""
    ucb_c: Annotated[float, Field(ge=0, le=1e12), OnlyWith("exploration", "ucb")] = 1.0
    """The weight c of the bonus for an action that was rarely tried."""
    initial_q: Annotated[float, Field(ge=-1e12, le=1e12)] = 0.0
    """The value that every action starts with."""

    q: QTable
    __chances: OneRow
    __loop: Loop

    def act(self, s: int) -> int:
        if self.exploration == "epsilon_greedy":
            return self.epsilon_greedy(s)
        self.action_probabilities(s, self.__chances)
        return draw_by_weight(self.__chances, self.random())

    def epsilon_greedy(self, s: int) -> int:
        """Section 2.2: with chance ε take any action, and otherwise a best one."""
        coin, choice = self.random_halves()
        anything, best = self.__loop.any_action(s, choice), random_best(self.q[s], choice)
        return anything if comes_true(self.epsilon, coin) else best

    def best_action(self, s: int) -> int:
        """An action with the largest Q-value."""
        return random_best(self.q[s], self.random_halves()[1])

    def action_probabilities(self, s: int, row: Floats) -> None:
        """Write π(·|s), the chance that `act` takes each action, into `row`."""
        if self.exploration == "softmax":
            softmax(self.q[s], self.temperature, row)
            return
        epsilon = self.epsilon if self.exploration == "epsilon_greedy" else 0.0
        for a in range(self.n_actions):
            row[a] = self.__upper_bound(s, a) if self.exploration == "ucb" else self.q[s, a]
        best = largest(row)
        ties, choices = max(count_at_least(row, best), 1), count_at_least(self.available[s], True)
        for a in range(self.n_actions):
            row[a] = (row[a] == best) * (1 - epsilon) / ties
            row[a] += self.available[s, a] * epsilon / choices

    def __upper_bound(self, s: int, a: int) -> float:
        """Equation 2.10: Q(s,a) + c √(ln N(s) / N(s,a)). An untried action comes first."""
        tries = self.__loop.visits[s]
        if tries[a] == 0:
            return math.inf if self.available[s, a] else -math.inf
        visits = 0.0
        for count in tries:
            visits += count
        return float(self.q[s, a] + self.ucb_c * math.sqrt(math.log(visits) / tries[a]))

    def expected_q(self, s: int) -> float:
        """Σ π(a|s) Q(s,a), where π is the exploring policy that the agent follows."""
        total = 0.0
        if self.exploration == "epsilon_greedy" and not self.__loop.restricted:
            for value in self.q[s]:
                total += value
            return (1 - self.epsilon) * largest(self.q[s]) + self.epsilon / self.n_actions * total
        probabilities = self.__chances
        self.action_probabilities(s, probabilities)
        for a in range(self.n_actions):
            if probabilities[a] > 0:
                total += probabilities[a] * self.q[s, a]
        return total
