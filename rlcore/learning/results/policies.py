"""Reading one run's Q-table, policy and snapshots back from what its variant stored."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats, Ints, Records
from rlcore.cache import remember
from rlcore.exact.evaluation.grading import (
    Flag,
    evaluation_of,
)
from rlcore.exact.evaluation.mistakes import wrong_states
from rlcore.exact.views import Evaluation, PolicyView
from rlcore.learning.kept import stored_name
from rlcore.learning.records import SNAPSHOT, Read, read_all
from rlcore.learning.running.snapshots import MOST_SNAPSHOTS
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal, quoted
from rlcore.statistics.outputs import WEIGHTS, Outputs, improves_policy, output_names
from rlcore.view import FloatColumn, IntColumn, View
from rlcore.worlds.compiler import World


@dataclass(frozen=True, kw_only=True)
class RunPolicy(PolicyView):
    """The policy that a run or a planner ends with, with its exact evaluation."""

    evaluation: Evaluation
    wrong_states: list[int]
    """Where the policy makes a mistake, as `/evaluate` would find. Empty for a fixed policy."""
    iterations: int | None
    """How many iterations a planner took."""
    converged: bool | None
    """`null` for an agent without a greedy policy, and for a snapshot before the end."""
    diverged: bool | None
    """Whether the estimates diverged. `null` for a snapshot before the end."""


@dataclass(frozen=True)
class Snapshots(View):
    """The snapshots of a variant's first run."""

    episodes: IntColumn
    """The episodes (or the steps, or a planner's iterations) after which there is a snapshot."""
    gaps: FloatColumn
    """The exact gap of the greedy policy at each."""


def snapshots(worlds: Sequence[World], variant: Variant, read: Read) -> Snapshots:
    """The snapshots so far. `random` has none."""
    rows, shared = _snapshot_rows(read), variant.shared_arrays(worlds[0])
    gaps = rows["grade"]["gap"].copy()
    for name in output_names(variant.produces)[:1]:  # No other output affects the policy.
        for _, first, array in read(f"snapshot_{name}", 0, len(rows)):
            own = slice(first, first + len(array))
            for chosen, outputs in variant.by_world(
                worlds, rows["steps"][own], {name: array}, shared
            ):
                # The gaps are cached, because a page asks again and again while a job runs.
                gaps[own][chosen] = remember(("gaps", *outputs.cache_key), outputs.gaps)
    return Snapshots(rows["at"].copy(), gaps)


def latest_snapshot(read: Read) -> int | None:
    """The episode, step or iteration of the latest snapshot, if there is one."""
    taken = _snapshot_rows(read)["at"]
    return int(taken[-1]) if len(taken) else None


def run_q(variant: Variant, read: Read, run: int, at: int | None) -> Floats:
    """(states, actions) a run's final Q-table, or the one of its snapshot `at`."""
    if not variant.algorithm.has_q:
        detail = f"`{variant.algorithm.name}` has no Q-table; read its policy or its episodes"
        raise Refusal("no_q_table", detail)
    prefix, row, _ = _locate(variant, read, run, at)
    if variant.features:
        weights = _row(read, prefix + WEIGHTS, row)
        q: Floats = variant.features.estimates(weights[None])[0]
        return q
    return _row(read, prefix + "q", row)


def run_table(variant: Variant, read: Read, name: str, run: int, at: int | None) -> NDArray[Any]:
    """A table that the job keeps, at a run's end or at its snapshot `at`."""
    _check_kept(variant, name)
    prefix, row, _ = _locate(variant, read, run, at)
    return _row(read, prefix + stored_name(name), row)


def table_history(variant: Variant, read: Read, name: str) -> tuple[Ints, NDArray[Any]]:
    """When the first run's snapshots were taken, and a kept table with a row for each."""
    _check_kept(variant, name)
    at, stored = _snapshot_rows(read)["at"].copy(), stored_name(name)
    chunks = [*read(f"snapshot_{stored}", 0, len(at)), *read(stored, 0, 1)]
    tables = np.concatenate([chunk.rows for chunk in chunks]) if chunks else np.empty(0)
    return at, tables[: len(at)]


def _check_kept(variant: Variant, name: str) -> None:
    if name not in variant.kept:
        advice = f"it keeps {', '.join(variant.kept)}" if variant.kept else "it keeps no table"
        if name in variant.algorithm.tables:
            advice = f'post the job with `"keep": ["{name}"]`'
        raise Refusal("not_found", f"this variant has not kept {quoted(name)}; {advice}")


def phase_of(variant: Variant, read: Read, run: int, at: int | None) -> int:
    """Which of the job's layouts was in force at a run's end, or at its snapshot `at`."""
    return variant.phase(_locate(variant, read, run, at)[2]["steps"]) if variant.change_steps else 0


def run_policy(
    worlds: Sequence[World], variant: Variant, read: Read, run: int, at: int | None
) -> RunPolicy:
    """A run's final policy, or the one of its snapshot `at`."""
    prefix, row, record = _locate(variant, read, run, at)
    arrays = {name: _row(read, prefix + name, row)[None] for name in output_names(variant.produces)}
    world, shared = worlds[variant.phase(record["steps"])], variant.shared_arrays(worlds[0])
    outputs = Outputs(
        variant.produces, world, variant.gamma, variant.with_estimates(arrays), shared
    )
    view, grade, final = outputs.view(), record["grade"], not prefix
    if not final and grade["flags"] & Flag.EPISODE_UNKNOWN.value:
        grade = outputs.grades(variant.max_steps)[0]
    can_converge = variant.produces.policy in ("greedy", "planned") and not variant.features
    return RunPolicy(
        **vars(view),
        evaluation=evaluation_of(grade, variant.gamma, variant.max_steps),
        wrong_states=wrong_states(world, view) if improves_policy(variant.produces) else [],
        iterations=int(record["iterations" if final else "at"]) if variant.planner else None,
        converged=bool(record["converged"]) if final and can_converge else None,
        diverged=bool(record["diverged"]) if final else None,
    )


def _locate(variant: Variant, read: Read, run: int, at: int | None) -> tuple[str, int, Any]:
    """The prefix of the names of a run's outputs, their row, and a record with a grade."""
    if at is None:
        return "", run, _row(read, "results", run)
    if run != 0:
        detail = "only a variant's first run has snapshots; ask for run 0, or leave `at` out"
        raise Refusal("unknown_snapshot", detail, "at")
    rows = _snapshot_rows(read)
    taken: list[int] = rows["at"].tolist()
    if at not in taken:
        after = bisect(taken, at)
        nearest = taken[max(after - 1, 0) : after + 1]
        advice = f"the nearest: {', '.join(map(str, nearest))}" if taken else "there is none so far"
        raise Refusal("unknown_snapshot", f"there is no snapshot at {at}; {advice}", "at")
    if at == taken[-1] and (result := next(read("results", 0, 1), None)):
        return "", 0, result.rows[0]
    return "snapshot_", taken.index(at), rows[taken.index(at)]


def _snapshot_rows(read: Read) -> Records:
    return read_all(read, "snapshots", MOST_SNAPSHOTS, SNAPSHOT)


def _row(read: Read, name: str, row: int) -> NDArray[Any]:
    for chunk in read(name, row, row + 1):
        own: NDArray[Any] = chunk.rows[0].copy()  # Stored bytes are read-only.
        return own
    detail = "this run has not finished; wait for the job, or ask for a snapshot with `at`"
    raise Refusal("not_ready", detail)
