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
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World


def advance_planner(world: World, variant: Variant, checkpoint: Checkpoint, pace: Pace) -> Advanced:
    table, most = world.table, variant.settings["max_iterations"]
    values = checkpoint.setdefault("values", np.zeros(table.n_states))
    actions = checkpoint.setdefault("actions", np.zeros(table.n_states, np.int32))
    planner: Planner = variant.algorithm.code(world, variant.gamma, values, actions)
    vars(planner).update(variant.settings)

    pairs, iterations = table.n_states * table.n_actions, int(checkpoint.get("iterations", 0))
    schedule, chunks = snapshot_schedule(variant, pairs), []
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
            chunks += _snapshot(planner, variant, taken, iterations, converged, done)
        if done or pace.spent:
            break
    checkpoint["iterations"] = np.array(iterations)
    progress = _progress(variant, checkpoint["first_residual"], residuals[-1:], iterations / most)
    return Advanced(checkpoint, chunks, iterations * pairs, 1.0 if done else progress, done, None)


def _snapshot(
    planner: Planner, variant: Variant, number: int, iterations: int, converged: bool, done: bool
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
            Chunk(name, 0, rows[None]) if done else Chunk(f"snapshot_{name}", number, rows[None])
        )
    if done:
        result = blank(1, RESULT)
        result["grade"], result["iterations"], result["converged"] = grades, iterations, converged
        result["steps"], result["estimate"] = iterations * q.size, start_value(world.table, values)
        chunks.append(Chunk("results", 0, result))
    return chunks


def _progress(variant: Variant, first: Floats, latest: Floats, least: float) -> float:
    """How far the residual has fallen toward `theta`, on a log scale."""
    with np.errstate(all="ignore"):
        theta = variant.settings.get("theta", 1e-10)
        fallen = np.nan_to_num(1 - np.log(latest / theta) / np.log(first / theta), posinf=0)
    return float(np.clip(fallen[0], least, 0.99))
