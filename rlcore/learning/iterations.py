"""A slice of a planner's iterations."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.evaluation.grading import start_value
from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.planners import policy_iteration_step, value_iteration
from rlcore.exact.solver.ties import greedy_policy
from rlcore.learning.costs import grading_work
from rlcore.learning.marks import snapshot_marks
from rlcore.learning.records import Block, Checkpoint, Slice, blank_results
from rlcore.learning.snapshots import grade_kept, snapshot_rows
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World

_CALL_WORK = 20_000  # What a return to Python is charged, in updates.


class Planner(NamedTuple):
    values: Floats  # (states,)
    actions: Ints  # (states,) policy iteration's
    iterations: Longs  # (1,)
    residuals: Floats  # (2,) the first and the latest


class Kept(NamedTuple):
    """A planner as it stood after `at` iterations."""

    at: int
    q: Floats
    values: Floats
    actions: Ints


def advance_planner(
    world: World, variant: Variant, checkpoint: Checkpoint | None, budget: int
) -> Slice:
    table = world.table
    planner = Planner(**checkpoint) if checkpoint else _new_planner(table.n_states)
    pairs = table.n_states * table.n_actions
    marks = snapshot_marks(variant, pairs)
    first = iterations = int(planner.iterations[0])
    residuals: list[Floats] = []
    kept: list[Kept] = []
    done, budget = False, max(budget, 1)
    while budget > 0 and not done:
        mark = bisect_right(marks, iterations)
        pause = marks[mark] if mark < len(marks) else variant.max_iterations
        latest, converged, work = _iterate(world, variant, planner, pause - iterations, budget)
        residuals.append(latest)
        planner.iterations[0] = iterations = iterations + len(latest)
        budget -= work + _CALL_WORK
        done = converged or iterations == variant.max_iterations
        if done or iterations == pause:
            kept.append(_keep(world, variant, planner, converged))
            budget -= grading_work(len(table.reward), variant.max_steps)
    blocks = [Block("residuals", first, np.concatenate(residuals))]
    if kept:
        blocks += _graded(world, variant, kept, bisect_right(marks, first), done, converged)
    if first == 0:
        planner.residuals[0] = residuals[0][0]
    planner.residuals[1] = residuals[-1][-1]
    return Slice(
        checkpoint=planner._asdict(),
        blocks=blocks,
        steps=iterations * pairs,
        progress=1.0 if done else _progress(variant, planner),
        done=done,
        moments=None,
    )


def _new_planner(states: int) -> Planner:
    return Planner(np.zeros(states), np.zeros(states, np.int32), np.zeros(1, np.int64), np.zeros(2))


def _iterate(
    world: World, variant: Variant, planner: Planner, most: int, budget: int
) -> tuple[Floats, bool, int]:
    """At least one iteration. Gives the residuals, whether they converged, and their work."""
    outcomes = len(world.table.reward)
    if variant.algorithm == "policy_iteration":
        residual, stable = policy_iteration_step(
            world, variant.gamma, planner.values, planner.actions
        )
        return np.array([residual]), stable, grading_work(outcomes, 0)
    sweep_work = 8 + outcomes // 3
    residuals = np.empty(min(most, max(1, budget // sweep_work)))
    sweeps = value_iteration(world.table, variant.gamma, variant.theta, planner.values, residuals)
    return residuals[:sweeps], bool(residuals[sweeps - 1] < variant.theta), sweeps * sweep_work


def _keep(world: World, variant: Variant, planner: Planner, converged: bool) -> Kept:
    """Policy iteration never leaves a tie, so its last policy is turned toward the goals too."""
    if variant.algorithm == "policy_iteration" and not converged:
        actions = planner.actions.copy()
    else:
        actions = greedy_policy(world.table, planner.values, variant.gamma)
    q = action_values(world.table, planner.values, variant.gamma)
    return Kept(int(planner.iterations[0]), q, planner.values.copy(), actions)


def _graded(
    world: World, variant: Variant, kept: list[Kept], first_mark: int, done: bool, converged: bool
) -> list[Block]:
    """The blocks for some snapshots. If the planner is done, the last of them is its result."""
    table = world.table
    at, q, values, actions = map(np.array, zip(*kept, strict=True))
    early = len(kept) - done
    grades = grade_kept(world, variant, actions, early)
    blocks = [Block("snapshots", first_mark, snapshot_rows(at, grades))]
    for kind, rows in {"q": q, "values": values, "actions": actions}.items():
        blocks += [
            Block(f"snapshot_{kind}", first_mark, rows[:early]),
            Block(kind, 0, rows[early:]),
        ]
    if done:
        result = blank_results(1)
        result["grade"], result["iterations"], result["converged"] = grades[-1], at[-1], converged
        result["steps"] = at[-1] * table.n_states * table.n_actions
        result["estimate"] = start_value(table, values[-1])
        blocks.append(Block("results", 0, result))
    return [block for block in blocks if len(block.rows)]


def _progress(variant: Variant, planner: Planner) -> float:
    """How far the residual has fallen toward `theta`, on a log scale, or else toward the cap."""
    with np.errstate(all="ignore"):
        first, latest = np.log(planner.residuals) - np.log(variant.theta)
        fallen = np.nan_to_num(1 - latest / first, posinf=0)
    return float(np.clip(fallen, planner.iterations[0] / variant.max_iterations, 0.99))
