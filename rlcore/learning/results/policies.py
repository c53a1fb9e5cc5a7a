"""Reading one run's Q-table, policy and snapshots back from a variant's streams."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms.parts.fixed_policies import probabilities_of
from rlcore.arrays import Floats, Records
from rlcore.cache import remember
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.grading import (
    Flag,
    evaluation_of,
    grade_policy,
    policy_gaps,
    probability_gaps,
)
from rlcore.exact.evaluation.mistakes import wrong_states
from rlcore.exact.evaluation.policies import (
    actions_view,
    estimates_of,
    greedy_actions,
    greedy_view,
    probabilities_view,
    random_view,
)
from rlcore.exact.views import Evaluation, PolicyView
from rlcore.learning.records import SNAPSHOT, Read, read_all
from rlcore.learning.running.snapshots import MOST_SNAPSHOTS
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal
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
    rows = _snapshot_rows(read)
    gaps, ungraded = rows["grade"]["gap"].copy(), rows["grade"]["flags"] & Flag.UNGRADED.value > 0
    phases = np.searchsorted(variant.change_steps, rows["steps"])
    learned = "probabilities" if variant.algorithm.has_policy else "q"
    kind = "actions" if variant.planner else learned if variant.learns_a_policy else "values"
    for chunk in read(f"snapshot_{kind}", 0, len(rows)):
        own = slice(chunk.first, chunk.first + len(chunk.rows))
        for phase in np.unique(phases[own][ungraded[own]]):
            chosen = ungraded[own] & (phases[own] == phase)
            gaps[own][chosen] = _gaps(worlds[0], worlds[phase], variant, kind, chunk.rows[chosen])
    return Snapshots(rows["at"].copy(), gaps)


def latest_snapshot(read: Read) -> int | None:
    """The episode, step or iteration of the latest snapshot, if there is one."""
    taken = _snapshot_rows(read)["at"]
    return int(taken[-1]) if len(taken) else None


def _gaps(first: World, world: World, variant: Variant, kind: str, stored: NDArray[Any]) -> Floats:
    """The gaps of stored snapshots. They are cached, because a page asks again as a job runs."""
    gamma = variant.gamma
    if kind == "q":
        stored = greedy_actions(stored, world.table)
    elif kind == "values":
        stored = probabilities_of(variant.settings["policy"], first, gamma)[None]
    gaps_of = policy_gaps if stored.ndim == 2 else probability_gaps
    key = ("gaps", world.layout.digest, gamma, stored.shape, sha256(stored.tobytes()).digest())
    return remember(key, lambda: gaps_of(world, stored, gamma))


def run_q(variant: Variant, read: Read, run: int, at: int | None) -> Floats:
    """(states, actions) a run's final Q-table, or the one of its snapshot `at`."""
    if not variant.algorithm.has_q:
        detail = f"`{variant.algorithm.name}` has no Q-table; read its policy or its episodes"
        raise Refusal("no_q_table", detail)
    prefix, row, _ = _locate(variant, read, run, at)
    return _row(read, prefix + "q", row)


def phase_of(variant: Variant, read: Read, run: int, at: int | None) -> int:
    """Which of the job's layouts was in force at a run's end, or at its snapshot `at`."""
    return variant.phase(_locate(variant, read, run, at)[2]["steps"]) if variant.change_steps else 0


def run_policy(
    worlds: Sequence[World], variant: Variant, read: Read, run: int, at: int | None
) -> RunPolicy:
    """A run's final policy, or the one of its snapshot `at`."""
    prefix, row, record = _locate(variant, read, run, at)
    world, final = worlds[variant.phase(record["steps"])], not prefix
    view = _view(worlds[0], world, variant, lambda kind: _row(read, prefix + kind, row))
    grade = record["grade"]
    if not final and grade["flags"] & Flag.EPISODE_UNKNOWN.value:
        weights = view.probabilities
        policy = Policy(view.actions) if weights is None else Policy(view.actions, weights)
        grade = grade_policy(world, policy, variant.gamma, variant.max_steps)[0]
    improves = variant.planner or variant.learns_a_policy
    return RunPolicy(
        **vars(view),
        evaluation=evaluation_of(grade, variant.gamma, variant.max_steps),
        wrong_states=wrong_states(world, view) if improves else [],
        iterations=int(record["iterations" if final else "at"]) if variant.planner else None,
        converged=bool(record["converged"])
        if final and (variant.planner or variant.greedy)
        else None,
        diverged=bool(record["diverged"]) if final else None,
    )


def _view(
    first: World, world: World, variant: Variant, stored: Callable[[str], NDArray[Any]]
) -> PolicyView:
    algorithm, gamma = variant.algorithm, variant.gamma
    if variant.greedy:
        return greedy_view(world, stored("q"), gamma)
    if variant.baseline:
        return random_view(world, gamma)
    if algorithm.has_policy:
        view = probabilities_view(world, stored("probabilities"), gamma)
        return (
            replace(view, estimates=estimates_of(world.table, stored("q")))
            if algorithm.has_q
            else view
        )
    if variant.planner:
        view = actions_view(world, stored("actions"), gamma)
    else:
        followed = probabilities_of(variant.settings["policy"], first, gamma)
        view = probabilities_view(world, followed, gamma)
    return replace(view, estimates=estimates_of(world.table, stored("values")[:, None]))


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
        advice = f"the nearest: {', '.join(map(str, nearest))}" if taken else "there is none so far"
        raise Refusal("unknown_snapshot", f"there is no snapshot at {at}; {advice}", "at")
    if at == taken[-1] and (result := next(read("results", 0, 1), None)):
        return "", 0, result.rows[0]
    return "snapshot_", taken.index(at), rows[taken.index(at)]


def _snapshot_rows(read: Read) -> Records:
    return read_all(read, "snapshots", MOST_SNAPSHOTS, SNAPSHOT)


def _row(read: Read, kind: str, row: int) -> NDArray[Any]:
    for chunk in read(kind, row, row + 1):
        own: NDArray[Any] = chunk.rows[0].copy()  # Stored bytes are read-only.
        return own
    detail = "this run has not finished; wait for the job, or ask for a snapshot with `at`"
    raise Refusal("not_ready", detail)
