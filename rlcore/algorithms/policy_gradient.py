"""Policy gradient: learning a stochastic policy directly, as a table of preferences h(s,a)."""

from typing import Annotated

import numpy as np

from rlcore.algorithms.exploration import OneRow, softmax
from rlcore.algorithms.parts.declarations import OnlyWith, PerState, Table
from rlcore.algorithms.parts.schedules import PositiveShare
from rlcore.algorithms.parts.step_sizes import StepSizes
from rlcore.algorithms.parts.trajectories import WholeEpisode
from rlcore.arrays import Floats
from rlcore.generator import draw_by_weight


class PolicyGradient(StepSizes):
    """An agent whose policy π(·|s) is the softmax of its preferences.    (equation 13.2)"""

    critic_alpha: PositiveShare = 0.1
    """The step size of the state values."""

    preferences: Annotated[Floats, Table(per_action=True, unavailable=-np.inf)]
    v: PerState
    pi: OneRow

    def act(self, s: int) -> int:
        softmax(self.preferences[s], 1.0, self.pi)
        return draw_by_weight(self.pi, self.random())

    def final_policy(self, s: int, probabilities: Floats) -> None:
        softmax(self.preferences[s], 1.0, probabilities)

    def ascend(self, s: int, a: int, weight: float) -> None:
        """h ← h + α × weight × ∇ ln π(a|s).

        The gradient is 1 − π(a|s) for the action a, and −π(b|s) for every other action b.
        """
        softmax(self.preferences[s], 1.0, self.pi)
        for b in range(self.n_actions):
            self.preferences[s, b] += self.step_size(s, a) * weight * ((b == a) - self.pi[b])


class Reinforce(WholeEpisode, PolicyGradient):
    """Makes each action more likely in proportion to the return that followed it.

    h ← h + α γᵗ [G − V(s)] ∇ ln π(a|s), where V is 0 without a baseline.    (equation 13.11)
    """

    title = "REINFORCE"
    section = (13, 3)

    baseline: bool = False
    """Whether to learn state values, and subtract them from the returns."""
    critic_alpha: Annotated[PositiveShare, OnlyWith("baseline", True)] = 0.1

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)

    def end_episode(self, s: int, terminal: bool) -> None:
        g = 0.0 if terminal else self.v[s]
        for t in range(self.t - 1, -1, -1):
            step = self.step_at(t)
            step.weight = g = step.r + self.gamma * g  # Keep each step's return G.
        discount = 1.0
        for t in range(self.t):
            step = self.step_at(t)
            delta = step.weight - self.v[step.s]
            if self.baseline:
                self.v[step.s] += self.critic_alpha * delta
            self.ascend(step.s, step.a, discount * delta)
            discount *= self.gamma


class ActorCritic(PolicyGradient):
    """Makes each action more likely in proportion to its TD error, after every step.

    δ = r + γ V(s′) − V(s), and h ← h + α γᵗ δ ∇ ln π(a|s)    (section 13.5)
    """

    title = "Actor–critic"
    section = (13, 5)

    discount: float  # γᵗ

    def start_episode(self, s: int) -> None:
        self.discount = 1.0

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        delta = (r if terminal else r + self.gamma * self.v[s2]) - self.v[s]
        self.v[s] += self.critic_alpha * delta
        self.ascend(s, a, self.discount * delta)
        self.discount *= self.gamma
