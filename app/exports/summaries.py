"""A job's summaries for people to read: which statistics they need, and what each one means."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from app.exports.sweeps import Summary
from rlcore.learning.variants import Variant
from rlcore.numerals import number
from rlcore.view import View


@dataclass(frozen=True)
class Statistic(View):
    name: str
    """The field of a summary."""
    title: str
    description: str
    is_share: bool = False


@dataclass(frozen=True)
class StatisticList(View):
    items: list[Statistic]


_FINAL_RETURN = Statistic(
    "final_return",
    "Final return",
    "The mean return of a run's last episodes, in which it still explores.",
)
_MEAN_RETURN = Statistic("mean_return", "Mean return", "The mean return of all a run's episodes.")
_FINAL_LENGTH = Statistic(
    "final_length", "Final steps", "The mean length of a run's last episodes."
)
_EXPECTED_RETURN = Statistic(
    "expected_return", "Greedy return", "The exact expected return of the final policy."
)
_SUCCESS = Statistic(
    "success_rate", "Success", "The exact probability that the final policy reaches a goal.", True
)
_GAP = Statistic("gap", "Gap", "The optimal value minus the value of the final policy.")
_OPTIMAL = Statistic(
    "optimal_share", "Optimal", "The share of runs whose final policy is optimal.", True
)
_CONVERGES = Statistic(
    "episodes_to_converge",
    "Converges at",
    "The episode (or the step) from which the greedy policy stayed the same, or stayed optimal, "
    "in the states that it reaches. Runs that did not converge are left out.",
)
_MEAN_ERROR = Statistic(
    "mean_error",
    "Mean error",
    "The root mean square error of the estimated values, averaged over the whole run.",
)
_MEAN_WEIGHTED_ERROR = Statistic(
    "mean_weighted_error",
    "Mean √VE",
    "The same error, in which each state counts by how often it is visited.",
)


def statistics_of(variants: Collection[Variant], has_goals: bool) -> list[Statistic]:
    """The statistics that can tell these variants apart."""
    policies = {variant.produces.policy for variant in variants}
    controls, takes_steps = policies - {"given"}, policies - {"given", "planned"}
    applies = {
        _FINAL_RETURN: takes_steps,
        _MEAN_RETURN: takes_steps,
        _FINAL_LENGTH: takes_steps,
        _EXPECTED_RETURN: controls,
        _SUCCESS: controls and has_goals,
        _GAP: controls,
        _OPTIMAL: controls,
        _CONVERGES: any(
            each.produces.policy == "greedy" and not each.features for each in variants
        ),
        _MEAN_ERROR: any("errors" in variant.metrics for variant in variants),
        _MEAN_WEIGHTED_ERROR: any("weighted_errors" in variant.metrics for variant in variants),
    }
    return [statistic for statistic, holds in applies.items() if holds]


def summaries_text(variants: Sequence[tuple[str, Summary]], statistics: list[Statistic]) -> str:
    """A table of the means, with a row for each labelled summary."""
    rows = [["Variant", "Runs", *(statistic.title for statistic in statistics)]]
    rows += [
        [label, f"{summary.get('runs', 0):,}", *(_cell(summary, each) for each in statistics)]
        for label, summary in variants
    ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([label.ljust(first), *map(str.rjust, cells, widths)] for label, *cells in rows)
    return "".join("  ".join(line) + "\n" for line in lines)


def _cell(summary: Summary, statistic: Statistic) -> str:
    if not (estimate := summary.get(statistic.name)):
        return "–"
    mean, runs = estimate["mean"], estimate["runs"]
    text = f"{number(100 * mean)}%" if statistic.is_share else number(mean)
    return text if runs == summary["runs"] else f"{text} (of {runs:,})"
