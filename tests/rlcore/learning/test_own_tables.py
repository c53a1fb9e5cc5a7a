"""A learner's own tables, of any shape, and what it is told about its run and its world."""

from typing import Annotated

from rlcore.algorithms import Floats, Learner, Table
from rlcore.learning.train import train
from rlcore.worlds.layout import Layout

# Action 0 stays, and action 1 moves on. Moving on from the second state pays 3, and ends.
CHAIN = Layout(
    table=[
        [[(1, 0, -1, False)], [(1, 1, 0, False)]],
        [[(1, 1, -2, False)], [(1, 2, 3, True)]],
        [[(1, 2, 0, True)], [(1, 2, 0, True)]],
    ],
    start=[1, 0, 0],
)


class Counter(Learner):
    copies: int = 2
    counts: Annotated[Floats, Table(shape=("states", "actions", "states"))]
    ones: Annotated[Floats, Table(shape=("copies", 5))]

    def start_run(self):
        self.ones += 1

    def act(self, s):
        return 1

    def update(self, s, a, r, s2, terminal):
        self.counts[s, a, s2] += 1
        self.q[s, a] = self.counts[s, a, s + 1] + self.ones.sum()


def test_a_table_has_any_shape_and_each_run_starts_once():
    for compiled in (True, False):
        [trained] = train(
            CHAIN, algorithm=Counter, copies=3, episodes=4, runs=9, budget=3, compiled=compiled
        )
        assert trained.q(8)[:2].tolist() == [[0, 4 + 15], [0, 4 + 15]]
