"""Jobs on families and with noisy rewards, and the metrics that a bandit needs."""

import numpy as np
import pytest

from rlcore.algorithms import Learner
from rlcore.learning.train import train
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.families.numbered import numbered_world
from rlcore.worlds.layout import Layout

METRICS = ["regrets", "optimal_actions", "cumulative_regrets", "gaps", "errors"]


def numbers(records):
    """The fields of some records, also the nested ones, by name."""
    for name in records.dtype.names:
        if records.dtype[name].names:
            yield from numbers(records[name])
        else:
            yield name, records[name].astype(float)


@pytest.mark.parametrize(
    ("fields", "job"),
    [
        ({"family": {"kind": "maze", "size": 6}}, {"episodes": 200}),
        ({"family": {"kind": "maze", "size": 7}, "gamma": 0.05}, {"episodes": 200}),
        ({"family": {"kind": "obstacles", "traps": 0.1}, "slip": 0.2, "gamma": 1}, {}),
        ({"family": {"kind": "obstacles", "size": 3}, "horizon": 6, "reward_noise": 0.3}, {}),
        ({"family": {"kind": "bandit"}}, {}),
        ({"family": {"kind": "bandit", "arms": 3, "bernoulli": True}}, {}),
        ({"family": {"kind": "garnet", "states": 7}}, {"total_steps": 700}),
        ({"family": {"kind": "garnet", "states": 3, "branching": 1}, "gamma": 1}, {}),
        ({"family": {"kind": "deep_sea", "size": 3}}, {"algorithm": "actor_critic"}),
        ({"family": {"kind": "maze", "size": 4}}, {"algorithm": "random"}),
        ({"family": {"kind": "maze", "size": 4}}, {"algorithm": "td_0", "policy": "optimal"}),
    ],
)
def test_run_i_equals_a_single_run_with_that_seed_on_that_world(fields, job):
    family, job = (
        Layout(**fields),
        job if job.keys() & {"episodes", "total_steps"} else job | {"episodes": 40},
    )
    metrics = METRICS[:4] if job.get("algorithm") in ("actor_critic", "random") else METRICS
    [many] = train(family, seed=30, runs=11, metrics=metrics, budget=301, **job)
    for run in (0, 4, 10):
        [one] = train(numbered_world(family, 30 + run), seed=30 + run, metrics=metrics, **job)
        exact = ["returns", "lengths", "successes"]
        assert many.episodes(run)[exact].tolist() == one.episodes(0)[exact].tolist()
        assert many.policy(run).actions.tolist() == one.policy().actions.tolist()
        for ours, theirs in (
            (many.results()[run], one.results()[0]),
            (many.episodes(run), one.episodes(0)),
        ):
            for (name, value), (_, expected) in zip(numbers(ours), numbers(theirs), strict=True):
                assert value == pytest.approx(expected, abs=1e-9, nan_ok=True), name
        for metric in one.variant.point_metrics:
            expected = np.concatenate([chunk.rows for chunk in one.read(metric.name, 0, 500)])
            own = many.read(metric.name, run * len(expected), (run + 1) * len(expected))
            values = np.concatenate([chunk.rows for chunk in own])
            assert values == pytest.approx(expected, abs=1e-9, nan_ok=True), metric.name


def test_plain_python_gives_the_same_noisy_episodes():
    job = {"seed": 2, "runs": 9, "episodes": 20, "metrics": ["optimal_actions"]}
    [compiled], [plain] = (train("ten-armed-testbed", compiled=c, **job) for c in (True, False))
    assert compiled.episodes().tobytes() == plain.episodes().tobytes()


@pytest.mark.parametrize(
    ("agent", "mean", "last", "optimal"),
    [
        ({"epsilon": 0}, 1.02, 1.03, 0.35),
        ({"epsilon": 0.01}, 1.19, 1.31, 0.58),
        ({"epsilon": 0.1}, 1.31, 1.37, 0.80),
        ({"epsilon": 0, "initial_q": 5, "alpha": 0.1}, 1.30, 1.50, 0.86),
        ({"exploration": "ucb", "ucb_c": 2}, 1.39, 1.49, 0.85),
    ],
)
def test_the_testbed_has_the_results_of_chapter_2(agent, mean, last, optimal):
    job = {"alpha": {"kind": "visits"}, "runs": 2000, "episodes": 1000, "seed": 0} | agent
    [trained] = train("ten-armed-testbed", metrics=["optimal_actions"], **job)
    summary, curve = trained.summary(), trained.curve(window=100)
    # Each is within about three standard errors.
    assert summary.mean_return.mean == pytest.approx(mean, abs=0.04)
    assert summary.final_return.mean == pytest.approx(last, abs=0.04)
    assert curve.optimal_actions.mean[-1] == pytest.approx(optimal, abs=0.03)
    assert summary.diverged_runs == 0


def test_the_noise_is_normal_and_leaves_the_grades_as_they_are():
    layout = Layout(table=[[[[1, 0, 3, True]]]], reward_noise=2)
    [trained] = train(layout, episodes=100_000, seed=0)
    noise = (trained.episodes()["returns"] - 3) / 2
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.01)
    assert (np.abs(noise) > 1.96).mean() == pytest.approx(0.05, abs=0.002)
    assert trained.policy().evaluation.value == 3


def test_with_a_horizon_the_random_policys_mean_regret_is_its_gap():
    layout = catalogue()["river-swim"].changed(horizon=20, gamma=1)
    metrics = ["regrets", "cumulative_regrets"]
    [trained] = train(layout, algorithm="random", episodes=2000, runs=50, seed=0, metrics=metrics)
    regrets = trained.episodes()["regrets"]
    assert regrets.mean() == pytest.approx(6511.4966 - 65.4905, rel=0.01)
    assert trained.curve().cumulative_regrets.mean[-1] == pytest.approx(regrets.sum() / 50)


@pytest.mark.parametrize("length", ["episodes", "total_steps"])
def test_a_quarter_of_the_random_policys_actions_are_optimal_in_a_corridor(length):
    job = {"algorithm": "random", "metrics": ["optimal_actions"], "runs": 50, "seed": 0}
    [trained] = train(Layout(grid=["S......G"], max_steps=5), **job, **{length: 1000})
    assert trained.curve(window=200).optimal_actions.mean[-1] == pytest.approx(0.25, abs=0.01)


class Sized(Learner):
    size: float = 1.0
    world: float = 1.0

    def update(self, s, a, r, s2, terminal):
        self.q[s, a] = self.size * self.world


def test_a_learner_that_declares_a_name_keeps_it():
    job = {"algorithm": Sized, "compiled": False, "episodes": 1, "seed": 0}
    small, large = train("random-maze", world=0.5, sweep={"size": [2, 4]}, **job)
    assert (small.q().shape, small.q().max(), large.q().max()) == ((81, 4), 1, 2)
