"""A run's policy, Q-table and snapshots are read back, or refused with the cause."""

import json
from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from rlcore.learning.descriptions import describe_algorithms
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.train import train
from rlcore.refusal import Refusal
from rlcore.statistics.summaries import compare
from rlcore.view import to_json


def refusal(read, *arguments):
    with pytest.raises(Refusal) as caught:
        read(*arguments)
    return caught.value


def test_a_snapshot_is_the_run_as_it_stood():
    [long] = train("obstacles-5x5", epsilon=0.2, episodes=120, runs=2, seed=0)
    [short] = train("obstacles-5x5", epsilon=0.2, episodes=7, seed=0)
    snapshots = long.snapshots()
    assert snapshots.episodes.tolist() == [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 120]
    assert long.q(at=7).tobytes() == short.q().tobytes()
    assert long.policy(at=7).evaluation == short.policy().evaluation
    assert snapshots.gaps[4] == short.policy().evaluation.gap
    assert to_json(long.policy(at=120)) == to_json(long.policy())


@pytest.mark.parametrize("budget", [100, 10**9])
def test_a_snapshot_that_is_costly_to_grade_is_graded_whole_when_read(budget):
    fields = {"epsilon": 0.2, "max_steps": 10**6, "seed": 0, "budget": budget}
    [long] = train("slippery-5x5", episodes=120, **fields)
    [short] = train("slippery-5x5", episodes=100, **fields)
    assert long.policy(at=100).evaluation == short.policy().evaluation
    assert long.policy(at=100).evaluation.expected_length > 8
    assert long.snapshots().gaps[-2] == short.policy().evaluation.gap


@pytest.mark.parametrize(
    "fields",
    [
        {"algorithm": "policy_iteration"},
        {"algorithm": "actor_critic", "episodes": 20},
        {"algorithm": "monte_carlo_prediction", "episodes": 20},
        {"total_steps": 3000, "changes": {"after_steps": 400, "layout": "blocking-maze-after"}},
    ],
)
def test_the_listed_gap_of_each_snapshot_is_the_one_of_its_policy(fields):
    [trained] = train("blocking-maze", seed=0, **fields)
    listed = trained.snapshots()
    gaps = [trained.policy(at=at).evaluation.gap for at in listed.episodes.tolist()]
    assert listed.gaps.tolist() == pytest.approx(gaps)
    assert gaps[0] > 0


def test_snapshots_can_be_evenly_spaced():
    [trained] = train("trap-4x3", episodes=25, snapshot_every=10)
    assert trained.snapshots().episodes.tolist() == [10, 20, 25]


def test_what_is_not_there_is_refused():
    [trained] = train("trap-4x3", runs=2)
    assert refusal(trained.q, 0, 11).detail.endswith("10, 15")
    assert refusal(trained.policy, 1, 10).code == "unknown_snapshot"
    unfinished = [chunk for chunk in trained.chunks if chunk.name.startswith("snapshot")]
    running = replace(trained, chunks=unfinished)
    assert refusal(running.q).code == refusal(running.policy).code == "not_ready"
    assert running.policy(at=10).converged is None


def test_the_baseline_has_a_policy_but_no_q_table():
    [trained] = train("frozen-lake", algorithm="random", runs=2)
    assert trained.policy(1).evaluation.success_rate == pytest.approx(0.013940, abs=1e-6)
    assert refusal(trained.q).code == "no_q_table"
    assert len(trained.snapshots().episodes) == 0


@pytest.mark.parametrize("algorithm", ["q_learning", "random", "value_iteration"])
def test_every_view_is_json_with_the_fields_that_its_schema_names(algorithm):
    [trained] = train("trap-4x3", algorithm=algorithm, runs=1 if "iteration" in algorithm else 2)
    comparison = compare(trained.results(), trained.results())
    views = trained.policy(), trained.summary(), trained.curve(), trained.snapshots(), comparison
    for view in (*views, describe_algorithms(built_in_algorithms())[0]):
        schema = TypeAdapter(type(view)).json_schema(mode="serialization")
        assert json.loads(to_json(view)).keys() == schema["properties"].keys()
