"""The chunks to store for runs that are at a snapshot, or that have ended and must be graded."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Records
from rlcore.exact.evaluation.grading import GRADE, grade_probabilities, grade_q_tables
from rlcore.exact.evaluation.policies import greedy_actions
from rlcore.learning.lockstep.group import Group
from rlcore.learning.records import RESULT, Chunk, blank
from rlcore.learning.running.convergence import episodes_to_converge, have_diverged
from rlcore.learning.running.episode_bounds import possible_episodes
from rlcore.learning.running.series import fixed_grade
from rlcore.learning.running.snapshots import snapshot_rows, snapshot_schedule, ungraded
from rlcore.statistics.moments import POINTS

_STORED = ("q", "values", "probabilities")
_CLOCKS = ("episode", "steps")
_TOTALS = (
    *("_total_return", "_total_error"),
    *("_final_episodes", "_final_return", "_final_length", "_final_successes"),
)


class Moment(NamedTuple):
    """Copies of some runs' tables and variables, each of shape (runs, ...)."""

    arrays: dict[str, NDArray[Any]]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


def capture(group: Group, runs: int | None = None) -> Moment:
    """A copy of the first few runs for a snapshot, or all the runs of a group that has ended."""
    algorithm = group.variant.algorithm
    arrays = {name: group[name] for name in (_CLOCKS if runs else _CLOCKS + _TOTALS)}
    if algorithm.has_q:
        arrays["q"] = group["q"]
    if algorithm.has_policy:
        arrays["probabilities"] = group.probabilities()
    elif algorithm.kind == "prediction":
        arrays["values"] = group["v"]
    elif "table._last_greedy" in group.arrays and runs is None:
        arrays["last_greedy"] = group["_last_greedy"]
    return Moment({name: own[:runs].copy() for name, own in arrays.items()} if runs else arrays)


def _joined(moments: list[Moment]) -> dict[str, NDArray[Any]]:
    if len(moments) == 1:
        return moments[0].arrays
    return {
        name: np.concatenate([each.arrays[name] for each in moments]) for name in moments[0].arrays
    }


def snapshot_chunks(group: Group, first: int, moments: list[Moment]) -> list[Chunk]:
    """Snapshots are stored without grades, so that the job does not wait for them."""
    runs = _joined(moments)
    at = runs["steps" if group.variant.by_steps else "episode"]
    rows = snapshot_rows(at, ungraded(len(moments)), runs["steps"])
    arrays = [Chunk(f"snapshot_{kind}", first, runs[kind]) for kind in _STORED if kind in runs]
    return [Chunk("snapshots", first, rows), *arrays]


def final_chunks(group: Group, first_run: int, moments: list[Moment]) -> list[Chunk]:
    """The results of consecutive runs that have ended."""
    variant, runs, table = group.variant, _joined(moments), group.worlds[0].table
    results = blank(len(runs["steps"]), RESULT)
    results["grade"], results["steps"] = _grades(group, runs), runs["steps"]
    results["episodes"] = runs["episode"]
    with np.errstate(invalid="ignore"):  # A run of `total_steps` may have finished no episode.
        results["final_return"] = runs["_final_return"] / runs["_final_episodes"]
        results["final_length"] = runs["_final_length"] / runs["_final_episodes"]
        results["final_success_rate"] = runs["_final_successes"] / runs["_final_episodes"]
        results["mean_return"] = runs["_total_return"] / runs["episode"]
    if "errors" in variant.metrics:
        results["mean_error"] = runs["_total_error"] / min(variant.length, POINTS)
    if variant.runs > 1:
        results["possible"] = possible_episodes(group.worlds, variant.max_steps)
    if "q" in runs or "values" in runs:
        values, available = runs["q" if "q" in runs else "values"], group.courses[0].available
        values = values[:, available] if "q" in runs and not available.all() else values
        largest_reward = max(float(np.abs(world.table.reward).max()) for world in group.worlds)
        results["diverged"] = have_diverged(variant, largest_reward, values, runs["steps"])
    if "last_greedy" in runs:
        _note_convergence(group, runs, results)

    chunks = [Chunk(kind, first_run, runs[kind]) for kind in _STORED if kind in runs]
    if first_run == 0 and not variant.baseline:
        number = len(snapshot_schedule(variant, table.n_states * table.n_actions))
        last = snapshot_rows(variant.length, results["grade"][:1], runs["steps"][:1])
        chunks.append(Chunk("snapshots", number, last))
    return [*chunks, Chunk("results", first_run, results)]


def _grades(group: Group, runs: dict[str, NDArray[Any]]) -> Records:
    """Each run's grade, against the world that is in force for it."""
    gamma, max_steps = group.variant.gamma, group.variant.max_steps
    grades = np.zeros(len(runs["steps"]), GRADE)
    for world, chosen in group.by_world(runs["steps"]):
        if "probabilities" in runs:
            grades[chosen] = grade_probabilities(
                world, runs["probabilities"][chosen], gamma, max_steps
            )
        elif group.variant.learns_a_policy:
            grades[chosen] = grade_q_tables(world, runs["q"][chosen], gamma, max_steps)
        else:
            grades[chosen] = fixed_grade(group, world, max_steps)
    return grades


def _note_convergence(group: Group, runs: dict[str, NDArray[Any]], results: Records) -> None:
    for world, chosen in group.by_world(runs["steps"]):
        results["episodes_to_converge"][chosen] = episodes_to_converge(
            world,
            group.variant.gamma,
            greedy_actions(runs["q"][chosen], world.table),
            runs["last_greedy"][chosen],
            results["grade"]["optimal"][chosen],
            runs["episode"][chosen],
        )
    results["episodes_to_converge"][results["diverged"]] = np.nan
    results["converged"] = ~np.isnan(results["episodes_to_converge"])
