"""The learners reproduce the figures of the course labs and of Sutton and Barto."""

import numpy as np
import pytest

from rlcore.learning.train import train
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.layout import Layout

EXAMPLE_6_6 = {"episodes": 500, "alpha": 0.5, "gamma": 1, "epsilon": 0.1}
LAB_4 = {"episodes": 2000, "epsilon": {"start": 1, "end": 0.05, "fraction": 0.5}, "seed": 0}


def path_lengths(trained):
    return trained.results()["grade"]["path_length"]


def test_the_defaults_find_the_eight_step_path_past_the_obstacles():
    [trained] = train("obstacles-5x5", runs=200, seed=0)
    assert (path_lengths(trained) == 8).all()
    assert trained.q().shape == (25, 4)
    assert trained.policy().evaluation.value == pytest.approx(0.638005, abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "fields", "value"),
    [
        ({}, {}, 0.666111),
        ({"step_reward": 0}, {}, 0.814506),
        ({"step_reward": -0.5}, {}, -1.040431),
        ({}, {"epsilon": 0}, 0.666111),
        ({}, {"gamma": 0.5}, -0.0125),
    ],
)
def test_the_five_step_route_survives_each_change_to_the_trap(changes, fields, value):
    [trained] = train(catalogue()["trap-4x3"].changed(**changes), runs=40, **(LAB_4 | fields))
    assert (path_lengths(trained) == 5).all()
    assert trained.results()["grade"]["value"] == pytest.approx(value, abs=1e-6)


def test_without_exploring_two_seeds_in_three_stick_to_a_long_way_through_the_maze():
    [trained] = train("dyna-maze", runs=300, epsilon=0, seed=0)
    assert 0.55 < (path_lengths(trained) > 14).mean() < 0.8


@pytest.mark.parametrize(
    ("fields", "mean", "deviation", "shortest"),
    [
        ({"episodes": 2000, "epsilon": {"start": 0.3, "end": 0.05}}, -32.8, 5.5, 1),
        ({"episodes": 2000, "epsilon": 0.1}, -50.4, 7.4, 1),
        (EXAMPLE_6_6, -50.6, 6.6, 1),
        (EXAMPLE_6_6 | {"algorithm": "sarsa"}, -26.6, 5.0, 0),
        (EXAMPLE_6_6 | {"algorithm": "expected_sarsa"}, -21.0, 1.8, 0),
    ],
)
def test_cliff_walking(fields, mean, deviation, shortest):
    [trained] = train("cliff-walking", runs=200, seed=0, **fields)
    # Three standard errors of the difference from the expected figure, itself a mean of 100 seeds.
    error = 3 * deviation * np.sqrt(1 / 100 + 1 / 200)
    assert trained.summary().final_return.mean == pytest.approx(mean, abs=error)
    assert (path_lengths(trained) == 13).mean() == shortest


def test_about_a_fifth_of_sarsas_greedy_policies_loop_on_the_cliff():
    [trained] = train("cliff-walking", runs=200, seed=0, algorithm="sarsa", **EXAMPLE_6_6)
    assert 0.1 < np.isnan(path_lengths(trained)).mean() < 0.3
    assert any("never ends" in note for note in trained.summary().notes)


def test_planning_shortens_learning_in_the_maze_as_in_figure_8_2():
    sweep = {"planning_steps": [0, 5, 50]}
    variants = train(
        "dyna-maze", algorithm="dyna_q", episodes=50, epsilon=0.1, runs=100, seed=0, sweep=sweep
    )
    for trained, (low, high) in zip(variants, [(22, 29), (4, 7), (3, 4)], strict=True):
        curve = trained.curve(window=1)
        assert low <= curve.episodes[curve.lengths.mean <= 25][0] <= high


@pytest.mark.parametrize(
    ("layout", "exact"),
    [
        ("bootcamp-4x4", (-69.054992, 37.139156, 0.558442)),
        ("bootcamp-lava-5x5", (-65.053302, 21.944578, 0.048410)),
    ],
)
def test_the_random_baseline_samples_its_exact_figures(layout, exact):
    [trained] = train(layout, algorithm="random", episodes=50_000, seed=0)
    summary, evaluation = trained.summary(), trained.policy().evaluation
    sampled = summary.final_return, summary.final_length, summary.final_success_rate
    assert [estimate.mean for estimate in sampled] == pytest.approx(exact, rel=0.01, abs=0.005)
    graded = evaluation.expected_return, evaluation.expected_length, evaluation.success_rate
    assert graded == pytest.approx(exact, abs=1e-6)


def test_ties_are_broken_at_random_so_a_greedy_agent_learns_a_corridor():
    [trained] = train(Layout(grid=["S..G"], step_reward=0), epsilon=0, runs=20, seed=0)
    assert (path_lengths(trained) == 3).all()


@pytest.mark.parametrize(
    "algorithm",
    ["double_q_learning", "monte_carlo", "n_step_sarsa", "sarsa_lambda", "q_lambda", "dyna_q"],
)
def test_the_other_learners_solve_the_trap(algorithm):
    [trained] = train("trap-4x3", algorithm=algorithm, runs=20, **LAB_4)
    assert trained.summary().optimal_share.mean >= 0.9


def test_gymnasiums_taxi_is_learned():
    taxi = pytest.importorskip("gymnasium.envs.toy_text").TaxiEnv()
    layout = Layout(table=taxi.P, start=taxi.initial_state_distrib, max_steps=200, gamma=0.99)
    [trained] = train(layout, episodes=20_000, alpha=1, seed=0)
    assert trained.policy().evaluation.value == pytest.approx(6.327, abs=1e-3)
    assert trained.summary().final_success_rate is None
    assert trained.curve().successes is None
