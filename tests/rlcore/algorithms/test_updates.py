"""Each learner's updates equal ones worked by hand, and the textbook's identities hold."""

import numpy as np
import pytest
from scipy.special import expit

from rlcore.algorithms import exploration, monte_carlo, policy_gradient, prediction
from rlcore.learning.own.loading import own_learner
from rlcore.learning.own.methods import reachable_methods
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.train import train
from rlcore.worlds.layout import Layout

# From A, action 0 stays for −3 and action 1 leads to B for 2. From B, action 0 leads back for −4,
# and action 1 ends in A for 8, so that bootstrapping past the end would show.
TWO_ROOMS = Layout(
    table=[[[(1, 0, -3, False)], [(1, 1, 2, False)]], [[(1, 0, -4, False)], [(1, 0, 8, True)]]],
    start=[1, 0],
)
SETTINGS = {"alpha": 0.5, "epsilon": 0.5, "initial_q": 1, "initial_v": 1}
EPISODE = [1, 0, 0, 1, 1]  # A1, B0, A0, A1, B1, which pay 2, −4, −3, 2 and 8.


def scripted(actions, algorithm, layout=TWO_ROOMS, coins=(), **fields):
    """Train in plain Python, with these actions, and these coins, in place of random ones."""
    built_in, actions, coins = built_in_algorithms()[algorithm], iter(actions), iter(coins)

    class Scripted(built_in.code):
        def epsilon_greedy(self, s):
            return next(actions, 0)

        def draw_from(self, weights):
            return next(actions, 0)

        def random_halves(self):
            return next(coins, 0) << 31, 0

    # An override or a parameter that has no effect would be refused.
    for name in {"epsilon_greedy", "draw_from", "random_halves"} - set(reachable_methods(Scripted)):
        delattr(Scripted, name)
    usual = {name: x for name, x in SETTINGS.items() if name in own_learner(Scripted).defaults}
    fields = {"episodes": 1, "gamma": 0.5} | usual | fields
    with pytest.MonkeyPatch.context() as patch:
        for module in (exploration, monte_carlo, policy_gradient, prediction):
            patch.setattr(module, "draw_by_weight", lambda *_: next(actions, 0))
        return train(layout, algorithm=Scripted, compiled=False, **fields)[0]


def q_after(actions, layout=TWO_ROOMS, **fields):
    return scripted(actions, layout=layout, **fields).q()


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
        # Backward: B1 gets 8, A1 gets 6, and A0 gets 0 and is not greedy, which ends the updates.
        ({"algorithm": "off_policy_monte_carlo"}, [0, 6, 1, 8]),
        # The targets are 0.25, −5.25, −2.5 (A1 is not greedy, so max Q cuts in), 6 and 8.
        ({"algorithm": "tree_backup", "n_steps": 2}, [-0.75, 3.3125, -2.125, 4.5]),
        # The most urgent pairs are A1, B0, A0, B0 again (2.0625, beside 0.75 for A1) and B1.
        (
            {"algorithm": "prioritized_sweeping", "planning_steps": 1},
            [-0.5625, 1.75, -2.09375, 4.5],
        ),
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
        ({"algorithm": "sarsa_lambda", "traces": "dutch"}, 1.75),
        ({"algorithm": "off_policy_monte_carlo"}, 2.5),
        ({"algorithm": "tree_backup"}, 1.75),
        ({"algorithm": "prioritized_sweeping"}, 1.75),
    ],
)
def test_learners_bootstrap_through_truncation(fields, expected):
    assert q_after([1], max_steps=1, **fields).tolist() == [[1, expected], [1, 1]]


def test_double_q_lets_one_table_choose_and_the_other_value():
    # Heads learns B1 = 4.5 and so prefers B1. Tails learns B1 = 6.25 in two goes. Then heads moves
    # A1 from 1.75 toward 2 + ½·6.25, to 3.4375. Tails has moved it to 1.75, and then toward 4.25.
    coins = [0, 0, 1, 1, 1, 1, 0, 0]
    q = q_after([1] * 8, algorithm="double_q_learning", coins=coins, episodes=4)
    assert q[0, 1] == (3.4375 + 3) / 2


@pytest.mark.parametrize(
    ("actions", "cap", "expected"),
    [([1, 1], 9, [1.90625, 1.75, 1, 4.5]), ([1], 1, [0.9375, 1.75, 1, 1])],
)
def test_dyna_q_plus_plans_with_an_untried_action_and_its_bonus(actions, cap, expected):
    # A0 is taken to stay for nothing. Its targets are ½·1.75, and then 2·√1 + ½·1.75.
    q = q_after(actions, algorithm="dyna_q_plus", planning_steps=1, kappa=2, max_steps=cap)
    assert q.ravel().tolist() == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        # A becomes 1.75, −0.1875 and 0.640625, and B becomes −1.0625 and 3.46875.
        ({"algorithm": "td_0"}, [0.640625, 3.46875]),
        # The returns from each step are 0, −4, 0, 6 and 8.
        ({"algorithm": "monte_carlo_prediction"}, [0.5, -1.5]),
        ({"algorithm": "monte_carlo_prediction", "visits": "every"}, [0.875, 0.25]),
        # The targets are 0.25, −5.34375, −2.54296875, 6 and 8.
        ({"algorithm": "n_step_td", "n_steps": 2}, [2.5205078125, 2.9140625]),
        # The errors are 1.5, −4.125, −3.6171875, 1.81689453125 and 9.4578704833984375.
        ({"algorithm": "td_lambda", "trace_decay": 0.5}, [1.5164623260498047, 3.27106475830078125]),
    ],
)
def test_prediction_leaves_the_values_worked_by_hand(fields, expected):
    assert scripted(EPISODE, **fields).policy().estimates.tolist() == expected
    assert scripted([1], max_steps=1, **fields).policy().estimates.tolist() == [1.75, 1]


@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 16, 39, 40, 1000])
@pytest.mark.parametrize("gamma", [0, 0.9, 1])
def test_n_step_td_follows_equation_7_1_for_any_n(n, gamma):
    # Each episode is cut after 40 steps: A pays 1 or 3, and B pays −2 or 5.
    layout = Layout(
        table=[[[(1, 0, 1, False)], [(1, 1, 3, False)]], [[(1, 0, -2, False)], [(1, 1, 5, False)]]],
        start=[1, 0],
    )
    episodes, v = np.random.default_rng(n).integers(2, size=(2, 40)).tolist(), np.ones(2)
    for actions in episodes:
        states = [0, *actions]
        rewards = [[[1, 3], [-2, 5]][s][a] for s, a in zip(states, actions, strict=False)]
        for tau in range(40):
            stop = min(tau + n, 40)
            if tau == 0 or tau + n <= 40:  # The last updates all use the value at the cut.
                tail = v[states[stop]]
            g = sum(gamma**age * r for age, r in enumerate(rewards[tau:stop]))
            v[states[tau]] += 0.5 * (g + gamma ** (stop - tau) * tail - v[states[tau]])
    fields = {"n_steps": n, "gamma": gamma, "episodes": 2, "max_steps": 40}
    trained = scripted(episodes[0] + episodes[1], "n_step_td", layout, **fields)
    assert trained.policy().estimates == pytest.approx(v, rel=1e-12)


def online_lambda_return(keys, rewards, size):
    """Section 12.4: after each step, redo all the updates toward truncated λ-returns."""
    known = [np.ones(size)]  # The values at the end of each horizon.
    for horizon in range(1, len(rewards) + 1):
        values = np.ones(size)
        for t in range(horizon):
            target = 0.0
            for later in range(horizon - 1, t - 1, -1):
                after = known[later][keys[later + 1]] if later + 1 < len(keys) else 0.0
                mixed = after if later == horizon - 1 else 0.5 * after + 0.5 * target
                target = rewards[later] + 0.5 * mixed
            values[keys[t]] += 0.5 * (target - values[keys[t]])
        known.append(values)
    return known[-1]


def test_dutch_traces_give_the_online_lambda_return():
    rewards, fields = [2, -4, -3, 2, 8], {"traces": "dutch", "trace_decay": 0.5}
    values = scripted(EPISODE, "td_lambda", **fields).policy().estimates
    assert values == pytest.approx(online_lambda_return([0, 1, 0, 0, 1], rewards, 2))
    q = q_after(EPISODE, algorithm="sarsa_lambda", **fields)
    assert q.ravel() == pytest.approx(online_lambda_return([1, 2, 0, 1, 3], rewards, 4))


WITH_BASELINE = {"algorithm": "reinforce", "baseline": True, "critic_alpha": 0.5}
CRITIC = {"algorithm": "actor_critic", "critic_alpha": 0.5}
TWO_SINGLE_STEPS = {"episodes": 2, "max_steps": 1}


# Each pair is by how much action 1 is preferred in A and in B. A first update adds α γᵗ δ to that.
@pytest.mark.parametrize(
    ("actions", "fields", "leads"),
    [
        ([1, 1], {"algorithm": "reinforce"}, [3, 2]),  # The returns are 6 and 8.
        ([1], {"algorithm": "reinforce", "max_steps": 1}, [1, 0]),
        # The baselines become 3 and 4, which leaves 3 and 4 of the second episode's returns.
        ([1] * 4, WITH_BASELINE | {"episodes": 2}, [3 + 3 * expit(-3), 2 + 2 * expit(-2)]),
        ([1, 1], CRITIC, [1, 2]),  # The errors are 2 and 8.
        # V(A) becomes −1.5. The cap is not terminal, so the second error is −3 − 0.75 + 1.5.
        ([0, 0], CRITIC | TWO_SINGLE_STEPS, [1.5 + 2.25 * expit(1.5), 0]),
        ([0, 0], WITH_BASELINE | TWO_SINGLE_STEPS, [1.5 + 2.25 * expit(1.5), 0]),
    ],
)
def test_policy_gradients_leave_the_preferences_worked_by_hand(actions, fields, leads):
    assert scripted(actions, **fields).policy().probabilities[:, 1] == pytest.approx(expit(leads))


@pytest.mark.parametrize("algorithm", ["double_q_learning", "dyna_q"])
def test_no_value_follows_termination(algorithm):
    [trained] = train(TWO_ROOMS, algorithm=algorithm, alpha=1, gamma=0.5, initial_q=1, seed=0)
    assert trained.q()[1, 1] == 8


def test_first_visit_monte_carlo_counts_the_first_left_only():
    corridor = Layout(
        table=[[[(1, 0, -1, False)], [(1, 1, -1, True)]], [[(1, 1, 0, True)]] * 2], start=[1, 0]
    )
    q = q_after([0, 0, 1], corridor, algorithm="monte_carlo", gamma=1, alpha=1, initial_q=0)
    assert q[0].tolist() == [-3, -1]


@pytest.mark.parametrize(
    ("special", "plain"),
    [
        ({"algorithm": "n_step_sarsa", "n_steps": 1}, "sarsa"),
        ({"algorithm": "sarsa_lambda", "trace_decay": 0}, "sarsa"),
        ({"algorithm": "q_lambda", "trace_decay": 0}, "q_learning"),
        ({"algorithm": "dyna_q", "planning_steps": 0}, "q_learning"),
        ({"algorithm": "dyna_q_plus", "planning_steps": 0}, "q_learning"),
        ({"algorithm": "tree_backup", "n_steps": 1}, "q_learning"),
        ({"algorithm": "n_step_td", "n_steps": 1}, "td_0"),
        ({"algorithm": "td_lambda", "trace_decay": 0}, "td_0"),
    ],
)
def test_special_cases_are_the_plain_learner_bit_for_bit(special, plain):
    [a] = train("slippery-5x5", seed=3, max_steps=20, **special)
    [b] = train("slippery-5x5", seed=3, max_steps=20, algorithm=plain)
    assert a.policy().estimates.tobytes() == b.policy().estimates.tobytes()
    assert plain == "td_0" or a.q().tobytes() == b.q().tobytes()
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


@pytest.mark.parametrize("actions", [3, 4, 7, 12])
def test_ties_and_exploration_are_uniform(actions):
    # Action 0 pays −1 and is soon dropped. The others stay tied at 0, and only the last succeeds.
    arms = [[(1, 0, -1, True)], *[[(1, 0, 0, True)]] * (actions - 2), [(1, 1, 0, True)]]
    bandit = Layout(table=[arms, arms], start=[1, 0], goals=[1])
    [episodes] = train(bandit, episodes=100_000, epsilon=0.3, seed=0)[0].episodes()
    assert -episodes["returns"].mean() == pytest.approx(0.3 / actions, abs=0.004)
    share = 0.3 / actions + 0.7 / (actions - 1)
    assert episodes["successes"].mean() == pytest.approx(share, abs=0.006)


def bandit(*rewards):
    """One state. An arm that is `None` is not available."""
    return Layout(table=[[[] if r is None else [(1, 0, r, True)] for r in rewards]], start=[1])


def test_a_schedule_goes_by_steps_when_the_run_does():
    loop = Layout(table=[[[(1, 0, 1, False)]]], start=[1], max_steps=2)
    alpha = {"start": 0.5, "end": 0.1}
    [trained] = train(loop, total_steps=5, alpha=alpha, gamma=0, snapshot_every=1)
    values = [trained.q(at=step).item() for step in range(1, 6)]
    assert values == pytest.approx(1 - np.cumprod([0.5, 0.6, 0.7, 0.8, 0.9]))


@pytest.mark.parametrize("algorithm", ["q_learning", "monte_carlo", "sarsa_lambda", "td_0"])
def test_a_step_size_by_visits_averages_the_targets(algorithm):
    coin = Layout(table=[[[(0.5, 0, 0, True), (0.5, 0, 1, True)]]], start=[1])
    [trained] = train(coin, algorithm=algorithm, alpha={"kind": "visits"}, seed=0)
    assert trained.policy().estimates[0] == pytest.approx(trained.episodes()["returns"].mean())


def test_a_step_size_by_visits_takes_a_power():
    # A1 gets its first target, 2.5, whole. Its second target is larger by ½·(8 − 1).
    q = q_after(
        [1, 1, 1, 1], algorithm="q_learning", alpha={"kind": "visits", "power": 0.5}, episodes=2
    )
    assert q[0, 1] == pytest.approx(2.5 + 3.5 / 2**0.5)


def test_softmax_takes_actions_by_the_exponential_of_their_values():
    fields = {"exploration": "softmax", "temperature": 2, "alpha": 1, "episodes": 50_000}
    [[returns]] = (
        each.episodes()["returns"] for each in train(bandit(0, None, 1, 3), seed=0, **fields)
    )
    weights = np.exp(np.array([0, 1, 3]) / 2)
    assert [(returns == r).mean() for r in (0, 1, 3)] == pytest.approx(
        weights / weights.sum(), abs=0.01
    )


def test_ucb_tries_each_action_and_then_follows_the_upper_bounds():
    [trained] = train(bandit(0, None, 1), exploration="ucb", ucb_c=2, alpha=1, episodes=60, seed=0)
    returns, counts = trained.episodes()["returns"][0], np.ones(2)
    assert sorted(returns[:2]) == [0, 1]
    for taken in returns[2:].astype(int):
        assert taken == np.argmax([0, 1] + 2 * np.sqrt(np.log(counts.sum()) / counts))
        counts[taken] += 1


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"epsilon": 0.5}, 0.75 * 8 + 0.25 * 2),
        ({"exploration": "softmax", "temperature": 6}, 2 + 6 * expit(1)),
    ],
)
def test_expected_sarsa_averages_over_the_available_actions_as_it_explores(fields, expected):
    second = [[(1, 0, 2, True)], [], [(1, 0, 8, True)]]
    layout = Layout(table=[[[(1, 1, 0, False)]], second], start=[1, 0], gamma=1)
    [trained] = train(layout, algorithm="expected_sarsa", alpha=1, seed=0, **fields)
    assert trained.q()[0, 0] == pytest.approx(expected)
