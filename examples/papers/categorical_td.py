"""Categorical TD learning, from Rowland, Bellemare, Dabney, Munos and Teh (2018)."""

from typing import Annotated

import matplotlib.pyplot as plt
import numpy as np

import gridlab
from rlcore.algorithms import Floats, Predictor, Table

ATOMS = np.linspace(-1, 1, 81)  # The returns that a distribution can have.


class CategoricalTD(Predictor):
    """Learns the whole distribution of each state's return. Its mean is the state's value."""

    chances: Annotated[Floats, Table(shape=("states", len(ATOMS)), start=1 / len(ATOMS))]

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        target = np.zeros(len(ATOMS))
        for i in range(len(ATOMS)):
            g = r if terminal else r + self.gamma * ATOMS[i]
            place = min(max((g - ATOMS[0]) / (ATOMS[1] - ATOMS[0]), 0), len(ATOMS) - 1)
            below = min(int(place), len(ATOMS) - 2)  # Share its chance between two atoms.
            target[below] += self.chances[s2, i] * (below + 1 - place)
            target[below + 1] += self.chances[s2, i] * (place - below)
        self.chances[s] += self.alpha * (target - self.chances[s])
        self.v[s] = (self.chances[s] * ATOMS).sum()


with gridlab.local() as lab:
    fields = {"policy": "optimal", "alpha": 0.005, "episodes": 20_000, "seed": 0}
    job = lab.train("russell-norvig-4x3", algorithm=CategoricalTD, keep=["chances"], **fields)
    plt.bar(ATOMS, job.table("chances")[8], width=0.02)
    plt.gca().set(
        title="The optimal policy's return from the start", xlabel="return", ylabel="chance"
    )
    plt.savefig("categorical_td.png")
