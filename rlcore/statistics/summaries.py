"""What a variant's runs came to, and how two variants differ."""

import math
from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Floats, Records
from rlcore.learning.variants import Variant
from rlcore.statistics.intervals import Estimate, mean_of, share_of
from rlcore.statistics.notes import notes_on
from rlcore.view import View

__all__ = ["Comparison", "Estimate", "Summary", "compare", "summarize"]


@dataclass(frozen=True)
class Figures(View):
    """Each is a mean over the runs that have it, or `null` if none does."""

    final_return: Estimate | None
    """Undiscounted, over the last 100 episodes (or last fifth, if fewer), exploring included."""
    final_length: Estimate | None
    final_success_rate: Estimate | None
    expected_return: Estimate | None
    """Exact, for one episode of the greedy policy."""
    success_rate: Estimate | None
    """Exact, for one episode of the greedy policy."""
    path_length: Estimate | None
    """Steps on the greedy policy's most probable route, where that ends."""
    gap: Estimate | None
    """The optimal value less the greedy policy's: exact and discounted, from the start."""
    optimal_share: Estimate | None
    """The share of runs whose greedy policy is optimal."""
    episodes_to_converge: Estimate | None
    """The episode from which the greedy policy stayed the same or optimal, where it did."""


@dataclass(frozen=True)
class Summary(Figures):
    """A variant's figures, with 95% intervals over the runs that have finished."""

    runs: int
    converged_runs: int
    diverged_runs: int
    iterations: int | None
    """A planner's."""
    converged: bool | None
    """Whether a planner stopped before `max_iterations` made it."""
    notes: list[str]
    """What the figures should not be read without."""


@dataclass(frozen=True)
class Comparison(Figures):
    """Variant a's figures less variant b's, paired by seed, with 95% intervals."""

    runs: int
    """The pairs compared."""
    notes: list[str]
    """Which figures rest on fewer pairs."""


_SHARES = ("final_success_rate", "success_rate", "optimal_share")


def _columns(results: Records, has_goals: bool) -> dict[str, Floats]:
    """Each of the `Figures` for each run, with NaN where it is unknown."""
    grades, unknown = results["grade"], np.full(len(results), np.nan)
    return {
        "final_return": results["final_return"],
        "final_length": results["final_length"],
        "final_success_rate": results["final_success_rate"] if has_goals else unknown,
        "expected_return": grades["expected_return"],
        "success_rate": grades["success_rate"] if has_goals else unknown,
        "path_length": grades["path_length"].astype(np.float64),
        "gap": grades["gap"],
        "optimal_share": grades["optimal"].astype(np.float64),
        "episodes_to_converge": results["episodes_to_converge"],
    }


def summarize(variant: Variant, results: Records, has_goals: bool) -> Summary:
    """Sum up the results that a variant has so far."""
    columns = _columns(results, has_goals)
    figures = {
        name: mean_of(column, -math.inf if "return" in name else 0, _most(name))
        for name, column in columns.items()
    }
    figures["optimal_share"] = share_of(results["grade"]["optimal"])
    planned = variant.planner and len(results) > 0
    return Summary(
        **figures,
        runs=len(results),
        converged_runs=int(results["converged"].sum()),
        diverged_runs=int(results["diverged"].sum()),
        iterations=int(results["iterations"][0]) if planned else None,
        converged=bool(results["converged"][0]) if planned else None,
        notes=notes_on(variant, results) if len(results) else [],
    )


def compare(a: Records, b: Records, has_goals: bool = True) -> Comparison:
    """Compare the results of the same runs of two variants. A planner's one pairs with each."""
    ours, theirs = _columns(a, has_goals), _columns(b, has_goals)
    with np.errstate(invalid="ignore"):  # Two infinite gaps have no difference.
        differences = {name: ours[name] - theirs[name] for name in ours}
    figures = {name: mean_of(each, -_most(name), _most(name)) for name, each in differences.items()}
    runs = len(differences["gap"])
    notes = [
        f"`{name}` leaves out {runs - known:,} of the {runs:,} pairs, in which a run has none."
        for name, each in differences.items()
        if 0 < (known := int(np.isfinite(each).sum())) < runs
    ]
    return Comparison(**figures, runs=runs, notes=notes)


def _most(name: str) -> float:
    return 1.0 if name in _SHARES else math.inf
