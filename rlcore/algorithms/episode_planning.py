"""Exploring with a model: planning before each episode, on an optimistic or a sampled world."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import Table
from rlcore.algorithms.parts.services import Loop
from rlcore.arrays import Floats, Ints
from rlcore.ranking import largest, random_best

# A horizon makes each state appear once for each t. The model is the same for all of them.
PerBasePair = Annotated[Floats, Table(("base_states", "actions"))]


def _steps(run: Any) -> int:
    return int(run.horizon or run.max_steps)


def _outcomes(run: Any) -> int:
    """A step leads to one of the base states, or ends the episode. That outcome comes last."""
    return int(run.base_states + 1)


class EpisodePlanner(Agent):
    """Before each episode, it plans by backward induction over the horizon, or the step cap."""

    q: Annotated[Floats, Table(per_action=True, unavailable=-np.inf)]
    plan: Annotated[Floats, Table((_steps, "base_states", "actions"))]  # Q at each step t.
    next_values: Annotated[Floats, Table(_outcomes)]  # V at step t + 1. An ending is worth 0.
    earliest: Annotated[Ints, Table(dtype=np.int32)]  # The least t at which each state was seen.

    counts: Annotated[Floats, Table(("base_states", "actions", _outcomes))]  # N(s,a,s′)
    moves: PerBasePair  # The sum of `counts` over s′.
    tries: PerBasePair  # N(s,a)
    mean_rewards: PerBasePair
    squares: PerBasePair  # The sum of the rewards' squared distances from their mean.
    __loop: Loop

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return 1 + int(run.base_states**2 // 4)

    def start_run(self) -> None:
        for s in range(self.n_states):
            self.earliest[s] = s // self.base_states if self.horizon else self.max_steps - 1

    def act(self, s: int) -> int:
        self.earliest[s] = min(self.earliest[s], self.t)
        return random_best(self.plan[self.t, s % self.base_states], self.random_halves()[1])

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        s, s2 = s % self.base_states, s2 % self.base_states
        self.tries[s, a] += 1
        surprise = r - self.mean_rewards[s, a]
        self.mean_rewards[s, a] += surprise / self.tries[s, a]
        self.squares[s, a] += surprise * (r - self.mean_rewards[s, a])
        if self.t + 1 != self.horizon:  # The last step always ends, whatever the action did.
            self.counts[s, a, self.base_states if terminal else s2] += 1
            self.moves[s, a] += 1

    def start_episode(self, s: int) -> None:
        self.prepare()
        for s in range(self.base_states):
            self.next_values[s] = 0.0
        for t in range(len(self.plan) - 1, -1, -1):
            self.plan_step(t)
            for s in range(self.base_states):
                self.next_values[s] = largest(self.plan[t, s])
        for s in range(self.n_states):  # The grade is that of the latest plan.
            self.__loop.note_greedy(s)
            for a in range(self.n_actions):
                self.q[s, a] = self.plan[self.earliest[s], s % self.base_states, a]

    def prepare(self) -> None:
        """Called before each plan."""

    def plan_step(self, t: int) -> None:
        """Fill in `plan[t]` from `next_values`, with −∞ for an action that is not available."""

    def weighted_value(self, weights: Floats) -> float:
        """Σ weights(s′) V(s′)"""
        total = 0.0
        for s2 in range(len(weights)):
            total += weights[s2] * self.next_values[s2]
        return total

    def reward_range(self) -> float:
        """It includes 0, which is what each step pays once an episode has ended."""
        return max(self.most_reward, 0.0) - min(self.least_reward, 0.0)


class Ucbvi(EpisodePlanner):
    """Plans on its estimate of the world, with a bonus for what it has rarely tried.

    Qₜ(s,a) = min(the most possible, r̂ + γ p̂·Vₜ₊₁ + b), where b = `bonus_scale` × the range of a
    return / √N(s,a).    (Azar, Osband and Munos 2017, with Hoeffding's bonus)
    """

    title = "UCBVI"

    bonus_scale: Annotated[float, Field(ge=0, le=1e6)] = 0.02
    """The bonus after one try, as a share of the range of a return."""

    most: float  # The most that the steps from t on could pay.
    spread: float  # The range of their return.

    def prepare(self) -> None:
        self.most = self.spread = 0.0

    def plan_step(self, t: int) -> None:
        self.most = self.most_reward + self.gamma * max(self.most, 0.0)
        self.spread = self.reward_range() + self.gamma * self.spread
        for s in range(self.base_states):
            for a in range(self.n_actions):
                n = self.tries[s, a] if t + 1 == self.horizon else self.moves[s, a]
                value = self.most
                if n > 0:
                    future = self.gamma * self.weighted_value(self.counts[s, a]) / n
                    bonus = self.bonus_scale * self.spread / math.sqrt(n)
                    value = min(self.mean_rewards[s, a] + future + bonus, self.most)
                self.plan[t, s, a] = value if self.available[s, a] else -math.inf


class Psrl(EpisodePlanner):
    """Draws a world from its posterior before each episode, and acts optimally for that world.

    The transitions have a Dirichlet prior, and the rewards a normal-gamma prior.
    (Osband, Russo and Van Roy 2013)
    """

    title = "PSRL"

    transition_prior: Annotated[float, Field(ge=0.1, le=1e6)] = 1.0
    """The weight of the prior, in steps. It is spread evenly over all the outcomes."""
    reward_prior: Annotated[float, Field(ge=1e-6, le=1e6)] = 1.0
    """The weight of the prior, in steps. Its mean is the middle of the rewards' range."""

    chances: Annotated[Floats, Table(("base_states", "actions", _outcomes))]  # The drawn world.
    rewards: PerBasePair

    def prepare(self) -> None:
        for s in range(self.base_states):
            for a in range(self.n_actions):
                self.draw_chances(self.counts[s, a], self.chances[s, a])
                self.rewards[s, a] = self.draw_reward(s, a) if self.available[s, a] else -math.inf

    def draw_chances(self, counts: Floats, chances: Floats) -> None:
        """A Dirichlet sample is a row of gamma samples, divided by their sum."""
        total = 0.0
        for s2 in range(len(counts)):
            chances[s2] = self.random_gamma(counts[s2] + self.transition_prior / len(counts))
            total += chances[s2]
        for s2 in range(len(counts)):
            chances[s2] /= total

    def draw_reward(self, s: int, a: int) -> float:
        """Draw the variance of the rewards, and then their mean."""
        n, mean, weight = self.tries[s, a], self.mean_rewards[s, a], self.reward_prior
        middle, half_range = (self.least_reward + self.most_reward) / 2, self.reward_range() / 2
        miss = mean - middle
        squares = self.squares[s, a] + weight * n / (weight + n) * miss * miss
        variance = (half_range * half_range + squares / 2) / self.random_gamma(1 + n / 2)
        mean = middle + n / (weight + n) * miss
        drawn = mean + self.random_normal() * math.sqrt(variance / (weight + n))
        return float(min(max(drawn, self.least_reward), self.most_reward))

    def plan_step(self, t: int) -> None:
        for s in range(self.base_states):
            for a in range(self.n_actions):
                future = self.weighted_value(self.chances[s, a])
                self.plan[t, s, a] = self.rewards[s, a] + self.gamma * future
