"""The linear learners: updates worked by hand, their tabular twins, and the book's examples."""

import numpy as np
import pytest
from scipy.special import expit

from rlcore.algorithms import LinearLearner
from rlcore.approximation.projection import ProjectionSpec, project
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.train import train
from rlcore.refusal import Refusal
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.layout import Layout

# From A, action 0 stays for −3 and action 1 leads to B for 2. From B, action 0 leads back for −4,
# and action 1 ends in A for 8. With the weights (1, 1), A is worth 1 and B is worth 3.
TWO_ROOMS = Layout(
    table=[[[(1, 0, -3, False)], [(1, 1, 2, False)]], [[(1, 0, -4, False)], [(1, 0, 8, True)]]],
    start=[1, 0],
    features={"kind": "matrix", "rows": [[1, 0], [1, 2]]},
    gamma=0.5,
)
THROUGH, BACK = [1, 1], [1, 0]  # The first has the returns 6 and 8.
DOUBLED = {"policy": {"actions": 1}, "behavior": "random"}  # ρ is 2.
BAIRD = {
    "policy": {"actions": "solid"},
    "behavior": {"probabilities": [6 / 7, 1 / 7]},
    "initial_weights": [1, 1, 1, 1, 1, 1, 10, 1],
    "total_steps": 1000,
    "seed": 0,
}
LINEAR = [name for name, each in built_in_algorithms().items() if "features" in each.defaults]


def weights_after(actions, algorithm, **fields):
    built_in, actions = built_in_algorithms()[algorithm], iter(actions)

    class Scripted(built_in.code):
        def act(self, s):
            return next(actions, 0)

    usual = {"alpha": 0.5, "beta": 0.5, "initial_weights": 1}
    fields = {name: value for name, value in usual.items() if name in built_in.defaults} | fields
    [trained] = train(TWO_ROOMS, algorithm=Scripted, compiled=False, total_steps=2, **fields)
    return trained.table("weights")


def mean_weights(trained):
    return np.mean([trained.table("weights", run) for run in range(trained.variant.runs)], axis=0)


@pytest.mark.parametrize(
    ("algorithm", "actions", "fields", "expected"),
    [
        # w becomes (3.5, 1), and then B's error is 8 − 5.5.
        ("gradient_monte_carlo", THROUGH, {}, [4.75, 3.5]),
        ("semi_gradient_td", THROUGH, {"n_steps": 2}, [4.75, 3.5]),
        # The errors are 2 + ½·3 − 1 and 8 − 4.25.
        ("semi_gradient_td", THROUGH, {}, [4.125, 4.75]),
        ("semi_gradient_td", THROUGH, DOUBLED, [6, 6]),
        # A's update has both ratios, so w becomes (11, 1). B's error is then −5.
        ("semi_gradient_td", THROUGH, DOUBLED | {"n_steps": 2}, [6, -9]),
        # A is ((2.5, 1), (2, 5)), and b is (11, 17).
        ("lstd", THROUGH, {"regularization": 1}, [38 / 10.5, 20.5 / 10.5]),
        # The second step has δ = −7.125 and u·x = 1.25.
        ("tdc", BACK, {}, [-1.625, -6.125]),
        # B's target is −4 + ½ q̂(A,0) = −3.5 for SARSA, and −4 + ½·2.25 for Q-learning.
        ("semi_gradient_sarsa", BACK, {}, [[-2.25, -5.5], [2.25, 1]]),
        ("semi_gradient_q_learning", BACK, {}, [[-1.9375, -4.875], [2.25, 1]]),
        ("semi_gradient_sarsa", THROUGH, {"n_steps": 2}, [[1, 1], [4.75, 3.5]]),
        # The second step has z = (1.125, 1.75), δ = 3.75 and Q − Q_old = 1.25.
        ("true_online_sarsa_lambda", THROUGH, {"trace_decay": 0.5}, [[1, 1], [4.4375, 4.125]]),
    ],
)
def test_updates_equal_those_worked_by_hand(algorithm, actions, fields, expected):
    assert weights_after(actions, algorithm, **fields) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("algorithm", "fields", "first", "second"),
    [
        ("linear_reinforce", {}, 6, 8),
        ("linear_reinforce", {"baseline": True, "critic_alpha": 0.5}, 6, 8 - 3),
        ("linear_actor_critic", {"critic_alpha": 0.5}, 2, 8 - 1),
    ],
)
def test_policy_gradients_equal_those_worked_by_hand(algorithm, fields, first, second):
    in_a = 0.5 * first * (1 - 0.5)
    in_b = 0.5 * 0.5 * second * (1 - expit(2 * in_a))
    taken = np.array([in_a + in_b, 2 * in_b])
    weights = weights_after(THROUGH, algorithm, initial_weights=0, **fields)
    assert weights == pytest.approx(np.array([-taken, taken]))


@pytest.mark.parametrize(
    ("linear", "tabular", "fields", "only_tabular"),
    [
        ("semi_gradient_td", "td_0", {}, {}),
        ("semi_gradient_td", "n_step_td", {"n_steps": 3}, {}),
        ("semi_gradient_sarsa", "sarsa", {}, {}),
        ("semi_gradient_sarsa", "n_step_sarsa", {"n_steps": 3}, {}),
        ("semi_gradient_q_learning", "q_learning", {}, {}),
        ("true_online_sarsa_lambda", "sarsa_lambda", {}, {"traces": "dutch"}),
        ("linear_reinforce", "reinforce", {"baseline": True, "critic_alpha": 0.2}, {}),
        ("linear_actor_critic", "actor_critic", {"critic_alpha": 0.2}, {}),
    ],
)
def test_one_hot_features_give_the_tabular_twins_values(linear, tabular, fields, only_tabular):
    layout = catalogue()["trap-4x3"].changed(slip=0.2)
    fields = fields | {"alpha": 0.3, "episodes": 30, "seed": 1}
    one_hot = {"kind": "matrix", "rows": np.eye(12)}
    [ours] = train(layout, algorithm=linear, features=one_hot, **fields)
    [twin] = train(layout, algorithm=tabular, compiled=False, **fields, **only_tabular)
    assert (ours.episodes() == twin.episodes()).all()
    name = "probabilities" if ours.variant.algorithm.has_policy else "estimates"
    found, expected = getattr(ours.policy(), name), getattr(twin.policy(), name)
    assert found == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("algorithm", "alpha", "error"),
    [("gradient_monte_carlo", 2e-5, 0.056), ("semi_gradient_td", 2e-4, 0.114)],
)
def test_the_long_walk_ends_near_the_best_fit_or_the_fixed_point(algorithm, alpha, error):
    [walk] = train("random-walk-1000", algorithm=algorithm, alpha=alpha, episodes=100_000, seed=0)
    assert walk.curve().weighted_errors.mean[-1] == pytest.approx(error, rel=0.1)


def test_lstd_finds_the_fixed_point_of_dependent_features():
    tiles = {"kind": "tiles", "tilings": 3, "bins": 3}
    [walk] = train("random-walk-1000", algorithm="lstd", features=tiles, episodes=10_000, seed=0)
    exact = project(catalogue()["random-walk-1000"], ProjectionSpec(features=tiles)).fixed_point
    assert walk.table("weights") == pytest.approx(exact.weights, abs=0.015)


def test_td_diverges_on_bairds_example_and_tdc_does_not():
    [td] = train("baird", algorithm="semi_gradient_td", alpha=0.01, runs=200, **BAIRD)
    assert mean_weights(td) == pytest.approx([114] * 6 + [6.8, 335], rel=0.05)
    assert td.curve().weighted_errors.mean[[0, -1]] == pytest.approx([5.3184, 580], rel=0.05)
    assert td.summary().diverged_runs == 200
    [tdc] = train("baird", algorithm="tdc", alpha=0.005, beta=0.05, runs=200, **BAIRD)
    assert mean_weights(tdc) == pytest.approx([2.13] * 6 + [6.63, -2.34], rel=0.03)
    assert tdc.curve().weighted_errors.mean[-1] == pytest.approx(1.94, rel=0.02)
    assert tdc.summary().diverged_runs == 0


def test_reinforce_finds_the_corridors_stochastic_optimum():
    fields = {"alpha": 2**-13, "episodes": 1000, "runs": 100, "seed": 0}
    [corridor] = train("short-corridor", algorithm="linear_reinforce", **fields)
    assert corridor.results()["grade"]["value"].mean() == pytest.approx(-11.72, abs=0.03)
    left, right = mean_weights(corridor)[:, 0]
    assert expit(right - left) == pytest.approx(0.56, abs=0.01)


def test_sarsa_drives_the_car_as_fast_as_a_plain_implementation():
    fields = {"epsilon": 0, "runs": 8, "seed": 0, "sweep": {"alpha": [0.1 / 8, 0.2 / 8, 0.5 / 8]}}
    cars = train("mountain-car", algorithm="semi_gradient_sarsa", **fields)
    lengths = np.array([car.episodes()["lengths"].mean(axis=0) for car in cars])
    assert lengths[:, 0] == pytest.approx([3200, 2100, 1400], rel=0.25)
    assert lengths[:, 40:50].mean(axis=1) == pytest.approx([287, 224, 169], rel=0.1)
    assert lengths[:, 400:].mean(axis=1) == pytest.approx([134, 125, 117], rel=0.05)


@pytest.mark.parametrize("algorithm", LINEAR)
def test_the_default_step_sizes_are_safe_for_large_features(algorithm):
    large = {"kind": "matrix", "rows": [[30, 10], [30, 20], [30, 30], [30, 40]]}
    [run] = train("short-corridor", algorithm=algorithm, features=large, runs=8, seed=0)
    assert run.summary().diverged_runs == 0


@pytest.mark.parametrize("algorithm", [name for name in LINEAR if name != "lstd"])
def test_a_run_that_overflows_is_a_result_and_takes_only_available_actions(algorithm):
    table = [[[], [(1, 1, 1, False)], [(1, 0, -1, False)]], [[], [], [(1, 0, 1, False)]]]
    layout = Layout(table=table, features={"kind": "matrix", "rows": [[1e9], [-1e8]]}, max_steps=9)
    critic = {"critic_alpha": 1} if algorithm.startswith("linear") else {}
    baseline = {"baseline": True} if algorithm == "linear_reinforce" else {}
    [run] = train(layout, algorithm=algorithm, alpha=1, episodes=50, seed=0, **critic, **baseline)
    assert (run.summary().diverged_runs, run.policy().diverged) == (1, True)
    assert (run.episodes()["lengths"] == 9).all()
    assert run.policy().actions[1] == 2


def test_a_run_on_a_family_equals_that_run_alone_on_its_world():
    fields = {"algorithm": "semi_gradient_td", "features": {"kind": "fourier", "order": 2}}
    fields |= {"policy": "optimal", "episodes": 20}
    [family] = train("random-maze", runs=3, seed=5, **fields)
    [alone] = train("random-maze", world=7, seed=7, **fields)
    assert (family.table("weights", 2) == alone.table("weights")).all()
    assert family.results()["mean_weighted_error"][2] == alone.results()["mean_weighted_error"][0]


def test_a_users_linear_learner_gives_the_bits_of_the_built_in_one():
    class MySarsa(LinearLearner):
        def update(self, s, a, r, s2, terminal):
            target = r if terminal else r + self.gamma * self.q(s2, self.choose_next_action(s2))
            self.add(self.weights[a], s, self.alpha * (target - self.q(s, a)))

    sweep = {"algorithm": [MySarsa, "semi_gradient_sarsa"]}
    tiles = {"kind": "tiles", "tilings": 4, "bins": 2}
    own, built_in = train("key-and-door", features=tiles, episodes=20, seed=0, sweep=sweep)
    assert own.table("weights").any()
    assert (own.table("weights") == built_in.table("weights")).all()


@pytest.mark.parametrize(
    ("layout", "fields", "cause"),
    [
        ("trap-4x3", {}, "no features of its own"),
        ("baird", {"initial_weights": [1, 2]}, "one for each of the 8 features"),
        ("baird", {"behavior": {"actions": "solid"}}, "`behavior` never does"),
        ("baird", {"alpha": {"kind": "visits"}}, "`alpha` of semi_gradient_td cannot be"),
        ("baird", {"features": {"kind": "groups", "bins": 2, "of": "x"}}, "no coordinate 'x'"),
        ("baird", {"algorithm": "td_0", "behavior": "random"}, "not used by td_0"),
    ],
)
def test_a_job_that_cannot_work_is_refused_with_its_cause(layout, fields, cause):
    with pytest.raises(Refusal, match=cause):
        train(layout, **{"algorithm": "semi_gradient_td"} | fields)
