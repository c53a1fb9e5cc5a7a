"""A learner's own tables, of any shape, and what it is told about its run and its world."""

from typing import Annotated

import pytest

from rlcore.algorithms import Floats, Learner, Table
from rlcore.learning.train import train
from rlcore.refusal import Refusal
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


def test_a_kept_table_is_stored_for_each_run_and_each_snapshot():
    sweep = {"algorithm": [Counter, "q_learning"]}
    own, other = train(CHAIN, sweep=sweep, keep=["counts"], episodes=4, runs=9, budget=3)
    assert own.table("counts", run=8)[:2, 1].tolist() == [[0, 4, 0], [0, 0, 4]]
    assert own.table("counts", at=3).sum() == 6
    with pytest.raises(Refusal, match=r'post the job with `"keep": ."ones".`'):
        own.table("ones")
    with pytest.raises(Refusal, match="it keeps no table"):
        other.table("counts")
    with pytest.raises(Refusal, match="choose from q, counts, ones"):
        train(CHAIN, algorithm=Counter, keep="count")


def test_a_table_that_cannot_be_made_is_refused_before_the_job_begins():
    class ByStep(Counter):
        ones: Annotated[Floats, Table("horizon")]

    with pytest.raises(Refusal, match="`ones` of by_step needs a layout that has a `horizon`"):
        train(CHAIN, algorithm=ByStep)
    with pytest.raises(
        Refusal, match=r"`counts` of counter would have the shape \(10000, 4, 10000"
    ):
        train(["S" + "." * 99] + ["." * 100] * 99, algorithm=Counter)


class Facts(Learner):
    facts: Annotated[Floats, Table(4)]

    def update(self, s, a, r, s2, terminal):
        self.facts[:] = self.horizon, self.base_states, self.least_reward, self.most_reward
        self.q[s, a] = r


def test_a_learner_knows_the_facts_about_its_world():
    fields = {"algorithm": Facts, "keep": ["facts"], "episodes": 1, "compiled": False}
    plain, timed = train(CHAIN, sweep={"horizon": [0, 5]}, **fields)
    assert plain.table("facts").tolist() == [0, 3, -2, 3]
    assert timed.table("facts").tolist() == [5, 3, -2, 3]


def test_new_names_yield_to_a_learner_that_has_them():
    class Psrl(Learner):
        horizon: float = 2.5
        keep: float = 0.5
        base_states = 0.25
        most_reward: float
        random_normal: int

        def start_run(self, s):
            self.random_normal += 1

        def least_reward(self):
            return 1000

        def update(self, s, a, r, s2, terminal):
            self.start_run(s)
            self.most_reward += 100
            own = self.horizon + self.keep + self.base_states + self.most_reward
            self.q[s] = own + self.least_reward() + self.random_normal

    fields = {"algorithm": Psrl, "keep": 10, "episodes": 1, "max_steps": 1}
    for compiled in (True, False):
        [trained] = train(CHAIN, sweep={"horizon": [7.5]}, compiled=compiled, **fields)
        assert trained.q()[0, 0] == 7.5 + 10 + 0.25 + 100 + 1000 + 1
