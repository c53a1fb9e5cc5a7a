"""Values from Sutton and Barto, Russell and Norvig, Gymnasium and the course labs."""

import gymnasium
import numpy as np
import pytest

from rlcore.exact.evaluation.policies import solution_view
from rlcore.exact.mdp import dense_mdp, sparse_mdp
from rlcore.exact.solver.optimum import solve
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from tests.rlcore.exact.worlds import builtin, by_value_iteration, report


@pytest.mark.parametrize(
    ("name", "changes", "value", "steps"),
    [
        ("bootcamp-lava-5x5", {"gamma": 1}, 3, 8),
        ("obstacles-5x5", {}, 0.638005, 8),
        ("slippery-5x5", {}, 0.113876, None),
        ("trap-4x3", {}, 0.666111, 5),
        ("trap-4x3", {"step_reward": 0}, 0.814506, 5),
        ("trap-4x3", {"step_reward": -0.5}, -1.040431, 5),
        ("trap-4x3", {"gamma": 0.5}, -0.0125, 5),
        ("cliff-walking", {}, -12.247898, 13),
        ("cliff-walking", {"gamma": 1}, -13, 13),
        ("windy-5x5", {}, -5.814815, None),
        ("frozen-lake", {}, 0.542026, None),
        ("frozen-lake", {"gamma": 1}, 0.823529, None),
        ("frozen-lake-8x8", {}, 0.414640, None),
        ("windy-gridworld", {}, -15, 15),
        ("dyna-maze", {}, 0.95**13, 14),
    ],
)
def test_optimal_values(name, changes, value, steps):
    world = builtin(name, **changes)
    view = solution_view(world, world.layout.gamma)
    assert view.values[world.table.starts[0]] == pytest.approx(value, abs=1e-6)
    assert steps in (None, len(view.path) - 1)
    assert view.notes == []


@pytest.mark.parametrize(
    ("name", "fields", "statistics"),
    [
        ("bootcamp-4x4", {"policy": "random"}, (-69.054992, 37.139156, 0.558442)),
        ("bootcamp-4x4", {"actions": "right"}, (-238, 50, 0)),
        ("bootcamp-lava-5x5", {"policy": "random"}, (-65.053302, 21.944578, 0.048410)),
        (
            "cliff-walking",
            {"policy": "random", "max_steps": 200},
            (-2079.115971, 198.205606, 0.02338),
        ),
    ],
)
def test_episode_statistics(name, fields, statistics):
    got = report(builtin(name), **fields).evaluation
    assert (got.expected_return, got.expected_length, got.success_rate) == pytest.approx(
        statistics, abs=1e-6
    )


def test_the_random_baseline_on_the_cliff_depends_on_the_cap():
    free = report(builtin("cliff-walking"), policy="random").evaluation
    assert (free.expected_return, free.expected_length) == pytest.approx((-65375, 6453), abs=0.5)
    capped = report(builtin("cliff-walking"), policy="random", max_steps=10_000).evaluation
    assert capped.expected_return == pytest.approx(-51673, abs=0.5)


def test_the_lakes():
    small = report(builtin("frozen-lake"), policy="random")
    assert (small.evaluation.success_rate, small.best_return) == pytest.approx(
        (0.01394, 0.74419), abs=1e-6
    )
    assert report(builtin("frozen-lake-8x8"), actions=0).best_return == pytest.approx(
        0.91322, abs=1e-6
    )


def test_the_trap_wins_below_a_step_reward_of_minus_1_95():
    ends = [
        solution_view(builtin("trap-4x3", step_reward=r), 0.95).path[-1] for r in (-1.94, -1.96)
    ]
    assert ends == [3, 7]


def test_the_slippery_lab():
    world = builtin("slippery-5x5")
    mdp = dense_mdp(world, 10_000)
    assert (mdp.P.shape, mdp.R.shape, mdp.sink) == ((22, 4, 22), (22, 4), None)
    assert mdp.P.sum(axis=2) == pytest.approx(1)
    assert mdp.P[3, 1, np.searchsorted(mdp.states, [4, 3, 8])] == pytest.approx([0.8, 0.1, 0.1])
    assert (mdp.R[3, 1], mdp.R[4, 0], mdp.P[4, 0, 4]) == pytest.approx((0.76, 0, 1))
    assert by_value_iteration(world, 0.9)[1] == 43
    solution = solve(world, 0.9)
    assert solution.values[3] == pytest.approx(0.911017, abs=1e-6)
    assert solution.actions[23:].tolist() == [3, 3]
    assert len(sparse_mdp(builtin("dyna-maze")).states) == 47
    with pytest.raises(Refusal, match="sparse"):
        dense_mdp(world, 1935)


def test_sutton_and_barto():
    teleport, corners = builtin("teleport-5x5"), builtin("corners-4x4")
    assert report(teleport, policy="random").values[:5] == pytest.approx(
        [3.3, 8.8, 4.4, 5.3, 1.5], abs=0.05
    )
    assert solve(teleport, 0.9).values[:5] == pytest.approx([22, 24.4, 22, 19.4, 17.5], abs=0.05)
    limit = [0, -14, -20, -22, -14, -18, -20, -20]
    assert report(corners, policy="random").values[:8] == pytest.approx(limit)
    assert report(corners, policy="random", tolerance=1e-3).values[:8] == pytest.approx(
        limit, abs=1e-3
    )
    for sweeps, row in {3: [0, -2.4, -2.9, -3], 10: [0, -6.1, -8.4, -9]}.items():
        assert report(corners, policy="random", sweeps=sweeps).values[:4] == pytest.approx(
            row, abs=0.05
        )


@pytest.mark.parametrize(("tile_reward", "lower"), [("replace", 0), ("add", 0.04)])
def test_russell_and_norvig(tile_reward, lower):
    world = builtin("russell-norvig-4x3", tile_reward=tile_reward)
    book = [0.8516, 0.9078, 0.9578, 0.8016, 0.7003, 0.7453, 0.6953, 0.6514, 0.4279]
    assert solve(world, 1).values[world.table.acts] + lower == pytest.approx(book, abs=5e-5)


def test_taxi_is_solved_and_its_dense_arrays_agree():
    taxi = gymnasium.make("Taxi-v4").unwrapped
    world = compile_layout(Layout(table=taxi.P, start=taxi.initial_state_distrib, max_steps=200))
    got = report(world, policy="optimal", gamma=0.99).evaluation
    assert (got.value, got.optimal, got.success_rate) == (
        pytest.approx(6.327, abs=5e-4),
        True,
        None,
    )
    mdp, values = dense_mdp(world, 10**7), np.zeros(501)
    for _ in range(30):
        values = (mdp.R + 0.99 * mdp.P @ values).max(axis=1)
    assert mdp.start @ values == pytest.approx(6.327, abs=5e-4)
