"""The built-in layouts give their published values, or those of separate implementations."""

import numpy as np
import pytest

from rlcore.exact.evaluation.report import evaluate
from rlcore.exact.evaluation.request import EvaluationSpec
from rlcore.exact.mdp import dense_mdp
from rlcore.exact.solver.optimum import solve
from rlcore.worlds.catalogue import LARGE_LAYOUTS, catalogue
from rlcore.worlds.compiler import compile_layout, count_outcomes


def world(id):
    return compile_layout(catalogue()[id])


def optimum(id):
    return solve(world(id), catalogue()[id].gamma)


def test_the_gambler_wins_with_the_known_probabilities():
    values = optimum("gambler").values[[1, 10, 25, 50, 75, 99]]
    assert values == pytest.approx([0.002066, 0.043463, 0.16, 0.4, 0.64, 0.964333], abs=1e-6)


def test_the_gambler_stakes_no_more_than_he_has_or_needs():
    assert world("gambler").action_masks.sum(axis=1)[[1, 30, 50, 98]].tolist() == [1, 30, 50, 2]


def test_car_rental_has_the_policy_of_figure_4_2():
    best = optimum("car-rental")
    assert best.values[[0, 220, 440]] == pytest.approx([421.4141, 574.9483, 636.9896], abs=1e-4)
    moves = [5, 5, 5, 5, 4, 4, 3, 3, 3, 3, 2, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0]
    assert (best.actions[420:] - 5).tolist() == moves


@pytest.mark.parametrize("id", LARGE_LAYOUTS)
def test_an_outline_describes_its_layout(id):
    layout = catalogue()[id]
    height, width = layout.shape or (None, None)
    sizes = (height, width, layout.n_states, len(layout.actions), count_outcomes(layout))
    assert LARGE_LAYOUTS[id] == (layout.name, layout.description, *sizes)


def test_blackjack_has_the_values_of_example_5_4():
    state = catalogue()["blackjack"].state_names.index("13, usable ace, dealer 2")
    mdp, states = dense_mdp(world("blackjack"), 10**6), np.arange(200)
    hits = (states % 100 // 10 + 12 < 20).astype(int)
    values = np.linalg.solve(np.eye(200) - mdp.P[states, hits, :200], mdp.R[states, hits])
    assert values[state] == pytest.approx(-0.277204, abs=1e-6)
    assert optimum("blackjack").values[state] == pytest.approx(0.046636, abs=1e-6)


def test_blackjack_has_the_policy_of_figure_5_2():
    hits = optimum("blackjack").actions.reshape(2, 10, 10)
    assert (12 + hits.sum(axis=1)).tolist() == [
        [17, 13, 13, 12, 12, 12, 17, 17, 17, 17],
        [19, 18, 18, 18, 18, 18, 18, 18, 19, 19],
    ]


def test_kings_moves_cross_the_wind_in_seven_steps():
    assert optimum("windy-kings-moves").values[30] == pytest.approx(-7)


def test_the_bridge_is_too_risky_to_cross():
    best = optimum("berkeley-bridge")
    assert best.values[[7, 8, 13]] == pytest.approx([1, -17.28, 10])
    assert catalogue()["berkeley-bridge"].actions[best.actions[8]] == "left"


def test_the_river_is_best_swum_upstream():
    best = optimum("river-swim")
    assert best.values[[0, 5]] == pytest.approx([6137.9315, 16795.5590], abs=1e-4)
    assert best.actions.tolist() == [1] * 6


def test_the_random_walks_have_evenly_spaced_values():
    assert optimum("random-walk-5").values[1:6] == pytest.approx(np.arange(1, 6) / 6)
    assert optimum("random-walk-19").values[1:20] == pytest.approx(np.arange(-9, 10) / 10, abs=1e-7)
    assert [world(f"random-walk-{n}").table.starts.tolist() for n in (5, 19)] == [[3], [10]]


def test_maximization_bias_has_ten_noisy_actions_that_lose_on_average():
    table = world("maximization-bias").table
    assert table.available.sum(axis=1)[:2].tolist() == [2, 10]
    rewards = table.reward[table.offsets[10] : table.offsets[11]]
    assert (len(rewards), rewards.mean(), rewards.var()) == pytest.approx((32, -0.1, 1))


@pytest.mark.parametrize(
    ("id", "steps"),
    [
        ("blocking-maze", 10),
        ("blocking-maze-after", 16),
        ("shortcut-maze", 16),
        ("shortcut-maze-after", 10),
    ],
)
def test_each_changing_maze_has_its_shortest_route(id, steps):
    assert optimum(id).values[5 * 9 + 3] == pytest.approx(0.95 ** (steps - 1))


def test_the_long_random_walk_has_the_values_of_example_9_1():
    report = evaluate(world("random-walk-1000"), EvaluationSpec(policy="random"))
    assert report.values[[0, 249]] == pytest.approx([-0.92196, -0.472702], abs=1e-6)
    assert report.evaluation.expected_length == pytest.approx(83.1524, abs=1e-4)


def test_bairds_expected_update_is_unstable_with_the_books_features():
    mdp = dense_mdp(world("baird"), 10**6)
    features = np.column_stack([np.diag([2] * 6 + [1]), [1] * 6 + [2]])
    visits = mdp.start @ (6 / 7 * mdp.P[:, 0] + 1 / 7 * mdp.P[:, 1])
    update = features.T @ np.diag(visits) @ (np.eye(7) - mdp.gamma * mdp.P[:, 1]) @ features
    assert np.linalg.eigvals(update).real.min() == pytest.approx(-0.23925, abs=1e-5)
    assert not mdp.R.any()


@pytest.mark.parametrize(("p", "value"), [(0.5858, -11.656854), (0.95, -44.21), (0.05, -82.11)])
def test_the_short_corridor_has_the_values_of_example_13_1(p, value):
    report = evaluate(world("short-corridor"), EvaluationSpec(probabilities=[[1 - p, p]] * 4))
    assert report.evaluation.value == pytest.approx(value, rel=1e-4)


def test_the_mountain_car_reaches_the_top_in_about_a_hundred_steps():
    table = world("mountain-car").table
    assert (table.n_states, len(table.starts)) == (128 * 127, 15)
    assert optimum("mountain-car").values[table.starts].mean() == pytest.approx(-101.1347, abs=1e-4)
    assert table.goal[table.next_state[table.terminated]].all()
