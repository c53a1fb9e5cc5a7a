"""A spec is taken as clients send it, checked, filled in and divided."""

import json
import keyword

import pytest
from pydantic import ValidationError

from rlcore.learning.descriptions import describe_algorithms
from rlcore.learning.plan import plan_job
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.spec import job_spec
from rlcore.refusal import Refusal
from rlcore.view import to_json
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.layout import Layout

ALGORITHMS = built_in_algorithms()
JobSpec = job_spec(ALGORITHMS)


def layout_for(algorithm):
    return "short-corridor" if ALGORITHMS[algorithm].produces.linear else "trap-4x3"


def plan(layout="cliff-walking", **fields):
    return plan_job(JobSpec(layout=layout, **fields), [catalogue()[layout]], ALGORITHMS, 1000)


def test_the_defaults_are_filled_in():
    spec = plan("obstacles-5x5").spec
    assert 0 <= spec.pop("seed") < 2**31
    assert spec == {
        "layout": "obstacles-5x5",
        "algorithm": "q_learning",
        "episodes": 500,
        "gamma": 0.95,
        "max_steps": 100,
        "alpha": 0.1,
        "epsilon": {"kind": "linear", "start": 1.0, "end": 0.05, "fraction": 0.8},
        "exploration": "epsilon_greedy",
        "initial_q": 0,
        "runs": 1,
        "sweep": {},
    }


def test_training_always_has_a_cap_and_zero_is_a_seed():
    [variant] = plan(seed=0, gamma=0).variants
    assert (variant.max_steps, variant.seed, variant.gamma) == (10_000, 0, 0)


@pytest.mark.parametrize(
    "fields",
    [
        *JobSpec.model_json_schema()["examples"],
        *({"algorithm": name, "layout": layout_for(name)} for name in ALGORITHMS),
        {"algorithm": "monte_carlo", "sample_average": True, "name": "mine"},
        {"runs": 3, "sweep": {"algorithm": ["dyna_q", "random", "policy_iteration"], "slip": 0.1}},
        {
            "total_steps": 9,
            "exploration": "softmax",
            "alpha": {"kind": "visits"},
            "metrics": "gaps",
        },
        {"algorithm": "td_0", "sweep": {"policy": ["optimal", {"actions": "up"}]}},
        {"sweep": {"alpha": [0.5, {"start": 1, "end": 0}], "gamma": [0.5, 1]}},
    ],
)
def test_a_plans_spec_can_be_posted_again(fields):
    first = plan(**fields)
    assert plan(**json.loads(json.dumps(first.spec))) == first


def test_variants_are_ordered_by_name_with_the_last_varying_fastest():
    variants = plan(sweep={"slip": [0, 0.2], "alpha": [0.5, 0.1]}).variants
    assert [tuple(variant.params.items()) for variant in variants] == [
        (("alpha", alpha), ("slip", slip)) for alpha in (0.5, 0.1) for slip in (0, 0.2)
    ]
    assert (variants[1].settings["alpha"], variants[1].layout_numbers) == (0.5, {"slip": 0.2})


def test_values_are_taken_as_r_sends_them():
    sent = plan(
        seed=[1.0],
        algorithm=["sarsa"],
        alpha=[0.5],
        gamma={},
        epsilon={"start": [1], "end": [0], "kind": None},
        sweep={"episodes": 10.0, "initial_q": [[1], [2]], "slip": None},
    )
    sweep = {"episodes": [10], "initial_q": [1, 2]}
    assert sent == plan(
        seed=1, algorithm="sarsa", alpha=0.5, epsilon={"start": 1, "end": 0}, sweep=sweep
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", 0),
        ("alpha", float("nan")),
        ("alpha", True),
        ("alpha", "0.1"),
        ("alpha", {"start": 0, "end": 0.1}),
        ("epsilon", 1.5),
        ("epsilon", {"start": 1}),
        ("epsilon", {"kind": "exponential", "start": 1, "end": 0}),
        ("episodes", 1.5),
        ("episodes", 0),
        ("gamma", 2),
        ("max_steps", 0),
        ("algorithm", "ppo"),
        ("initial_q", float("inf")),
        ("learning_rate", 0.1),
    ],
)
def test_a_bad_value_is_refused_once_whether_set_or_swept(name, value):
    for fields, place in (({name: value}, (name,)), ({"sweep": {name: [value]}}, ("sweep", name))):
        with pytest.raises(ValidationError) as caught:
            JobSpec(layout="x", **fields)
        [error] = caught.value.errors()
        assert error["loc"][: len(place)] == place


@pytest.mark.parametrize("sweep", [{"slip": [2]}, {"alpha": []}, {"seed": [1]}, {"gamma": [None]}])
def test_a_bad_sweep_is_refused(sweep):
    with pytest.raises(ValidationError, match=next(iter(sweep))):
        JobSpec(layout="x", sweep=sweep)


@pytest.mark.parametrize(
    ("fields", "code", "field"),
    [
        ({"n_steps": 3}, "unused_parameter", "n_steps"),
        ({"sweep": {"theta": [0.1]}}, "unused_parameter", "sweep.theta"),
        ({"algorithm": "random", "epsilon": 0.1}, "unused_parameter", "epsilon"),
        ({"algorithm": "value_iteration", "episodes": 5}, "unused_parameter", "episodes"),
        ({"algorithm": "value_iteration", "runs": 5}, "unused_parameter", "runs"),
        (
            {"algorithm": "monte_carlo", "sample_average": True, "alpha": 0.1},
            "unused_parameter",
            "alpha",
        ),
        ({"episodes": 5, "total_steps": 5}, "unused_parameter", "episodes"),
        ({"temperature": 2}, "unused_parameter", "temperature"),
        ({"exploration": "ucb", "epsilon": 0.1}, "unused_parameter", "epsilon"),
        ({"algorithm": "reinforce", "critic_alpha": 0.1}, "unused_parameter", "critic_alpha"),
        ({"algorithm": "reinforce", "metrics": ["errors"]}, "unused_parameter", "metrics"),
        ({"algorithm": "td_0", "policy": {"actions": [0, 1]}}, "bad_policy", "policy"),
        (
            {"algorithm": "prioritized_sweeping", "planning_steps": 0},
            "invalid_field",
            "planning_steps",
        ),
        ({"alpha": 0.1, "sweep": {"alpha": [0.2]}}, "set_and_swept", "alpha"),
        ({"algorithm": "monte_carlo", "max_steps": 10**9}, "episode_too_long", "max_steps"),
        ({"seed": 2**53 - 1, "runs": 2}, "bad_seed", "seed"),
        ({"episodes": 10_001, "snapshot_every": 1}, "too_many_snapshots", "snapshot_every"),
        (
            {"sweep": dict.fromkeys(["alpha", "gamma", "slip", "epsilon"], [0.5] * 1000)},
            "too_many_variants",
            "sweep",
        ),
    ],
)
def test_a_job_that_would_not_do_what_it_says_is_refused(fields, code, field):
    with pytest.raises(Refusal) as caught:
        plan(**fields)
    assert (caught.value.code, caught.value.field) == (code, field)


def test_a_table_has_no_grid_numbers_to_sweep():
    table = Layout(table=[[[(1, 0, 1, True)]]], start=[1])
    with pytest.raises(Refusal, match="no `slip`"):
        plan_job(JobSpec(layout="x", sweep={"slip": [0.1]}), [table], ALGORITHMS, 10)


def test_a_parameter_needs_only_one_user_and_a_planner_runs_once():
    mixed = plan(runs=7, planning_steps=3, sweep={"algorithm": ["dyna_q", "value_iteration"]})
    assert [(v.runs, v.length, v.planner) for v in mixed.variants] == [
        (7, 500, False),
        (1, 0, True),
    ]
    assert mixed.runs == 8


def test_the_descriptions_are_enough_to_build_a_form():
    described = set()
    for algorithm in json.loads(to_json(describe_algorithms(ALGORITHMS))):
        defaults = {each["name"]: each["default_value"] for each in algorithm["parameters"]}
        plan(layout_for(algorithm["name"]), algorithm=algorithm["name"], **defaults)
        described |= defaults.keys()
        for parameter in algorithm["parameters"]:
            assert parameter["description"]
            assert not keyword.iskeyword(parameter["name"])
            assert "$ref" not in str(parameter["schema"])
    assert described == JobSpec.model_fields.keys() - {
        "algorithm",
        "layout",
        "name",
        "seed",
        "runs",
        "world",
        "sweep",
        "changes",
        "metrics",
        "keep",
    }
    schemas = {each.name: each.schema for each in describe_algorithms(ALGORITHMS)[0].parameters}
    assert schemas["gamma"] == {"type": "number", "minimum": 0, "maximum": 1}
    number, schedule, _ = schemas["alpha"]["anyOf"]
    assert number == {"type": "number", "exclusiveMinimum": 0, "maximum": 1}
    assert schedule["required"] == ["start", "end"]
