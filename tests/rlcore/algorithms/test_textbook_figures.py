"""The learners give the textbook's figures. The values come from separate, plain programs."""

import numpy as np
import pytest

from rlcore.learning.train import train
from rlcore.worlds.layout import Layout


@pytest.mark.parametrize(
    ("fields", "after_25", "after_100"),
    [
        ({"algorithm": "td_0", "alpha": 0.05}, 0.110, 0.035),
        ({"algorithm": "td_0", "alpha": 0.1}, 0.057, 0.055),
        ({"algorithm": "td_0", "alpha": 0.15}, 0.058, 0.070),
        ({"algorithm": "monte_carlo_prediction", "visits": "every", "alpha": 0.01}, 0.183, 0.097),
        ({"algorithm": "monte_carlo_prediction", "visits": "every", "alpha": 0.04}, 0.134, 0.108),
    ],
)
def test_example_6_2_random_walk(fields, after_25, after_100):
    [trained] = train("random-walk-5", initial_v=0.5, episodes=100, runs=2000, seed=0, **fields)
    assert trained.curve().errors.mean[[24, 99]] == pytest.approx([after_25, after_100], abs=0.004)


@pytest.mark.parametrize(
    ("n", "alpha", "error"),
    [
        (1, 0.4, 0.412),
        (1, 0.8, 0.346),
        (2, 0.6, 0.278),
        (4, 0.4, 0.265),
        (8, 0.2, 0.280),
        (64, 0.1, 0.449),
    ],
)
def test_figure_7_2_n_step_td(n, alpha, error):
    fields = {"n_steps": n, "alpha": alpha, "episodes": 10, "runs": 3000, "seed": 0}
    [trained] = train("random-walk-19", algorithm="n_step_td", **fields)
    assert trained.summary().mean_error.mean == pytest.approx(error, abs=0.008)


def test_figure_6_5_maximization_bias():
    sweep = {"algorithm": ["q_learning", "double_q_learning"]}
    variants = train(
        "maximization-bias", epsilon=0.1, episodes=300, runs=10_000, seed=0, sweep=sweep
    )
    single, double = (each.curve(window=1).lengths.mean - 1 for each in variants)
    assert [*single[[0, 99, 299]], single.max()] == pytest.approx([0.5, 0.46, 0.12, 0.94], abs=0.02)
    assert 15 <= single.argmax() <= 30
    assert [*double[[0, 99, 299]], double.max()] == pytest.approx([0.5, 0.09, 0.07, 0.5], abs=0.02)


def changing_maze(name, steps, **fields):
    """Each point's step, and the mean reward so far of Dyna-Q and of Dyna-Q+."""
    changes = [{"after_steps": steps[0], "layout": f"{name}-after"}]
    fields |= {
        "alpha": 1,
        "epsilon": 0.1,
        "seed": 0,
        "sweep": {"algorithm": ["dyna_q", "dyna_q_plus"]},
    }
    variants = train(name, total_steps=steps[1], changes=changes, **fields)
    curves = [each.curve() for each in variants]
    return curves[0].steps, np.array([curve.cumulative_rewards.mean for curve in curves])


def test_figure_8_4_blocking_maze():
    _, rewards = changing_maze(
        "blocking-maze", (1000, 3000), planning_steps=10, kappa=1e-4, runs=300
    )
    assert rewards[:, -1] == pytest.approx([70, 134], abs=9)


def test_figure_8_5_shortcut_maze():
    steps, rewards = changing_maze(
        "shortcut-maze", (3000, 6000), planning_steps=50, kappa=1e-3, runs=100
    )
    assert rewards[:, -1] == pytest.approx([285, 365], abs=15)
    before = [np.interp(5000, steps, each) for each in rewards]
    assert rewards[:, -1] - before == pytest.approx([55, 81], abs=3)


def test_without_discount_a_fixed_policys_mean_regret_is_its_gap():
    fields = {"gamma": 1, "max_steps": 100_000, "episodes": 2000, "runs": 50, "seed": 0}
    [trained] = train("slippery-5x5", algorithm="random", metrics=["regrets", "gaps"], **fields)
    gap, curve = trained.summary().gap.mean, trained.curve(points=1, window=2000)
    assert curve.regrets.mean[0] == pytest.approx(gap, rel=0.015)
    assert curve.gaps.mean[0] == gap > 1


def test_regret_is_zero_exactly_when_every_action_is_optimal():
    [trained] = train("cliff-walking", epsilon=0.1, gamma=1, metrics=["regrets"], seed=0)
    [episodes] = trained.episodes()
    assert 0 < (episodes["regrets"] == 0).sum() < 500
    assert (episodes["regrets"] == -13 - episodes["returns"]).all()


def test_gaps_and_errors_are_those_of_the_q_table_at_each_point():
    layout = Layout(grid=["S..G"], step_reward=0, gamma=0.5)
    [trained] = train(layout, episodes=20, snapshot_every=1, metrics=["gaps", "errors"], seed=0)
    curve, best = trained.curve(), [trained.q(at=at)[:3].max(axis=1) for at in range(1, 21)]
    errors = np.sqrt(np.mean(np.square(np.array(best) - [0.25, 0.5, 1]), axis=1))
    assert curve.errors.mean == pytest.approx(errors)
    assert trained.summary().mean_error.mean == pytest.approx(errors.mean())
    assert curve.gaps.mean.tolist() == trained.snapshots().gaps.tolist()
    assert (curve.gaps.mean[0], curve.gaps.mean[-1]) == (0.25, 0)


def test_a_run_of_total_steps_counts_the_rewards_of_its_unfinished_episode():
    loop = Layout(table=[[[(1, 0, 2, False)]]], start=[1], max_steps=4)
    [trained] = train(loop, total_steps=10, runs=2)
    curve = trained.curve()
    assert (curve.episodes, curve.steps.tolist()) == (None, list(range(1, 11)))
    assert curve.cumulative_rewards.mean.tolist() == list(range(2, 22, 2))
    np.testing.assert_equal(curve.returns.mean, [np.nan] * 3 + [8] * 7)
    assert trained.episodes(1)["lengths"].tolist() == [4, 4]
    assert trained.results()["steps"].tolist() == [10, 10]


def test_a_change_moves_an_agent_out_of_a_wall_and_grades_against_the_new_layout():
    before, after = Layout(grid=["S...G"], step_reward=-1), Layout(grid=["..#SG"], step_reward=-1)
    fields = {"policy": {"actions": "right"}, "gamma": 1, "episodes": 2, "snapshot_every": 1}
    changes = [{"after_steps": 6, "layout": after}]
    [trained] = train(before, algorithm="td_0", changes=changes, **fields)
    assert trained.episodes()["lengths"].tolist() == [[4, 3]]  # Two steps, the wall, and one more.
    assert (trained.policy(at=1).evaluation.value, trained.policy().evaluation.value) == (-2, 1)
