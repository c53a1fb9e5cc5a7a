"""Advancing a planner, and collecting what it produces."""

from bisect import bisect_right

import numpy as np

from rlcore.algorithms.parts.planner import Planner
from rlcore.arrays import Floats
from rlcore.exact.evaluation.grading import grade_actions, start_value
from rlcore.exact.solver.backups import action_values
from rlcore.learning.records import RESULT, Advanced, Checkpoint, Chunk, blank
from rlcore.learning.running.pacing import Pace
from rlcore.learning.running.snapshots import snapshot_rows, snapshot_schedule, ungraded
from rlcore.learning.variants import Batch, Variant
from rlcore.worlds.compiler import World, compile_layout


def advance_planner(
    world: World, variant: Variant, batch: Batch, checkpoint: Checkpoint, pace: Pace
) -> Advanced:
    """Advance one run. On a family there may be many, and only the first keeps its history."""
    # The runs that the batch has finished, and the backups that those took.
    finished = checkpoint.setdefault("finished", np.zeros(2, np.int64))
    runs, steps = finished.tolist()
    run = batch.first_run + runs
    if variant.family:
        world = compile_layout(variant.family, variant.seed + run)
    table, most = world.table, variant.settings["max_iterations"]
    values = checkpoint.setdefault("values", np.zeros(table.n_states))
    actions = checkpoint.setdefault("actions", np.zeros(table.n_states, np.int32))
    planner: Planner = variant.algorithm.code(world, variant.gamma, values, actions)
    vars(planner).update(variant.settings)

    pairs, iterations = table.n_states * table.n_actions, int(checkpoint.get("iterations", 0))
    schedule, chunks = () if run else snapshot_schedule(variant, pairs), []
    while True:
        taken = bisect_right(schedule, iterations)
        pause = schedule[taken] if taken < len(schedule) else most
        residuals, converged = planner.iterate(min(pause - iterations, pace.offer()))
        pace.used(len(residuals))
        chunks.append(Chunk("residuals", iterations, residuals))
        checkpoint.setdefault("first_residual", residuals[:1])
        iterations += len(residuals)
        done = converged or iterations == most
        if done or iterations == pause:
            chunks += _snapshot(planner, variant, run, taken, iterations, converged, done)
        if done or pace.spent:
            break
    checkpoint["iterations"] = np.array(iterations)
    progress = _progress(variant, checkpoint["first_residual"], residuals[-1:], iterations / most)
    steps += iterations * pairs
    if done:
        finished[:], progress = (runs + 1, steps), 1.0
        for name in ("values", "actions", "iterations", "first_residual"):
            del checkpoint[name]
    chunks = [chunk for chunk in chunks if run == 0 or chunk.name not in ("residuals", "snapshots")]
    progress = (runs + progress) / batch.runs
    return Advanced(checkpoint, chunks, steps, progress, bool(finished[0] == batch.runs), None)


def _snapshot(
    planner: Planner,
    variant: Variant,
    run: int,
    number: int,
    iterations: int,
    converged: bool,
    done: bool,
) -> list[Chunk]:
    """The chunks of one snapshot. If the planner is done, that is its result too."""
    world, values, actions = planner.world, planner.values.copy(), planner.policy(converged)
    q = action_values(world.table, values, variant.gamma)
    grades = ungraded(1)
    if done:
        grades = grade_actions(world, actions[None], variant.gamma, variant.max_steps)
    chunks = [Chunk("snapshots", number, snapshot_rows(iterations, grades))]
    arrays: Checkpoint = {"q": q, "values": values, "actions": actions}
    for name, rows in arrays.items():
        chunks.append(
            Chunk(name, run, rows[None]) if done else Chunk(f"snapshot_{name}", number, rows[None])
        )
    if done:
        result = blank(1, RESULT)
        result["grade"], result["iterations"], result["converged"] = grades, iterations, converged
        result["steps"], result["estimate"] = iterations * q.size, start_value(world.table, values)
        chunks.append(Chunk("results", run, result))
    return chunks


def _progress(variant: Variant, first: Floats, latest: Floats, least: float) -> float:
    """How far the residual has fallen toward `theta`, on a log scale."""
    with np.errstate(all="ignore"):
        theta = variant.settings.get("theta", 1e-10)
        fallen = np.nan_to_num(1 - np.log(latest / theta) / np.log(first / theta), posinf=0)
    return float(np.clip(fallen[0], least, 0.99))
