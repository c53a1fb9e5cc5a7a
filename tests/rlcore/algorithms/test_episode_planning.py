"""UCBVI and PSRL explore where ε-greedy does not."""

import numpy as np
import pytest

from rlcore.learning.train import train
from rlcore.worlds.layout import Layout

RIVER = {"base": "river-swim", "horizon": 20, "gamma": 1}
RIVER_OPTIMUM = 6511.4966


@pytest.mark.parametrize("algorithm", ["ucbvi", "psrl"])
def test_little_is_lost_on_the_river_swim(algorithm):
    fields = {"episodes": 1000, "runs": 16, "seed": 0, "metrics": ["regrets"]}
    [trained] = train(RIVER, algorithm=algorithm, **fields)
    assert trained.episodes()["regrets"][:, 800:].mean() < RIVER_OPTIMUM / 5


def test_psrl_solves_the_deep_sea_and_epsilon_greedy_does_not():
    fields = {"episodes": 400, "runs": 3, "seed": 0}
    [psrl] = train("deep-sea", algorithm="psrl", **fields)
    [greedy] = train("deep-sea", algorithm="q_learning", epsilon=0.1, **fields)
    assert (psrl.results()["final_return"] > 0.7).all()
    assert (greedy.results()["final_return"] < 0.01).all()


def test_ucbvi_adds_its_bonus_to_the_estimates_and_keeps_below_the_most_possible():
    # One action goes on and pays 1, and then ends and pays 2. The third state would pay 10.
    chain = [[[(1, 1, 1, False)]], [[(1, 1, 2, True)]], [[(1, 0, 10, False)]]]
    layout = Layout(table=chain, start=[1, 0, 0], gamma=0.5, max_steps=2)
    [trained] = train(layout, algorithm="ucbvi", bonus_scale=0.1, episodes=5)
    last = 2 + 0.1 * 10 / 2  # The last plan follows four episodes, and √4 is 2.
    first = 1 + 0.5 * last + 0.1 * (10 + 0.5 * 10) / 2
    assert trained.q().ravel() == pytest.approx([first, last, 10])


@pytest.mark.parametrize("algorithm", ["ucbvi", "psrl"])
def test_what_is_learned_at_one_step_of_a_horizon_serves_at_the_others(algorithm):
    fields = {"episodes": 10, "seed": 0, "keep": ["tries", "moves"]}
    [trained] = train(RIVER, algorithm=algorithm, **fields)
    assert trained.table("tries").shape == (6, 2)
    assert (trained.table("tries").sum(), trained.table("moves").sum()) == (200, 190)
    assert np.isfinite(trained.q()).all()
