"""The successor representation, from Dayan (1993)."""

from typing import Annotated

import matplotlib.pyplot as plt

import gridlab
from rlcore.algorithms import Floats, PerState, Predictor, Table


class SuccessorRepresentation(Predictor):
    """Learns where each state leads and what each state pays, and multiplies the two."""

    # M(s,x): the expected discounted number of visits to x, starting from s.
    m: Annotated[Floats, Table(shape=("states", "states"))]
    rewards: PerState

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.rewards[s] += self.alpha * (r - self.rewards[s])
        value = 0.0
        for x in range(self.n_states):
            target = (x == s) + (0.0 if terminal else self.gamma * self.m[s2, x])
            self.m[s, x] += self.alpha * (target - self.m[s, x])
            value += self.m[s, x] * self.rewards[x]
        self.v[s] = value


ROOMS = ["S....#.....", ".....#.....", "...........", ".....#.....", ".....#....G"]

with gridlab.local() as lab:
    fields = {"gamma": 0.98, "alpha": 0.01, "episodes": 5000, "max_steps": 2000, "seed": 0}
    job = lab.train(ROOMS, algorithm=SuccessorRepresentation, keep=["m"], **fields)
    plt.figure(figsize=(6.4, 3))
    plt.colorbar(plt.imshow(job.table("m")[25].reshape(5, 11)), label="discounted visits")
    plt.gca().set(
        title="Where a random walk goes from row 2, column 3", xlabel="column", ylabel="row"
    )
    plt.savefig("successor_representation.png", bbox_inches="tight")
