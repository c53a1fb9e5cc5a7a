"""A slice of a learner's runs: step them, then grade whatever has finished."""

import numpy as np

from rlcore.arrays import Records
from rlcore.exact.evaluation.grading import grade_random
from rlcore.exact.evaluation.policies import greedy_actions
from rlcore.learning.agent import RUN, Agent, new_agent
from rlcore.learning.convergence import episodes_to_converge, have_diverged
from rlcore.learning.costs import grading_work
from rlcore.learning.loop import Output, run_episodes
from rlcore.learning.marks import snapshot_marks
from rlcore.learning.records import EPISODE, Block, Checkpoint, Slice, blank_results
from rlcore.learning.snapshots import grade_kept, snapshot_rows
from rlcore.learning.variants import Batch, Variant
from rlcore.memory import remember
from rlcore.statistics.moments import Gatherer, batch_gatherer, gather
from rlcore.worlds.compiler import World

_MOST_EPISODES = 2**17  # In one slice.
_MOST_KEPT_BYTES = 2**21
_CACHED_BYTES = 2**19  # A larger Q-table outgrows the processor's cache, so its updates cost more.


def advance_runs(
    world: World, variant: Variant, batch: Batch, checkpoint: Checkpoint | None, budget: int
) -> Slice:
    table = world.table
    checkpoint = checkpoint or _first_checkpoint(world, variant, batch)
    agent = Agent(*(checkpoint[name] for name in Agent._fields))
    run = agent.run[0]
    first, first_mark = _position(run), int(run["mark"])
    stop = (batch.first_run + batch.runs) * variant.episodes

    room = max(1, _MOST_KEPT_BYTES // (agent.q.nbytes + RUN.itemsize))
    room = min(room, batch.runs + len(checkpoint["marks"]))
    out = Output(
        episodes=np.empty(min(stop - first, _MOST_EPISODES), EPISODE),
        runs=np.empty(room, RUN),
        q=np.empty((room, *agent.q.shape)),
        left=np.empty((room, *agent.q.shape), np.int32),
    )
    keeping_work = 10 if variant.baseline else grading_work(len(table.reward), variant.max_steps)
    if agent.q.nbytes > _CACHED_BYTES:
        budget //= 3
    n_episodes, kept = run_episodes(
        table, agent, checkpoint["marks"], out, max(budget, 1), keeping_work
    )

    episodes = out.episodes[:n_episodes]
    blocks = [Block("episodes", first, episodes)]
    if kept:
        out = Output(episodes, out.runs[:kept], out.q[:kept], out.left[:kept])
        blocks += _graded(world, variant, out, first_mark)
    if "moments" in checkpoint:
        gatherer = Gatherer(*(checkpoint[name] for name in Gatherer._fields))
        gather(gatherer, episodes, first, variant.episodes)
    remaining = stop - _position(run)
    return Slice(
        checkpoint=checkpoint,
        blocks=[block for block in blocks if len(block.rows)],
        steps=int(run["batch_steps"]),
        progress=1 - remaining / (batch.runs * variant.episodes),
        done=remaining == 0,
        moments=checkpoint["moments"].copy() if "moments" in checkpoint else None,
    )


def _first_checkpoint(world: World, variant: Variant, batch: Batch) -> Checkpoint:
    states, actions = world.table.n_states, world.table.n_actions
    checkpoint = new_agent(variant, batch, states, actions)._asdict()
    marks = snapshot_marks(variant, states * actions) if batch.first_run == 0 else []
    checkpoint["marks"] = np.array(marks, np.int64)
    if gatherer := batch_gatherer(batch.runs, variant.episodes):
        checkpoint |= gatherer._asdict()
    return checkpoint


def _position(run: np.void) -> int:
    """The row of the variant's episodes that is under way."""
    return int(run["number"]) * int(run["episodes"]) + int(run["episode"])


def _graded(world: World, variant: Variant, out: Output, first_mark: int) -> list[Block]:
    """The blocks for the agents kept: snapshots of the first run, and then the runs that ended."""
    numbers, at = out.runs["number"], out.runs["episode"]
    early = int((at < variant.episodes).sum())
    results = _results(variant, out.runs[early:])
    if variant.baseline:
        results["grade"] = remember(
            ("random grade", world.layout.digest, variant.gamma, variant.max_steps),
            lambda: grade_random(world, variant.gamma, variant.max_steps),
        )
        return [Block("results", int(numbers[0]), results)]

    greedy = greedy_actions(out.q)
    grades = grade_kept(world, variant, greedy, early)
    own = numbers == 0
    blocks = [
        Block("snapshot_q", first_mark, out.q[:early]),
        Block("snapshots", first_mark, snapshot_rows(at[own], grades[own])),
    ]
    if len(results):
        q, optimal = out.q[early:], grades["optimal"][early:]
        settled = episodes_to_converge(world, variant, greedy[early:], out.left[early:], optimal)
        results["grade"] = grades[early:]
        results["diverged"] = have_diverged(world.table, variant, q, results["steps"])
        results["converged"] = ~np.isnan(settled) & ~results["diverged"]
        results["episodes_to_converge"] = np.where(results["converged"], settled, np.nan)
        blocks += [
            Block("q", int(numbers[early]), q),
            Block("results", int(numbers[early]), results),
        ]
    return blocks


def _results(variant: Variant, runs: Records) -> Records:
    results = blank_results(len(runs))
    results["final_return"] = runs["final_return"] / variant.final_episodes
    results["final_length"] = runs["final_length"] / variant.final_episodes
    results["final_success_rate"] = runs["final_successes"] / variant.final_episodes
    results["steps"] = runs["steps"]
    return results
