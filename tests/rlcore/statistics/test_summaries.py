"""Summaries and comparisons say what the runs came to, with honest intervals."""

import numpy as np
import pytest
from scipy import stats

from rlcore.learning.results.summaries import summarize
from rlcore.learning.train import train
from rlcore.statistics.summaries import compare
from rlcore.worlds.layout import Layout


def interval(estimate):
    return estimate.low, estimate.high


def test_final_figures_average_the_last_episodes_with_students_interval():
    [trained] = train("slippery-5x5", episodes=1000, runs=12, seed=0)
    summary, last = trained.summary(), trained.episodes()[:, -100:]
    for estimate, name in [(summary.final_return, "returns"), (summary.final_length, "lengths")]:
        values = last[name].mean(axis=1)
        assert estimate.mean == pytest.approx(values.mean())
        expected = stats.ttest_1samp(values, 0).confidence_interval()
        assert interval(estimate) == pytest.approx(tuple(expected))
    assert summary.final_success_rate.mean == pytest.approx(last["successes"].mean())


@pytest.mark.parametrize("episodes", [5, 30, 500])
def test_the_optimal_share_has_wilsons_interval(episodes):
    [trained] = train("obstacles-5x5", episodes=episodes, runs=20, seed=0)
    optimal = int(trained.results()["grade"]["optimal"].sum())
    expected = stats.binomtest(optimal, 20).proportion_ci(method="wilson")
    assert interval(trained.summary().optimal_share) == pytest.approx(tuple(expected))


def test_one_run_has_no_interval_and_none_has_no_figures():
    [trained] = train("obstacles-5x5", seed=0)
    summary = trained.summary()
    assert (summary.path_length.mean, summary.gap.mean, summary.notes) == (8, 0, [])
    assert interval(summary.final_return) == interval(summary.optimal_share) == (None, None)
    empty = summarize(trained.variant, trained.results()[:0], True)
    assert (empty.runs, empty.gap, empty.optimal_share, empty.notes) == (0, None, None, [])


def test_too_few_episodes_on_the_lake_are_called_not_optimal():
    summary = train("frozen-lake", seed=0)[0].summary()
    assert summary.gap.mean > 0.001
    assert f"not optimal: it falls {summary.gap.mean:.3g} short" in summary.notes[0]
    assert "0.542" in summary.notes[0]


def test_a_run_that_diverges_says_so():
    fields = {"algorithm": "sarsa_lambda", "alpha": 1, "trace_decay": 1, "gamma": 1, "seed": 0}
    sweep = {"traces": ["accumulating", "replacing"]}
    wild, tame = train("bootcamp-4x4", runs=3, sweep=sweep, **fields)
    assert (wild.summary().diverged_runs, tame.summary().diverged_runs) == (3, 0)
    assert "diverged in 3 of 3 runs" in wild.summary().notes[0]
    assert wild.policy().diverged
    assert np.isfinite(wild.q()).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_run_converges_when_its_greedy_route_last_changes(seed):
    # One step to each state's best action, and no two equally good. The last cell is off the route.
    [trained] = train(Layout(grid=["S....G."]), episodes=60, seed=seed, snapshot_every=1)
    right = [(trained.q(at=at)[:5].argmax(axis=1) == 3).all() for at in range(1, 61)]
    last_wrong = max([at for at, ok in enumerate(right, 1) if not ok], default=0)
    # An action can also change and change back within an episode, which no snapshot shows.
    assert last_wrong + 1 <= trained.summary().episodes_to_converge.mean <= last_wrong + 5


@pytest.mark.parametrize("layout", ["cliff-walking", "obstacles-5x5"])
def test_the_gap_is_nil_from_the_episode_of_convergence_on(layout):
    for seed in range(20):
        [trained] = train(layout, seed=seed, snapshot_every=1)
        converged = int(trained.summary().episodes_to_converge.mean)
        assert trained.snapshots().gaps[0] > 0
        assert (trained.snapshots().gaps[converged - 1 :] == 0).all()


def test_changes_between_equally_good_actions_do_not_count():
    # Two arms that pay by a coin swap places for ever. The first, which pays −1, drops out.
    coin = [(0.5, 0, 0, True), (0.5, 0, 2, True)]
    worse = [(0.5, 0, 0, True), (0.5, 0, 1.9, True)]
    fields = {"episodes": 2000, "epsilon": 1, "runs": 10, "seed": 0}
    equal, unequal = (
        train(Layout(table=[[[(1, 0, -1, True)], coin, arm]], start=[1]), **fields)[0].summary()
        for arm in (coin, worse)
    )
    assert (equal.converged_runs, unequal.converged_runs) == (10, 0)
    assert equal.episodes_to_converge.mean < 10
    assert unequal.episodes_to_converge is None
    assert any("had not converged" in note for note in unequal.notes)


def test_a_comparison_is_paired_by_seed():
    a, b = (
        each.results() for each in train("trap-4x3", runs=15, seed=0, sweep={"alpha": [0.1, 1]})
    )
    comparison = compare(a, b, has_goals=True)
    expected = stats.ttest_rel(a["final_return"], b["final_return"]).confidence_interval()
    assert interval(comparison.final_return) == pytest.approx(tuple(expected))
    assert comparison.runs == 15
    assert compare(a, b, has_goals=False).success_rate is None
    assert compare(a[:0], b[:0]).final_return is None


def test_a_planners_one_result_is_compared_with_every_run():
    sweep = {"algorithm": ["q_learning", "value_iteration"]}
    learner, planner = train("frozen-lake", runs=6, seed=0, sweep=sweep)
    comparison = compare(learner.results(), planner.results())
    assert (comparison.runs, comparison.final_return) == (6, None)
    assert comparison.gap.mean == pytest.approx(learner.summary().gap.mean)


def test_an_interval_stays_within_what_is_possible():
    [trained] = train("cliff-walking", algorithm="sarsa", alpha=0.5, epsilon=0.1, runs=20, seed=0)
    returns, summary = trained.results()["grade"]["expected_return"], trained.summary()
    assert stats.ttest_1samp(returns, 0).confidence_interval().high > 0  # A few runs loop for ever.
    assert summary.expected_return.high == -13
    [pair] = train("cliff-walking", algorithm="sarsa", episodes=40, max_steps=300, runs=2, seed=0)
    curve = pair.curve(window=1)
    assert (curve.returns.high.max(), curve.lengths.low.min()) == (-13, 13)
    assert curve.lengths.high.max() == 300
    lake = train("frozen-lake", runs=3, seed=0)[0].curve(window=1)
    assert lake.returns.low.min() == 0


def test_a_mean_that_leaves_out_runs_carries_its_own_count():
    [trained] = train(
        "cliff-walking", algorithm="sarsa", alpha=0.5, epsilon=0.1, gamma=1, runs=40, seed=0
    )
    summary, results = trained.summary(), trained.results()
    assert summary.runs == summary.final_return.runs == summary.optimal_share.runs == 40
    assert 0 < summary.gap.runs == np.isfinite(results["grade"]["gap"]).sum() < 40
    assert summary.path_length.runs == summary.gap.runs
