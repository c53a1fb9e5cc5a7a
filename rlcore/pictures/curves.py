"""Figures of lines: learning curves, and a statistic against a swept parameter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from rlcore.arrays import Floats
from rlcore.numerals import number
from rlcore.pictures.figure import (
    FAINT,
    INK,
    Format,
    Legend,
    drawing,
    new_axes,
    save,
    shortened,
)
from rlcore.pictures.palette import COLOURS
from rlcore.pictures.scale import Series, drawable, grows_by_ratios, y_range

__all__ = ["Series", "curve_figure", "sweep_figure"]

# When the colours run out, they are used again with the next pattern of dashes.
DASHES = ((), (4, 1.5), (1, 1), (4, 1, 1, 1), (8, 2), (2, 3), (4, 1, 1, 1, 1, 1), (1, 3))
MOST_BANDS = 12  # More would hide the lines.
MOST_IN_LEGEND = len(COLOURS) * len(DASHES)


@drawing()
def curve_figure(
    series: list[Series],
    *,
    title: str,
    x_label: str,
    y_label: str,
    baseline: float | None = None,
    optimum: float | None = None,
    max_steps: int = 0,
    log: bool = False,
    ymin: float | None = None,
    ymax: float | None = None,
    format: Format,
) -> bytes:
    """The series in one plot, with reference lines for the random policy and the optimum."""
    limits = y_range(series, baseline=baseline, optimum=optimum, log=log, ymin=ymin, ymax=ymax)
    axes = _plot_axes(title, x_label, y_label, limits, log)
    axes.margins(x=0.015)
    random = f"random policy, cap {max_steps:,}" if max_steps else "random policy"
    references = _draw_reference(axes, "optimum", optimum, INK, (6, 3))
    references += _draw_reference(axes, random, baseline, FAINT, (1.5, 2))
    legend, notes = _draw_series(axes, series, dots=False)
    return save(axes, format, legend + references, notes, gap=36)


@drawing()
def sweep_figure(
    series: list[Series],
    *,
    title: str,
    x_label: str,
    y_label: str,
    x_names: Sequence[str] = (),
    log: bool = False,
    ymin: float | None = None,
    ymax: float | None = None,
    format: Format,
) -> bytes:
    """A statistic against a parameter. If its values are not numbers, `x` indexes `x_names`."""
    limits = y_range(series, log=log, ymin=ymin, ymax=ymax, whole=True)
    axes = _plot_axes(title, x_label, y_label, limits, log)
    legend, notes = _draw_series(axes, series, dots=True, joined=not x_names)
    if x_names:
        names = [shortened(name, max(6, 90 // len(x_names)), lines=2) for name in x_names]
        axes.set_xticks(range(len(names)), names)
        axes.set_xlim(-0.5, len(names) - 0.5)
    elif grows_by_ratios(series):
        axes.set_xscale("log")
        _label_plainly(axes.xaxis)
    return save(axes, format, legend, notes, gap=46 if x_names else 36)


def _plot_axes(
    title: str, x_label: str, y_label: str, limits: tuple[float, float], log: bool
) -> Axes:
    axes = new_axes(460, 240, title)
    axes.set(xlabel=shortened(x_label, 80), ylabel=shortened(y_label, 46), ylim=limits)
    if log:
        axes.set_yscale("log")
        _label_plainly(axes.yaxis)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y")
    axes.set_axisbelow(True)
    return axes


def _label_plainly(axis: Any) -> None:
    """Label a log axis without mathtext, which is turned off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    low, high = axis.get_view_interval()
    axis.set_minor_formatter(axis.get_major_formatter() if high < 10 * low else NullFormatter())


def _draw_series(
    axes: Axes, series: list[Series], dots: bool, joined: bool = True
) -> tuple[Legend, list[str]]:
    """Draw each line with its interval. Return their legend, and the notes that they need."""
    legend: Legend = []
    intervals = sum(one.low is not None and one.high is not None for one in series)
    for index, one in enumerate(series):
        x, mean = drawable(one.x), drawable(one.mean)
        lap, colour = index // len(COLOURS), COLOURS[index % len(COLOURS)]
        if not joined:  # Set the series side by side, so that their intervals do not overlap.
            x = x + 0.4 * ((index + 0.5) / len(series) - 0.5)
        known = np.pad(~np.isnan(mean), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # No line reaches these points.
        (line,) = axes.plot(
            x,
            mean,
            color=colour,
            linewidth=1.5 if len(series) <= len(COLOURS) else 1.1,
            linestyle=(0, DASHES[lap % len(DASHES)]) if joined else "none",
            marker="os^Dv"[lap % 5] if dots or alone.any() else "",
            markevery=None if dots else alone,
            markersize=3.5 if joined else 5,
        )
        if one.low is not None and one.high is not None and intervals <= MOST_BANDS:
            draw = axes.fill_between if joined and len(x) > 1 else axes.vlines
            width = 0 if joined and len(x) > 1 else 6
            # A mean far off the scale may have an interval that would cover the whole plot.
            bottom, top = axes.get_ylim()
            far = np.abs(mean - mean.clip(bottom, top)) > top - bottom
            low, high = (np.where(far, np.nan, drawable(edge)) for edge in (one.low, one.high))
            draw(x, low, high, color=colour, alpha=0.2, linewidth=width)
        _mark_off_scale(axes, x, mean, colour)
        if one.label and index < MOST_IN_LEGEND:
            legend.append((line, one.label))
    if all(np.all(drawable(one.x) % 1 == 0) for one in series):
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True))
        axes.xaxis.set_major_formatter("{x:,.10g}")
    means = np.concatenate([np.empty(0), *(drawable(one.mean) for one in series)])
    notes = _off_scale_notes(axes, means[~np.isnan(means)])
    if intervals and len(means):
        shown = intervals <= MOST_BANDS
        notes.append("Bands are 95% intervals." if shown else "Too many lines to show their bands.")
    if len(series) > MOST_IN_LEGEND:
        notes.append(f"The legend names the first {MOST_IN_LEGEND} of {len(series):,} lines.")
    return legend, notes


def _mark_off_scale(axes: Axes, x: Floats, mean: Floats, colour: str) -> None:
    low, high = axes.get_ylim()
    for off, edge, marker in ((mean < low, low, "v"), (mean > high, high, "^")):
        if len(marked := x[off][:: len(x) // 60 + 1]):
            axes.plot(marked, [edge] * len(marked), marker, color=colour, ms=4.5, clip_on=False)


def _off_scale_notes(axes: Axes, means: Floats) -> list[str]:
    if not len(means):
        return ["There is nothing to show yet."]
    (low, high), notes = axes.get_ylim(), []
    if axes.get_yscale() == "log" and means.min() <= 0:
        notes.append("▼ A log scale cannot show values of 0 or less.")
    elif means.min() < low:
        notes.append(f"▼ Off the scale, down to {number(means.min(), 4)}.")
    if means.max() > high:
        notes.append(f"▲ Off the scale, up to {number(means.max(), 4)}.")
    return notes


def _draw_reference(
    axes: Axes, name: str, value: float | None, colour: str, dashes: tuple[float, float]
) -> Legend:
    if value is None or not np.isfinite(value):
        return []
    low, high = axes.get_ylim()
    side = " (below the scale)" if value < low else " (above the scale)" if value > high else ""
    line = axes.axhline(min(max(value, low), high), color=colour, linewidth=1, dashes=dashes)
    line.set_visible(not side)
    return [(line, f"{name}: {number(value, 4)}{side}")]
