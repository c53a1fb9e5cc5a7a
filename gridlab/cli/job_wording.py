"""Jobs and their curves, as lines for a terminal."""

import json
import math
from typing import TYPE_CHECKING, Any

from gridlab.cli.terminal import columns, table
from gridlab.cli.wording import number, paragraphs, policy_lines, share
from gridlab.errors import Error

if TYPE_CHECKING:
    from gridlab.jobs import Job
    from gridlab.results import Estimate, JobCurve, Summary

_HEIGHT = 8
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_FIGURES = {
    "final_return": "final return",
    "final_length": "final length",
    "final_success_rate": "final success",
    "expected_return": "greedy return",
    "gap": "gap",
    "optimal_share": "optimal runs",
    "episodes_to_converge": "converged at",
}
_SWEEP_FIGURES = ("final_return", "expected_return", "gap", "optimal_share")


def status(job: "Job") -> str:
    unfinished = job.status in ("running", "cancelled")
    return f"{job.status} at {int(100 * job.progress)}%" if unfinished else job.status


def _about(job: "Job") -> str:
    spec = job.spec
    swept = ", ".join(name for name, values in (spec.get("sweep") or {}).items() if values)
    parts = [spec.get("name"), spec.get("algorithm"), swept and f"sweep of {swept}"]
    return ", ".join(filter(None, parts))


def job_row(job: "Job") -> tuple[str, ...]:
    started = f"{job.created_at.astimezone():%b %d %H:%M}"
    return job.id, status(job), started, job.spec["layout"], _about(job)


def job_lines(job: "Job", variant: int | None) -> list[str]:
    lines = [
        f"Job {job.id}: {status(job)}, {job.steps:,} steps",
        f"{job.spec['layout']}: {_about(job)}, seed {job.spec['seed']}",
        *paragraphs(filter(None, [job.error])),
    ]
    if variant is not None and not 0 <= variant < len(job.variants):
        raise Error(f"this job's variants are 0 to {len(job.variants) - 1}; choose one of them")
    if variant is None and len(job.variants) > 1:
        return [*lines, "", *_sweep_lines(job)]
    return lines + _variant_lines(job, variant or 0)


def _variant_lines(job: "Job", variant: int) -> list[str]:
    params, summary = job.variants[variant].params, job.variants[variant].summary
    lines = [", ".join(f"{name} {_word(value)}" for name, value in params.items())] * bool(params)
    if summary is None or not summary.runs:
        waiting = job.status in ("queued", "running")
        return [*lines, *["", f"To follow it: gridlab job {job.id} --wait"] * waiting]
    if job.status == "succeeded":  # Until then, the first run may not be among the finished.
        random = (job.spec | params)["algorithm"] == "random"
        lines += ["", f"The first of {summary.runs:,} runs:"] * (summary.runs > 1)
        lines += ["", *policy_lines(job.policy(variant), random)]
    lines += _summary_lines(summary)
    lines += _chart(job.curve(variant, points=max(min(columns() - 14, 64), 8)))
    return lines + paragraphs(summary.notes)


def _word(value: Any) -> str:
    if isinstance(value, dict):
        kind = "" if value["kind"] == "linear" else f" {value['kind']}"
        return f"{value['start']:g}:{value['end']:g}:{value['fraction']:g}{kind}"
    return value if isinstance(value, str) else json.dumps(value)


def _figure(name: str, value: float | None) -> str:
    return share(value) if name.endswith(("_rate", "_share")) else number(value, 4)


def _summary_lines(summary: "Summary") -> list[str]:
    if summary.iterations is not None:
        return ["", f"{summary.iterations:,} iterations"]
    rows = []
    for name, label in _FIGURES.items():
        estimate: Estimate | None = getattr(summary, name)
        if estimate and summary.runs > 1:
            interval = f"{_figure(name, estimate.low)} to {_figure(name, estimate.high)}"
            rows.append(
                (label, _figure(name, estimate.mean), interval * (estimate.low is not None))
            )
        elif estimate and name.startswith(("final_", "episodes_")):  # The rest is in the grade.
            rows.append((label, _figure(name, estimate.mean), ""))
    many = summary.runs > 1
    heading = (f"{summary.runs:,} runs", "mean", "95% interval") if many else ("training", "", "")
    return ["", *table([heading, *rows], heading=True)]


def _sweep_lines(job: "Job") -> list[str]:
    rows = [["variant", *job.variants[0].params, *(_FIGURES[name] for name in _SWEEP_FIGURES)]]
    for index, variant in enumerate(job.variants):
        cells = (_mean(name, getattr(variant.summary, name, None)) for name in _SWEEP_FIGURES)
        rows.append([str(index), *map(_word, variant.params.values()), *cells])
    noted = sum(bool(each.summary and each.summary.notes) for each in job.variants)
    notes = f" ({noted:,} of them have notes)" if noted else ""
    return [
        *table(rows, heading=True),
        "",
        f"For a variant in full{notes}:",
        f"  gridlab job {job.id} --variant 0",
    ]


def _mean(name: str, estimate: "Estimate | None") -> str:
    if estimate is None:
        return "-"
    mean = _figure(name, estimate.mean)
    if estimate.low is None or estimate.high is None or name == "optimal_share":
        return mean
    return f"{mean} ± {number(max(estimate.high - estimate.mean, estimate.mean - estimate.low), 2)}"


def _chart(curve: "JobCurve") -> list[str]:
    """The curve as bars. A planner's residuals fall by ratios, so their scale is logarithmic."""
    band = curve.returns or curve.residuals
    values = [] if band is None else band.mean.tolist()
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return []
    if curve.returns:
        title, unit, heights = f"return, mean of the last {curve.window:,}", "episode", values
    else:
        least = min(filter(None, values), default=1.0)
        title, unit = "largest change, log scale", "iteration"
        heights = [math.log(max(value, least / 10)) for value in values]
    low, span = min(heights), (max(heights) - min(heights)) or 1.0
    eighths = [1 + round((height - low) / span * (8 * _HEIGHT - 1)) for height in heights]
    rows = math.ceil(max(eighths) / 8)
    labels = {rows - 1: number(max(values), 3), 0: number(min(values), 3)}
    margin = max(map(len, labels.values()))
    lines = ["", title]
    for row in reversed(range(rows)):
        bars = "".join(_EIGHTHS[min(max(each - 8 * row, 0), 8)] for each in eighths)
        lines.append(f"{labels.get(row, ''):>{margin}} │{bars}".rstrip())
    first, last = f"{unit} {curve.episodes[0]:,}", f" to {curve.episodes[-1]:,}"
    return [*lines, f"{'':{margin}}  {first}{last}"]
