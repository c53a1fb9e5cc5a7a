"""Randomized least-squares value iteration, from Osband, Van Roy, Russo and Wen (2019)."""

import math
from typing import Annotated

import gridlab
from rlcore.algorithms import Floats, Learner, PerAction, Table


class Rlsvi(Learner):
    """Before each episode, it fits Q to all its data and a prior, both with added noise."""

    noise: float = 0.01  # The variance of the noise in each target.
    prior: float = 1.0  # The variance of the prior, whose mean is 0.
    tries: PerAction
    rewards: PerAction  # Their sum.
    moves: Annotated[Floats, Table(shape=("states", "actions", "states"))]

    def start_episode(self, s: int) -> None:
        for s in range(
            self.n_states - 1, -1, -1
        ):  # In the deep sea, a step leads to a later state.
            for a in range(self.n_actions):
                targets = self.rewards[s, a]
                for s2 in range(s + 1, self.n_states):
                    if self.moves[s, a, s2] > 0:
                        targets += self.moves[s, a, s2] * self.gamma * self.max_q(s2)
                variance = 1 / (self.tries[s, a] / self.noise + 1 / self.prior)
                mean = variance * targets / self.noise
                self.set_q(s, a, mean + math.sqrt(variance) * self.random_normal())

    def act(self, s: int) -> int:
        return self.best_action(s)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.tries[s, a] += 1
        self.rewards[s, a] += r
        self.moves[s, a, s2] += not terminal


with gridlab.local() as lab:
    sweep = [{"algorithm": [Rlsvi]}, {"algorithm": ["q_learning"], "epsilon": [0.1]}]
    job = lab.train("deep-sea", sweep=sweep, episodes=500, runs=50, seed=0)
    job.curve().save("rlsvi.png")
