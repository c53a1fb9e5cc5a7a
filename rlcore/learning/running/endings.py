"""The results of a group whose runs have ended: their means, grades and final outputs."""

import numpy as np

from rlcore.arrays import Floats, Records
from rlcore.learning.lockstep.group import Group
from rlcore.learning.lockstep.new_runs import reward_limits
from rlcore.learning.own.estimates import check_estimates_changed
from rlcore.learning.records import RESULT, Chunk, blank
from rlcore.learning.running.convergence import episodes_to_converge, have_diverged
from rlcore.learning.running.episode_bounds import possible_episodes
from rlcore.learning.running.snapshots import snapshot_rows
from rlcore.statistics.moments import POINTS
from rlcore.statistics.outputs import WEIGHTS, Arrays
from rlcore.worlds.compiler import World


def final_chunks(
    group: Group, first_run: int, arrays: dict[str, Floats], sums: Floats, snapshots: int
) -> list[Chunk]:
    """The chunks of a group that has ended with these outputs.

    `sums` is (metrics, runs), over all the points. The first run has had this many snapshots.
    """
    variant, runs = group.variant, group.variables
    results = blank(group.count, RESULT)
    results["steps"], results["episodes"] = runs["steps"], runs["episode"]
    with np.errstate(invalid="ignore"):  # A run of `total_steps` may have finished no episode.
        results["final_return"] = runs["loop.final_return"] / runs["loop.final_episodes"]
        results["final_length"] = runs["loop.final_length"] / runs["loop.final_episodes"]
        results["final_success_rate"] = runs["loop.final_successes"] / runs["loop.final_episodes"]
        results["mean_return"] = runs["loop.total_return"] / runs["episode"]
    for metric, total in zip(variant.point_metrics, sums, strict=True):
        if metric.mean_as:
            results[metric.mean_as] = total / min(variant.length, POINTS)
    if variant.runs > 1 and not variant.family:  # One world's bounds do not hold for the others.
        results["possible"] = possible_episodes(group.worlds, variant.max_steps)
    outputs = variant.with_estimates(arrays)
    if (values := outputs.get("q", outputs.get("values"))) is not None:
        available = group.shared["available"]
        values = values[:, available] if "q" in outputs and not available.all() else values
        check_estimates_changed(variant.algorithm, values)
        largest_reward = np.max([_largest_rewards(world) for world in group.worlds], axis=0)
        results["diverged"] = have_diverged(variant, largest_reward, values, runs["steps"])
    if variant.features:
        results["diverged"] |= ~np.isfinite(arrays[WEIGHTS].reshape(group.count, -1)).all(axis=1)
    _grade(group, outputs, results)

    chunks = [Chunk(name, first_run, array) for name, array in arrays.items()]
    if first_run == 0 and arrays:
        last = snapshot_rows(variant.length, results["grade"][:1], runs["steps"][:1])
        chunks.append(Chunk("snapshots", snapshots, last))
    return [*chunks, Chunk("results", first_run, results)]


def _largest_rewards(world: World) -> Floats:
    """(worlds,) the largest size of a reward in each of the table's worlds, with its noise."""
    return np.asarray(np.abs(reward_limits(world)).max(axis=0) + world.layout.noise)


def _grade(group: Group, arrays: Arrays, results: Records) -> None:
    """Fill in each run's grade and convergence, against the world that is in force for it."""
    variant, runs = group.variant, group.variables
    grades, settled = results["grade"], results["episodes_to_converge"]
    notes = group.tables.get("loop.last_greedy")
    for rows, outputs in variant.by_world(group.worlds, runs["steps"], arrays, group.shared):
        grades[rows] = outputs.grades(variant.max_steps)
        if variant.produces.policy == "greedy" and notes is not None:
            optimal, episodes = grades["optimal"][rows], runs["episode"][rows]
            greedy = outputs.policies.reshape(len(episodes), -1)
            settled[rows] = episodes_to_converge(
                outputs.world, variant.gamma, greedy, notes[rows], optimal, episodes
            )
    settled[results["diverged"]] = np.nan
    results["converged"] = ~np.isnan(settled)
