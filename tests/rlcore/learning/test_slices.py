"""Results depend on the spec and the seed alone, and a slice is bounded."""

import hashlib
import io
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.learning.algorithms import ALGORITHMS
from rlcore.learning.convergence import settling_episodes
from rlcore.learning.loop import run_episodes
from rlcore.learning.plan import plan_job
from rlcore.learning.slices import advance
from rlcore.learning.spec import JobSpec
from rlcore.learning.train import train, warm_up
from rlcore.statistics.moments import gather
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

LEARNERS = [name for name, entry in ALGORITHMS.items() if entry.kind != "planner"]
TWO_STARTS = Layout(grid=["S..G", ".#.X", "S.C."], slip=0.2, max_steps=15)


def streams(blocks):
    """Each stream's bytes, checking that its blocks follow one another without a gap."""
    joined, rows = {}, {}
    for kind, first, block in blocks:
        assert first == rows.get(kind, 0)
        rows[kind] = first + len(block)
        joined[kind] = joined.get(kind, b"") + block.tobytes()
    return joined


def slices(layout, budget, **fields):
    """Every slice of a job, with each checkpoint saved and loaded as a server would."""
    plan = plan_job(JobSpec(layout="x", **fields), layout, 1)
    variant = pickle.loads(pickle.dumps(plan.variants[0]))
    for batch in plan.batches:
        checkpoint, done = None, False
        while not done:
            piece = advance(compile_layout(layout), variant, batch, checkpoint, budget)
            assert sum(array.nbytes for array in piece.checkpoint.values()) <= plan.working_bytes
            yield piece
            np.savez(saved := io.BytesIO(), **piece.checkpoint)
            checkpoint, done = dict(np.load(io.BytesIO(saved.getvalue()))), piece.done


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_warming_up_leaves_nothing_to_compile(algorithm):
    warm_up()
    kernels = run_episodes, gather, settling_episodes
    assert all(kernel.signatures for kernel in kernels)
    train(TWO_STARTS, algorithm=algorithm, runs=2)[0].curve()
    assert [len(kernel.signatures) for kernel in kernels] == [1, 1, 1]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@settings(derandomize=True, deadline=None, max_examples=4)
@given(budget=st.integers(1, 300), seed=st.integers(0, 2**53 - 3))
def test_any_slicing_gives_the_same_bits(algorithm, budget, seed):
    fields = {"algorithm": algorithm, "seed": seed}
    if algorithm in LEARNERS:
        fields |= {"episodes": 12, "runs": 3}
    [whole] = train(TWO_STARTS, budget=10**9, **fields)
    [sliced] = train(TWO_STARTS, budget=budget, **fields)
    assert streams(sliced.blocks) == streams(whole.blocks)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_saved_checkpoint_resumes_exactly(algorithm):
    fields = {"algorithm": algorithm, "seed": 1}
    if algorithm in LEARNERS:
        fields |= {"episodes": 4, "runs": 2}
    pieces = list(slices(TWO_STARTS, 7, **fields))
    [whole] = train(TWO_STARTS, **fields)
    assert len(pieces) > 2
    assert streams(block for piece in pieces for block in piece.blocks) == streams(whole.blocks)
    assert pieces[-1].steps == whole.results()["steps"].sum()
    assert [piece.progress == 1 for piece in pieces] == [piece.done for piece in pieces]
    assert all(0 <= piece.progress <= 1 for piece in pieces)


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_any_run_can_be_repeated_alone(algorithm):
    [many] = train(TWO_STARTS, algorithm=algorithm, episodes=60, runs=5, seed=10)
    [alone] = train(TWO_STARTS, algorithm=algorithm, episodes=60, seed=13)
    assert many.episodes()[3].tobytes() == alone.episodes().tobytes()
    assert many.results()[3].tobytes() == alone.results().tobytes()
    assert many.episodes()[2].tobytes() != alone.episodes().tobytes()
    if algorithm != "random":
        assert many.q(3).tobytes() == alone.q().tobytes()


def test_slicing_leaves_gathered_moments_alone():
    fields = {"episodes": 3000, "runs": 12, "seed": 0}
    [(_, whole)] = train(TWO_STARTS, **fields)[0].batches
    [(_, sliced)] = train(TWO_STARTS, budget=997, **fields)[0].batches
    assert whole.tobytes() == sliced.tobytes()


@pytest.mark.parametrize(
    ("fields", "most"), [({}, 1000), ({"algorithm": "dyna_q", "planning_steps": 99}, 10)]
)
def test_a_slice_ends_in_mid_episode_and_planning_counts(fields, most):
    walled_in = Layout(grid=["S#G"], max_steps=10**9)
    piece = next(slices(walled_in, 1000, **fields))
    assert (piece.steps, piece.blocks, piece.done) == (most, [], False)


def test_a_slices_blocks_are_bounded_whatever_the_budget():
    for fields in ({"episodes": 300_000}, {"episodes": 1, "runs": 3000}):
        for piece in slices(Layout(grid=["SG" + "." * 200]), 10**12, seed=0, **fields):
            assert sum(block.rows.nbytes for block in piece.blocks) < 5 * 2**20


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_plans_estimates_are_upper_bounds(algorithm):
    plan = plan_job(JobSpec(layout="x", algorithm=algorithm, seed=0), TWO_STARTS, 1)
    [trained] = train(TWO_STARTS, algorithm=algorithm, seed=0)
    assert sum(block.rows.nbytes for block in trained.blocks) <= plan.stored_bytes
    assert trained.results()["steps"].sum() <= plan.most_steps


def test_a_huge_world_keeps_fewer_snapshots():
    room = Layout(grid=["SG" + "." * 298] + ["#" * 300] * 299)
    [trained] = train(room, seed=0)
    assert 1 < len(trained.snapshots().episodes) <= 4
    assert trained.snapshots().episodes[-1] == 500


# Recorded from the first release. Users rely on these bits, so a change here is a breaking one.
PINNED = {
    "q_learning": "1d12c67db9da9ffb",
    "sarsa": "6857f6a0bcc3eb66",
    "expected_sarsa": "f982704d7b4da5eb",
    "double_q_learning": "6055d72afc286177",
    "monte_carlo": "c979bb5e6731567d",
    "n_step_sarsa": "294e6420400e79d0",
    "sarsa_lambda": "03986a536032b4a5",
    "q_lambda": "fc3ae3b5a6463566",
    "dyna_q": "54ef4f3bbf18fb5d",
    "random": "efd92371c93647b0",
}


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_seeded_runs_keep_their_bits(algorithm):
    fields = {"algorithm": algorithm, "episodes": 200, "runs": 2, "seed": 7}
    if algorithm != "random":
        fields["alpha"] = {"kind": "exponential", "start": 0.5, "end": 0.05}
    stored = streams(train(catalogue()["slippery-5x5"], **fields)[0].blocks)
    digest = hashlib.sha256(stored["episodes"] + stored.get("q", b""))
    assert digest.hexdigest()[:16] == PINNED[algorithm]
