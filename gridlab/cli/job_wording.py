"""Jobs and their curves, as lines for a terminal."""

import math
from typing import TYPE_CHECKING

from gridlab.cli.terminal import columns, table
from gridlab.cli.wording import number, paragraphs, policy_lines, share
from gridlab.errors import Error

if TYPE_CHECKING:
    from gridlab.jobs import Job
    from gridlab.responses import Response

_HEIGHT = 8
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_STATISTICS = {
    "final_return": "final return",
    "final_length": "final length",
    "final_success_rate": "final success",
    "mean_return": "mean return",
    "mean_error": "mean error",
    "mean_weighted_error": "mean √VE",
    "expected_return": "policy's return",
    "gap": "gap",
    "optimal_share": "optimal runs",
    "episodes_to_converge": "converged at",
}
_SWEEP_STATISTICS = ("final_return", "expected_return", "gap", "optimal_share")


def status(job: "Job") -> str:
    unfinished = job.status in ("running", "cancelled")
    return f"{job.status} at {int(100 * job.progress)}%" if unfinished else str(job.status)


def _about(job: "Job") -> str:
    spec = job.spec
    sweeps = sweep if isinstance(sweep := spec.get("sweep") or {}, list) else [sweep]
    swept = ", ".join(dict.fromkeys(name for each in sweeps for name in each if each[name]))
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
    chosen = job.variants[variant]
    summary, lines = chosen.summary, [chosen.label] if chosen.params else []
    if summary is None or not summary.runs:
        waiting = job.status in ("queued", "running")
        return [*lines, *["", f"To follow it: gridlab job {job.id} --wait"] * waiting]
    if job.status == "succeeded":  # Until then, the first run may not be among the finished.
        lines += ["", f"The first of {summary.runs:,} runs:"] * (summary.runs > 1)
        lines += ["", *policy_lines(job.policy(variant))]
    lines += _summary_lines(summary)
    lines += _chart(job, variant)
    return lines + paragraphs(summary.notes)


def _statistic(name: str, value: float | None) -> str:
    return share(value) if name.endswith(("_rate", "_share")) else number(value, 4)


def _summary_lines(summary: "Response") -> list[str]:
    if summary.iterations is not None:
        return ["", f"{summary.iterations:,} iterations"]
    rows = []
    for name, label in _STATISTICS.items():
        estimate = getattr(summary, name)
        if estimate and summary.runs > 1:
            interval = f"{_statistic(name, estimate.low)} to {_statistic(name, estimate.high)}"
            rows.append(
                (label, _statistic(name, estimate.mean), interval * (estimate.low is not None))
            )
        elif estimate and name.startswith(("final_", "mean_", "episodes_")):
            # For one run, the grade shows the other statistics.
            rows.append((label, _statistic(name, estimate.mean), ""))
    many = summary.runs > 1
    heading = (f"{summary.runs:,} runs", "mean", "95% interval") if many else ("training", "", "")
    return ["", *table([heading, *rows], heading=True)]


def _sweep_lines(job: "Job") -> list[str]:
    has_errors = any(each.summary and each.summary.mean_error for each in job.variants)
    shown = [*["mean_error"] * has_errors, *_SWEEP_STATISTICS]
    rows = [["variant", "settings", *(_STATISTICS[name] for name in shown)]]
    for index, variant in enumerate(job.variants):
        cells = (_mean(name, getattr(variant.summary, name, None)) for name in shown)
        rows.append([str(index), variant.label, *cells])
    noted = sum(bool(each.summary and each.summary.notes) for each in job.variants)
    notes = f" ({noted:,} of them have notes)" if noted else ""
    return [
        *table(rows, heading=True),
        "",
        f"For a variant in full{notes}:",
        f"  gridlab job {job.id} --variant 0",
    ]


def _mean(name: str, estimate: "Response | None") -> str:
    if estimate is None:
        return "-"
    mean = _statistic(name, estimate.mean)
    if estimate.low is None or estimate.high is None or name == "optimal_share":
        return mean
    return f"{mean} ± {number(max(estimate.high - estimate.mean, estimate.mean - estimate.low), 2)}"


def _chart(job: "Job", variant: int) -> list[str]:
    """The curve as bars, on the axes that the server chose. A bar that is off the scale is cut."""
    points = max(min(columns() - 14, 64), 8)
    curve, axes = job.curve(variant, points=points), job.curve_axes(variant, points=points)
    values = getattr(curve, axes.column).mean.tolist()
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return []
    scale = math.log if axes.log else float
    low, high = scale(axes.ymin), scale(axes.ymax)
    heights = (scale(min(max(value, axes.ymin), axes.ymax)) for value in values)
    eighths = [1 + round((height - low) / (high - low) * (8 * _HEIGHT - 1)) for height in heights]
    labels = {_HEIGHT - 1: number(axes.ymax, 3), 0: number(axes.ymin, 3)}
    margin = max(map(len, labels.values()))
    optimum = "" if axes.optimum is None else f"; the optimum is {number(axes.optimum, 4)}"
    lines = ["", axes.y_label + ", log scale" * axes.log + optimum]
    for row in reversed(range(_HEIGHT)):
        bars = "".join(_EIGHTHS[min(max(each - 8 * row, 0), 8)] for each in eighths)
        lines.append(f"{labels.get(row, ''):>{margin}} │{bars}".rstrip())
    xs = curve.episodes if curve.steps is None else curve.steps
    return [*lines, f"{'':{margin}}  {axes.x_label} {xs[0]:,} to {xs[-1]:,}"]
