"""Each learner's updates equal ones worked by hand, and the textbook's identities hold."""

import numpy as np
import pytest

from rlcore.learning.plan import plan_job
from rlcore.learning.slices import advance
from rlcore.learning.spec import JobSpec
from rlcore.learning.train import train
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

# From A, action 0 stays for −3 and action 1 leads to B for 2. From B, action 0 leads back for −4,
# and action 1 ends in A for 8, so that bootstrapping past the end would show.
TWO_ROOMS = Layout(
    table=[[[(1, 0, -3, False)], [(1, 1, 2, False)]], [[(1, 0, -4, False)], [(1, 0, 8, True)]]],
    start=[1, 0],
)
SETTINGS = {"episodes": 1, "gamma": 0.5, "alpha": 0.5, "epsilon": 0.5, "initial_q": 1}
EPISODE = [2, -4, -3, 2, 8]  # A1, B0, A0, A1, B1.


def stepper(layout, **fields):
    """A function that takes one step of a one-run job, and gives the checkpoint."""
    fields = {name: value for name, value in (SETTINGS | fields).items() if value is not None}
    plan = plan_job(JobSpec(layout="x", **fields), layout, 1)
    world = compile_layout(layout)
    return lambda last: advance(world, plan.variants[0], plan.batches[0], last, 1).checkpoint


def q_after(rewards, layout=TWO_ROOMS, **fields):
    """The Q-table of the first seed whose episode pays these rewards."""
    for seed in range(2000):
        step, checkpoint = stepper(layout, seed=seed, **fields), None
        for earned in np.cumsum(rewards):
            checkpoint = step(checkpoint)
            if checkpoint["run"]["earned"] != earned:
                break
        else:
            if checkpoint["run"]["number"] == 1:
                return checkpoint["q"]
    raise AssertionError("no seed gives this episode")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        # B0 = 1 + ½(−4 + ½·1.75 − 1), since A1 has become 1 + ½(2 + ½·1 − 1) = 1.75.
        ({"algorithm": "q_learning"}, [-0.5625, 2.125, -1.0625, 4.5]),
        # B0 = 1 + ½(−4 + ½·1 − 1), since the next action is A0.
        ({"algorithm": "sarsa"}, [-0.5625, 2.125, -1.25, 4.5]),
        # B0 = 1 + ½(−4 + ½(¾·1.75 + ¼·1) − 1).
        ({"algorithm": "expected_sarsa"}, [-0.609375, 1.9931640625, -1.109375, 4.5]),
        # The returns from each step are 0, −4, 0, 6 and 8.
        ({"algorithm": "monte_carlo"}, [0.5, 0.5, -1.5, 4.5]),
        ({"algorithm": "monte_carlo", "visits": "every"}, [0.5, 1.75, -1.5, 4.5]),
        ({"algorithm": "monte_carlo", "sample_average": True, "alpha": None}, [0, 0, -4, 8]),
        (
            {"algorithm": "monte_carlo", "sample_average": True, "alpha": None, "visits": "every"},
            [0, 3, -4, 8],
        ),
        # The targets are 0.25, −5.34375, −1.75, 6 and 8.
        ({"algorithm": "n_step_sarsa", "n_steps": 2}, [-0.375, 3.3125, -2.171875, 4.5]),
        # Longer than the episode: the whole returns, in the order of the steps.
        ({"algorithm": "n_step_sarsa", "n_steps": 7}, [0.5, 3.25, -1.5, 4.5]),
        # The errors are 1.5, −4.5, −3.40625, 1.4189453125 and 7, and traces fade by ¼.
        (
            {"algorithm": "sarsa_lambda", "trace_decay": 0.5},
            [-0.3070068359375, 2.66552734375, -1.576751708984375, 4.5],
        ),
        # A1's second visit finds a trace of 1/64 left.
        (
            {"algorithm": "sarsa_lambda", "trace_decay": 0.5, "traces": "accumulating"},
            [-0.3070068359375, 2.66552734375 + 1.58447265625 / 64, -1.576751708984375, 4.5],
        ),
        # The errors are 1.5, −4.125, −3.3828125, 1.265625 and 7, and A0 cuts the traces.
        ({"algorithm": "q_lambda", "trace_decay": 0.5}, [-0.314453125, 2.7421875, -1.0625, 4.5]),
    ],
)
def test_an_episode_leaves_the_values_worked_by_hand(fields, expected):
    assert q_after(EPISODE, **fields).ravel().tolist() == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"algorithm": "q_learning"}, 1.75),  # 1 + ½(2 + ½·1 − 1); without the bootstrap, 1.5.
        ({"algorithm": "sarsa"}, 1.75),
        ({"algorithm": "expected_sarsa"}, 1.75),
        ({"algorithm": "monte_carlo"}, 1.75),
        ({"algorithm": "n_step_sarsa"}, 1.75),
        ({"algorithm": "sarsa_lambda"}, 1.75),
        ({"algorithm": "q_lambda"}, 1.75),
        ({"algorithm": "double_q_learning"}, 1.375),  # The mean of 1.75 and 1.
        ({"algorithm": "dyna_q", "planning_steps": 2}, 2.3125),  # 1.75, 2.125, 2.3125.
    ],
)
def test_learners_bootstrap_through_truncation(fields, expected):
    assert q_after([2], max_steps=1, **fields).tolist() == [[1, expected], [1, 1]]


def test_double_q_lets_one_table_choose_and_the_other_value():
    outcomes = set()
    for seed in range(20):
        step = stepper(TWO_ROOMS, algorithm="double_q_learning", seed=seed)
        checkpoint = step(None)
        checkpoint["twins"][:] = [[[1, 1], [3, 5]], [[1, 1], [7, 2]]]
        checkpoint["run"]["state"], checkpoint["run"]["action"] = 0, 1
        outcomes.add(tuple(step(checkpoint)["twins"][:, 0, 1]))
    # The first table moves toward 2 + ½·2, or the second toward 2 + ½·3.
    assert outcomes == {(2, 1), (1, 2.25)}


@pytest.mark.parametrize("algorithm", ["double_q_learning", "dyna_q"])
def test_no_value_follows_termination(algorithm):
    [trained] = train(TWO_ROOMS, algorithm=algorithm, alpha=1, gamma=0.5, initial_q=1, seed=0)
    assert trained.q()[1, 1] == 8


def test_first_visit_monte_carlo_counts_the_first_left_only():
    corridor = Layout(
        table=[[[(1, 0, -1, False)], [(1, 1, -1, True)]], [[(1, 1, 0, True)]] * 2], start=[1, 0]
    )
    q = q_after([-1, -1, -1], corridor, algorithm="monte_carlo", gamma=1, alpha=1, initial_q=0)
    assert q[0].tolist() == [-3, -1]


@pytest.mark.parametrize(
    ("special", "plain"),
    [
        ({"algorithm": "n_step_sarsa", "n_steps": 1}, "sarsa"),
        ({"algorithm": "sarsa_lambda", "trace_decay": 0}, "sarsa"),
        ({"algorithm": "q_lambda", "trace_decay": 0}, "q_learning"),
        ({"algorithm": "dyna_q", "planning_steps": 0}, "q_learning"),
    ],
)
def test_special_cases_are_the_plain_learner_bit_for_bit(special, plain):
    [a] = train("slippery-5x5", seed=3, max_steps=20, **special)
    [b] = train("slippery-5x5", seed=3, max_steps=20, algorithm=plain)
    assert a.q().tobytes() == b.q().tobytes()
    assert a.episodes().tobytes() == b.episodes().tobytes()


@pytest.mark.parametrize(
    ("alpha", "rates"),
    [
        ({"start": 0.5, "end": 0.1}, [0.5, 0.4, 0.3, 0.2, 0.1]),
        ({"start": 0.5, "end": 0.1, "fraction": 0.6}, [0.5, 0.3, 0.1, 0.1, 0.1]),
        ({"kind": "exponential", "start": 0.8, "end": 0.05}, [0.8, 0.4, 0.2, 0.1, 0.05]),
        ({"start": 0.2, "end": 0.6, "fraction": 0.01}, [0.2, 0.6, 0.6, 0.6, 0.6]),
    ],
)
def test_schedules_go_from_start_to_end(alpha, rates):
    bandit = Layout(table=[[[(1, 0, 1, True)]]], start=[1])
    [trained] = train(bandit, episodes=5, alpha=alpha, snapshot_every=1)
    values = [trained.q(at=episode).item() for episode in range(1, 6)]
    assert values == pytest.approx(1 - np.cumprod(1 - np.array(rates)))


@pytest.mark.parametrize("actions", [3, 4, 7])
def test_ties_and_exploration_are_uniform(actions):
    # Action 0 pays −1 and is soon dropped. The others stay tied at 0, and only the last succeeds.
    arms = [[(1, 0, -1, True)], *[[(1, 0, 0, True)]] * (actions - 2), [(1, 1, 0, True)]]
    bandit = Layout(table=[arms, arms], start=[1, 0], goals=[1])
    [episodes] = train(bandit, episodes=100_000, epsilon=0.3, seed=0)[0].episodes()
    assert -episodes["returns"].mean() == pytest.approx(0.3 / actions, abs=0.004)
    share = 0.3 / actions + 0.7 / (actions - 1)
    assert episodes["successes"].mean() == pytest.approx(share, abs=0.006)
