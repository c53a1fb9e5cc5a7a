"""Figures of lines: learning curves, and a statistic against a swept parameter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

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
from rlcore.pictures.lines import DASHES, MOST_BANDS, STUDY_COLOURS, Style, line_style
from rlcore.pictures.palette import COLOURS
from rlcore.pictures.scale import (
    Series,
    between,
    drawable,
    grows_by_ratios,
    off_scale_notes,
    y_range,
)

__all__ = ["Series", "curve_figure", "sweep_figure"]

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
    best_fit: float | None = None,
    fixed_point: float | None = None,
    max_steps: int = 0,
    styles: Sequence[Style] = (),
    log: bool = False,
    xmin: float | None = None,
    xmax: float | None = None,
    ymin: float | None = None,
    ymax: float | None = None,
    format: Format,
) -> bytes:
    """The series in one plot, with a reference line for each level that is given."""
    limits = y_range(series, baseline=baseline, optimum=optimum, log=log, ymin=ymin, ymax=ymax)
    axes = _plot_axes(title, x_label, y_label, limits, log)
    axes.margins(x=0.015)
    random = f"random policy, cap {max_steps:,}" if max_steps else "random policy"
    references = _draw_reference(axes, "optimum", optimum, INK, (6, 3))
    references += _draw_reference(axes, random, baseline, FAINT, (1.5, 2))
    references += _draw_reference(axes, "TD's fixed point", fixed_point, FAINT, (1.5, 2))
    references += _draw_reference(axes, "best fit", best_fit, INK, (6, 3))
    styles = styles or [line_style(index) for index in range(len(series))]
    legend, notes = _draw_series(axes, series, styles, (xmin, xmax), dots=False)
    _limit_x(axes, xmin, xmax)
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
    xmin: float | None = None,
    xmax: float | None = None,
    ymin: float | None = None,
    ymax: float | None = None,
    format: Format,
) -> bytes:
    """A statistic against a parameter. If its values are not numbers, `x` indexes `x_names`."""
    limits = y_range(series, log=log, ymin=ymin, ymax=ymax, whole=True)
    axes = _plot_axes(title, x_label, y_label, limits, log)
    styles = [line_style(index, STUDY_COLOURS) for index in range(len(series))]
    legend, notes = _draw_series(axes, series, styles, (xmin, xmax), dots=True, joined=not x_names)
    if x_names:
        names = [shortened(name, max(6, 90 // len(x_names)), lines=2) for name in x_names]
        axes.set_xticks(range(len(names)), names)
        axes.set_xlim(-0.5, len(names) - 0.5)
    elif grows_by_ratios(series):
        axes.set_xscale("log")
        _label_plainly(axes.xaxis)
    _limit_x(axes, xmin, xmax)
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


def _limit_x(axes: Axes, xmin: float | None, xmax: float | None) -> None:
    """A limit that is not given stays as it is, unless the given one lies beyond it."""
    low, high = axes.get_xlim()
    if xmin is not None:
        low, high = xmin, high if high > xmin else xmin + max(1, abs(xmin))
    if xmax is not None:
        low, high = low if low < xmax else xmax - (abs(xmax) or 1) / 2, xmax
    axes.set_xlim(low, high)


def _label_plainly(axis: Any) -> None:
    """Label a log axis without mathtext, which is turned off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    low, high = axis.get_view_interval()
    axis.set_minor_formatter(axis.get_major_formatter() if high < 10 * low else NullFormatter())


def _draw_series(
    axes: Axes,
    series: list[Series],
    styles: Sequence[Style],
    x_limits: tuple[float | None, float | None],
    dots: bool,
    joined: bool = True,
) -> tuple[Legend, list[str]]:
    """Draw each line with its interval. Return their legend, and the notes that they need."""
    legend: Legend = []
    intervals = sum(one.low is not None and one.high is not None for one in series)
    for index, (one, style) in enumerate(zip(series, styles, strict=True)):
        x, mean = drawable(one.x), drawable(one.mean)
        colour = style.colour
        if not joined:  # Set the series side by side, so that their intervals do not overlap.
            x = x + 0.4 * ((index + 0.5) / len(series) - 0.5)
        known = np.pad(~np.isnan(mean), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # No line reaches these points.
        (line,) = axes.plot(
            x,
            mean,
            color=colour,
            linewidth=1.5 if len(series) <= len(COLOURS) else 1.1,
            linestyle=((0, style.dashes) if style.dashes else "solid") if joined else "none",
            marker="os^DP"[style.marker] if dots or alone.any() else "",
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
        _mark_off_scale(axes, between(Series("", x, mean), *x_limits), colour)
        if one.label and index < MOST_IN_LEGEND:
            legend.append((line, one.label))
    if all(np.all(drawable(one.x) % 1 == 0) for one in series):
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True))
        axes.xaxis.set_major_formatter("{x:,.10g}")
    in_view = [between(one, *x_limits) for one in series]
    notes = off_scale_notes(in_view, *axes.get_ylim(), axes.get_yscale() == "log")
    if intervals and any(np.isfinite(drawable(one.mean)).any() for one in series):
        shown = intervals <= MOST_BANDS
        notes.append("Bands are 95% intervals." if shown else "Too many lines to show their bands.")
    if len(series) > MOST_IN_LEGEND:
        notes.append(f"The legend names the first {MOST_IN_LEGEND} of {len(series):,} lines.")
    return legend, notes


def _mark_off_scale(axes: Axes, series: Series, colour: str) -> None:
    (low, high), x, mean = axes.get_ylim(), drawable(series.x), drawable(series.mean)
    for off, edge, marker in ((mean < low, low, "v"), (mean > high, high, "^")):
        if len(marked := x[off][:: len(x) // 60 + 1]):
            axes.plot(marked, [edge] * len(marked), marker, color=colour, ms=4.5, clip_on=False)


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
