"""Results depend on the spec and the seed alone, and a slice is bounded."""

import hashlib
import io
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.learning.plan import plan_job
from rlcore.learning.records import read_all
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.running.batches import advance
from rlcore.learning.spec import job_spec
from rlcore.learning.train import train
from rlcore.view import to_json
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.layout import Layout

ALGORITHMS = built_in_algorithms()
LEARNERS = [name for name, entry in ALGORITHMS.items() if entry.kind != "planner"]
MEASURED = ["final_return", "mean_return", "mean_error", "episodes_to_converge", "steps"]
TILES = {"kind": "tiles", "tilings": 3, "bins": 2}
TWO_STARTS = Layout(grid=["S..G", ".#.X", "S.C."], slip=0.2, max_steps=15, features=TILES)


MOVED_WALL = Layout(grid=["..#G", "S..X", "#.C."], slip=0.2, max_steps=15)


def streams(chunks):
    """Each stream's rows as bytes, by position. No row may come twice."""
    rows = {}
    for kind, first, chunk in chunks:
        for position in range(len(chunk)):
            assert (kind, first + position) not in rows
            rows[kind, first + position] = chunk[position : position + 1].tobytes()
    return rows


def planned(layout, **fields):
    return plan_job(job_spec(ALGORITHMS)(layout="x", **fields), [layout], ALGORITHMS, 1)


def slices(layout, budget, **fields):
    """Every slice of a job, with each checkpoint saved and loaded as a server would."""
    plan = planned(layout, **fields)
    variant = pickle.loads(pickle.dumps(plan.variants[0]))
    for batch in plan.batches:
        checkpoint, done = None, False
        while not done:
            piece = advance(variant.worlds([layout]), variant, batch, checkpoint, budget=budget)
            yield piece
            np.savez(saved := io.BytesIO(), **piece.checkpoint)
            checkpoint, done = dict(np.load(io.BytesIO(saved.getvalue()))), piece.done


@pytest.mark.parametrize(
    "algorithm", ["sarsa_lambda", "dyna_q_plus", "n_step_td", "actor_critic", "random", "tdc"]
)
@pytest.mark.parametrize("length", [{"episodes": 30}, {"total_steps": 150}])
def test_slices_and_plain_python_change_no_bit_with_changes_or_metrics(algorithm, length):
    changes = [{"after_steps": 31, "layout": MOVED_WALL}, {"after_steps": 77, "layout": TWO_STARTS}]
    metrics = ["regrets", "gaps"] + ["errors"] * (algorithm not in ("actor_critic", "random"))
    fields = length | {"algorithm": algorithm, "changes": changes, "metrics": metrics, "runs": 8}
    if algorithm != "random":
        fields["alpha"] = {"start": 0.5, "end": 0.1}
    [whole] = train(TWO_STARTS, seed=2, **fields)
    for way in ({"budget": 1}, {"budget": 13}, {"compiled": False}):
        [other] = train(TWO_STARTS, seed=2, **fields, **way)
        assert streams(other.chunks) == streams(whole.chunks)
        assert to_json(other.curve()) == to_json(whole.curve())


@pytest.mark.parametrize("algorithm", ["q_learning", "n_step_td", "actor_critic"])
@pytest.mark.parametrize("length", [{"episodes": 40}, {"total_steps": 60}])
@pytest.mark.parametrize("changes", [[], [{"after_steps": 31, "layout": MOVED_WALL}]])
def test_runs_that_take_turns_in_the_lanes_keep_their_own_bits(algorithm, length, changes):
    fields = length | {"algorithm": algorithm, "changes": changes, "metrics": ["regrets", "gaps"]}
    [many] = train(TWO_STARTS, seed=0, runs=150, **fields)
    [sliced] = train(TWO_STARTS, seed=0, runs=150, budget=41, **fields)
    assert streams(sliced.chunks) == streams(many.chunks)
    assert to_json(sliced.curve()) == to_json(many.curve())
    [points] = length.values()
    for run in (0, 63, 64, 149):
        [alone] = train(TWO_STARTS, seed=run, **fields)
        assert many.episodes(run).tobytes() == alone.episodes(0).tobytes()
        assert to_json(many.policy(run)) == to_json(alone.policy())
        gaps = read_all(many.read, "gaps", (run + 1) * points, np.float64, run * points)
        assert gaps.tolist() == alone.curve().gaps.mean.tolist()


@given(runs=st.integers(1, 100_000), episodes=st.integers(1, 10**6))
def test_every_run_is_in_exactly_one_batch(runs, episodes):
    batches = planned(TWO_STARTS, runs=runs, episodes=episodes).batches
    stops = [batch.first_run + batch.runs for batch in batches]
    assert [batch.first_run for batch in batches] == [0, *stops[:-1]]
    assert stops[-1] == runs


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_plain_python_gives_the_bits_of_compiled_code(algorithm):
    fields = {"algorithm": algorithm, "episodes": 10, "runs": 8, "seed": 4}
    [compiled], [plain] = (train(TWO_STARTS, compiled=way, **fields) for way in (True, False))
    assert streams(plain.chunks) == streams(compiled.chunks)


@pytest.mark.parametrize(("n_actions", "in_second_state"), [(4, 4), (6, 6), (11, 3)])
def test_the_loops_compiled_for_long_jobs_give_the_same_bits(n_actions, in_second_state):
    arms = [[(0.5, 0, -arm, arm == 0), (0.5, 1, arm % 3, True)] for arm in range(n_actions)]
    layout = Layout(table=[arms, arms[:in_second_state]], start=[0.5, 0.5])
    fields = {"epsilon": 0.3, "seed": 0}
    [short] = train(layout, episodes=300, runs=2, **fields)
    [alone], [many] = (train(layout, episodes=400_000 // n, runs=n, **fields) for n in (1, 100))
    assert alone.episodes(0)[:300].tobytes() == short.episodes(0).tobytes()
    assert many.episodes(1)[:300].tobytes() == short.episodes(1).tobytes()
    assert alone.q(at=300).tobytes() == many.q(at=300).tobytes() == short.q().tobytes()


def test_a_few_long_runs_go_one_by_one_and_give_the_bits_of_a_group():
    [few], [many] = (train(TWO_STARTS, episodes=1500, runs=runs, seed=3) for runs in (3, 8))
    [sliced] = train(TWO_STARTS, episodes=1500, runs=3, seed=3, budget=997)
    assert few.episodes().tobytes() == many.episodes()[:3].tobytes()
    assert streams(sliced.chunks) == streams(few.chunks)


def test_a_checkpoint_is_never_resumed_by_another_learner():
    piece, plan = next(slices(TWO_STARTS, 3)), planned(TWO_STARTS, algorithm="sarsa")
    [variant], [batch] = plan.variants, plan.batches
    with pytest.raises(ValueError, match="not written by this sarsa"):
        advance(variant.worlds([TWO_STARTS]), variant, batch, piece.checkpoint)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@settings(derandomize=True, deadline=None, max_examples=4)
@given(budget=st.integers(1, 300), seed=st.integers(0, 2**53 - 9))
def test_any_slicing_gives_the_same_bits(algorithm, budget, seed):
    fields = {"algorithm": algorithm, "seed": seed}
    if algorithm in LEARNERS:
        fields |= {"episodes": 12, "runs": 9 if seed % 2 else 1}  # In lockstep, or alone.
    [whole] = train(TWO_STARTS, budget=10**9, **fields)
    [sliced] = train(TWO_STARTS, budget=budget, **fields)
    assert streams(sliced.chunks) == streams(whole.chunks)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_saved_checkpoint_resumes_exactly(algorithm):
    fields = {"algorithm": algorithm, "seed": 1}
    if algorithm in LEARNERS:
        fields |= {"episodes": 4, "runs": 2}
    pieces = list(slices(TWO_STARTS, 1, **fields))
    [whole] = train(TWO_STARTS, **fields)
    assert len(pieces) > 2
    assert streams(chunk for piece in pieces for chunk in piece.chunks) == streams(whole.chunks)
    assert pieces[-1].steps == whole.results()["steps"].sum()
    assert [piece.progress == 1 for piece in pieces] == [piece.done for piece in pieces]
    assert all(0 <= piece.progress <= 1 for piece in pieces)


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_any_run_can_be_repeated_alone(algorithm):
    [many] = train(TWO_STARTS, algorithm=algorithm, episodes=60, runs=11, seed=10)
    [alone] = train(TWO_STARTS, algorithm=algorithm, episodes=60, seed=13)
    assert many.episodes()[3].tobytes() == alone.episodes().tobytes()
    assert many.results()[MEASURED][3].item() == pytest.approx(
        alone.results()[MEASURED][0].item(), 0, 0, True
    )
    assert many.results()["grade"][3].tobytes() == alone.results()["grade"].tobytes()
    assert many.episodes()[2].tobytes() != alone.episodes().tobytes()
    if ALGORITHMS[algorithm].has_q:
        assert many.q(3).tobytes() == alone.q().tobytes()


def test_slicing_leaves_gathered_moments_alone():
    fields = {"episodes": 3000, "runs": 12, "seed": 0}
    [(_, whole)] = train(TWO_STARTS, **fields)[0].batches
    [(_, sliced)] = train(TWO_STARTS, budget=997, **fields)[0].batches
    assert whole.tobytes() == sliced.tobytes()


@pytest.mark.parametrize("fields", [{}, {"algorithm": "dyna_q", "planning_steps": 100_000}])
def test_a_slice_ends_by_itself_in_the_middle_of_an_endless_episode(fields):
    piece = next(slices(Layout(grid=["S#G"], max_steps=10**9), 10**12, **fields))
    assert 0 < piece.steps < 10**9
    assert (piece.chunks, piece.done) == ([], False)


def test_a_slices_chunks_are_bounded_whatever_the_budget():
    for fields in ({"episodes": 300_000}, {"episodes": 1, "runs": 3000}):
        for piece in slices(Layout(grid=["SG" + "." * 200]), 10**12, seed=0, **fields):
            assert sum(chunk.rows.nbytes for chunk in piece.chunks) < 12 * 2**20


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_plans_estimates_are_upper_bounds(algorithm):
    plan = planned(TWO_STARTS, algorithm=algorithm, seed=0)
    [trained] = train(TWO_STARTS, algorithm=algorithm, seed=0)
    assert sum(chunk.rows.nbytes for chunk in trained.chunks) <= plan.stored_bytes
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


@pytest.mark.parametrize("algorithm", PINNED)
def test_seeded_runs_keep_their_bits(algorithm):
    fields = {"algorithm": algorithm, "episodes": 200, "runs": 2, "seed": 7}
    if algorithm != "random":
        fields["alpha"] = {"kind": "exponential", "start": 0.5, "end": 0.05}
    [trained] = train(catalogue()["slippery-5x5"], **fields)
    tables = [] if algorithm == "random" else [trained.q(run).tobytes() for run in range(2)]
    digest = hashlib.sha256(b"".join([trained.episodes().tobytes(), *tables]))
    assert digest.hexdigest()[:16] == PINNED[algorithm]
