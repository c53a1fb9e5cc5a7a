"""The planners, run as jobs."""

import numpy as np
import pytest

from rlcore.learning.train import train
from rlcore.refusal import Refusal
from rlcore.worlds.layout import Layout

PLANNERS = ["value_iteration", "policy_iteration"]


def costly(*rows, **fields):
    return Layout(grid=rows, step_reward=-1, tiles={"G": {"kind": "goal"}}, **fields)


def test_value_iteration_takes_43_sweeps_on_the_slippery_grid():
    [trained] = train("slippery-5x5", algorithm="value_iteration")
    policy, summary, curve = trained.policy(), trained.summary(), trained.curve()
    assert (policy.iterations, policy.converged) == (43, True)
    assert (summary.iterations, summary.converged, summary.notes) == (43, True, [])
    assert summary.final_return is None
    assert curve.episodes.tolist() == list(range(1, 44))
    assert curve.residuals.mean[0] == pytest.approx(0.76)
    assert curve.residuals.mean[-1] < 1e-10 <= curve.residuals.mean[-2]
    assert curve.returns is None
    assert trained.curve(points=2).episodes.tolist() == [22, 43]
    with pytest.raises(Refusal, match="not smoothed"):
        trained.curve(window=5)


@pytest.mark.parametrize("algorithm", PLANNERS)
def test_planners_find_the_slippery_grids_optimum(algorithm):
    [trained] = train("slippery-5x5", algorithm=algorithm)
    policy = trained.policy()
    for values in (policy.values, policy.estimates, trained.q().max(axis=1)):
        assert values[[3, 20]] == pytest.approx([0.911017, 0.113876], abs=1e-6)
    assert policy.actions[[23, 24]].tolist() == [3, 3]
    assert policy.evaluation.optimal


def test_snapshots_show_value_spreading():
    layout = Layout(grid=["S...G"], step_reward=0, gamma=0.5)
    [trained] = train(layout, algorithm="value_iteration", snapshot_every=1)
    assert trained.snapshots().episodes.tolist() == [1, 2, 3, 4, 5]
    assert trained.policy(at=1).estimates.tolist() == [0, 0, 0, 1, 0]
    assert trained.policy(at=3).estimates.tolist() == [0, 0.25, 0.5, 1, 0]
    assert (trained.policy(at=3).iterations, trained.policy(at=5).converged) == (3, True)


def test_a_sweep_shows_where_the_trap_starts_to_win():
    sweep = {"step_reward": [-0.5, -1.9, -2.0]}
    variants = train("trap-4x3", algorithm="value_iteration", sweep=sweep)
    assert [trained.summary().success_rate.mean for trained in variants] == [1, 1, 0]


@pytest.mark.parametrize("algorithm", PLANNERS)
@pytest.mark.parametrize(
    ("layout", "value"),
    [
        (costly("S.G", gamma=1), -2),
        (costly("S#G", gamma=0.99), -100),
        (costly("G...G", ".....", "..S..", ".....", "G...G", gamma=1), -4),
        (Layout(grid=["S.G"], step_reward=0, tiles={"G": {"kind": "goal"}}), 0),
    ],
)
def test_planners_stop_at_the_right_value(algorithm, layout, value):
    policy = train(layout, algorithm=algorithm)[0].policy()
    assert policy.converged
    assert policy.evaluation.value == pytest.approx(value)


@pytest.mark.parametrize("algorithm", PLANNERS)
@pytest.mark.parametrize(
    ("layout", "cause"),
    [(costly("S#G"), "no goal can be reached"), (Layout(grid=["S.G"], step_reward=1), "cycle")],
)
def test_an_optimum_that_is_not_finite_gets_a_note(algorithm, layout, cause):
    [trained] = train(layout, algorithm=algorithm, gamma=1)
    assert any(cause in note for note in trained.summary().notes)
    assert trained.policy().evaluation.optimal_value is None


def test_the_iteration_cap_is_reported():
    summary = train("slippery-5x5", algorithm="value_iteration", max_iterations=5)[0].summary()
    assert (summary.iterations, summary.converged) == (5, False)
    assert any("max_iterations" in note for note in summary.notes)


def test_value_iteration_says_when_the_exact_evaluation_disagrees():
    # A loops for 0, or takes 1 to B, which ends with −2.
    table = [[[(1, 0, 0, False)], [(1, 1, 1, False)]], [[(1, 1, -2, True)]] * 2]
    [trained] = train(Layout(table=table, start=[1, 0], gamma=1), algorithm="value_iteration")
    assert trained.policy().estimates[0] == 1
    assert trained.policy().evaluation.optimal_value == 0
    assert any("exact evaluation disagrees" in note for note in trained.summary().notes)


def test_walls_have_no_estimate():
    [trained] = train("trap-4x3", algorithm="value_iteration")
    assert np.flatnonzero(np.isnan(trained.policy().estimates)).tolist() == [5]
