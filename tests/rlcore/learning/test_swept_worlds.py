"""Settings whose meaning depends on the world of a variant or of a run."""

import pytest

from rlcore.learning.plan import plan_job
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.spec import job_spec
from rlcore.refusal import Refusal
from rlcore.worlds.any_layout import as_layout


def planned(layout, **fields):
    spec = job_spec(built_in_algorithms())(layout="any", **fields)
    return plan_job(spec, [as_layout(layout)], built_in_algorithms(), 10).variants


def test_the_default_step_size_follows_a_swept_reward():
    fields = {"algorithm": "linear_reinforce", "features": {"kind": "groups", "bins": 2}}
    variants = planned(["S.G"], sweep={"step_reward": [-1, -5]}, **fields)
    assert [each.settings["alpha"] for each in variants] == [1 / 20, 1 / 100]


def test_a_planner_cannot_sweep_the_noise():
    with pytest.raises(Refusal, match="remove `reward_noise`"):
        planned(["S.G"], algorithm="value_iteration", sweep={"reward_noise": [0, 1]})


def test_a_given_policy_that_does_not_suit_a_runs_world_says_so():
    family = as_layout("random-maze")
    [any_run] = planned(family, seed=0)
    policy = {"actions": [1 if acts else None for acts in any_run.worlds([family])[0].table.acts]}
    [variant] = planned(family, algorithm="td_0", policy=policy, seed=0, runs=2)
    with pytest.raises(Refusal, match="must suit the world of every run"):
        variant.shared_arrays(variant.worlds([family], run=1)[0])
