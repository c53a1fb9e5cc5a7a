"""Reading one run's Q-table, policy and snapshots back from a variant's streams."""

from bisect import bisect
from dataclasses import dataclass, fields
from typing import Any

from numpy.typing import NDArray

from rlcore.arrays import Floats, Records
from rlcore.exact.evaluation.grading import evaluation_of
from rlcore.exact.evaluation.mistakes import wrong_states
from rlcore.exact.evaluation.policies import actions_view, estimates_of, greedy_view, random_view
from rlcore.exact.views import Evaluation, PolicyView
from rlcore.learning.marks import MOST_SNAPSHOTS
from rlcore.learning.records import SNAPSHOT, Read, read_all
from rlcore.learning.snapshots import whole_grade
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal
from rlcore.view import FloatColumn, IntColumn, View
from rlcore.worlds.compiler import World


@dataclass(frozen=True, kw_only=True)
class RunPolicy(PolicyView):
    """A run's greedy policy, or a planner's, with its exact evaluation."""

    evaluation: Evaluation
    wrong_states: list[int]
    """Where the policy makes a mistake, as `/evaluate` would find. Empty for `random`."""
    iterations: int | None
    """A planner's."""
    converged: bool | None
    """`null` for `random`, and for a snapshot before the end."""
    diverged: bool | None
    """Whether the Q-values ran away. `null` for a snapshot before the end."""


@dataclass(frozen=True)
class Snapshots(View):
    """The moments of a variant's first run that were kept."""

    episodes: IntColumn
    """The episodes, or a planner's iterations, after which there is a snapshot."""
    gaps: FloatColumn
    """The exact gap of the greedy policy at each."""


def snapshots(variant: Variant, read: Read) -> Snapshots:
    """The snapshots so far. `random` has none."""
    rows = _snapshot_rows(read)
    return Snapshots(rows["at"].copy(), rows["grade"]["gap"].copy())


def run_q(variant: Variant, read: Read, run: int, at: int | None) -> Floats:
    """(states, actions) a run's final Q-table, or the one of its snapshot `at`."""
    if variant.baseline:
        detail = "`random` learns nothing, so it has no Q-table; read its episodes or its policy"
        raise Refusal("no_q_table", detail)
    prefix, row, _ = _locate(variant, read, run, at)
    return _row(read, prefix + "q", row)


def run_policy(world: World, variant: Variant, read: Read, run: int, at: int | None) -> RunPolicy:
    """A run's final policy, or the one of its snapshot `at`."""
    prefix, row, record = _locate(variant, read, run, at)
    if variant.baseline:
        view = random_view(world, variant.gamma)
    elif variant.planner:
        view = actions_view(world, _row(read, prefix + "actions", row), variant.gamma)
    else:
        view = greedy_view(world, _row(read, prefix + "q", row), variant.gamma)
    shown = {field.name: getattr(view, field.name) for field in fields(PolicyView)}
    if variant.planner:
        shown["estimates"] = estimates_of(world.table, _row(read, prefix + "values", row)[:, None])
    final = not prefix
    grade = record["grade"] if final else whole_grade(world, variant, view.actions, record["grade"])
    return RunPolicy(
        **shown,
        evaluation=evaluation_of(grade, variant.gamma, variant.max_steps),
        wrong_states=[] if variant.baseline else wrong_states(world, view),
        iterations=int(record["iterations" if final else "at"]) if variant.planner else None,
        converged=bool(record["converged"]) if final and not variant.baseline else None,
        diverged=bool(record["diverged"]) if final else None,
    )


def _locate(variant: Variant, read: Read, run: int, at: int | None) -> tuple[str, int, Any]:
    """The prefix of the streams that hold a run's arrays, their row, and a record with a grade."""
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
        mend = f"the nearest: {', '.join(map(str, nearest))}" if taken else "there is none so far"
        raise Refusal("unknown_snapshot", f"there is no snapshot at {at}; {mend}", "at")
    if at == taken[-1] and (result := next(read("results", 0, 1), None)):
        return "", 0, result.rows[0]
    return "snapshot_", taken.index(at), rows[taken.index(at)]


def _snapshot_rows(read: Read) -> Records:
    return read_all(read, "snapshots", MOST_SNAPSHOTS, SNAPSHOT)


def _row(read: Read, kind: str, row: int) -> NDArray[Any]:
    for block in read(kind, row, row + 1):
        own: NDArray[Any] = block.rows[0].copy()  # Stored bytes are read-only.
        return own
    detail = "this run has not finished; wait for the job, or ask for a snapshot with `at`"
    raise Refusal("not_ready", detail)
