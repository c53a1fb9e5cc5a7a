"""Maxmin Q-learning, from Lan, Pan, Fyshe and White (2020)."""

from typing import Annotated

from pydantic import Field

import gridlab
from rlcore.algorithms import Floats, Learner, Table


class MaxminQ(Learner):
    """Acts and bootstraps on the least of several Q-tables. More tables overestimate less."""

    n_tables: Annotated[int, Field(ge=1)] = 2
    tables: Annotated[Floats, Table(shape=("states", "actions", "n_tables"))]

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        target = r if terminal else r + self.gamma * self.max_q(s2)
        i = self.random_below(self.n_tables)
        self.tables[s, a, i] += self.alpha * (target - self.tables[s, a, i])
        self.q[s, a] = self.tables[s, a].min()


with gridlab.local() as lab:
    sweep = [{"algorithm": [MaxminQ], "n_tables": [1, 2, 4]}, {"algorithm": ["double_q_learning"]}]
    job = lab.train(
        "maximization-bias",
        sweep=sweep,
        epsilon=0.1,
        episodes=300,
        runs=5000,
        seed=0,
        metrics=["regrets"],
    )
    job.curve(window=1).save("maxmin_q.png", column="regrets")
