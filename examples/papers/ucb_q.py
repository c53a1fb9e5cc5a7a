"""UCB-Q with Hoeffding's bonus, from Jin, Allen-Zhu, Bubeck and Jordan (2018)."""

import math

import gridlab
from rlcore.algorithms import Learner, PerAction


class UcbQ(Learner):
    """Q-learning that starts from optimistic values, and adds a bonus to each target."""

    c: float = 0.01  # The weight of the bonus. It includes the paper's logarithm.
    tries: PerAction

    def start_run(self) -> None:
        for s in range(self.n_states):
            self.q[s] += self.most_reward * (self.horizon - s // self.base_states)

    def act(self, s: int) -> int:
        return self.best_action(s)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.tries[s, a] += 1
        n, steps_left = self.tries[s, a], self.horizon - self.t - 1
        alpha = (self.horizon + 1) / (self.horizon + n)
        bonus = self.c * self.most_reward * math.sqrt(self.horizon**3 / n)
        future = 0.0 if terminal else min(self.max_q(s2), self.most_reward * steps_left)
        self.q[s, a] += alpha * (r + future + bonus - self.q[s, a])


with gridlab.local() as lab:
    river = {"name": "river-swim, 20 steps", "base": "river-swim", "horizon": 20, "gamma": 1}
    sweep = [
        {"algorithm": [UcbQ], "c": [0.001, 0.01]},
        {"algorithm": ["q_learning"], "epsilon": [0.1]},
    ]
    job = lab.train(river, sweep=sweep, episodes=20_000, runs=24, seed=0, metrics=["regrets"])
    job.curve().save("ucb_q.png", column="regrets")
