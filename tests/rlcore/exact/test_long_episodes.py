"""The shortcuts through long episodes and many sweeps agree with taking every step."""

import math
import threading

import numpy as np
import pytest
from scipy.sparse import csr_array

from rlcore.exact.evaluation.best_return import best_return
from rlcore.exact.evaluation.grading import grade_actions, grade_probabilities, policy_gaps
from rlcore.exact.evaluation.policies import actions_view, random_view
from rlcore.exact.mdp import dense_mdp, sparse_mdp
from rlcore.stopping import Stopped, new_stop_flag, watching
from tests.rlcore.exact.worlds import builtin, grid, report, room, table

STATISTICS = ["expected_return", "expected_length", "success_rate"]


def step_by_step(world, probabilities, cap):
    moves, size = sparse_mdp(world).transitions, world.table.n_states
    chance = moves.probability * probabilities[moves.state, moves.action]
    onward = csr_array((chance * ~moves.terminated, (moves.next_state, moves.state)), (size, size))
    onward.eliminate_zeros()
    now, visits = sparse_mdp(world).start, np.zeros(size)
    for _ in range(cap):
        visits, now = visits + now, onward @ now
    wins = moves.terminated & world.table.goal[moves.next_state]
    return [(visits[moves.state] * chance) @ gain for gain in (moves.reward, chance >= 0, wins)]


@pytest.mark.parametrize(("size", "cap"), [(8, 9001), (40, 12_000), (45, 9001)])
@pytest.mark.parametrize("arrows", ["random", "scattered"])
def test_a_wandering_policy_under_a_cap(size, cap, arrows):
    world, probabilities = room(size, bump_reward=-1), np.full((size**2, 4), 0.25)
    if arrows == "scattered":
        probabilities = np.eye(4)[np.random.default_rng(size).integers(4, size=size**2)]
    [grade] = grade_probabilities(world, probabilities[None], 0.9, cap)
    expected = step_by_step(world, probabilities, cap)
    assert grade[STATISTICS].tolist() == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("period", [2, 3])
def test_a_slow_chain_whose_rewards_alternate(period):
    size = 300 * period

    def outcomes(state):
        reward = float(state % period)
        ahead, back = (state + 1) % size, (state + 1 - period) % size
        return [(1 - 1 / period, ahead, reward, False), (1 / period, back, reward, False)]

    world = table(*([outcomes(state)] for state in range(size)))
    got = report(world, actions=0, max_steps=20_002).evaluation.expected_return
    assert got == pytest.approx(sum(step % period for step in range(20_002)), rel=1e-9)


def test_a_tiny_table_with_a_huge_cap():
    cap, leaves = 2**31 - 1, 1e-9
    world = table([[(1 - leaves, 0, -1, False), (leaves, 1, -1, False)]], [[(1, 1, -3, False)]])
    got = report(world, actions=0, max_steps=cap)
    steps_in_first = -math.expm1(cap * math.log1p(-leaves)) / leaves
    expected = pytest.approx(-steps_in_first - 3 * (cap - steps_in_first), rel=1e-10)
    assert (got.evaluation.expected_return, got.best_return) == (expected, expected)
    assert got.evaluation.expected_length == pytest.approx(cap, rel=1e-10)


def test_an_episode_that_ends_very_slowly():
    world = table([[(1 - 1e-9, 0, 1, False), (1e-9, 1, 0, True)]], [[(1, 1, 0, True)]], goals=[1])
    grade = report(world, actions=0, max_steps=10**9).evaluation
    ended = -math.expm1(1e9 * math.log1p(-1e-9))
    assert (grade.success_rate, grade.expected_length) == pytest.approx((ended, 1e9 * ended), 1e-10)


def test_a_value_from_the_start_of_a_huge_chain_needs_only_its_near_nodes():
    rows = ["S.X" + "." * 227, *["." * 230] * 228, "." * 229 + "G"]
    world, actions = grid(*rows, slip=0.4), np.random.default_rng(1).integers(4, size=230**2)
    [grade] = grade_actions(world, actions[None], 0.9, None)
    assert grade["value"] == pytest.approx(actions_view(world, actions, 0.9).values[0], rel=1e-12)
    assert grade["gap"] == policy_gaps(world, actions[None], 0.9)[0] > 0


@pytest.mark.parametrize(
    ("world", "cap"),
    [
        (builtin("teleport-5x5"), 1003),
        (builtin("frozen-lake"), 3000),
        (grid("S.G", step_reward=1, slip=0.2), 777),
        (grid("S.X", step_reward=-1, tiles={"X": {"kind": "trap", "reward": -500}}), 900),
    ],
)
def test_the_best_return_agrees_with_backward_induction(world, cap):
    mdp = dense_mdp(world, 10**6)
    values = np.zeros(len(mdp.P))
    for _ in range(cap):
        values = (mdp.R + mdp.P @ values).max(axis=1)
    assert best_return(world, cap).value == pytest.approx(mdp.start @ values, rel=1e-11)


def test_the_best_return_of_a_cycle_under_a_huge_cap():
    # From the teleport's exit, each round takes 5 steps and pays 10.
    few, many = (best_return(builtin("teleport-5x5"), cap).value for cap in (100, 2 * 10**9))
    assert many == few + 2 * (2 * 10**9 - 100)


def test_skipped_sweeps_agree_with_sweeps_that_are_done():
    world = room(14)
    mdp, exact = dense_mdp(world, 10**6), random_view(world, 1).values
    chances, rewards, swept = csr_array(mdp.P.mean(axis=1)), mdp.R.mean(axis=1), [np.zeros(196)]
    while np.abs(swept[-1] - exact).max() > 1e-4:
        swept.append(rewards + chances @ swept[-1])
    got = report(world, policy="random", gamma=1, tolerance=1e-4)
    assert (got.sweeps, got.values) == (len(swept) - 1, pytest.approx(swept[-1], abs=1e-9))
    assert report(world, policy="random", gamma=1, sweeps=9000).values == pytest.approx(
        swept[9000], abs=1e-9
    )


def test_a_tolerance_that_needs_more_sweeps_than_the_limit_is_met():
    got = report(room(57), policy="random", gamma=1, tolerance=1e-6, max_steps=100_000)
    assert got.sweeps > 400_000
    assert 0.99e-6 < np.abs(got.values - random_view(room(57), 1).values).max() <= 1e-6


@pytest.mark.parametrize(
    "work",
    [
        lambda: report(room(12, step_reward=0), actions="up", episodes=10**6, max_steps=190),
        lambda: report(room(150), policy="random", gamma=1, sweeps=40_000, max_steps=1),
        lambda: best_return(room(100, step_reward=-1e-9, bump_reward=1e-9), 25_000),
        lambda: random_view(room(600), 1),
    ],
)
def test_long_work_stops_when_it_is_asked_to(work):
    flag = new_stop_flag()
    timer = threading.Timer(0.2, flag.fill, [1])
    timer.start()
    with watching(flag), pytest.raises(Stopped):
        work()


def test_nothing_half_done_is_remembered():
    world, flag = room(41), new_stop_flag()
    flag[0] = 1
    with watching(flag), pytest.raises(Stopped):
        random_view(world, 0.5)
    assert random_view(world, 0.5).values[0] == pytest.approx(-0.08)


def test_the_best_return_under_a_horizon_is_that_of_the_same_cap():
    capped = best_return(builtin("frozen-lake"), 40).value
    for cap in (0, 40, 10**9):
        assert best_return(builtin("frozen-lake", horizon=40), cap).value == pytest.approx(capped)


def test_a_period_of_three_is_summed_exactly_when_its_phases_are_nearly_even():
    """Two steps then change the distribution so little that it looks as if it only spreads."""
    width, shares = 1500, [0.345, 0.33, 0.325]

    def outcomes(phase, place):
        places = np.clip([place - 1, place, place + 1], 0, width - 1)
        return [(1 / 3, (phase + 1) % 3 * width + to, float(phase == 0), False) for to in places]

    start = np.kron(shares, np.arange(width) == 700)
    rows = ([outcomes(phase, place)] for phase in range(3) for place in range(width))
    got = report(table(*rows, start=start), actions=0, max_steps=18_000).evaluation
    assert got.expected_return == pytest.approx(6000, rel=1e-9)
