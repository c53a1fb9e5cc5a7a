"""What a variant's runs came to, and how two variants differ."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Floats, Records
from rlcore.statistics.intervals import Estimate, means_of, share_of
from rlcore.view import View


@dataclass(frozen=True)
class Statistics(View):
    """Each is a mean over the runs that have it, or `null` if none does."""

    final_return: Estimate | None
    """Undiscounted, over the last 100 episodes (or last fifth, if fewer), exploring included."""
    final_length: Estimate | None
    final_success_rate: Estimate | None
    mean_return: Estimate | None
    """Undiscounted, over all of a run's episodes."""
    mean_error: Estimate | None
    """The mean of the curve's `errors` over the whole run, if the job has them."""
    mean_weighted_error: Estimate | None
    """The same, for `weighted_errors`."""
    expected_return: Estimate | None
    """Exact, for one episode of the final policy."""
    success_rate: Estimate | None
    """Exact, for one episode of the final policy."""
    path_length: Estimate | None
    """Steps on the final policy's most probable route, if that route ends."""
    gap: Estimate | None
    """The optimal value minus the final policy's: exact and discounted, from the start."""
    optimal_share: Estimate | None
    """The share of runs whose final policy is optimal."""
    episodes_to_converge: Estimate | None
    """The episode from which the greedy policy stayed the same or optimal, if it did."""


@dataclass(frozen=True)
class Summary(Statistics):
    """A variant's statistics, with 95% intervals over the runs that have finished."""

    runs: int
    episodes: int | None
    """The finished episodes of those runs, in all. `null` for a planner, or if it is not known."""
    converged_runs: int
    diverged_runs: int
    iterations: int | None
    """How many iterations a planner took. Of several runs, it is the most."""
    converged: bool | None
    """Whether a planner converged within `max_iterations`."""
    notes: list[str]
    """Warnings to read beside the statistics."""


@dataclass(frozen=True)
class Comparison(Statistics):
    """Variant a's statistics minus variant b's, paired by seed, with 95% intervals."""

    runs: int
    """The number of pairs."""
    notes: list[str]
    """Which statistics rest on fewer pairs."""


def _columns(results: Records, has_goals: bool) -> dict[str, Floats]:
    """Each of the `Statistics` for each run, with NaN where it is unknown."""
    grades, columns = results["grade"], {}
    for name in Statistics.__dataclass_fields__:
        field = "optimal" if name == "optimal_share" else name
        column = results[field] if field in (results.dtype.names or ()) else grades[field]
        known = has_goals or "success" not in name
        columns[name] = column.astype(np.float64) if known else np.full(len(results), np.nan)
    columns["optimal_share"][np.isnan(grades["optimal_value"])] = np.nan
    return columns


def bounds_of(
    names: Iterable[str], results: Records, max_steps: float = math.inf
) -> dict[str, tuple[float, float]]:
    """The least and the most that each statistic, or series of episodes, can be expected to be."""
    worst, best, shortest = results["possible"][0].item() if len(results) else (math.nan,) * 3

    def bounds(name: str) -> tuple[float, float]:
        if "return" in name:
            return _or(worst, -math.inf), _or(best, math.inf)
        if "length" in name:
            return _or(shortest, 1), math.inf if name == "path_length" else max_steps
        return 0, 1 if "success" in name or "share" in name else math.inf

    return {name: bounds(name) for name in names}


def _or(bound: float, default: float) -> float:
    return default if math.isnan(bound) else bound


def summary_of(
    results: Records,
    has_goals: bool,
    max_steps: int,
    episodes: int,
    notes: list[str],
) -> Summary:
    """Sum up a variant's results so far. Each of its runs had at most this many `episodes`."""
    columns = _columns(results, has_goals)
    bounds = bounds_of(columns, results, max_steps)
    statistics = means_of(columns, bounds | {"episodes_to_converge": (0, episodes)})
    judged = ~np.isnan(columns["optimal_share"])
    statistics["optimal_share"] = share_of(results["grade"]["optimal"][judged])
    planned = len(results) > 0 and results["iterations"][0] > 0
    finished = float(results["episodes"].sum())
    return Summary(
        **statistics,
        runs=len(results),
        episodes=None if math.isnan(finished) else int(finished),
        converged_runs=int(results["converged"].sum()),
        diverged_runs=int(results["diverged"].sum()),
        iterations=int(results["iterations"].max()) if planned else None,
        converged=bool(results["converged"].all()) if planned else None,
        notes=notes,
    )


def compare(a: Records, b: Records, has_goals: bool = True) -> Comparison:
    """Compare the results of the same runs of two variants. A planner's one pairs with each."""
    ours, theirs = _columns(a, has_goals), _columns(b, has_goals)
    differences, bounds, runs = {}, {}, max(len(a), len(b))
    a_bounds, b_bounds = bounds_of(ours, a), bounds_of(ours, b)
    for name in ours:
        (a_least, a_most), (b_least, b_most) = a_bounds[name], b_bounds[name]
        bounds[name] = a_least - b_most, a_most - b_least
        with np.errstate(invalid="ignore"):  # Two infinite gaps have no difference.
            differences[name] = ours[name] - theirs[name]
    statistics = means_of(differences, bounds)
    notes = [
        f"`{name}` leaves out {runs - estimate.runs:,} of the {runs:,} pairs, "
        "in which a run has none."
        for name, estimate in statistics.items()
        if estimate and estimate.runs < runs
    ]
    return Comparison(**statistics, runs=runs, notes=notes)
