"""The chunks to store for runs that are at a snapshot, or that have ended and must be graded."""

import numpy as np

from rlcore.arrays import Floats, Records
from rlcore.exact.evaluation.grading import grade_actions, grade_probabilities
from rlcore.exact.evaluation.policies import greedy_actions
from rlcore.learning.lockstep.group import Group, Sample
from rlcore.learning.records import RESULT, Chunk, blank
from rlcore.learning.running.convergence import episodes_to_converge, have_diverged
from rlcore.learning.running.episode_bounds import possible_episodes
from rlcore.learning.running.series import fixed_grade
from rlcore.learning.running.snapshots import snapshot_rows, ungraded
from rlcore.learning.variants import Variant
from rlcore.statistics.moments import POINTS


def snapshot_chunks(variant: Variant, first: int, sample: Sample) -> list[Chunk]:
    """Snapshots are stored without grades, so that the job does not wait for them."""
    runs = sample.variables
    at = runs["steps" if variant.by_steps else "episode"]
    rows = snapshot_rows(at, ungraded(len(runs)), runs["steps"])
    arrays = [Chunk(f"snapshot_{kind}", first, table) for kind, table in sample.tables.items()]
    return [Chunk("snapshots", first, rows), *arrays]


def final_chunks(
    group: Group, first_run: int, tables: dict[str, Floats], snapshots: int
) -> list[Chunk]:
    """The results of a group that has ended. The first run has had this many snapshots."""
    variant, runs = group.variant, group.variables
    results = blank(group.count, RESULT)
    results["steps"], results["episodes"] = runs["steps"], runs["episode"]
    with np.errstate(invalid="ignore"):  # A run of `total_steps` may have finished no episode.
        results["final_return"] = runs["_final_return"] / runs["_final_episodes"]
        results["final_length"] = runs["_final_length"] / runs["_final_episodes"]
        results["final_success_rate"] = runs["_final_successes"] / runs["_final_episodes"]
        results["mean_return"] = runs["_total_return"] / runs["episode"]
    if "errors" in variant.metrics:
        results["mean_error"] = runs["_total_error"] / min(variant.length, POINTS)
    if variant.runs > 1:
        results["possible"] = possible_episodes(group.worlds, variant.max_steps)
    if (values := tables.get("q", tables.get("values"))) is not None:
        available = group.shared["available"]
        values = values[:, available] if "q" in tables and not available.all() else values
        largest_reward = max(float(np.abs(world.table.reward).max()) for world in group.worlds)
        results["diverged"] = have_diverged(variant, largest_reward, values, runs["steps"])
    _grade(group, tables, results)

    chunks = [Chunk(kind, first_run, table) for kind, table in tables.items()]
    if first_run == 0 and not variant.baseline:
        last = snapshot_rows(variant.length, results["grade"][:1], runs["steps"][:1])
        chunks.append(Chunk("snapshots", snapshots, last))
    return [*chunks, Chunk("results", first_run, results)]


def _grade(group: Group, tables: dict[str, Floats], results: Records) -> None:
    """Fill in each run's grade and convergence, against the world that is in force for it."""
    gamma, max_steps, runs = group.variant.gamma, group.variant.max_steps, group.variables
    grades, settled = results["grade"], results["episodes_to_converge"]
    for world, chosen in group.by_world(runs["steps"]):
        if "probabilities" in tables:
            probabilities = tables["probabilities"][chosen]
            grades[chosen] = grade_probabilities(world, probabilities, gamma, max_steps)
        elif group.variant.learns_a_policy:
            greedy = greedy_actions(tables["q"][chosen], world.table)
            grades[chosen] = own = grade_actions(world, greedy, gamma, max_steps)
            if (notes := group.arrays.get("table._last_greedy")) is not None:
                settled[chosen] = episodes_to_converge(
                    world, gamma, greedy, notes[chosen], own["optimal"], runs["episode"][chosen]
                )
        else:
            grades[chosen] = fixed_grade(group, world, max_steps)
    settled[results["diverged"]] = np.nan
    results["converged"] = ~np.isnan(settled)
