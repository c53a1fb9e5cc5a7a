"""A variant's summary, with the warnings that should be read beside its statistics."""

import math

import numpy as np

from rlcore.arrays import Bools, Records
from rlcore.exact.evaluation.grading import Flag, evaluation_of
from rlcore.learning.variants import Variant
from rlcore.statistics.outputs import improves_policy
from rlcore.statistics.summaries import Summary, summary_of


def summarize(variant: Variant, results: Records, has_goals: bool) -> Summary:
    """Summarise the results that a variant has so far."""
    notes = _notes_on(variant, results) if len(results) else []
    return summary_of(results, has_goals, variant.max_steps, variant.length, notes)


def _notes_on(variant: Variant, results: Records) -> list[str]:
    notes = []
    if (diverged := results["diverged"]).any():
        notes.append(
            f"The estimates diverged{_among(diverged)}, and mean nothing. {_remedy(variant)}"
        )
    for steps in variant.change_steps:
        if (short := results["steps"] <= steps).any():
            notes.append(
                f"The change of world after {steps:,} steps never came{_among(short)}, "
                "because the run had ended by then."
            )
            break
    if variant.produces.policy == "given":  # Its grade says nothing of what was learned.
        unknown = np.isnan(results["mean_weighted_error"]) & ~diverged
        if "weighted_errors" in variant.metrics and unknown.any():
            notes.append(
                f"`weighted_errors` is null{_among(unknown)}: a visited state has no finite value, "
                "or counting the visits takes too much work. Lower `gamma` or `max_steps`."
            )
        return notes
    notes += _on_grades(variant, results["grade"])
    unsettled = ~results["converged"] & ~diverged & ~np.isnan(results["grade"]["optimal_value"])
    if variant.planner:
        notes += _on_planner(variant, results)
    elif variant.produces.policy == "greedy" and not variant.features and unsettled.any():
        length = "total_steps" if variant.by_steps else "episodes"
        notes.append(
            f"The greedy policy had not converged{_among(unsettled)}. "
            f"More `{length}`, or an `alpha` that falls, may settle it."
        )
    return notes


def _remedy(variant: Variant) -> str:
    """What may keep a variant's runs from diverging."""
    if variant.uses("traces"):
        return "Lower `alpha` or `trace_decay`, or use replacing traces."
    if variant.features and not variant.uses("alpha"):
        return "Raise `regularization`, or take more steps."
    if variant.features and variant.settings.get("behavior"):
        return (
            "Lower `alpha`. Off-policy, TD may diverge with any; a projection's `stable` says so."
        )
    return "Lower `alpha`."


def _among(flags: Bools) -> str:
    return f" in {int(flags.sum()):,} of {len(flags):,} runs" if len(flags) > 1 else ""


def _on_grades(variant: Variant, grades: Records) -> list[str]:
    optima = grades["optimal_value"] if variant.family else grades["optimal_value"][:1]
    if np.isnan(optima).all():
        causes = evaluation_of(grades[0], variant.gamma, variant.max_steps).notes
        missing = "`gap`, `optimal_share` and the regrets"
        if "regrets" not in variant.metrics:
            missing = "`gap` and `optimal_share`"
        notes = [cause for cause in causes if cause.startswith("`optimal_value`")]
        return [f"{note} So {missing} are null too." for note in notes]

    notes, poor = [], ~grades["optimal"]
    policy = "The greedy policy" if variant.produces.policy == "greedy" else "The policy"
    if poor.any():
        note = f"{policy} is not optimal{_among(poor)}"
        if len(gaps := grades["gap"][grades["gap"] > 0]):
            optimum = (
                "its world's optimum"
                if len(optima) > 1
                else f"the optimal value of {optima[0]:.4g}"
            )
            note += f": it falls {gaps.mean():.3g} short of {optimum}"
            note += ", on average" if len(gaps) > 1 else ""
        notes.append(f"{note}.")
    if (hidden := grades["flags"] & Flag.HIDDEN_GAP.value > 0).any():
        notes.append(
            f"Its episodes return less than the solution's{_among(hidden)}, though the discount "
            "hides the gap. A larger `gamma` would show it."
        )
    endless = poor & np.isnan(grades["path_length"])
    if endless.any() and improves_policy(variant.produces):
        notes.append(f"{policy} never ends an episode{_among(endless)}, so it has no path.")
    if (unknown := np.isnan(grades["gap"])).any() and len(grades) > 1:
        notes.append(f"The gap is not finite, or not known,{_among(unknown)}; `gap` omits those.")
    return notes


def _on_planner(variant: Variant, results: Records) -> list[str]:
    notes = []
    if (cut_short := ~results["converged"]).any():
        cap = variant.settings["max_iterations"]
        notes.append(
            f"The planner had not converged{_among(cut_short)} "
            f"when it reached `max_iterations`, {cap:,}."
        )
    estimates, values = results["estimate"], results["grade"]["value"]
    wrong = np.isfinite(estimates) & ~np.isclose(estimates, values, rtol=1e-6, atol=1e-6)
    for estimate, exact in zip(estimates[wrong][:1], values[wrong][:1], strict=True):
        found = "has no finite value" if math.isnan(exact) else f"is worth {exact:.7g}"
        notes.append(
            f"The planner values the start at {estimate:.7g}, "
            f"but the exact evaluation disagrees{_among(wrong)}: its policy {found}."
        )
    return notes
